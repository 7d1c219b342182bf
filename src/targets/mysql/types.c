#include "targets/mysql/types.h"

#include <stdio.h>

#define LONGEST_VARCHAR 16383
#define BYTES_OF_BIGINT 8

const char *my_collation(const struct my_server *server)
{
    return server->is_mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
}

/* JSON is text, since MySQL's own type would reorder keys and round numbers. */
const char *my_declare_type(const struct type *type, struct arena *arena)
{
    static const char *const plain[] = {
        [TYPE_BOOLEAN] = "tinyint(1)", [TYPE_TINYINT] = "tinyint",
        [TYPE_SMALLINT] = "smallint",  [TYPE_INT] = "int",
        [TYPE_BIGINT] = "bigint",      [TYPE_LARGEINT] = "decimal(39,0)",
        [TYPE_FLOAT] = "float",        [TYPE_DOUBLE] = "double",
        [TYPE_DATE] = "date",          [TYPE_IPV4] = "varchar(15)",
        [TYPE_IPV6] = "varchar(45)",   [TYPE_VARBINARY] = "longblob",
        [TYPE_STRUCT] = NULL,
    };

    if (type->kind == TYPE_DECIMAL)
        return arena_printf(arena, "decimal(%d,%d)", type->precision, type->scale);
    if (type_has_time(type))
        return type->scale ? arena_printf(arena, "datetime(%d)", type->scale) : "datetime";
    if ((type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR) && type->length <= LONGEST_VARCHAR)
        return arena_printf(arena, "varchar(%zu)", MAX(type->length, 1));
    return plain[type->kind] ? plain[type->kind] : "longtext";
}

/* A string outside the row takes the bytes of a pointer there. */
static const struct {
    const char *name;
    enum my_family family;
    size_t bytes, length;
} known_types[] = {
    { "tinyint", MY_INTEGER, 1, 0 },
    { "smallint", MY_INTEGER, 2, 0 },
    { "mediumint", MY_INTEGER, 3, 0 },
    { "int", MY_INTEGER, 4, 0 },
    { "bigint", MY_INTEGER, 8, 0 },
    { "decimal", MY_DECIMAL, 0, 10 },
    { "float", MY_FLOAT, 4, 0 },
    { "double", MY_DOUBLE, 8, 0 },
    { "bit", MY_BIT, 8, 1 },
    { "year", MY_YEAR, 1, 0 },
    { "date", MY_DATE, 3, 0 },
    { "datetime", MY_DATETIME, 8, 0 },
    { "timestamp", MY_TIMESTAMP, 7, 0 },
    { "time", MY_TIME, 6, 0 },
    { "char", MY_CHAR, 0, 1 },
    { "varchar", MY_VARCHAR, 0, 0 },
    { "tinytext", MY_TEXT, 12, UINT8_MAX },
    { "text", MY_TEXT, 12, UINT16_MAX },
    { "mediumtext", MY_TEXT, 12, UINT32_MAX >> 8 },
    { "longtext", MY_TEXT, 12, UINT32_MAX },
    { "enum", MY_ENUM, 2, 0 },
    { "set", MY_SET, 8, 0 },
    { "json", MY_JSON, 12, 0 },
    { "binary", MY_BINARY, 0, 1 },
    { "varbinary", MY_VARBINARY, 0, 0 },
    { "vector", MY_GEOMETRY, 12, 0 },
    { "tinyblob", MY_BLOB, 12, UINT8_MAX },
    { "blob", MY_BLOB, 12, UINT16_MAX },
    { "mediumblob", MY_BLOB, 12, UINT32_MAX >> 8 },
    { "longblob", MY_BLOB, 12, UINT32_MAX },
    { "geometry", MY_GEOMETRY, 12, 0 },
    { "point", MY_GEOMETRY, 12, 0 },
    { "linestring", MY_GEOMETRY, 12, 0 },
    { "polygon", MY_GEOMETRY, 12, 0 },
    { "multipoint", MY_GEOMETRY, 12, 0 },
    { "multilinestring", MY_GEOMETRY, 12, 0 },
    { "multipolygon", MY_GEOMETRY, 12, 0 },
    { "geometrycollection", MY_GEOMETRY, 12, 0 },
    { "geomcollection", MY_GEOMETRY, 12, 0 },
};

static const char *word_after(const char *text, const char *mark, struct arena *arena)
{
    const char *word = strstr(text, mark);

    if (!word)
        return NULL;
    word += strlen(mark);
    return arena_text(arena, (struct text){ word, strcspn(word, " ") }).bytes;
}

size_t my_unit_bytes(const struct my_type *type)
{
    const MARIADB_CHARSET_INFO *charset =
        type->charset ? mariadb_get_charset_by_name(type->charset) : NULL;

    return !my_is_text(type) ? 1 : charset ? charset->char_maxlen : 4;
}

struct my_type my_parse_type(const char *declared, struct arena *arena)
{
    const struct text name = { declared, strcspn(declared, "( ") };
    /* The members of an ENUM may hold any words. */
    const char *rest = strrchr(declared, ')') ? strrchr(declared, ')') : declared;
    struct my_type type = { .bytes = 16,
                            .scale = -1,
                            .is_unsigned = strstr(rest, " unsigned") != NULL,
                            .charset = word_after(rest, " CHARACTER SET ", arena),
                            .collation = word_after(rest, " COLLATE ", arena) };

    for (size_t i = 0; i < COUNT(known_types); i++) {
        if (text_is(name, known_types[i].name)) {
            type.family = known_types[i].family;
            type.bytes = known_types[i].bytes;
            type.length = known_types[i].length;
        }
    }
    sscanf(declared + name.length, "(%zu,%d", &type.length, &type.scale);
    if (my_is_date(&type) || type.family == MY_TIME)
        type.scale = (int)type.length;
    if (type.family == MY_DECIMAL)
        type.bytes = type.length / 2 + 2;
    if (!type.bytes)
        type.bytes = type.length * my_unit_bytes(&type);
    return type;
}

/* A tinyint(1) is no BOOLEAN, since it may hold a 2. */
static const struct type *type_of_integer(const struct my_type *type, struct arena *arena)
{
    const size_t bytes = type->bytes + type->is_unsigned;

    if (bytes > BYTES_OF_BIGINT)
        return type_decimal(arena, 20, 0);
    return type_of(bytes == 1   ? TYPE_TINYINT
                   : bytes == 2 ? TYPE_SMALLINT
                   : bytes <= 4 ? TYPE_INT
                                : TYPE_BIGINT);
}

const struct type *my_lade_type(const struct my_type *type, struct arena *arena)
{
    switch (type->family) {
    case MY_INTEGER:
        return type_of_integer(type, arena);
    case MY_DECIMAL:
        return type->length > MAX_DECIMAL_DIGITS
                   ? type_of(TYPE_STRING)
                   : type_decimal(arena, (int)type->length, MAX(type->scale, 0));
    case MY_FLOAT:
        return type_of(TYPE_FLOAT);
    case MY_DOUBLE:
        return type_of(TYPE_DOUBLE);
    case MY_BIT:
        return type->length == 64 ? type_decimal(arena, 20, 0)
                                  : type_of(type->length == 1 ? TYPE_BOOLEAN : TYPE_BIGINT);
    case MY_YEAR:
        return type_of(TYPE_SMALLINT);
    case MY_DATE:
        return type_of(TYPE_DATE);
    case MY_DATETIME:
        return type_datetime(type->scale);
    case MY_TIMESTAMP:
        return type_timestamptz(type->scale, TEXT_FORM_USUAL);
    case MY_JSON:
        return type_of(TYPE_JSON);
    default:
        return type_of(my_is_bytes(type) || type->family == MY_GEOMETRY ? TYPE_VARBINARY
                                                                        : TYPE_STRING);
    }
}

/* The server reads 1 to 99 as years of this century or the last. */
static bool is_storable_year(const struct type *type, const struct value *value)
{
    (void)type;
    return value->integer <= 0 || value->integer > 99;
}

void my_describe_type(const struct my_column *column, struct arena *arena, struct column_def *out)
{
    const struct native_type native = { column, .rounds = my_may_round(column) ? my_rounds : NULL,
                                        .keeps_spelling = column->is_json_text,
                                        /* MariaDB would store the current time in a TIMESTAMP. */
                                        .refuses_null =
                                            column->not_null && my_is_date(&column->type) };

    out->type = my_lade_type(&column->type, arena);
    out->declared = column->stands_for ? column->stands_for : column->declared;
    out->storable = column->type.family == MY_YEAR ? is_storable_year : NULL;
    out->native = arena_copy(arena, &native, sizeof native);
}

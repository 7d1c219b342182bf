#include "targets/mysql/binlog/table_map.h"

#include "base/names.h"
#include "targets/mysql/binlog/cursor.h"
#include "targets/mysql/binlog/packed.h"

enum optional_field {
    FIELD_SIGNEDNESS = 1,
    FIELD_DEFAULT_CHARSET = 2,
    FIELD_COLUMN_CHARSETS = 3,
    FIELD_COLUMN_NAMES = 4,
    FIELD_SET_LABELS = 5,
    FIELD_ENUM_LABELS = 6,
    FIELD_DEFAULT_LABEL_CHARSET = 10,
    FIELD_LABEL_CHARSETS = 11,
};

static struct cursor parse_name(struct text body, struct table_map *out)
{
    enum { ID_AND_FLAGS = 8 };
    struct cursor in = { .rest = body };

    *out = (struct table_map){ 0 };
    cursor_take(&in, ID_AND_FLAGS);
    out->database = cursor_counted(&in, 1);
    cursor_take(&in, 1);
    out->table = cursor_counted(&in, 1);
    cursor_take(&in, 1);
    return in;
}

bool table_map_parse_name(struct text body, struct table_map *out)
{
    return !parse_name(body, out).has_failed;
}

static bool set_counted(struct logged_column *column, size_t width)
{
    column->is_counted = true;
    column->width = width;
    return width >= 1 && width <= 4;
}

/* CHAR, ENUM and SET share a type. Two bits of the real one hold the high bits of the length. */
static bool parse_string_type(struct cursor *metadata, struct logged_column *column)
{
    enum { BORROWED_BITS = 0x30 };
    const uint64_t first = cursor_integer(metadata, 1);

    column->type = (enum logged_type)(first | BORROWED_BITS);
    column->length = (~first & BORROWED_BITS) << 4 | cursor_integer(metadata, 1);
    if (column->type == LOGGED_CHAR)
        return set_counted(column, column->length > UINT8_MAX ? 2 : 1);
    column->width = column->length;
    return (column->type == LOGGED_ENUM || column->type == LOGGED_SET) && column->width >= 1 &&
           column->width <= 8;
}

static bool parse_type(struct cursor *metadata, struct logged_column *column)
{
    static const uint8_t widths[] = {
        [LOGGED_TINY] = 1,     [LOGGED_SHORT] = 2,     [LOGGED_INT24] = 3,    [LOGGED_LONG] = 4,
        [LOGGED_LONGLONG] = 8, [LOGGED_FLOAT] = 4,     [LOGGED_DOUBLE] = 8,   [LOGGED_YEAR] = 1,
        [LOGGED_DATE] = 3,     [LOGGED_TIMESTAMP] = 4, [LOGGED_DATETIME] = 5, [LOGGED_TIME] = 3,
    };

    column->width = column->type < sizeof widths ? widths[column->type] : 0;
    switch (column->type) {
    case LOGGED_FLOAT:
    case LOGGED_DOUBLE:
        return cursor_integer(metadata, 1) == column->width;
    case LOGGED_TIMESTAMP:
    case LOGGED_DATETIME:
    case LOGGED_TIME:
        column->scale = (int)cursor_integer(metadata, 1);
        column->width += (size_t)(column->scale + 1) / 2;
        return column->scale <= 6;
    case LOGGED_DECIMAL:
        column->length = cursor_integer(metadata, 1);
        column->scale = (int)cursor_integer(metadata, 1);
        column->width = packed_decimal_size((int)column->length, column->scale);
        return column->width > 0;
    case LOGGED_BIT:
        column->length = cursor_integer(metadata, 1);
        column->length += 8 * cursor_integer(metadata, 1);
        column->width = (column->length + 7) / 8;
        return column->width >= 1 && column->width <= 8;
    case LOGGED_VARCHAR:
    case LOGGED_VARCHAR_COMPRESSED:
        return set_counted(column, cursor_integer(metadata, 2) > UINT8_MAX ? 2 : 1);
    case LOGGED_BLOB:
    case LOGGED_BLOB_COMPRESSED:
    case LOGGED_JSON:
    case LOGGED_VECTOR:
    case LOGGED_GEOMETRY:
        return set_counted(column, cursor_integer(metadata, 1));
    case LOGGED_CHAR:
        return parse_string_type(metadata, column);
    default:
        return column->width > 0;
    }
}

/* Each optional field has an entry only for some kinds of column. */
static bool has_entry(enum optional_field field, enum logged_type type, bool is_mariadb)
{
    switch (field) {
    case FIELD_SIGNEDNESS:
        return type <= LOGGED_INT24 || type == LOGGED_YEAR || type == LOGGED_DECIMAL;
    case FIELD_DEFAULT_CHARSET:
    case FIELD_COLUMN_CHARSETS:
        return type == LOGGED_CHAR || type == LOGGED_VARCHAR || type == LOGGED_BLOB ||
               type == LOGGED_VARCHAR_COMPRESSED || type == LOGGED_BLOB_COMPRESSED ||
               type == LOGGED_VECTOR || (type == LOGGED_GEOMETRY && is_mariadb);
    case FIELD_DEFAULT_LABEL_CHARSET:
    case FIELD_LABEL_CHARSETS:
        return type == LOGGED_ENUM || type == LOGGED_SET;
    case FIELD_SET_LABELS:
        return type == LOGGED_SET;
    case FIELD_ENUM_LABELS:
        return type == LOGGED_ENUM;
    case FIELD_COLUMN_NAMES:
        return true;
    default:
        return false;
    }
}

static void parse_labels(struct cursor *in, struct arena *arena, struct labels *out)
{
    for (uint64_t left = cursor_packed(in); left > 0 && !in->has_failed; left--) {
        const struct text label = cursor_packed_text(in);

        *LIST_PUSH(arena, out) = label;
    }
}

/* The usual collation comes first. Each column with another follows, as its number and that. */
static unsigned take_default_collation(struct cursor *in, uint64_t usual, size_t entry)
{
    struct cursor ahead = *in;

    if (!in->rest.length || cursor_packed(&ahead) != entry)
        return (unsigned)usual;
    *in = ahead;
    return (unsigned)cursor_packed(in);
}

static bool parse_optional_field(enum optional_field field, struct text value, bool is_mariadb,
                                 struct arena *arena, struct table_map *map)
{
    const bool has_default = field == FIELD_DEFAULT_CHARSET || field == FIELD_DEFAULT_LABEL_CHARSET;
    struct cursor in = { .rest = value };
    const uint64_t usual = has_default ? cursor_packed(&in) : 0;
    uint64_t signs = 0;
    size_t entry = 0;

    for (size_t i = 0; i < map->column_count; i++) {
        struct logged_column *column = &map->columns[i];

        if (!has_entry(field, column->type, is_mariadb))
            continue;
        if (field == FIELD_SIGNEDNESS) {
            signs = entry % 8 ? signs << 1 : cursor_integer(&in, 1);
            column->is_unsigned = signs & 0x80;
        } else if (field == FIELD_COLUMN_NAMES) {
            column->name = cursor_packed_text(&in);
        } else if (field == FIELD_SET_LABELS || field == FIELD_ENUM_LABELS) {
            parse_labels(&in, arena, &column->labels);
        } else if (has_default) {
            column->collation = take_default_collation(&in, usual, entry);
        } else {
            column->collation = (unsigned)cursor_packed(&in);
        }
        entry++;
    }
    map->has_names |= field == FIELD_COLUMN_NAMES;
    return !in.has_failed && (!entry || !in.rest.length);
}

bool table_map_parse(struct text body, bool is_mariadb, struct arena *arena, struct table_map *out)
{
    struct cursor in = parse_name(body, out);
    const struct text types = cursor_packed_text(&in);
    struct cursor metadata = { .rest = cursor_packed_text(&in) };

    out->column_count = types.length;
    out->columns = ARENA_ARRAY(arena, struct logged_column, types.length);
    for (size_t i = 0; i < types.length; i++) {
        out->columns[i].type = (uint8_t)types.bytes[i];
        if (!parse_type(&metadata, &out->columns[i]))
            return false;
    }
    /* Which columns may be NULL does not matter here. */
    cursor_take(&in, (types.length + 7) / 8);
    while (in.rest.length) {
        const enum optional_field field = (enum optional_field)cursor_integer(&in, 1);

        if (!parse_optional_field(field, cursor_packed_text(&in), is_mariadb, arena, out))
            return false;
    }
    return !in.has_failed && !metadata.has_failed && !metadata.rest.length;
}

size_t table_map_find_column(const struct table_map *map, const char *name)
{
    for (size_t i = 0; i < map->column_count; i++)
        if (text_is(map->columns[i].name, name))
            return i;
    return NOT_FOUND;
}

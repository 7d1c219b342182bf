#include "targets/postgres/types.h"

bool check_name(const char *name, struct lade_error *err)
{
    return (*name && strlen(name) <= LONGEST_NAME) ||
           error_set(err, ERROR_LIMIT, "PostgreSQL takes names of 1 to %d bytes, and not \"%s\"",
                     LONGEST_NAME, text_preview(text_of(name)).string);
}

/* json, and not jsonb, since that would reorder keys and respell numbers. */
const char *declaration_of(const struct type *type, struct arena *arena)
{
    static const char *const plain[] = {
        [TYPE_BOOLEAN] = "boolean",   [TYPE_TINYINT] = "smallint",
        [TYPE_SMALLINT] = "smallint", [TYPE_INT] = "integer",
        [TYPE_BIGINT] = "bigint",     [TYPE_LARGEINT] = "numeric(39,0)",
        [TYPE_FLOAT] = "real",        [TYPE_DOUBLE] = "double precision",
        [TYPE_DATE] = "date",         [TYPE_STRING] = "text",
        [TYPE_IPV4] = "inet",         [TYPE_IPV6] = "inet",
        [TYPE_VARBINARY] = "bytea",   [TYPE_STRUCT] = NULL,
    };

    if (type->kind == TYPE_DECIMAL)
        return arena_printf(arena, "numeric(%d,%d)", type->precision, type->scale);
    if (type->kind == TYPE_DATETIME)
        return arena_printf(arena, "timestamp(%d) without time zone", type->scale);
    if (type->kind == TYPE_TIMESTAMPTZ)
        return arena_printf(arena, "timestamp(%d) with time zone", type->scale);
    if (type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR)
        return arena_printf(arena, "character varying(%zu)", MAX(type->length, 1));
    if (type->kind == TYPE_ARRAY && !type_is_nested(type_of_item(type, 0)))
        return arena_printf(arena, "%s[]", declaration_of(type_of_item(type, 0), arena));
    return plain[type->kind] ? plain[type->kind] : "json";
}

const char *declaration_of_column(const struct column_def *column, struct arena *arena)
{
    return column->declared ? column->declared : declaration_of(column->type, arena);
}

const char *key_text_sql(const struct type *type, const char *value, struct arena *arena)
{
    if (type_is_instant(type))
        return arena_printf(arena, "(((%s) AT TIME ZONE 'UTC')::text || '+00')", value);
    return arena_printf(arena, "(%s)::text", value);
}

bool retype_redeclares(const struct column_change *step, struct arena *arena)
{
    if (step->action != COLUMN_RETYPE)
        return false;
    return retype_converts(step) || strcmp(declaration_of_column(step->before, arena),
                                           declaration_of_column(step->after, arena)) != 0;
}

static const struct type *type_of_numeric(int modifier, struct arena *arena)
{
    int precision = (modifier - MODIFIER_BIAS) >> 16, scale = (modifier - MODIFIER_BIAS) & 0xFFFF;

    if (modifier < MODIFIER_BIAS || precision > MAX_DECIMAL_DIGITS || scale > precision)
        return type_of(TYPE_NUMBER);
    return type_decimal(arena, precision, scale);
}

static const struct type *type_of_scalar(const struct pg_column *column, struct arena *arena)
{
    static const struct {
        enum pg_type base;
        enum type_kind kind;
    } plain[] = {
        { PG_BOOL, TYPE_BOOLEAN }, { PG_INT2, TYPE_SMALLINT }, { PG_INT4, TYPE_INT },
        { PG_INT8, TYPE_BIGINT },  { PG_FLOAT4, TYPE_FLOAT },  { PG_FLOAT8, TYPE_DOUBLE },
        { PG_DATE, TYPE_DATE },    { PG_JSON, TYPE_JSON },     { PG_JSONB, TYPE_JSON },
    };

    if (column->base == PG_NUMERIC)
        return type_of_numeric(column->modifier, arena);
    if (column->base == PG_TIMESTAMP || column->base == PG_TIMESTAMPTZ) {
        int scale = column->modifier < 0 ? MAX_DATETIME_SCALE : column->modifier;

        return column->base == PG_TIMESTAMP ? type_datetime(scale)
                                            : type_timestamptz(scale, TEXT_FORM_FOREIGN);
    }
    if (column->base == PG_BYTEA)
        return type_varbinary(TEXT_FORM_HEX);
    for (size_t i = 0; i < COUNT(plain); i++)
        if (plain[i].base == column->base)
            return type_of(plain[i].kind);
    return type_of(TYPE_STRING);
}

const struct type *type_of_column(const struct pg_column *column, struct arena *arena)
{
    const struct type *scalar = type_of_scalar(column, arena);

    return column->element ? type_array(arena, scalar) : scalar;
}

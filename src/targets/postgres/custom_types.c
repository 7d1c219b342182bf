#include "targets/postgres/custom_types.h"

#include <stdio.h>

#include "targets/postgres/rounding.h"

/* For a row `t` of pg_type. */
#define KIND_OF_TYPE                                                                               \
    "CASE WHEN t.oid < " FIRST_CUSTOM_OID " THEN 4 WHEN typinput = 'array_in'::regproc THEN 0"     \
    " WHEN typtype = 'd' THEN 1 WHEN typtype = 'e' THEN 2 ELSE 3 END"

static bool list_labels(struct schema *schema, const char *oid, struct arena *arena,
                        struct names *out, struct lade_error *err)
{
    return schema_strings(
        schema, "SELECT enumlabel FROM pg_enum WHERE enumtypid = $1 ORDER BY enumsortorder",
        PASS(oid), arena, out, err);
}

bool custom_type_describe(struct schema *schema, const char *table, struct pg_column *column,
                          struct arena *arena, struct lade_error *err)
{
    static const char sql[] =
        "WITH RECURSIVE chain (depth, type, modifier) AS (SELECT 0, atttypid, atttypmod"
        " FROM pg_attribute WHERE attrelid = " THE_TABLE " AND attname = $3 UNION ALL"
        " SELECT depth + 1, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,"
        " CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END"
        " FROM chain JOIN pg_type t ON t.oid = type WHERE " KIND_OF_TYPE " <= 1)"
        " SELECT " KIND_OF_TYPE ", typname, format_type(type, modifier), type"
        " FROM chain JOIN pg_type t ON t.oid = type ORDER BY depth DESC";
    PGresult *rows;
    bool ok = true;

    if (!schema_query(schema, sql, PASS(schema->name, table, column->name), &rows, err))
        return false;
    for (int row = 0; ok && row < PQntuples(rows); row++) {
        struct custom_type *type = ARENA_NEW(arena, struct custom_type);

        *type = (struct custom_type){ .kind = cell_number(rows, row, 0),
                                      .name = arena_string(arena, cell_string(rows, row, 1)),
                                      .declared = arena_string(arena, cell_string(rows, row, 2)),
                                      .inner = column->custom };
        column->custom = type;
        if (type->kind == CUSTOM_ENUM)
            ok = list_labels(schema, cell_string(rows, row, 3), arena, &type->labels, err);
    }
    PQclear(rows);
    return ok;
}

/* The type of that name in the copy's database, and what its name would be there if it were made.
 */
struct namesake {
    bool exists, is_lades;
    int kind;
    const char *declared, *base;
    struct names labels;
};

/* An extension's type may be in any schema. lade makes its own in that of the table. */
static bool find_namesake(struct schema *schema, const struct custom_type *type,
                          struct arena *arena, struct namesake *out, struct lade_error *err)
{
    static const char sql[] =
        "SELECT t.oid, " KIND_OF_TYPE ", coalesce(format_type(t.oid, -1), CASE WHEN"
        " $1 = ANY (current_schemas(false)) AND to_regtype(quote_ident($2)) IS NULL"
        " THEN quote_ident($2) ELSE format('%I.%I', $1, $2) END), format_type(typbasetype, "
        "typtypmod),"
        " obj_description(t.oid, 'pg_type') = '" COPIED_TABLE_COMMENT "'"
        " FROM (SELECT) one LEFT JOIN (pg_type t JOIN pg_namespace n ON n.oid = typnamespace)"
        " ON typname = $2 AND (nspname = $1 OR $3 AND typtype = 'b') ORDER BY nspname != $1 LIMIT "
        "1";
    PGresult *row;

    if (!schema_query(schema, sql,
                      PASS(schema->name, type->name, type->kind == CUSTOM_OTHER ? "t" : "f"), &row,
                      err))
        return false;
    *out = (struct namesake){ .exists = cell_string(row, 0, 0) != NULL,
                              .kind = (int)cell_number(row, 0, 1),
                              .declared = arena_string(arena, cell_string(row, 0, 2)),
                              .base = arena_string(arena, cell_string(row, 0, 3)),
                              .is_lades = cell_number(row, 0, 4) };
    bool ok = !out->exists || out->kind != CUSTOM_ENUM ||
              list_labels(schema, cell_string(row, 0, 0), arena, &out->labels, err);

    PQclear(row);
    return ok;
}

static bool has_label(const struct names *labels, const char *label)
{
    for (size_t i = 0; i < labels->count; i++)
        if (strcmp(labels->items[i], label) == 0)
            return true;
    return false;
}

struct choice {
    struct schema *schema;
    struct arena *arena;
    bool is_pending;
    const char *missing; /* the name of a type that the copy goes without */
};

/* Whether the copy can have the type under its name, as it is there or once lade has seen to it. */
static bool can_use(struct custom_type *type, const struct namesake *there)
{
    type->is_absent = !there->exists;
    if (!there->exists)
        return type->kind != CUSTOM_OTHER;
    if (there->kind != (int)type->kind)
        return false;
    if (type->kind == CUSTOM_DOMAIN)
        return strcmp(there->base, type->inner->declared) == 0;
    for (size_t i = 0; i < type->labels.count; i++)
        type->lacks_labels |= !has_label(&there->labels, type->labels.items[i]);
    return !type->lacks_labels || there->is_lades;
}

/* In place of a domain that it cannot have, the copy gets the type beneath; of any other, text. */
static bool translate(struct choice *self, const struct custom_type *source,
                      const struct custom_type **out, struct lade_error *err)
{
    static const struct custom_type text = { CUSTOM_BUILT_IN, .declared = "text" };
    struct custom_type *type = arena_copy(self->arena, source, sizeof *source);
    struct namesake there;

    *out = type;
    if (source->inner && !translate(self, source->inner, &type->inner, err))
        return false;
    if (type->kind == CUSTOM_ARRAY)
        type->declared = arena_printf(self->arena, "%s[]", type->inner->declared);
    if (type->kind == CUSTOM_ARRAY || type->kind == CUSTOM_BUILT_IN)
        return true;
    if (!find_namesake(self->schema, type, self->arena, &there, err))
        return false;
    if (can_use(type, &there)) {
        const char *modifier =
            type->kind == CUSTOM_OTHER && !text_ends_with(text_of(type->declared), TEXT("\""))
                ? strrchr(type->declared, '(')
                : NULL;

        type->declared =
            arena_printf(self->arena, "%s%s", there.declared, modifier ? modifier : "");
        self->is_pending |= type->is_absent || type->lacks_labels;
    } else {
        self->missing = type->name;
        *out = type->inner ? type->inner : &text;
    }
    return true;
}

static bool choose_custom(struct schema *schema, const struct column_origin *origin,
                          struct arena *arena, struct column_def *copy, struct lade_error *err)
{
    struct choice choice = { schema, .arena = arena };
    struct native_type *native = arena_copy(arena, copy->native, sizeof *native);
    struct pg_column *column = arena_copy(arena, native->details, sizeof *column);

    if (!translate(&choice, column->custom, &column->custom, err))
        return false;
    copy->declared = column->declared = column->custom->declared;
    native->details = column;
    native->is_pending = choice.is_pending;
    copy->native = native;
    if (!choice.missing)
        return true;
    const char *warning = arena_printf(
        arena,
        "column \"%s\" is kept as %s, since the destination has no type \"%s\" like the source's",
        copy->name, copy->declared, choice.missing);

    *LIST_PUSH(arena, origin->warnings) = warning;
    return true;
}

/* A numeric holds what lade's DECIMAL cannot: any digits, or those of a wider declaration. */
static void choose_numeric(const struct column_origin *origin, struct arena *arena,
                           struct column_def *copy)
{
    const char *declared = origin->column->declared;
    struct pg_column column = { copy->name, "numeric", PG_NUMERIC, .modifier = -1 };
    int precision, scale;

    /* SQLite does not keep its values to a declaration. */
    if (declared && strcmp(origin->kind, "SQLite") != 0 &&
        sscanf(declared, "decimal(%2d,%2d)", &precision, &scale) == 2 &&
        precision > MAX_DECIMAL_DIGITS) {
        column.declared = arena_printf(arena, "numeric(%d,%d)", precision, scale);
        column.modifier = (precision << 16 | scale) + MODIFIER_BIAS;
    } else if (origin->column->type->kind != TYPE_NUMBER) {
        return;
    }
    copy->type = type_of_column(&column, arena);
    copy->declared = column.declared;
    copy->native = native_type_of(arena_copy(arena, &column, sizeof column), arena);
}

bool postgres_choose_type(struct target *target, const struct column_origin *origin,
                          struct arena *arena, struct column_def *copy, struct lade_error *err)
{
    const struct pg_column *column = copy->native ? copy->native->details : NULL;

    if (column && column->custom)
        return choose_custom((struct schema *)target, origin, arena, copy, err);
    if (!origin->is_same_kind)
        choose_numeric(origin, arena, copy);
    return true;
}

/* A label goes after the one that it follows in the source. */
static const char add_labels_sql[] =
    "SELECT string_agg(format('ALTER TYPE %s ADD VALUE IF NOT EXISTS %L%s', $1::text, label,"
    " CASE place WHEN 1 THEN (SELECT format(' BEFORE %L', enumlabel) FROM pg_enum"
    " WHERE enumtypid = $1::regtype ORDER BY enumsortorder LIMIT 1)"
    " ELSE format(' AFTER %L', ($2::text[])[place - 1]) END), '; ' ORDER BY place)"
    " FROM unnest($2::text[]) WITH ORDINALITY wanted (label, place)";

/* No transaction may use a label that it has added itself, so these commit before the load does. */
static bool add_labels(struct schema *schema, const char *name, const char *labels,
                       struct arena *arena, struct lade_error *err)
{
    struct link own = { .url = schema->link.url };
    const char *sql;
    bool ok = link_begin(&own, LINK_WRITES, schema->link.cancel, err);

    ok = ok && link_string(&own, add_labels_sql, PASS(name, labels), arena, &sql, err);
    ok = ok && link_run(&own, arena_printf(arena, "%s; COMMIT", sql), NONE, err);
    link_end(&own);
    link_close(&own);
    return ok;
}

/* It gives no statement if an earlier column of the transaction has had the type made. */
static const char create_sql[] =
    "SELECT CASE WHEN $2::text IS NULL THEN format('CREATE TYPE %s AS ENUM (%s)', $1::text,"
    " (SELECT string_agg(quote_literal(label), ', ' ORDER BY place)"
    " FROM unnest($3::text[]) WITH ORDINALITY wanted (label, place)))"
    " ELSE format('CREATE DOMAIN %s AS %s', $1, $2) END"
    " || format('; COMMENT ON TYPE %s IS ''" COPIED_TABLE_COMMENT "''', $1)"
    " WHERE to_regtype($1) IS NULL";

static bool provide(struct schema *schema, const struct custom_type *type, struct arena *arena,
                    struct lade_error *err)
{
    struct buffer array = { 0 };
    const char *create;

    if (type->inner && !provide(schema, type->inner, arena, err))
        return false;
    if (!type->is_absent && !type->lacks_labels)
        return true;
    for (size_t i = 0; i < type->labels.count; i++)
        array_add(&array, type->labels.items[i]);
    const char *labels = array_finish(&array, arena);
    const char *name = schema_qualify(schema, type->name, arena);

    if (type->lacks_labels)
        return add_labels(schema, name, labels, arena, err);
    if (!schema_string(schema, create_sql,
                       PASS(name, type->inner ? type->inner->declared : NULL, labels), arena,
                       &create, err))
        return false;
    return !create || schema_run_verbatim(schema, create, NONE, NULL, err);
}

bool custom_type_provide(struct schema *schema, const struct column_def *column,
                         struct lade_error *err)
{
    struct arena arena = { 0 };

    if (!column->native || !column->native->is_pending)
        return true;
    const struct pg_column *details = column->native->details;
    bool ok = provide(schema, details->custom, &arena, err);

    arena_free(&arena);
    return ok;
}

/* What the server's own catalog says of tables. */
#include "targets/postgres/custom_types.h"
#include "targets/postgres/rounding.h"

bool schema_strings(struct schema *schema, const char *sql, struct parameters parameters,
                    struct arena *arena, struct names *out, struct lade_error *err)
{
    PGresult *result;

    if (!schema_query(schema, sql, parameters, &result, err))
        return false;
    for (int row = 0; row < PQntuples(result); row++) {
        const char *string = arena_string(arena, cell_string(result, row, 0));

        *LIST_PUSH(arena, out) = string;
    }
    PQclear(result);
    return true;
}

bool postgres_list_tables(struct target *target, struct arena *arena, struct names *out,
                          struct lade_error *err)
{
    static const char list[] =
        "SELECT relname FROM " TABLES " WHERE nspname = $1 AND " IS_LISTED " ORDER BY relname";
    struct schema *schema = (struct schema *)target;

    *out = (struct names){ 0 };
    return schema_strings(schema, list, PASS(schema->name), arena, out, err);
}

bool postgres_list_views(struct target *target, struct arena *arena, struct names *out,
                         struct lade_error *err)
{
    static const char list[] =
        "SELECT relname FROM " TABLES " WHERE nspname = $1 AND relkind IN ('v', 'm', 'f')";
    struct schema *schema = (struct schema *)target;

    *out = (struct names){ 0 };
    return schema_strings(schema, list, PASS(schema->name), arena, out, err);
}

#define THE_COLUMNS "attrelid = " THE_TABLE " AND attnum > 0 AND NOT attisdropped"
/* A view's column may have a default in the table beneath. */
#define COLUMN_FLAGS                                                                               \
    "attnotnull, atthasdef OR attidentity != '' OR own.typdefault IS NOT NULL"                     \
    " OR (SELECT relkind = 'v' FROM pg_class WHERE oid = attrelid), attgenerated != '',"           \
    " atttypid >= " FIRST_CUSTOM_OID

/* The last value tells of a domain, an array or money, for which the rest is not right. */
static const char plain_columns_sql[] =
    "SELECT attname, format_type(atttypid, atttypmod),"
    " CASE typtype WHEN 'e' THEN 25 ELSE atttypid END, 0, atttypmod, " COLUMN_FLAGS ","
    " bool_or(typtype = 'd' OR typinput = 'array_in'::regproc OR atttypid = 790) OVER ()"
    " FROM pg_attribute JOIN pg_type own ON oid = atttypid WHERE " THE_COLUMNS " ORDER BY attnum";

/*
 * The chain leads from a column's type down through domains, and through one array. The modifier of
 * money is the scale of the server's currency.
 */
static const char nested_columns_sql[] =
    "WITH RECURSIVE columns AS (SELECT * FROM pg_attribute WHERE " THE_COLUMNS "),"
    " chain (attnum, depth, type, modifier, element) AS"
    " (SELECT attnum, 0, atttypid, atttypmod, 0::oid FROM columns UNION ALL"
    " SELECT attnum, depth + 1, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,"
    " CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END,"
    " CASE typtype WHEN 'd' THEN element ELSE typelem END FROM chain JOIN pg_type ON oid = type"
    " WHERE typtype = 'd' OR element = 0 AND typinput = 'array_in'::regproc)"
    " SELECT DISTINCT ON (attnum) attname, format_type(atttypid, atttypmod),"
    " CASE base.typtype WHEN 'e' THEN 25 ELSE type END, element,"
    " CASE type WHEN 790 THEN scale(0::money::numeric) ELSE modifier END, " COLUMN_FLAGS
    " FROM columns JOIN chain USING (attnum) JOIN pg_type base ON base.oid = type"
    " JOIN pg_type own ON own.oid = atttypid ORDER BY attnum, depth DESC";

/* Each load asks several times, and the recursive query takes the server much longer. */
bool list_columns(struct schema *schema, const char *table, struct arena *arena,
                  struct pg_columns *out, struct lade_error *err)
{
    PGresult *result;

    if (!schema_query(schema, plain_columns_sql, PASS(schema->name, table), &result, err))
        return false;
    if (cell_number(result, 0, 9)) {
        PQclear(result);
        if (!schema_query(schema, nested_columns_sql, PASS(schema->name, table), &result, err))
            return false;
    }
    *out = (struct pg_columns){ ARENA_ARRAY(arena, struct pg_column, (size_t)PQntuples(result)),
                                (size_t)PQntuples(result) };
    for (int row = 0; row < PQntuples(result); row++)
        out->items[row] =
            (struct pg_column){ .name = arena_string(arena, cell_string(result, row, 0)),
                                .declared = arena_string(arena, cell_string(result, row, 1)),
                                .base = (Oid)cell_number(result, row, 2),
                                .element = (Oid)cell_number(result, row, 3),
                                .modifier = (int)cell_number(result, row, 4),
                                .not_null = cell_number(result, row, 5),
                                .has_default = cell_number(result, row, 6),
                                .is_generated = cell_number(result, row, 7),
                                .is_custom = cell_number(result, row, 8) };
    PQclear(result);
    return true;
}

bool find_column(const struct pg_columns *columns, const struct table_def *table, size_t index,
                 const struct pg_column **out, struct lade_error *err)
{
    const char *name = table->columns.items[index].name;

    for (*out = columns->items; *out < columns->items + columns->count; ++*out)
        if (strcmp((*out)->name, name) == 0)
            return true;
    return error_set(err, ERROR_REFUSED, "another program has removed column \"%s\" of \"%s\"",
                     name, table->name);
}

static bool list_constraints(struct schema *schema, struct table_def *table, struct arena *arena,
                             struct lade_error *err)
{
    static const char constraints[] =
        "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = " THE_TABLE
        " AND contype != 'n' UNION ALL"
        " SELECT 'TRIGGER ' || tgname FROM pg_trigger WHERE tgrelid = " THE_TABLE
        " AND NOT tgisinternal UNION ALL"
        " SELECT 'the type ' || format_type(atttypid, atttypmod) || ' of ' || attname"
        " FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped"
        " AND (atttypid > 10000 OR atttypid IN (1042, 1043, 2950)) AND attrelid = " THE_TABLE;

    return schema_strings(schema, constraints, PASS(schema->name, table->name), arena,
                          &table->target_constraints, err);
}

static bool describe(struct schema *schema, const char *name, struct arena *arena,
                     struct table_def **out, struct lade_error *err)
{
    static const char keys[] =
        "SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY AS key (number, place), "
        "pg_attribute"
        " WHERE conrelid = " THE_TABLE
        " AND contype = 'p' AND attrelid = conrelid AND attnum = number ORDER BY place";
    struct table_def *table = *out = ARENA_NEW(arena, struct table_def);
    struct pg_columns columns;

    *table = (struct table_def){ .name = name, .foreign = true };
    if (!list_columns(schema, name, arena, &columns, err) ||
        !schema_strings(schema, keys, PASS(schema->name, name), arena, &table->keys, err))
        return false;
    for (struct pg_column *column = columns.items; columns.count--; column++) {
        const size_t twin = table_find_column(table, column->name);

        if (twin != NOT_FOUND)
            return error_set(err, ERROR_UNSUPPORTED,
                             "two columns of \"%s\" differ only in case: \"%s\" and \"%s\"", name,
                             table->columns.items[twin].name, column->name);
        if (column->is_custom && !custom_type_describe(schema, name, column, arena, err))
            return false;
        const struct type *type = type_of_column(column, arena);

        *LIST_PUSH(arena, &table->columns) = (struct column_def){
            .name = column->name,
            .type = type,
            .declared = column->declared,
            .native = native_type_of(column, arena),
            .not_null = column->not_null,
            .is_key = names_find(&table->keys, column->name) != NOT_FOUND,
            .default_kind = column->has_default ? DEFAULT_BY_TARGET : DEFAULT_NONE,
            .generated =
                column->is_generated ? "NULL" : NULL, /* the server alone knows the expression */
        };
    }
    table->model_written = table->keys.count > 0;
    table->model = table->keys.count ? MODEL_UNIQUE : MODEL_DUPLICATE;
    return true;
}

bool postgres_find_table(struct target *target, const char *name, struct arena *arena,
                         struct stored_table *out, struct lade_error *err)
{
    static const char find[] =
        "SELECT relname, relhassubclass, relkind IN ('v', 'm'), EXISTS (SELECT FROM pg_index WHERE "
        "indrelid = "
        "c.oid AND indnullsnotdistinct),"
        " EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND NOT indisprimary) FROM " TABLES
        " WHERE nspname = $1 AND lower(relname) = lower($2::text COLLATE \"C\")"
        " ORDER BY relname != $2, relname LIMIT 1";
    struct schema *schema = (struct schema *)target;
    struct names definition = { 0 };
    PGresult *found;

    *out = (struct stored_table){ 0 };
    if (!records_look(schema, err) ||
        !schema_query(schema, find, PASS(schema->name, name), &found, err))
        return false;
    const bool has_heirs = cell_number(found, 0, 1), is_view = cell_number(found, 0, 2);
    const bool has_indexes = cell_number(found, 0, 4);

    name = arena_string(arena, cell_string(found, 0, 0));
    out->has_own_unique_key = cell_number(found, 0, 3);
    PQclear(found);
    if (!name)
        return true;
    if (!describe(schema, name, arena, &out->real, err))
        return false;
    if (has_indexes && !indexes_describe(schema, out->real, arena, err))
        return false;
    out->real->is_view = is_view;
    out->real->has_heirs = has_heirs;
    if (schema->has_records && !is_view &&
        !schema_strings(schema, "SELECT definition FROM @lade_tables WHERE name = $1", PASS(name),
                        arena, &definition, err))
        return false;
    if (!definition.count)
        return list_constraints(schema, out->real, arena, err);
    out->definition = definition.items[0];
    return true;
}

void postgres_hint_table(struct target *target, const char *name, struct lade_error *err)
{
    static const char find[] =
        "SELECT nspname FROM " TABLES
        " WHERE nspname != $1 AND lower(relname) = lower($2::text COLLATE \"C\")"
        " ORDER BY nspname != 'public', nspname LIMIT 1";
    struct schema *schema = (struct schema *)target;
    struct arena arena = { 0 };
    struct names others = { 0 };
    struct lade_error ignored;

    if (schema_strings(schema, find, PASS(schema->name, name), &arena, &others, &ignored) &&
        others.count)
        error_hint(err,
                   "This database is the schema \"%s\", and the table is in \"%s\". Bind a "
                   "database to that, with the property \"schema\"=\"%s\".",
                   schema->name, others.items[0], others.items[0]);
    arena_free(&arena);
}

/* Describes, creates and drops the plain indexes of a table. */
#include "targets/postgres/types.h"

bool indexes_describe(struct schema *schema, struct table_def *table, struct arena *arena,
                      struct lade_error *err)
{
    static const char sql[] =
        "SELECT relname, indisunique, attname, place FROM pg_index"
        " JOIN pg_class c ON c.oid = indexrelid,"
        " unnest(indkey::smallint[]) WITH ORDINALITY part (number, place), pg_attribute"
        " WHERE indrelid = " THE_TABLE " AND NOT indisprimary AND " IS_PLAIN_INDEX
        " AND place <= indnkeyatts AND (attrelid, attnum) = (indrelid, number)"
        " ORDER BY relname, place";
    struct plain_index *index = NULL;
    PGresult *rows;

    if (!schema_query(schema, sql, PASS(schema->name, table->name), &rows, err))
        return false;
    for (int row = 0; row < PQntuples(rows); row++) {
        if (!index || cell_number(rows, row, 3) == 1) {
            index = LIST_PUSH(arena, &table->indexes);
            *index = (struct plain_index){ arena_string(arena, cell_string(rows, row, 0)),
                                           .is_unique = cell_number(rows, row, 1) };
        }
        const char *column = arena_string(arena, cell_string(rows, row, 2));

        *LIST_PUSH(arena, &index->columns) = column;
    }
    PQclear(rows);
    return true;
}

/* Indexes share their names with the other indexes and the tables of the schema. */
static bool find_free_name(struct schema *schema, const char *wanted, struct arena *arena,
                           const char **out, struct lade_error *err)
{
    const char *holder = wanted;

    for (size_t taken = 0; holder; taken++) {
        *out = sql_name_to_try(wanted, taken, LONGEST_NAME, arena);
        if (!schema_string(schema, "SELECT to_regclass($1)",
                           PASS(schema_qualify(schema, *out, arena)), arena, &holder, err))
            return false;
    }
    return true;
}

bool indexes_create(struct schema *schema, const char *table, const struct plain_indexes *indexes,
                    struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < indexes->count; i++) {
        const struct plain_index *index = &indexes->items[i];
        const char *name = NULL;

        ok = find_free_name(schema, index->name, &arena, &name, err) &&
             schema_run_verbatim(schema,
                                 sql_create_index(&postgres_dialect, quoted_name(&arena, name),
                                                  schema_qualify(schema, table, &arena), index,
                                                  &arena),
                                 NONE, NULL, err);
    }
    arena_free(&arena);
    return ok;
}

bool indexes_drop(struct schema *schema, const struct plain_indexes *indexes,
                  struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < indexes->count; i++) {
        const char *name = schema_qualify(schema, indexes->items[i].name, &arena);

        ok = schema_run_verbatim(schema, arena_printf(&arena, "DROP INDEX %s", name), NONE, NULL,
                                 err);
    }
    arena_free(&arena);
    return ok;
}

#include "targets/postgres/refusal.h"

#define NOT_IN_ENCODING "22021"

bool list_key_constraints(struct schema *schema, const struct table_def *table, struct arena *arena,
                          struct names *out, struct lade_error *err)
{
    static const char sql[] =
        "SELECT conname FROM pg_constraint WHERE contype IN ('p', 'u') AND conrelid IN"
        " (SELECT relid FROM pg_partition_tree($1::regclass) UNION SELECT $1::regclass)"
        " AND ARRAY(SELECT lower(attname::text COLLATE \"C\") FROM pg_attribute"
        " WHERE attrelid = conrelid AND attnum = ANY (conkey)) <@ lower($2::text COLLATE "
        "\"C\")::text[]";
    struct buffer keys = { 0 };
    PGresult *rows;

    if (table->model == MODEL_DUPLICATE)
        return true;
    for (size_t i = 0; i < table->keys.count; i++)
        array_add(&keys, table->keys.items[i]);
    const char *key_array = array_finish(&keys, arena);

    if (!schema_run_verbatim(
            schema, sql, PASS(schema_qualify(schema, table->name, arena), key_array), &rows, err))
        return false;
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *name = arena_string(arena, cell_string(rows, row, 0));

        *LIST_PUSH(arena, out) = name;
    }
    PQclear(rows);
    return true;
}

bool reject_refused(const struct write_request *request, const struct names *keys,
                    const struct staged_row *row, const struct row_fault *fault,
                    struct lade_error *err)
{
    struct refusal refusal = { .column = fault->column };

    refusal.meets_key =
        strcmp(fault->state, NOT_UNIQUE) == 0 && names_find(keys, fault->constraint) != NOT_FOUND;
    if (refusal.meets_key)
        refusal.hint = "The key is stored, in a row that lade cannot see. A policy may hide it.";
    if (strcmp(fault->state, NOT_IN_ENCODING) == 0)
        refusal.hint = "PostgreSQL's text holds no NUL. Take it out with replace(), or use bytea.";
    return reject_by_refusal(request, row, &refusal, err);
}

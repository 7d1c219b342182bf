/* The staged rows that a constraint of the table's may refuse at their turn in a merge. */
#include "targets/postgres/merge.h"

/*
 * A CHECK gives its condition alone. A unique index gives its predicate, its expressions and a name
 * for each. One that includes the whole key cannot set rows of different keys against each other.
 */
static const char constraints_sql[] =
    "SELECT pg_get_expr(conbin, conrelid), NULL, NULL FROM pg_constraint"
    " WHERE conrelid = $1::regclass AND contype = 'c' AND NOT starts_with(conname, 'lade: ')"
    " UNION ALL SELECT coalesce(pg_get_expr(indpred, indrelid), 'true'), expressions, names"
    " FROM pg_index, LATERAL (SELECT string_agg(pg_get_indexdef(indexrelid, n, false), ', '),"
    " string_agg('lade_' || n, ', ') FROM generate_series(1, indnkeyatts) n) parts (expressions, "
    "names)"
    " WHERE indrelid = $1::regclass AND indisunique AND indimmediate AND NOT $2::text[] <@ "
    "ARRAY(SELECT"
    " attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY "
    "(indkey[:indnkeyatts - 1]))";

/* A row is suspect if another key has its value, in the table or in the stage. */
static void add_unique_test(struct buffer *sql, const PGresult *constraints, int row,
                            const char *table, const char *keys)
{
    const char *predicate = cell_string(constraints, row, 0);
    const char *expressions = cell_string(constraints, row, 1);
    const char *names = cell_string(constraints, row, 2);

    buffer_printf(sql,
                  "(WITH lade_values (lade_place, lade_key, %s) AS (SELECT lade_place, lade_key, %s"
                  " FROM lade_rows WHERE %s)",
                  names, expressions, predicate);
    buffer_printf(sql,
                  " SELECT lade_place FROM lade_values WHERE EXISTS (SELECT FROM %s WHERE %s"
                  " AND (%s) = (%s) AND ROW(%s)::text != lade_key)",
                  table, predicate, expressions, names, keys);
    buffer_printf(sql,
                  " UNION SELECT lade_place FROM (SELECT lade_place, min(lade_key) OVER same !="
                  " max(lade_key) OVER same AS is_shared FROM lade_values WHERE ROW(%s) IS NOT NULL"
                  " WINDOW same AS (PARTITION BY %s)) marked WHERE is_shared)",
                  names, names);
}

static const char *listing_sql(const struct merge *merge, const PGresult *constraints,
                               const char *table, const char *keys, struct arena *arena)
{
    struct buffer sql = { 0 };

    buffer_printf(
        &sql,
        "SAVEPOINT lade_suspects; CREATE TEMPORARY TABLE %s_suspects (place bigint PRIMARY"
        " KEY) ON COMMIT DROP; WITH lade_rows AS (%s) INSERT INTO %s_suspects ",
        merge->base.stage, merged_rows_query(merge, arena), merge->base.stage);
    for (int row = 0; row < PQntuples(constraints); row++) {
        buffer_add_string(&sql, row ? " UNION " : "");
        if (cell_string(constraints, row, 1))
            add_unique_test(&sql, constraints, row, table, keys);
        else
            buffer_printf(&sql, "SELECT DISTINCT lade_place FROM lade_rows WHERE NOT (%s)",
                          cell_string(constraints, row, 0));
    }
    return buffer_finish(&sql, arena).bytes;
}

/*
 * An expression may fail for some row, or read what this role may not. Then there are no suspects,
 * and the constraints test what the rows of each key come to.
 */
static bool run_listing(struct link *link, const char *sql, bool *found, struct lade_error *err)
{
    PGresult *result;

    if (link_query(link, sql, NONE, &result, err)) {
        *found = rows_affected(result) > 0;
        PQclear(result);
        return link_run(link, "RELEASE lade_suspects", NONE, err);
    }
    if (!link_blames_row(link) && !text_starts_with(text_of(link->state), TEXT("42")))
        return false;
    return link_run(link, "ROLLBACK TO lade_suspects; RELEASE lade_suspects", NONE, err);
}

bool suspects_list(struct staged_merge *staged, bool *found, struct lade_error *err)
{
    const struct merge *merge = (struct merge *)staged;
    const struct write_request *request = merge->base.request;
    struct link *link = &merge->schema->link;
    struct arena arena = { 0 };
    struct buffer key_array = { 0 }, key_list = { 0 };
    PGresult *constraints = NULL;

    *found = false;
    if (!merge->traits->has_constraints || !merge_may_reduce(staged))
        return true;
    for (size_t i = 0; i < request->column_count; i++) {
        if (!request->table->columns.items[request->columns[i].index].is_key)
            continue;
        array_add(&key_array, merge->columns[i]->name);
        buffer_printf(&key_list, "%s%s", key_list.length ? ", " : "",
                      quoted_name(&arena, merge->columns[i]->name));
    }
    const char *table = staged->table;
    const char *key_names = array_finish(&key_array, &arena);
    const char *keys = buffer_finish(&key_list, &arena).bytes;
    bool ok = link_query(link, constraints_sql, PASS(table, key_names), &constraints, err);

    if (ok && PQntuples(constraints))
        ok = run_listing(link, listing_sql(merge, constraints, table, keys, &arena), found, err);
    PQclear(constraints);
    arena_free(&arena);
    return ok;
}

bool suspects_next(struct staged_merge *staged, uint64_t first, uint64_t *out,
                   struct lade_error *err)
{
    struct link *link = &((struct merge *)staged)->schema->link;
    struct arena arena = { 0 };
    const char *next =
        arena_printf(&arena, "SELECT min(place) FROM %s_suspects WHERE place >= $1", staged->stage);
    PGresult *row = NULL;
    bool ok = link_query(link, next, PASS(arena_digits(&arena, (int64_t)first)), &row, err);

    if (ok)
        *out = cell_string(row, 0, 0) ? (uint64_t)cell_number(row, 0, 0) : staged->rows;
    PQclear(row);
    arena_free(&arena);
    return ok;
}

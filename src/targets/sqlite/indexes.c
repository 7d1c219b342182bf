#include "targets/sqlite/indexes.h"

/* The name of a UNIQUE constraint's index is one that no other may have, so it is given another. */
static const char indexes_sql[] =
    "SELECT iif(origin = 'u', ?1 || '_' || part.name || '_key', list.name), \"unique\", part.name, "
    "seqno FROM pragma_index_list(?1) AS list, pragma_index_info(list.name) AS part "
    "WHERE origin != 'pk' AND NOT partial AND list.name NOT GLOB 'lade_key_*' "
    "AND NOT " HAS_EXPRESSION " ORDER BY list.name, seqno";

bool sqlite_describe_indexes(struct connection *connection, struct table_def *table,
                             struct arena *arena, struct lade_error *err)
{
    struct plain_index *index = NULL;
    sqlite3_stmt *row = NULL;
    bool found, ok = sql_prepare(connection, indexes_sql, WITH(table->name), &row, err);

    while (ok && (ok = sql_step(connection, row, &found, err)) && found) {
        if (!index || sqlite3_column_int(row, 3) == 0) {
            index = LIST_PUSH(arena, &table->indexes);
            *index = (struct plain_index){ sql_column_string(row, 0, arena),
                                           .is_unique = sqlite3_column_int(row, 1) };
        }
        const char *column = sql_column_string(row, 2, arena);

        *LIST_PUSH(arena, &index->columns) = column;
    }
    sqlite3_finalize(row);
    return ok;
}

/* Indexes share their names with the other indexes and the tables of the file. */
static bool find_free_name(struct connection *connection, const char *wanted, struct arena *arena,
                           const char **out, struct lade_error *err)
{
    static const char sql[] = "SELECT count(*) FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE";
    int64_t holders = 1;

    if (sqlite3_strlike("sqlite\\_%", wanted, '\\') == 0 ||
        sqlite3_strglob("lade_key_*", wanted) == 0)
        wanted = arena_printf(arena, "index_%s", wanted);
    for (size_t taken = 0; holders; taken++) {
        *out = sql_name_to_try(wanted, taken, SIZE_MAX, arena);
        if (!sql_integer(connection, sql, WITH(*out), &holders, err))
            return false;
    }
    return true;
}

bool sqlite_create_indexes(struct connection *connection, const char *table,
                           const struct plain_indexes *indexes, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < indexes->count; i++) {
        const struct plain_index *index = &indexes->items[i];
        const char *name = NULL;

        ok = find_free_name(connection, index->name, &arena, &name, err) &&
             sql_run(connection,
                     sql_create_index(&sqlite_dialect, sql_name(&arena, name),
                                      sql_name(&arena, table), index, &arena),
                     NULL, err);
    }
    arena_free(&arena);
    return ok;
}

bool sqlite_drop_indexes(struct connection *connection, const struct plain_indexes *indexes,
                         struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < indexes->count; i++) {
        const char *name = sql_name(&arena, indexes->items[i].name);

        ok = sql_run(connection, arena_printf(&arena, "DROP INDEX %s", name), NULL, err);
    }
    arena_free(&arena);
    return ok;
}

#include "targets/sqlite/child_indexes.h"

#include "targets/sqlite/deferred.h"

#define INDEX_NAME "lade_children_%zu"

/* The deferred keys to ?1 whose first column starts no index. */
static const char missing_sql[] =
    "SELECT printf('\"%w\" (%s)', child.name, (SELECT group_concat(printf('\"%w\"', \"from\")) "
    "                                  FROM pragma_foreign_key_list(child.name) WHERE id = "
    "link.id)) "
    "FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) AS link "
    "WHERE child.type = 'table' AND child.sql LIKE '%REFERENCES%' AND link.seq = 0 "
    "AND link.\"table\" = ?1 COLLATE NOCASE "
    "AND (child.sql LIKE '%DEFERRED%' OR (SELECT * FROM pragma_defer_foreign_keys)) "
    "AND NOT EXISTS (SELECT 1 FROM pragma_index_list(child.name) AS list, "
    "                pragma_index_info(list.name) AS part "
    "                WHERE NOT partial AND seqno = 0 AND part.name = link.\"from\" COLLATE NOCASE)";

bool child_indexes_find(struct child_indexes *self, struct connection *connection,
                        const char *parent, struct arena *arena, struct lade_error *err)
{
    return sql_strings(connection, missing_sql, WITH(parent), arena, &self->missing, err);
}

bool child_indexes_are_pending(const struct child_indexes *self)
{
    return self->missing.count && !self->are_made;
}

bool child_indexes_consider(struct child_indexes *self, struct connection *connection,
                            size_t rows_written, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    if (!child_indexes_are_pending(self) || !foreign_keys_are_broken(connection))
        return true;
    self->slow_rows += rows_written;
    self->are_made = self->slow_rows >= ROWS_WITHOUT_INDEX;
    for (size_t i = 0; ok && self->are_made && i < self->missing.count; i++) {
        const char *sql =
            arena_printf(&arena, "CREATE INDEX " INDEX_NAME " ON %s", i, self->missing.items[i]);

        ok = sql_run(connection, sql, NULL, err);
    }
    arena_free(&arena);
    return ok;
}

bool child_indexes_drop(const struct child_indexes *self, struct connection *connection,
                        struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && self->are_made && i < self->missing.count; i++)
        ok = sql_run(connection, arena_printf(&arena, "DROP INDEX " INDEX_NAME, i), NULL, err);
    arena_free(&arena);
    return ok;
}

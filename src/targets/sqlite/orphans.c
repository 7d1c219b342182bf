#include "targets/sqlite/orphans.h"

#include <inttypes.h>
#include <strings.h>

/* A row for each foreign key that was watched, with the name of the table for its suspects. */
static const char watched_sql[] =
    "CREATE TEMP TABLE IF NOT EXISTS lade_watched (child, parent, id, suspects PRIMARY KEY)";

struct watch {
    struct connection *connection;
    struct arena *arena;
    struct names *triggers;
    struct foreign_key key;
    const char *suspects; /* a table with the child's referring columns */
};

/* The name follows from the columns too, since the table lasts as long as the connection. */
static bool make_suspects(struct watch *self, const char *id, struct lade_error *err)
{
    const struct foreign_key *key = &self->key;
    struct arena *arena = self->arena;
    const char *columns = sql_quote_list(&sqlite_dialect, "", &key->from, arena);

    self->suspects = arena_printf(arena, "lade_suspects %s %s %s", id, key->child, columns);
    const char *create = arena_printf(arena, "CREATE TEMP TABLE IF NOT EXISTS %s (%s)",
                                      sql_name(arena, self->suspects), columns);

    self->connection->has_watched = true;
    if (!sql_run(self->connection, watched_sql, NULL, err))
        return false;
    if (!sql_run(self->connection, create, NULL, err))
        return false;
    return sql_run(self->connection, "REPLACE INTO temp.lade_watched VALUES (?1, ?2, ?3, ?4)",
                   WITH(key->child, key->parent, id, self->suspects), err);
}

/* `query` gives the suspects of one row of the table. */
static bool add_trigger(struct watch *self, const char *event, const char *table, const char *query,
                        struct lade_error *err)
{
    struct arena *arena = self->arena;
    int64_t last = 0;

    if (!sql_integer(self->connection, "SELECT max(rowid) FROM sqlite_temp_schema", NULL, &last,
                     err))
        return false;
    const char *name = arena_printf(arena, "lade_watcher_%" PRId64, last + 1);
    const char *sql =
        arena_printf(arena, "CREATE TEMP TRIGGER %s %s ON main.%s BEGIN INSERT INTO %s %s; END",
                     name, event, sql_name(arena, table), sql_name(arena, self->suspects), query);

    *LIST_PUSH(arena, self->triggers) = name;
    return sql_run(self->connection, sql, NULL, err);
}

/* Values that hold a NULL refer to nothing, and do not equal themselves. */
static bool watch_child(struct watch *self, struct lade_error *err)
{
    const struct foreign_key *key = &self->key;
    struct arena *arena = self->arena;
    const char *values = sql_quote_list(&sqlite_dialect, "NEW.", &key->from, arena);
    const char *update = arena_printf(arena, "AFTER UPDATE OF %s",
                                      sql_quote_list(&sqlite_dialect, "", &key->from, arena));
    const char *query = arena_printf(
        arena,
        "SELECT %s WHERE ((%s) = (%s)) AND NOT EXISTS (SELECT 1 FROM %s AS p WHERE (%s) = (%s))",
        values, values, values, sql_name(arena, key->parent),
        sql_quote_list(&sqlite_dialect, "p.", &key->to, arena),
        sql_quote_list(&sqlite_dialect, "+NEW.", &key->from, arena));

    return add_trigger(self, "AFTER INSERT", key->child, query, err) &&
           add_trigger(self, update, key->child, query, err);
}

/* The children are found through the stored row, whose columns have the affinity that OLD lacks. */
static bool watch_parent(struct watch *self, struct lade_error *err)
{
    const struct foreign_key *key = &self->key;
    struct arena *arena = self->arena;
    const char *from = sql_quote_list(&sqlite_dialect, "c.", &key->from, arena),
               *to = sql_quote_list(&sqlite_dialect, "p.", &key->to, arena);
    const char *old = sql_quote_list(&sqlite_dialect, "OLD.", &key->to, arena);
    const char *update = arena_printf(arena, "BEFORE UPDATE OF %s",
                                      sql_quote_list(&sqlite_dialect, "", &key->to, arena));
    const char *query = arena_printf(
        arena, "SELECT %s FROM %s AS p CROSS JOIN %s AS c WHERE (%s) = (%s) AND (%s) = (%s)", from,
        sql_name(arena, key->parent), sql_name(arena, key->child), to, old, to, from);
    const char *if_changed = arena_printf(arena, "%s AND (%s) IS NOT (%s)", query, old,
                                          sql_quote_list(&sqlite_dialect, "NEW.", &key->to, arena));

    return add_trigger(self, "BEFORE DELETE", key->parent, query, err) &&
           add_trigger(self, update, key->parent, if_changed, err);
}

static bool watch_key(struct watch *self, sqlite3_stmt *row, const char *table,
                      struct lade_error *err)
{
    const struct foreign_key *key = &self->key;
    int64_t has_parent = false;

    if (!foreign_key_describe(self->connection, row, self->arena, &self->key, err))
        return false;
    if (!sql_integer(self->connection, "SELECT 1 FROM pragma_table_info(?1)", WITH(key->parent),
                     &has_parent, err))
        return false;
    if (!has_parent || key->from.count != key->to.count)
        return true;
    if (!make_suspects(self, sql_column_string(row, 2, self->arena), err))
        return false;
    if (strcasecmp(key->child, table) == 0 && !watch_child(self, err))
        return false;
    return strcasecmp(key->parent, table) != 0 || watch_parent(self, err);
}

bool orphans_watch(struct connection *connection, const char *table, struct arena *arena,
                   struct names *triggers, struct lade_error *err)
{
    struct watch watch = { connection, arena, .triggers = triggers };
    /* The order makes SQLite read all the keys before the first change to the schema. */
    const char *sql = arena_printf(arena, "%s ORDER BY link.id + 0", foreign_keys_sql);
    sqlite3_stmt *row = NULL;
    int64_t defers_all = false;
    bool found, ok = sql_integer(connection, "PRAGMA defer_foreign_keys", NULL, &defers_all, err) &&
                     sql_prepare(connection, sql, WITH(table), &row, err);

    while (ok && (ok = sql_step(connection, row, &found, err)) && found)
        if (defers_all || sqlite3_column_int(row, 3))
            ok = watch_key(&watch, row, table, err);
    sqlite3_finalize(row);
    return ok;
}

/* Runs the verb on each of these temporary objects. */
static bool run_on_each(struct connection *connection, const char *verb, const struct names *names,
                        struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < names->count; i++)
        ok = sql_run(connection,
                     arena_printf(&arena, "%s temp.%s", verb, sql_name(&arena, names->items[i])),
                     NULL, err);
    arena_free(&arena);
    return ok;
}

bool orphans_unwatch(struct connection *connection, const struct names *triggers,
                     struct lade_error *err)
{
    return run_on_each(connection, "DROP TRIGGER", triggers, err);
}

/* The child is read only if a suspect has no parent, to see whether its row is still there. */
static bool test_suspects(struct connection *connection, const struct foreign_key *key,
                          const char *suspects, struct arena *arena, const char **out,
                          struct lade_error *err)
{
    const char *lost = foreign_key_dangling_sql(key, suspects, arena);
    int64_t found = false;

    if (!lost)
        return true;
    const char *held =
        arena_printf(arena, "%s AND (%s) IN (%s)", foreign_key_dangling_sql(key, key->child, arena),
                     sql_quote_list(&sqlite_dialect, "c.", &key->from, arena), lost);
    const char *sql =
        arena_printf(arena, "SELECT CASE WHEN EXISTS (%s) THEN EXISTS (%s) ELSE 0 END", lost, held);

    if (!sql_integer(connection, sql, NULL, &found, err))
        return false;
    *out = found ? held : NULL;
    return true;
}

bool orphans_find(struct connection *connection, struct arena *arena, struct foreign_key *key,
                  const char **sql, struct lade_error *err)
{
    sqlite3_stmt *row = NULL;

    *sql = NULL;
    if (!connection->has_watched)
        return true;
    /* A rollback may have taken the table away. */
    bool found, ok = sql_run(connection, watched_sql, NULL, err) &&
                     sql_prepare(connection, "SELECT * FROM temp.lade_watched", NULL, &row, err);

    while (ok && !*sql && (ok = sql_step(connection, row, &found, err)) && found) {
        ok = foreign_key_describe(connection, row, arena, key, err);
        if (ok && key->from.count)
            ok = test_suspects(connection, key, sql_column_string(row, 3, arena), arena, sql, err);
    }
    sqlite3_finalize(row);
    return ok;
}

bool orphans_forget(struct connection *connection, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names tables = { 0 };

    if (!connection->has_watched)
        return true;
    bool ok = sql_strings(connection, "SELECT suspects FROM temp.lade_watched", NULL, &arena,
                          &tables, err);

    ok = ok && run_on_each(connection, "DELETE FROM", &tables, err);
    ok = ok && sql_run(connection, "DELETE FROM temp.lade_watched", NULL, err);
    arena_free(&arena);
    return ok;
}

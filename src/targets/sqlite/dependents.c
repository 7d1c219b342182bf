#include "targets/sqlite/dependents.h"

#include "base/memory.h"

#define VIEWS_SQL "SELECT name FROM sqlite_schema WHERE type = 'view'"

static bool compiles(struct connection *connection, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(connection->db, sql, -1, &statement, NULL);

    sqlite3_finalize(statement);
    return code == SQLITE_OK;
}

/*
 * SQLite takes an unknown name in double quotes for a string, so a view can lose its column and
 * still compile. Hence the second try, without that rule. A use is noted as two marks and its
 * `subject`.
 */
static void note_use(struct connection *connection, const char *sql, const char *subject,
                     struct arena *arena, struct names *working)
{
    int usual = true;

    sqlite3_db_config(connection->db, SQLITE_DBCONFIG_DQS_DML, -1, &usual);
    for (int takes_strings = 0; takes_strings <= usual; takes_strings++) {
        const char *use = arena_printf(arena, "%c%d%s", *sql, takes_strings, subject);

        sqlite3_db_config(connection->db, SQLITE_DBCONFIG_DQS_DML, takes_strings, NULL);
        if (compiles(connection, sql))
            *LIST_PUSH(arena, working) = use;
    }
}

static const char *select_from(const char *view, struct arena *arena)
{
    return arena_printf(arena, "SELECT * FROM %s", sql_name(arena, view));
}

/* A statement is compiled together with the triggers that it may fire. */
static void note_triggers(struct connection *connection, const char *table, struct arena *arena,
                          struct names *working)
{
    static const char sets_sql[] =
        "SELECT group_concat(format('\"%w\" = NULL', name)) FROM pragma_table_info(?1)";
    const char *name = sql_name(arena, table),
               *subject = arena_printf(arena, "a trigger on \"%s\"", table);
    struct names sets = { 0 };
    struct lade_error of_broken_view;

    note_use(connection, arena_printf(arena, "INSERT INTO %s DEFAULT VALUES", name), subject, arena,
             working);
    note_use(connection, arena_printf(arena, "DELETE FROM %s", name), subject, arena, working);
    if (sql_strings(connection, sets_sql, WITH(table), arena, &sets, &of_broken_view) &&
        sets.items[0])
        note_use(connection, arena_printf(arena, "UPDATE %s SET %s", name, sets.items[0]), subject,
                 arena, working);
}

static bool list_working(struct connection *connection, struct arena *arena, struct names *out,
                         struct lade_error *err)
{
    struct names views = { 0 }, tables = { 0 };

    if (!sql_strings(connection, VIEWS_SQL, NULL, arena, &views, err) ||
        !sql_strings(connection,
                     "SELECT DISTINCT lower(tbl_name) FROM sqlite_schema WHERE type = 'trigger'",
                     NULL, arena, &tables, err))
        return false;
    for (size_t i = 0; i < views.count; i++)
        note_use(connection, select_from(views.items[i], arena),
                 arena_printf(arena, "view \"%s\"", views.items[i]), arena, out);
    for (size_t i = 0; i < tables.count; i++)
        note_triggers(connection, tables.items[i], arena, out);
    return true;
}

bool dependents_begin(struct connection *connection, struct arena *arena, struct dependents *out,
                      struct lade_error *err)
{
    static const char parts_sql[] = "SELECT sql FROM sqlite_schema WHERE tbl_name = ?1 COLLATE "
                                    "NOCASE ORDER BY type = 'trigger', rowid";
    struct names views = { 0 };

    *out = (struct dependents){ 0 };
    if (!sql_strings(connection, VIEWS_SQL, NULL, arena, &views, err))
        return false;
    for (size_t i = 0; i < views.count; i++) {
        if (compiles(connection, select_from(views.items[i], arena)))
            continue;
        if (!sql_strings(connection, parts_sql, WITH(views.items[i]), arena, &out->set_aside,
                         err) ||
            !sql_run(connection,
                     arena_printf(arena, "DROP VIEW %s", sql_name(arena, views.items[i])), NULL,
                     err))
            return false;
    }
    return list_working(connection, arena, &out->working, err);
}

bool dependents_end(struct connection *connection, const struct dependents *dependents,
                    struct arena *arena, const char **broken, struct lade_error *err)
{
    struct names working = { 0 };

    *broken = NULL;
    if (!list_working(connection, arena, &working, err))
        return false;
    for (size_t i = 0; !*broken && i < dependents->working.count; i++)
        if (names_find(&working, dependents->working.items[i]) == NOT_FOUND)
            *broken = dependents->working.items[i] + 2;
    for (size_t i = 0; i < dependents->set_aside.count; i++)
        if (!sql_run(connection, dependents->set_aside.items[i], NULL, err))
            return false;
    return true;
}

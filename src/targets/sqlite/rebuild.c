#include "targets/sqlite/rebuild.h"

#include "base/memory.h"

#define COPY_NAME "lade_rebuilt"

/* A name for the rowid that no column hides, or NULL if the table has none. */
static bool find_rowid(struct connection *connection, const char *table,
                       const struct table_text *text, const char **out, struct lade_error *err)
{
    static const char *const names[] = { "rowid", "_rowid_", "oid" };
    int64_t without_rowid = false;

    *out = NULL;
    if (!sql_integer(connection, "SELECT wr FROM pragma_table_list(?1)", WITH(table),
                     &without_rowid, err))
        return false;
    for (size_t i = 0; !without_rowid && !*out && i < COUNT(names); i++)
        if (!table_text_find(text, names[i]))
            *out = names[i];
    return true;
}

static const char *copy_sql(const char *table, const struct table_text *text,
                            const char *const *values, const char *rowid, struct arena *arena)
{
    struct buffer into = { 0 }, from = { 0 };

    if (rowid) {
        buffer_add_string(&into, rowid);
        buffer_add_string(&from, rowid);
    }
    for (size_t i = 0; i < text->columns.count; i++) {
        const char *name = sql_name(arena, text->columns.items[i].name);
        const char *comma = into.length ? ", " : "";

        if (text->columns.items[i].is_generated)
            continue;
        buffer_printf(&into, "%s%s", comma, name);
        buffer_printf(&from, "%s%s", comma, values[i] ? values[i] : name);
    }
    /* ABORT overrules a conflict clause in the table, which would drop rows. */
    return arena_printf(arena, "INSERT OR ABORT INTO " COPY_NAME " (%s) SELECT %s FROM %s",
                        buffer_finish(&into, arena).bytes, buffer_finish(&from, arena).bytes,
                        sql_name(arena, table));
}

/*
 * DROP TABLE would take the table's rows in these along: the counter of an AUTOINCREMENT column,
 * which may be above every rowid that is left, and what ANALYZE has found.
 */
static bool rename_records(struct connection *connection, const char *from, const char *to,
                           struct arena *arena, struct lade_error *err)
{
    static const char *const places[][2] = { { "sqlite_sequence", "name" },
                                             { "sqlite_stat1", "tbl" } };

    for (size_t i = 0; i < COUNT(places); i++) {
        const char *sql = arena_printf(arena, "UPDATE %s SET %s = ?2 WHERE %s = ?1 COLLATE NOCASE",
                                       places[i][0], places[i][1], places[i][1]);
        bool is_there;

        if (!connection_has_table(connection, places[i][0], &is_there, err))
            return false;
        if (is_there && !sql_run(connection, sql, WITH(from, to), err))
            return false;
    }
    return true;
}

static bool replace_by_copy(struct connection *connection, const char *table,
                            const struct table_text *text, const char *const *values,
                            struct arena *arena, struct lade_error *err)
{
    const char *name = sql_name(arena, table), *rowid;
    const char *create = sql_create_table(COPY_NAME, table_text_print(text, arena), arena);

    if (!find_rowid(connection, table, text, &rowid, err))
        return false;
    if (!sql_run(connection, create, NULL, err))
        return false;
    if (!rename_records(connection, table, COPY_NAME, arena, err))
        return false;
    if (!sql_run(connection, copy_sql(table, text, values, rowid, arena), NULL, err))
        return false;
    if (!sql_run(connection, sql_drop_table(name, arena), NULL, err))
        return false;
    if (!sql_run(connection, sql_rename_table(COPY_NAME, name, arena), NULL, err))
        return false;
    return rename_records(connection, COPY_NAME, table, arena, err);
}

bool table_rebuild(struct connection *connection, const char *table, const struct table_text *text,
                   const char *const *values, struct arena *arena, struct lade_error *err)
{
    static const char attached_sql[] =
        "SELECT sql FROM sqlite_schema WHERE type IN ('index', 'trigger') AND sql IS NOT NULL "
        "AND tbl_name = ?1 COLLATE NOCASE ORDER BY rowid";
    struct names attached = { 0 };

    if (!sql_strings(connection, attached_sql, WITH(table), arena, &attached, err))
        return false;

    /*
     * With foreign keys on, DROP TABLE would cascade to the rows that refer to the table. The
     * legacy rule lets the rename pass over the views that name it, while it is absent for a
     * moment.
     */
    sqlite3_db_config(connection->db, SQLITE_DBCONFIG_ENABLE_FKEY, false, NULL);
    sqlite3_db_config(connection->db, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, true, NULL);
    bool ok = replace_by_copy(connection, table, text, values, arena, err);

    sqlite3_db_config(connection->db, SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, false, NULL);
    sqlite3_db_config(connection->db, SQLITE_DBCONFIG_ENABLE_FKEY, true, NULL);

    for (size_t i = 0; ok && i < attached.count; i++)
        ok = sql_run(connection, attached.items[i], NULL, err) ||
             error_hint(err, "The table is as it was. Drop this first: %s", attached.items[i]);
    return ok;
}

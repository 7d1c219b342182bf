#include "targets/sqlite/catalog.h"

#include "targets/sqlite/foreign.h"
#include "targets/sqlite/schema.h"

#define OF_USERS "name NOT LIKE 'sqlite\\_%' ESCAPE '\\' AND lower(name) NOT IN (" RECORD_TABLES ")"

/* A shadow table is part of a virtual one, such as a text index. */
bool sqlite_list_tables(struct target *target, struct arena *arena, struct names *out,
                        struct lade_error *err)
{
    static const char sql[] = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND "
                              "type != 'shadow' AND " OF_USERS;

    *out = (struct names){ 0 };
    if (!sql_strings(connection_of_target(target), sql, NULL, arena, out, err))
        return false;
    names_sort(out);
    return true;
}

bool sqlite_list_views(struct target *target, struct arena *arena, struct names *out,
                       struct lade_error *err)
{
    *out = (struct names){ 0 };
    return sql_strings(connection_of_target(target),
                       "SELECT name FROM sqlite_schema WHERE type = 'view'", NULL, arena, out, err);
}

static bool find_definition(struct connection *connection, const char *name, struct arena *arena,
                            struct stored_table *out, struct lade_error *err)
{
    struct names definition = { 0 }, key_index = { 0 };
    bool has_definitions;

    if (!connection_has_table(connection, "lade_tables", &has_definitions, err))
        return false;
    if (!has_definitions)
        return true;
    if (!sql_strings(connection, "SELECT definition FROM lade_tables WHERE name = ?1", WITH(name),
                     arena, &definition, err) ||
        !sql_strings(connection, KEY_INDEX_SQL, WITH(name), arena, &key_index, err))
        return false;
    out->definition = definition.count ? definition.items[0] : NULL;
    out->has_own_unique_key = key_index.count > 0;
    return true;
}

static bool find_table(struct connection *connection, const char *name, struct arena *arena,
                       struct stored_table *out, struct lade_error *err)
{
    static const char sql[] = "SELECT (type = 'view') || name FROM sqlite_schema WHERE type IN "
                              "('table', 'view') AND name = ?1 COLLATE NOCASE AND " OF_USERS;
    struct names found = { 0 };

    if (!sql_strings(connection, sql, WITH(name), arena, &found, err))
        return false;
    if (!found.count)
        return true;
    if (!foreign_describe(connection, found.items[0] + 1, arena, &out->real, err))
        return false;
    out->real->is_view = found.items[0][0] == '1';
    return out->real->is_view || find_definition(connection, name, arena, out, err);
}

bool sqlite_find_table(struct target *target, const char *name, struct arena *arena,
                       struct stored_table *out, struct lade_error *err)
{
    struct connection *connection = connection_of_target(target);

    *out = (struct stored_table){ 0 };
    /* So that all the queries see one moment, inside a transaction or not. */
    if (!sql_run(connection, "SAVEPOINT lade_find", NULL, err))
        return false;

    bool ok = find_table(connection, name, arena, out, err);

    sqlite3_exec(connection->db, "RELEASE lade_find", NULL, NULL, NULL);
    return ok;
}

/* A foreign key that names no columns refers to the primary key. */
bool sqlite_list_referrers(struct target *target, const struct table_def *table,
                           struct arena *arena, struct referrers *out, struct lade_error *err)
{
    static const char sql[] =
        "SELECT child, iif(on_delete IN ('NO ACTION', 'RESTRICT'), NULL, on_delete), "
        "  on_delete = 'NO ACTION' AND sql LIKE '%INITIALLY%DEFERRED%', format('(%s) IN (SELECT %s "
        "FROM \"%w\")', "
        "  group_concat(format('\"%w\"', \"to\")), group_concat(format('\"%w\"', \"from\")), "
        "child) "
        "FROM (SELECT child.name AS child, sql, id, on_delete, \"from\", "
        "        ifnull(\"to\", (SELECT name FROM pragma_table_info(?1) WHERE pk = seq + 1)) AS "
        "\"to\" "
        "      FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) "
        "      WHERE child.type = 'table' AND \"table\" = ?1 COLLATE NOCASE) "
        "GROUP BY child, id";
    struct connection *connection = connection_of_target(target);
    sqlite3_stmt *row = NULL;
    bool found, ok = sql_prepare(connection, sql, WITH(table->name), &row, err);

    *out = (struct referrers){ 0 };
    while (ok && (ok = sql_step(connection, row, &found, err)) && found) {
        struct referrer referrer = { .table = sql_column_string(row, 0, arena),
                                     .action = sql_column_string(row, 1, arena),
                                     .may_be_deferred = sqlite3_column_int(row, 2),
                                     .condition = sql_column_string(row, 3, arena) };

        *LIST_PUSH(arena, out) = referrer;
    }
    sqlite3_finalize(row);
    return ok;
}

#include "targets/sqlite/foreign_key.h"

/* No pragma tells which keys are deferred, so all those count whose table has the word. */
const char foreign_keys_sql[] =
    "SELECT child.name, link.\"table\", link.id, child.sql LIKE '%DEFERRED%' "
    "FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) AS link "
    "WHERE child.type = 'table' AND child.sql LIKE '%REFERENCES%' AND link.seq = 0 "
    "AND ?1 COLLATE NOCASE IN (child.name, link.\"table\")";

bool foreign_key_describe(struct connection *connection, sqlite3_stmt *row, struct arena *arena,
                          struct foreign_key *out, struct lade_error *err)
{
    static const char from_sql[] =
        "SELECT \"from\" FROM pragma_foreign_key_list(?1) WHERE id = ?2 + 0 ORDER BY seq";
    static const char to_sql[] =
        "SELECT ifnull(\"to\", (SELECT name FROM pragma_table_info(\"table\") WHERE pk = seq + 1)) "
        "AS name FROM pragma_foreign_key_list(?1) WHERE id = ?2 + 0 AND name NOTNULL ORDER BY seq";
    const char *id = sql_column_string(row, 2, arena);

    *out = (struct foreign_key){ .child = sql_column_string(row, 0, arena),
                                 .parent = sql_column_string(row, 1, arena) };
    return sql_strings(connection, from_sql, WITH(out->child, id), arena, &out->from, err) &&
           sql_strings(connection, to_sql, WITH(out->child, id), arena, &out->to, err);
}

/* The plus sign leaves the affinity to the parent's column, as a foreign key does. */
const char *foreign_key_dangling_sql(const struct foreign_key *key, const char *rows,
                                     struct arena *arena)
{
    struct buffer sql = { 0 };

    if (key->from.count != key->to.count)
        return NULL;
    for (size_t i = 0; i < key->from.count; i++)
        buffer_printf(&sql, "%s c.%s", i ? "," : "SELECT DISTINCT",
                      sql_name(arena, key->from.items[i]));
    buffer_printf(&sql, " FROM %s AS c WHERE", sql_name(arena, rows));
    for (size_t i = 0; i < key->from.count; i++)
        buffer_printf(&sql, " c.%s NOTNULL AND", sql_name(arena, key->from.items[i]));
    buffer_printf(&sql, " NOT EXISTS (SELECT 1 FROM %s AS p", sql_name(arena, key->parent));
    for (size_t i = 0; i < key->from.count; i++)
        buffer_printf(&sql, " %s p.%s = +c.%s", i ? "AND" : "WHERE",
                      sql_name(arena, key->to.items[i]), sql_name(arena, key->from.items[i]));
    buffer_add_char(&sql, ')');
    return buffer_finish(&sql, arena).bytes;
}

#include "targets/sqlite/deferred.h"

#include <assert.h>
#include <strings.h>

#define DEFER_ALL "PRAGMA defer_foreign_keys = ON"

/* No pragma tells which keys are deferred, so all those count whose table has the word. */
static const char keys_sql[] =
    "SELECT child.name, link.\"table\", link.id, child.sql LIKE '%DEFERRED%' "
    "FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) AS link "
    "WHERE child.type = 'table' AND child.sql LIKE '%REFERENCES%' AND link.seq = 0 "
    "AND ?1 COLLATE NOCASE IN (child.name, link.\"table\")";

struct foreign_key {
    const char *child, *parent;
    struct names from, to;
};

/* The row starts with the child, the parent and the key's number. */
static bool describe_key(struct connection *connection, sqlite3_stmt *row, struct arena *arena,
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
static const char *dangling_sql(const struct foreign_key *key, struct arena *arena)
{
    struct buffer sql = { 0 };

    if (key->from.count != key->to.count)
        return NULL;
    for (size_t i = 0; i < key->from.count; i++)
        buffer_printf(&sql, "%s c.%s", i ? "," : "SELECT DISTINCT",
                      sql_name(arena, key->from.items[i]));
    buffer_printf(&sql, " FROM %s AS c WHERE", sql_name(arena, key->child));
    for (size_t i = 0; i < key->from.count; i++)
        buffer_printf(&sql, " c.%s NOTNULL AND", sql_name(arena, key->from.items[i]));
    buffer_printf(&sql, " NOT EXISTS (SELECT 1 FROM %s AS p", sql_name(arena, key->parent));
    for (size_t i = 0; i < key->from.count; i++)
        buffer_printf(&sql, " %s p.%s = +c.%s", i ? "AND" : "WHERE",
                      sql_name(arena, key->to.items[i]), sql_name(arena, key->from.items[i]));
    buffer_add_char(&sql, ')');
    return buffer_finish(&sql, arena).bytes;
}

static void add_sides(const struct foreign_key *key, const char *table, bool is_deferred,
                      struct arena *arena, struct constraints *out)
{
    bool is_child = strcasecmp(key->child, table) == 0;
    bool is_parent = strcasecmp(key->parent, table) == 0;
    struct constraint side = { .dangling_sql = dangling_sql(key, arena),
                               .refers_to_itself = is_child && is_parent,
                               .is_deferred = is_deferred || (is_child && is_parent) };

    if (is_child) {
        side.side = SIDE_CHILD;
        side.other_table = key->parent;
        side.columns = key->from;
        *LIST_PUSH(arena, out) = side;
    }
    if (is_parent) {
        side.side = SIDE_PARENT;
        side.other_table = key->child;
        side.columns = key->to;
        *LIST_PUSH(arena, out) = side;
    }
}

static bool list(struct txn *txn, const struct table_def *table, struct arena *arena,
                 struct constraints *out, struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    sqlite3_stmt *row = NULL;
    bool found, ok = sql_prepare(connection, keys_sql, WITH(table->name), &row, err);

    while (ok && (ok = sql_step(connection, row, &found, err)) && found) {
        struct foreign_key key;

        ok = describe_key(connection, row, arena, &key, err);
        if (ok)
            add_sides(&key, table->name, sqlite3_column_int(row, 3), arena, out);
    }
    sqlite3_finalize(row);
    return ok;
}

bool foreign_keys_are_broken(const struct connection *connection)
{
    int broken, peak;

    sqlite3_db_status(connection->db, SQLITE_DBSTATUS_DEFERRED_FKS, &broken, &peak, false);
    return broken;
}

bool foreign_keys_defer_for(struct connection *connection, const char *table, bool *must_resume,
                            struct lade_error *err)
{
    static const char loops_sql[] =
        "SELECT 1 FROM pragma_foreign_key_list(?1) WHERE \"table\" = ?1 COLLATE NOCASE";
    int64_t refers_to_itself = false, is_deferred = false;

    if (!sql_integer(connection, loops_sql, WITH(table), &refers_to_itself, err) ||
        !sql_integer(connection, "PRAGMA defer_foreign_keys", NULL, &is_deferred, err))
        return false;
    *must_resume = refers_to_itself && !is_deferred;
    return !*must_resume || sql_run(connection, DEFER_ALL, NULL, err);
}

/* Turning the pragma off makes SQLite forget the violations that it has counted. */
bool foreign_keys_resume(struct connection *connection, struct lade_error *err)
{
    return foreign_keys_are_broken(connection) ||
           sql_run(connection, "PRAGMA defer_foreign_keys = OFF", NULL, err);
}

static bool savepoint(struct txn *txn, enum savepoint_step step, struct lade_error *err)
{
    struct connection *connection = connection_of(txn);

    if (step == SAVEPOINT_SET)
        return sql_run(connection, "SAVEPOINT lade_attempt", NULL, err);
    if (step == SAVEPOINT_ROLL_BACK && !sql_run(connection, "ROLLBACK TO lade_attempt", NULL, err))
        return false;
    if (!sql_run(connection, "RELEASE lade_attempt", NULL, err))
        return false;
    return foreign_keys_resume(connection, err);
}

static bool set_timing(struct txn *txn, const struct constraint *constraint, bool is_immediate,
                       struct lade_error *err)
{
    assert(!is_immediate);
    return !constraint->refers_to_itself || sql_run(connection_of(txn), DEFER_ALL, NULL, err);
}

static bool scan_dangling(struct txn *txn, const struct dangling_scan *scan, struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    const size_t width = scan->constraint->columns.count;
    struct text *key = memory_new(width * sizeof *key);
    sqlite3_stmt *row = NULL;
    bool found, ok = sql_prepare(connection, scan->constraint->dangling_sql, NULL, &row, err);

    for (size_t left = scan->limit; ok && left; left--) {
        ok = sql_step(connection, row, &found, err);
        if (!ok || !found)
            break;
        for (size_t i = 0; i < width; i++) {
            const char *bytes = (const char *)sqlite3_column_text(row, (int)i);

            key[i] = (struct text){ bytes ? bytes : "", (size_t)sqlite3_column_bytes(row, (int)i) };
        }
        scan->visit(scan->context, key);
    }
    sqlite3_finalize(row);
    free(key);
    return ok;
}

struct violation {
    struct foreign_key key;
    struct buffer values;
};

static void describe_values(void *context, const struct text *texts)
{
    struct violation *violation = context;

    for (size_t i = 0; i < violation->key.from.count; i++)
        buffer_printf(&violation->values, "%s%s = %s", i ? ", " : "", violation->key.from.items[i],
                      text_preview(texts[i]).string);
}

static bool find_violation(struct txn *txn, struct arena *arena, struct violation *out,
                           struct lade_error *err)
{
    static const char first_sql[] = "SELECT \"table\", parent, fkid FROM pragma_foreign_key_check";
    struct connection *connection = connection_of(txn);
    sqlite3_stmt *row = NULL;
    bool found = false, ok = sql_prepare(connection, first_sql, NULL, &row, err);

    if (ok)
        ok = sql_step(connection, row, &found, err);
    if (ok && found)
        ok = describe_key(connection, row, arena, &out->key, err);
    sqlite3_finalize(row);
    if (!ok || !found)
        return false;
    struct constraint constraint = { .columns = out->key.from,
                                     .dangling_sql = dangling_sql(&out->key, arena) };
    struct dangling_scan scan = { &constraint, 1, describe_values, out };

    return constraint.dangling_sql && scan_dangling(txn, &scan, err);
}

/* SQLite only counts violations. Finding one fails if any table's foreign key is ill defined. */
static bool check(struct txn *txn, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct violation violation = { 0 };

    if (!foreign_keys_are_broken(connection_of(txn)))
        return true;
    if (find_violation(txn, &arena, &violation, err))
        error_set(
            err, ERROR_DATA,
            "FOREIGN KEY constraint failed: \"%s\" has %s, for which \"%s\" would have no row",
            violation.key.child, buffer_string(&violation.values), violation.key.parent);
    else
        error_set(err, ERROR_DATA, "FOREIGN KEY constraint failed");
    buffer_free(&violation.values);
    arena_free(&arena);
    return false;
}

const struct deferred_methods sqlite_deferred_methods = { list, savepoint, set_timing, check,
                                                          scan_dangling };

#include "targets/sqlite/deferred.h"

#include <assert.h>
#include <strings.h>

#include "targets/sqlite/orphans.h"

#define DEFER_ALL "PRAGMA defer_foreign_keys = ON"

static void add_sides(const struct foreign_key *key, const char *table, bool is_deferred,
                      struct arena *arena, struct constraints *out)
{
    bool is_child = strcasecmp(key->child, table) == 0;
    bool is_parent = strcasecmp(key->parent, table) == 0;
    struct constraint side = { .dangling_sql = foreign_key_dangling_sql(key, key->child, arena),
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
    bool found, ok = sql_prepare(connection, foreign_keys_sql, WITH(table->name), &row, err);

    while (ok && (ok = sql_step(connection, row, &found, err)) && found) {
        struct foreign_key key;

        ok = foreign_key_describe(connection, row, arena, &key, err);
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

bool foreign_keys_defer_all(struct txn *txn, struct lade_error *err)
{
    return sql_run(connection_of(txn), DEFER_ALL, NULL, err);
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
    return !constraint->refers_to_itself || foreign_keys_defer_all(txn, err);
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
        ok = foreign_key_describe(connection, row, arena, &out->key, err);
    sqlite3_finalize(row);
    if (!ok || !found)
        return false;
    struct constraint constraint = { .columns = out->key.from,
                                     .dangling_sql = foreign_key_dangling_sql(
                                         &out->key, out->key.child, arena) };
    struct dangling_scan scan = { &constraint, 1, describe_values, out };

    return constraint.dangling_sql && scan_dangling(txn, &scan, err);
}

static bool refuse_violation(struct violation *violation, struct lade_error *err)
{
    return error_set(
        err, ERROR_DATA,
        "FOREIGN KEY constraint failed: \"%s\" has %s, for which \"%s\" would have no row",
        violation->key.child, buffer_string(&violation->values), violation->key.parent);
}

static bool check_orphans(struct txn *txn, struct arena *arena, struct violation *violation,
                          struct lade_error *err)
{
    struct constraint constraint = { 0 };
    struct dangling_scan scan = { &constraint, 1, describe_values, violation };

    if (!orphans_find(connection_of(txn), arena, &violation->key, &constraint.dangling_sql, err))
        return false;
    if (!constraint.dangling_sql)
        return true;
    constraint.columns = violation->key.from;
    return scan_dangling(txn, &scan, err) && refuse_violation(violation, err);
}

/* SQLite only counts violations. Finding one fails if any table's foreign key is ill defined. */
static bool check_count(struct txn *txn, struct arena *arena, struct violation *violation,
                        struct lade_error *err)
{
    if (!foreign_keys_are_broken(connection_of(txn)))
        return true;
    if (find_violation(txn, arena, violation, err))
        return refuse_violation(violation, err);
    return error_set(err, ERROR_DATA, "FOREIGN KEY constraint failed");
}

static bool check(struct txn *txn, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct violation violation = { 0 };
    bool ok = check_orphans(txn, &arena, &violation, err);

    if (ok)
        ok = check_count(txn, &arena, &violation, err);
    if (ok)
        ok = orphans_forget(connection_of(txn), err);
    buffer_free(&violation.values);
    arena_free(&arena);
    return ok;
}

const struct deferred_methods sqlite_deferred_methods = { list, savepoint, set_timing, check,
                                                          scan_dangling };

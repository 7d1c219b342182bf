/* Runs a statement that changes rows, and tells a row that the table refuses from a failure. */
#define SQLITE_ENABLE_PREUPDATE_HOOK
#include "targets/sqlite/writer.h"

/*
 * A plain error comes from an expression that failed for the row, such as a generated column's.
 * Some failures end the whole transaction, as does a trigger's RAISE(ROLLBACK).
 */
static bool is_fault_of_row(const struct writer *writer, int code)
{
    if (sqlite3_get_autocommit(writer->connection->db))
        return false;
    return code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG ||
           (code == SQLITE_ERROR && writer->guarded);
}

/* Only ON CONFLICT REPLACE makes an INSERT or UPDATE itself delete a row. */
static void note_deletion(void *has_replaced, sqlite3 *db, int operation, const char *database,
                          const char *table, sqlite3_int64 old_rowid, sqlite3_int64 new_rowid)
{
    (void)database, (void)table, (void)old_rowid, (void)new_rowid;
    if (operation == SQLITE_DELETE && sqlite3_preupdate_depth(db) == 0)
        *(bool *)has_replaced = true;
}

static bool run(struct writer *writer, sqlite3_stmt *statement, struct arena *arena,
                size_t *changed, const char **broken, struct lade_error *err)
{
    sqlite3 *db = writer->connection->db;
    bool has_replaced = false;

    if (writer->may_replace && statement != writer->delete)
        sqlite3_preupdate_hook(db, note_deletion, &has_replaced);
    int code = sqlite3_step(statement);
    bool ok = code == SQLITE_DONE || is_fault_of_row(writer, code) ||
              connection_fail(writer->connection, err);

    *broken = code == SQLITE_DONE ? NULL : arena_string(arena, sqlite3_errmsg(db));
    if (has_replaced && !*broken)
        *broken = "UNIQUE constraint failed, and its ON CONFLICT REPLACE would delete another row";
    sqlite3_reset(statement);
    if (writer->may_replace)
        sqlite3_preupdate_hook(db, NULL, NULL);
    *changed = (size_t)sqlite3_changes(db);
    return ok;
}

static bool begin_guard(struct writer *writer, struct lade_error *err)
{
    return !writer->guarded || sql_apply(writer->connection, writer->savepoint, err);
}

static bool end_guard(struct writer *writer, bool rolls_back, struct lade_error *err)
{
    if (!writer->guarded)
        return true;
    if (rolls_back && !sql_apply(writer->connection, writer->rollback, err))
        return false;
    return sql_apply(writer->connection, writer->release, err);
}

bool writer_insert_many(struct writer *writer, const struct cell *rows, size_t count,
                        size_t *inserted, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *broken = NULL;

    writer->source.rows = rows;
    writer->source.row_count = count;
    bool ok =
        begin_guard(writer, err) && run(writer, writer->insert, &arena, inserted, &broken, err);

    if (ok && broken && writer->guarded)
        *inserted = 0;
    ok = ok && end_guard(writer, broken != NULL, err);
    arena_free(&arena);
    return ok;
}

/* SQLite counts no changes for a view, whose row took effect if its trigger wrote anything. */
bool writer_change_one(struct writer *writer, sqlite3_stmt *statement, struct arena *arena,
                       const char **broken, struct lade_error *err)
{
    sqlite3 *db = writer->connection->db;
    const int64_t before = sqlite3_total_changes64(db);
    size_t changed;

    if (!begin_guard(writer, err) || !run(writer, statement, arena, &changed, broken, err))
        return false;
    const bool is_refused = *broken != NULL;

    if (writer->request->table->is_view)
        changed = (size_t)(sqlite3_total_changes64(db) - before);
    if (!is_refused && !changed)
        *broken = "a trigger or conflict clause ignored it";
    /* What a trigger wrote before it ignored the row stays, unless a constraint may be the cause.
     */
    return end_guard(writer, is_refused || (!changed && writer->may_ignore), err);
}

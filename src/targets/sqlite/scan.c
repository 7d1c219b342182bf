#include "targets/sqlite/scan.h"

#include <assert.h>

#include "targets/sqlite/cell.h"
#include "targets/sqlite/deferred.h"
#include "targets/sqlite/foreign.h"
#include "targets/sqlite/orphans.h"
#include "targets/sqlite/schema.h"
#include "targets/sqlite/verbatim.h"

/* A batch ends with the row that takes its text past this. */
#define BATCH_TEXT_BYTES MiB
/* Well within the depth that SQLite allows an expression. The caller tests the rest. */
#define MAX_TESTED_CONDITIONS 100

struct scan {
    struct source base;
    const struct scan_request *request;
    struct sqlite_target *target;
    const char *path; /* a copy, since the target's connection belongs to another thread */
    struct connection *connection; /* from the first next() */
    struct connection own;         /* unless it runs inside the transaction or a snapshot */
    struct arena arena;
    sqlite3_stmt *select;
    enum storage *storages; /* for each column */
    bool ended, is_utf8;
    /* For a delete: the columns that tell a row from all others, and their values in the batch. */
    struct names identity;
    sqlite3_value **identities;
    size_t identity_count;
    sqlite3_stmt *delete, *find; /* of one row, by its identity */
    uint64_t picked, stayed;
};

bool read_stored(sqlite3_stmt *statement, size_t place, const struct table_def *table,
                 const struct column_def *column, struct arena *arena, struct value *out,
                 struct lade_error *err)
{
    if (value_of_stored(arena, sqlite3_column_value(statement, (int)place), column->type, out))
        return true;

    const char *bytes = (const char *)sqlite3_column_text(statement, (int)place);
    struct text text = { bytes, (size_t)sqlite3_column_bytes(statement, (int)place) };

    error_set(err, ERROR_DATA,
              "column \"%s\" of table \"%s\" holds \"%s\", which is not a valid %s", column->name,
              table->name, text_preview(text).string, type_name(arena, column->type));
    return error_hint(err, "Another program stored it. Correct it with SQLite's own tools.");
}

static const struct column_def *scanned_column(const struct scan_request *request, size_t place)
{
    return &request->table->columns.items[request->columns[place]];
}

/* Whether SQLite compares the stored form as lade compares the values. */
static bool sqlite_can_test(const struct scan *scan, const struct scan_condition *condition)
{
    const struct table_def *table = scan->request->table;
    const struct type *type = table->columns.items[condition->column].type;
    enum storage storage = storage_of_type(type);

    if (table->columns.items[condition->column].declared)
        return type->kind == TYPE_BIGINT;
    if (type_is_string(type) && !scan->is_utf8)
        return false;
    if (storage == STORE_INTEGER || storage == STORE_SHORT_DECIMAL || type_is_temporal(type) ||
        type_is_string(type) || type_is_binary(type))
        return true;
    return condition->comparison == COMPARE_EQ && type_layout(type) == LAYOUT_WIDE;
}

static const char *select_sql(struct scan *scan)
{
    const struct scan_request *request = scan->request;
    const struct table_def *table = request->table;
    struct arena *arena = &scan->arena;
    struct names outputs = { 0 }, tests = { 0 };

    for (size_t i = 0; i < request->column_count; i++)
        *LIST_PUSH(arena, &outputs) = sql_name(arena, scanned_column(request, i)->name);
    for (size_t i = 0; i < scan->identity.count; i++)
        *LIST_PUSH(arena, &outputs) = sql_name(arena, scan->identity.items[i]);
    for (size_t i = 0; i < MIN(request->condition_count, MAX_TESTED_CONDITIONS); i++) {
        const struct scan_condition *condition = &request->conditions[i];
        struct buffer column = { 0 };

        if (!sqlite_can_test(scan, condition))
            continue;
        sql_add_indexed(&column, table, &table->columns.items[condition->column]);
        *LIST_PUSH(arena, &tests) = sql_comparison(condition, buffer_finish(&column, arena).bytes,
                                                   arena_printf(arena, "?%zu", i + 1), arena);
    }
    return sql_scan(&sqlite_dialect, request, sql_name(arena, table->name), &outputs, &tests,
                    arena);
}

static bool start_scan(struct scan *scan, struct lade_error *err)
{
    const struct scan_request *request = scan->request;

    scan->storages = ARENA_ARRAY(&scan->arena, enum storage, request->column_count);
    for (size_t i = 0; i < request->column_count; i++)
        scan->storages[i] = storage_of_column(scanned_column(request, i));
    if (request->condition_count && !connection_is_utf8(scan->connection, &scan->is_utf8, err))
        return false;
    if (!sql_prepare(scan->connection, select_sql(scan), NULL, &scan->select, err))
        return false;
    for (int i = 0; i < sqlite3_bind_parameter_count(scan->select); i++) {
        const struct scan_condition *condition = &request->conditions[i];
        const struct type *type = request->table->columns.items[condition->column].type;
        struct cell cell =
            cell_of_value(&scan->arena, storage_of_type(type), type, &condition->constant);

        cell_bind(scan->select, i + 1, &cell);
    }
    return true;
}

static bool read_row(struct scan *scan, struct batch *batch, size_t row, struct lade_error *err)
{
    const struct scan_request *request = scan->request;

    for (size_t i = 0; i < request->column_count; i++) {
        struct value value;

        if (request->takes_verbatim && scanned_column(request, i)->as_stored) {
            verbatim_read(&batch->arena, sqlite3_column_value(scan->select, (int)i),
                          scan->storages[i], &batch->columns[i], row);
            continue;
        }
        if (!read_stored(scan->select, i, request->table, scanned_column(request, i), &batch->arena,
                         &value, err))
            return false;
        column_set(&batch->columns[i], row, &value);
    }
    for (size_t i = 0; i < scan->identity.count; i++)
        scan->identities[scan->identity_count++] =
            sqlite3_value_dup(sqlite3_column_value(scan->select, (int)(request->column_count + i)));
    return true;
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct scan *scan = (struct scan *)source;

    *out = NULL;
    if (scan->ended)
        return true;

    size_t capacity = batch_capacity(source->columns.count), rows = 0;
    struct batch *batch = batch_new_typed(&source->columns, capacity);
    size_t most_bytes = batch->arena.size + BATCH_TEXT_BYTES;
    bool ok = true, found = true;

    while (ok && found && rows < capacity && batch->arena.size <= most_bytes)
        ok = sql_step(scan->connection, scan->select, &found, err) &&
             (!found || read_row(scan, batch, rows++, err));
    scan->ended = !found;
    batch_set_rows(batch, rows);
    if (ok && rows)
        *out = batch;
    else
        batch_free(batch);
    return ok;
}

static bool connect_scan(struct scan *scan, struct lade_error *err)
{
    scan->connection = scan->target->snapshot.db ? &scan->target->snapshot : &scan->own;
    if (scan->connection == &scan->own && !connection_open(&scan->own, scan->path, false, err))
        return false;
    return start_scan(scan, err);
}

static bool next_committed(struct source *source, struct batch **out, struct lade_error *err)
{
    struct scan *scan = (struct scan *)source;

    *out = NULL;
    if (!scan->connection && !connect_scan(scan, err))
        return false;
    return cancel_check(scan->own.cancel, err) && next_batch(source, out, err);
}

static void close_scan(struct source *source)
{
    struct scan *scan = (struct scan *)source;

    sqlite3_finalize(scan->select);
    sqlite3_finalize(scan->delete);
    sqlite3_finalize(scan->find);
    connection_close(&scan->own);
    arena_free(&scan->arena);
    free(scan);
}

static struct scan *scan_new(const struct scan_request *request)
{
    static const struct source_methods methods = { .next = next_committed, .close = close_scan };
    struct scan *scan = memory_new(sizeof *scan);

    scan->base.methods = &methods;
    scan->request = request;
    for (size_t i = 0; i < request->column_count; i++)
        *LIST_PUSH(&scan->arena, &scan->base.columns) =
            (struct field){ scanned_column(request, i)->name, scanned_column(request, i)->type };
    return scan;
}

bool sqlite_scan(struct target *target, const struct scan_request *request,
                 const struct cancel *cancel, struct source **out, struct lade_error *err)
{
    struct scan *scan = scan_new(request);

    (void)err;
    scan->target = (struct sqlite_target *)target;
    scan->path = arena_string(&scan->arena, connection_path(&scan->target->connection));
    scan->own.is_read_only = scan->target->connection.is_read_only;
    scan->own.cancel = cancel;
    *out = &scan->base;
    return true;
}

/* It covers all tables. Without a write-ahead log, no other program can commit until its end. */
bool sqlite_begin_snapshot(struct target *target, const struct names *tables,
                           const struct cancel *cancel, struct lade_error *err)
{
    struct sqlite_target *self = (struct sqlite_target *)target;
    struct connection *snapshot = &self->snapshot;

    (void)tables;
    assert(!snapshot->db);
    *snapshot =
        (struct connection){ .cancel = cancel, .is_read_only = self->connection.is_read_only };
    if (connection_open(snapshot, connection_path(&self->connection), false, err) &&
        sql_run(snapshot, "BEGIN", NULL, err) &&
        sql_run(snapshot, "SELECT count(*) FROM sqlite_schema", NULL, err))
        return true;
    sqlite_end_snapshot(target);
    return false;
}

/* A scan that is still open keeps the connection until it is closed. */
void sqlite_end_snapshot(struct target *target)
{
    struct connection *snapshot = &((struct sqlite_target *)target)->snapshot;

    sqlite3_close_v2(snapshot->db);
    snapshot->db = NULL;
}

/* Nothing tells a view's rows apart, nor which of them its trigger has deleted. */
bool sqlite_check_delete(struct target *target, const struct table_def *table,
                         struct lade_error *err)
{
    (void)target;
    if (!table->is_view)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "cannot delete chosen rows from the view \"%s\"",
              table->name);
    return error_hint(err, "Delete them from the table beneath it.");
}

/* The primary key of a table without a rowid, or else a name for the rowid that no column hides. */
static bool find_identity(struct scan *scan, struct lade_error *err)
{
    static const char *const rowid_names[] = { "rowid", "_rowid_", "oid" };
    const struct table_def *table = scan->request->table;
    int64_t without_rowid = false;
    struct names columns = { 0 }; /* also those that other programs have added */

    if (!sql_integer(scan->connection, "SELECT wr FROM pragma_table_list(?1)", WITH(table->name),
                     &without_rowid, err))
        return false;
    if (without_rowid) {
        scan->identity = table->keys;
        return true;
    }
    if (!sql_strings(scan->connection, "SELECT name FROM pragma_table_xinfo(?1)", WITH(table->name),
                     &scan->arena, &columns, err))
        return false;
    for (size_t i = 0; i < COUNT(rowid_names); i++) {
        if (names_find(&columns, rowid_names[i]) == NOT_FOUND) {
            *LIST_PUSH(&scan->arena, &scan->identity) = rowid_names[i];
            return true;
        }
    }
    return error_set(err, ERROR_UNSUPPORTED,
                     "cannot delete from table \"%s\", whose columns hide every name of its rowid",
                     table->name);
}

static bool prepare_by_identity(struct scan *scan, const char *verb, sqlite3_stmt **out,
                                struct lade_error *err)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "%s FROM %s WHERE ", verb,
                  sql_name(&scan->arena, scan->request->table->name));
    for (size_t i = 0; i < scan->identity.count; i++)
        buffer_printf(&sql, "%s%s = ?", i ? " AND " : "",
                      sql_name(&scan->arena, scan->identity.items[i]));
    return sql_prepare(scan->connection, buffer_finish(&sql, &scan->arena).bytes, NULL, out, err);
}

static void bind_identity(const struct scan *scan, size_t row, sqlite3_stmt *statement)
{
    size_t width = scan->identity.count;

    for (size_t i = 0; i < width; i++)
        sqlite3_bind_value(statement, (int)i + 1, scan->identities[row * width + i]);
}

/* If nothing changed, the row has gone with an earlier one, or a trigger has kept it. */
static bool delete_row(struct scan *scan, size_t row, struct lade_error *err)
{
    bool found;

    scan->picked++;
    bind_identity(scan, row, scan->delete);
    if (!sql_apply(scan->connection, scan->delete, err))
        return false;
    if (sqlite3_changes(scan->connection->db))
        return true;
    bind_identity(scan, row, scan->find);
    bool ok = sql_step(scan->connection, scan->find, &found, err);

    sqlite3_reset(scan->find);
    scan->stayed += found;
    return ok;
}

/* SQLite allows deleting the rows that a running SELECT has passed. */
static bool delete_picked(struct scan *scan, const struct delete_request *request,
                          struct batch *batch, struct lade_error *err)
{
    bool *doomed = ARENA_ARRAY(&batch->arena, bool, batch->rows);

    if (!cancel_check(scan->connection->cancel, err) ||
        !request->pick(request->context, batch, doomed, err))
        return false;
    for (size_t row = 0; row < batch->rows; row++)
        if (doomed[row] && !delete_row(scan, row, err))
            return false;
    return true;
}

static bool delete_all_picked(struct scan *scan, const struct delete_request *request,
                              struct lade_error *err)
{
    if (!find_identity(scan, err) || !start_scan(scan, err))
        return false;
    bool ok = prepare_by_identity(scan, "DELETE", &scan->delete, err) &&
              prepare_by_identity(scan, "SELECT 1", &scan->find, err);

    scan->identities =
        ARENA_ARRAY(&scan->arena, sqlite3_value *,
                    batch_capacity(request->scan.column_count) * scan->identity.count);
    while (ok && !scan->ended) {
        struct batch *batch;

        ok = next_batch(&scan->base, &batch, err) &&
             (!batch || delete_picked(scan, request, batch, err));
        batch_free(batch);
        while (scan->identity_count)
            sqlite3_value_free(scan->identities[--scan->identity_count]);
    }
    if (ok && scan->stayed)
        return error_rows_not_deleted(err, request->scan.table->name, scan->stayed, scan->picked);
    return ok;
}

bool sqlite_delete_rows(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                        struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    struct arena arena = { 0 };
    struct names watchers = { 0 };
    bool must_resume;

    if (!sqlite_check_delete(txn->target, request->scan.table, err))
        return false;
    if (!foreign_keys_defer_for(connection, request->scan.table->name, &must_resume, err))
        return false;
    struct scan *scan = scan_new(&request->scan);

    scan->connection = connection;
    bool ok = orphans_watch(connection, request->scan.table->name, &arena, &watchers, err) &&
              delete_all_picked(scan, request, err);

    *deleted += scan->picked;
    close_scan(&scan->base);
    ok = ok && orphans_unwatch(connection, &watchers, err);
    arena_free(&arena);
    return ok && (!must_resume || foreign_keys_resume(connection, err));
}

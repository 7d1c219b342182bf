#include "targets/sqlite/sqlite.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "targets/sql/records.h"
#include "targets/sqlite/alter.h"
#include "targets/sqlite/catalog.h"
#include "targets/sqlite/copying.h"
#include "targets/sqlite/deferred.h"
#include "targets/sqlite/driver.h"
#include "targets/sqlite/lock.h"
#include "targets/sqlite/native.h"
#include "targets/sqlite/scan.h"
#include "targets/sqlite/schema.h"
#include "targets/sqlite/sink.h"
#include "targets/sqlite/transfer.h"

/* A larger log is copied into the database, and cut to nothing, when a transaction ends. */
#define LARGE_WAL_BYTES (4 * MiB)

static const char writer_settings[] = "PRAGMA page_size = 32768;" /* only a new file takes it */
                                      "PRAGMA synchronous = FULL;"
                                      "PRAGMA wal_autocheckpoint = 0;"
                                      "PRAGMA foreign_keys = ON;"
                                      "PRAGMA secure_delete = OFF;";

static bool use_wal(struct connection *connection, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names mode = { 0 };
    int64_t since = clock_steady();
    bool ok;

    /* The change of mode upgrades a read lock, for which SQLite does not call the busy handler. */
    do
        ok = sql_strings(connection, "PRAGMA journal_mode = WAL", NULL, &arena, &mode, err);
    while (!ok && sqlite3_errcode(connection->db) == SQLITE_BUSY &&
           cancel_check_wait(connection->cancel, since, OTHER_PROGRAM, err) &&
           cancel_sleep(connection->cancel, CANCEL_POLL_MILLIS * MICROS_PER_MILLI, err));
    if (ok && names_find(&mode, "wal") == NOT_FOUND) {
        error_set(err, ERROR_IO, "the database \"%s\" cannot use a write-ahead log",
                  connection_path(connection));
        ok = error_hint(err, "Keep it on a local disk.");
    }
    arena_free(&arena);
    return ok;
}

static bool start_writing(struct sqlite_target *self, struct lade_error *err)
{
    struct connection *connection = &self->connection;
    int moved = false;

    sqlite3_file_control(connection->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved)
        return error_set(err, ERROR_NOT_FOUND, "the database \"%s\" has been removed",
                         connection_path(connection));
    if (sqlite3_exec(connection->db, writer_settings, NULL, NULL, NULL) != SQLITE_OK)
        return connection_fail(connection, err);
    return use_wal(connection, err) && sql_run(connection, "BEGIN IMMEDIATE", NULL, err) &&
           records_prepare(&self->base, err);
}

static bool begin(struct target *target, const struct cancel *cancel, struct txn **out,
                  struct lade_error *err)
{
    struct sqlite_target *self = (struct sqlite_target *)target;
    struct connection *connection = &self->connection;

    if (!write_lock_take(connection_path(connection), cancel, &self->lock, err))
        return false;
    connection->patience = WAIT_UNTIL_CANCELLED;
    connection->cancel = cancel;
    if (!start_writing(self, err)) {
        txn_close(&self->txn);
        return false;
    }
    *out = &self->txn;
    return true;
}

/* The one writer holds everything. */
static bool hold_table(struct txn *txn, const struct table_def *table, bool alone,
                       struct lade_error *err)
{
    (void)txn, (void)table, (void)alone, (void)err;
    return true;
}

/* SQLite's own error would name neither the foreign key nor the value. */
static bool commit(struct txn *txn, struct lade_error *err)
{
    if (!sqlite_deferred_methods.check(txn, err))
        return false;
    return sql_run(connection_of(txn), "COMMIT", NULL, err);
}

/* Nothing is lost if it fails, or a reader is in the way: the next transaction tries again. */
static void checkpoint_if_large(struct connection *connection)
{
    struct stat wal;

    if (stat(sqlite3_filename_wal(connection_path(connection)), &wal) == 0 &&
        (size_t)wal.st_size > LARGE_WAL_BYTES)
        sqlite3_wal_checkpoint_v2(connection->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

static void end_transaction(struct txn *txn)
{
    struct sqlite_target *self = (struct sqlite_target *)txn->target;
    struct connection *connection = &self->connection;

    connection->cancel = NULL;
    if (!sqlite3_get_autocommit(connection->db))
        sqlite3_exec(connection->db, "ROLLBACK", NULL, NULL, NULL);
    transfers_close(connection);
    connection->patience = WAIT_NOT;
    checkpoint_if_large(connection);
    sqlite3_db_release_memory(connection->db);
    connection->patience = WAIT_A_WHILE;
    connection->cancel = self->standing;
    write_lock_release(self->lock);
    self->lock = NULL;
}

static void close_target(struct target *target)
{
    sqlite_end_snapshot(target);
    connection_close(connection_of_target(target));
    free(target);
}

static const struct target_methods target_methods = {
    .list_tables = sqlite_list_tables,
    .list_views = sqlite_list_views,
    .find_table = sqlite_find_table,
    .declare_type = sqlite_declare_type,
    .choose_type = sqlite_choose_type,
    .survey = sqlite_survey,
    .list_uncarried = sqlite_list_uncarried,
    .list_referrers = sqlite_list_referrers,
    .check_alter = sqlite_check_alter,
    .check_delete = sqlite_check_delete,
    .scan = sqlite_scan,
    .query = sqlite_query,
    .execute = sqlite_execute,
    .begin_snapshot = sqlite_begin_snapshot,
    .end_snapshot = sqlite_end_snapshot,
    .begin = begin,
    .close = close_target,
};

static const struct txn_methods txn_methods = {
    .hold_table = hold_table,
    .create_table = sqlite_create_table,
    .create_bare_table = sqlite_create_bare_table,
    .index_table = sqlite_index_table,
    .drop_table = sqlite_drop_table,
    .truncate_table = sqlite_truncate_table,
    .alter_table = sqlite_alter_table,
    .delete_rows = sqlite_delete_rows,
    .write = sqlite_write,
    .execute = sqlite_execute_within,
    .commit = commit,
    .close = end_transaction,
    .defer_foreign_keys = foreign_keys_defer_all,
    .deferred = &sqlite_deferred_methods,
};

/* An empty file gets its page size and journal mode before any other program can choose them. */
static bool initialise_if_empty(struct sqlite_target *self, struct lade_error *err)
{
    struct txn *txn = NULL;
    int64_t pages = 0;
    bool ok =
        sql_integer(&self->connection, "PRAGMA page_count", NULL, &pages, err) &&
        (pages > 0 || (begin(&self->base.base, self->standing, &txn, err) && commit(txn, err)));

    txn_close(txn);
    return ok;
}

static bool open_target(const char *path, bool create, bool is_read_only,
                        const struct cancel *cancel, struct target **out, struct lade_error *err)
{
    struct sqlite_target *self = memory_new(sizeof *self);

    self->base.base.methods = &target_methods;
    self->base.base.records = &sql_record_methods;
    self->standing = self->connection.cancel = cancel;
    self->connection.is_read_only = is_read_only;
    self->base.driver = &sqlite_driver;
    self->txn = (struct txn){ &txn_methods, &self->base.base };
    if (!connection_open(&self->connection, path, create, err) ||
        !records_check(&self->base, err) || (create && !initialise_if_empty(self, err))) {
        close_target(&self->base.base);
        return false;
    }
    *out = &self->base.base;
    return true;
}

bool sqlite_open(const char *path, bool create, const struct cancel *cancel, struct target **out,
                 struct lade_error *err)
{
    return open_target(path, create, false, cancel, out, err);
}

bool sqlite_open_source(const char *path, const struct cancel *cancel, struct target **out,
                        struct lade_error *err)
{
    return open_target(path, false, true, cancel, out, err);
}

bool sqlite_destroy(const char *path, const struct cancel *cancel, struct lade_error *err)
{
    /* The database goes first: SQLite discards a log that it finds beside an empty one. */
    static const char *const suffixes[] = { "", "-wal", "-shm" };
    struct arena arena = { 0 };
    struct write_lock *lock = NULL;
    bool ok = write_lock_take(path, cancel, &lock, err);

    for (size_t i = 0; ok && i < COUNT(suffixes); i++) {
        const char *file = arena_printf(&arena, "%s%s", path, suffixes[i]);

        ok = unlink(file) == 0 || errno == ENOENT || error_errno(err, "cannot remove \"%s\"", file);
    }
    write_lock_release(lock);
    arena_free(&arena);
    return ok;
}

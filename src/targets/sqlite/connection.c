#include "targets/sqlite/connection.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "targets/sqlite/writeback.h"

#define BUSY_PAUSE_MICROS (10 * MICROS_PER_MILLI)
/* How long a reader waits, which in WAL mode it hardly ever has to. */
#define BUSY_LIMIT_MICROS (30 * MICROS_PER_SECOND)
#define STEPS_BETWEEN_CHECKS 10000

/* Counting memory costs a mutex in each allocation, and can be turned off only before any use. */
__attribute__((constructor)) static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
    writeback_install();
}

/* A reader's wait is too short to count as one for a lock. */
static bool may_wait_on(const struct connection *connection, struct lade_error *err)
{
    if (connection->patience != WAIT_UNTIL_CANCELLED)
        return cancel_check(connection->cancel, err);
    return cancel_check_wait(connection->cancel, connection->waits_since, OTHER_PROGRAM, err);
}

static int wait_while_busy(void *context, int pauses)
{
    struct connection *connection = context;
    struct lade_error ignored;

    if (connection->patience == WAIT_NOT ||
        (connection->patience == WAIT_A_WHILE && pauses >= BUSY_LIMIT_MICROS / BUSY_PAUSE_MICROS))
        return false;
    if (!pauses)
        connection->waits_since = clock_steady();
    return may_wait_on(connection, &ignored) &&
           cancel_sleep(connection->cancel, BUSY_PAUSE_MICROS, &ignored);
}

/* Another program's trigger or view may never end, and an index takes long to build. */
static int is_cancelled(void *connection)
{
    struct lade_error ignored;

    return !cancel_check(((struct connection *)connection)->cancel, &ignored);
}

bool connection_open(struct connection *connection, const char *path, bool create,
                     struct lade_error *err)
{
    int flags = (connection->is_read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE) |
                SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI | (create ? SQLITE_OPEN_CREATE : 0);

    if (sqlite3_open_v2(path, &connection->db, flags, NULL) != SQLITE_OK) {
        if (access(path, F_OK) == 0 || errno != ENOENT)
            errno = sqlite3_system_errno(connection->db);
        bool is_gone = !create && !connection->is_read_only && errno == ENOENT;

        error_errno(err, "cannot %s the SQLite database \"%s\"", create ? "create" : "open", path);
        return is_gone && error_hint(err, "Put the file back, or DROP DATABASE to give it up.");
    }
    sqlite3_busy_handler(connection->db, wait_while_busy, connection);
    sqlite3_progress_handler(connection->db, STEPS_BETWEEN_CHECKS, is_cancelled, connection);
    return true;
}

void connection_close(struct connection *connection)
{
    sqlite3_close(connection->db);
    connection->db = NULL;
}

const char *connection_path(const struct connection *connection)
{
    return sqlite3_db_filename(connection->db, "main");
}

bool connection_fail(struct connection *connection, struct lade_error *err)
{
    int code = sqlite3_errcode(connection->db);

    if (code == SQLITE_INTERRUPT && !cancel_check(connection->cancel, err))
        return false;
    if (code == SQLITE_BUSY && connection->waits_since && !may_wait_on(connection, err))
        return false;
    error_set(err,
              code == SQLITE_CONSTRAINT ? ERROR_REFUSED
              : code == SQLITE_BUSY     ? ERROR_UNAVAILABLE
                                        : ERROR_IO,
              "SQLite reports: %s", sqlite3_errmsg(connection->db));
    if (code == SQLITE_FULL)
        error_hint(err, "A load needs free space of twice the size of its rows.");
    if (code == SQLITE_BUSY)
        error_hint(err, "Another program holds the file. Try again once it has let go.");
    return error_add_place(err, "database file \"%s\"", connection_path(connection));
}

bool connection_has_table(struct connection *connection, const char *name, bool *out,
                          struct lade_error *err)
{
    int64_t found = 0;
    bool ok = sql_integer(connection, "SELECT 1 FROM sqlite_schema WHERE name = ?1", WITH(name),
                          &found, err);

    *out = found;
    return ok;
}

bool connection_is_utf8(struct connection *connection, bool *out, struct lade_error *err)
{
    int64_t is_utf8 = false;
    bool ok = sql_integer(connection, "SELECT encoding = 'UTF-8' FROM pragma_encoding", NULL,
                          &is_utf8, err);

    *out = is_utf8;
    return ok;
}

bool sql_prepare(struct connection *connection, const char *sql, const char *const *texts,
                 sqlite3_stmt **out, struct lade_error *err)
{
    if (sqlite3_prepare_v2(connection->db, sql, -1, out, NULL) != SQLITE_OK)
        return connection_fail(connection, err);
    for (int i = 0; texts && texts[i]; i++)
        sqlite3_bind_text(*out, i + 1, texts[i], -1, SQLITE_STATIC);
    return true;
}

bool sql_step(struct connection *connection, sqlite3_stmt *statement, bool *found,
              struct lade_error *err)
{
    int code = sqlite3_step(statement);

    *found = code == SQLITE_ROW;
    return *found || code == SQLITE_DONE || connection_fail(connection, err);
}

bool sql_apply(struct connection *connection, sqlite3_stmt *statement, struct lade_error *err)
{
    bool found, ok = sql_step(connection, statement, &found, err);

    sqlite3_reset(statement);
    return ok;
}

bool sql_run(struct connection *connection, const char *sql, const char *const *texts,
             struct lade_error *err)
{
    int64_t ignored;

    return sql_integer(connection, sql, texts, &ignored, err);
}

bool sql_integer(struct connection *connection, const char *sql, const char *const *texts,
                 int64_t *out, struct lade_error *err)
{
    sqlite3_stmt *statement = NULL;
    bool found = false;
    bool ok = sql_prepare(connection, sql, texts, &statement, err) &&
              sql_step(connection, statement, &found, err);

    if (found)
        *out = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return ok;
}

bool sql_strings(struct connection *connection, const char *sql, const char *const *texts,
                 struct arena *arena, struct names *out, struct lade_error *err)
{
    sqlite3_stmt *statement = NULL;
    bool found, ok = sql_prepare(connection, sql, texts, &statement, err);

    while (ok && (ok = sql_step(connection, statement, &found, err)) && found)
        *LIST_PUSH(arena, out) = sql_column_string(statement, 0, arena);
    sqlite3_finalize(statement);
    return ok;
}

const char *sql_column_string(sqlite3_stmt *statement, int column, struct arena *arena)
{
    return arena_string(arena, (const char *)sqlite3_column_text(statement, column));
}

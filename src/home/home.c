#include "home/home.h"

#include <assert.h>
#include <errno.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "home/state.h"
#include "home/summaries.h"

#define BUSY_MICROS (60 * MICROS_PER_SECOND)
/* Work that was stopped still has to record that. */
#define BUSY_GRACE_MICROS (400 * MICROS_PER_MILLI)
#define LONGEST_PAUSE_MILLIS 25

struct home {
    struct arena arena;
    const char *path;
    enum home_mode mode;
    bool exists;
    unsigned depth; /* of transactions */
    sqlite3 *state;
    struct cancel cancel;
    int64_t waits_since;
};

/* Step i turns format i into format i + 1. A step that was released never changes. */
static const char *const migrations[] = {
    "CREATE TABLE databases (name TEXT PRIMARY KEY, target TEXT) STRICT;"
    "CREATE TABLE resources (name TEXT, key TEXT, value TEXT NOT NULL,"
    " PRIMARY KEY (name, key)) STRICT;"
    "CREATE TABLE functions (database TEXT, name TEXT, signature TEXT, definition TEXT NOT NULL,"
    " PRIMARY KEY (database, name, signature)) STRICT;"
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;"

    "CREATE TABLE loads (id INTEGER PRIMARY KEY AUTOINCREMENT, task INTEGER,"
    " database TEXT NOT NULL, label TEXT NOT NULL, attempt TEXT, user TEXT NOT NULL,"
    " kind TEXT NOT NULL, statement TEXT NOT NULL, comment TEXT, terms TEXT NOT NULL,"
    " zone TEXT NOT NULL, state TEXT NOT NULL, created_at INTEGER NOT NULL, started_at INTEGER,"
    " ended_at INTEGER, loaded INTEGER, filtered INTEGER, unselected INTEGER, altered INTEGER,"
    " files INTEGER, bytes INTEGER, error_type TEXT, error TEXT, table_name TEXT, client TEXT,"
    " error_key TEXT, expires_at INTEGER) STRICT;"
    "CREATE INDEX open_loads ON loads (id) WHERE " LOAD_IS_OPEN ";"
    "CREATE INDEX troubled_loads ON loads (ended_at) WHERE " LOAD_IS_TROUBLED ";"
    "CREATE INDEX loads_by_end ON loads (ended_at);"
    "CREATE INDEX loads_by_label ON loads (label);"
    "CREATE INDEX loads_by_task ON loads (task) WHERE task IS NOT NULL;"
    "CREATE INDEX pushes ON loads (attempt) WHERE " LOAD_IS_PUSHED ";"
    "CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;"
    "CREATE TABLE totals (hour INTEGER, database TEXT, state TEXT, loads INTEGER, loaded INTEGER,"
    " filtered INTEGER, unselected INTEGER, bytes INTEGER, PRIMARY KEY (hour, database, state))"
    " STRICT, WITHOUT ROWID;"
    "CREATE TRIGGER add_to_totals AFTER UPDATE OF ended_at ON loads"
    " WHEN old.ended_at IS NULL AND new.ended_at IS NOT NULL BEGIN INSERT INTO totals VALUES"
    " (new.ended_at / 3600000000, new.database, new.state, 1,"
    " iif(new.state = 'FINISHED', ifnull(new.loaded, 0), 0), ifnull(new.filtered, 0),"
    " ifnull(new.unselected, 0), ifnull(new.bytes, 0)) ON CONFLICT DO UPDATE SET loads = loads + 1,"
    " loaded = loaded + excluded.loaded, filtered = filtered + excluded.filtered,"
    " unselected = unselected + excluded.unselected, bytes = bytes + excluded.bytes; END;"

    "CREATE TABLE routines (id INTEGER PRIMARY KEY AUTOINCREMENT, database TEXT NOT NULL,"
    " name TEXT NOT NULL, table_name TEXT NOT NULL, user TEXT NOT NULL, key TEXT NOT NULL,"
    " definition TEXT NOT NULL, created_at INTEGER NOT NULL, properties TEXT NOT NULL,"
    " source TEXT NOT NULL, state TEXT NOT NULL, reason TEXT, changed_at INTEGER,"
    " resumes_at INTEGER, faults INTEGER, attempt TEXT, figures TEXT NOT NULL, offsets TEXT NOT "
    "NULL,"
    " ends TEXT NOT NULL) STRICT;"

    "CREATE TABLE users (name TEXT PRIMARY KEY, host TEXT NOT NULL, sha1 TEXT NOT NULL,"
    " sha256 TEXT NOT NULL) STRICT;"
    "CREATE TABLE grants (user TEXT, is_resource INTEGER, database TEXT, name TEXT,"
    " privileges INTEGER NOT NULL, PRIMARY KEY (user, is_resource, database, name)) STRICT;"

    "CREATE TABLE scripts (id INTEGER PRIMARY KEY, sql TEXT NOT NULL, file TEXT,"
    " line INTEGER NOT NULL, column INTEGER NOT NULL, folder TEXT NOT NULL, database TEXT,"
    " user TEXT NOT NULL, zone TEXT NOT NULL, variables TEXT NOT NULL, parameters TEXT NOT NULL,"
    " lane TEXT NOT NULL, writer TEXT NOT NULL, priority INTEGER NOT NULL) STRICT;"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"
    " script INTEGER NOT NULL, state TEXT NOT NULL, strategy TEXT NOT NULL, every INTEGER,"
    " cron TEXT, zone TEXT NOT NULL, starts_at INTEGER NOT NULL, ends_at INTEGER, next_due INTEGER,"
    " properties TEXT NOT NULL, shown_sql TEXT NOT NULL, comment TEXT, created_at INTEGER NOT NULL,"
    " succeeded INTEGER DEFAULT 0, failed INTEGER DEFAULT 0, cancelled INTEGER DEFAULT 0) STRICT;"
    "CREATE TABLE tasks (id INTEGER PRIMARY KEY AUTOINCREMENT, job INTEGER,"
    " script INTEGER NOT NULL, label TEXT, attempt TEXT, state TEXT NOT NULL,"
    " is_cancelled INTEGER DEFAULT 0, failures INTEGER DEFAULT 0, due_at INTEGER NOT NULL,"
    " created_at INTEGER NOT NULL, not_before INTEGER DEFAULT 0, started_at INTEGER,"
    " ended_at INTEGER, error TEXT, statistic TEXT) STRICT;"
    "CREATE INDEX open_tasks ON tasks (id) WHERE " TASK_IS_OPEN ";"
    "CREATE INDEX tasks_by_job ON tasks (job);",

    "CREATE TABLE streaming_jobs (job INTEGER PRIMARY KEY, kind TEXT NOT NULL,"
    " database TEXT NOT NULL, source_name TEXT NOT NULL, source_type TEXT, source TEXT NOT NULL,"
    " target TEXT NOT NULL, start_after TEXT, is_created INTEGER, state TEXT NOT NULL, reason TEXT,"
    " changed_at INTEGER, resumes_at INTEGER, faults INTEGER, attempt TEXT, measures_at INTEGER,"
    " progress TEXT NOT NULL) STRICT;"
    "CREATE TABLE job_parents (job INTEGER NOT NULL, parent TEXT NOT NULL) STRICT;"
    "CREATE INDEX parents_by_job ON job_parents (job);"
    "CREATE TABLE parent_runs (job INTEGER, parent TEXT, due_at INTEGER, reach INTEGER NOT NULL,"
    " standing TEXT NOT NULL, is_by_hand INTEGER NOT NULL, PRIMARY KEY (job, parent, due_at)) "
    "STRICT, WITHOUT ROWID;"
    "ALTER TABLE jobs ADD COLUMN fewest_steps INTEGER DEFAULT 1;"
    "ALTER TABLE jobs ADD COLUMN most_steps INTEGER DEFAULT 1;"
    "ALTER TABLE jobs ADD COLUMN period INTEGER;"
    "ALTER TABLE jobs ADD COLUMN rescheduled_at INTEGER;"
    "ALTER TABLE jobs ADD COLUMN failing INTEGER DEFAULT 0;"
    "ALTER TABLE jobs ADD COLUMN alerted INTEGER DEFAULT 0;"
    "ALTER TABLE tasks ADD COLUMN is_by_hand INTEGER;"
    "ALTER TABLE tasks ADD COLUMN step INTEGER;"
    "ALTER TABLE tasks ADD COLUMN steps INTEGER;"
    "CREATE TABLE applied (kind TEXT, name TEXT, file TEXT NOT NULL, peers TEXT NOT NULL,"
    " PRIMARY KEY (kind, name)) STRICT;"
    "CREATE TRIGGER forget_applied_job AFTER DELETE ON jobs BEGIN"
    " DELETE FROM applied WHERE kind = 'job' AND name = old.name; END;"
    "ALTER TABLE tasks ADD COLUMN position TEXT;" SUMMARIES,
};

static int wait_while_busy(void *context, int pauses)
{
    struct home *home = context;
    struct lade_error ignored;

    if (!pauses)
        home->waits_since = clock_steady();
    const int64_t waited = clock_steady() - home->waits_since;

    if (waited > BUSY_MICROS)
        return false;
    if (waited > BUSY_GRACE_MICROS && !cancel_check(&home->cancel, &ignored))
        return false;
    sqlite3_sleep(MIN(2 * pauses + 1, LONGEST_PAUSE_MILLIS));
    return true;
}

static bool state_failed(const struct home *home, struct lade_error *err)
{
    int code = sqlite3_errcode(home->state);

    if (code == SQLITE_BUSY && !cancel_check(&home->cancel, err))
        return error_add_place(err, "waiting for \"%s/state.db\"", home->path);
    error_set(err, code == SQLITE_BUSY ? ERROR_UNAVAILABLE : ERROR_IO, "cannot use the home: %s",
              sqlite3_errmsg(home->state));
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        error_hint(err, "Put its backup in its place. Or move it away and run each CREATE DATABASE "
                        "again, which finds the tables and labels.");
    return error_add_place(err, "file \"%s/state.db\"", home->path);
}

static bool run_script(struct home *home, const char *script, struct lade_error *err)
{
    return sqlite3_exec(home->state, script, NULL, NULL, NULL) == SQLITE_OK ||
           state_failed(home, err);
}

bool state_query(struct home *home, const char *const *sql, struct arena *arena,
                 struct names *cells, struct lade_error *err)
{
    sqlite3_stmt *statement;
    int status;

    if (sqlite3_prepare_v2(home->state, sql[0], -1, &statement, NULL) != SQLITE_OK)
        return state_failed(home, err);
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++)
        sqlite3_bind_text(statement, i, sql[i], -1, SQLITE_STATIC);
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; cells && i < sqlite3_column_count(statement); i++) {
            const char *cell = arena_string(arena, (const char *)sqlite3_column_text(statement, i));

            *LIST_PUSH(arena, cells) = cell;
        }
    }
    bool ok = status == SQLITE_DONE || state_failed(home, err);

    sqlite3_finalize(statement);
    return ok;
}

bool state_run(struct home *home, const char *const *sql, struct lade_error *err)
{
    return state_query(home, sql, NULL, NULL, err);
}

const char *state_encode(struct arena *arena, const struct properties *properties)
{
    struct buffer json = { 0 };

    buffer_add_char(&json, '{');
    for (size_t i = 0; i < properties->count; i++) {
        buffer_add_string(&json, i ? "," : "");
        buffer_add_json(&json, text_of(properties->items[i].key));
        buffer_add_char(&json, ':');
        buffer_add_json(&json, text_of(properties->items[i].value));
    }
    buffer_add_char(&json, '}');
    return buffer_finish(&json, arena).bytes;
}

bool state_query_properties(struct home *home, const char *const *sql, struct arena *arena,
                            struct properties *out, struct lade_error *err)
{
    struct names cells = { 0 };

    if (!state_query(home, sql, arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 2)
        *LIST_PUSH(arena, out) = (struct property){ cells.items[i], .value = cells.items[i + 1] };
    return true;
}

bool state_decode(struct home *home, const char *json, struct arena *arena, struct properties *out,
                  struct lade_error *err)
{
    return state_query_properties(home, SQL("SELECT key, value FROM json_each(?1)", json), arena,
                                  out, err);
}

bool state_changed(const struct home *home)
{
    return sqlite3_changes(home->state) > 0;
}

bool state_begin(struct home *home, struct lade_error *err)
{
    return home->depth++ ||
           run_script(home, home_is_dry_run(home) ? "BEGIN" : "BEGIN IMMEDIATE", err);
}

bool state_end(struct home *home, bool ok, struct lade_error *err)
{
    if (--home->depth)
        return ok;
    if (ok && run_script(home, "COMMIT", err))
        return true;
    sqlite3_exec(home->state, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

static bool read_format(struct home *home, size_t *format, struct lade_error *err)
{
    struct names cells = { 0 };

    if (!state_query(home, SQL("PRAGMA user_version"), &home->arena, &cells, err))
        return false;
    *format = strtoul(cells.items[0], NULL, 10);
    if (*format <= COUNT(migrations))
        return true;
    error_set(err, ERROR_UNSUPPORTED, "the home has format %zu, and this lade knows up to %zu",
              *format, COUNT(migrations));
    error_add_place(err, "folder \"%s\"", home->path);
    return error_hint(err, "Upgrade lade.");
}

/* An upgrade would shut out the lade that uses the home, so a dry run upgrades a temporary copy. */
static bool switch_to_copy(struct home *home, struct lade_error *err)
{
    sqlite3 *original = home->state;
    sqlite3_backup *backup = NULL;

    if (sqlite3_open("", &home->state) == SQLITE_OK)
        backup = sqlite3_backup_init(home->state, "main", original, "main");
    const bool is_copied = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;

    sqlite3_backup_finish(backup);
    sqlite3_close(original);
    return is_copied || state_failed(home, err);
}

static bool migrate(struct home *home, struct lade_error *err)
{
    size_t format;

    if (!read_format(home, &format, err))
        return false;
    if (format == COUNT(migrations))
        return true;
    if (home->exists && home_is_dry_run(home) && !switch_to_copy(home, err))
        return false;
    /* Read again under the lock, as another process may have been quicker. */
    bool ok = state_begin(home, err) && read_format(home, &format, err);

    for (; ok && format < COUNT(migrations); format++)
        ok = run_script(home, migrations[format], err) &&
             run_script(home, arena_printf(&home->arena, "PRAGMA user_version = %zu", format + 1),
                        err);
    return state_end(home, ok, err);
}

static bool make_layout(struct home *home, struct lade_error *err)
{
    static const char *const folders[] = { "data", "leases", "reports", "spool" };

    for (size_t i = 0; i < COUNT(folders); i++)
        if (!make_folders(home_path(home, &home->arena, folders[i]), err))
            return error_hint(err, "Name another home with --home or LADE_HOME.");
    return true;
}

/* The rollback journal suits a file that many processes touch briefly: it needs no checkpoints. */
static bool open_state(struct home *home, struct lade_error *err)
{
    const char *file = home_path(home, &home->arena, "state.db");

    home->exists = home->mode == HOME_CREATE || access(file, F_OK) == 0;
    if (!home->exists && errno != ENOENT)
        return error_errno(err, "cannot open \"%s\"", file);
    /* It holds secrets, and a folder that lade did not make may be open to all. Closing a
     * descriptor would drop this process's locks, so none is opened. */
    if (home->mode == HOME_CREATE)
        mknod(file, S_IFREG | 0600, 0);
    if (sqlite3_open(home->exists ? file : ":memory:", &home->state) != SQLITE_OK)
        return state_failed(home, err);
    sqlite3_busy_handler(home->state, wait_while_busy, home);
    /* The history only grows at its end, so a larger cache would fill with pages not read again. */
    return run_script(
               home,
               "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON; PRAGMA cache_size = -256",
               err) &&
           migrate(home, err);
}

/* A temporary table hides the stored one of its name. */
static bool shadow_tables(struct home *home, struct lade_error *err)
{
    static const char *const tables[] = { "databases",   "resources",      "functions",
                                          "settings",    "jobs",           "scripts",
                                          "tasks",       "users",          "grants",
                                          "routines",    "streaming_jobs", "job_parents",
                                          "parent_runs", "applied" };

    for (size_t i = 0; i < COUNT(tables); i++)
        if (!run_script(home,
                        arena_printf(&home->arena, "CREATE TEMP TABLE %s AS SELECT * FROM main.%s",
                                     tables[i], tables[i]),
                        err))
            return false;
    return true;
}

bool home_open(const char *path, enum home_mode mode, struct home **out, struct lade_error *err)
{
    struct home *home = memory_new(sizeof *home);

    home->path = arena_string(&home->arena, path);
    home->mode = mode;
    bool ok = (mode != HOME_CREATE || make_layout(home, err)) && open_state(home, err) &&
              (mode != HOME_DRY_RUN || shadow_tables(home, err));

    if (ok)
        *out = home;
    else
        home_close(home);
    return ok;
}

const struct cancel *home_heed(struct home *home, const struct cancel *cancel)
{
    const struct cancel *before = home->cancel.parent;

    home->cancel.parent = cancel;
    return before;
}

const struct cancel *home_cancel(const struct home *home)
{
    return &home->cancel;
}

bool home_has_moved(const struct home *home)
{
    int has_moved = false;

    sqlite3_file_control(home->state, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return has_moved;
}

bool home_check_exists(const struct home *home, struct lade_error *err)
{
    if (home->exists)
        return true;
    error_set(err, ERROR_UNAVAILABLE, "the home is gone");
    return error_hint(err, "Put it back, or make it anew with CREATE DATABASE.");
}

bool home_reopen(struct home *home, struct lade_error *err)
{
    struct home *present;

    assert(!home->depth && !home_is_dry_run(home));
    if (!home_open(home->path, HOME_EXISTING, &present, err))
        return false;
    bool ok = home_check_exists(present, err);

    if (ok) {
        sqlite3_close(home->state);
        home->state = present->state;
        present->state = NULL;
        sqlite3_busy_handler(home->state, wait_while_busy, home);
    }
    home_close(present);
    return ok;
}

const char *home_path(const struct home *home, struct arena *arena, const char *name)
{
    return path_within(arena, home->path, name);
}

const char *home_folder(const struct home *home)
{
    return home->path;
}

bool home_exists(const struct home *home)
{
    return home->exists;
}

bool home_is_dry_run(const struct home *home)
{
    return home->mode == HOME_DRY_RUN;
}

void home_close(struct home *home)
{
    if (!home)
        return;
    sqlite3_close(home->state);
    arena_free(&home->arena);
    free(home);
}

#include "home/home.h"

#include <sqlite3.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "home/state.h"

#define BUSY_MILLIS 60000

struct home {
    struct arena arena;
    const char *path;
    enum home_mode mode;
    sqlite3 *state;
};

/* Step i turns format i into format i + 1. A step that was released never changes. */
static const char *const migrations[] = {
    "CREATE TABLE databases (name TEXT PRIMARY KEY, target TEXT) STRICT;"
    "CREATE TABLE resources (name TEXT, key TEXT, value TEXT NOT NULL,"
    " PRIMARY KEY (name, key)) STRICT;"
    "CREATE TABLE functions (database TEXT, name TEXT, signature TEXT, definition TEXT NOT NULL,"
    " PRIMARY KEY (database, name, signature)) STRICT;"
    "CREATE TABLE loads (id INTEGER PRIMARY KEY AUTOINCREMENT, database TEXT NOT NULL,"
    " label TEXT NOT NULL, attempt TEXT NOT NULL, user TEXT NOT NULL, state TEXT NOT NULL,"
    " started_at INTEGER NOT NULL, ended_at INTEGER, loaded INTEGER, filtered INTEGER,"
    " unselected INTEGER, altered INTEGER, error TEXT) STRICT;"
    "CREATE INDEX running_loads ON loads (database) WHERE state = 'LOADING';",
};

/* A temporary table hides the stored one of its name. */
static const char shadow_tables[] = "CREATE TEMP TABLE databases AS SELECT * FROM main.databases;"
                                    "CREATE TEMP TABLE resources AS SELECT * FROM main.resources;"
                                    "CREATE TEMP TABLE functions AS SELECT * FROM main.functions;";

static bool state_failed(const struct home *home, struct lade_error *err)
{
    error_set(err, ERROR_IO, "cannot use the home: %s", sqlite3_errmsg(home->state));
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

bool state_changed(const struct home *home)
{
    return sqlite3_changes(home->state) > 0;
}

bool state_begin(struct home *home, struct lade_error *err)
{
    return run_script(home, home_is_rehearsal(home) ? "BEGIN" : "BEGIN IMMEDIATE", err);
}

bool state_end(struct home *home, bool ok, struct lade_error *err)
{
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

static bool migrate(struct home *home, struct lade_error *err)
{
    size_t format;

    if (!read_format(home, &format, err))
        return false;
    if (format == COUNT(migrations))
        return true;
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
    static const char *const folders[] = { "data", "leases", "reports" };

    for (size_t i = 0; i < COUNT(folders); i++)
        if (!make_folders(home_path(home, &home->arena, folders[i]), err))
            return error_hint(err, "Name another home with --home or LADE_HOME.");
    return true;
}

/* The rollback journal suits a file that many processes touch briefly: it needs no checkpoints. */
static bool open_state(struct home *home, struct lade_error *err)
{
    const char *file = home_path(home, &home->arena, "state.db");

    if (home_is_rehearsal(home) && access(file, F_OK) != 0)
        file = ":memory:";
    if (sqlite3_open(file, &home->state) != SQLITE_OK)
        return state_failed(home, err);
    sqlite3_busy_timeout(home->state, BUSY_MILLIS);
    return run_script(home, "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON", err) &&
           migrate(home, err);
}

bool home_open(const char *path, enum home_mode mode, struct home **out, struct lade_error *err)
{
    struct home *home = memory_new(sizeof *home);
    bool ok;

    home->path = arena_string(&home->arena, path);
    home->mode = mode;
    if (mode == HOME_REHEARSE)
        ok = open_state(home, err) && run_script(home, shadow_tables, err);
    else
        ok = make_layout(home, err) && open_state(home, err);
    if (ok)
        *out = home;
    else
        home_close(home);
    return ok;
}

const char *home_path(const struct home *home, struct arena *arena, const char *name)
{
    return path_within(arena, home->path, name);
}

bool home_is_rehearsal(const struct home *home)
{
    return home->mode == HOME_REHEARSE;
}

void home_close(struct home *home)
{
    if (!home)
        return;
    sqlite3_close(home->state);
    arena_free(&home->arena);
    free(home);
}

#include "query/spill.h"

#include <sqlite3.h>

#include "base/memory.h"

#define INSTRUCTIONS_BETWEEN_CANCEL_CHECKS 1000
#define LONG_ROW_BYTES (32 * KiB)

/* The cache's size also bounds the runs of SQLite's sorter. Nothing is ever committed. */
static const char setup[] = "PRAGMA cache_size = -4096;"
                            "PRAGMA temp_store = FILE;"
                            "PRAGMA journal_mode = OFF;"
                            "PRAGMA secure_delete = OFF;"
                            "BEGIN;"
                            "CREATE TABLE spilled (key BLOB, row BLOB);"
                            "CREATE TABLE marks (number INTEGER PRIMARY KEY);";

enum command {
    ADD,
    MARK,
    SEEK_SORTED,
    SEEK_KEY,
    SEEK_UNMARKED,
    SEEK_RANK,
    SEEK_AFTER,
    COMMAND_COUNT
};

static const char *const commands[COMMAND_COUNT] = {
    [ADD] = "INSERT INTO spilled VALUES (?, ?)",
    [MARK] = "INSERT OR IGNORE INTO marks VALUES (?)",
    [SEEK_SORTED] = "SELECT rowid, key, row FROM spilled ORDER BY key, rowid",
    [SEEK_KEY] = "SELECT rowid, NULL, row FROM spilled WHERE key = ? ORDER BY rowid",
    [SEEK_UNMARKED] = "SELECT rowid, NULL, row FROM spilled WHERE rowid NOT IN marks",
    [SEEK_RANK] = "SELECT 0, key, NULL FROM spilled ORDER BY key LIMIT 1 OFFSET ? - 1",
    [SEEK_AFTER] = "SELECT rowid, NULL, row FROM spilled WHERE rowid > ? ORDER BY rowid",
};

struct spill {
    sqlite3 *db;
    const struct cancel *cancel;
    sqlite3_stmt *statements[COMMAND_COUNT]; /* prepared on first use */
    sqlite3_stmt *reading;
    bool is_indexed;
};

static int is_cancelled(void *context)
{
    const struct spill *spill = context;
    struct lade_error asked_again_by_fail;

    return !cancel_check(spill->cancel, &asked_again_by_fail);
}

static bool fail(const struct spill *spill, struct lade_error *err)
{
    if (!cancel_check(spill->cancel, err))
        return false;
    error_set(err, ERROR_IO, "cannot use the query's temporary file: %s",
              sqlite3_errmsg(spill->db));
    return error_hint(err, "Set TMPDIR to a folder with room for the rows that it joins, groups "
                           "or sorts.");
}

static bool execute(struct spill *spill, const char *sql, struct lade_error *err)
{
    return sqlite3_exec(spill->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(spill, err);
}

bool spill_open(const struct cancel *cancel, struct spill **out, struct lade_error *err)
{
    struct spill *spill = memory_new(sizeof *spill);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

    spill->cancel = cancel;
    if (!(sqlite3_open_v2("", &spill->db, flags, NULL) == SQLITE_OK || fail(spill, err)) ||
        !execute(spill, setup, err)) {
        spill_close(spill);
        return false;
    }
    sqlite3_progress_handler(spill->db, INSTRUCTIONS_BETWEEN_CANCEL_CHECKS, is_cancelled, spill);
    *out = spill;
    return true;
}

/* The command's statement, ready for its arguments, or NULL on failure. */
static sqlite3_stmt *prepare(struct spill *spill, enum command command)
{
    sqlite3_stmt **statement = &spill->statements[command];

    if (*statement)
        sqlite3_reset(*statement);
    else
        sqlite3_prepare_v2(spill->db, commands[command], -1, statement, NULL);
    return *statement;
}

static bool bind_bytes(sqlite3_stmt *statement, int index, struct text text,
                       sqlite3_destructor_type lifetime)
{
    return sqlite3_bind_blob64(statement, index, text.length ? text.bytes : "", text.length,
                               lifetime) == SQLITE_OK;
}

static bool index_keys(struct spill *spill, struct lade_error *err)
{
    if (!spill->is_indexed)
        spill->is_indexed = execute(spill, "CREATE INDEX keys ON spilled (key)", err);
    return spill->is_indexed;
}

bool spill_add(struct spill *spill, struct text key, struct text row, struct lade_error *err)
{
    /* SQLite's sorter holds a row of each of its runs, so long rows are ordered as they come. */
    if (key.length + row.length > LONG_ROW_BYTES && !index_keys(spill, err))
        return false;
    sqlite3_stmt *add = prepare(spill, ADD);

    return (add && bind_bytes(add, 1, key, SQLITE_STATIC) &&
            bind_bytes(add, 2, row, SQLITE_STATIC) && sqlite3_step(add) == SQLITE_DONE) ||
           fail(spill, err);
}

bool spill_mark(struct spill *spill, int64_t number, struct lade_error *err)
{
    sqlite3_stmt *mark = prepare(spill, MARK);

    return (mark && sqlite3_bind_int64(mark, 1, number) == SQLITE_OK &&
            sqlite3_step(mark) == SQLITE_DONE) ||
           fail(spill, err);
}

static bool seek(struct spill *spill, enum command command, struct lade_error *err)
{
    sqlite3_reset(spill->reading);
    spill->reading = prepare(spill, command);
    return spill->reading || fail(spill, err);
}

bool spill_seek_sorted(struct spill *spill, struct lade_error *err)
{
    return seek(spill, SEEK_SORTED, err);
}

bool spill_seek_key(struct spill *spill, struct text key, struct lade_error *err)
{
    /* An index is built far faster from all the rows than row by row. */
    if (!index_keys(spill, err))
        return false;
    return seek(spill, SEEK_KEY, err) &&
           (bind_bytes(spill->reading, 1, key, SQLITE_TRANSIENT) || fail(spill, err));
}

bool spill_seek_unmarked(struct spill *spill, struct lade_error *err)
{
    return seek(spill, SEEK_UNMARKED, err);
}

bool spill_seek_rank(struct spill *spill, int64_t rank, struct lade_error *err)
{
    return seek(spill, SEEK_RANK, err) &&
           (sqlite3_bind_int64(spill->reading, 1, rank) == SQLITE_OK || fail(spill, err));
}

bool spill_seek_after(struct spill *spill, int64_t number, struct lade_error *err)
{
    return seek(spill, SEEK_AFTER, err) &&
           (sqlite3_bind_int64(spill->reading, 1, number) == SQLITE_OK || fail(spill, err));
}

static struct text column_bytes(sqlite3_stmt *statement, int index)
{
    const char *bytes = sqlite3_column_blob(statement, index);

    return (struct text){ bytes ? bytes : "", (size_t)sqlite3_column_bytes(statement, index) };
}

bool spill_read(struct spill *spill, struct spilled *out, struct lade_error *err)
{
    int status = spill->reading ? sqlite3_step(spill->reading) : SQLITE_DONE;

    *out = (struct spilled){ .found = status == SQLITE_ROW };
    if (!out->found) {
        spill->reading = NULL;
        return status == SQLITE_DONE || fail(spill, err);
    }
    out->number = sqlite3_column_int64(spill->reading, 0);
    out->key = column_bytes(spill->reading, 1);
    out->row = column_bytes(spill->reading, 2);
    return true;
}

void spill_close(struct spill *spill)
{
    if (!spill)
        return;
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        sqlite3_finalize(spill->statements[i]);
    sqlite3_close(spill->db);
    free(spill);
}

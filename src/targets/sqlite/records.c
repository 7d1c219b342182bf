#include "targets/sqlite/records.h"

#include <inttypes.h>

#define FORMAT_VERSION 1

/* The version has a table, since `PRAGMA user_version` belongs to whoever owns the file. */
static const char *const schema[] = {
    "CREATE TABLE lade_format (version INTEGER NOT NULL)",
    "INSERT INTO lade_format VALUES (1)",
    "CREATE TABLE lade_tables ("
    "name TEXT COLLATE NOCASE PRIMARY KEY, definition TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE lade_labels ("
    "label TEXT PRIMARY KEY, attempt TEXT, digest TEXT, finished_at INTEGER, loaded INTEGER, "
    "filtered INTEGER, unselected INTEGER, altered INTEGER, files INTEGER) WITHOUT ROWID",
    "CREATE TABLE lade_files ("
    "table_name TEXT COLLATE NOCASE, url TEXT, version TEXT NOT NULL, size INTEGER NOT NULL, "
    "rows INTEGER NOT NULL, label TEXT, loaded_at INTEGER NOT NULL, source_column TEXT, "
    "is_undoable INTEGER NOT NULL, PRIMARY KEY (table_name, url)) WITHOUT ROWID",
    "CREATE TABLE lade_positions ("
    "table_name TEXT COLLATE NOCASE, name TEXT, value INTEGER NOT NULL, "
    "PRIMARY KEY (table_name, name)) WITHOUT ROWID",
    "CREATE TABLE lade_tombstones ("
    "table_name TEXT COLLATE NOCASE, key TEXT, sequence TEXT NOT NULL, "
    "PRIMARY KEY (table_name, key)) WITHOUT ROWID",
};

static bool check_format(struct connection *connection, bool *present, struct lade_error *err)
{
    int64_t version = 0;

    if (!connection_has_table(connection, "lade_format", present, err))
        return false;
    if (*present &&
        !sql_integer(connection, "SELECT max(version) FROM lade_format", NULL, &version, err))
        return false;
    if (version <= FORMAT_VERSION)
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "the database \"%s\" has format version %" PRId64
              ", which is newer than this program's %d",
              connection_path(connection), version, FORMAT_VERSION);
    return error_hint(err, "Use a newer lade.");
}

bool records_check(struct connection *connection, struct lade_error *err)
{
    bool present;

    return check_format(connection, &present, err);
}

bool records_prepare(struct connection *connection, struct lade_error *err)
{
    bool present, ok = check_format(connection, &present, err);

    for (size_t i = 0; ok && !present && i < COUNT(schema); i++)
        ok = sql_run(connection, schema[i], NULL, err);
    return ok;
}

bool sqlite_find_label(struct target *target, const char *label, struct arena *arena,
                       struct label_record *out, struct lade_error *err)
{
    static const char sql[] = "SELECT attempt, digest, finished_at, loaded, filtered, unselected, "
                              "altered, files FROM lade_labels WHERE label = ?1";
    struct connection *connection = connection_of_target(target);
    sqlite3_stmt *row = NULL;
    bool found, ok = connection_has_table(connection, "lade_labels", &found, err);

    *out = (struct label_record){ 0 };
    if (ok && found)
        ok = sql_prepare(connection, sql, WITH(label), &row, err) &&
             sql_step(connection, row, &found, err);
    if (ok && found)
        *out = (struct label_record){
            .label = arena_string(arena, label),
            .attempt = sql_column_string(row, 0, arena),
            .digest = sql_column_string(row, 1, arena),
            .finished_at = sqlite3_column_int64(row, 2),
            .counts.loaded = (uint64_t)sqlite3_column_int64(row, 3),
            .counts.filtered = (uint64_t)sqlite3_column_int64(row, 4),
            .counts.unselected = (uint64_t)sqlite3_column_int64(row, 5),
            .counts.altered = (uint64_t)sqlite3_column_int64(row, 6),
            .files = (uint64_t)sqlite3_column_int64(row, 7),
        };
    sqlite3_finalize(row);
    return ok;
}

bool sqlite_claim_label(struct txn *txn, const struct label_record *record, struct lade_error *err)
{
    struct connection *connection = connection_of(txn);

    if (!sql_run(connection,
                 "INSERT OR IGNORE INTO lade_labels (label, attempt, digest) VALUES (?1, ?2, ?3)",
                 WITH(record->label, record->attempt, record->digest), err))
        return false;
    return sqlite3_changes(connection->db) == 1 || error_label_used(err, record->label);
}

bool sqlite_finish_label(struct txn *txn, const struct label_record *record, struct lade_error *err)
{
    static const char sql[] = "UPDATE lade_labels SET finished_at = ?2, loaded = ?3, "
                              "filtered = ?4, unselected = ?5, altered = ?6, files = ?7 "
                              "WHERE label = ?1";
    struct connection *connection = connection_of(txn);
    sqlite3_stmt *update;

    if (!sql_prepare(connection, sql, WITH(record->label), &update, err))
        return false;
    sqlite3_bind_int64(update, 2, record->finished_at);
    sqlite3_bind_int64(update, 3, (int64_t)record->counts.loaded);
    sqlite3_bind_int64(update, 4, (int64_t)record->counts.filtered);
    sqlite3_bind_int64(update, 5, (int64_t)record->counts.unselected);
    sqlite3_bind_int64(update, 6, (int64_t)record->counts.altered);
    sqlite3_bind_int64(update, 7, (int64_t)record->files);

    bool ok = sql_apply(connection, update, err);

    sqlite3_finalize(update);
    return ok;
}

bool sqlite_forget_labels(struct txn *txn, const char *label, struct lade_error *err)
{
    if (!label)
        return sql_run(connection_of(txn), "DELETE FROM lade_labels", NULL, err);
    return sql_run(connection_of(txn), "DELETE FROM lade_labels WHERE label = ?1", WITH(label),
                   err);
}

bool sqlite_find_position(struct target *target, const char *table, const char *name,
                          int64_t *value, struct lade_error *err)
{
    static const char sql[] =
        "SELECT value FROM lade_positions WHERE table_name = ?1 AND name = ?2";
    struct connection *connection = connection_of_target(target);
    bool present;

    return connection_has_table(connection, "lade_positions", &present, err) &&
           (!present || sql_integer(connection, sql, WITH(table, name), value, err));
}

bool sqlite_set_position(struct txn *txn, const char *table, const char *name, int64_t value,
                         struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    sqlite3_stmt *insert;

    if (!sql_prepare(connection, "REPLACE INTO lade_positions VALUES (?1, ?2, ?3)",
                     WITH(table, name), &insert, err))
        return false;
    sqlite3_bind_int64(insert, 3, value);

    bool ok = sql_apply(connection, insert, err);

    sqlite3_finalize(insert);
    return ok;
}

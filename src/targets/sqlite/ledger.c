#include "targets/sqlite/ledger.h"
#include "base/utf8.h"

#define SELECT_FILES                                                                               \
    "SELECT table_name, url, version, size, rows, label, loaded_at, source_column, is_undoable "   \
    "FROM lade_files WHERE "

static const char *string_at(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

bool sqlite_scan_ledger(struct target *target, const struct ledger_scan *scan,
                        struct lade_error *err)
{
    static const char by_label[] = SELECT_FILES "label = ?1";
    /* Those with the prefix follow on each other in any encoding, but no one bound ends them in
     * all. */
    static const char by_prefix[] = SELECT_FILES "table_name = ?1 AND url >= ?2 ORDER BY url";
    const struct text prefix = text_of(scan->label ? "" : scan->prefix);
    struct connection *connection = connection_of_target(target);
    sqlite3_stmt *row = NULL;
    bool found, ok = connection_has_table(connection, "lade_files", &found, err);

    if (ok && found)
        ok = scan->label
                 ? sql_prepare(connection, by_label, WITH(scan->label), &row, err)
                 : sql_prepare(connection, by_prefix, WITH(scan->table, scan->prefix), &row, err);
    while (ok && found && (ok = sql_step(connection, row, &found, err)) && found &&
           text_starts_with(text_of(string_at(row, 1)), prefix))
        scan->visit(scan->context, &(struct ledger_entry){
                                       .table = string_at(row, 0),
                                       .url = string_at(row, 1),
                                       .version = string_at(row, 2),
                                       .size = (uint64_t)sqlite3_column_int64(row, 3),
                                       .rows = (uint64_t)sqlite3_column_int64(row, 4),
                                       .label = string_at(row, 5),
                                       .loaded_at = sqlite3_column_int64(row, 6),
                                       .source_column = string_at(row, 7),
                                       .is_undoable = sqlite3_column_int(row, 8),
                                   });
    sqlite3_finalize(row);
    return ok;
}

/* SQLite would respell such a name, and the file would be new at every run. */
static bool check_url(struct connection *connection, const char *url, struct lade_error *err)
{
    bool is_utf8;

    if (utf8_is_valid(text_of(url)))
        return true;
    if (!connection_is_utf8(connection, &is_utf8, err))
        return false;
    if (is_utf8)
        return true;
    error_set(err, ERROR_DATA,
              "the name of file \"%s\" is not UTF-8, so a UTF-16 database cannot record it",
              text_preview(text_of(url)).string);
    return error_hint(err, "Rename the file.");
}

bool sqlite_record_files(struct txn *txn, const struct ledger_entry *entries, size_t count,
                         struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    sqlite3_stmt *insert = NULL;
    bool ok = sql_prepare(connection, "REPLACE INTO lade_files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                          NULL, &insert, err);

    for (const struct ledger_entry *entry = entries; ok && count--; entry++) {
        sqlite3_bind_text(insert, 1, entry->table, -1, SQLITE_STATIC);
        sqlite3_bind_text(insert, 2, entry->url, -1, SQLITE_STATIC);
        sqlite3_bind_text(insert, 3, entry->version, -1, SQLITE_STATIC);
        sqlite3_bind_int64(insert, 4, (int64_t)entry->size);
        sqlite3_bind_int64(insert, 5, (int64_t)entry->rows);
        sqlite3_bind_text(insert, 6, entry->label, -1, SQLITE_STATIC);
        sqlite3_bind_int64(insert, 7, entry->loaded_at);
        sqlite3_bind_text(insert, 8, entry->source_column, -1, SQLITE_STATIC);
        sqlite3_bind_int(insert, 9, entry->is_undoable);
        ok = check_url(connection, entry->url, err) && sql_apply(connection, insert, err);
    }
    sqlite3_finalize(insert);
    return ok;
}

bool sqlite_forget_files(struct txn *txn, const char *table, const struct names *urls,
                         struct lade_error *err)
{
    struct connection *connection = connection_of(txn);
    sqlite3_stmt *delete = NULL;

    if (!urls)
        return sql_run(connection, "DELETE FROM lade_files WHERE table_name = ?1", WITH(table),
                       err);
    bool ok = sql_prepare(connection, "DELETE FROM lade_files WHERE table_name = ?1 AND url = ?2",
                          WITH(table), &delete, err);

    for (size_t i = 0; ok && i < urls->count; i++) {
        sqlite3_bind_text(delete, 2, urls->items[i], -1, SQLITE_STATIC);
        ok = sql_apply(connection, delete, err);
    }
    sqlite3_finalize(delete);
    return ok;
}

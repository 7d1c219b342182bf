#include "targets/sqlite/ledger.h"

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
    static const char by_prefix[] =
        SELECT_FILES "table_name = ?1 AND url >= ?2 AND url < ?2 || x'ff'";
    struct connection *connection = connection_of_target(target);
    sqlite3_stmt *row = NULL;
    bool found, ok = connection_has_table(connection, "lade_files", &found, err);

    if (ok && found)
        ok = scan->label
                 ? sql_prepare(connection, by_label, WITH(scan->label), &row, err)
                 : sql_prepare(connection, by_prefix, WITH(scan->table, scan->prefix), &row, err);
    while (ok && found && (ok = sql_step(connection, row, &found, err)) && found)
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
        ok = sql_apply(connection, insert, err);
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

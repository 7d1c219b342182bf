/* Reading a table's rows as batches. */
#ifndef LADE_SQLITE_SCAN_H
#define LADE_SQLITE_SCAN_H
#include "targets/sqlite/connection.h"

bool sqlite_scan(struct target *target, const struct scan_request *request,
                 const struct cancel *cancel, struct source **out, struct lade_error *err);
bool sqlite_begin_snapshot(struct target *target, const struct names *tables,
                           const struct cancel *cancel, struct lade_error *err);
void sqlite_end_snapshot(struct target *target);
bool sqlite_check_delete(struct target *target, const struct table_def *table,
                         struct lade_error *err);
bool sqlite_delete_rows(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                        struct lade_error *err);

/* A value of the statement's current row. Fails if it is not of the column's type. */
bool read_stored(sqlite3_stmt *statement, size_t place, const struct table_def *table,
                 const struct column_def *column, struct arena *arena, struct value *out,
                 struct lade_error *err);
#endif

/* The files that each table has had, in lade_files. */
#ifndef LADE_SQLITE_LEDGER_H
#define LADE_SQLITE_LEDGER_H
#include "targets/sqlite/connection.h"

bool sqlite_scan_ledger(struct target *target, const struct ledger_scan *scan,
                        struct lade_error *err);
bool sqlite_record_files(struct txn *txn, const struct ledger_entry *entries, size_t count,
                         struct lade_error *err);
bool sqlite_forget_files(struct txn *txn, const char *table, const struct names *urls,
                         struct lade_error *err);
#endif

/* The lade_* tables of a SQL target: their format, and the labels, files and positions in them. */
#ifndef LADE_SQL_RECORDS_H
#define LADE_SQL_RECORDS_H
#include "base/buffer.h"
#include "targets/sql/driver.h"

/* The statements that create the tables, and their names. Both are marked as for a statement. */
struct names sql_records_ddl(const struct sql_driver *driver, struct arena *arena);
struct names sql_records_tables(struct arena *arena);
/* Refuses a newer format than this program's. The tables are there. The message calls the
 * target by `kind` and `name`. */
bool sql_records_check_format(struct sql_target *target, const char *kind, const char *name,
                              struct lade_error *err);

bool sql_find_label(struct target *target, const char *label, struct arena *arena,
                    struct label_record *out, struct lade_error *err);
bool sql_claim_label(struct txn *txn, const struct label_record *record, struct lade_error *err);
bool sql_finish_label(struct txn *txn, const struct label_record *record, struct lade_error *err);
bool sql_forget_labels(struct txn *txn, const char *label, struct lade_error *err);
bool sql_hold_records(struct txn *txn, const char *table, struct lade_error *err);
bool sql_scan_ledger(struct target *target, const struct ledger_scan *scan, struct lade_error *err);
bool sql_record_files(struct txn *txn, const struct ledger_entry *entries, size_t count,
                      struct lade_error *err);
bool sql_forget_files(struct txn *txn, const char *table, const struct names *urls,
                      struct lade_error *err);
bool sql_find_position(struct target *target, const char *table, const char *name, int64_t *value,
                       struct lade_error *err);
bool sql_set_position(struct txn *txn, const char *table, const char *name, int64_t value,
                      struct lade_error *err);
#endif

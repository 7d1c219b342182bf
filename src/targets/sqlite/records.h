/* The lade_* tables: their format, and the labels and positions in them. */
#ifndef LADE_SQLITE_RECORDS_H
#define LADE_SQLITE_RECORDS_H
#include "targets/sqlite/connection.h"

/* Refuses a newer format. A file that lade has never written to has none. */
bool records_check(struct connection *connection, struct lade_error *err);
/* The same inside a transaction, which creates the tables if they are absent. */
bool records_prepare(struct connection *connection, struct lade_error *err);

bool sqlite_find_label(struct target *target, const char *label, struct arena *arena,
                       struct label_record *out, struct lade_error *err);
bool sqlite_claim_label(struct txn *txn, const struct label_record *record, struct lade_error *err);
bool sqlite_finish_label(struct txn *txn, const struct label_record *record,
                         struct lade_error *err);
bool sqlite_forget_labels(struct txn *txn, const char *label, struct lade_error *err);

bool sqlite_find_position(struct target *target, const char *table, const char *name,
                          int64_t *value, struct lade_error *err);
bool sqlite_set_position(struct txn *txn, const char *table, const char *name, int64_t value,
                         struct lade_error *err);
#endif

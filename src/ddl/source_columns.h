/* The ledger names the column that holds each row's file, so it must follow a change to that. */
#ifndef LADE_SOURCE_COLUMNS_H
#define LADE_SOURCE_COLUMNS_H
#include "targets/target.h"

/* An entry whose column is renamed gets the new name, and one whose column is dropped gets none. */
bool ledger_follow_columns(struct txn *txn, const struct schema_change *change,
                           struct lade_error *err);
#endif

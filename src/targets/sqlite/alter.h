/* Changes the columns of a table that lade created, and nothing else in it. */
#ifndef LADE_SQLITE_ALTER_H
#define LADE_SQLITE_ALTER_H
#include "targets/sqlite/connection.h"

bool sqlite_alter_table(struct txn *txn, const struct schema_change *change,
                        struct lade_error *err);
bool sqlite_check_alter(struct target *target, const struct schema_change *change,
                        struct lade_error *err);
#endif

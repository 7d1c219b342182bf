/* SQL that a user wrote for SQLite itself. Each call takes one statement. */
#ifndef LADE_SQLITE_NATIVE_H
#define LADE_SQLITE_NATIVE_H
#include "targets/sqlite/connection.h"

bool sqlite_query(struct target *target, const char *sql, const struct cancel *cancel,
                  struct source **out, struct lade_error *err);
bool sqlite_execute(struct target *target, const char *sql, const struct cancel *cancel,
                    struct lade_error *err);
bool sqlite_execute_within(struct txn *txn, const char *sql, bool *must_run_alone,
                           struct lade_error *err);
#endif

/* Changes to a table that read no input: on their own, or as part of a load. */
#ifndef LADE_CHANGE_H
#define LADE_CHANGE_H
#include "plan/rebuild.h"

struct table_change {
    struct table_ref before;         /* its `def` is NULL to create the table */
    const struct table_def *after;   /* NULL to drop it */
    const struct deletion *deletion; /* optional */
    bool clears_ledger;
    const struct rebuild_plan *rebuild; /* unless `after` stores rows as `before` does */
};

/* All of it, or nothing. Creating a table that is there fails with ERROR_EXISTS. */
bool table_change_commit(const struct planner *planner, const struct table_change *change,
                         uint64_t *deleted, struct lade_error *err);

bool table_check_absent(struct target *target, const char *name, struct lade_error *err);
/* The rows go to a table named as `stored` is, which is defined as `table`. */
bool txn_create_table(struct txn *txn, const struct table_def *table,
                      const struct table_def *stored, struct lade_error *err);
/* Adds to *deleted, unless the whole table is emptied. */
bool txn_delete(struct txn *txn, const struct deletion *deletion, const struct cancel *cancel,
                uint64_t *deleted, struct lade_error *err);
#endif

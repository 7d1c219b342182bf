/* Changes to a table that read no input: on their own, or as part of a load. */
#ifndef LADE_CHANGE_H
#define LADE_CHANGE_H
#include "ddl/alter.h"

struct table_change {
    enum { TABLE_CREATE, TABLE_ALTER, TABLE_DROP, TABLE_TRUNCATE, TABLE_DELETE } kind;
    struct table_ref table;          /* to create one, only its database and `def` */
    const struct alter_plan *alter;  /* for ALTER */
    const struct deletion *deletion; /* for TRUNCATE and DELETE */
    bool clears_ledger;              /* for TRUNCATE */
};

struct change_outcome {
    uint64_t deleted; /* by a DELETE */
    struct alter_outcome alter;
};

/* All of it, or nothing. Creating a table that is there fails with ERROR_EXISTS. */
bool table_change_commit(const struct planner *planner, const struct table_change *change,
                         struct change_outcome *out, struct lade_error *err);
/* The same in a transaction of the caller's. */
bool txn_change_table(const struct planner *planner, struct txn *txn,
                      const struct table_change *change, struct change_outcome *out,
                      struct lade_error *err);

bool table_check_absent(struct target *target, const char *name, struct lade_error *err);
bool txn_create_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
/* For a target that has create_bare_table(). */
bool txn_create_bare_table(struct txn *txn, const struct table_def *table, struct lade_error *err);
/*
 * Empties a table that is held, or some of its partitions, unless that would change a table which
 * is not among `emptied`. That list is optional.
 */
bool txn_clear(struct txn *txn, const struct deletion *deletion, enum removal removal,
               const struct names *emptied, const struct cancel *cancel, struct lade_error *err);
#endif

/* Carries out a change of a table's definition, inside a transaction. */
#ifndef LADE_LOAD_ALTER_H
#define LADE_LOAD_ALTER_H
#include "ddl/alter_plan.h"

/* The stored values that a new type has changed. */
struct alter_outcome {
    struct arena *arena;
    struct names warnings; /* one for each such column */
};

/* The table must be held alone, and be as the plan found it. */
bool txn_alter_table(struct txn *txn, const struct alter_plan *plan, const struct cancel *cancel,
                     struct alter_outcome *outcome, struct lade_error *err);
/* Its last part, which comes after a load's rows: until then, a unique value may still repeat. */
bool txn_add_indexes(struct txn *txn, const struct alter_plan *plan, struct lade_error *err);
#endif

/* INSERT OVERWRITE ... PARTITION (*), which replaces only the partitions that receive rows. */
#ifndef LADE_OVERWRITE_H
#define LADE_OVERWRITE_H
#include "plan/load_plan.h"

/* If the clause is of that kind, replaces *sink by one that owns it, even after a failure. */
bool overwrite_wrap(struct txn *txn, const struct clause_plan *clause, const struct cancel *cancel,
                    struct sink **sink, struct lade_error *err);
#endif

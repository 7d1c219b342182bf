/* An ALTER TABLE that the target cannot do in place: all rows are written anew, through the
 * pipeline. */
#ifndef LADE_REBUILD_H
#define LADE_REBUILD_H
#include "ddl/rebuild_plan.h"

/* Fails at the first row that cannot be carried over. */
bool txn_rebuild_table(struct txn *txn, const struct rebuild_plan *plan,
                       const struct schema_change *change, const struct cancel *cancel,
                       struct lade_error *err);
#endif

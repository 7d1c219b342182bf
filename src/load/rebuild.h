/* An ALTER TABLE that changes how rows are stored: they are all copied, through the pipeline. */
#ifndef LADE_REBUILD_H
#define LADE_REBUILD_H
#include "plan/rebuild.h"

/* Fails at the first row that cannot be carried over. */
bool txn_rebuild_table(struct txn *txn, const struct rebuild_plan *plan,
                       const struct table_def *after, const struct cancel *cancel,
                       struct lade_error *err);
#endif

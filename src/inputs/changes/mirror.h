/* The plans of a mirror, for the files that share them. */
#ifndef LADE_MIRROR_H
#define LADE_MIRROR_H
#include "inputs/changes/running.h"
#include "inputs/sync/planning.h"

/* Each table is planned as that of a SYNC DATABASE, and has the same index in all of these. */
struct mirror_plans {
    struct sync *syncs;
    struct sync_job job;
    struct load_plan *load; /* its clauses copy the tables */
};

/* mirror_plan.c. It changes whenever the table is synced, emptied or dropped by lade. */
const char *mirror_stamp(const struct sync_state *state, struct arena *arena);
/* ownership.c: notes that the copy is this mirror's. Its records must be held. */
bool mirror_own_table(const struct capture *capture, struct txn *txn, const char *table,
                      const char *copy, struct lade_error *err);
/* Fails if it is another's, which still follows it. */
bool mirror_check_owner(struct capture *capture, const char *copy, struct lade_error *err);
/* mirror_load.c */
bool mirror_plan_batch(struct capture_batch *batch, struct load_plan **out, struct lade_error *err);
#endif

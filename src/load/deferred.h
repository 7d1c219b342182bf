/* Writes rows under constraints that the target tests only at the end, and rejects the culprits. */
#ifndef LADE_LOAD_DEFERRED_H
#define LADE_LOAD_DEFERRED_H
#include "pipeline/spool.h"
#include "plan/load_plan.h"
#include "targets/deferred.h"

/* The rows for one table. It starts zeroed but for the first three. */
struct spooled_write {
    struct write_request request;     /* with its callbacks */
    const struct clause_plan *clause; /* optional: for the partitions that it overwrites */
    struct spool *spool;              /* needed only by deferred_write() */
    struct constraints constraints;
    struct sorter *rejects; /* those of the latest attempt */
};

/* Fills in each write's constraints. If none is deferred, the rows need no spool. */
bool deferred_find(struct txn *txn, struct spooled_write *writes, size_t count, struct arena *arena,
                   bool *found, struct lade_error *err);
/* Writes them all in order, and checks the constraints. It keeps the rejects for the next call. */
bool deferred_write(struct txn *txn, struct spooled_write *writes, size_t count,
                    const struct cancel *cancel, struct lade_error *err);
/* Hands them to the request, by input and line. */
bool deferred_pass_on_rejects(struct spooled_write *write, const struct cancel *cancel,
                              struct lade_error *err);
/* Leaves the spool open. */
void deferred_free(struct spooled_write *write);

/* Tests now what the commit would, so that a violation fails the load that made it. */
bool deferred_check(struct txn *txn, struct lade_error *err);
#endif

/* When the runner of a Routine Load or a streaming job is started, started again, and stopped. */
#ifndef LADE_SUPERVISION_H
#define LADE_SUPERVISION_H
#include "base/properties.h"
#include "home/runner_status.h"

/* Whether the job should run now, and no process holds it. */
bool runner_is_due(const struct home *home, const struct runner_status *status);

/* A new attempt. It has a lease once it has got a job. */
struct runner_claim {
    struct home *home;
    const char *attempt;
    struct lease *lease;
};

/* In the transaction that stores the status, for a job that no process holds. */
bool runner_take_lease(struct runner_claim *claim, struct runner_status *status,
                       struct lade_error *err);
/* In the worker: takes over the lease, and has the token stop when the lease is cancelled. */
bool runner_inherit_lease(const struct home *home, const struct runner_status *status,
                          struct cancel *cancel, struct lease **out, struct lade_error *err);
/* Whether the job still runs under that attempt. If not, a user has had the last word. */
bool runner_is_current(const struct runner_status *status, const char *attempt);

/* After a fault that may pass, the pause ends by itself. It doubles with each fault in a row. */
void runner_pause(struct runner_status *status, const struct lade_error *failure,
                  const char *reason);
/*
 * Tells of a failure that only a user can end, and ever more rarely of a fault that lasts. The
 * job's properties may say whom.
 */
bool runner_notify(struct home *home, const char *job, const struct properties *properties,
                   const struct runner_status *status, const struct lade_error *failure,
                   const struct cancel *cancel, struct lade_error *err);
/* For a job that has got on after so many faults in a row: tells of that, if it told of them. */
bool runner_notify_recovery(struct home *home, const char *job, const struct properties *properties,
                            int64_t faults, const struct cancel *cancel, struct lade_error *err);
/* Waits until its lease is free. Afterwards no more of that runner's rows commit. */
bool runner_stop(const struct home *home, const struct runner_status *status,
                 const struct cancel *cancel, struct lade_error *err);
#endif

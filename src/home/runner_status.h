/*
 * What the home knows of a job that runs until it is stopped: a Routine Load, or a streaming job.
 * Its runner is a process, which holds a lease named after its attempt.
 */
#ifndef LADE_RUNNER_STATUS_H
#define LADE_RUNNER_STATUS_H
#include "home/lease.h"

/* Those after RUNNER_PAUSED are final. */
enum runner_state {
    RUNNER_PENDING,
    RUNNER_RUNNING,
    RUNNER_PAUSED,
    RUNNER_STOPPED,
    RUNNER_CANCELLED,
    RUNNER_FINISHED,
};

struct runner_status {
    enum runner_state state;
    const char *reason;
    int64_t changed_at;
    int64_t resumes_at, faults; /* of a pause that ends by itself, and how many came in a row */
    const char *attempt;
};

void runner_enter_state(struct runner_status *status, enum runner_state state, const char *reason);
/* Whether any process holds the job's lease. */
bool runner_is_held(const struct home *home, const struct runner_status *status);
/* A job whose runner has died waits for another. */
enum runner_state runner_state_now(const struct home *home, const struct runner_status *status);
#endif

/* A Routine Load job runs in a process of its own, which a scheduler starts and starts again. */
#ifndef LADE_ROUTINE_RUNNER_H
#define LADE_ROUTINE_RUNNER_H
#include "home/routines.h"
#include "load/load.h"

/* Gives a job that should run, and has no runner, a new attempt. *id is 0 if there is none. */
bool routine_claim(struct home *home, int64_t *id, struct lease **lease, struct lade_error *err);
/*
 * In the process that has inherited the lease: loads batches until the job is paused or stopped, or
 * the process is cancelled. `loads` lacks only the catalog. It fails with the reason for a pause.
 */
bool routine_run(struct home *home, int64_t id, const struct load_settings *loads,
                 struct lade_error *err);
#endif

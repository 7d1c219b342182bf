/* Who holds a streaming job's lease: its runner, a worker that measures it, or a statement. */
#ifndef LADE_STREAMING_CLAIM_H
#define LADE_STREAMING_CLAIM_H
#include "home/streaming_jobs.h"

/* For the scheduler: a job that is to be run or measured. *id is 0 if there is none. */
bool streaming_claim(struct home *home, int64_t *id, struct lease **lease, struct lade_error *err);

/* Until a user resumes it. One that is paused so, or has finished, stays as it is. */
void streaming_pause(struct streaming_job *job, const char *reason);
/*
 * For a statement: stops whoever works on the job, and keeps others from it while the lease lasts.
 * With a reason it pauses the job; without, the job must be paused. *job is read afresh. A dry run
 * gets no lease.
 */
bool streaming_hold(struct home *home, struct streaming_job *job, const char *reason,
                    const struct cancel *cancel, struct arena *arena, struct lease **lease,
                    struct lade_error *err);
#endif

/* The process in which a streaming job runs, or is measured while it is paused. */
#ifndef LADE_STREAMING_WORKER_H
#define LADE_STREAMING_WORKER_H
#include "jobs/streaming/plan.h"

struct streaming_client {
    struct load_settings loads;                             /* it lacks only the catalog */
    void (*on_warning)(void *context, const char *warning); /* with the loads' context */
};

/*
 * In the process that has inherited the lease: runs the job until it finishes or is paused, or the
 * process is cancelled. It fails with the reason for a pause.
 */
bool streaming_work(struct home *home, int64_t id, const struct streaming_client *client,
                    struct lade_error *err);
/* Cause, place, hint and excerpt, for ErrorMsg. */
const char *streaming_describe_failure(const struct lade_error *failure, struct arena *arena);
#endif

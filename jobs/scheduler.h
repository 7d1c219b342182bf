/* Starts what is queued or due, each task in a process of its own. Several may share a home. */
#ifndef LADE_SCHEDULER_H
#define LADE_SCHEDULER_H
#include "base/cancel.h"
#include "base/names.h"

/* Where a worker finds its task's lease. */
#define WORKER_LEASE_DESCRIPTOR 3
/* Before the id of a Routine Load or streaming job, where a worker would be given that of a task.
 */
#define ROUTINE_WORK "routine:"
#define STREAMING_WORK "streaming:"

struct scheduler_settings {
    const char *home;
    /* The arguments that make this program a worker, but for the task's id, which comes last. */
    struct names worker;
    /* Until it is cancelled, with the jobs that never end. Or else it runs what was due at its
     * start. */
    bool stays;
    const struct cancel *cancel;
    void (*on_trouble)(const struct lade_error *trouble);
    void (*on_warning)(const char *warning);
};

/* Cancelling it stops its workers, whose tasks go back to the queue. */
bool scheduler_run(const struct scheduler_settings *settings, unsigned *failures,
                   struct lade_error *err);
#endif

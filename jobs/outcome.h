/* What becomes of a task when its run ends, or its process dies. */
#ifndef LADE_OUTCOME_H
#define LADE_OUTCOME_H
#include "catalog/catalog.h"
#include "home/queue.h"

struct task_run {
    const struct lade_error *failure; /* NULL if it succeeded */
    bool is_attended;                 /* someone waits for it, so it is not tried again */
    bool has_died;
};

/* Ends the task or queues it again, and its state then says which. It sends the alerts. */
bool task_conclude(struct home *home, struct task *task, const struct task_run *run,
                   struct lade_error *err);
/* Concludes the tasks whose process died, as far as their targets answer. Counts those that fail.
 */
bool tasks_recover(struct home *home, const struct cancel *cancel, unsigned *failures,
                   struct lade_error *err);
/* The same for those of one job. */
bool tasks_recover_job(struct home *home, int64_t job, const struct cancel *cancel,
                       struct lade_error *err);
#endif

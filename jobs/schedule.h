/* When a job is due, and what becomes of the runs that it missed. */
#ifndef LADE_SCHEDULE_H
#define LADE_SCHEDULE_H
#include "grammar/ast.h"
#include "home/jobs.h"
#include "types/zone.h"

bool job_check_name(const struct ast_name *name, struct lade_error *err);
/* Checks CREATE JOB, and fills in what it says of the job. Times are in `zone` unless it names one.
 */
bool job_define(const struct statement *statement, int64_t now, const struct zone *zone,
                struct arena *arena, struct job *out, struct lade_error *err);
/* The first time after the instant, or 0 if the schedule is over by then. */
int64_t schedule_next(const struct schedule *schedule, int64_t after);

struct instants {
    int64_t *items;
    size_t count;
};

/* The times in the range of RUN JOB that have come, as if the job had always been there. */
bool job_list_past_runs(const struct job *job, const struct ast_job *range, int64_t now,
                        struct arena *arena, struct instants *out, struct lade_error *err);
/* Queues a run of each job that is due by then, and has none that waits or runs. */
bool jobs_queue_due(struct home *home, int64_t now, struct lade_error *err);
/* Sets back the jobs that a clock which was ahead has moved into the future, and names them. */
bool jobs_rewind(struct home *home, struct arena *arena, struct names *rewound,
                 struct lade_error *err);
/* Runs that fell in the pause are made up only by a job that makes up all. */
void job_resume(struct job *job, int64_t now);
#endif

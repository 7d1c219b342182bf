/* When a job is due, and what becomes of the runs that it missed. */
#ifndef LADE_SCHEDULE_H
#define LADE_SCHEDULE_H
#include "home/jobs.h"
#include "types/zone.h"

enum missed_runs { MISSED_SKIP, MISSED_LATEST, MISSED_ALL };

bool job_read_missed_runs(const struct properties *properties, int *out, struct lade_error *err);

static inline bool schedule_recurs(const struct schedule *schedule)
{
    return schedule->every || schedule->cron;
}

const struct zone *schedule_zone(const struct schedule *schedule);
/* The first time after the instant, or 0 if the schedule is over by then. */
int64_t schedule_next(const struct schedule *schedule, int64_t after);
/* The same, as if it had no start and no end. */
int64_t schedule_next_beat(const struct schedule *schedule, int64_t after);

/* Queues a run of each job that is due by then, and has none that waits or runs. */
bool jobs_queue_due(struct home *home, int64_t now, struct lade_error *err);
/* Sets back the jobs that a clock which was ahead has moved into the future, and names them. */
bool jobs_rewind(struct home *home, struct arena *arena, struct names *rewound,
                 struct lade_error *err);
/* Runs that fell in the pause are made up only by a job that makes up all. */
void job_resume(struct job *job, int64_t now);
#endif

/* The jobs that CREATE JOB has made. Each adds a task to the queue when it falls due. */
#ifndef LADE_HOME_JOBS_H
#define LADE_HOME_JOBS_H
#include "home/queue.h"

/* After so long past its time, a run that has not started is late. */
#define JOB_OVERDUE_SECONDS 120

/* With neither an interval nor a cron line, it is due once: at its start. */
struct schedule {
    int64_t every; /* seconds */
    const char *cron, *zone;
    int64_t starts_at, ends_at; /* the end is 0 for none */
};

struct job {
    int64_t id, script;
    const char *name, *user;
    bool is_paused, is_busy; /* busy: it has a task that waits or runs */
    bool is_streaming;       /* then it has no schedule; see streaming_jobs.h */
    const char *strategy;    /* the schedule in words */
    struct schedule schedule;
    struct names
        parents;      /* of AFTER JOB; see followers.h. With them, the schedule is only a zone */
    int64_t next_due; /* 0 once the schedule is over */
    int64_t period;   /* the seconds between two runs, at least; 0 if it does not recur */
    int64_t rescheduled_at;           /* when it last got another schedule, or 0 */
    int64_t fewest_steps, most_steps; /* that it has ever had, and so its runs have labels for */
    struct properties properties;
    const char *shown_sql, *comment;
    int64_t created_at;
    int64_t succeeded, failed, cancelled;
    int64_t succeeded_at; /* when its last successful run ended, or 0 */
    int64_t filtered;     /* the rows that its loads have rejected */
};

struct jobs {
    struct job *items;
    size_t count;
};

/* RUNNING, PAUSED or FINISHED. */
const char *job_status(const struct job *job);

/* Fails with ERROR_EXISTS. */
bool home_add_job(struct home *home, const struct job *job, const struct kept_script *script,
                  struct lade_error *err);
/* Replaces all that CREATE JOB says of the one with its name and id. Its tasks and counts stay. */
bool home_redefine_job(struct home *home, const struct job *job, bool keeps_schedule,
                       const struct kept_script *script, struct lade_error *err);
/* Fails with ERROR_NOT_FOUND. */
bool home_find_job(struct home *home, const char *name, struct arena *arena, struct job *out,
                   struct lade_error *err);
/* By name. With a time, only those that are due by then and free to start. */
bool home_list_jobs(struct home *home, int64_t due_by, struct arena *arena, struct jobs *out,
                    struct lade_error *err);
/* Stores whether it is paused, and when it is next due. */
bool home_update_job(struct home *home, const struct job *job, struct lade_error *err);
/*
 * Moves the job on to `next_due`, and queues its run for `due_at` unless that is 0. It does nothing
 * if another process has changed the job since it was read.
 */
bool home_advance_job(struct home *home, const struct job *job, int64_t due_at, int64_t next_due,
                      struct lade_error *err);
/* Stores its start and when it is next due, unless that is no longer `stored_due`. */
bool home_reschedule_job(struct home *home, const struct job *job, int64_t stored_due,
                         struct lade_error *err);

/* The unattended runs of a job that have failed since its last success. */
struct failing_streak {
    int64_t failures;
    int64_t alerted_at; /* how many there were at the last alert that got through */
};

/* Both give zeros for a job that is gone. */
bool home_count_failure(struct home *home, const char *job, struct failing_streak *out,
                        struct lade_error *err);
bool home_read_streak(struct home *home, const char *job, struct failing_streak *out,
                      struct lade_error *err);
bool home_store_streak(struct home *home, const char *job, const struct failing_streak *streak,
                       struct lade_error *err);

/* Cancels its tasks too. */
bool home_remove_job(struct home *home, const struct job *job, struct lade_error *err);
#endif

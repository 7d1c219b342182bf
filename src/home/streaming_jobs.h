/*
 * The jobs that CREATE JOB ... ON STREAMING has made. Each is one of the home's jobs that is never
 * due, and has a runner instead. While that runs, the job has one task in TASK_STREAMING.
 */
#ifndef LADE_HOME_STREAMING_JOBS_H
#define LADE_HOME_STREAMING_JOBS_H
#include "home/jobs.h"
#include "home/runner_status.h"
#include "types/zone.h"

enum streaming_kind {
    STREAMING_MIRROR,  /* FROM a database TO DATABASE */
    STREAMING_CHANGES, /* an INSERT from cdc_stream() */
    STREAMING_FILES,   /* an INSERT from S3(), HDFS() or LOCAL() */
};

/* How far a job is behind its source. A number is -1 if it is not known. */
struct streaming_lag {
    int64_t bytes, seconds;
    int64_t kept_bytes; /* of the log that the source keeps */
};

#define UNKNOWN_LAG ((struct streaming_lag){ -1, -1, -1 })

/* Copies of what the target and the source know. A string may be NULL, and a time 0. */
struct streaming_progress {
    const char *position, *end; /* as JSON */
    const char *activity;
    int64_t source_time, committed_at;
    int64_t rows, bytes, files; /* since it was created */
    struct streaming_lag lag;   /* see streaming_job_lag() */
    int64_t measured_at, fresh_micros;
};

struct streaming_job {
    struct job job; /* its script is its INSERT, with the variables expanded */
    enum streaming_kind kind;
    const char *database; /* of the target */
    /* The name by which the target knows the job's source, or its files. It never changes. */
    const char *source_name;
    const char *source_type;          /* of a mirror, as after FROM */
    struct properties source, target; /* of a mirror */
    const char *start_after;          /* of files: a key, or NULL */
    bool is_created;                  /* or else its CREATE is at work, or was killed */
    struct runner_status status;
    int64_t measures_at; /* while it is paused */
    struct streaming_progress progress;
};

struct streaming_jobs {
    struct streaming_job *items;
    size_t count;
};

/* PENDING, RUNNING, PAUSED or FINISHED. */
const char *streaming_state_name(enum runner_state state);
/* It is unknown unless a process has measured it lately, so that old news never reads as "none". */
struct streaming_lag streaming_job_lag(const struct home *home, const struct streaming_job *job);
/* What it is doing or waiting for, or NULL. */
const char *streaming_job_activity(const struct home *home, const struct streaming_job *job,
                                   const struct zone *zone, struct arena *arena);
/* As Doris's LoadStatistic. */
const char *streaming_statistic(int64_t rows, int64_t bytes, int64_t files, struct arena *arena);

/* By name. With an id that is not 0, only that one. */
bool home_list_streaming_jobs(struct home *home, int64_t id, struct arena *arena,
                              struct streaming_jobs *out, struct lade_error *err);
/* Fails with ERROR_NOT_FOUND. */
bool home_find_streaming_job(struct home *home, int64_t id, struct arena *arena,
                             struct streaming_job *out, struct lade_error *err);
/* Sets its id. Fails with ERROR_EXISTS if a job of either kind has the name. */
bool home_add_streaming_job(struct home *home, struct streaming_job *job,
                            const struct kept_script *script, struct lade_error *err);
/* Stores all that ALTER JOB may change. */
bool home_redefine_streaming_job(struct home *home, const struct streaming_job *job,
                                 const struct kept_script *script, struct lade_error *err);

/* It must not wait for anything. */
typedef bool streaming_change(struct streaming_job *job, void *context, struct lade_error *err);

/* Reads the job afresh, changes how it is doing, and stores that, in one transaction. */
bool home_change_streaming_job(struct home *home, int64_t id, streaming_change *change,
                               void *context, struct arena *arena, struct streaming_job *out,
                               struct lade_error *err);
#endif

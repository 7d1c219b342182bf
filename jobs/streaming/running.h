/* A streaming job while it runs, for the files that share it. */
#ifndef LADE_STREAMING_RUNNING_H
#define LADE_STREAMING_RUNNING_H
#include "jobs/streaming/worker.h"

struct streaming_run {
    struct arena arena;
    struct home *home;
    const struct streaming_client *client;
    struct cancel cancel;
    struct lease *lease;
    struct streaming_job job; /* as it was at the start */
    struct kept_script script;
    struct streaming_progress progress; /* the latest; its strings are in `progress_arena` */
    struct arena progress_arena;
    bool is_unstored; /* that has news for the home */
    bool has_faults;  /* the home counts some in a row */
    bool is_healthy;  /* it has got on, which ends that row */
    bool has_task;
    struct streaming_progress before_task; /* only its counts */
};

/* A plan with a catalog of its own, so that it sees what has changed. It must not move. */
struct streaming_round {
    struct arena arena;
    struct streaming_plan plan;
    struct load_settings loads;
};

/* progress.c */
/* End it with round_end(), also on failure. */
bool round_begin(struct streaming_run *run, struct streaming_round *round, struct lade_error *err);
/* Returns `ok`. */
bool round_end(struct streaming_round *round, bool ok);
/* Copies it, and shows in the lease that the runner is alive. */
void run_note_progress(struct streaming_run *run, const struct streaming_progress *progress);
/* It writes to the home only if there is news. */
bool run_store_progress(struct streaming_run *run, struct lade_error *err);
bool run_begin_task(struct streaming_run *run, struct lade_error *err);
/* `label` and `error` may be NULL. */
bool run_end_task(struct streaming_run *run, enum task_state state, const char *label,
                  const char *error, struct lade_error *err);

/* changes.c: it succeeds only if the job has finished. */
bool run_capture(struct streaming_run *run, struct lade_error *err);
/* For a job that is paused. */
bool run_measure(struct streaming_run *run, struct lade_error *err);
/* files.c: like run_capture(). */
bool run_files(struct streaming_run *run, struct lade_error *err);
#endif

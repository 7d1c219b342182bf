/*
 * A task is one run of a kept statement: a load that was submitted, or a job's when it fell due. A
 * running task holds a lease named after its attempt. Only those of jobs are kept once they end.
 */
#ifndef LADE_QUEUE_H
#define LADE_QUEUE_H
#include "base/properties.h"
#include "home/history.h"

/* A statement, and all that it meant where it was written. */
struct kept_script {
    const char *sql;
    struct location at;
    const char *folder, *database, *user, *zone;
    struct properties variables;  /* of SET */
    struct properties parameters; /* of --set */
    /* Tasks in one lane keep their order, and those of one writer never run together. */
    const char *lane, *writer;
    int64_t priority; /* the least goes first */
};

enum task_state {
    TASK_PENDING,
    TASK_RUNNING,
    TASK_SUCCESS,
    TASK_FAILED,
    TASK_CANCELED,
    TASK_STREAMING, /* the present one of a streaming job. It is not open, so the queue leaves it
                       alone */
};

struct task {
    int64_t id, job, script;
    const char *job_name, *user;
    const char *label;   /* a job's has none until it starts, and then that of its latest step */
    int64_t step, steps; /* which that is, from 1, and of how many. 0 before the first */
    const char *attempt;
    enum task_state state;
    bool is_cancelled;
    bool is_by_hand; /* RUN JOB has asked for it. It is only stored */
    int64_t failures;
    int64_t due_at, created_at, not_before, started_at, ended_at;
    const char *error, *statistic;
    const char *position; /* where that of a streaming job ended */
};

struct tasks {
    struct task *items;
    size_t count;
};

const char *task_state_name(enum task_state state);
/* A number of its statistic, such as "LoadedRows"; -1 until it has ended. */
int64_t task_figure(const struct task *task, const char *key);

bool script_keep(struct home *home, const struct kept_script *script, int64_t *id,
                 struct lade_error *err);
bool script_find(struct home *home, int64_t id, struct arena *arena, struct kept_script *out,
                 struct lade_error *err);
bool script_replace(struct home *home, int64_t id, const struct kept_script *script,
                    struct lade_error *err);

/* Adds a task for the script, and the entry as its load. */
bool queue_submit(struct home *home, const struct kept_script *script, struct history_entry *entry,
                  struct lade_error *err);
/* Needs the job, script and due time, and sets the id. */
bool queue_add(struct home *home, struct task *task, struct lade_error *err);
/*
 * Starts the task whose turn it is, under the attempt's name, unless `most` are running. *id is 0
 * if none can start.
 */
bool queue_claim(struct home *home, int64_t most, const char *attempt, int64_t *id,
                 struct lease **lease, struct lade_error *err);
/*
 * Starts a job's task out of turn: the one with the id, or for 0 one with the due time, which is
 * added unless it waits already. It sets the id, to 0 if that cannot start now.
 */
bool queue_claim_now(struct home *home, struct task *task, struct lease **lease,
                     struct lade_error *err);
/* Stores its label, step and failures. */
bool queue_begin_step(struct home *home, const struct task *task, struct lade_error *err);
/*
 * Gives the attempt the task's state, failures, error and earliest next start. *was_running is
 * false if another process has ended it first. Loads that still wait for a task that ends, end with
 * it.
 */
bool queue_end(struct home *home, const struct task *task, const char *error_type,
               bool *was_running, struct lade_error *err);
/* Ends a task that waits, and asks one that runs to stop. */
bool queue_cancel(struct home *home, int64_t id, struct lade_error *err);

/* Needs the job, script and attempt. */
bool queue_begin_streaming(struct home *home, const struct task *task, struct lade_error *err);
/* Gives the job's present task, if it has one, this state, label, error, statistic and position. */
bool queue_end_streaming(struct home *home, const struct task *task, struct lade_error *err);

/* Members that are 0 do not narrow the search. */
struct task_search {
    int64_t id, job;
    bool is_open;
    int64_t latest; /* only so many of the job's */
};

/* By id. */
bool queue_list(struct home *home, const struct task_search *search, struct arena *arena,
                struct tasks *out, struct lade_error *err);
/* Lets a task that waits for another try start now. */
bool queue_end_wait(struct home *home, const struct task *task, struct lade_error *err);
#endif

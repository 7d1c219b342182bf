/*
 * A follower is a job that runs AFTER JOB its parents. Each success of a parent is kept for it,
 * with its due time, until a run of the follower uses it up. That run is queued in the transaction
 * that ends the parent's, so a kill can neither lose nor double it.
 */
#ifndef LADE_FOLLOWERS_H
#define LADE_FOLLOWERS_H
#include "home/queue.h"

/* Refuses a cycle. It keeps the successes of the parents that stay. */
bool followers_set_parents(struct home *home, int64_t job, const struct names *parents,
                           struct lade_error *err);
/* Appends the names of the jobs that name this one as a parent. */
bool followers_list(struct home *home, const char *parent, struct arena *arena, struct names *out,
                    struct lade_error *err);
/* Appends those of the job's parents whose next success it waits for. */
bool followers_list_awaited(struct home *home, int64_t job, struct arena *arena, struct names *out,
                            struct lade_error *err);

/* In the transaction that ends a job's task, once that has its last state. */
bool followers_note_end(struct home *home, int64_t task, struct lade_error *err);
/* For a run that a user has asked for: earlier successes of its parents no longer count alone. */
bool followers_note_run(struct home *home, const struct task *task, struct lade_error *err);
/* Queues a run of each follower that is not paused or busy, and whose parents have succeeded. */
bool followers_queue_ready(struct home *home, struct lade_error *err);

/* The open tasks of all that follow the job, directly or not, which nothing holds back. */
bool followers_list_tasks(struct home *home, const char *job, struct arena *arena,
                          struct tasks *out, struct lade_error *err);
#endif

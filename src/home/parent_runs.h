/*
 * Each success of a parent is kept for its followers, with its due time, until a run of the
 * follower uses it up. That run is queued in the transaction that ends the parent's, so a kill can
 * neither lose nor double it.
 *
 * Successes that are due on one day, or within half a period of each other, make a round, and go
 * together first. Others go together by their order, if they have the same standing:
 *
 *   fresh  It is for a time after the follower's latest run.
 *   late   It is for an earlier time, as in a backfill.
 *   stale  Its round has failed or run already. It counts only for that round, since otherwise one
 *          failure would put the follower ahead of a parent from then on.
 */
#ifndef LADE_PARENT_RUNS_H
#define LADE_PARENT_RUNS_H
#include "home/queue.h"

/* In the transaction that ends a job's task, once that has its last state. */
bool parent_runs_note_end(struct home *home, int64_t task, struct lade_error *err);
/* For a follower's run that a user has asked for, and which stands for the present round. */
bool parent_runs_note_run(struct home *home, const struct task *task, struct lade_error *err);
/* Queues a run of each follower that is not paused or busy, and whose parents have succeeded. */
bool parent_runs_queue_ready(struct home *home, struct lade_error *err);

/* Due times that a follower could have run for. */
struct passed_runs {
    int64_t count, first, last;
};

/* Queues only the latest of the runs that the follower is ready for. Needs its job and script. */
bool parent_runs_queue_latest(struct home *home, struct task task, struct passed_runs *passed,
                              struct lade_error *err);
/* Appends those of the job's parents whose next success it waits for. */
bool parent_runs_list_awaited(struct home *home, int64_t job, struct arena *arena,
                              struct names *out, struct lade_error *err);
#endif

/* A follower is a job that runs AFTER JOB its parents. parent_runs.h says when. */
#ifndef LADE_FOLLOWERS_H
#define LADE_FOLLOWERS_H
#include "home/queue.h"

/* Refuses a cycle. It keeps the successes of the parents that stay. */
bool followers_set_parents(struct home *home, int64_t job, const struct names *parents,
                           struct lade_error *err);
/* Appends the names of the jobs that name this one as a parent. */
bool followers_list(struct home *home, const char *parent, struct arena *arena, struct names *out,
                    struct lade_error *err);
/* The open tasks of all that follow the job, directly or not, which nothing holds back. */
bool followers_list_tasks(struct home *home, const char *job, struct arena *arena,
                          struct tasks *out, struct lade_error *err);
#endif

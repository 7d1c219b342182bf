/* The times for which RUN JOB ... FROM ... TO ... runs a job. */
#ifndef LADE_BACKFILL_H
#define LADE_BACKFILL_H
#include "home/jobs.h"

struct instants {
    int64_t *items;
    size_t count;
};

/*
 * In order, from one instant through the other: those at which it would have been due had it always
 * been there, and those of its runs that did not succeed. It fails if there is none.
 */
bool backfill_list_times(struct home *home, const struct job *job, int64_t from, int64_t to,
                         struct arena *arena, struct instants *out, struct lade_error *err);
#endif

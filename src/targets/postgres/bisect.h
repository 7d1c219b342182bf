/* Finds the rows that the server refuses, by trying ever smaller ranges of them. */
#ifndef LADE_POSTGRES_BISECT_H
#define LADE_POSTGRES_BISECT_H
#include "targets/postgres/effects.h"
#include "targets/target.h"

/* It starts zeroed but for the link, the callbacks and their context. */
struct bisection {
    struct link *link;
    /* Applies the rows from `first` up to `end`, which may be none. */
    bool (*apply)(void *context, uint64_t first, uint64_t end, struct effect *effect,
                  struct lade_error *err);
    /* Optional: what was last applied is there to stay. */
    void (*keep)(void *context);
    /* *err and `fault` hold the server's error. Failing ends the search. */
    bool (*refuse)(void *context, uint64_t row, const struct link *fault, struct lade_error *err);
    /* Optional: makes it a dry run, which keeps no rows and passes over the faults that this names.
     */
    bool (*excuses)(void *context, const struct link *fault);
    void *context;
    struct conflict_counts *counts; /* optional: for the rows that are diverted */
    struct effect_meter meter;
    struct link fault; /* as it was after the latest range that was refused */
};

/* For a caller that applies a range by itself: these two go around that. */
bool bisect_begin_try(struct bisection *self, struct lade_error *err);
/*
 * Like bisect_try(), it fails only if no row is to blame. If one is, the range is rolled back,
 * *passed is false, and *err says why.
 */
bool bisect_end_try(struct bisection *self, bool is_applied, struct effect effect, bool *passed,
                    struct lade_error *err);
bool bisect_try(struct bisection *self, uint64_t first, uint64_t end, bool *passed,
                struct lade_error *err);
/* After the range has failed as a whole: applies all of its rows that can be, in order. */
bool bisect(struct bisection *self, uint64_t first, uint64_t end, struct lade_error *err);
/* Tries the whole range first. */
bool bisect_apply(struct bisection *self, uint64_t first, uint64_t end, struct lade_error *err);
#endif

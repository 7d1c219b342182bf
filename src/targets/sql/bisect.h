/* Finds the rows that a database refuses, by trying ever smaller ranges of them. */
#ifndef LADE_SQL_BISECT_H
#define LADE_SQL_BISECT_H
#include "targets/deferred.h"

/* How many rows a statement was to change, and how many the database counted. */
struct effect {
    uint64_t expected, counted;
    bool may_be_routed; /* if that cannot be measured, it is assumed */
};

/* Why the database refused a row. Each is empty if it did not say. */
struct row_fault {
    char state[6]; /* SQLSTATE */
    char constraint[64], column[64];
};

struct bisection;

struct bisect_driver {
    /* Each try runs under a savepoint, which either of the other two steps ends. */
    bool (*savepoint)(struct bisection *self, enum savepoint_step step, struct lade_error *err);
    /* Whether the latest failure is the fault of a row's values. If so, it fills *out. */
    bool (*blames_row)(struct bisection *self, struct row_fault *out);
    /* Fails, and blames a row, unless all that were just applied are known to have taken effect. */
    bool (*check_effect)(struct bisection *self, struct effect effect, struct lade_error *err);
    /*
     * Both optional. To tell the effect, a driver may need to see what a statement without rows
     * does. Once it says so, such a statement is tried, and set_baseline() is called after it.
     */
    bool (*needs_baseline)(const struct bisection *self);
    bool (*set_baseline)(struct bisection *self, struct lade_error *err);
};

/* First member of each driver's own. The driver sets the first two, and the caller the next six. */
struct bisection {
    const struct bisect_driver *driver;
    const struct cancel *cancel;
    /* Applies the rows from `first` up to `end`, which may be none. */
    bool (*apply)(void *context, uint64_t first, uint64_t end, struct effect *effect,
                  struct lade_error *err);
    /* Optional: what was last applied is there to stay. */
    void (*keep)(void *context);
    /* *err and `fault` hold the database's error. Failing ends the search. */
    bool (*refuse)(void *context, uint64_t row, const struct row_fault *fault,
                   struct lade_error *err);
    /* Optional: makes it a dry run, which keeps no rows and passes over the faults this names. */
    bool (*excuses)(void *context, const struct row_fault *fault);
    void *context;
    struct conflict_counts *counts; /* optional: for the rows that are diverted */
    struct row_fault fault;         /* of the latest range that was refused */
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

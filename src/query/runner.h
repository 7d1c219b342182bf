/* A runner is the source that carries out one step of a plan. This is what they share. */
#ifndef LADE_RUNNER_H
#define LADE_RUNNER_H
#include "base/warnings.h"
#include "query/plan/steps.h"
#include "query/spill.h"
#include "query/text_order.h"
#include "types/slicer.h"

/* First member of each kind of runner. */
struct runner {
    struct source source;
    const struct step *step;
    const struct cancel *cancel;
    struct warnings *warnings;
    struct text_order *text_order;            /* optional */
    enum fault least_refused;                 /* as the plan's */
    bool warns_of_faults;                     /* in values that decide, if they are not refused */
    struct source *input, *right, **operands; /* those that the step has */
    struct spill *spill;                      /* from the first runner_drain() on */
    struct slicer slicer;                     /* for the batches that it computes on */
    struct buffer key, row;                   /* to pack into */
};

/* A runner starts as `size` zeroed bytes, with its first member filled in. */
struct runner_kind {
    struct source_methods methods;
    /* Optional: the methods with next_raw(), for an input that has no compute(). */
    struct source_methods in_halves;
    size_t size;
};

extern const struct runner_kind rows_runner, numbers_runner, filter_runner, project_runner,
    limit_runner, join_runner, group_runner, sort_runner, explode_runner, set_runner;

/*
 * The next batch of one of its sources, unless the query is cancelled. If there is a compute(),
 * that has run on it with the runner as its context, and it may be a slice of what the source gave.
 */
bool runner_pull(struct runner *runner, struct source *from, slice_function *compute,
                 struct batch **out, struct lade_error *err);
/*
 * Opens the runner's spill, hands each such batch of that source to take(), and frees it. The
 * source is then closed and set to NULL, so that the spills of a chain of steps do not add up.
 */
bool runner_drain(struct runner *runner, struct source **from, slice_function *compute,
                  bool (*take)(struct runner *, struct batch *, struct lade_error *),
                  struct lade_error *err);
/* Ends what struct runner holds, and frees the whole. */
void runner_close(struct source *source);

/* Fails the query: the term's value `what`, as in "is out of range". */
bool term_refuse(const struct term *term, const char *what, struct lade_error *err);
/*
 * For values that decide which rows there are, or in what order. No column may be left to carry
 * their faults, so a strict query fails at one, and any other may warn. It looks at all rows, or
 * at those that are `wanted`.
 */
bool runner_check_strictly(const struct runner *runner, const struct term *term,
                           const struct column *values, const bool *wanted, struct lade_error *err);
/* For a slice_function. The column lives in the batch's arena. A fatal fault fails. */
bool term_evaluate(const struct term *term, struct batch *batch, struct column *out,
                   struct lade_error *err);
/* *out tells, for each row, whether all the step's terms are true. */
bool runner_test(const struct runner *runner, struct batch *batch, bool **out,
                 struct lade_error *err);

/* A batch that is filled a row at a time. Its `rows` is the room that it has. */
struct filling {
    struct batch *batch;
    size_t rows, size_when_empty;
};

struct filling filling_start(const struct fields *columns);
/* Long values fill it early. */
bool filling_has_room(const struct filling *filling);
/* Gives *out the batch, or NULL if it has no rows or `ok` is false. Returns `ok`. */
bool filling_finish(struct filling *filling, bool ok, struct batch **out);
#endif

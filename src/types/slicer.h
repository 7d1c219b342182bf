/*
 * Computes over batches in bounded memory and time. A batch is first tried whole, under a budget.
 * If that is spent, the result is dropped and the rows are tried in smaller slices, down to one.
 */
#ifndef LADE_SLICER_H
#define LADE_SLICER_H
#include "base/budget.h"
#include "types/source.h"

/*
 * It may run again for the same rows, so it must be safe to drop the slice with all that it did.
 * `first` is the index of the slice's first row in the whole batch.
 */
typedef bool slice_function(void *context, struct batch *slice, size_t first,
                            struct lade_error *err);

struct slicer {
    const struct cancel *cancel;
    slice_function *compute;
    /* Optional: called before a row that needs more memory than a batch may take. */
    bool (*before_large_row)(void *context, struct lade_error *err);
    void *context;
    uint64_t large_line; /* set when a row has needed too much, if it has an origin */
    /* The rest is private, and starts zeroed. */
    struct batch *whole;
    size_t next_row, next_reject;
    size_t most_rows; /* 0 for no limit */
    unsigned successes;
};

/* Takes over the batch. The one before it must have been used up. */
void slicer_take(struct slicer *slicer, struct batch *whole);
/* The next computed slice, which the caller frees. *out is NULL once the batch is used up. */
bool slicer_next(struct slicer *slicer, struct batch **out, struct lade_error *err);
/* The same, taking batches from the source as they are needed. *out is NULL at its end. */
bool slicer_pull(struct slicer *slicer, struct source *source, struct batch **out,
                 struct lade_error *err);
/* Drops the rest of the batch. */
void slicer_clear(struct slicer *slicer);

/* For a function that leaves its results outside the slices. It borrows the batch. */
bool compute_in_slices(struct batch *batch, const struct cancel *cancel, slice_function *compute,
                       void *context, struct lade_error *err);
#endif

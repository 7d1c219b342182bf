/* What `lade check` shows of the rows that a clause would write: the first few, and their range. */
#ifndef LADE_PREVIEW_H
#define LADE_PREVIEW_H
#include "plan/load_plan.h"

#define PREVIEW_ROWS 5

struct column_range {
    uint64_t nulls;
    /* Of text, lengths in bytes; of a list, in items. Both are NULL while all values are. */
    struct value least, most;
};

struct clause_preview {
    const struct clause_plan *clause;
    struct column_range *ranges; /* for each column that it writes */
    struct names cells;          /* of the first rows, as text cut short; NULL is NULL */
};

/* The type of a column's `least` and `most`. */
const struct type *range_type(const struct type *type);
/* For each of the batch's columns, in its arena. Thread-safe. */
struct column_range *preview_measure(struct batch *batch);
void preview_add(struct clause_preview *preview, const struct batch *batch,
                 const struct column_range *ranges, struct arena *arena);
#endif

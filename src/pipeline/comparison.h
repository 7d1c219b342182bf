/* A sink that writes nothing: it finds how its rows differ from those that the table holds. */
#ifndef LADE_COMPARISON_H
#define LADE_COMPARISON_H
#include "pipeline/account.h"
#include "pipeline/spool.h"
#include "pipeline/stale_rows.h"

/* It starts zeroed. */
struct difference {
    struct change_counts counts;
    uint64_t stored_rows;
    uint64_t outranked; /* by a later row with the same key; they are among the unchanged */
    struct spool *rows; /* those to insert or update, in their order; NULL if there are none */
    struct stale_rows stale;
};

struct comparison_request {
    const struct clause_plan *clause;
    struct target *target;
    const struct table_def *stored; /* the table as it is now; NULL if it is known to be empty */
    const struct zone *zone;        /* in which its ALTER will convert, if it has one */
    const struct cancel *cancel;
    unsigned threads;
};

/* *difference is complete once the sink has finished. The table must be held alone. */
bool comparison_open(const struct comparison_request *request, struct difference *difference,
                     struct sink **out, struct lade_error *err);
void difference_free(struct difference *difference);
#endif

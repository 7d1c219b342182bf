/*
 * Threads that drain a feed's pieces side by side, and hand the batches over in the feed's order.
 * They run ahead of the consumer by a bounded number of bytes.
 */
#ifndef LADE_WORKERS_H
#define LADE_WORKERS_H
#include "feed/feed.h"

struct workers;

/*
 * Runs on a worker for each batch, under a budget. What it returns travels with the batch. If the
 * budget is spent, both are dropped, and it runs again for slices of the same rows.
 */
typedef void *work_function(const void *context, const struct input *input, struct batch *batch);

struct delivery {
    const struct input *input; /* set for each piece, also one without batches */
    struct batch *batch;       /* or NULL; the consumer frees it */
    void *result;              /* of the work function */
    bool is_end;
};

/* Borrows the feed. */
bool workers_start(struct feed *feed, unsigned threads, work_function *work, const void *context,
                   struct workers **out, struct lade_error *err);
/*
 * It waits only briefly, so the delivery may be empty. Of several failures it gives the first in
 * the feed's order, after all that came before it.
 */
bool workers_next(struct workers *workers, struct delivery *out, struct lade_error *err);
/* Stops the feed, and drops what was not delivered. */
void workers_stop(struct workers *workers);
#endif

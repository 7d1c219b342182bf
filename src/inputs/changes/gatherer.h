/*
 * A thread that reads a log while the batch before is written. It hands over whole transactions,
 * and keeps the source from giving up on a target that is slow.
 */
#ifndef LADE_GATHERER_H
#define LADE_GATHERER_H
#include "inputs/changes/fold.h"

/* What it points to outlives the gatherer. With a snapshot, the one batch ends where that does. */
struct gatherer_settings {
    struct target *source;
    const struct log_request *request;
    const struct change_rule *rules;
    int64_t spacing_micros; /* the least between two batches, unless one is full */
    int64_t idle_micros;    /* and before one that only moves the position */
    const struct cancel *cancel;
};

struct gatherer;

bool gatherer_start(const struct gatherer_settings *settings, struct gatherer **out,
                    struct lade_error *err);
/* Waits a moment. The caller frees the batch, before it stops the gatherer. NULL if none is due. */
bool gatherer_take(struct gatherer *gatherer, struct change_set **out, struct lade_error *err);
/* The target has committed this position. */
void gatherer_acknowledge(struct gatherer *gatherer, const char *position);
/* Only for decode(). */
const struct log_reader *gatherer_reader(const struct gatherer *gatherer);
/*
 * When the source committed the earliest transaction that is yet to be handed over, or else the
 * latest that was read. It is 0 if the log has been read to its end, and -1 if it is not known.
 */
int64_t gatherer_behind_since(const struct gatherer *gatherer);
void gatherer_stop(struct gatherer *gatherer);
#endif

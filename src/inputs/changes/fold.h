/*
 * Folds the changes of each key into one, in the order of the log. What does not fit in memory is
 * sorted on disk, so there may be any number. Not thread-safe.
 */
#ifndef LADE_FOLD_H
#define LADE_FOLD_H
#include "inputs/changes/change_set.h"

/* How a table's changes become rows. Each array has a flag for each column that is read. */
struct change_rule {
    enum {
        FOLD_BY_KEY,
        FOLD_BY_ROW,  /* equal rows are counted, and an update is a delete and an insert */
        FOLD_NOTHING, /* for a stream: each change is a row */
    } folding;
    const bool *is_key;        /* by which the log tells rows apart */
    const bool *is_kept;       /* in the row of a delete; for a stream, in every row */
    bool replaces_rows;        /* an updated row is deleted and inserted again */
    bool may_have_keys;        /* its changes are replayed on a copy, which may have seen them */
    bool needs_exact_snapshot; /* since its changes cannot be replayed */
    bool skips_deletes;        /* for a stream */
};

struct fold;

/* There is a rule for each of the request's tables, and both outlive the fold. */
struct fold *fold_new(const struct log_request *request, const struct change_rule *rules);
/* Takes an event that is about a table. If its rows cannot be told, it notes a gap in the set. */
bool fold_add(struct fold *fold, const struct log_event *event, struct change_set *set,
              struct lade_error *err);
/* Whether it had better be drained than take more. */
bool fold_is_full(const struct fold *fold);
/* Moves the folded changes into the set, and starts afresh. It checks the token often. */
bool fold_drain(struct fold *fold, struct change_set *set, const struct cancel *cancel,
                struct lade_error *err);
void fold_free(struct fold *fold);
#endif

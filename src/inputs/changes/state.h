/*
 * What a capture keeps in its target: two positions of the database, each a JSON object of strings.
 * The first moves with every commit, by compare-and-set. The second lists the tables, and seldom
 * does.
 */
#ifndef LADE_CAPTURE_STATE_H
#define LADE_CAPTURE_STATE_H
#include "targets/target.h"

/* A copy of it may be changed and written, and shares the arena. Absent strings are NULL. */
struct capture_state {
    struct arena arena;
    const char *name;
    struct text stored, stored_tables; /* as the target has them */

    const char *id;       /* of the subscription. It is stored before the source keeps anything */
    const char *position; /* in the log */
    const char *label;    /* of the latest batch, if the next is to forget it */
    int64_t wants_copy;   /* without a position: whatever the "offset" is */
    int64_t edits;        /* makes a change that is to stop others where nothing else differs */
    int64_t batches, rows, bytes, altered, source_time, committed_at;
    /* The tables that are true at the position, each with the version that it is true of. */
    struct properties tables;
};

/* Its arena is made afresh. A capture that is not there has only its name. */
bool state_read(struct capture_state *state, struct target *target, struct lade_error *err);
/* Fails, with an error that is transient, if the target no longer has it as it was read. */
bool state_check(const struct capture_state *state, struct target *target, struct lade_error *err);
/* The same, and keeps others from changing it until the transaction ends. */
bool state_claim(const struct capture_state *state, struct txn *txn, struct lade_error *err);
/* After a claim. One without an id is forgotten. */
bool state_write(const struct capture_state *state, struct txn *txn, struct lade_error *err);
/* After the commit of that write. The state then borrows from nothing. */
void state_settle(struct capture_state *state);
/* All three, in a transaction of their own. After a failure it must be read again. */
bool state_commit(struct capture_state *state, struct target *target, const struct cancel *cancel,
                  struct lade_error *err);
#endif

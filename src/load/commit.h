/* The one way in which a label and its rows reach a target. */
#ifndef LADE_COMMIT_H
#define LADE_COMMIT_H
#include "targets/target.h"

/* A label, and all that commits with it. First member of each kind of commit. */
struct commit {
    struct label_record label;
    /* Optional: takes the locks that must come before the label's. */
    bool (*hold)(struct commit *commit, struct txn *txn, struct lade_error *err);
    /* Does the work, and brings the label's counts and time up to date. */
    bool (*write)(struct commit *commit, struct txn *txn, struct lade_error *err);
    const struct cancel *cancel; /* optional: it may stop the commit until the last moment */
    bool is_needless;            /* either step sets it if it finds nothing to do */
    bool is_trial;               /* it is rolled back, to learn whether the target would take it */
    struct commit *next;         /* of a group, which shares the transaction */
};

enum commit_outcome {
    COMMIT_DONE,
    COMMIT_SKIPPED, /* it was needless or a trial, and the target is as it was */
    COMMIT_FAILED,  /* the target is as it was */
    COMMIT_IN_DOUBT /* the target reported a failure, but may have committed all the same */
};

/* `waits` ends a wait for the target. The last two outcomes set *err. */
enum commit_outcome commit_run(struct target *target, struct commit *first,
                               const struct cancel *waits, struct lade_error *err);
#endif

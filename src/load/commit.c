#include "load/commit.h"

#include <assert.h>

static enum commit_outcome write_and_commit(struct txn *txn, struct commit *first,
                                            struct lade_error *err)
{
    for (struct commit *commit = first; commit; commit = commit->next) {
        if (commit->hold && !commit->hold(commit, txn, err))
            return COMMIT_FAILED;
        if (commit->is_needless)
            break;

        /* The label comes before any row, so that of two loads under it one fails at once. */
        assert(commit->label.label && commit->label.attempt);
        if (!txn->target->records->claim_label(txn, &commit->label, err))
            return COMMIT_FAILED;
        if (!commit->write(commit, txn, err))
            return COMMIT_FAILED;
        if (commit->is_needless)
            break;
        if (!txn->target->records->finish_label(txn, &commit->label, err))
            return COMMIT_FAILED;
        if (commit->cancel && !cancel_check(commit->cancel, err))
            return COMMIT_FAILED;
    }

    for (const struct commit *commit = first; commit; commit = commit->next) {
        if (!commit->is_needless && !commit->is_trial)
            continue;
        /* A rollback would take the rest of a group with it. */
        assert(!first->next);
        return COMMIT_SKIPPED;
    }
    return txn->methods->commit(txn, err) ? COMMIT_DONE : COMMIT_IN_DOUBT;
}

enum commit_outcome commit_run(struct target *target, struct commit *first,
                               const struct cancel *waits, struct lade_error *err)
{
    struct txn *txn = NULL;
    enum commit_outcome outcome = COMMIT_FAILED;

    if (target->methods->begin(target, waits, &txn, err))
        outcome = write_and_commit(txn, first, err);
    txn_close(txn);
    return outcome;
}

/*
 * Small loads that come at the same time commit together. Each checks its rows on its own thread
 * first, so that little can go wrong in the shared transaction. If something does, each goes alone.
 */
#include "base/group_commit.h"
#include "load/running.h"

struct share {
    struct commit_request base;
    struct load *load;
    struct spool *spool;
    enum { SHARE_COMMITTED, SHARE_IN_DOUBT, SHARE_SPOILT } outcome;
    struct lade_error *err;
    bool was_grouped;
};

static void commit_all(struct commit_request *first)
{
    struct load *leader = ((struct share *)first)->load;
    struct txn *txn = NULL;
    struct lade_error err;
    bool ready = leader->target->methods->begin(leader->target, &leader->cancel, &txn, &err);

    for (struct commit_request *request = first; ready && request; request = request->next)
        ready = load_write_spool(((struct share *)request)->load, txn,
                                 ((struct share *)request)->spool, &err);
    bool committed = ready && txn->methods->commit(txn, &err);

    txn_close(txn);
    for (struct commit_request *request = first; request; request = request->next) {
        struct share *share = (struct share *)request;

        share->outcome = committed ? SHARE_COMMITTED : ready ? SHARE_IN_DOUBT : SHARE_SPOILT;
        share->was_grouped = first->next != NULL;
        if (!committed)
            *share->err = err;
    }
}

bool load_share_commit(struct load *load, struct lade_error *err)
{
    const char *folder = home_path(load->home, &load->arena, "spool");
    struct share share = { { arena_printf(&load->arena, "%s/%s", folder, load->plan->database),
                             .run_all = commit_all },
                           load,
                           .outcome = SHARE_SPOILT,
                           .err = err };

    if (spool_create(&load->plan->clauses.items->write, folder, NULL, &share.spool, err) &&
        load_fill_spool(load, share.spool, err) && reject_log_sync(&load->rejects, err)) {
        load_show_progress(load, "waiting for the target");
        group_commit_join(&share.base);
    }
    spool_close(share.spool);
    if (share.outcome == SHARE_COMMITTED ||
        (share.outcome == SHARE_IN_DOUBT && load_settle_doubt(load, err)))
        return true;
    load->retry_ungrouped = share.was_grouped && !load->is_in_doubt;
    return false;
}

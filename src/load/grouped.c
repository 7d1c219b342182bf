/*
 * Small loads that come at the same time commit together. Each checks its rows on its own thread
 * first, so that little can go wrong in the shared transaction. If something does, each goes alone.
 * That is also how one of them is stopped.
 */
#include "base/group_commit.h"
#include "load/running.h"

struct member {
    struct commit_request base;
    struct load_commit commit;
    enum commit_outcome outcome;
    struct lade_error *err;
    bool was_grouped;
};

static struct member *next_member(const struct member *member)
{
    return (struct member *)member->base.next;
}

static void commit_group(struct commit_request *request, const struct cancel *any)
{
    struct member *first = (struct member *)request;
    struct load *leader = first->commit.load;
    struct lade_error err;

    for (struct member *member = first; next_member(member); member = next_member(member))
        member->commit.base.next = &next_member(member)->commit.base;
    enum commit_outcome outcome = commit_run(leader->target, &first->commit.base, any, &err);

    for (struct member *member = first; member; member = next_member(member)) {
        member->outcome = outcome;
        member->was_grouped = next_member(first) != NULL;
        if (outcome != COMMIT_DONE)
            *member->err = err;
    }
}

static bool join_group(struct load *load, struct spool *spool, const char *place,
                       struct lade_error *err)
{
    struct member member = { .base = { place, commit_group, .cancel = &load->cancel },
                             .commit = load_commit_of(load, spool),
                             .err = err };

    load_show_progress(load, "waiting for the target");
    if (!group_commit_join(&member.base, err))
        return false;
    if (member.outcome == COMMIT_DONE)
        return true;
    if (member.outcome == COMMIT_IN_DOUBT && load_settle_doubt(load))
        return true;
    if (!member.was_grouped || load->summary.is_in_doubt)
        return false;
    /* The fault may have been another member's. */
    load->retry_ungrouped = cancel_check(&load->cancel, err);
    return false;
}

bool load_commit_grouped(struct load *load, struct lade_error *err)
{
    const char *folder = home_path(load->home, &load->arena, "spool");
    const char *place = arena_printf(&load->arena, "%s/%s", folder, load->plan->database);
    struct spool *spool = NULL;
    bool ok = spool_create(&load->plan->clauses.items->write, folder, NULL, &spool, err);

    if (ok)
        ok = load_fill_spool(load, spool, err);
    if (ok)
        ok = reject_log_sync(&load->rejects, err);
    if (ok)
        ok = join_group(load, spool, place, err);
    spool_close(spool);
    return ok;
}

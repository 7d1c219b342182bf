/* The totals and the streaming jobs, for /metrics. */
#include "load/recovery.h"
#include "session/statements.h"

static void count_open(struct totals *totals, const struct history_entry *load, struct arena *arena)
{
    const char *state = load_state_name(load->state);

    for (size_t i = 0; i < totals->count; i++) {
        if (strcmp(totals->items[i].state, state) == 0 &&
            strcmp(totals->items[i].database, load->database) == 0) {
            totals->items[i].loads++;
            return;
        }
    }
    *LIST_PUSH(arena, totals) =
        (struct total){ .database = load->database, .state = state, .loads = 1 };
}

bool session_list_totals(struct session *session, struct arena *arena, struct totals *out,
                         struct lade_error *err)
{
    struct history_entries open = { 0 };
    const struct rights *rights;
    struct totals all;

    *out = (struct totals){ 0 };
    recover_orphans_briefly(session->catalog, NULL, &session->cancel);
    if (!rights_read(session->home, session->settings->user, arena, &rights, err) ||
        !home_list_totals(session->home, arena, &all, err) ||
        !history_list(session->home, &(struct history_search){ .among = OPEN_LOADS }, arena, &open,
                      err))
        return false;
    for (size_t i = 0; i < open.count; i++)
        count_open(&all, open.items + i, arena);
    for (size_t i = 0; i < all.count; i++)
        if (rights_hold(rights, PRIVILEGE_SELECT | PRIVILEGE_LOAD, all.items[i].database, NULL))
            *LIST_PUSH(arena, out) = all.items[i];
    return true;
}

bool session_list_streaming_jobs(struct session *session, struct arena *arena,
                                 struct streaming_jobs *out, struct lade_error *err)
{
    const struct rights *rights;
    struct streaming_jobs all;

    *out = (struct streaming_jobs){ 0 };
    if (!rights_read(session->home, session->settings->user, arena, &rights, err) ||
        !home_list_streaming_jobs(session->home, 0, arena, &all, err))
        return false;
    for (struct streaming_job *job = all.items; all.count--; job++) {
        if (!rights_own(rights, job->job.user) &&
            !rights_hold(rights, PRIVILEGE_SELECT | PRIVILEGE_LOAD, job->database, NULL))
            continue;
        job->progress.lag = streaming_job_lag(session->home, job);
        job->status.state = runner_state_now(session->home, &job->status);
        *LIST_PUSH(arena, out) = *job;
    }
    return true;
}

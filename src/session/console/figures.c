/* The figures of jobs and streams, for /metrics. */
#include "session/console/view.h"

static bool list_figures(const struct view *view, struct job_figures_list *out,
                         struct lade_error *err)
{
    struct seen_streams streams;
    struct seen_jobs jobs;

    if (!view_list_jobs(view, &jobs, err) || !view_list_streams(view, &streams, err))
        return false;
    for (const struct seen_job *seen = jobs.items; jobs.count--; seen++) {
        const char *database = seen->body.steps.count ? seen->body.steps.items->database : NULL;

        *LIST_PUSH(view->arena, out) =
            (struct job_figures){ .kind = "scheduled",
                                  .name = seen->job.name,
                                  .database = database ? database : "",
                                  .is_paused = seen->job.is_paused,
                                  .succeeded_at = seen->job.succeeded_at,
                                  .rejects = seen->job.filtered,
                                  .failures_in_a_row = seen->failures_in_a_row,
                                  .lag_seconds = seen->late_seconds,
                                  .lag_messages = -1 };
    }
    for (const struct seen_stream *seen = streams.items; streams.count--; seen++)
        *LIST_PUSH(view->arena, out) = (struct job_figures){
            .kind = seen->kind,
            .name = seen->name,
            .database = seen->database,
            .is_paused = seen->status.state == RUNNER_PAUSED,
            .succeeded_at = seen->succeeded_at,
            .rejects = seen->filtered,
            .failures_in_a_row = MAX(seen->status.faults, seen->status.state == RUNNER_CANCELLED),
            .lag_seconds =
                seen->streaming ? streaming_job_lag(view->home, seen->streaming).seconds : -1,
            .lag_messages = seen->lag_messages
        };
    return true;
}

bool session_list_job_figures(struct session *session, struct arena *arena,
                              struct job_figures_list *out, struct lade_error *err)
{
    struct call call;

    *out = (struct job_figures_list){ 0 };
    if (!call_start(&call, session, NULL, "/", err))
        return call_end(&call, false);
    struct view view = view_start(&call.command, NULL);

    view.arena = arena;
    return call_end(&call, list_figures(&view, out, err));
}

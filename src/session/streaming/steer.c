/* Runs, pauses and resumes streaming jobs. */
#include "jobs/streaming/claim.h"
#include "jobs/supervision.h"
#include "session/streaming/definition.h"

bool session_run_streaming_job(const struct session_settings *settings, int64_t id,
                               struct lade_error *err)
{
    const struct streaming_client client = streaming_client_for(settings);
    struct home *home = NULL;
    bool ok = home_open(settings->home, HOME_EXISTING, &home, err) &&
              streaming_work(home, id, &client, err);

    home_close(home);
    return ok;
}

static bool check_steerable(const struct streaming_job *job, struct lade_error *err)
{
    if (job->is_created && job->status.state != RUNNER_FINISHED)
        return true;
    error_set(err, ERROR_REFUSED, "job \"%s\" %s", job->job.name,
              job->is_created ? "has finished" : "has not been created whole");
    return error_hint(err, "Drop it, and create it again.");
}

static bool pause_job(struct streaming_job *job, void *context, struct lade_error *err)
{
    const struct planner *planner = context;
    const char *user = identity_name(planner->user, planner->arena);

    if (!check_steerable(job, err))
        return false;
    streaming_pause(job, arena_printf(planner->arena, "paused by user %s", user));
    return true;
}

static bool resume_job(struct streaming_job *job, void *context, struct lade_error *err)
{
    const struct home *home = catalog_home(((struct planner *)context)->catalog);

    if (!check_steerable(job, err))
        return false;
    if (job->status.state != RUNNER_PAUSED)
        return true;
    runner_enter_state(&job->status, RUNNER_PENDING, NULL);
    job->status.faults = 0;
    /* The new runner need not wait for a measurement. */
    return home_is_dry_run(home) || !job->status.attempt ||
           lease_cancel(home, job->status.attempt, err);
}

bool command_steer_streaming_job(const struct command *command, int64_t id, struct lade_error *err)
{
    const bool pauses = command->statement->kind == STATEMENT_PAUSE_JOB;
    struct home *home = command->session->home;
    struct planner planner = *command->planner;
    struct streaming_job job;

    if (!home_change_streaming_job(home, id, pauses ? pause_job : resume_job, &planner,
                                   planner.arena, &job, err))
        return false;
    return !pauses || runner_stop(home, &job.status, planner.cancel, err);
}

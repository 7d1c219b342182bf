#include "base/budget.h"
#include "base/clock.h"
#include "home/settings.h"
#include "jobs/streaming/running.h"
#include "jobs/supervision.h"

#define MEASURE_MICROS (10 * MICROS_PER_SECOND)

const char *streaming_describe_failure(const struct lade_error *failure, struct arena *arena)
{
    struct buffer text = { 0 };

    buffer_add_string(&text, failure->cause);
    if (failure->place[0])
        buffer_printf(&text, " (%s)", failure->place);
    if (failure->hint[0])
        buffer_printf(&text, ". %s", failure->hint);
    if (failure->excerpt[0])
        buffer_printf(&text, "\n%s", failure->excerpt);
    return buffer_finish(&text, arena).bytes;
}

struct ending {
    struct streaming_run *run;
    const struct lade_error *failure; /* NULL if the job has finished */
    bool was_stopped;                 /* by a statement, or with its server */
    bool has_paused;                  /* by this failure */
};

static bool end_last_task(const struct ending *ending, struct lade_error *err)
{
    struct streaming_run *run = ending->run;

    if (!ending->failure || ending->was_stopped)
        return !run->has_task ||
               run_end_task(run, ending->failure ? TASK_CANCELED : TASK_SUCCESS, NULL, NULL, err);
    /* A failure between two batches counts as a task too. */
    if (!run->has_task && !run_begin_task(run, err))
        return false;
    return run_end_task(run, TASK_FAILED, NULL, ending->failure->cause, err);
}

static bool store_end(struct streaming_job *stored, void *context, struct lade_error *err)
{
    struct ending *ending = context;
    struct streaming_run *run = ending->run;
    struct runner_status *status = &stored->status;

    if (!end_last_task(ending, err))
        return false;
    stored->progress = run->progress;
    stored->progress.activity = NULL;
    stored->progress.measured_at = stored->measures_at = 0;
    if (run->is_healthy)
        status->faults = 0;
    if (!runner_is_current(status, run->job.status.attempt))
        return true;

    ending->has_paused = ending->failure && !ending->was_stopped;
    if (ending->has_paused)
        runner_pause(status, ending->failure,
                     streaming_describe_failure(ending->failure, &run->arena));
    else
        runner_enter_state(status, ending->failure ? RUNNER_PENDING : RUNNER_FINISHED, NULL);
    return true;
}

/* `ok` says whether the job has finished. Otherwise *err says why it has not. */
static bool conclude(struct streaming_run *run, bool ok, struct lade_error *err)
{
    const struct load_settings *loads = &run->client->loads;
    const struct job *job = &run->job.job;
    struct ending ending = { run, .failure = ok ? NULL : err };
    struct streaming_job now;
    struct lade_error trouble;

    ending.was_stopped = !ok && !cancel_check(&run->cancel, &trouble);
    bool is_recorded = home_change_streaming_job(run->home, job->id, store_end, &ending,
                                                 &run->arena, &now, &trouble);

    if (is_recorded && ending.has_paused)
        is_recorded = runner_notify(run->home, job->name, &job->properties, &now.status, err,
                                    loads->cancel, &trouble);
    if (!is_recorded)
        loads->on_failure(loads->context, &trouble);
    return ok || ending.was_stopped || error_add_place(err, "job \"%s\"", job->name);
}

static bool prepare(struct streaming_run *run, struct lade_error *err)
{
    struct home_settings settings;

    run->progress = run->job.progress;
    run->has_faults = run->job.status.faults > 0;
    if (!home_read_settings(run->home, &run->arena, &settings, err))
        return false;
    run->cancel.patience = MAX(settings.lock_wait_timeout * MICROS_PER_SECOND, 1);
    budget_set_row_memory((size_t)settings.max_row_memory);
    return script_find(run->home, run->job.job.script, &run->arena, &run->script, err);
}

/* A statement may have changed the job's state since the scheduler claimed it. */
static bool work(struct streaming_run *run, struct lade_error *err)
{
    const bool reads_files = run->job.kind == STREAMING_FILES;

    if (run->job.status.state == RUNNER_RUNNING)
        return conclude(run, prepare(run, err) && (reads_files ? run_files : run_capture)(run, err),
                        err);
    if (run->job.status.state != RUNNER_PAUSED || reads_files)
        return true;
    /* The scheduler ends a worker that outlasts it. */
    run->cancel.deadline = *run->cancel.shown_deadline = clock_steady() + MEASURE_MICROS;
    return prepare(run, err) && run_measure(run, err);
}

bool streaming_work(struct home *home, int64_t id, const struct streaming_client *client,
                    struct lade_error *err)
{
    struct streaming_run run = { .home = home,
                                 .client = client,
                                 .cancel.parent = client->loads.cancel };
    bool ok = home_find_streaming_job(home, id, &run.arena, &run.job, err) &&
              runner_inherit_lease(home, &run.job.status, &run.cancel, &run.lease, err);

    home_heed(home, &run.cancel);
    ok = ok && work(&run, err);
    home_heed(home, NULL);
    lease_release(run.lease);
    arena_free(&run.progress_arena);
    arena_free(&run.arena);
    return ok;
}

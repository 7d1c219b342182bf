/* What a runner does whatever it reads: plan, and tell the home how it gets on. */
#include <assert.h>

#include "base/clock.h"
#include "jobs/streaming/running.h"
#include "jobs/supervision.h"

bool round_begin(struct streaming_run *run, struct streaming_round *round, struct lade_error *err)
{
    *round = (struct streaming_round){ .loads = run->client->loads };
    round->loads.catalog = catalog_open(run->home);
    round->loads.cancel = &run->cancel;
    round->loads.job = arena_string(&round->arena, run->job.job.name);

    const struct planner base = { &round->arena, round->loads.catalog, .cancel = &run->cancel,
                                  .threads = round->loads.threads };

    return streaming_plan(&base, &run->job, &run->script, &round->plan, err);
}

bool round_end(struct streaming_round *round, bool ok)
{
    catalog_close(round->loads.catalog);
    arena_free(&round->arena);
    return ok;
}

static bool is_same_string(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool looks_alike(const struct streaming_progress *a, const struct streaming_progress *b)
{
    return is_same_string(a->position, b->position) && is_same_string(a->end, b->end) &&
           is_same_string(a->activity, b->activity) && a->committed_at == b->committed_at &&
           a->rows == b->rows && a->files == b->files && a->lag.bytes == b->lag.bytes &&
           a->lag.seconds == b->lag.seconds && a->lag.kept_bytes == b->lag.kept_bytes;
}

void run_note_progress(struct streaming_run *run, const struct streaming_progress *progress)
{
    struct streaming_progress copy = *progress;
    struct arena arena = { 0 };

    copy.position = arena_string(&arena, progress->position);
    copy.end = arena_string(&arena, progress->end);
    copy.activity = arena_string(&arena, progress->activity);
    copy.measured_at = clock_now();
    run->is_unstored |= !run->progress.measured_at || !looks_alike(&run->progress, &copy);
    arena_free(&run->progress_arena);
    run->progress_arena = arena;
    run->progress = copy;
    lease_activity(run->lease)->progressed_at = copy.measured_at;
}

static bool put_progress(struct streaming_job *stored, void *context, struct lade_error *err)
{
    const struct streaming_run *run = context;

    (void)err;
    stored->progress = run->progress;
    if (run->is_healthy)
        stored->status.faults = 0;
    return true;
}

static void note_recovery(struct streaming_run *run)
{
    const struct load_settings *loads = &run->client->loads;
    const struct job *job = &run->job.job;
    struct lade_error trouble;

    run->has_faults = false;
    if (!runner_notify_recovery(run->home, job->name, &job->properties, run->job.status.faults,
                                &run->cancel, &trouble))
        loads->on_failure(loads->context, &trouble);
}

bool run_store_progress(struct streaming_run *run, struct lade_error *err)
{
    struct arena arena = { 0 };

    if (!run->is_unstored && !(run->has_faults && run->is_healthy))
        return true;
    const bool ok =
        home_change_streaming_job(run->home, run->job.job.id, put_progress, run, &arena, NULL, err);

    run->is_unstored = !ok;
    if (ok && run->has_faults && run->is_healthy)
        note_recovery(run);
    arena_free(&arena);
    return ok;
}

bool run_begin_task(struct streaming_run *run, struct lade_error *err)
{
    const struct task task = { .job = run->job.job.id,
                               .script = run->job.job.script,
                               .attempt = run->job.status.attempt };

    assert(!run->has_task);
    run->before_task = run->progress;
    run->has_task = queue_begin_streaming(run->home, &task, err);
    return run->has_task;
}

bool run_end_task(struct streaming_run *run, enum task_state state, const char *label,
                  const char *error, struct lade_error *err)
{
    const struct streaming_progress *before = &run->before_task, *now = &run->progress;
    struct arena arena = { 0 };
    const struct task task = {
        .job = run->job.job.id,
        .state = state,
        .label = label,
        .error = error,
        .statistic = streaming_statistic(MAX(now->rows - before->rows, 0),
                                         MAX(now->bytes - before->bytes, 0),
                                         MAX(now->files - before->files, 0), &arena),
        .position = now->position,
    };

    assert(run->has_task);
    run->has_task = !queue_end_streaming(run->home, &task, err);
    arena_free(&arena);
    return !run->has_task;
}

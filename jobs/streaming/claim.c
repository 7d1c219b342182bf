#include "jobs/streaming/claim.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/label.h"
#include "jobs/streaming/options.h"
#include "jobs/supervision.h"

#define LONGEST_MEASURE_PAUSE_SECONDS 60
/* A job that resumes sooner than this is not held up by a measurement. */
#define SOON_MICROS (5 * MICROS_PER_SECOND)

/* A paused job is when the source's log grows. A longer wait means that the clock has gone back. */
static bool should_measure(const struct home *home, const struct streaming_job *job)
{
    const struct runner_status *status = &job->status;
    const int64_t now = clock_now(), left = job->measures_at - now;

    if (job->kind == STREAMING_FILES || status->state != RUNNER_PAUSED)
        return false;
    if (status->resumes_at && status->resumes_at - now < SOON_MICROS)
        return false;
    if (left > 0 && left <= LONGEST_MEASURE_PAUSE_SECONDS * MICROS_PER_SECOND)
        return false;
    return !runner_is_held(home, status);
}

static bool schedule_measure(struct streaming_job *job, struct lade_error *err)
{
    struct streaming_options options;

    if (!streaming_read_options(job, &options, err))
        return false;
    job->measures_at =
        clock_now() + MIN(options.max_interval, LONGEST_MEASURE_PAUSE_SECONDS) * MICROS_PER_SECOND;
    return true;
}

/* A runner ends its own task, so one that is still there belongs to a runner that died. */
static bool take_lease(struct runner_claim *claim, struct streaming_job *job,
                       struct lade_error *err)
{
    const struct task died = { .job = job->job.id,
                               .state = TASK_FAILED,
                               .error = "its process was killed" };

    return queue_end_streaming(claim->home, &died, err) &&
           runner_take_lease(claim, &job->status, err);
}

static bool take_turn(struct streaming_job *job, void *context, struct lade_error *err)
{
    struct runner_claim *claim = context;

    if (runner_is_due(claim->home, &job->status)) {
        runner_enter_state(&job->status, RUNNER_RUNNING, NULL);
        job->progress.measured_at = 0;
        job->progress.activity = "starting";
        return take_lease(claim, job, err);
    }
    if (!should_measure(claim->home, job))
        return true;
    return schedule_measure(job, err) && take_lease(claim, job, err);
}

bool streaming_claim(struct home *home, int64_t *id, struct lease **lease, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct runner_claim claim = { home, .attempt = label_generate(&arena, "") };
    struct streaming_jobs all;
    bool ok = home_list_streaming_jobs(home, 0, &arena, &all, err);

    *id = 0;
    for (size_t i = 0; ok && !claim.lease && i < all.count; i++) {
        const struct streaming_job *job = &all.items[i];

        if (!runner_is_due(home, &job->status) && !should_measure(home, job))
            continue;
        if (home_change_streaming_job(home, job->job.id, take_turn, &claim, &arena, NULL, err))
            *id = claim.lease ? job->job.id : 0;
        else
            ok = !claim.lease && err->code == ERROR_NOT_FOUND;
    }
    if (*id)
        *lease = claim.lease;
    else
        lease_release(claim.lease);
    arena_free(&arena);
    return ok;
}

void streaming_pause(struct streaming_job *job, const char *reason)
{
    if (job->status.state >= RUNNER_PAUSED && !job->status.resumes_at)
        return;
    runner_enter_state(&job->status, RUNNER_PAUSED, reason);
    job->progress.measured_at = job->measures_at = 0;
}

struct hold {
    struct runner_claim claim;
    const char *reason;
};

static bool try_to_hold(struct streaming_job *job, void *context, struct lade_error *err)
{
    struct hold *hold = context;
    const struct home *home = hold->claim.home;

    if (hold->reason) {
        streaming_pause(job, hold->reason);
    } else if (job->status.state != RUNNER_PAUSED) {
        error_set(err, ERROR_REFUSED, "job \"%s\" is %s, and only a PAUSED one can be changed",
                  job->job.name, streaming_state_name(runner_state_now(home, &job->status)));
        return error_hint(err, job->status.state == RUNNER_FINISHED ? "Drop it, and create another."
                                                                    : "PAUSE JOB first.");
    }
    if (home_is_dry_run(home) || runner_is_held(home, &job->status))
        return true;
    return take_lease(&hold->claim, job, err);
}

bool streaming_hold(struct home *home, struct streaming_job *job, const char *reason,
                    const struct cancel *cancel, struct arena *arena, struct lease **lease,
                    struct lade_error *err)
{
    struct hold hold = { { home, .attempt = label_generate(arena, "") }, reason };

    while (home_change_streaming_job(home, job->job.id, try_to_hold, &hold, arena, job, err)) {
        if (hold.claim.lease || home_is_dry_run(home)) {
            *lease = hold.claim.lease;
            return true;
        }
        if (!runner_stop(home, &job->status, cancel, err))
            return false;
    }
    lease_release(hold.claim.lease);
    return false;
}

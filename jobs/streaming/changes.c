/* Runs and measures a job that captures changes. Each run is one task. */
#include "base/clock.h"
#include "jobs/streaming/running.h"

/* A little under a second, so that no report of a capture's is put off to the next. */
#define STORE_MICROS (800 * MICROS_PER_MILLI)
#define RIGHTS_MICROS (2 * MICROS_PER_SECOND)
/* How long the figures of a runner that has fallen silent are believed. */
#define FRESH_MICROS (15 * MICROS_PER_SECOND)

struct capture_watch {
    struct streaming_run *run;
    const struct streaming_plan *plan;
    int64_t stored_at, rights_read_at; /* on clock_steady() */
    int64_t first_batches;             /* -1 until it is known */
};

static void note_status(struct streaming_run *run, const struct capture_status *status,
                        int64_t fresh_micros)
{
    struct streaming_progress progress = run->progress;

    progress.position = status->position;
    progress.end = status->end;
    progress.activity = status->activity;
    progress.lag =
        (struct streaming_lag){ status->lag_bytes, status->lag_seconds, status->kept_bytes };
    progress.fresh_micros = fresh_micros;
    if (status->source_time > 0)
        progress.source_time = status->source_time;
    if (status->committed_at > 0)
        progress.committed_at = status->committed_at;
    if (status->rows >= 0)
        progress.rows = status->rows;
    if (status->bytes >= 0)
        progress.bytes = status->bytes;
    run_note_progress(run, &progress);
}

/* A runner that is stopped starts again, and then has the new login. */
static bool stop_if_outdated(const struct streaming_run *run, const struct catalog *catalog,
                             struct lade_error *err)
{
    return !catalog_is_outdated(catalog) || lease_cancel(run->home, run->job.status.attempt, err);
}

/* A run may last for months, and neither a REVOKE nor a new password must wait for its end. */
static bool check_rights_again(struct capture_watch *watch, struct lade_error *err)
{
    const struct rights *rights;
    struct arena arena = { 0 };

    if (clock_steady() - watch->rights_read_at < RIGHTS_MICROS)
        return true;
    watch->rights_read_at = clock_steady();
    const bool ok = rights_read(watch->run->home, watch->run->script.user, &arena, &rights, err) &&
                    streaming_check_rights(watch->plan, rights, err);

    arena_free(&arena);
    return ok && stop_if_outdated(watch->run, watch->plan->planner.catalog, err);
}

static bool take_status(void *context, const struct capture_status *status, struct lade_error *err)
{
    struct capture_watch *watch = context;
    struct streaming_run *run = watch->run;

    note_status(run, status, FRESH_MICROS);
    if (watch->first_batches < 0)
        watch->first_batches = status->batches;
    else if (status->batches > watch->first_batches || (!status->activity && !status->lag_seconds))
        run->is_healthy = true;
    if (!check_rights_again(watch, err))
        return false;
    if (clock_steady() - watch->stored_at < STORE_MICROS)
        return true;
    watch->stored_at = clock_steady();
    return run_store_progress(run, err);
}

static void pass_warning(void *context, const char *warning)
{
    const struct streaming_client *client = ((struct capture_watch *)context)->run->client;

    client->on_warning(client->loads.context, warning);
}

static bool capture(struct streaming_run *run, struct streaming_round *round,
                    struct lade_error *err)
{
    struct streaming_plan *plan = &round->plan;
    struct capture_watch watch = { run, plan, .first_batches = -1 };
    const struct capture_client client = { &round->loads, take_status, pass_warning, &watch };

    if (!streaming_check_rights(plan, plan->planner.rights, err))
        return false;
    if (!streaming_open_source(plan, err))
        return false;
    if (capture_run(&plan->planner, &plan->capture, &client, err))
        return true;
    /* The old login may be what has failed, and then the job need not pause. */
    struct lade_error pauses_after_all;

    stop_if_outdated(run, plan->planner.catalog, &pauses_after_all);
    return false;
}

bool run_capture(struct streaming_run *run, struct lade_error *err)
{
    struct streaming_round round;

    if (!run_begin_task(run, err))
        return false;
    return round_end(&round, round_begin(run, &round, err) && capture(run, &round, err));
}

static bool measure(struct streaming_run *run, struct streaming_plan *plan, struct lade_error *err)
{
    struct capture_status status;

    /* The log grows also when the job's owner has lost a right, or is gone. */
    plan->planner.rights = NULL;
    if (!streaming_open_source(plan, err))
        return false;
    if (!capture_measure(&plan->planner, &plan->capture, &status, err))
        return false;
    note_status(run, &status, MAX(run->job.measures_at - clock_now(), 0) + FRESH_MICROS);
    return true;
}

bool run_measure(struct streaming_run *run, struct lade_error *err)
{
    struct streaming_round round;
    struct lade_error shows_as_unknown;
    const bool is_measured =
        round_begin(run, &round, &shows_as_unknown) && measure(run, &round.plan, &shows_as_unknown);

    round_end(&round, true);
    if (!is_measured)
        run->progress.measured_at = 0;
    run->is_unstored = is_measured || run->job.progress.measured_at;
    return run_store_progress(run, err);
}

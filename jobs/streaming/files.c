/* Runs a job that reads files: lists them again and again. Each batch is one task. */
#include "base/clock.h"
#include "jobs/streaming/running.h"

/* How much longer than its interval a job may take between two looks, and still be believed. */
#define SLACK_MICROS (15 * MICROS_PER_SECOND)

static void add_tally(struct streaming_progress *progress, const struct arrival_tally *tally,
                      struct arena *arena)
{
    if (!tally->files)
        return;
    progress->files += (int64_t)tally->files;
    progress->bytes += (int64_t)tally->bytes;
    progress->rows += (int64_t)tally->rows;
    progress->position = file_offset_print(tally->last_key, arena);
    progress->committed_at = tally->loaded_at;
}

/* The last runner may have died between a commit and telling the home of it. */
static bool recall(struct streaming_run *run, struct streaming_round *round, struct lade_error *err)
{
    struct streaming_progress progress = { .lag = UNKNOWN_LAG, .activity = "listing files" };
    struct arrival_tally tally;

    if (!arrivals_recall(&round->plan.planner, &round->plan.files, &tally, err))
        return false;
    progress.position = file_offset_print(run->job.start_after, &round->arena);
    add_tally(&progress, &tally, &round->arena);
    run_note_progress(run, &progress);
    return true;
}

static bool show_arrivals(struct streaming_run *run, struct streaming_round *round,
                          const struct arrivals *arrivals, const struct arrival_tally *loaded,
                          struct lade_error *err)
{
    struct streaming_progress progress = run->progress;
    const size_t unfinished = arrivals->unfinished;

    add_tally(&progress, loaded, &round->arena);
    progress.end = file_offset_print(arrivals->newest_key, &round->arena);
    progress.lag.bytes = (int64_t)arrivals->waiting_bytes;
    progress.fresh_micros = round->plan.options.max_interval * MICROS_PER_SECOND + SLACK_MICROS;
    progress.activity = arrivals_remain(arrivals) ? "loading files" : NULL;
    if (!progress.activity && unfinished)
        progress.activity = arena_printf(&round->arena, "%zu file%s still being written",
                                         unfinished, unfinished == 1 ? " is" : "s are");
    run_note_progress(run, &progress);
    run->is_healthy |= loaded->files || !arrivals_remain(arrivals);
    return run_store_progress(run, err);
}

static bool load_batch(struct streaming_run *run, struct streaming_round *round,
                       struct arrivals *arrivals, struct lade_error *err)
{
    struct arrival_tally loaded;

    if (!run_begin_task(run, err))
        return false;
    if (!arrivals_load(arrivals, &round->plan.planner, &round->loads, &loaded, err))
        return false;
    if (!show_arrivals(run, round, arrivals, &loaded, err))
        return false;
    if (!loaded.files)
        return run_end_task(run, TASK_CANCELED, NULL, "another load took some of its files", err);
    return run_end_task(run, TASK_SUCCESS, loaded.label, NULL, err);
}

/* Each batch is planned anew, so that it goes by the table and the rights as they are then. */
static bool load_arrivals(struct streaming_run *run, struct arrivals *arrivals,
                          struct lade_error *err)
{
    while (arrivals_remain(arrivals)) {
        struct streaming_round round;
        const bool ok = round_begin(run, &round, err) && load_batch(run, &round, arrivals, err);

        if (!round_end(&round, ok))
            return false;
    }
    return true;
}

enum poll_outcome { POLL_FAILED, POLL_LOADED, POLL_WAITS_FOR_WRITER, POLL_FOUND_NOTHING };

static enum poll_outcome poll_files(struct streaming_run *run, struct lade_error *err)
{
    struct arrivals arrivals = { 0 };
    struct streaming_round round;
    bool ok = round_begin(run, &round, err) &&
              arrivals_list(&round.plan.planner, &round.plan.files, &arrivals, err) &&
              show_arrivals(run, &round, &arrivals, &(struct arrival_tally){ 0 }, err) &&
              load_arrivals(run, &arrivals, err);
    const enum poll_outcome outcome = !ok                   ? POLL_FAILED
                                      : arrivals.taken      ? POLL_LOADED
                                      : arrivals.unfinished ? POLL_WAITS_FOR_WRITER
                                                            : POLL_FOUND_NOTHING;

    for (size_t i = 0; i < arrivals.warnings.count; i++)
        run->client->on_warning(run->client->loads.context, arrivals.warnings.items[i]);
    arrivals_close(&arrivals);
    round_end(&round, ok);
    return outcome;
}

bool run_files(struct streaming_run *run, struct lade_error *err)
{
    struct streaming_round first;
    const bool is_recalled = round_begin(run, &first, err) && recall(run, &first, err);
    const struct streaming_options options = first.plan.options;

    if (!round_end(&first, is_recalled))
        return false;
    for (;;) {
        const enum poll_outcome outcome = poll_files(run, err);

        if (outcome == POLL_FAILED)
            return false;
        if (outcome == POLL_FOUND_NOTHING && options.is_one_time)
            return true;
        /* More may have come during the loads. */
        if (outcome != POLL_LOADED &&
            !cancel_sleep(&run->cancel, options.max_interval * MICROS_PER_SECOND, err))
            return false;
    }
}

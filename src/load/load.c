/* From the check of the label to the last try. A try opens the input, and picks a way to commit. */
#include "load/load.h"

#include <assert.h>
#include <unistd.h>

#include "base/clock.h"
#include "load/checks.h"
#include "load/recovery.h"
#include "load/running.h"
#include "load/two_phase.h"
#include "types/calendar.h"

/* After a deadlock or a restart of the target. The pauses double, and add up to half a minute. */
#define MOST_RESTARTS 7
#define FIRST_PAUSE_MICROS (250 * MICROS_PER_MILLI)

static bool open_input(struct load *load, struct lade_error *err)
{
    const char *rejects = history_file(load->home, &load->entry, REJECTS_SUFFIX, &load->arena);

    assert(!load->feeds[0] && !load->input_state);
    load->account = (struct account){ .on_reject = load->lease ? reject_log_add : NULL,
                                      .context = &load->rejects };
    load->rejects =
        (struct reject_log){ rejects, .most_bytes = load->plan->options.max_reject_bytes };
    load->summary.warnings = (struct names){ 0 };
    load->summary.read_all = false;
    /* An earlier try may have left some. */
    if (load->lease)
        unlink(rejects);
    load_show_progress(load, "listing files");
    return load->plan->input->open(load, err);
}

static void close_input(struct load *load)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        feed_free(load->feeds[i]);
        load->feeds[i] = NULL;
    }
    if (load->input_state && load->plan->input->close)
        load->plan->input->close(load);
    load->input_state = NULL;
    load_release_subqueries(load);
    reject_log_close(&load->rejects);
    account_free(&load->account);
}

static bool may_group(const struct load *load)
{
    const struct input_methods *input = load->plan->input;

    if (load->retry_ungrouped || !(load->target->abilities & ABILITY_GROUP_COMMIT))
        return false;
    return input->may_group && input->may_group(load);
}

static bool try_once(struct load *load, struct lade_error *err)
{
    const struct input_methods *input = load->plan->input;

    if (!open_input(load, err))
        return false;
    if (input->is_empty && input->is_empty(load)) {
        load->summary.found_nothing = true;
        return true;
    }
    if (!load_run_subqueries(load, err))
        return false;
    if (load->summary.is_split)
        return input->load_parts(load, err);
    if (!load_commit_ddl(load, err))
        return false;
    if (load->settings->only_prepares)
        return load_prepare(load, err);
    if (!may_group(load))
        return load_commit_alone(load, err);

    if (load_commit_grouped(load, err))
        return true;
    if (!load->retry_ungrouped)
        return false;
    close_input(load);
    return try_once(load, err);
}

static bool may_try_again(const struct load *load, const struct lade_error *failure)
{
    const struct input_methods *input = load->plan->input;

    if (failure->code != ERROR_ABORTED || load->summary.is_in_doubt)
        return false;
    return !input->can_read_again || input->can_read_again(load);
}

static bool try_until_settled(struct load *load, struct lade_error *err)
{
    for (unsigned restarts = 0; !try_once(load, err); restarts++) {
        if (restarts == MOST_RESTARTS || !may_try_again(load, err))
            return false;
        load_show_progress(load, "pausing before another try");
        if (!cancel_sleep(&load->cancel, FIRST_PAUSE_MICROS << restarts, err))
            return false;
        close_input(load);
    }
    load_commit_indexes(load);
    return true;
}

static void tell_input(struct load *load)
{
    if (load->plan->input->committed && !load->summary.is_dry_run)
        load->plan->input->committed(load);
}

static bool enqueue(struct load *load, struct lade_error *err)
{
    if (!queue_submit(load->home, load->settings->queue_as, &load->entry, err))
        return false;
    load->summary.is_queued = true;
    load->settings->on_end(load->settings->context, &load->summary);
    return true;
}

static bool refuse_label(const struct label_record *record, const struct zone *zone,
                         struct lade_error *err)
{
    struct civil at = civil_of_datetime(zone_to_wall(zone, record->finished_at));

    error_label_used(err, record->label);
    if (label_is_reserved(record))
        return error_hint(err, "A load under it is prepared, and waits for its commit.");
    return error_hint(err,
                      "It finished on %04d-%02d-%02d at %02d:%02d. Choose a new label to load "
                      "again; --skip-loaded passes over a load that is done.",
                      at.year, at.month, at.day, at.hour, at.minute);
}

static bool meet_used_label(struct load *load, const struct label_record *record,
                            struct lade_error *err)
{
    /* The run that used it may have died right after its commit. */
    tell_input(load);
    refuse_label(record, load->plan->environment.zone, err);
    if (!load->settings->skip_loaded || label_is_reserved(record))
        return false;
    if (strcmp(record->digest, load->plan->digest) != 0)
        return error_hint(err, "It finished under another statement, so this one is not skipped. "
                               "Choose a new label.");
    load->account.counts = record->counts;
    load->summary.skipped = load->summary.read_all = true;
    load->settings->on_end(load->settings->context, &load->summary);
    return true;
}

/* The scheduler ends a worker that outlasts it. A load that this one is part of has an earlier one.
 */
static void show_deadline(struct load *load)
{
    const struct cancel *outer = load->settings->cancel;

    while (outer && !outer->shown_deadline)
        outer = outer->parent;
    if (!outer || *outer->shown_deadline)
        return;
    load->shown_deadline = outer->shown_deadline;
    *load->shown_deadline = load->cancel.deadline;
}

static struct load *load_new(const struct load_plan *plan, const struct load_settings *settings)
{
    struct load *load = memory_new(sizeof *load);
    int64_t timeout = plan->options.timeout_seconds * MICROS_PER_SECOND;

    *load = (struct load){ .plan = plan,
                           .settings = settings,
                           .home = catalog_home(settings->catalog),
                           .clock_at_start = clock_steady() };
    load->cancel =
        (struct cancel){ .deadline = load->clock_at_start + timeout - plan->planning_micros,
                         .parent = settings->cancel,
                         .on_wait = load_show_wait,
                         .context = load };
    load->heeded_before = home_heed(load->home, &load->cancel);
    show_deadline(load);
    load->feeds = ARENA_ARRAY(&load->arena, struct feed *, plan->clauses.count);
    load_describe_attempt(load);
    load->summary = (struct load_summary){ .plan = plan,
                                           .account = &load->account,
                                           .is_dry_run = home_is_dry_run(load->home),
                                           .started_at = load->entry.started_at };
    return load;
}

/* Returns `ok`. */
static bool load_free(struct load *load, bool ok)
{
    close_input(load);
    if (load->shown_deadline)
        *load->shown_deadline = 0;
    home_heed(load->home, load->heeded_before);
    lease_release(load->lease);
    warnings_free(&load->input_warnings);
    arena_free(&load->arena);
    free(load);
    return ok;
}

static bool find_label(struct load *load, struct label_record *used, struct lade_error *err)
{
    const struct load_plan *plan = load->plan;

    /* A dead load whose label the target holds must be seen to have finished. */
    recover_for_label(load->settings->catalog, plan->database, plan->label, &load->cancel);
    if (!catalog_target(load->settings->catalog, plan->database, &load->target, err))
        return false;
    return load->target->records->find_label(load->target, plan->label, &load->arena, used, err);
}

static bool run(struct load *load, struct lade_error *err)
{
    struct label_record used = { 0 };

    if (!find_label(load, &used, err))
        return false;
    if (used.label)
        return meet_used_label(load, &used, err);
    if (load->settings->queue_as)
        return enqueue(load, err);
    if (!load_start_attempt(load, err))
        return false;
    const bool ok = try_until_settled(load, err);

    if (ok || load->summary.is_split)
        tell_input(load);
    return load_end_attempt(load, ok, err);
}

static bool check_phases(const struct load *load, struct lade_error *err)
{
    if (load->settings->only_prepares && load->plan->options.overwrite)
        return error_set(err, ERROR_UNSUPPORTED, "an overwrite cannot commit in two phases");
    return !load->settings->only_prepares || load->target->abilities & ABILITY_TWO_PHASES ||
           error_set(err, ERROR_UNSUPPORTED, "a %s target does not support two_phase_commit",
                     load->target->kind);
}

static bool begin(struct load *load, struct lade_error *err)
{
    struct label_record used = { 0 };

    if (!find_label(load, &used, err))
        return false;
    if (used.label)
        return refuse_label(&used, load->plan->environment.zone, err);
    if (!check_phases(load, err))
        return false;
    return load_start_attempt(load, err);
}

bool load_begin(const struct load_plan *plan, const struct load_settings *settings,
                struct load **out, struct lade_error *err)
{
    struct load *load = load_new(plan, settings);

    if (!begin(load, err))
        return load_free(load, false);
    load_show_arrival(load, 0);
    *out = load;
    return true;
}

const struct cancel *load_cancellation(const struct load *load)
{
    return &load->cancel;
}

bool load_end(struct load *load, bool is_whole, struct lade_error *err)
{
    /* A cancellation may be why the input was cut off. */
    bool ok = cancel_check(&load->cancel, err) && is_whole;

    if (ok)
        ok = try_until_settled(load, err);
    ok = load_end_attempt(load, ok, err);
    return load_free(load, ok);
}

bool load_run(const struct load_plan *plan, const struct load_settings *settings,
              struct lade_error *err)
{
    struct load *load = load_new(plan, settings);

    return load_free(load, run(load, err));
}

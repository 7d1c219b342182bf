/* From the check of the label to the last try. A try opens the feeds, and picks a way to commit. */
#include "load/load.h"

#include <unistd.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/insert/values.h"
#include "load/recovery.h"
#include "load/running.h"
#include "load/two_phase.h"
#include "query/query.h"
#include "types/calendar.h"

/* After a deadlock or a restart of the target. The pauses double, and add up to half a minute. */
#define MOST_RESTARTS 7
#define FIRST_PAUSE_MICROS (250 * MICROS_PER_MILLI)
/* A Stream Load up to this size shares its commit. */
#define SMALL_BODY_BYTES MiB

static bool run(const struct load_plan *plan, const struct load_settings *settings,
                const struct listed_file *only_file, struct lade_error *err);

static bool open_feed(struct load *load, const struct input_plan *input, struct feed **out,
                      struct lade_error *err)
{
    struct query_settings query = { load->settings->catalog, &load->cancel, &load->query_warnings,
                                    load->plan->options.overwrite ? QUERY_OVERWRITES
                                                                  : QUERY_IS_LOADED };
    struct source *rows;

    if (load->settings->messages)
        return (*out = feed_of_messages(load->settings->messages->messages, input->files,
                                        &load->cancel));
    if (input->files)
        return load->only_file
                   ? feed_of_file(input->files, load->only_file, &load->cancel, out, err)
                   : feed_of_files(input->files, &load->cancel, out, err);
    if (!input->query)
        *out = feed_of_values(input);
    else if (query_open(input->query, &query, &rows, err))
        *out = feed_of_source("the query", load->plan->sync && load->plan->sync->mark_url
                                               ? watermark_watch(&load->watermark, rows)
                                               : rows);
    return *out != NULL;
}

/* Files are listed before the target is locked, so that a wrong path fails without a wait. */
static bool open_feeds(struct load *load, struct lade_error *err)
{
    load_show_progress(load, "listing files");
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (!open_feed(load, &load->plan->clauses.items[i].input, &load->feeds[i], err))
            return false;
    return load->only_file || intake_filter(&load->intake, err);
}

static void close_feeds(struct load *load)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        feed_free(load->feeds[i]);
        load->feeds[i] = NULL;
    }
    watermark_free(&load->watermark);
    reject_log_close(&load->rejects);
    account_free(&load->account);
}

static bool load_one_file(struct load *load, size_t clause, const struct listed_file *file,
                          struct lade_error *err)
{
    const struct file_entry *entry = &file->entry;
    struct load_settings settings = *load->settings;
    struct load_plan part = *load->plan;
    struct arena arena = { 0 };
    const char *identity =
        arena_printf(&arena, "%zu %s %s", clause, entry->url, entry->version ? entry->version : "");

    settings.cancel = &load->cancel;
    part.label = label_join(&arena, part.label, label_hash(&arena, identity));
    part.clauses.items += clause;
    part.clauses.count = 1;
    bool ok = run(&part, &settings, file, err);

    arena_free(&arena);
    return ok;
}

/* Each file is a load of its own. The whole may pass only if each failure may. */
static bool load_each_file(struct load *load, struct lade_error *err)
{
    enum lade_code code = ERROR_UNAVAILABLE;
    struct lade_error first;
    size_t files = 0, failures = 0;

    load->summary.is_split = true;
    load_show_progress(load, "loading file by file");
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        const struct file_list *list = load->feeds[i]->files;

        for (size_t f = 0; f < list->count; f++, files++) {
            if (load_one_file(load, i, &list->items[f], err))
                continue;
            if (err->code == ERROR_CANCELLED ||
                !cancel_check(&load->cancel, &(struct lade_error){ 0 }))
                return false;
            load->settings->on_failure(load->settings->context, err);
            code = error_is_transient(err) ? code : ERROR_DATA;
            if (!failures++)
                first = *err;
        }
    }
    if (!failures)
        return true;
    error_set(err, code, "%zu of %zu files were not loaded; the first: %s", failures, files,
              first.cause);
    return error_hint(err, "The others are in. The next run tries these again.");
}

static bool may_share_commit(const struct load *load)
{
    const struct file_set *files = load->plan->clauses.items->input.files;

    return load->settings->client && files && files->body->size <= SMALL_BODY_BYTES &&
           !load->retry_ungrouped && load->target->abilities & ABILITY_GROUP_COMMIT;
}

static bool try_once(struct load *load, struct lade_error *err)
{
    const char *rejects = history_file(load->home, &load->entry, REJECTS_SUFFIX, &load->arena);

    load->account = (struct account){ .on_reject = load->lease ? reject_log_add : NULL,
                                      .context = &load->rejects };
    load->rejects =
        (struct reject_log){ rejects, .most_bytes = load->plan->options.max_reject_bytes };
    load->summary.warnings = (struct names){ 0 };
    load->summary.read_all = false;
    /* An earlier try may have left some. */
    if (load->lease)
        unlink(rejects);
    if (!open_feeds(load, err))
        return false;
    if (intake_is_empty(&load->intake))
        return intake_check_silence(&load->intake, err) && (load->summary.found_nothing = true);
    if (load->settings->only_prepares)
        return load_prepare(load, err);
    if (may_share_commit(load))
        return load_share_commit(load, err) ||
               (load->retry_ungrouped && (close_feeds(load), try_once(load, err)));
    return load->plan->options.ledger.commits_per_file && !load->only_file
               ? load_each_file(load, err)
               : load_transact(load, err);
}

static bool can_read_again(const struct load *load)
{
    for (size_t i = 0; i < load->plan->clauses.count && load->feeds[i]; i++)
        for (size_t f = 0; load->feeds[i]->files && f < load->feeds[i]->files->count; f++)
            if (load->feeds[i]->files->items[f].entry.size == SIZE_UNKNOWN)
                return false;
    return true;
}

static bool try_until_settled(struct load *load, struct lade_error *err)
{
    for (unsigned restarts = 0; !try_once(load, err); restarts++) {
        if (err->code != ERROR_ABORTED || restarts == MOST_RESTARTS || load->is_in_doubt ||
            !can_read_again(load))
            return false;
        load_show_progress(load, "pausing before another try");
        if (!cancel_sleep(&load->cancel, FIRST_PAUSE_MICROS << restarts, err))
            return false;
        close_feeds(load);
    }
    return true;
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

static struct load *load_new(const struct load_plan *plan, const struct load_settings *settings)
{
    struct load *load = memory_new(sizeof *load);
    int64_t timeout = plan->options.timeout_seconds * MICROS_PER_SECOND;

    *load = (struct load){ .plan = plan,
                           .settings = settings,
                           .watermark.plan = plan,
                           .home = catalog_home(settings->catalog),
                           .clock_at_start = clock_steady() };
    load->cancel = (struct cancel){ .deadline = load->clock_at_start + timeout,
                                    .parent = settings->cancel,
                                    .on_wait = load_show_wait,
                                    .context = load };
    load->feeds = ARENA_ARRAY(&load->arena, struct feed *, plan->clauses.count);
    load->entry = load_history_entry(plan, &load->arena);
    load->entry.task = settings->task;
    load->entry.attempt = label_generate(&load->arena, "");
    load->entry.started_at = load->entry.created_at;
    if (settings->client) {
        load->entry.kind = "STREAM";
        load->entry.client = settings->client;
        load->entry.error_key = label_generate(&load->arena, "");
        load->entry.expires_at = load->entry.started_at + timeout;
    }
    load->summary = (struct load_summary){ .plan = plan,
                                           .account = &load->account,
                                           .is_dry_run = home_is_dry_run(load->home),
                                           .started_at = load->entry.started_at };
    return load;
}

/* Returns `ok`. */
static bool load_free(struct load *load, bool ok)
{
    close_feeds(load);
    lease_release(load->lease);
    warnings_free(&load->query_warnings);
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
    load->intake =
        (struct intake){ plan,          load->feeds,  load->target,
                         &load->cancel, &load->arena, .warnings = &load->summary.warnings };
    return load->target->methods->find_label(load->target, plan->label, &load->arena, used, err);
}

static bool run(const struct load_plan *plan, const struct load_settings *settings,
                const struct listed_file *only_file, struct lade_error *err)
{
    struct load *load = load_new(plan, settings);
    struct label_record used = { 0 };

    load->only_file = only_file;
    return load_free(load,
                     find_label(load, &used, err) &&
                         (used.label ? meet_used_label(load, &used, err)
                          : settings->queue_as
                              ? enqueue(load, err)
                              : load_start_attempt(load, err) &&
                                    load_end_attempt(load, try_until_settled(load, err), err)));
}

static bool check_phases(const struct load *load, struct lade_error *err)
{
    if (load->settings->only_prepares && load->plan->options.overwrite)
        return error_set(err, ERROR_UNSUPPORTED, "an overwrite cannot commit in two phases");
    return !load->settings->only_prepares || load->target->abilities & ABILITY_TWO_PHASES ||
           error_set(err, ERROR_UNSUPPORTED, "a %s target does not support two_phase_commit",
                     load->target->kind);
}

bool load_begin(const struct load_plan *plan, const struct load_settings *settings,
                struct load **out, struct lade_error *err)
{
    struct load *load = load_new(plan, settings);
    struct label_record used = { 0 };

    if (!find_label(load, &used, err) ||
        (used.label && !refuse_label(&used, plan->environment.zone, err)) ||
        !check_phases(load, err) || !load_start_attempt(load, err))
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
    return load_free(load, load_end_attempt(load,
                                            cancel_check(&load->cancel, err) && is_whole &&
                                                try_until_settled(load, err),
                                            err));
}

bool load_run(const struct load_plan *plan, const struct load_settings *settings,
              struct lade_error *err)
{
    return run(plan, settings, NULL, err);
}

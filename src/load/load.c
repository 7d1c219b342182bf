#include "load/load.h"

#include <inttypes.h>

#include "load/change.h"
#include "load/numbering.h"
#include "load/overwrite.h"
#include "load/recovery.h"
#include "load/report.h"
#include "pipeline/pipeline.h"
#include "plan/label.h"
#include "query/query.h"
#include "types/calendar.h"
#include "types/number.h"

/* A load that allows no filtered row reads on to report more of them, but only so far. */
#define REJECTS_OF_A_LOST_LOAD 10000

struct load {
    struct arena arena;
    const struct load_plan *plan;
    const struct load_settings *settings;
    struct home *home;
    struct target *target;
    struct cancel cancel;
    int64_t clock_at_start;
    struct history_entry entry;
    struct feed **feeds; /* one for each clause */
    struct account account;
    struct report report;
    struct load_summary summary;
};

static bool refuse_label(const struct label_record *record, const struct zone *zone,
                         struct lade_error *err)
{
    struct civil at = civil_of_datetime(zone_to_wall(zone, record->finished_at));

    error_label_used(err, record->label);
    return error_hint(err,
                      "It finished on %04d-%02d-%02d at %02d:%02d. Choose a new label to load "
                      "again; --skip-loaded passes over a load that is done.",
                      at.year, at.month, at.day, at.hour, at.minute);
}

static void show_progress(struct load *load, const char *activity)
{
    const struct row_counts *counts = &load->account.counts;
    struct load_progress progress = { .label = load->plan->label,
                                      .activity = activity,
                                      .rows =
                                          counts->loaded + counts->filtered + counts->unselected,
                                      .elapsed = clock_steady() - load->clock_at_start };
    bool total_known = true;

    for (size_t i = 0; i < load->plan->clauses.count && load->feeds[i]; i++) {
        progress.bytes += load->feeds[i]->bytes_read;
        progress.total_bytes += load->feeds[i]->total_bytes;
        total_known &= load->feeds[i]->total_bytes >= load->feeds[i]->bytes_read;
    }
    if (!total_known)
        progress.total_bytes = 0;
    load->summary.bytes = progress.bytes;
    load->settings->on_progress(load->settings->context, &progress);
}

static bool refuse_quality(const struct load *load, struct lade_error *err)
{
    const struct row_counts *counts = &load->account.counts;
    const struct lade_error *first = &load->account.first_reject;
    bool is_insert = load->plan->kind == LOAD_OF_INSERT;
    bool is_strict_insert = is_insert && load->plan->options.max_filter_ratio.digits == 0;

    error_set(err, ERROR_QUALITY, "%s: %" PRIu64 " of %" PRIu64 "; the first: %s",
              is_strict_insert ? "Insert has filtered data in strict mode"
                               : "too many filtered rows",
              counts->filtered, counts->filtered + counts->loaded, first->cause);
    error_add_place(err, "%s", first->place);
    return error_hint(err, "%s%sTo skip such rows, %s.", first->hint, first->hint[0] ? " " : "",
                      is_insert ? "SET enable_insert_strict = false"
                                : "raise \"max_filter_ratio\"");
}

/* In decimal, since 10 * 0.3 must be 3. */
static bool check_quality(const struct load *load, struct lade_error *err)
{
    const struct row_counts *counts = &load->account.counts;
    struct number allowed;

    number_multiply((struct number){ counts->filtered + counts->loaded, 0 },
                    load->plan->options.max_filter_ratio, &allowed);
    if (number_compare((struct number){ counts->filtered, 0 }, allowed) > 0)
        return refuse_quality(load, err);
    return true;
}

static bool pulse(void *context, struct lade_error *err)
{
    struct load *load = context;

    show_progress(load, NULL);
    if (load->account.counts.filtered > REJECTS_OF_A_LOST_LOAD &&
        load->plan->options.max_filter_ratio.digits == 0)
        return refuse_quality(load, err);
    return cancel_check(&load->cancel, err);
}

static bool open_feed(struct load *load, const struct input_plan *input, struct feed **out,
                      struct lade_error *err)
{
    struct source *rows;

    if (input->files)
        return feed_of_files(input->files, &load->cancel, out, err);
    if (!input->query)
        *out = feed_of_values(input);
    else if (query_open(input->query, load->settings->catalog, &load->cancel, &rows, err))
        *out = feed_of_source("the query", rows);
    return *out != NULL;
}

/* Files are listed before the target is locked, so that a wrong path fails without a wait. */
static bool open_feeds(struct load *load, struct lade_error *err)
{
    show_progress(load, "listing files");
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (!open_feed(load, &load->plan->clauses.items[i].input, &load->feeds[i], err))
            return false;
    return true;
}

static bool run_clause(struct load *load, struct txn *txn, size_t index, struct lade_error *err)
{
    const struct clause_plan *clause = &load->plan->clauses.items[index];
    struct write_request request = clause->write;
    struct pipeline pipeline = { .clause = clause,
                                 .options = &load->plan->options,
                                 .feed = load->feeds[index],
                                 .account = &load->account,
                                 .threads = load->settings->threads,
                                 .pulse = pulse,
                                 .context = load };

    account_watch_write(&load->account, &request);
    bool ok = txn->methods->write(txn, &request, &pipeline.sink, err) &&
              overwrite_wrap(txn, clause, &load->cancel, &pipeline.sink, err) &&
              numbering_wrap(txn, clause, &pipeline.sink, err) && pipeline_run(&pipeline, err);

    sink_close(pipeline.sink);
    return ok;
}

static bool prepare_table(struct load *load, struct txn *txn, const struct clause_plan *clause,
                          struct lade_error *err)
{
    uint64_t deleted = 0;

    if (clause->creates_table)
        return txn_create_table(txn, clause->table.def, clause->table.def, err);
    return table_ref_check_current(&clause->table, load->target, err) &&
           (!clause->overwritten ||
            txn_delete(txn, clause->overwritten, &load->cancel, &deleted, err));
}

/* An export that came out empty must not wipe the table. */
static bool check_not_empty(const struct load *load, struct lade_error *err)
{
    const struct load_options *options = &load->plan->options;

    if (!options->overwrite || options->allow_empty || load->account.counts.loaded)
        return true;
    error_set(err, ERROR_QUALITY, "no rows were loaded, so the overwrite would only delete");
    return error_hint(err, "If that is meant, add the property \"allow_empty\"=\"true\".");
}

static bool write_rows(struct load *load, struct txn *txn, struct lade_error *err)
{
    const struct load_plan *plan = load->plan;

    for (size_t i = 0; i < plan->clauses.count; i++)
        if (!prepare_table(load, txn, &plan->clauses.items[i], err))
            return false;
    for (size_t i = 0; i < plan->clauses.count; i++)
        if (!run_clause(load, txn, i, err))
            return false;
    load->summary.read_all = true;
    return check_quality(load, err) && check_not_empty(load, err) &&
           report_check(&load->report, err);
}

/* A commit that reports a failure may have happened all the same. */
static bool settle_doubt(struct load *load, struct lade_error *err)
{
    struct lade_error ignored;
    struct row_counts counts;
    bool committed;

    if (!attempt_settle(load->target, &load->entry, &load->cancel, &committed, &counts, &ignored))
        return error_hint(err, "Whether it committed is not known. Run it again under the same "
                               "label, which cannot load twice.");
    return committed;
}

static bool transact(struct load *load, struct lade_error *err)
{
    struct label_record record = { load->plan->label, load->entry.attempt,
                                   .digest = load->plan->digest };
    struct txn *txn = NULL;

    show_progress(load, "waiting for the target");
    bool ready = load->target->methods->begin(load->target, &load->cancel, &txn, err) &&
                 txn->methods->claim_label(txn, &record, err) && write_rows(load, txn, err);

    record.counts = load->account.counts;
    record.finished_at = clock_now();
    show_progress(load, ready ? "committing" : "rolling back");
    ready =
        ready && txn->methods->finish_label(txn, &record, err) && cancel_check(&load->cancel, err);
    bool committed = ready && txn->methods->commit(txn, err);

    txn_close(txn);
    return committed || (ready && settle_doubt(load, err));
}

static void explain_failure(const struct load *load, struct lade_error *err)
{
    if (err->code == ERROR_CANCELLED) {
        error_set(err, ERROR_CANCELLED, "interrupted: the load was rolled back");
        error_hint(err, "Nothing was loaded, and the label is free for another run.");
    } else if (err->code == ERROR_TIMEOUT &&
               !cancel_check(&load->cancel, &(struct lade_error){ 0 })) {
        error_set(err, ERROR_TIMEOUT, "the load was rolled back after %" PRId64 " seconds",
                  load->plan->options.timeout_seconds);
        error_hint(err, "Allow more with %s.",
                   load->plan->kind == LOAD_OF_INSERT ? "SET insert_timeout"
                                                      : "the property \"timeout\"");
    }
    error_add_place(err, "load \"%s\"", load->plan->label);
}

static bool enter_history(struct load *load, struct lease **lease, struct lade_error *err)
{
    if (!history_start(load->home, &load->entry, lease, err))
        return false;
    load->report.path = home_path(load->home, &load->arena,
                                  arena_printf(&load->arena, "reports/%" PRId64 "-%s.json",
                                               load->entry.id, load->plan->label));
    load->account.on_reject = report_add_reject;
    load->account.context = &load->report;
    return true;
}

static void warn(struct load *load, const struct lade_error *trouble)
{
    const char *warning = arena_string(&load->arena, trouble->cause);

    *LIST_PUSH(&load->arena, &load->summary.warnings) = warning;
}

/* The outcome stands by now, so trouble with the home is only a warning. */
static void record_end(struct load *load)
{
    const struct lade_error *failure = load->summary.failure;
    struct lade_error trouble;

    if (report_write(&load->report, &load->summary, &trouble))
        load->summary.report = load->report.path;
    else
        warn(load, &trouble);
    if (!history_end(load->home, &load->entry, &load->account.counts,
                     failure ? failure->cause : NULL, &trouble))
        warn(load, &trouble);
}

static bool attempt(struct load *load, struct lade_error *err)
{
    struct lease *lease = NULL;

    if (!load->summary.is_rehearsal && !enter_history(load, &lease, err))
        return false;
    bool ok = open_feeds(load, err) && transact(load, err);

    if (!ok) {
        explain_failure(load, err);
        load->summary.failure = err;
    }
    load->summary.elapsed = clock_steady() - load->clock_at_start;
    if (lease)
        record_end(load);
    lease_release(lease);
    load->settings->on_end(load->settings->context, &load->summary);
    return ok;
}

static bool meet_used_label(struct load *load, const struct label_record *record,
                            struct lade_error *err)
{
    refuse_label(record, load->plan->environment.zone, err);
    if (!load->settings->skip_loaded)
        return false;
    if (strcmp(record->digest, load->plan->digest) != 0)
        return error_hint(err, "It finished under another statement, so this one is not skipped. "
                               "Choose a new label.");
    load->account.counts = record->counts;
    load->summary.skipped = load->summary.read_all = true;
    load->settings->on_end(load->settings->context, &load->summary);
    return true;
}

bool load_run(const struct load_plan *plan, const struct load_settings *settings,
              struct lade_error *err)
{
    struct load load = { .plan = plan,
                         .settings = settings,
                         .home = catalog_home(settings->catalog),
                         .clock_at_start = clock_steady() };
    struct label_record used = { 0 };

    load.cancel.parent = settings->cancel;
    load.cancel.deadline = load.clock_at_start + plan->options.timeout_seconds * MICROS_PER_SECOND;
    load.feeds = ARENA_ARRAY(&load.arena, struct feed *, plan->clauses.count);
    load.entry = (struct history_entry){ .database = plan->database,
                                         .label = plan->label,
                                         .attempt = label_generate(&load.arena, ""),
                                         .user = plan->user,
                                         .started_at = clock_now() };
    load.summary = (struct load_summary){ .plan = plan,
                                          .account = &load.account,
                                          .is_rehearsal = home_is_rehearsal(load.home),
                                          .started_at = load.entry.started_at };
    bool ok = catalog_target(settings->catalog, plan->database, &load.target, err) &&
              (load.summary.is_rehearsal ||
               recover_orphans(load.home, plan->database, load.target, &load.cancel, err)) &&
              load.target->methods->find_label(load.target, plan->label, &load.arena, &used, err) &&
              (used.label ? meet_used_label(&load, &used, err) : attempt(&load, err));

    for (size_t i = 0; i < plan->clauses.count; i++)
        feed_free(load.feeds[i]);
    report_close(&load.report);
    account_free(&load.account);
    arena_free(&load.arena);
    return ok;
}

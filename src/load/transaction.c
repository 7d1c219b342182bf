/* The one transaction that holds a load's label, rows and ledger entries. */
#include <inttypes.h>

#include "base/clock.h"
#include "load/deferred.h"
#include "load/numbering.h"
#include "load/overwrite.h"
#include "load/recovery.h"
#include "load/running.h"
#include "pipeline/pipeline.h"
#include "types/number.h"

/* How long a target that failed during the commit has to come back, and say how that ended. */
#define DOUBT_MICROS (60 * MICROS_PER_SECOND)

static bool refuse_quality(const struct load *load, struct lade_error *err)
{
    const struct row_counts *counts = &load->account.counts;
    const struct lade_error *first = &load->account.first_reject;
    bool is_insert = load->plan->kind == LOAD_OF_INSERT && !load->settings->client;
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

    load_show_progress(load, NULL);
    if (load->account.counts.filtered > REJECTS_OF_A_LOST_LOAD &&
        load->plan->options.max_filter_ratio.digits == 0)
        return refuse_quality(load, err);
    return cancel_check(&load->cancel, err);
}

static bool run_pipeline(struct load *load, size_t index, struct sink *sink, struct lade_error *err)
{
    struct pipeline pipeline = { .clause = &load->plan->clauses.items[index],
                                 .options = &load->plan->options,
                                 .feed = load->feeds[index],
                                 .sink = sink,
                                 .account = &load->account,
                                 .threads = load->settings->threads,
                                 .pulse = pulse,
                                 .context = load };

    load->rejects.clause = pipeline.clause;
    return pipeline_run(&pipeline, err);
}

/* The rows come from the spool if there is one, else from the clause's feed. */
static bool run_clause(struct load *load, struct txn *txn, size_t index, struct spool *spool,
                       struct lade_error *err)
{
    const struct clause_plan *clause = &load->plan->clauses.items[index];
    struct write_request request = clause->write;
    struct sink *sink = NULL;

    load->rejects.clause = clause;
    account_watch_write(&load->account, &request);
    bool ok = txn->methods->write(txn, &request, &sink, err) &&
              overwrite_wrap(txn, clause, &load->cancel, &sink, err) &&
              numbering_wrap(txn, &request, &sink, err) &&
              (spool ? spool_drain(spool, sink, &load->cancel, err)
                     : run_pipeline(load, index, sink, err));

    sink_close(sink);
    return ok;
}

/* Those that have no spool yet. */
static bool spool_clauses(struct load *load, struct spooled_write *writes, struct lade_error *err)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        if (writes[i].spool)
            continue;
        if (!spool_create(&writes[i].request, NULL, NULL, &writes[i].spool, err))
            return false;
        if (!run_pipeline(load, i, spool_sink(writes[i].spool), err))
            return false;
    }
    return true;
}

/* Under deferred constraints the rows may have to be written again, so they are spooled first. */
static bool run_deferred(struct load *load, struct txn *txn, struct spooled_write *writes,
                         struct lade_error *err)
{
    const size_t count = load->plan->clauses.count;
    bool ok =
        spool_clauses(load, writes, err) && deferred_write(txn, writes, count, &load->cancel, err);

    for (size_t i = 0; i < count; i++) {
        load->rejects.clause = writes[i].clause;
        if (ok)
            ok = deferred_pass_on_rejects(&writes[i], err);
        deferred_free(&writes[i]);
    }
    return ok;
}

/* Where an ALTER keeps readers out until the commit, it would keep out the load's own query too. */
static bool must_read_before_alter(const struct load *load)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (load->plan->clauses.items[i].alter)
            return !(load->target->abilities & ABILITY_SCAN_DURING_ALTER);
    return false;
}

static bool run_clauses(struct load *load, struct txn *txn, struct spooled_write *writes,
                        struct lade_error *err)
{
    const size_t count = load->plan->clauses.count;
    bool has_deferred;

    if (!load_hold_tables(load, txn, err))
        return false;
    if (must_read_before_alter(load) && !spool_clauses(load, writes, err))
        return false;
    if (!load_alter_tables(load, txn, err))
        return false;
    if (!load_clear_tables(load, txn, err))
        return false;
    if (load->settings->delegate)
        return load->settings->delegate(load, txn, err);

    if (!deferred_find(txn, writes, count, &load->arena, &has_deferred, err))
        return false;
    if (has_deferred)
        return run_deferred(load, txn, writes, err);
    for (size_t i = 0; i < count; i++)
        if (!run_clause(load, txn, i, writes[i].spool, err))
            return false;
    return deferred_check(txn, err);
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

/* `spool` is optional: the rows of the load's one clause. */
static bool write_rows(struct load *load, struct txn *txn, struct spool *spool,
                       struct lade_error *err)
{
    const size_t count = load->plan->clauses.count;
    struct spooled_write *writes = ARENA_ARRAY(&load->arena, struct spooled_write, count);

    for (size_t i = 0; i < count; i++) {
        writes[i].clause = &load->plan->clauses.items[i];
        writes[i].request = writes[i].clause->write;
        account_watch_write(&load->account, &writes[i].request);
    }
    writes[0].spool = spool;
    bool ok = run_clauses(load, txn, writes, err);

    for (size_t i = 0; !spool && i < count; i++)
        spool_close(writes[i].spool);
    if (!ok)
        return false;
    load->summary.read_all = true;
    return check_quality(load, err) && check_not_empty(load, err) &&
           reject_log_sync(&load->rejects, err);
}

/* A commit that reports a failure may have happened all the same. Ctrl-C cannot change that. */
bool load_settle_doubt(struct load *load, struct lade_error *err)
{
    struct cancel limit = { .deadline = clock_steady() + DOUBT_MICROS };
    struct label_record record;
    struct lade_error trouble;

    while (!attempt_settle(load->target, &load->entry, &limit, &load->arena, &record, &trouble)) {
        if (!error_is_transient(&trouble) ||
            !cancel_sleep(&load->cancel, MICROS_PER_SECOND / 4, &trouble) ||
            !cancel_check(&limit, &trouble)) {
            load->is_in_doubt = true;
            return error_hint(err, "Whether it committed is not known yet. Run it again under the "
                                   "same label, which cannot load twice.");
        }
    }
    return record.label;
}

static void count_bytes(struct load *load)
{
    load->total_bytes = 0;
    for (size_t i = 0; i < load->plan->clauses.count && load->feeds[i]->files; i++)
        load->total_bytes += file_list_bytes(load->feeds[i]->files);
}

static struct label_record record_of(const struct load *load)
{
    return (struct label_record){ load->plan->label, load->entry.attempt, load->plan->digest,
                                  clock_now(), .counts = load->account.counts };
}

bool load_fill_spool(struct load *load, struct spool *spool, struct lade_error *err)
{
    count_bytes(load);
    load->summary.read_all = run_pipeline(load, 0, spool_sink(spool), err);
    return load->summary.read_all && check_quality(load, err);
}

bool load_write_spool(struct load *load, struct txn *txn, struct spool *spool,
                      struct lade_error *err)
{
    struct label_record record = record_of(load);

    if (!txn->methods->claim_label(txn, &record, err) || !write_rows(load, txn, spool, err))
        return false;
    record = record_of(load);
    return txn->methods->finish_label(txn, &record, err) && cancel_check(&load->cancel, err);
}

bool load_transact(struct load *load, struct lade_error *err)
{
    struct label_record record = record_of(load);
    struct txn *txn = NULL;

    load_show_progress(load, "waiting for the target");
    bool ready = load->target->methods->begin(load->target, &load->cancel, &txn, err) &&
                 txn->methods->claim_label(txn, &record, err) &&
                 load_create_tables(load, txn, err) && intake_claim(&load->intake, txn, err) &&
                 watermark_claim(&load->watermark, txn, err) &&
                 offsets_move(load->settings->messages, txn, err);

    if (ready && intake_is_empty(&load->intake)) {
        txn_close(txn);
        return load->summary.found_nothing = true;
    }
    count_bytes(load);
    ready = ready && write_rows(load, txn, NULL, err) &&
            intake_record(&load->intake, txn, &load->account, &record.files, err) &&
            watermark_record(&load->watermark, txn, load->account.counts.loaded, err) &&
            offsets_count(load->settings->messages, txn, &load->account.counts,
                          clock_steady() - load->clock_at_start, err);
    record.counts = load->account.counts;
    record.finished_at = clock_now();
    load_show_progress(load, ready ? "committing" : "rolling back");
    ready =
        ready && txn->methods->finish_label(txn, &record, err) && cancel_check(&load->cancel, err);
    bool committed = ready && txn->methods->commit(txn, err);

    txn_close(txn);
    return committed || (ready && load_settle_doubt(load, err));
}

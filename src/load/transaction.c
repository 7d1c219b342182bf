/* What a load does between the claim of its label and its commit. */
#include <assert.h>
#include <inttypes.h>

#include "base/clock.h"
#include "load/checks.h"
#include "load/deferred.h"
#include "load/recovery.h"
#include "load/running.h"
#include "load/writing.h"
#include "pipeline/pipeline.h"
#include "types/number.h"

/* How long a target that failed during the commit has to come back, and say how that ended. */
#define DOUBT_MICROS (60 * MICROS_PER_SECOND)
/* And how long after the load has been stopped. Recovery settles what is open then. */
#define DOUBT_GRACE_MICROS (300 * MICROS_PER_MILLI)

static bool refuse_quality(const struct load *load, struct lade_error *err)
{
    const struct row_counts *counts = &load->account.counts;
    const struct lade_error *first = &load->account.first_reject;
    const struct input_methods *input = load->plan->input;
    bool is_strict = input->strict_failure && load->plan->options.max_filter_ratio.digits == 0;

    error_set(err, ERROR_QUALITY, "%s: %" PRIu64 " of %" PRIu64 "; the first: %s",
              is_strict ? input->strict_failure : "too many filtered rows", counts->filtered,
              counts->filtered + counts->loaded, first->cause);
    error_add_place(err, "%s", first->place);
    return error_hint(err, "%s%sTo skip such rows, %s.", first->hint, first->hint[0] ? " " : "",
                      input->filter_setting);
}

/* In decimal, since 10 * 0.3 must be 3. */
bool load_check_quality(const struct load *load, struct lade_error *err)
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

bool load_run_pipeline(struct load *load, size_t index, struct sink *sink, struct lade_error *err)
{
    if (!load->feeds[index]) {
        if (!load->plan->input->open_late(load, index, err))
            return false;
        load_show_table(load, index, NULL);
    }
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
    const struct table_write write = { txn, &request, clause, .cancel = &load->cancel };
    struct sink *sink = NULL;

    load->rejects.clause = clause;
    account_watch_write(&load->account, &request);
    if (spool)
        return table_write_spool(&write, spool, err);
    bool ok = table_write_open(&write, &sink, err) && load_run_pipeline(load, index, sink, err);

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
        if (!load_run_pipeline(load, i, spool_sink(writes[i].spool), err))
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
            ok = deferred_pass_on_rejects(&writes[i], &load->cancel, err);
        deferred_free(&writes[i]);
    }
    return ok;
}

/* Where an ALTER keeps readers out until the commit, it would keep out the load's own query too. */
static bool must_read_before_alter(const struct load *load)
{
    for (size_t i = 0; !load->has_committed_ddl && i < load->plan->clauses.count; i++)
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
    if (load->plan->reconciles)
        return load_reconcile(load, txn, err) && load_apply_changes(load, txn, err);
    if (load->plan->clauses.items->change)
        return load_alter_tables(load, txn, err) && load_add_indexes(load, txn, err) &&
               load_apply_changes(load, txn, err);
    if (must_read_before_alter(load) && !spool_clauses(load, writes, err))
        return false;
    if (!load_alter_tables(load, txn, err))
        return false;
    if (!load_clear_tables(load, txn, err))
        return false;
    if (load->plan->input->write_elsewhere)
        return load->plan->input->write_elsewhere(load, txn, err);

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
    load->summary.read_all |= ok;
    return ok;
}

/* It asks again while the target's trouble may pass. */
static bool ask_outcome(struct load *load, const struct cancel *limit, struct label_record *out)
{
    struct lade_error trouble;

    while (!attempt_settle(load->target, &load->entry, limit, &load->arena, out, &trouble)) {
        if (!error_is_transient(&trouble))
            return false;
        if (!cancel_sleep(limit, MICROS_PER_SECOND / 4, &trouble))
            return false;
    }
    return true;
}

/* A commit that reports a failure, or was not waited for, may have happened all the same. */
bool load_settle_doubt(struct load *load)
{
    struct grace grace;
    struct cancel limit = { .deadline = clock_steady() + DOUBT_MICROS,
                            .parent = grace_start(&grace, &load->cancel, DOUBT_GRACE_MICROS) };
    const struct cancel *own = home_heed(load->home, &limit);
    struct label_record record = { 0 };

    load->summary.is_in_doubt = !ask_outcome(load, &limit, &record);
    home_heed(load->home, own);
    return !load->summary.is_in_doubt && record.label;
}

static void count_bytes(struct load *load)
{
    load->total_bytes = 0;
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (load->feeds[i] && load->feeds[i]->files)
            load->total_bytes += file_list_bytes(load->feeds[i]->files);
}

bool load_fill_spool(struct load *load, struct spool *spool, struct lade_error *err)
{
    count_bytes(load);
    if (!load_run_pipeline(load, 0, spool_sink(spool), err))
        return false;
    load->summary.read_all = true;
    return load_check_quality(load, err);
}

static bool check_replay(const struct load *load, struct lade_error *err)
{
    const struct row_counts *counts = &load->account.counts;
    struct replay_check *check = load->plan->replay;

    check->read_rows = counts->loaded + counts->filtered + counts->unselected;
    check->loaded_rows = counts->loaded;
    if (check->needs_rows && !counts->loaded) {
        error_set(err, ERROR_QUALITY, "no row of the corrected file loads%s%s",
                  counts->filtered ? "; the first: " : "",
                  counts->filtered ? load->account.first_reject.cause : "");
        return error_hint(err, "Keep the header and the separators of the download. The rejects "
                               "can still be replayed.");
    }
    if (!check->needs_same_count || check->read_rows == check->rejects)
        return true;
    error_set(err, ERROR_QUALITY,
              "the corrected file has %" PRIu64 " row%s, but %" PRIu64 " %s rejected",
              check->read_rows, plural(check->read_rows), check->rejects,
              check->rejects == 1 ? "was" : "were");
    return error_hint(err, "Nothing was loaded. Upload only the rejected rows, with the header of "
                           "the download if it has one. If the number is meant to differ, confirm "
                           "that (confirm=1).");
}

/* The label is claimed, and commit_run() finishes it and commits if this succeeds. */
static bool write_load(struct commit *commit, struct txn *txn, struct lade_error *err)
{
    struct load *load = ((struct load_commit *)commit)->load;
    struct spool *spool = ((struct load_commit *)commit)->spool;
    const struct input_methods *input = load->plan->input;

    if (!load_create_tables(load, txn, err))
        return false;
    if (input->claim && !input->claim(load, txn, err))
        return false;
    /* Another load may have taken it all while this one waited. */
    commit->is_needless = input->is_empty && input->is_empty(load);
    if (commit->is_needless)
        return true;

    count_bytes(load);
    if (!write_rows(load, txn, spool, err))
        return false;
    if (!load_check_quality(load, err))
        return false;
    if (load->plan->replay && !check_replay(load, err))
        return false;
    /* Its label stays free for a better file. */
    commit->is_needless = load->plan->replay && !load->account.counts.loaded;
    if (commit->is_needless)
        return true;
    if (!load_check_assertions(load, err))
        return false;
    if (!check_not_empty(load, err))
        return false;
    /* No label may count a filtered row that a crash could lose. */
    if (!reject_log_sync(&load->rejects, err))
        return false;

    commit->label.counts = load->account.counts;
    if (input->record && !input->record(load, txn, &commit->label, err))
        return false;
    commit->label.finished_at = clock_now();
    /* A spool may be written on the thread of another load, which must not call this client. */
    if (!spool)
        load_show_progress(load, "committing");
    return true;
}

static bool write_or_give_up(struct commit *commit, struct txn *txn, struct lade_error *err)
{
    if (write_load(commit, txn, err))
        return true;
    load_show_progress(((struct load_commit *)commit)->load, "rolling back");
    return false;
}

struct load_commit load_commit_of(struct load *load, struct spool *spool)
{
    const struct label_record label = { load->plan->label, load->entry.attempt, load->plan->digest,
                                        clock_now(), .counts = load->account.counts };

    assert(!spool || load->plan->clauses.count == 1);
    return (struct load_commit){ { label, .write = spool ? write_load : write_or_give_up,
                                   .cancel = &load->cancel },
                                 load,
                                 spool };
}

bool load_commit_alone(struct load *load, struct lade_error *err)
{
    struct load_commit commit = load_commit_of(load, NULL);

    load_show_progress(load, "waiting for the target");
    enum commit_outcome outcome = commit_run(load->target, &commit.base, &load->cancel, err);

    if (outcome == COMMIT_IN_DOUBT)
        return load_settle_doubt(load);
    load->summary.found_nothing = outcome == COMMIT_SKIPPED;
    return outcome != COMMIT_FAILED;
}

#include "load/two_phase.h"

#include <assert.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "base/clock.h"
#include "load/deferred.h"
#include "load/numbering.h"
#include "load/recovery.h"
#include "load/report.h"
#include "load/running.h"

#define RESERVED ":prepared"
#define NOT_RESERVED "its label is no longer reserved"

enum standing { STANDS_RESERVED, STANDS_COMMITTED, STANDS_ABORTED };

bool label_is_reserved(const struct label_record *record)
{
    return record->label && text_ends_with(text_of(record->attempt), TEXT(RESERVED));
}

static bool find_standing(struct target *target, const struct history_entry *load,
                          struct arena *arena, struct label_record *record, enum standing *out,
                          struct lade_error *err)
{
    if (!target->methods->find_label(target, load->label, arena, record, err))
        return false;
    const char *holder = record->label ? record->attempt : "";

    *out = strcmp(holder, load->attempt) == 0 ? STANDS_COMMITTED
           : strcmp(holder, arena_printf(arena, "%s" RESERVED, load->attempt)) == 0
               ? STANDS_RESERVED
               : STANDS_ABORTED;
    return true;
}

/* Only the target can tell whether it takes every row, so they are written once and rolled back. */
static bool try_rows(struct load *load, struct spool *spool, struct lade_error *err)
{
    struct txn *txn = NULL;
    bool ok = load->target->methods->begin(load->target, &load->cancel, &txn, err) &&
              load_write_spool(load, txn, spool, err);

    txn_close(txn);
    return ok;
}

/* The home knows first, so that no crash leaves a reservation that nobody would ever remove. */
static bool reserve(struct load *load, struct lade_error *err)
{
    const struct table_ref *table = &load->plan->clauses.items->table;
    struct label_record record = { load->plan->label,
                                   arena_printf(&load->arena, "%s" RESERVED, load->entry.attempt),
                                   .digest = load->plan->digest };
    struct txn *txn = NULL;

    load->summary.is_prepared =
        load->target->methods->begin(load->target, &load->cancel, &txn, err) &&
        txn->methods->hold_table(txn, table->def, false, err) &&
        txn->methods->hold_records(txn, table->def->name, err) &&
        table_ref_check_current(table, load->target, err) &&
        txn->methods->claim_label(txn, &record, err) && cancel_check(&load->cancel, err);
    load->summary.is_prepared = load->summary.is_prepared && load_enter_outcome(load, err);
    bool ok = load->summary.is_prepared && txn->methods->commit(txn, err);

    txn_close(txn);
    load->is_in_doubt = load->summary.is_prepared && !ok;
    return ok;
}

bool load_prepare(struct load *load, struct lade_error *err)
{
    const char *path = history_file(load->home, &load->entry, ROWS_SUFFIX, &load->arena);
    struct spool *spool = NULL;
    bool ok = spool_create(&load->plan->clauses.items->write, NULL, path, &spool, err) &&
              load_fill_spool(load, spool, err) && try_rows(load, spool, err) && reserve(load, err);

    spool_close(spool);
    if (!load->summary.is_prepared)
        unlink(path);
    return ok;
}

int64_t transaction_id(const struct history_entry *load)
{
    return load->client && load->attempt ? strtoll(load->attempt, NULL, 10) : load->id;
}

/* The decision stands by now. If the home misses it, the next one finds it in the target. */
static void record_decision(struct home *home, struct history_entry *load, bool is_committed,
                            const char *reason, struct arena *arena)
{
    struct lade_error found_next_time;

    load->state = is_committed ? LOAD_FINISHED : LOAD_CANCELLED;
    load->ended_at = clock_now();
    load->error_type = is_committed ? NULL : "USER_CANCEL";
    load->error = is_committed ? NULL : reason;
    report_restate(history_file(home, load, REPORT_SUFFIX, arena), load_state_name(load->state));
    unlink(history_file(home, load, ROWS_SUFFIX, arena));
    history_decide(home, load, &found_next_time);
}

/* Of one that the history has forgotten, or never knew. */
static struct history_entry recall(const char *database, const struct label_record *record)
{
    bool is_pushed = strspn(record->attempt, "0123456789") == strcspn(record->attempt, ":");

    return (struct history_entry){ .database = database,
                                   .label = record->label,
                                   .attempt = record->attempt,
                                   .client = is_pushed ? "" : NULL,
                                   .state =
                                       label_is_reserved(record) ? LOAD_LOADING : LOAD_FINISHED };
}

static bool find_by_history(const struct planner *planner, const char *database, const char *label,
                            const char *id, struct history_entry *out, struct lade_error *err)
{
    struct history_search search = { database, id ? NULL : label, .transaction = id };
    struct label_record record = { 0 };
    struct history_entries loads;
    struct target *target;

    *out = (struct history_entry){ 0 };
    recover_for_label(planner->catalog, database, "", planner->cancel);
    if (!history_list(catalog_home(planner->catalog), &search, planner->arena, &loads, err))
        return false;
    if (id && !loads.count)
        return true;
    if (!catalog_target(planner->catalog, database, &target, err) ||
        !target->methods->find_label(target, id ? loads.items->label : label, planner->arena,
                                     &record, err))
        return false;
    for (const struct history_entry *load = loads.items; loads.count--; load++) {
        *out = *load;
        if (!record.label || !load->attempt ||
            strncmp(record.attempt, load->attempt, strlen(load->attempt)) != 0)
            continue;
        if (!label_is_reserved(&record) && out->state != LOAD_PREPARED)
            out->state = LOAD_FINISHED;
        return true;
    }
    if (record.label && !id)
        *out = recall(database, &record);
    return true;
}

/* Decisions on one table take turns, and each sees how the one before it ended. */
static bool begin_decision(struct catalog *catalog, const struct history_entry *load,
                           const struct table_def *table, const struct cancel *cancel,
                           struct txn **txn, struct lade_error *err)
{
    struct target *target;

    return catalog_target(catalog, load->database, &target, err) &&
           target->methods->begin(target, cancel, txn, err) &&
           (!table || (*txn)->methods->hold_table(*txn, table, false, err)) &&
           (*txn)->methods->hold_records(*txn, load->table, err);
}

bool transaction_settle(struct catalog *catalog, struct history_entry *load,
                        const struct cancel *cancel, struct arena *arena, struct lade_error *err)
{
    struct label_record record;
    enum standing standing;
    struct target *target;
    struct txn *txn = NULL;

    assert(load->state == LOAD_PREPARED);
    if (!catalog_target(catalog, load->database, &target, err))
        return false;
    if (!find_standing(target, load, arena, &record, &standing, err))
        return false;
    /* A reservation may still be on its way. Its transaction holds the table's records. */
    if (standing == STANDS_ABORTED) {
        bool ok = begin_decision(catalog, load, NULL, cancel, &txn, err) &&
                  find_standing(target, load, arena, &record, &standing, err);

        txn_close(txn);
        if (!ok)
            return false;
    }
    if (standing != STANDS_RESERVED)
        record_decision(catalog_home(catalog), load, standing == STANDS_COMMITTED, NOT_RESERVED,
                        arena);
    return true;
}

bool transaction_find(const struct planner *planner, const char *database, const char *label,
                      const char *id, struct history_entry *out, struct lade_error *err)
{
    if (!find_by_history(planner, database, label, id, out, err))
        return false;
    if (!out->label || out->state != LOAD_PREPARED)
        return true;
    return transaction_settle(planner->catalog, out, planner->cancel, planner->arena, err);
}

struct refusals {
    uint64_t count;
    struct lade_error last;
};

static void count_refusal(void *context, size_t input, const struct reject *reject)
{
    struct refusals *refusals = context;

    (void)input;
    refusals->count++;
    error_set(&refusals->last, ERROR_QUALITY,
              "the table now refuses rows that it took when they were prepared: %s",
              reject->reason);
    error_hint(&refusals->last, "Remove what is in their way and commit again, or abort.");
}

static void locate_row(void *context, size_t input, uint64_t line, struct lade_error *err)
{
    (void)context, (void)input;
    error_add_place(err, "line %" PRIu64 " of the body", line);
}

static bool write_spool(const struct planner *planner, struct txn *txn, struct spooled_write *write,
                        struct lade_error *err)
{
    struct sink *sink = NULL;
    bool has_deferred;

    if (!deferred_find(txn, write, 1, planner->arena, &has_deferred, err))
        return false;
    if (has_deferred)
        return deferred_write(txn, write, 1, planner->cancel, err) &&
               deferred_pass_on_rejects(write, err);
    bool ok = txn->methods->write(txn, &write->request, &sink, err) &&
              numbering_wrap(txn, &write->request, &sink, err) &&
              spool_drain(write->spool, sink, planner->cancel, err);

    sink_close(sink);
    return ok;
}

static bool write_prepared(const struct planner *planner, const struct history_entry *load,
                           const struct table_def *table, struct txn *txn, struct lade_error *err)
{
    const char *path =
        history_file(catalog_home(planner->catalog), load, ROWS_SUFFIX, planner->arena);
    struct conflict_counts conflicts = { 0 };
    struct refusals refusals = { 0 };
    struct spooled_write write = { 0 };
    bool ok = spool_reopen(path, table, &write.request, &write.spool, err);

    write.request.reject = count_refusal;
    write.request.locate = locate_row;
    write.request.context = &refusals;
    write.request.conflicts = &conflicts;
    ok = ok && write_spool(planner, txn, &write, err);
    if (ok && spool_count_rows(write.spool) - refusals.count < load->counts.loaded) {
        *err = refusals.last;
        ok = false;
    }
    deferred_free(&write);
    spool_close(write.spool);
    return ok;
}

bool transaction_commit(const struct planner *planner, struct history_entry *load,
                        struct lade_error *err)
{
    struct label_record record;
    enum standing standing;
    struct table_ref table;
    struct txn *txn = NULL;
    bool ok = planner_find_table(planner, &(struct ast_name){ load->database, .name = load->table },
                                 &table, err) &&
              begin_decision(planner->catalog, load, table.def, planner->cancel, &txn, err) &&
              find_standing(txn->target, load, planner->arena, &record, &standing, err);

    if (ok && standing == STANDS_RESERVED) {
        record = (struct label_record){ load->label, load->attempt, record.digest, clock_now(),
                                        .counts = load->counts };
        ok = txn->methods->forget_labels(txn, load->label, err) &&
             txn->methods->claim_label(txn, &record, err) &&
             write_prepared(planner, load, table.def, txn, err) &&
             txn->methods->finish_label(txn, &record, err) && txn->methods->commit(txn, err);
    }
    txn_close(txn);
    if (ok)
        record_decision(catalog_home(planner->catalog), load, standing != STANDS_ABORTED,
                        NOT_RESERVED, planner->arena);
    return ok;
}

bool transaction_abort(struct catalog *catalog, struct history_entry *load, const char *reason,
                       const struct cancel *cancel, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct label_record record;
    enum standing standing;
    struct txn *txn = NULL;
    bool ok = begin_decision(catalog, load, NULL, cancel, &txn, err) &&
              find_standing(txn->target, load, &arena, &record, &standing, err) &&
              (standing != STANDS_RESERVED || (txn->methods->forget_labels(txn, load->label, err) &&
                                               txn->methods->commit(txn, err)));

    txn_close(txn);
    if (ok)
        record_decision(catalog_home(catalog), load, standing == STANDS_COMMITTED, reason, &arena);
    arena_free(&arena);
    return ok;
}

static bool list_prepared(struct home *home, const char *database, struct arena *arena,
                          struct history_entries *out, struct lade_error *err)
{
    return history_list(home,
                        &(struct history_search){ database, .among = OPEN_LOADS,
                                                  .state = load_state_name(LOAD_PREPARED) },
                        arena, out, err);
}

bool transactions_expire(struct home *home, int64_t now, bool clock_has_jumped,
                         const struct cancel *cancel, struct lade_error *err)
{
    struct cancel brief = { .parent = cancel, .patience = 100 * MICROS_PER_MILLI };
    struct catalog *catalog = catalog_open(home);
    struct history_entries prepared = { 0 };
    struct arena arena = { 0 };
    bool ok = list_prepared(home, NULL, &arena, &prepared, err);

    for (struct history_entry *load = prepared.items; prepared.count--; load++) {
        /* After a jump of the clock, nobody knows how long it has waited. */
        if (clock_has_jumped || clock_now() < load->started_at)
            ok &= history_restart_timeout(home, load, err);
        else if (load->expires_at <= now)
            ok &= transaction_abort(catalog, load, "timeout by txn manager", &brief, err) ||
                  error_is_transient(err);
    }
    catalog_close(catalog);
    arena_free(&arena);
    return ok;
}

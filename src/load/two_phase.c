#include "load/two_phase.h"

#include <assert.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "base/clock.h"
#include "load/deferred.h"
#include "load/recovery.h"
#include "load/report.h"
#include "load/running.h"
#include "load/writing.h"

#define RESERVED ":prepared"
#define TIMED_OUT "timeout by txn manager"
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
    if (!target->records->find_label(target, load->label, arena, record, err))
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
    struct load_commit commit = load_commit_of(load, spool);

    commit.base.is_trial = true;
    return commit_run(load->target, &commit.base, &load->cancel, err) == COMMIT_SKIPPED;
}

static bool hold_for_reservation(struct commit *commit, struct txn *txn, struct lade_error *err)
{
    const struct load *load = ((struct load_commit *)commit)->load;
    const struct table_ref *table = &load->plan->clauses.items->table;

    if (!txn->methods->hold_table(txn, table->def, false, err))
        return false;
    if (!txn->target->records->hold_records(txn, table->def->name, err))
        return false;
    return table_ref_check_current(table, load->target, err);
}

/* The home knows first, so that no crash leaves a reservation that nobody would ever remove. */
static bool announce_reservation(struct commit *commit, struct txn *txn, struct lade_error *err)
{
    struct load *load = ((struct load_commit *)commit)->load;

    (void)txn;
    if (!cancel_check(&load->cancel, err))
        return false;
    load->summary.is_prepared = true;
    if (!load_enter_outcome(load, err))
        load->summary.is_prepared = false;
    return load->summary.is_prepared;
}

static bool reserve(struct load *load, struct lade_error *err)
{
    const char *holder = arena_printf(&load->arena, "%s" RESERVED, load->entry.attempt);
    struct load_commit commit = { .base = { .label = { load->plan->label, holder,
                                                       .digest = load->plan->digest },
                                            .hold = hold_for_reservation,
                                            .write = announce_reservation },
                                  .load = load };

    if (commit_run(load->target, &commit.base, &load->cancel, err) == COMMIT_DONE)
        return true;
    load->summary.is_in_doubt = load->summary.is_prepared;
    return false;
}

bool load_prepare(struct load *load, struct lade_error *err)
{
    const char *path = history_file(load->home, &load->entry, ROWS_SUFFIX, &load->arena);
    struct spool *spool = NULL;

    /* The second phase has only the rows and the label, so nothing else may have to commit. */
    assert(!load->plan->input->claim && !load->plan->input->record);
    bool ok = spool_create(&load->plan->clauses.items->write, NULL, path, &spool, err);

    if (ok)
        ok = load_fill_spool(load, spool, err);
    if (ok)
        ok = try_rows(load, spool, err);
    if (ok)
        ok = reserve(load, err);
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
    load->error_type = is_committed                     ? NULL
                       : strcmp(reason, TIMED_OUT) == 0 ? "TIMEOUT"
                                                        : "USER_CANCEL";
    load->error = is_committed ? NULL : reason;
    report_restate(history_file(home, load, REPORT_SUFFIX, arena), load_state_name(load->state));
    unlink(history_file(home, load, ROWS_SUFFIX, arena));
    history_decide(home, load, &found_next_time);
}

/* Of one that the history has forgotten, or never knew. */
static struct history_entry recall(const char *database, const struct label_record *record)
{
    bool has_number = strspn(record->attempt, "0123456789") == strcspn(record->attempt, ":");

    return (struct history_entry){ .database = database,
                                   .label = record->label,
                                   .attempt = record->attempt,
                                   .client = has_number ? "" : NULL,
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
        !target->records->find_label(target, id ? loads.items->label : label, planner->arena,
                                     &record, err))
        return false;
    for (const struct history_entry *load = loads.items; loads.count--; load++) {
        /* One that failed before it had a plan began no transaction. */
        if (load->state == LOAD_CANCELLED && !*load->terms)
            continue;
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
                           const struct cancel *cancel, struct txn **txn, struct lade_error *err)
{
    struct target *target;

    if (!catalog_target(catalog, load->database, &target, err))
        return false;
    if (!target->methods->begin(target, cancel, txn, err))
        return false;
    return (*txn)->target->records->hold_records(*txn, load->table, err);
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
        bool ok = begin_decision(catalog, load, cancel, &txn, err);

        if (ok)
            ok = find_standing(target, load, arena, &record, &standing, err);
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
    const struct table_write plain = { txn, &write->request, .cancel = planner->cancel };
    bool has_deferred;

    if (!deferred_find(txn, write, 1, planner->arena, &has_deferred, err))
        return false;
    if (has_deferred) {
        if (!deferred_write(txn, write, 1, planner->cancel, err))
            return false;
        return deferred_pass_on_rejects(write, planner->cancel, err);
    }
    return table_write_spool(&plain, write->spool, err);
}

/* The second phase, in which the load takes the place of its reservation. */
struct prepared_commit {
    struct commit base;
    const struct planner *planner;
    const struct history_entry *load;
    const struct table_def *table;
    enum standing standing; /* as it was found */
};

static bool release_reservation(struct commit *commit, struct txn *txn, struct lade_error *err)
{
    struct prepared_commit *self = (struct prepared_commit *)commit;
    const struct history_entry *load = self->load;
    struct label_record reserved;

    if (!txn->methods->hold_table(txn, self->table, false, err))
        return false;
    if (!txn->target->records->hold_records(txn, load->table, err))
        return false;
    if (!find_standing(txn->target, load, self->planner->arena, &reserved, &self->standing, err))
        return false;
    commit->is_needless = self->standing != STANDS_RESERVED;
    if (commit->is_needless)
        return true;
    commit->label = (struct label_record){ load->label, load->attempt, reserved.digest, clock_now(),
                                           .counts = load->counts };
    return txn->target->records->forget_labels(txn, load->label, err);
}

static bool write_prepared(struct commit *commit, struct txn *txn, struct lade_error *err)
{
    const struct prepared_commit *self = (struct prepared_commit *)commit;
    const struct planner *planner = self->planner;
    const struct history_entry *load = self->load;
    const char *path =
        history_file(catalog_home(planner->catalog), load, ROWS_SUFFIX, planner->arena);
    struct conflict_counts conflicts = { 0 };
    struct refusals refusals = { 0 };
    struct spooled_write write = { 0 };
    bool ok = spool_reopen(path, self->table, &write.request, &write.spool, err);

    write.request.reject = count_refusal;
    write.request.locate = locate_row;
    write.request.context = &refusals;
    write.request.conflicts = &conflicts;
    if (ok)
        ok = write_spool(planner, txn, &write, err);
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
    const struct ast_name name = { load->database, .name = load->table };
    struct table_ref table;
    struct target *target;

    if (!planner_find_table(planner, &name, &table, err))
        return false;
    if (!catalog_target(planner->catalog, load->database, &target, err))
        return false;
    struct prepared_commit commit = { .base = { .hold = release_reservation,
                                                .write = write_prepared },
                                      .planner = planner,
                                      .load = load,
                                      .table = table.def };
    enum commit_outcome outcome = commit_run(target, &commit.base, planner->cancel, err);

    /* After a doubt it stays prepared, and the next decision finds in the target how it ended. */
    if (outcome == COMMIT_IN_DOUBT)
        return error_hint(err, "Whether it committed is not known yet. Commit it again to learn.");
    if (outcome == COMMIT_FAILED)
        return false;
    assert((outcome == COMMIT_DONE) == (commit.standing == STANDS_RESERVED));
    record_decision(catalog_home(planner->catalog), load, commit.standing != STANDS_ABORTED,
                    NOT_RESERVED, planner->arena);
    return true;
}

static bool remove_reservation(struct txn *txn, const struct history_entry *load,
                               struct arena *arena, enum standing *found, struct lade_error *err)
{
    struct label_record record;

    if (!find_standing(txn->target, load, arena, &record, found, err))
        return false;
    if (*found != STANDS_RESERVED)
        return true;
    if (!txn->target->records->forget_labels(txn, load->label, err))
        return false;
    return txn->methods->commit(txn, err);
}

bool transaction_abort(struct catalog *catalog, struct history_entry *load, const char *reason,
                       const struct cancel *cancel, struct lade_error *err)
{
    struct arena arena = { 0 };
    enum standing standing;
    struct txn *txn = NULL;
    bool ok = begin_decision(catalog, load, cancel, &txn, err);

    if (ok)
        ok = remove_reservation(txn, load, &arena, &standing, err);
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
            ok &=
                transaction_abort(catalog, load, TIMED_OUT, &brief, err) || error_is_transient(err);
    }
    catalog_close(catalog);
    arena_free(&arena);
    return ok;
}

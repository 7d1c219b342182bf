#include "load/recovery.h"

#include <assert.h>

#include "base/clock.h"
#include "load/two_phase.h"

/* Claiming the label waits for a commit that is still under way, which a mere look would miss. */
static bool label_is_taken(struct target *target, const struct history_entry *attempt,
                           const struct cancel *cancel, bool *taken, struct lade_error *err)
{
    struct label_record probe = { attempt->label, attempt->attempt, .digest = "" };
    struct txn *txn = NULL;
    bool is_free = target->methods->begin(target, cancel, &txn, err);

    if (is_free)
        is_free = txn->target->records->claim_label(txn, &probe, err);
    txn_close(txn);
    *taken = !is_free;
    return is_free || err->code == ERROR_LABEL_USED;
}

static bool find_own_label(struct target *target, const struct history_entry *attempt,
                           struct arena *arena, struct label_record *out, struct lade_error *err)
{
    if (!target->records->find_label(target, attempt->label, arena, out, err))
        return false;
    if (out->label && strcmp(out->attempt, attempt->attempt) != 0)
        *out = (struct label_record){ 0 };
    return true;
}

bool attempt_settle(struct target *target, const struct history_entry *attempt,
                    const struct cancel *cancel, struct arena *arena, struct label_record *out,
                    struct lade_error *err)
{
    bool taken;

    if (!find_own_label(target, attempt, arena, out, err))
        return false;
    if (out->label)
        return true;
    if (!label_is_taken(target, attempt, cancel, &taken, err))
        return false;
    if (!taken)
        return true;
    /* Its commit has ended meanwhile, or another attempt's has. */
    return find_own_label(target, attempt, arena, out, err);
}

static bool recover(struct catalog *catalog, struct history_entry *orphan,
                    const struct cancel *cancel, struct arena *arena, struct lade_error *err)
{
    struct label_record record = { 0 };
    struct target *target;

    assert(orphan->state == LOAD_LOADING);
    bool has_target = catalog_target(catalog, orphan->database, &target, err);

    /* A database that was dropped took the answer with it. */
    if (!has_target && err->code != ERROR_NOT_FOUND)
        return false;
    if (has_target && !attempt_settle(target, orphan, cancel, arena, &record, err))
        return false;
    orphan->state = record.label ? LOAD_FINISHED : orphan->task ? LOAD_PENDING : LOAD_CANCELLED;
    orphan->ended_at = record.label ? record.finished_at : clock_now();
    orphan->counts = record.counts;
    orphan->files = record.files;
    orphan->error_type = record.label ? NULL : "UNKNOWN";
    orphan->error = record.label ? NULL : "its process ended before the commit";
    return history_conclude_orphan(catalog_home(catalog), orphan, err);
}

/* Prepared loads cost a look at the target each, so a label that is not NULL picks one of them. */
static bool recover_all(struct catalog *catalog, const char *database, const char *label,
                        const struct cancel *cancel, struct lade_error *err)
{
    struct home *home = catalog_home(catalog);
    struct arena arena = { 0 };
    struct history_entries open = { 0 };
    bool ok = home_is_dry_run(home) ||
              history_list(home, &(struct history_search){ database, .among = OPEN_LOADS }, &arena,
                           &open, err);
    const struct cancel *before = home_heed(home, cancel);

    /* One database that is out of reach must not hold up the others. */
    for (struct history_entry *load = open.items; open.count--; load++) {
        struct lade_error trouble;
        bool is_settled;

        if (load->state == LOAD_LOADING && !lease_is_held(home, load->attempt, NULL))
            is_settled = recover(catalog, load, cancel, &arena, &trouble);
        else if (load->state == LOAD_PREPARED && (!label || strcmp(label, load->label) == 0))
            is_settled = transaction_settle(catalog, load, cancel, &arena, &trouble);
        else
            continue;
        if (!is_settled) {
            *err = trouble;
            ok = false;
        }
    }
    home_heed(home, before);
    arena_free(&arena);
    return ok;
}

bool recover_orphans(struct catalog *catalog, const char *database, const struct cancel *cancel,
                     struct lade_error *err)
{
    return recover_all(catalog, database, NULL, cancel, err);
}

void recover_for_label(struct catalog *catalog, const char *database, const char *label,
                       const struct cancel *cancel)
{
    struct cancel brief = { .parent = cancel, .patience = 100 * MICROS_PER_MILLI };
    struct lade_error settled_another_time;

    recover_all(catalog, database, label, &brief, &settled_another_time);
}

void recover_orphans_briefly(struct catalog *catalog, const char *database,
                             const struct cancel *cancel)
{
    recover_for_label(catalog, database, NULL, cancel);
}

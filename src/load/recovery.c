#include "load/recovery.h"

/* Claiming the label waits for a commit that is still under way, which a mere look would miss. */
static bool label_is_taken(struct target *target, const struct history_entry *attempt,
                           const struct cancel *cancel, bool *taken, struct lade_error *err)
{
    struct label_record probe = { attempt->label, attempt->attempt, .digest = "" };
    struct txn *txn = NULL;
    bool is_free = target->methods->begin(target, cancel, &txn, err) &&
                   txn->methods->claim_label(txn, &probe, err);

    txn_close(txn);
    *taken = !is_free;
    return is_free || err->code == ERROR_LABEL_USED;
}

bool attempt_settle(struct target *target, const struct history_entry *attempt,
                    const struct cancel *cancel, bool *committed, struct row_counts *counts,
                    struct lade_error *err)
{
    struct arena arena = { 0 };
    struct label_record record = { 0 };
    bool taken;
    bool ok = label_is_taken(target, attempt, cancel, &taken, err) &&
              (!taken || target->methods->find_label(target, attempt->label, &arena, &record, err));

    *committed = record.attempt && strcmp(record.attempt, attempt->attempt) == 0;
    if (*committed)
        *counts = record.counts;
    arena_free(&arena);
    return ok;
}

bool recover_orphans(struct home *home, const char *database, struct target *target,
                     const struct cancel *cancel, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct history_entries orphans = { 0 };
    bool ok = history_list_orphans(home, database, &arena, &orphans, err);

    for (size_t i = 0; ok && i < orphans.count; i++) {
        struct row_counts counts = { 0 };
        bool committed;

        ok = attempt_settle(target, &orphans.items[i], cancel, &committed, &counts, err) &&
             history_end(home, &orphans.items[i], &counts,
                         committed ? NULL : "its process ended before the commit", err);
    }
    arena_free(&arena);
    return ok;
}

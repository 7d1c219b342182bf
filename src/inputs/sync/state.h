/*
 * What SYNCs leave with their destination, as positions: for each source the columns that were
 * carried, and for each INCREMENTAL BY column the mark and its outliers. SHOW LOADED FILES lists
 * them beside the files, so each has the form of a ledger entry, whose `version` is the content.
 *
 * Format 1 kept them in the ledger. They are read from there until the table's next SYNC moves
 * them.
 */
#ifndef LADE_SYNC_STATE_H
#define LADE_SYNC_STATE_H
#include "targets/target.h"

/* Follows the name of their mark. */
#define OUTLIERS_SUFFIX "#outliers"

struct sync_state {
    struct ledger_entry *items;
    size_t count;
    size_t in_ledger; /* how many of them, which come first */
};

bool sync_state_read(struct target *target, const char *table, struct arena *arena,
                     struct sync_state *out, struct lade_error *err);
/* NULL if there is none. */
const struct ledger_entry *sync_state_find(const struct sync_state *state, const char *name);
/* Each replaces the one with its name. `state` was read after the table's records were held. */
bool sync_state_write(struct txn *txn, const struct sync_state *state,
                      const struct ledger_entry *entries, size_t count, struct lade_error *err);
#endif

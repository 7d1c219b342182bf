/*
 * Every load that started. A running one holds a lease: a flock on a file named after its attempt,
 * which the system frees when the process dies. Only the target knows how such an orphan ended.
 */
#ifndef LADE_HISTORY_H
#define LADE_HISTORY_H
#include "base/counts.h"
#include "home/home.h"

struct history_entry {
    int64_t id;
    const char *database, *label, *attempt, *user;
    int64_t started_at;
};

struct history_entries {
    struct history_entry *items;
    size_t count;
};

struct lease;

/* Sets the entry's id. Fails with ERROR_LABEL_USED while a living process runs the same label. */
bool history_start(struct home *home, struct history_entry *entry, struct lease **out,
                   struct lade_error *err);
/* `failure` is NULL for a load that finished. Only the first end of an entry counts. */
bool history_end(struct home *home, const struct history_entry *entry,
                 const struct row_counts *counts, const char *failure, struct lade_error *err);
void lease_release(struct lease *lease);

/* The database's loads that never ended, and whose process is gone. */
bool history_list_orphans(struct home *home, const char *database, struct arena *arena,
                          struct history_entries *out, struct lade_error *err);
#endif

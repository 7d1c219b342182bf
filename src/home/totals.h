/* Sums over the loads that have ended. They outlast the history. */
#ifndef LADE_TOTALS_H
#define LADE_TOTALS_H
#include "base/counts.h"
#include "home/home.h"

struct total {
    const char *database, *state;
    uint64_t loads, bytes;
    struct row_counts counts; /* but for the altered values */
};

struct totals {
    struct total *items;
    size_t count;
};

/* For each database and state, over all time. They never go down. */
bool home_list_totals(struct home *home, struct arena *arena, struct totals *out,
                      struct lade_error *err);

/* One that has had loads. With the name "", a whole database. */
struct loaded_table {
    const char *database, *name;
    int64_t loaded_at, last_with_rejects; /* a time and a load's id; either may be 0 */
    int64_t recent_rejects;               /* of the loads that finished in the last 24 hours */
    bool is_in_use; /* its database exists, and it has got rows or has loads in the history */
};

struct loaded_tables {
    struct loaded_table *items;
    size_t count;
};

/* By database and name. Either may be NULL for all. */
bool home_list_loaded_tables(struct home *home, const char *database, const char *name,
                             struct arena *arena, struct loaded_tables *out,
                             struct lade_error *err);

/* Of the loads that ended in a period. Rows that were undone are not among the loaded. */
struct volume {
    int64_t start; /* at a quarter of an hour */
    int64_t loads, failed_loads, loaded, filtered;
};

/* Adds the table's to each of `count` periods. One more item gives the end of the last. */
bool home_add_volumes(struct home *home, const struct loaded_table *table, struct volume *periods,
                      size_t count, struct lade_error *err);
/* How many of the table's recent rejects have been replayed. */
bool home_count_replayed(struct home *home, const struct loaded_table *table, struct arena *arena,
                         int64_t *out, struct lade_error *err);
#endif

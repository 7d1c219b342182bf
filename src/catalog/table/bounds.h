/* The bounds of partitions as values, and their order. */
#ifndef LADE_TABLE_BOUNDS_H
#define LADE_TABLE_BOUNDS_H
#include "catalog/planner.h"

/* The columns that a table is partitioned by. */
struct partition_key {
    const struct table_def *table;
    size_t count;
    size_t *columns;
};

/* One column's part of a bound. A zeroed one is NULL, the least. */
struct edge {
    struct value value;
    bool is_greatest;
};

/* From `lower` up to but without `upper`. Each value of a LIST is an extent with no `upper`. */
struct extent {
    const struct edge *lower, *upper;
    const struct partition_def *partition;
};

struct extents {
    struct extent *items;
    size_t count;
};

/* The partition columns must exist. */
struct partition_key partition_key_of(const struct table_def *table, struct arena *arena);

static inline const struct column_def *key_column(const struct partition_key *key, size_t i)
{
    return &key->table->columns.items[key->columns[i]];
}

/* An edge for each column of the key; those that `bounds` leaves out are NULL. */
bool edges_read(const struct planner *planner, const struct partition_key *key,
                const struct bounds *bounds, struct location at, const struct edge **out,
                struct lade_error *err);
/* In the text that the values print as, which means the same in any time zone. */
struct bounds edges_write(const struct partition_key *key, const struct edge *edges,
                          struct arena *arena);
int edges_compare(const struct partition_key *key, const struct edge *a, const struct edge *b);

/* Appends those of one partition. */
bool extents_add(const struct planner *planner, const struct partition_key *key,
                 const struct partition_def *partition, struct extents *extents,
                 struct lade_error *err);
void extents_sort(const struct partition_key *key, struct extents *extents);
/* The one that holds the row, or NULL. */
const struct extent *extents_find(const struct partition_key *key, const struct extents *sorted,
                                  const struct edge *row);
#endif

/* The bounds and NULLs of a file's columns, by which readers skip it. */
#ifndef LADE_DELTA_STATISTICS_H
#define LADE_DELTA_STATISTICS_H
#include "targets/delta/metadata.h"
#include "types/column.h"

/* As in Spark, only the first so many columns have them. */
#define COLUMNS_WITH_STATISTICS 32
#define BOUND_TEXT_BYTES 48

struct file_bound {
    struct value value; /* text lies in `bytes`, wherever that is now */
    char bytes[BOUND_TEXT_BYTES];
};

/* It starts zeroed. */
struct statistics {
    uint64_t rows;
    struct {
        uint64_t nulls;
        struct file_bound least, greatest;
        bool is_unbounded;
    } columns[COLUMNS_WITH_STATISTICS];
};

/* Of the stored columns. Thread-safe. */
void statistics_take(struct statistics *out, const struct metadata *metadata,
                     const struct column *columns, size_t rows);
void statistics_merge(struct statistics *into, const struct statistics *more,
                      const struct metadata *metadata);
const char *statistics_print(const struct statistics *statistics, const struct metadata *metadata,
                             struct arena *arena);
#endif

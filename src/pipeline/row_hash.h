/*
 * Hashes of a clause's rows and of the rows that its table holds, by which the two are compared.
 * They cover the columns that the input feeds. With 128 bits and a seed that nobody can foresee,
 * rows whose hashes are equal are taken to be equal.
 */
#ifndef LADE_ROW_HASH_H
#define LADE_ROW_HASH_H
#include "plan/load_plan.h"

struct hash {
    uint64_t low, high;
};

/* In a table without keys, the whole row is its key. */
struct row_hash {
    struct hash key, row;
};

static inline bool hash_equal(struct hash a, struct hash b)
{
    return a.low == b.low && a.high == b.high;
}

struct hashed_column {
    size_t place;            /* in a batch; NOT_FOUND for a column that is yet to be added */
    const struct type *type; /* that the clause writes */
};

struct row_hasher {
    struct {
        struct hashed_column *items; /* the keys come first */
        size_t count;
    } columns;
    size_t key_count;
    bool keeps_minus_zero; /* the target does */
    const struct zone *zone;
    /* The rest is for stored rows. */
    struct scan_request scan; /* gives the batches that it takes */
    bool matches_nothing;     /* only the target can tell what its ALTER will make of a value */
};

enum hashed_part { HASH_ROWS, HASH_KEYS };

/* For the batches that the clause writes. */
struct row_hasher row_hasher_of_clause(const struct clause_plan *clause, struct arena *arena);
/* `table` is the clause's as it is now, which may be before its ALTER. */
struct row_hasher row_hasher_of_table(const struct clause_plan *clause,
                                      const struct table_def *table, enum hashed_part part,
                                      const struct zone *zone, struct arena *arena);
/* One for each row, in the batch's arena. Any thread may call it. */
struct row_hash *row_hasher_run(const struct row_hasher *hasher, struct batch *batch);
#endif

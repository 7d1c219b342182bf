/* The stored rows that a comparison has found to be too many, by the hashes of their keys. */
#ifndef LADE_STALE_ROWS_H
#define LADE_STALE_ROWS_H
#include "pipeline/row_hash.h"

/* It starts zeroed, and keeps the keys on disk. */
struct stale_rows {
    struct scratch *file;
    uint64_t keys, rows;
};

/* Without keys a table may have equal rows, of which only some are stale. */
bool stale_rows_add(struct stale_rows *stale, struct hash key, uint64_t rows,
                    struct lade_error *err);
/* Adds each row that is written to it. `hasher` is that of the rows' clause, and outlives it. */
struct sink *stale_rows_sink(struct stale_rows *stale, const struct row_hasher *hasher);
/* Fails unless it finds them all. `hasher` reads the keys of the table, which is held alone. */
bool stale_rows_delete(const struct stale_rows *stale, struct txn *txn,
                       const struct row_hasher *hasher, const struct cancel *cancel,
                       struct lade_error *err);
/* Whether one of them is referred to, as the transaction sees it. The referrer has a condition. */
bool stale_rows_are_referenced(const struct stale_rows *stale, struct txn *txn,
                               const struct row_hasher *hasher, const struct referrer *referrer,
                               const struct cancel *cancel, bool *out, struct lade_error *err);
void stale_rows_free(struct stale_rows *stale);
#endif

/*
 * The hashes of the stored rows that were read last, and have met no equal row yet. A copy mostly
 * has its rows in the order of its source, so most rows meet their equal here, and never go to
 * disk.
 */
#ifndef LADE_HASH_WINDOW_H
#define LADE_HASH_WINDOW_H
#include "pipeline/row_hash.h"

/* How far the stored rows should be read ahead of the new ones. */
#define HASH_WINDOW_LEAD 100000

/* It starts zeroed. */
struct hash_window {
    struct hash_bucket *buckets;
    size_t bucket_count, rows;
    size_t emptied; /* the buckets before this one, by hash_window_pop() */
};

/* Returns whether that has pushed an older row out, and into *evicted. */
bool hash_window_add(struct hash_window *window, const struct row_hash *hash,
                     struct row_hash *evicted);
/* Removes one row with that hash, if there is one. */
bool hash_window_take(struct hash_window *window, const struct row_hash *hash);
/* Removes any row, until none is left. Nothing can be added after this. */
bool hash_window_pop(struct hash_window *window, struct row_hash *out);
/* In a loop over the hashes, starts to fetch from memory what a later turn will need. */
void hash_window_prefetch(const struct hash_window *window, const struct row_hash *hashes,
                          size_t count, size_t row);
void hash_window_free(struct hash_window *window);
#endif

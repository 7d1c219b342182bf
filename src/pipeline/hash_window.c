#include "pipeline/hash_window.h"

#include <assert.h>

#define BUCKET_ROWS 6
#define PREFETCH_ROWS 8
#define LEAST_BUCKETS 64
#define MOST_BUCKETS 65536 /* 13 MB */

struct hash_bucket {
    size_t count;
    struct row_hash rows[BUCKET_ROWS]; /* the oldest first */
};

static struct hash_bucket *bucket_of(const struct hash_window *self, const struct row_hash *hash)
{
    return &self->buckets[hash->row.low & (self->bucket_count - 1)];
}

static struct row_hash remove_row(struct hash_window *self, struct hash_bucket *bucket, size_t at)
{
    const struct row_hash removed = bucket->rows[at];

    bucket->count--;
    self->rows--;
    for (; at < bucket->count; at++)
        bucket->rows[at] = bucket->rows[at + 1];
    return removed;
}

/* A new bucket takes rows of only one old one, so none overflows. */
static void grow(struct hash_window *self)
{
    struct hash_bucket *old = self->buckets;
    const size_t old_count = self->bucket_count;

    self->bucket_count = old ? 4 * old_count : LEAST_BUCKETS;
    self->buckets = memory_new(self->bucket_count * sizeof *self->buckets);
    for (size_t i = 0; i < old_count; i++) {
        for (size_t at = 0; at < old[i].count; at++) {
            struct hash_bucket *bucket = bucket_of(self, &old[i].rows[at]);

            bucket->rows[bucket->count++] = old[i].rows[at];
        }
    }
    free(old);
}

void hash_window_prefetch(const struct hash_window *self, const struct row_hash *hashes,
                          size_t count, size_t row)
{
    if (!self->buckets || row + PREFETCH_ROWS >= count)
        return;
    const struct hash_bucket *bucket = bucket_of(self, &hashes[row + PREFETCH_ROWS]);

    __builtin_prefetch(bucket);
    __builtin_prefetch(&bucket->rows[1].row);
}

bool hash_window_add(struct hash_window *self, const struct row_hash *hash,
                     struct row_hash *evicted)
{
    assert(!self->emptied);
    if (self->rows >= self->bucket_count && self->bucket_count < MOST_BUCKETS)
        grow(self);
    struct hash_bucket *bucket = bucket_of(self, hash);
    const bool is_full = bucket->count == BUCKET_ROWS;

    if (is_full)
        *evicted = remove_row(self, bucket, 0);
    bucket->rows[bucket->count++] = *hash;
    self->rows++;
    return is_full;
}

bool hash_window_take(struct hash_window *self, const struct row_hash *hash)
{
    struct hash_bucket *bucket = self->rows ? bucket_of(self, hash) : NULL;

    for (size_t at = 0; bucket && at < bucket->count; at++) {
        if (hash_equal(bucket->rows[at].row, hash->row)) {
            remove_row(self, bucket, at);
            return true;
        }
    }
    return false;
}

bool hash_window_pop(struct hash_window *self, struct row_hash *out)
{
    if (!self->rows)
        return false;
    while (!self->buckets[self->emptied].count)
        self->emptied++;
    *out = remove_row(self, &self->buckets[self->emptied], 0);
    return true;
}

void hash_window_free(struct hash_window *self)
{
    free(self->buckets);
    *self = (struct hash_window){ 0 };
}

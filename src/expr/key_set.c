/*
 * The keys are sorted by their hashes, and laid end to end, each after its length. The top bits of
 * a hash number a bucket, and a directory has the offset at which each bucket starts. So a search
 * reads one short span, from memory or else from the file.
 */
#include "expr/key_set.h"

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/scratch.h"
#include "base/sorter.h"
#include "types/packing.h"

#define SORTER_BYTES (16 * MiB)
#define KEYS_PER_BUCKET 4
#define KEYS_BETWEEN_CANCEL_CHECKS 4096
#define WRITE_BYTES (256 * KiB)

struct key_set {
    size_t most_bytes;
    struct sorter *sorter; /* until it is finished */
    uint64_t added;
    unsigned bucket_bits;
    uint64_t *starts;   /* of each bucket, and then the end of the last */
    struct buffer keys; /* all of them, or those that the file does not have yet */
    int file;           /* -1 while they fit in memory */
    uint64_t written;
    atomic_int failure; /* errno */
};

struct key_set *key_set_new(size_t most_bytes)
{
    struct key_set *set = memory_new(sizeof *set);

    set->most_bytes = most_bytes;
    set->sorter = sorter_new(SORTER_BYTES);
    set->file = -1;
    return set;
}

static size_t bucket_of(const struct key_set *set, struct text key)
{
    return (size_t)(XXH3_64bits(key.bytes, key.length) >> (64 - set->bucket_bits));
}

bool key_set_add(struct key_set *set, struct text key, struct lade_error *err)
{
    const uint64_t order = htobe64(XXH3_64bits(key.bytes, key.length));

    assert(set->sorter);
    set->added++;
    return sorter_add(set->sorter, (struct text){ (const char *)&order, sizeof order }, key, err);
}

/* The directory takes up to a quarter of the memory. */
static unsigned choose_bucket_bits(const struct key_set *set)
{
    const uint64_t most =
        MIN(set->added / KEYS_PER_BUCKET, set->most_bytes / 4 / sizeof *set->starts);
    unsigned bits = 1;

    while (UINT64_C(2) << bits <= most)
        bits++;
    return bits;
}

static bool write_keys(struct key_set *set, struct lade_error *err)
{
    if (set->file < 0 && !open_scratch_file(NULL, &set->file, err))
        return false;
    if (!write_fully(set->file, buffer_text(&set->keys)))
        return error_scratch(err);
    set->written += set->keys.length;
    buffer_free(&set->keys);
    return true;
}

static bool append_key(struct key_set *set, struct text key, struct lade_error *err)
{
    const size_t room = set->file < 0 ? set->most_bytes / 4 * 3 : WRITE_BYTES;

    pack_integer(&set->keys, key.length);
    buffer_add(&set->keys, key);
    return set->keys.length <= room || write_keys(set, err);
}

static bool lay_out(struct key_set *set, struct buffer *previous, const struct cancel *cancel,
                    struct lade_error *err)
{
    const size_t buckets = (size_t)1 << set->bucket_bits;
    size_t started = 0;

    for (uint64_t seen = 0;; seen++) {
        struct text key;

        if (seen % KEYS_BETWEEN_CANCEL_CHECKS == 0 && !cancel_check(cancel, err))
            return false;
        if (!sorter_next(set->sorter, &key, err))
            return false;
        const size_t bucket = key.bytes ? bucket_of(set, key) : buckets;

        while (started <= bucket)
            set->starts[started++] = set->written + set->keys.length;
        if (!key.bytes)
            return set->file < 0 || write_keys(set, err);
        if (seen && text_equal(key, buffer_text(previous)))
            continue;
        previous->length = 0;
        buffer_add(previous, key);
        if (!append_key(set, key, err))
            return false;
    }
}

bool key_set_finish(struct key_set *set, const struct cancel *cancel, struct lade_error *err)
{
    struct buffer previous = { 0 };

    set->bucket_bits = choose_bucket_bits(set);
    set->starts = memory_new((((size_t)1 << set->bucket_bits) + 1) * sizeof *set->starts);
    const bool ok = lay_out(set, &previous, cancel, err);

    buffer_free(&previous);
    sorter_free(set->sorter);
    set->sorter = NULL;
    return ok;
}

static bool read_span(struct key_set *set, uint64_t start, size_t length, char *out)
{
    for (size_t got = 0; got < length;) {
        const ssize_t count = pread(set->file, out + got, length - got, (off_t)(start + got));

        if (count <= 0) {
            set->failure = count ? errno : EIO;
            return false;
        }
        got += (size_t)count;
    }
    return true;
}

bool key_set_search(struct key_set *set, struct text key, struct buffer *room, bool *found)
{
    assert(!set->sorter);
    const uint64_t *start = &set->starts[bucket_of(set, key)];
    const size_t length = (size_t)(start[1] - start[0]);

    *found = false;
    if (!length)
        return true;
    if (set->file >= 0 && !read_span(set, *start, length, buffer_reserve(room, length)))
        return false;
    const char *next = set->file >= 0 ? room->bytes + room->length : set->keys.bytes + *start;

    for (const char *end = next + length; next < end && !*found;) {
        const size_t size = (size_t)unpack_integer(&next);

        *found = text_equal(key, (struct text){ next, size });
        next += size;
    }
    return true;
}

bool key_set_check(const struct key_set *set, struct lade_error *err)
{
    if (!set || !set->failure)
        return true;
    errno = set->failure;
    return error_scratch(err);
}

void key_set_free(struct key_set *set)
{
    if (!set)
        return;
    sorter_free(set->sorter);
    free(set->starts);
    buffer_free(&set->keys);
    if (set->file >= 0)
        close(set->file);
    free(set);
}

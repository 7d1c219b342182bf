#include "pipeline/stale_rows.h"

#include <assert.h>
#include <endian.h>
#include <inttypes.h>

#include "base/paged.h"
#include "base/scratch.h"

#define KEYS_PER_READ 1024
/* A larger table gives its pages back as it is searched. One search can map sixteen of them. */
#define MOST_RESIDENT_BYTES (32 * MiB)
#define PAGES_PER_SEARCH 16

struct stale_key {
    struct hash hash;
    uint64_t rows;
};

/* A hash table of the keys, for one scan. A free slot has no rows, and its hash is 0. */
struct picker {
    struct paged *region;
    struct stale_key *slots;
    size_t slot_count;
    const struct row_hasher *hasher;
    const struct cancel *cancel;
    bool only_looks;
    uint64_t found;
};

bool stale_rows_add(struct stale_rows *self, struct hash key, uint64_t rows, struct lade_error *err)
{
    const struct stale_key entry = { key, rows };

    assert(rows > 0);
    if (!self->file && !scratch_open(&self->file, err))
        return false;
    self->keys++;
    self->rows += rows;
    return scratch_append(self->file, (struct text){ (const char *)&entry, sizeof entry }, err);
}

struct collector {
    struct sink base;
    struct stale_rows *stale;
    const struct row_hasher *hasher;
};

static void hash_rows(const struct sink *sink, struct batch *batch)
{
    batch->encoded = row_hasher_run(((const struct collector *)sink)->hasher, batch);
}

static bool collect_rows(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    const struct row_hash *hashes = batch->encoded;

    for (size_t row = 0; row < batch->rows; row++)
        if (!stale_rows_add(((struct collector *)sink)->stale, hashes[row].key, 1, err))
            return false;
    return true;
}

static void close_collector(struct sink *sink)
{
    free(sink);
}

struct sink *stale_rows_sink(struct stale_rows *stale, const struct row_hasher *hasher)
{
    static const struct sink_methods methods = { hash_rows, collect_rows,
                                                 .close = close_collector };
    struct collector *self = memory_new(sizeof *self);

    *self = (struct collector){ { &methods }, stale, hasher };
    return &self->base;
}

/* Slots ascend as the bytes of the hashes do, so keys that come sorted fill them in order. */
static struct stale_key *find_slot(const struct picker *self, struct hash hash)
{
    size_t at = (size_t)((uint128)be64toh(hash.low) * self->slot_count >> 64);

    while (!hash_equal(self->slots[at].hash, hash) &&
           !hash_equal(self->slots[at].hash, (struct hash){ 0 }))
        at = (at + 1) % self->slot_count;
    return &self->slots[at];
}

static void pass_pages(const struct picker *self, size_t items)
{
    if (self->region->size > MOST_RESIDENT_BYTES)
        paged_pass(items);
}

static bool fill_slots(struct picker *self, const struct stale_rows *stale, struct lade_error *err)
{
    struct stale_key keys[KEYS_PER_READ];

    self->slot_count = stale->keys + stale->keys / 2 + 1;
    if (!paged_open(self->slot_count * sizeof *keys, &self->region, err))
        return false;
    self->slots = self->region->bytes;
    for (uint64_t first = 0; first < stale->keys; first += KEYS_PER_READ) {
        const size_t count = MIN(KEYS_PER_READ, stale->keys - first);

        if (!scratch_read(stale->file, first * sizeof *keys, keys, count * sizeof *keys, err))
            return false;
        for (size_t i = 0; i < count; i++) {
            struct stale_key *slot = find_slot(self, keys[i].hash);

            slot->hash = keys[i].hash;
            slot->rows += keys[i].rows;
        }
        pass_pages(self, count);
        if (!cancel_check(self->cancel, err))
            return false;
    }
    return true;
}

static bool pick(void *context, struct batch *batch, bool *doomed, struct lade_error *err)
{
    struct picker *self = context;
    const struct row_hash *hashes = row_hasher_run(self->hasher, batch);

    for (size_t row = 0; row < batch->rows; row++) {
        struct stale_key *key = find_slot(self, hashes[row].key);

        if (key->rows) {
            key->rows--;
            self->found++;
            doomed[row] = !self->only_looks;
        }
        pass_pages(self, PAGES_PER_SEARCH);
    }
    return cancel_check(self->cancel, err);
}

/* A delete is the one scan that sees the transaction's own changes. */
static bool scan(struct picker *self, const struct stale_rows *stale, struct txn *txn,
                 const struct referrer *referrer, struct lade_error *err)
{
    struct delete_request request = { self->hasher->scan, pick, self };
    uint64_t deleted = 0;

    request.scan.referrer = referrer;
    bool ok =
        fill_slots(self, stale, err) && txn->methods->delete_rows(txn, &request, &deleted, err);

    paged_close(self->region);
    return ok;
}

bool stale_rows_delete(const struct stale_rows *self, struct txn *txn,
                       const struct row_hasher *hasher, const struct cancel *cancel,
                       struct lade_error *err)
{
    struct picker picker = { .hasher = hasher, .cancel = cancel };

    if (!scan(&picker, self, txn, NULL, err))
        return false;
    if (picker.found == self->rows)
        return true;
    error_set(err, ERROR_REFUSED,
              "%" PRIu64 " of the %" PRIu64 " rows to delete from \"%s\" have changed meanwhile",
              self->rows - picker.found, self->rows, hasher->scan.table->name);
    return error_hint(err, "Nothing was changed. A trigger or a foreign key may be the cause.");
}

bool stale_rows_are_referenced(const struct stale_rows *self, struct txn *txn,
                               const struct row_hasher *hasher, const struct referrer *referrer,
                               const struct cancel *cancel, bool *out, struct lade_error *err)
{
    struct picker picker = { .hasher = hasher, .cancel = cancel, .only_looks = true };

    assert(referrer->condition);
    if (!scan(&picker, self, txn, referrer, err))
        return false;
    *out = picker.found > 0;
    return true;
}

void stale_rows_free(struct stale_rows *self)
{
    scratch_close(self->file);
    *self = (struct stale_rows){ 0 };
}

#include "inputs/kafka/fingerprint.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"

/* How far it looks back for messages among the markers of transactions. */
#define MOST_STEPS_BACK 4

void fingerprint_add(struct fingerprint *self, struct kafka_stamp stamp)
{
    assert(stamp.place.offset >= self->next.offset);
    memmove(self->stamps + 1, self->stamps, sizeof self->stamps - sizeof stamp);
    self->stamps[0] = stamp;
    self->count = MIN(self->count + 1, FINGERPRINT_STAMPS);
    self->next.offset = stamp.place.offset + 1;
}

bool fingerprint_allows(const struct fingerprint *self, struct kafka_stamp found)
{
    if (found.place.offset < 0 || found.place.offset >= self->next.offset)
        return true;
    for (size_t i = 0; i < self->count; i++)
        if (self->stamps[i].place.offset == found.place.offset)
            return self->stamps[i].checksum == found.checksum;
    return false;
}

static bool wants_stamp(const struct fingerprint *self, int64_t back)
{
    return self->count < FINGERPRINT_STAMPS && self->next.offset >= back;
}

/* `found` has room for a stamp of each. */
static bool step_back(struct kafka *kafka, struct fingerprints *all, int64_t back,
                      struct kafka_stamp *found, struct lade_error *err)
{
    size_t count = 0;

    for (const struct fingerprint *one = all->items; one < all->items + all->count; one++)
        if (wants_stamp(one, back))
            found[count++].place =
                (struct kafka_place){ one->next.partition, one->next.offset - back };
    if (!kafka_peek(kafka, found, count, err))
        return false;
    for (struct fingerprint *one = all->items; one < all->items + all->count; one++) {
        if (!wants_stamp(one, back))
            continue;
        if (found->place.offset == one->next.offset - back)
            one->stamps[one->count++] = *found;
        found++;
    }
    return true;
}

/* A log with no message there is told from one with some by a stamp that no message matches. */
static void stamp_absence(struct fingerprint *self)
{
    const int64_t offset = MAX(self->next.offset - MOST_STEPS_BACK, 0);

    self->stamps[self->count++] = (struct kafka_stamp){ { self->next.partition, offset }, 0 };
}

bool fingerprints_take(struct kafka *kafka, struct fingerprints *all, struct lade_error *err)
{
    struct kafka_stamp *found = memory_new(all->count * sizeof *found);
    bool ok = true;

    for (int64_t back = 1; ok && back <= MOST_STEPS_BACK; back++)
        ok = step_back(kafka, all, back, found, err);
    free(found);
    for (size_t i = 0; ok && i < all->count; i++)
        if (!all->items[i].count && all->items[i].next.offset)
            stamp_absence(&all->items[i]);
    return ok;
}

struct stored_fingerprint fingerprint_encode(const struct fingerprint *self)
{
    struct stored_fingerprint stored = { { self->next.offset } };

    for (size_t i = 0; i < FINGERPRINT_STAMPS; i++) {
        const int64_t distance = self->next.offset - self->stamps[i].place.offset;
        const bool is_kept = i < self->count && distance <= INT32_MAX;

        stored.numbers[1 + i] = is_kept ? distance << 32 | self->stamps[i].checksum : 0;
    }
    return stored;
}

struct fingerprint fingerprint_decode(struct stored_fingerprint stored, struct kafka_place next)
{
    struct fingerprint decoded = { .next = next };

    if (stored.numbers[0] != next.offset)
        return decoded;
    for (size_t i = 1; i < COUNT(stored.numbers) && stored.numbers[i] > 0; i++)
        decoded.stamps[decoded.count++] =
            (struct kafka_stamp){ { next.partition, next.offset - (stored.numbers[i] >> 32) },
                                  (uint32_t)stored.numbers[i] };
    return decoded;
}

#include "inputs/kafka/offsets.h"

#include <assert.h>
#include <stdio.h>

#include "base/clock.h"
#include "targets/positions.h"

struct position_name {
    char string[640];
};

static struct position_name name_of_figure(const struct routine *routine, const char *figure)
{
    struct position_name name;

    snprintf(name.string, sizeof name.string, "routine:%s:%s", routine->key, figure);
    return name;
}

static struct position_name name_of_offset(const struct routine *routine, const char *topic,
                                           int32_t partition)
{
    struct position_name name;

    snprintf(name.string, sizeof name.string, "routine:%s:%s:%d", routine->key, topic, partition);
    return name;
}

/* Its parts have names of their own, so that the offset stays the plain number that it always was.
 */
static struct position_name name_of_fingerprint(const struct routine *routine, const char *topic,
                                                int32_t partition, size_t part)
{
    struct position_name name;

    snprintf(name.string, sizeof name.string, "routine:%s:%s:%d:fingerprint:%zu", routine->key,
             topic, partition, part);
    return name;
}

static bool find(struct target *target, const struct routine *routine, struct position_name name,
                 int64_t *value, struct lade_error *err)
{
    *value = 0;
    return counter_find(target, routine->table, name.string, value, err);
}

static bool set(struct txn *txn, const struct routine *routine, struct position_name name,
                int64_t value, struct lade_error *err)
{
    return counter_set(txn, routine->table, name.string, value, err);
}

static bool put_fingerprint(struct txn *txn, const struct routine *routine, const char *topic,
                            const struct fingerprint *fingerprint, struct lade_error *err)
{
    const struct stored_fingerprint stored = fingerprint_encode(fingerprint);

    for (size_t i = 0; i < COUNT(stored.numbers); i++)
        if (!set(txn, routine, name_of_fingerprint(routine, topic, fingerprint->next.partition, i),
                 stored.numbers[i], err))
            return false;
    return true;
}

static bool find_fingerprint(struct target *target, const struct routine *routine,
                             const char *topic, struct kafka_place next, struct fingerprint *out,
                             struct lade_error *err)
{
    struct stored_fingerprint stored;

    for (size_t i = 0; i < COUNT(stored.numbers); i++) {
        if (!find(target, routine, name_of_fingerprint(routine, topic, next.partition, i),
                  &stored.numbers[i], err))
            return false;
    }
    *out = fingerprint_decode(stored, next);
    return true;
}

static bool forget_topic(struct txn *txn, const struct routine *routine, const char *topic,
                         struct lade_error *err)
{
    struct position_name prefix;

    snprintf(prefix.string, sizeof prefix.string, "routine:%s:%s:", routine->key, topic);
    return positions_forget(txn, routine->table, prefix.string, err);
}

static bool place_all(struct txn *txn, const struct routine *routine, const char *topic,
                      const struct fingerprints *starts, bool forgets_others,
                      struct lade_error *err)
{
    if (!txn->target->records->hold_records(txn, routine->table, err))
        return false;
    if (!set(txn, routine, name_of_figure(routine, "created"), routine->created_at, err))
        return false;
    if (forgets_others && !forget_topic(txn, routine, topic, err))
        return false;
    for (size_t i = 0; i < starts->count; i++) {
        const struct kafka_place next = starts->items[i].next;

        if (!set(txn, routine, name_of_offset(routine, topic, next.partition), next.offset, err))
            return false;
        if (!put_fingerprint(txn, routine, topic, &starts->items[i], err))
            return false;
    }
    return true;
}

bool offsets_place(struct target *target, const struct routine *routine, const char *topic,
                   const struct fingerprints *starts, bool forgets_others,
                   const struct cancel *cancel, struct lade_error *err)
{
    struct txn *txn = NULL;
    bool ok = target->methods->begin(target, cancel, &txn, err);

    if (ok)
        ok = place_all(txn, routine, topic, starts, forgets_others, err);
    if (ok)
        ok = txn->methods->commit(txn, err);
    txn_close(txn);
    return ok;
}

bool offsets_check_known(struct target *target, const struct routine *routine,
                         struct lade_error *err)
{
    int64_t created;

    if (!find(target, routine, name_of_figure(routine, "created"), &created, err))
        return false;
    if (!created)
        return error_set(err, ERROR_NOT_FOUND,
                         "table \"%s\" was dropped, and the job's offsets with it", routine->table);
    return true;
}

bool offsets_read(struct target *target, struct routine *routine, const char *topic,
                  struct kafka_places *places, struct lade_error *err)
{
    for (size_t i = 0; i < places->count; i++) {
        struct kafka_place *place = &places->items[i];

        if (!find(target, routine, name_of_offset(routine, topic, place->partition), &place->offset,
                  err))
            return false;
    }
    for (size_t i = 0; i < FIGURES_IN_TARGET; i++)
        if (!find(target, routine, name_of_figure(routine, figure_names[i]), &routine->figures[i],
                  err))
            return false;
    return offsets_check_known(target, routine, err);
}

bool offsets_read_fingerprints(struct target *target, const struct routine *routine,
                               const char *topic, const struct kafka_places *places,
                               struct arena *arena, struct fingerprints *out,
                               struct lade_error *err)
{
    *out = (struct fingerprints){ 0 };
    for (size_t i = 0; i < places->count; i++)
        if (!find_fingerprint(target, routine, topic, places->items[i], LIST_PUSH(arena, out), err))
            return false;
    return true;
}

static bool move(struct txn *txn, const struct message_batch *batch, const struct offset_move *move,
                 struct lade_error *err)
{
    const struct kafka_place to = move->to.next;
    const struct position_name name = name_of_offset(batch->routine, batch->topic, to.partition);
    struct arena arena = { 0 };
    const struct position next = { batch->routine->table, name.string,
                                   text_of(arena_digits(&arena, to.offset)) };
    bool is_moved;
    bool ok = position_move(txn, &next, text_of(arena_digits(&arena, move->from)), &is_moved, err);

    assert(to.offset >= move->from);
    /* A partition that is new has no position yet, and starts at 0. */
    if (ok && !is_moved && move->from == 0)
        ok = position_move(txn, &next, (struct text){ 0 }, &is_moved, err);
    arena_free(&arena);
    if (!ok)
        return false;
    if (!is_moved)
        return error_set(err, ERROR_UNAVAILABLE,
                         "another runner of the job has moved partition %d on", to.partition);
    return put_fingerprint(txn, batch->routine, batch->topic, &move->to, err);
}

bool offsets_move(const struct message_batch *batch, struct txn *txn, struct lade_error *err)
{
    if (!txn->target->records->hold_records(txn, batch->routine->table, err))
        return false;
    if (!offsets_check_known(txn->target, batch->routine, err))
        return false;
    for (size_t i = 0; i < batch->moves.count; i++)
        if (!move(txn, batch, &batch->moves.items[i], err))
            return false;
    return true;
}

bool offsets_count(const struct message_batch *batch, struct txn *txn,
                   const struct row_counts *counts, int64_t elapsed, struct lade_error *err)
{
    const int64_t added[FIGURES_IN_TARGET] = {
        [FIGURE_LOADED] = (int64_t)counts->loaded,
        [FIGURE_FILTERED] = (int64_t)counts->filtered,
        [FIGURE_UNSELECTED] = (int64_t)counts->unselected,
        [FIGURE_BYTES] = batch->bytes,
        [FIGURE_BATCHES] = 1,
        [FIGURE_MILLIS] = elapsed / MICROS_PER_MILLI,
    };

    for (size_t i = 0; i < COUNT(added); i++) {
        struct position_name name = name_of_figure(batch->routine, figure_names[i]);
        int64_t sum;

        if (!added[i])
            continue;
        if (!find(txn->target, batch->routine, name, &sum, err))
            return false;
        if (!set(txn, batch->routine, name, sum + added[i], err))
            return false;
    }
    return true;
}

bool offsets_commit(struct target *target, const struct message_batch *batch,
                    const struct cancel *cancel, struct lade_error *err)
{
    struct txn *txn = NULL;
    bool ok = target->methods->begin(target, cancel, &txn, err);

    if (ok)
        ok = offsets_move(batch, txn, err);
    if (ok)
        ok = txn->methods->commit(txn, err);
    txn_close(txn);
    return ok;
}

#include "inputs/kafka/offsets.h"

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

bool offsets_place(struct target *target, const struct routine *routine, const char *topic,
                   const struct kafka_places *places, const struct cancel *cancel,
                   struct lade_error *err)
{
    struct txn *txn = NULL;
    bool ok = target->methods->begin(target, cancel, &txn, err) &&
              txn->target->records->hold_records(txn, routine->table, err) &&
              set(txn, routine, name_of_figure(routine, "created"), routine->created_at, err);

    for (size_t i = 0; ok && i < places->count; i++)
        ok = set(txn, routine, name_of_offset(routine, topic, places->items[i].partition),
                 places->items[i].offset, err);
    ok = ok && txn->methods->commit(txn, err);
    txn_close(txn);
    return ok;
}

bool offsets_check_known(struct target *target, const struct routine *routine,
                         struct lade_error *err)
{
    int64_t created;

    return find(target, routine, name_of_figure(routine, "created"), &created, err) &&
           (created ||
            error_set(err, ERROR_NOT_FOUND,
                      "table \"%s\" was dropped, and the job's offsets with it", routine->table));
}

bool offsets_read(struct target *target, struct routine *routine, const char *topic,
                  struct kafka_places *places, struct lade_error *err)
{
    bool ok = true;

    for (size_t i = 0; ok && i < places->count; i++)
        ok = find(target, routine, name_of_offset(routine, topic, places->items[i].partition),
                  &places->items[i].offset, err);
    for (size_t i = 0; ok && i < FIGURES_IN_TARGET; i++)
        ok = find(target, routine, name_of_figure(routine, figure_names[i]), &routine->figures[i],
                  err);
    return ok && offsets_check_known(target, routine, err);
}

static bool move(struct txn *txn, const struct message_batch *batch, const struct offset_move *move,
                 struct lade_error *err)
{
    const struct position_name name = name_of_offset(batch->routine, batch->topic, move->partition);
    struct arena arena = { 0 };
    bool is_moved;

    if (move->to == move->from)
        return true;
    const struct position next = { batch->routine->table, name.string,
                                   text_of(arena_digits(&arena, move->to)) };
    bool ok = position_move(txn, &next, text_of(arena_digits(&arena, move->from)), &is_moved, err);

    /* A partition that is new has no position yet, and starts at 0. */
    if (ok && !is_moved && move->from == 0)
        ok = position_move(txn, &next, (struct text){ 0 }, &is_moved, err);
    arena_free(&arena);
    if (!ok)
        return false;
    if (!is_moved)
        return error_set(err, ERROR_UNAVAILABLE,
                         "another runner of the job has moved partition %d on", move->partition);
    return true;
}

bool offsets_move(const struct message_batch *batch, struct txn *txn, struct lade_error *err)
{
    bool ok = !batch || (txn->target->records->hold_records(txn, batch->routine->table, err) &&
                         offsets_check_known(txn->target, batch->routine, err));

    for (size_t i = 0; ok && batch && i < batch->moves.count; i++)
        ok = move(txn, batch, batch->moves.items + i, err);
    return ok;
}

bool offsets_count(const struct message_batch *batch, struct txn *txn,
                   const struct row_counts *counts, int64_t elapsed, struct lade_error *err)
{
    if (!batch)
        return true;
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

        if (added[i] && !(find(txn->target, batch->routine, name, &sum, err) &&
                          set(txn, batch->routine, name, sum + added[i], err)))
            return false;
    }
    return true;
}

bool offsets_commit(struct target *target, const struct message_batch *batch,
                    const struct cancel *cancel, struct lade_error *err)
{
    struct txn *txn = NULL;
    bool ok = target->methods->begin(target, cancel, &txn, err) && offsets_move(batch, txn, err) &&
              txn->methods->commit(txn, err);

    txn_close(txn);
    return ok;
}

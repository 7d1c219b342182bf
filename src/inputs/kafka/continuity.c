#include "inputs/kafka/continuity.h"

#include <inttypes.h>

#include "base/memory.h"

#define REWIND "ALTER ROUTINE LOAD with \"kafka_offsets\"=\"OFFSET_BEGINNING\" and no partitions"
#define MADE_ANEW "so the topic was made anew or its log was cut back"

bool continuity_is_broken(const struct lade_error *err)
{
    return err->code == ERROR_DATA || err->code == ERROR_NOT_FOUND;
}

/* It names every partition, since one that shows no sign of the change would skip messages. */
static bool hint_rewind(struct lade_error *err)
{
    return error_hint(err, "To load all that the topic has now, " REWIND ", and RESUME. If the log "
                           "was only cut back, that loads its older messages twice, so give "
                           "\"kafka_partitions\" the offsets or the time of the cut instead.");
}

bool continuity_list_partitions(struct kafka *kafka, struct arena *arena, struct kafka_places *out,
                                struct lade_error *err)
{
    if (kafka_list_partitions(kafka, arena, out, err))
        return true;
    if (err->code == ERROR_NOT_FOUND)
        error_hint(err, "If it was deleted, then once it is made anew, " REWIND ", and RESUME.");
    return false;
}

bool continuity_check_partition(int32_t partition, const struct kafka_places *all,
                                struct lade_error *err)
{
    if ((size_t)partition < all->count)
        return true;
    error_set(err, ERROR_DATA, "partition %d is gone, so the topic was made anew", partition);
    return error_hint(err, "To load all that the topic has now, " REWIND ", and RESUME. A job that "
                           "lists its partitions must be created anew.");
}

static bool check_end(struct kafka_place next, int64_t end, struct lade_error *err)
{
    if (next.offset <= end)
        return true;
    error_set(err, ERROR_DATA,
              "partition %d ends at offset %" PRId64 ", before the job's %" PRId64 ", " MADE_ANEW,
              next.partition, end, next.offset);
    return hint_rewind(err);
}

bool continuity_check_range(struct kafka *kafka, struct kafka_place next, struct lade_error *err)
{
    int64_t first, end;

    if (!kafka_find_bounds(kafka, next.partition, &first, &end, err))
        return false;
    if (next.offset >= first)
        return check_end(next, end, err);
    error_set(err, ERROR_DATA,
              "%" PRId64 " messages of partition %d are gone: Kafka deleted offsets %" PRId64
              " to %" PRId64 " before they were read",
              first - next.offset, next.partition, next.offset, first - 1);
    return error_hint(
        err,
        "To go on from what is left, ALTER ROUTINE LOAD with \"kafka_partitions\"=\"%d\", "
        "\"kafka_offsets\"=\"OFFSET_BEGINNING\", and RESUME.",
        next.partition);
}

static bool check_found(const struct fingerprint *fingerprint, struct kafka_stamp found,
                        struct lade_error *err)
{
    if (fingerprint_allows(fingerprint, found))
        return true;
    error_set(err, ERROR_DATA,
              "the message at offset %" PRId64
              " of partition %d is not the one that was there before, " MADE_ANEW,
              found.place.offset, found.place.partition);
    return hint_rewind(err);
}

/* Retention or compaction may have removed the last message, which alone is no sign of a change. */
static bool check_without_last(struct kafka *kafka, const struct fingerprint *fingerprint,
                               struct lade_error *err)
{
    int64_t first, end;

    if (!kafka_find_bounds(kafka, fingerprint->next.partition, &first, &end, err))
        return false;
    if (!check_end(fingerprint->next, end, err))
        return false;
    if (!fingerprint->count)
        return true;
    struct kafka_stamp found = fingerprint->stamps[fingerprint->count - 1];

    found.place.offset = MAX(found.place.offset, first);
    if (found.place.offset >= fingerprint->stamps[0].place.offset)
        return true;
    if (!kafka_peek(kafka, &found, 1, err))
        return false;
    return check_found(fingerprint, found, err);
}

/*
 * One without stamps still shows whether its leader answers, and its log is long enough. Every log
 * is long enough for offset 0, so no backlog is fetched for that.
 */
static struct kafka_place place_to_peek(const struct fingerprint *fingerprint)
{
    if (fingerprint->count)
        return fingerprint->stamps[0].place;
    if (fingerprint->next.offset)
        return fingerprint->next;
    return (struct kafka_place){ fingerprint->next.partition, KAFKA_AT_END };
}

/* `found` has room for a stamp of each. */
static bool check_all(struct kafka *kafka, const struct fingerprints *all,
                      struct kafka_stamp *found, struct lade_error *err)
{
    for (size_t i = 0; i < all->count; i++)
        found[i].place = place_to_peek(&all->items[i]);
    if (!kafka_peek(kafka, found, all->count, err))
        return false;
    for (size_t i = 0; i < all->count; i++) {
        const struct fingerprint *fingerprint = &all->items[i];
        const int64_t offset = found[i].place.offset;
        const bool is_settled = fingerprint->count ? offset == fingerprint->stamps[0].place.offset
                                                   : offset != KAFKA_OUT_OF_RANGE;

        if (!check_found(fingerprint, found[i], err))
            return false;
        if (!is_settled && !check_without_last(kafka, fingerprint, err))
            return false;
    }
    return true;
}

bool continuity_check(struct kafka *kafka, const struct fingerprints *all, struct lade_error *err)
{
    struct kafka_stamp *found = memory_new(MAX(all->count, 1) * sizeof *found);
    const bool ok = check_all(kafka, all, found, err);

    free(found);
    return ok;
}

static bool check_one(struct kafka *kafka, struct fingerprint fingerprint,
                      const struct kafka_places *partitions, struct lade_error *err)
{
    if (!continuity_check_partition(fingerprint.next.partition, partitions, err))
        return false;
    return continuity_check(kafka, &(struct fingerprints){ &fingerprint, 1 }, err);
}

/* Messages come in order, so if the new log lacks the last one, all of them are from the old log.
 */
static bool check_move(struct kafka *kafka, const struct offset_move *move,
                       const struct kafka_places *partitions, struct lade_error *err)
{
    struct lade_error of_last;

    if (check_one(kafka, move->anchor, partitions, err))
        return true;
    if (!continuity_is_broken(err))
        return false;
    if (check_one(kafka, move->to, partitions, &of_last))
        return false;
    if (continuity_is_broken(&of_last))
        return true;
    *err = of_last;
    return false;
}

static bool check_moves(struct kafka *kafka, const struct message_batch *batch, struct arena *arena,
                        struct lade_error *err)
{
    struct fingerprints anchors = { 0 };
    struct kafka_places partitions;
    bool has_all = true;

    /* A topic that is gone has no successor whose messages could be in the batch. */
    if (!kafka_list_partitions(kafka, arena, &partitions, err))
        return err->code == ERROR_NOT_FOUND;
    for (size_t i = 0; i < batch->moves.count; i++) {
        const struct fingerprint anchor = batch->moves.items[i].anchor;

        has_all &= (size_t)anchor.next.partition < partitions.count;
        *LIST_PUSH(arena, &anchors) = anchor;
    }
    if (has_all && continuity_check(kafka, &anchors, err))
        return true;
    if (has_all && !continuity_is_broken(err))
        return false;
    for (size_t i = 0; i < batch->moves.count; i++)
        if (!check_move(kafka, &batch->moves.items[i], &partitions, err))
            return false;
    return true;
}

/* A log that has the anchors now also had them earlier, when the batch was fetched from it. */
bool continuity_check_batch(struct kafka *kafka, const struct message_batch *batch,
                            struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok = check_moves(kafka, batch, &arena, err);

    arena_free(&arena);
    return ok;
}

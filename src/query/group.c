/*
 * GROUP BY, aggregates and DISTINCT. Rows accumulate in a hash table, which is emptied into the
 * spill whenever it is full, and at the end. Sorted, the spill has the parts of each group side by
 * side, and they are merged.
 *
 * A value of a DISTINCT aggregate has an entry of its own, whose key is that of its group, the
 * aggregate's index and the value. So it sorts just after its group, and next to its repeats.
 */
#include "query/accumulator.h"
#include "query/runner.h"
#include "types/packing.h"

#define MAX_TABLE_BYTES (8 * MiB)
#define BUCKET_BITS 16

struct entry {
    struct entry *next_in_bucket, *older;
    struct text key;
    const struct aggregate *aggregates; /* all of the step's, or the DISTINCT one */
    size_t count;
    struct accumulator accumulators[];
};

struct group {
    struct runner runner;
    struct arena table; /* holds the buckets, the entries and their values */
    struct entry **buckets, *newest;
    struct column *arguments; /* of the batch at hand, for each aggregate */
    bool gathered;
    struct spilled part; /* the next to merge */
    struct buffer distinct_key;
    struct arena *values; /* for each aggregate: its large value while its parts are merged */
};

/* An aggregate's index in a key. Its order there does not matter. */
typedef uint32_t key_index;

static size_t bucket_of(struct text key)
{
    uint64_t hash = 0;

    for (size_t at = 0; at < key.length; at += sizeof hash) {
        uint64_t word = 0;

        memcpy(&word, key.bytes + at, MIN(sizeof word, key.length - at));
        hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
    }
    return hash * UINT64_C(0x9E3779B97F4A7C15) >> (64 - BUCKET_BITS);
}

/* The entry for runner.key, which is made if there is none. */
static struct entry *find_entry(struct group *group, const struct aggregate *aggregates,
                                size_t count)
{
    struct text key = buffer_text(&group->runner.key);

    if (!group->buckets)
        group->buckets = ARENA_ARRAY(&group->table, struct entry *, (size_t)1 << BUCKET_BITS);

    struct entry **bucket = &group->buckets[bucket_of(key)], *entry;

    for (entry = *bucket; entry; entry = entry->next_in_bucket)
        if (text_equal(entry->key, key))
            return entry;
    entry = arena_zeroed(&group->table, sizeof *entry + count * sizeof *entry->accumulators);
    entry->next_in_bucket = *bucket;
    entry->older = group->newest;
    entry->key = arena_text(&group->table, key);
    entry->aggregates = aggregates;
    entry->count = count;
    return group->newest = *bucket = entry;
}

static bool empty_table(struct group *group, struct lade_error *err)
{
    struct buffer *row = &group->runner.row;

    for (const struct entry *entry = group->newest; entry; entry = entry->older) {
        row->length = 0;
        for (size_t i = 0; i < entry->count; i++)
            accumulator_pack(&entry->aggregates[i], &entry->accumulators[i], row);
        if (!spill_add(group->runner.spill, entry->key, buffer_text(row), err))
            return false;
    }
    arena_free(&group->table);
    group->buckets = NULL;
    group->newest = NULL;
    return true;
}

/* Moves the value out of `seen` to an entry of its own. Its fault stays with the group. */
static void set_aside(struct group *group, key_index index, struct accumulator *seen)
{
    const struct aggregate *aggregate = &group->runner.step->group.aggregates.items[index];
    struct buffer *key = &group->runner.key;
    size_t group_length = key->length;

    buffer_add(key, (struct text){ (const char *)&index, sizeof index });
    key_add(key, aggregate->gathered, &seen->value, false, true);

    struct accumulator *own = find_entry(group, aggregate, 1)->accumulators;

    if (!own->count && aggregate->kind != AGGREGATE_COUNT)
        own->value = value_copy(aggregate->gathered, &seen->value, &group->table);
    own->count = 1;
    key->length = group_length;
    *seen = (struct accumulator){ .fault = seen->fault };
}

static bool take_row(struct group *group, const struct column *arguments, size_t row,
                     struct lade_error *err)
{
    const struct step *step = group->runner.step;
    const struct aggregates *aggregates = &step->group.aggregates;

    group->runner.key.length = 0;
    for (size_t i = 0; i < step->group.key_count; i++) {
        struct value value = column_get(&arguments[i], row);

        key_add(&group->runner.key, arguments[i].type, &value, false, true);
    }

    struct entry *entry = find_entry(group, aggregates->items, aggregates->count);

    for (key_index i = 0; i < aggregates->count; i++) {
        const struct aggregate *aggregate = &aggregates->items[i];
        struct accumulator seen = accumulator_of_row(aggregate, &arguments[i], row);

        if (aggregate->distinct && seen.count)
            set_aside(group, i, &seen);
        if (!accumulator_merge(aggregate, &entry->accumulators[i], &seen, &group->table, err))
            return false;
    }
    return group->table.size < MAX_TABLE_BYTES || empty_table(group, err);
}

static bool compute_argument(const struct aggregate *aggregate, struct batch *slice,
                             struct column *out, struct lade_error *err)
{
    struct column rank;

    if (!term_evaluate(&aggregate->argument, slice, out, err))
        return false;
    if (!aggregate->rank.expr)
        return true;
    if (!term_evaluate(&aggregate->rank, slice, &rank, err))
        return false;
    *out = accumulator_pair(aggregate, &rank, out, &slice->arena);
    return true;
}

static bool compute_arguments(void *context, struct batch *slice, size_t first,
                              struct lade_error *err)
{
    struct group *group = context;
    const struct aggregates *aggregates = &group->runner.step->group.aggregates;
    size_t size = 0;

    (void)first;
    text_order_see(group->runner.text_order, slice);
    group->arguments = ARENA_ARRAY(&slice->arena, struct column, aggregates->count);
    for (size_t i = 0; i < aggregates->count; i++) {
        if (!aggregates->items[i].argument.expr)
            continue;
        if (!compute_argument(&aggregates->items[i], slice, &group->arguments[i], err))
            return false;
        if (i < group->runner.step->group.key_count &&
            !runner_check_strictly(&group->runner, &aggregates->items[i].argument,
                                   &group->arguments[i], NULL, err))
            return false;
        size += column_values_size(&group->arguments[i]);
    }
    /* Each aggregate may keep a copy. */
    return budget_allows(size);
}

static bool take_batch(struct runner *runner, struct batch *batch, struct lade_error *err)
{
    struct group *group = (struct group *)runner;

    for (size_t row = 0; row < batch->rows; row++)
        if (!take_row(group, group->arguments, row, err))
            return false;
    return true;
}

static bool gather(struct group *group, struct lade_error *err)
{
    struct runner *runner = &group->runner;
    const struct step *step = runner->step;

    group->gathered = true;
    group->values = memory_new(step->group.aggregates.count * sizeof *group->values);
    /* Without keys there is a group even of no rows. */
    if (!step->group.key_count)
        find_entry(group, step->group.aggregates.items, step->group.aggregates.count);
    return runner_drain(runner, &runner->input, compute_arguments, take_batch, err) &&
           empty_table(group, err) && spill_seek_sorted(runner->spill, err) &&
           spill_read(runner->spill, &group->part, err);
}

/* A value that max() has replaced, or group_concat() outgrown, is freed at once. */
static bool merge_large(const struct aggregate *aggregate, struct accumulator *total,
                        const struct accumulator *part, struct arena *held, struct lade_error *err)
{
    struct arena fresh = { 0 };
    bool ok = accumulator_merge(aggregate, total, part, &fresh, err);

    if (fresh.size) {
        arena_free(held);
        *held = fresh;
    }
    return ok;
}

/* Merges group->part into the totals of the group whose key is runner.key. */
static bool merge_part(struct group *group, struct accumulator *totals, struct arena *arena,
                       struct lade_error *err)
{
    const struct aggregates *aggregates = &group->runner.step->group.aggregates;
    struct text key = group->part.key;
    const char *packed = group->part.row.bytes;
    size_t end = aggregates->count;
    key_index index = 0;

    if (key.length > group->runner.key.length) {
        if (text_equal(key, buffer_text(&group->distinct_key)))
            return true;
        group->distinct_key.length = 0;
        buffer_add(&group->distinct_key, key);
        memcpy(&index, key.bytes + group->runner.key.length, sizeof index);
        end = index + 1;
    }

    struct arena scratch = { 0 };
    bool ok = true;

    for (; ok && index < end; index++) {
        const struct aggregate *aggregate = &aggregates->items[index];
        struct accumulator part = accumulator_unpack(aggregate, &packed, &scratch);

        if (arena->size < MAX_TABLE_BYTES)
            ok = accumulator_merge(aggregate, &totals[index], &part, arena, err);
        else
            ok = merge_large(aggregate, &totals[index], &part, &group->values[index], err);
    }
    arena_free(&scratch);
    return ok;
}

static bool merge_group(struct group *group, struct accumulator *totals, struct filling *filling,
                        struct lade_error *err)
{
    struct runner *runner = &group->runner;
    const struct aggregates *aggregates = &runner->step->group.aggregates;
    struct batch *batch = filling->batch;

    memset(totals, 0, aggregates->count * sizeof *totals);
    runner->key.length = 0;
    buffer_add(&runner->key, group->part.key);
    do {
        if (!cancel_check(runner->cancel, err) || !merge_part(group, totals, &batch->arena, err) ||
            !spill_read(runner->spill, &group->part, err))
            return false;
    } while (group->part.found && text_starts_with(group->part.key, buffer_text(&runner->key)));
    for (size_t i = 0; i < aggregates->count; i++) {
        if (!accumulator_finish(&aggregates->items[i], &totals[i], err))
            return false;
        if (group->values[i].size)
            totals[i].value =
                value_copy(aggregates->items[i].result, &totals[i].value, &batch->arena);
        arena_free(&group->values[i]);
        column_set(&batch->columns[i], filling->rows, &totals[i].value);
        if (totals[i].fault)
            column_mark(&batch->arena, &batch->columns[i], filling->rows, totals[i].fault);
    }
    filling->rows++;
    return true;
}

static bool group_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct group *group = (struct group *)source;

    if (!group->gathered && !gather(group, err))
        return false;

    struct filling filling = filling_start(&source->columns);
    struct accumulator *totals =
        ARENA_ARRAY(&filling.batch->arena, struct accumulator, source->columns.count);
    bool ok = true;

    while (ok && group->part.found && filling_has_room(&filling))
        ok = merge_group(group, totals, &filling, err);
    return filling_finish(&filling, ok, out);
}

static void group_close(struct source *source)
{
    struct group *group = (struct group *)source;

    for (size_t i = 0; group->values && i < group->runner.step->group.aggregates.count; i++)
        arena_free(&group->values[i]);
    free(group->values);
    arena_free(&group->table);
    buffer_free(&group->distinct_key);
    runner_close(source);
}

const struct runner_kind group_runner = {
    .methods = { .next = group_next, .close = group_close },
    .size = sizeof(struct group),
};

#include "targets/delta/partitions.h"

#include <search.h>

#include "base/limits.h"
#include "base/scratch.h"
#include "targets/delta/members.h"
#include "types/packing.h"

#define HELD_BYTES (16 * MiB)
#define LONGEST_RUN_BYTES MiB

/* Rows that follow one another in a batch, and are of one partition. */
struct stretch {
    struct text values; /* the partition's, as the log has them */
    size_t end;
};

struct packed_rows {
    struct text bytes;
    struct stretch *items;
    size_t count;
};

/* On disk, rows of one partition after the place of its run before. */
struct run {
    uint64_t offset, size; /* the size is 0 for none */
};

struct partition {
    struct text values;
    struct buffer held;
    struct run latest;
};

struct partition_sorter {
    struct arena arena;
    struct file_writer writer;
    const struct fields *stored;
    struct {
        struct partition **items;
        size_t count;
    } partitions;
    void *by_values; /* a tree of tsearch() */
    size_t held_bytes;
    struct scratch *scratch;
    struct batch *batch; /* that is being unpacked, or NULL */
};

struct partition_sorter *sorter_open(struct delta_txn *txn, const struct metadata *metadata,
                                     const struct fields *stored)
{
    struct partition_sorter *sorter = memory_new(sizeof *sorter);

    sorter->writer = (struct file_writer){ txn, .metadata = metadata };
    sorter->stored = stored;
    return sorter;
}

static struct text print_values(const struct metadata *metadata, const struct column *columns,
                                size_t row, struct arena *arena)
{
    struct buffer json = { 0 }, text = { 0 };

    buffer_add_char(&json, '{');
    for (size_t i = 0; i < metadata->partitions.count; i++) {
        const struct column *column = &columns[metadata->partitions.items[i]];
        struct value value = column_get(column, row);

        text.length = 0;
        (column->type->kind == TYPE_BOOLEAN ? value_print_json : value_print)(&text, column->type,
                                                                              &value);
        if (column->type->is_instant && value.valid)
            text.bytes[strlen("YYYY-MM-DD")] = 'T';
        add_key(&json, metadata->row.children.items[metadata->partitions.items[i]].name);
        if (value.valid)
            buffer_add_json(&json, buffer_text(&text));
        else
            buffer_add_string(&json, "null");
    }
    buffer_add_char(&json, '}');
    buffer_free(&text);
    return buffer_finish(&json, arena);
}

static bool follows_its_like(const struct metadata *metadata, const struct column *columns,
                             size_t row)
{
    for (size_t i = 0; row && i < metadata->partitions.count; i++) {
        const struct column *column = &columns[metadata->partitions.items[i]];
        struct value before = column_get(column, row - 1), value = column_get(column, row);

        if (value_compare(column->type, &before, &value) != 0)
            return false;
    }
    return row > 0;
}

const struct packed_rows *sorter_pack(const struct partition_sorter *sorter,
                                      const struct column *columns, size_t rows,
                                      struct arena *arena)
{
    const struct metadata *metadata = sorter->writer.metadata;
    struct packed_rows *packed = ARENA_NEW(arena, struct packed_rows);
    struct buffer bytes = { 0 };

    packed->items = ARENA_ARRAY(arena, struct stretch, rows);
    for (size_t row = 0; row < rows; row++) {
        if (!follows_its_like(metadata, columns, row))
            packed->items[packed->count++].values = print_values(metadata, columns, row, arena);
        for (size_t i = 0; i < sorter->stored->count; i++)
            pack_row(&bytes, &columns[metadata->stored[i]], 1, row);
        packed->items[packed->count - 1].end = bytes.length;
    }
    packed->bytes = buffer_finish(&bytes, arena);
    return packed;
}

static int compare_values(const void *a, const void *b)
{
    return text_compare(((const struct partition *)a)->values,
                        ((const struct partition *)b)->values);
}

static struct partition *find_partition(struct partition_sorter *sorter, struct text values)
{
    struct partition **known =
        tfind(&(struct partition){ .values = values }, &sorter->by_values, compare_values);

    if (known)
        return *known;
    struct partition *fresh = ARENA_NEW(&sorter->arena, struct partition);

    fresh->values = arena_text(&sorter->arena, values);
    *LIST_PUSH(&sorter->arena, &sorter->partitions) = fresh;
    tsearch(fresh, &sorter->by_values, compare_values);
    return fresh;
}

static bool spill(struct partition_sorter *sorter, struct partition *partition,
                  struct lade_error *err)
{
    const struct run before = partition->latest;

    if (!partition->held.length)
        return true;
    if (!sorter->scratch && !scratch_open(&sorter->scratch, err))
        return false;
    partition->latest = (struct run){ scratch_size(sorter->scratch), partition->held.length };
    sorter->held_bytes -= partition->held.length;
    bool ok = scratch_append(sorter->scratch, (struct text){ (const char *)&before, sizeof before },
                             err) &&
              scratch_append(sorter->scratch, buffer_text(&partition->held), err);

    buffer_free(&partition->held);
    return ok;
}

bool sorter_add(struct partition_sorter *sorter, const struct packed_rows *rows,
                struct lade_error *err)
{
    for (size_t i = 0, start = 0; i < rows->count; start = rows->items[i++].end) {
        struct partition *partition = find_partition(sorter, rows->items[i].values);

        buffer_add(&partition->held, text_slice(rows->bytes, start, rows->items[i].end));
        sorter->held_bytes += rows->items[i].end - start;
        if (partition->held.length >= LONGEST_RUN_BYTES && !spill(sorter, partition, err))
            return false;
    }
    if (sorter->partitions.count > MAX_DELTA_PARTITIONS) {
        error_set(err, ERROR_LIMIT, "a load may write to at most %d partitions of a Delta table",
                  MAX_DELTA_PARTITIONS);
        return error_hint(err,
                          "Partition the table by a column with fewer values, or divide the load.");
    }
    for (size_t i = sorter->held_bytes > HELD_BYTES ? sorter->partitions.count : 0; i--;)
        if (!spill(sorter, sorter->partitions.items[i], err))
            return false;
    return true;
}

static bool write_batch(struct partition_sorter *sorter, struct lade_error *err)
{
    struct batch *batch = sorter->batch;

    if (!batch)
        return true;
    batch_set_rows(batch, batch->rows);
    bool ok = file_writer_add(&sorter->writer,
                              file_rows_encode(sorter->writer.metadata, batch->columns, batch->rows,
                                               &batch->arena),
                              err) &&
              cancel_check(sorter->writer.txn->cancel, err);

    batch_free(batch);
    sorter->batch = NULL;
    return ok;
}

static bool write_packed(struct partition_sorter *sorter, struct text packed,
                         struct lade_error *err)
{
    size_t capacity = batch_capacity(sorter->stored->count);

    for (const char *at = packed.bytes; packed.length && at < packed.bytes + packed.length;) {
        struct batch *batch = sorter->batch =
            sorter->batch ? sorter->batch : batch_new_typed(sorter->stored, capacity);

        for (size_t i = 0; i < batch->column_count; i++) {
            struct value value;

            unpack_value(&at, batch->columns[i].type, &batch->arena, &value);
            column_set(&batch->columns[i], batch->rows, &value);
        }
        if ((++batch->rows == capacity || batch->arena.size > 4 * MiB) && !write_batch(sorter, err))
            return false;
    }
    return true;
}

static bool write_runs(struct partition_sorter *sorter, struct run latest, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct buffer rows = { 0 };
    struct {
        struct run *items;
        size_t count;
    } runs = { 0 };
    bool ok = true;

    while (ok && latest.size) {
        *LIST_PUSH(&arena, &runs) = latest;
        ok = scratch_read(sorter->scratch, latest.offset, &latest, sizeof latest, err);
    }
    while (ok && runs.count--) {
        const struct run run = runs.items[runs.count];
        char *bytes = buffer_reserve(&rows, run.size);

        ok = scratch_read(sorter->scratch, run.offset + sizeof run, bytes, run.size, err) &&
             write_packed(sorter, (struct text){ bytes, run.size }, err);
    }
    buffer_free(&rows);
    arena_free(&arena);
    return ok;
}

bool sorter_finish(struct partition_sorter *sorter, struct lade_error *err)
{
    for (size_t i = 0; i < sorter->partitions.count; i++) {
        const struct partition *partition = sorter->partitions.items[i];

        sorter->writer.partition_values = partition->values;
        if (!write_runs(sorter, partition->latest, err) ||
            !write_packed(sorter, buffer_text(&partition->held), err) ||
            !write_batch(sorter, err) || !file_writer_finish(&sorter->writer, err))
            return false;
    }
    return true;
}

void sorter_close(struct partition_sorter *sorter)
{
    if (!sorter)
        return;
    for (size_t i = 0; i < sorter->partitions.count; i++)
        buffer_free(&sorter->partitions.items[i]->held);
    tree_forget(&sorter->by_values);
    batch_free(sorter->batch);
    file_writer_close(&sorter->writer);
    scratch_close(sorter->scratch);
    arena_free(&sorter->arena);
    free(sorter);
}

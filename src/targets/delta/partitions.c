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
struct spilled_rows {
    uint64_t offset, size; /* the size is 0 for none */
};

struct partition {
    struct text values;
    struct buffer held;
    struct spilled_rows latest;
};

struct partitioner {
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

struct partitioner *partitioner_open(struct delta_txn *txn, const struct metadata *metadata,
                                     const struct fields *stored)
{
    struct partitioner *partitioner = memory_new(sizeof *partitioner);

    partitioner->writer = (struct file_writer){ txn, .metadata = metadata };
    partitioner->stored = stored;
    return partitioner;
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
        if (type_is_instant(column->type) && value.valid)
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

const struct packed_rows *partitioner_pack(const struct partitioner *partitioner,
                                           const struct column *columns, size_t rows,
                                           struct arena *arena)
{
    const struct metadata *metadata = partitioner->writer.metadata;
    struct packed_rows *packed = ARENA_NEW(arena, struct packed_rows);
    struct buffer bytes = { 0 };

    packed->items = ARENA_ARRAY(arena, struct stretch, rows);
    for (size_t row = 0; row < rows; row++) {
        if (!follows_its_like(metadata, columns, row))
            packed->items[packed->count++].values = print_values(metadata, columns, row, arena);
        for (size_t i = 0; i < partitioner->stored->count; i++)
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

static struct partition *find_partition(struct partitioner *partitioner, struct text values)
{
    struct partition **known =
        tfind(&(struct partition){ .values = values }, &partitioner->by_values, compare_values);

    if (known)
        return *known;
    struct partition *fresh = ARENA_NEW(&partitioner->arena, struct partition);

    fresh->values = arena_text(&partitioner->arena, values);
    *LIST_PUSH(&partitioner->arena, &partitioner->partitions) = fresh;
    tsearch(fresh, &partitioner->by_values, compare_values);
    return fresh;
}

static bool spill(struct partitioner *partitioner, struct partition *partition,
                  struct lade_error *err)
{
    const struct spilled_rows before = partition->latest;

    if (!partition->held.length)
        return true;
    if (!partitioner->scratch && !scratch_open(&partitioner->scratch, err))
        return false;
    partition->latest =
        (struct spilled_rows){ scratch_size(partitioner->scratch), partition->held.length };
    partitioner->held_bytes -= partition->held.length;
    bool ok = scratch_append(partitioner->scratch,
                             (struct text){ (const char *)&before, sizeof before }, err) &&
              scratch_append(partitioner->scratch, buffer_text(&partition->held), err);

    buffer_free(&partition->held);
    return ok;
}

bool partitioner_add(struct partitioner *partitioner, const struct packed_rows *rows,
                     struct lade_error *err)
{
    for (size_t i = 0, start = 0; i < rows->count; start = rows->items[i++].end) {
        struct partition *partition = find_partition(partitioner, rows->items[i].values);

        buffer_add(&partition->held, text_slice(rows->bytes, start, rows->items[i].end));
        partitioner->held_bytes += rows->items[i].end - start;
        if (partition->held.length >= LONGEST_RUN_BYTES && !spill(partitioner, partition, err))
            return false;
    }
    if (partitioner->partitions.count > MAX_WRITTEN_PARTITIONS) {
        error_set(err, ERROR_LIMIT, "a load may write to at most %d partitions of a Delta table",
                  MAX_WRITTEN_PARTITIONS);
        return error_hint(err,
                          "Partition the table by a column with fewer values, or divide the load.");
    }
    for (size_t i = partitioner->held_bytes > HELD_BYTES ? partitioner->partitions.count : 0; i--;)
        if (!spill(partitioner, partitioner->partitions.items[i], err))
            return false;
    return true;
}

static bool write_batch(struct partitioner *partitioner, struct lade_error *err)
{
    struct batch *batch = partitioner->batch;

    if (!batch)
        return true;
    batch_set_rows(batch, batch->rows);
    bool ok = file_writer_add(&partitioner->writer,
                              file_rows_encode(partitioner->writer.metadata, batch->columns,
                                               batch->rows, &batch->arena),
                              err) &&
              cancel_check(partitioner->writer.txn->cancel, err);

    batch_free(batch);
    partitioner->batch = NULL;
    return ok;
}

static bool write_packed(struct partitioner *partitioner, struct text packed,
                         struct lade_error *err)
{
    size_t capacity = batch_capacity(partitioner->stored->count);

    for (const char *at = packed.bytes; packed.length && at < packed.bytes + packed.length;) {
        struct batch *batch = partitioner->batch =
            partitioner->batch ? partitioner->batch
                               : batch_new_typed(partitioner->stored, capacity);

        for (size_t i = 0; i < batch->column_count; i++) {
            struct value value;

            unpack_value(&at, batch->columns[i].type, &batch->arena, &value);
            column_set(&batch->columns[i], batch->rows, &value);
        }
        if ((++batch->rows == capacity || batch->arena.size > 4 * MiB) &&
            !write_batch(partitioner, err))
            return false;
    }
    return true;
}

static bool write_runs(struct partitioner *partitioner, struct spilled_rows latest,
                       struct lade_error *err)
{
    struct arena arena = { 0 };
    struct buffer rows = { 0 };
    struct {
        struct spilled_rows *items;
        size_t count;
    } runs = { 0 };
    bool ok = true;

    while (ok && latest.size) {
        *LIST_PUSH(&arena, &runs) = latest;
        ok = scratch_read(partitioner->scratch, latest.offset, &latest, sizeof latest, err);
    }
    while (ok && runs.count--) {
        const struct spilled_rows run = runs.items[runs.count];
        char *bytes = buffer_reserve(&rows, run.size);

        ok = scratch_read(partitioner->scratch, run.offset + sizeof run, bytes, run.size, err) &&
             write_packed(partitioner, (struct text){ bytes, run.size }, err);
    }
    buffer_free(&rows);
    arena_free(&arena);
    return ok;
}

bool partitioner_finish(struct partitioner *partitioner, struct lade_error *err)
{
    for (size_t i = 0; i < partitioner->partitions.count; i++) {
        const struct partition *partition = partitioner->partitions.items[i];

        partitioner->writer.partition_values = partition->values;
        if (!write_runs(partitioner, partition->latest, err) ||
            !write_packed(partitioner, buffer_text(&partition->held), err) ||
            !write_batch(partitioner, err) || !file_writer_finish(&partitioner->writer, err))
            return false;
    }
    return true;
}

void partitioner_close(struct partitioner *partitioner)
{
    if (!partitioner)
        return;
    for (size_t i = 0; i < partitioner->partitions.count; i++)
        buffer_free(&partitioner->partitions.items[i]->held);
    tree_forget(&partitioner->by_values);
    batch_free(partitioner->batch);
    file_writer_close(&partitioner->writer);
    scratch_close(partitioner->scratch);
    arena_free(&partitioner->arena);
    free(partitioner);
}

#include "types/batch.h"

#include <assert.h>

#define MOST_ROWS 2048
#define FEWEST_ROWS 16
/* At 16 bytes for each text and as many for its value, a batch stays near 2 MiB. */
#define MOST_VALUES 65536

/* Records that share a line, as in a JSON array, are told apart by where their bytes lie. */
int origin_compare(const struct origin *a, const struct origin *b)
{
    uintptr_t a_at = (uintptr_t)a->raw.bytes, b_at = (uintptr_t)b->raw.bytes;

    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a_at > b_at) - (a_at < b_at);
}

size_t batch_capacity(size_t column_count)
{
    size_t rows = MOST_VALUES / MAX(column_count, 1);

    return MAX(MIN(rows, MOST_ROWS), FEWEST_ROWS);
}

struct batch *batch_new(size_t column_count)
{
    struct batch *batch = memory_new(sizeof *batch);

    batch->column_count = column_count;
    batch->columns = ARENA_ARRAY(&batch->arena, struct column, column_count);
    return batch;
}

struct batch *batch_new_typed(const struct fields *columns, size_t capacity)
{
    struct batch *batch = batch_new(columns->count);

    for (size_t i = 0; i < columns->count; i++)
        batch->columns[i] = column_new(&batch->arena, columns->items[i].type, capacity);
    return batch;
}

struct batch *batch_of_strings(const struct fields *columns, const struct names *cells)
{
    size_t width = columns->count, rows = cells->count / width;
    struct batch *batch = batch_new_typed(columns, rows);

    batch_set_rows(batch, rows);
    for (size_t i = 0; i < cells->count; i++) {
        struct column *column = &batch->columns[i % width];
        struct value value = { .valid = cells->items[i] != NULL };

        if (column->type->kind == TYPE_BIGINT)
            value.integer = value.valid ? strtoll(cells->items[i], NULL, 10) : 0;
        else
            value.text = arena_text(&batch->arena, text_of(value.valid ? cells->items[i] : ""));
        column_set(column, i / width, &value);
    }
    return batch;
}

void batch_set_rows(struct batch *batch, size_t rows)
{
    batch->rows = rows;
    for (size_t i = 0; i < batch->column_count; i++)
        batch->columns[i].rows = rows;
}

/* Into new arrays, since columns may share the old ones. */
void batch_keep(struct batch *batch, const bool *keep)
{
    if (!batch->rows || !memchr(keep, 0, batch->rows))
        return;
    struct arena *arena = &batch->arena;
    uint32_t *rows = arena_alloc(arena, batch->rows * sizeof *rows);
    size_t count = 0;

    for (uint32_t row = 0; row < batch->rows; row++) {
        rows[count] = row;
        count += keep[row];
    }
    for (size_t i = 0; i < batch->column_count; i++)
        if (batch->columns[i].type)
            batch->columns[i] = column_gather(arena, &batch->columns[i], rows, count);
    batch->origins = array_gather(arena, batch->origins, sizeof *batch->origins, rows, count);
    batch->deletes = array_gather(arena, batch->deletes, sizeof *batch->deletes, rows, count);
    batch_set_rows(batch, count);
}

struct batch *batch_slice(struct batch *whole, size_t first, size_t count)
{
    struct batch *slice = batch_new(whole->column_count);

    assert(first + count <= whole->rows);
    for (size_t i = 0; i < whole->column_count; i++)
        if (whole->columns[i].type)
            slice->columns[i] = column_slice(&whole->columns[i], first, count);
    slice->rows = count;
    slice->origins = whole->origins ? whole->origins + first : NULL;
    slice->deletes = whole->deletes ? whole->deletes + first : NULL;
    slice->input = whole->input;
    slice->given = whole->given;
    slice->whole = batch_hold(whole);
    slice->share = whole->rows ? batch_size(whole) * count / whole->rows : batch_size(whole);
    return slice;
}

size_t batch_values_size(const struct batch *batch)
{
    size_t size = 0;

    for (size_t i = 0; i < batch->column_count; i++)
        if (batch->columns[i].type)
            size += column_values_size(&batch->columns[i]);
    return size;
}

size_t batch_size(const struct batch *batch)
{
    return sizeof *batch + batch->arena.size + (batch->block ? batch->block->size : 0) +
           batch->share;
}

struct batch *batch_hold(struct batch *batch)
{
    atomic_fetch_add(&batch->other_holders, 1);
    return batch;
}

void batch_free(struct batch *batch)
{
    if (!batch || atomic_fetch_sub(&batch->other_holders, 1) > 0)
        return;
    batch_free(batch->whole);
    block_release(batch->block);
    arena_free(&batch->arena);
    free(batch);
}

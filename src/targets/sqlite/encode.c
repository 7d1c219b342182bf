/* The share of writing that worker threads can do. */
#include "targets/sqlite/verbatim.h"
#include "targets/sqlite/writer.h"

static bool holds_bytes(const struct cell *cell)
{
    return cell->kind == CELL_TEXT || cell->kind == CELL_BLOB;
}

static uint64_t mix(uint64_t hash, uint64_t bits)
{
    hash = (hash ^ bits) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

static uint64_t hash_key(const struct places *keys, const struct cell *row)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < keys->count; i++) {
        const struct cell *cell = &row[keys->items[i]];

        hash = mix(hash, holds_bytes(cell) ? 0 : (uint64_t)cell->integer);
        for (int at = 0; at < cell->length; at++)
            hash = mix(hash, (unsigned char)cell->bytes[at]);
    }
    return hash;
}

static bool same_key(const struct places *keys, const struct cell *row, const struct cell *other)
{
    for (size_t i = 0; i < keys->count; i++) {
        const struct cell *a = &row[keys->items[i]], *b = &other[keys->items[i]];

        if (a->kind != b->kind || a->length != b->length)
            return false;
        if (holds_bytes(a) ? memcmp(a->bytes, b->bytes, (size_t)a->length) != 0
                           : a->integer != b->integer)
            return false;
    }
    return true;
}

/* The last row of each key moves to the place of the first, where SQLite would have put it. */
static void collapse(const struct writer *writer, struct batch *batch, struct encoded *encoded)
{
    size_t width = batch->column_count, slot_count = 2;

    while (slot_count < 2 * batch->rows)
        slot_count *= 2;

    /* Each slot holds one more than the number of an encoded row, or 0. */
    uint32_t *slots = memory_new(slot_count * sizeof *slots);

    encoded->rows = arena_alloc(&batch->arena, batch->rows * sizeof *encoded->rows);
    encoded->count = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        const struct cell *cells = &encoded->cells[row * width];
        size_t slot = hash_key(&writer->keys, cells) & (slot_count - 1);

        while (slots[slot] &&
               !same_key(&writer->keys, cells, &encoded->cells[(slots[slot] - 1) * width]))
            slot = (slot + 1) & (slot_count - 1);
        if (!slots[slot])
            slots[slot] = (uint32_t)++encoded->count;

        size_t place = slots[slot] - 1;

        encoded->rows[place] = (uint32_t)row;
        if (place != row)
            memcpy(&encoded->cells[place * width], cells, width * sizeof *cells);
    }
    free(slots);
}

void writer_encode_cells(const struct writer *writer, const struct batch *batch,
                         struct arena *arena, struct encoded *out)
{
    size_t width = batch->column_count;

    out->cells = arena_alloc(arena, batch->rows * width * sizeof *out->cells);
    out->count = batch->rows;
    cells_of_rows(arena, writer->storages, batch->columns, width, 0, batch->rows, out->cells);
    for (size_t i = 0; i < width; i++)
        for (size_t row = 0; batch->columns[i].verbatim && row < batch->rows; row++)
            if (batch->columns[i].verbatim[row].bytes)
                out->cells[row * width + i] =
                    cell_of_verbatim(arena, batch->columns[i].verbatim[row]);
}

static bool has_verbatim(const struct batch *batch)
{
    for (size_t i = 0; i < batch->column_count; i++)
        if (batch->columns[i].verbatim)
            return true;
    return false;
}

void writer_encode(const struct sink *sink, struct batch *batch)
{
    const struct writer *writer = (const struct writer *)sink;
    struct encoded *encoded = ARENA_NEW(&batch->arena, struct encoded);
    size_t width = batch->column_count;

    batch->encoded = encoded;
    if (!batch->rows)
        return;
    if (writer->transfer && !has_verbatim(batch))
        encoded->image =
            image_of_rows(&batch->arena, writer->storages, batch->columns, width, batch->rows);
    if (encoded->image.count)
        return;
    writer_encode_cells(writer, batch, &batch->arena, encoded);
    if (writer->collapses && !batch->deletes)
        collapse(writer, batch, encoded);
}

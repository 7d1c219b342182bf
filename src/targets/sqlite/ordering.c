/*
 * Once an index outgrows the cache, each key that comes out of order costs a read and a write of a
 * page. When that is seen, the rest of the rows are set aside, and applied in the order of their
 * keys. Rows of one key keep their order, so the table comes out the same.
 */
#include "targets/sqlite/writer.h"
#include "types/packing.h"

#define SORTER_BYTES (16 * MiB)
/* Twice the pages of the cache, so that it is not merely filling. */
#define LEAST_MISSES (2 * KEYED_CACHE_BYTES / IMAGE_PAGE_SIZE)
/* Sorting this many rows costs about as much as one miss. */
#define ROWS_FOR_A_MISS 16
#define BATCH_BYTES MiB

void ordering_consider(struct writer *writer, size_t rows_written)
{
    int misses, unused;

    sqlite3_db_status(writer->connection->db, SQLITE_DBSTATUS_CACHE_MISS, &misses, &unused, true);
    writer->misses += (size_t)misses;
    if (writer->may_reorder && writer->misses > LEAST_MISSES &&
        (size_t)misses * ROWS_FOR_A_MISS > rows_written)
        writer->sorter = sorter_new(SORTER_BYTES);
}

static void pack_verbatim(const struct writer *writer, const struct batch *batch, size_t row,
                          struct buffer *out)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        const struct text text = column_verbatim(&batch->columns[i], row);
        const struct value value = { .text = text, .valid = text.bytes != NULL };

        if (written_column(writer, i)->as_stored)
            pack_value(out, type_of(TYPE_STRING), &value, FAULT_NONE);
    }
}

static void unpack_verbatim(const struct writer *writer, const char **packed, struct batch *batch,
                            size_t row)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        struct value value = { 0 };

        if (written_column(writer, i)->as_stored)
            unpack_value(packed, type_of(TYPE_STRING), &batch->arena, &value);
        if (value.valid)
            column_set_verbatim(&batch->arena, &batch->columns[i], row, value.text);
    }
}

bool ordering_set_aside(struct writer *writer, const struct batch *batch, struct lade_error *err)
{
    struct buffer key = { 0 }, record = { 0 };
    bool ok = true;

    for (size_t row = 0; ok && row < batch->rows; row++) {
        key.length = record.length = 0;
        for (size_t i = 0; i < writer->keys.count; i++) {
            const struct column *column = &batch->columns[writer->keys.items[i]];
            struct value value = column_get(column, row);

            key_add(&key, column->type, &value, false, true);
        }
        pack_integer(&record, batch->input);
        pack_integer(&record, batch->origins ? batch->origins[row].line : 0);
        pack_integer(&record, batch->deletes && batch->deletes[row]);
        pack_verbatim(writer, batch, row, &record);
        pack_row(&record, batch->columns, batch->column_count, row);
        ok = sorter_add(writer->sorter, buffer_text(&key), buffer_text(&record), err);
    }
    buffer_free(&key);
    buffer_free(&record);
    return ok;
}

bool ordering_take_back(struct writer *writer, struct batch **out, struct lade_error *err)
{
    const size_t width = writer->request->column_count, capacity = batch_capacity(width);
    struct batch *batch = *out = batch_new(width);
    struct arena *arena = &batch->arena;
    size_t *inputs = ARENA_ARRAY(arena, size_t, capacity), rows = 0;
    bool *deletes = ARENA_ARRAY(arena, bool, capacity);
    struct text record;

    batch->origins = ARENA_ARRAY(arena, struct origin, capacity);
    for (size_t i = 0; i < width; i++)
        batch->columns[i] = column_new(arena, written_column(writer, i)->type, capacity);
    for (size_t bytes = 0; rows < capacity && bytes < BATCH_BYTES; bytes += record.length, rows++) {
        if (!sorter_next(writer->sorter, &record, err))
            return false;
        const char *packed = record.bytes;

        if (!packed)
            break;
        inputs[rows] = (size_t)unpack_integer(&packed);
        batch->origins[rows].line = (uint64_t)unpack_integer(&packed);
        if ((deletes[rows] = unpack_integer(&packed)))
            batch->deletes = deletes;
        unpack_verbatim(writer, &packed, batch, rows);
        unpack_row(packed, batch->columns, width, rows, arena);
    }
    batch_set_rows(batch, rows);
    writer_encode(&writer->base, batch);
    ((struct encoded *)batch->encoded)->inputs = inputs;
    return true;
}

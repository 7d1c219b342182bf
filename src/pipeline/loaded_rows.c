/*
 * The file has a frame for each batch. In that, each row has its line, a hash of its record, and
 * its values. Several records may share a line, and those that share the hash too have the same
 * values.
 *
 * If the target has refused any, rows and refusals are sorted together, so that each refusal comes
 * just before the row that it cancels.
 */
#include "pipeline/loaded_rows.h"

#include <assert.h>
#include <endian.h>
#include <xxhash.h>

#include "base/scratch.h"
#include "base/sorter.h"
#include "types/packing.h"

#define SORTER_BYTES (4 * MiB)
#define BATCH_BYTES MiB

struct frame_head {
    uint64_t input, length;
};

/* Big-endian, so that it sorts as bytes. */
struct row_key {
    uint64_t input, line, hash;
};

struct row {
    struct row_key key;
    struct text values; /* empty for a refusal */
};

struct loaded_rows {
    struct source source;
    const struct clause_plan *clause;
    const struct cancel *cancel;
    uint64_t count;       /* less the refusals, and those that the source has given */
    struct scratch *file; /* NULL while it is empty */
    uint64_t next_frame;
    struct frame_head head;
    struct buffer frame;
    size_t next_row;       /* in the frame */
    struct sorter *sorter; /* NULL until a row is refused */
    struct buffer record;
    bool has_failed;
    struct lade_error failure;
};

static uint64_t hash_of(const struct origin *origin)
{
    return origin->raw.length ? XXH3_64bits(origin->raw.bytes, origin->raw.length) : 0;
}

/* A value that was altered is now what the table has. One that lade cannot hold stays in doubt. */
static void pack_values(const struct assertions *assertions, const struct batch *batch, size_t row,
                        struct buffer *out)
{
    for (size_t i = 0; i < assertions->scan->column_count; i++) {
        const struct column *column = &batch->columns[assertions->places[i]];
        const struct value value = column_get(column, row);
        const bool is_lost = !value.valid && column_verbatim(column, row).bytes;

        pack_value(out, column->type, &value, is_lost ? FAULT_RANGE : FAULT_NONE);
    }
}

struct text loaded_rows_pack(const struct clause_plan *clause, struct batch *batch)
{
    struct buffer frame = { 0 }, values = { 0 };

    /* For count(*) alone, the number of rows is enough. */
    for (size_t row = 0; clause->assertions.scan->column_count && row < batch->rows; row++) {
        const uint64_t hash = hash_of(&batch->origins[row]);

        values.length = 0;
        pack_values(&clause->assertions, batch, row, &values);
        buffer_add(&frame, (struct text){ (const char *)&hash, sizeof hash });
        pack_integer(&frame, batch->origins[row].line);
        pack_integer(&frame, values.length);
        buffer_add(&frame, buffer_text(&values));
    }
    buffer_free(&values);
    return buffer_finish(&frame, &batch->arena);
}

struct loaded_rows *loaded_rows_new(const struct clause_plan *clause)
{
    const struct scan_request *scan = clause->assertions.scan;
    struct loaded_rows *rows = memory_new(sizeof *rows);

    rows->clause = clause;
    for (size_t i = 0; i < scan->column_count; i++) {
        const struct column_def *column = &scan->table->columns.items[scan->columns[i]];

        *HEAP_LIST_PUSH(&rows->source.columns) = (struct field){ column->name, column->type };
    }
    return rows;
}

const struct clause_plan *loaded_rows_clause(const struct loaded_rows *rows)
{
    return rows->clause;
}

bool loaded_rows_add(struct loaded_rows *rows, const struct batch *batch, struct text packed,
                     struct lade_error *err)
{
    const struct frame_head head = { batch->input, packed.length };

    rows->count += batch->rows;
    if (!packed.length)
        return true;
    if (!rows->file && !scratch_open(&rows->file, err))
        return false;
    return scratch_append(rows->file, (struct text){ (const char *)&head, sizeof head }, err) &&
           scratch_append(rows->file, packed, err);
}

/* All refusals are added before any row, and equal keys keep their order. */
static bool sort_row(struct loaded_rows *rows, const struct row *row, struct lade_error *err)
{
    const struct text key = { (const char *)&row->key, sizeof row->key };

    rows->record.length = 0;
    buffer_add(&rows->record, key);
    buffer_add(&rows->record, row->values);
    return sorter_add(rows->sorter, key, buffer_text(&rows->record), err);
}

void loaded_rows_take_back(struct loaded_rows *rows, size_t input, const struct origin *origin)
{
    const struct row refusal = { { htobe64(input), htobe64(origin->line), hash_of(origin) },
                                 TEXT("") };

    assert(rows->count);
    rows->count--;
    if (!rows->source.columns.count || rows->has_failed)
        return;
    if (!rows->sorter)
        rows->sorter = sorter_new(SORTER_BYTES);
    rows->has_failed = !sort_row(rows, &refusal, &rows->failure);
}

static bool read_frame(struct loaded_rows *rows, struct lade_error *err)
{
    if (!cancel_check(rows->cancel, err))
        return false;
    if (!scratch_read(rows->file, rows->next_frame, &rows->head, sizeof rows->head, err))
        return false;
    rows->next_frame += sizeof rows->head;
    rows->frame.length = rows->next_row = 0;
    if (!scratch_read(rows->file, rows->next_frame, buffer_reserve(&rows->frame, rows->head.length),
                      rows->head.length, err))
        return false;
    rows->next_frame += rows->head.length;
    rows->frame.length = rows->head.length;
    return true;
}

static bool file_has_more(const struct loaded_rows *rows)
{
    return rows->next_row < rows->frame.length ||
           (rows->file && rows->next_frame < scratch_size(rows->file));
}

static bool read_from_file(struct loaded_rows *rows, struct row *out, struct lade_error *err)
{
    assert(file_has_more(rows));
    if (rows->next_row == rows->frame.length && !read_frame(rows, err))
        return false;
    const char *next = rows->frame.bytes + rows->next_row;

    memcpy(&out->key.hash, next, sizeof out->key.hash);
    next += sizeof out->key.hash;
    out->key.input = htobe64(rows->head.input);
    out->key.line = htobe64((uint64_t)unpack_integer(&next));
    out->values.length = (size_t)unpack_integer(&next);
    out->values.bytes = next;
    rows->next_row = (size_t)(next - rows->frame.bytes) + out->values.length;
    return true;
}

static bool refuse_mismatch(struct lade_error *err)
{
    error_set(err, ERROR_DATA, "ASSERT cannot tell which rows the table has refused");
    return error_hint(err, "Test the table with an ASSERT statement after the load.");
}

/* The next row that no refusal cancels. At the end its values have no bytes. */
static bool read_from_sorter(struct loaded_rows *rows, struct row *out, struct lade_error *err)
{
    struct row_key refused = { 0 };

    for (uint64_t refusals = 0;;) {
        struct text record;

        if (!sorter_next(rows->sorter, &record, err))
            return false;
        if (!record.bytes) {
            *out = (struct row){ 0 };
            return !refusals || refuse_mismatch(err);
        }
        memcpy(&out->key, record.bytes, sizeof out->key);
        out->values = text_slice(record, sizeof out->key, record.length);
        if (refusals && memcmp(&refused, &out->key, sizeof refused) != 0)
            return refuse_mismatch(err);
        if (!refusals && out->values.length)
            return true;
        if (!cancel_check(rows->cancel, err))
            return false;
        refused = out->key;
        refusals = out->values.length ? refusals - 1 : refusals + 1;
    }
}

static bool fill_batch(struct loaded_rows *rows, struct batch *batch, size_t *filled,
                       struct lade_error *err)
{
    for (size_t bytes = 0; *filled < batch->rows && bytes < BATCH_BYTES; ++*filled) {
        struct row row;

        if (rows->sorter ? !read_from_sorter(rows, &row, err) : !read_from_file(rows, &row, err))
            return false;
        assert(row.values.bytes);
        unpack_row(row.values.bytes, batch->columns, batch->column_count, *filled, &batch->arena);
        bytes += row.values.length;
    }
    return true;
}

/* What is left after the last row that counts must be refusals, and the rows that they cancel. */
static bool check_rest(struct loaded_rows *rows, struct lade_error *err)
{
    struct row row;

    if (rows->sorter && !read_from_sorter(rows, &row, err))
        return false;
    return !rows->sorter || !row.values.bytes || refuse_mismatch(err);
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct loaded_rows *rows = (struct loaded_rows *)source;
    const size_t most = (size_t)MIN(rows->count, batch_capacity(source->columns.count));
    size_t filled = source->columns.count ? 0 : most;

    *out = NULL;
    if (!most)
        return check_rest(rows, err);
    struct batch *batch = batch_new_typed(&source->columns, most);

    batch_set_rows(batch, most);
    if (!fill_batch(rows, batch, &filled, err)) {
        batch_free(batch);
        return false;
    }
    batch_set_rows(batch, filled);
    rows->count -= filled;
    *out = batch;
    return true;
}

/* loaded_rows_free() ends it. */
static void close_source(struct source *source)
{
    (void)source;
}

bool loaded_rows_open(struct loaded_rows *rows, const struct cancel *cancel, struct source **out,
                      struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_batch, .close = close_source };

    assert(!rows->source.methods);
    rows->source.methods = &methods;
    rows->cancel = cancel;
    if (rows->has_failed) {
        *err = rows->failure;
        return false;
    }
    while (rows->sorter && file_has_more(rows)) {
        struct row row;

        if (!read_from_file(rows, &row, err) || !sort_row(rows, &row, err))
            return false;
    }
    *out = &rows->source;
    return true;
}

void loaded_rows_free(struct loaded_rows *rows)
{
    if (!rows)
        return;
    scratch_close(rows->file);
    sorter_free(rows->sorter);
    buffer_free(&rows->frame);
    buffer_free(&rows->record);
    free(rows->source.columns.items);
    free(rows);
}

#include "targets/postgres/copy_out.h"

#include <assert.h>
#include <inttypes.h>

#include "targets/postgres/encode.h"

/* A batch ends with the row that takes it past this. */
#define BATCH_BYTES (256 * KiB)
/* Each row starts with the number of its fields. The trailer is a row with only that. */
#define ROW_HEAD_BYTES 2

bool copy_out_start(struct copy_out *copy, struct link *link, const char *select, size_t width,
                    struct lade_error *err)
{
    struct buffer sql = { 0 };

    *copy = (struct copy_out){ link, .most_rows = batch_capacity(width) };
    buffer_printf(&sql, "COPY (%s) TO STDOUT (FORMAT binary)", select);
    bool ok = link_run(link, buffer_string(&sql), NONE, err);

    buffer_free(&sql);
    return ok;
}

/* The server sends each row as one message, and the header as a part of the first. */
static struct text fields_in(struct copy_out *copy, struct text message)
{
    size_t start = ROW_HEAD_BYTES;

    if (!copy->has_header)
        start += copy_header(&(struct row_form){ .is_binary = true }).length;
    copy->has_header = true;
    return text_slice(message, MIN(start, message.length), message.length);
}

/* Adds rows to the block, and notes only their lengths, since it may move. */
static bool receive_rows(struct copy_out *copy, struct batch *batch, size_t *size,
                         struct lade_error *err)
{
    struct text *rows = batch->encoded;

    while (batch->rows < copy->most_rows && *size < BATCH_BYTES) {
        struct copy_message message;

        if (!link_copy_receive(copy->link, &message, err))
            return false;
        copy->has_ended = message.is_end;
        if (message.is_end && message.rows != copy->rows)
            return error_set(err, ERROR_IO,
                             "%" PRIu64 " of PostgreSQL's %" PRIu64 " rows have come", copy->rows,
                             message.rows);
        if (!message.bytes)
            return true;
        const struct text fields = fields_in(copy, (struct text){ message.bytes, message.length });

        if (*size + fields.length > batch->block->size)
            batch->block = block_resize(batch->block, *size + fields.length);
        memcpy(batch->block->bytes + *size, fields.bytes, fields.length);
        PQfreemem(message.bytes);
        *size += fields.length;
        rows[batch->rows].length = fields.length;
        batch->rows += fields.length > 0;
        copy->rows += fields.length > 0;
    }
    return true;
}

bool copy_out_next(struct copy_out *copy, struct batch **out, struct lade_error *err)
{
    struct batch *batch = batch_new(0);
    struct text *rows = arena_alloc(&batch->arena, copy->most_rows * sizeof *rows);
    size_t size = 0;

    assert(!copy->has_ended);
    batch->encoded = rows;
    batch->block = block_new(BATCH_BYTES + 4 * KiB);
    if (!cancel_check(copy->link->cancel, err) || !receive_rows(copy, batch, &size, err)) {
        batch_free(batch);
        return false;
    }
    for (size_t row = 0, at = 0; row < batch->rows; at += rows[row++].length)
        rows[row].bytes = batch->block->bytes + at;
    *out = batch;
    return true;
}

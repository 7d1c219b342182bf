#include "targets/sql/held_rows.h"

/* Each row ends where the next starts. */
struct mark {
    size_t end, raw_end, input;
    uint64_t line;
};

static struct mark mark_before(const struct held_rows *held, uint64_t row)
{
    struct mark mark = { 0 };

    if (row)
        memcpy(&mark, held->marks.bytes + (row - 1) * sizeof mark, sizeof mark);
    return mark;
}

static void add_mark(struct held_rows *held, size_t end, size_t input, struct origin origin)
{
    const struct mark mark = { end, held->raws.length + origin.raw.length, input, origin.line };

    buffer_add(&held->raws, origin.raw);
    buffer_add(&held->marks, (struct text){ (const char *)&mark, sizeof mark });
}

struct origin origin_of_row(const struct batch *batch, size_t row)
{
    struct origin origin = batch->origins ? batch->origins[row] : (struct origin){ 0 };

    origin.raw = origin.raw.length ? origin.raw : TEXT("");
    return origin;
}

void held_rows_note(struct held_rows *held, size_t input, struct origin origin)
{
    add_mark(held, held->bytes.length, input, origin);
}

void held_rows_add_batch(struct held_rows *held, const struct batch *batch, const char *bytes,
                         const size_t *ends)
{
    for (size_t row = 0; row < batch->rows; row++)
        add_mark(held, held->bytes.length + ends[row], batch->input, origin_of_row(batch, row));
    if (batch->rows)
        buffer_add(&held->bytes, (struct text){ bytes, ends[batch->rows - 1] });
}

uint64_t held_rows_count(const struct held_rows *held)
{
    return held->marks.length / sizeof(struct mark);
}

size_t held_rows_size(const struct held_rows *held)
{
    return held->bytes.length + held->raws.length + held->marks.length;
}

struct text held_rows_range(const struct held_rows *held, uint64_t first, uint64_t end)
{
    return text_slice(buffer_text(&held->bytes), mark_before(held, first).end,
                      mark_before(held, end).end);
}

struct staged_row held_rows_origin(const struct held_rows *held, uint64_t row)
{
    const struct mark mark = mark_before(held, row + 1);
    const struct text raw =
        text_slice(buffer_text(&held->raws), mark_before(held, row).raw_end, mark.raw_end);

    return (struct staged_row){ mark.input, { mark.line, raw } };
}

void held_rows_clear(struct held_rows *held)
{
    held->bytes.length = held->raws.length = held->marks.length = 0;
}

void held_rows_free(struct held_rows *held)
{
    buffer_free(&held->bytes);
    buffer_free(&held->raws);
    buffer_free(&held->marks);
}

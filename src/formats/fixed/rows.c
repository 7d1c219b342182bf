#include "formats/fixed/rows.h"

#include "base/utf8.h"
#include "formats/fixed/faults.h"
#include "formats/fixed/lines.h"

static bool is_padding(struct text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] != ' ')
            return false;
    return true;
}

/* Takes so many characters off the front of the text, or all if it has fewer. */
static struct text take_characters(struct text *text, size_t count, bool is_ascii)
{
    const struct text all = *text;
    size_t length = is_ascii ? MIN(count, all.length) : 0;

    for (; !is_ascii && count && length < all.length; count--)
        do
            length++;
        while (length < all.length && utf8_is_continuation(all.bytes[length]));
    *text = text_slice(all, length, all.length);
    return text_slice(all, 0, length);
}

/* Fills the place after the batch's last row, and returns what is left of the line. */
static struct text cut_fields(const struct fixed_options *options, struct text line, bool is_ascii,
                              struct batch *batch)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        struct text *field = &batch->columns[i].texts[batch->rows];

        *field = take_characters(&line, options->widths.items[i], is_ascii);
        batch->columns[i].valid[batch->rows] =
            csv_decode_field(&options->lines, field, &batch->arena);
    }
    return line;
}

/* A tab would shift the fields after it, and so would padding that was counted in bytes. */
static bool may_be_padded(const struct fixed_options *options, struct text line)
{
    return options->lines.pads_rows && !memchr(line.bytes, '\t', line.length) &&
           line.length != options->width;
}

static enum fixed_fault read_line(const struct csv_rows *input, const struct csv_record *record,
                                  struct text line, struct batch *batch)
{
    const struct fixed_options *options = (const struct fixed_options *)input->dialect;

    if (!input->is_utf8 && !utf8_is_valid(line))
        return FIXED_NOT_UTF8;
    if (csv_is_undivided_file(record, input->line))
        return FIXED_UNDIVIDED;

    const size_t length = utf8_count(line);

    if (length < options->width && !may_be_padded(options, line))
        return FIXED_SHORT;
    return is_padding(cut_fields(options, line, length == line.length, batch)) ? FIXED_FITS
                                                                               : FIXED_LONG;
}

/* False if the line is passed over. */
static bool add_line(const struct csv_rows *input, const struct csv_record *record,
                     struct batch *batch)
{
    const struct fixed_options *options = (const struct fixed_options *)input->dialect;
    const struct text line = fixed_line_text(record->raw);

    if (!line.length || (options->skips_blank_rows && is_padding(line)))
        return false;

    const enum fixed_fault fault = read_line(input, record, line, batch);

    if (fault == FIXED_FITS)
        batch->origins[batch->rows++] = (struct origin){ input->line, record->raw };
    else
        fixed_reject(options, fault, record, input->line, batch);
    return true;
}

struct batch *fixed_take_batch(struct csv_rows *input)
{
    size_t room;
    struct batch *batch = csv_start_batch(input, &room);

    for (; input->rest.length && room; input->line++) {
        struct csv_record record;

        csv_read_record(input->dialect, input->rest, true, NULL, 0, &record);
        room -= add_line(input, &record, batch);
        input->rest = text_slice(input->rest, record.length, input->rest.length);
    }
    batch_set_rows(batch, batch->rows);
    return batch;
}

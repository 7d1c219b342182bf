#include "formats/csv/rows.h"

#include "base/utf8.h"
#include "formats/csv/faults.h"
#include "formats/csv/scanner.h"

/* A row that needs no more than slicing. Such rows are filled in a column at a time. */
struct simple_row {
    uint32_t row, start, first_field;
};

struct builder {
    struct csv_rows *input;
    const struct csv_dialect *dialect;
    struct batch *batch;
    size_t row_count;
    size_t room;         /* for rows and rejects together */
    struct text *fields; /* of one record */
    struct csv_index index;
    struct simple_row simple[CSV_INDEX_RECORDS + CSV_WINDOW];
    size_t simple_count;
};

static size_t add_row(struct builder *builder, struct origin origin)
{
    builder->batch->origins[builder->row_count] = origin;
    return builder->row_count++;
}

static bool check_encoding(struct builder *builder, struct origin origin)
{
    const struct fields *fields = &builder->dialect->fields;

    if (builder->input->is_utf8 || (builder->dialect->is_utf8 && utf8_is_valid(origin.raw)))
        return true;
    for (size_t i = 0; i < fields->count; i++) {
        struct text value = builder->batch->columns[i].texts[builder->row_count];

        if (!utf8_is_valid(value)) {
            csv_reject_encoding(origin, fields->items[i].name, value, builder->batch);
            return false;
        }
    }
    return true;
}

static bool count_fits(const struct csv_dialect *dialect, size_t field_count)
{
    return field_count == dialect->fields.count || dialect->is_ragged;
}

/* From the first `field_count` of builder->fields. */
static void decode_row(struct builder *builder, struct origin origin, size_t field_count)
{
    struct batch *batch = builder->batch;
    size_t row = builder->row_count;

    for (size_t i = 0; i < batch->column_count; i++) {
        struct column *column = &batch->columns[i];

        column->texts[row] = i < field_count ? builder->fields[i] : text_slice(origin.raw, 0, 0);
        column->valid[row] = i < field_count &&
                             csv_decode_field(builder->dialect, &column->texts[row], &batch->arena);
    }
    if (check_encoding(builder, origin))
        add_row(builder, origin);
}

/* With one column and the wrong kind of line break, a whole file would load as one value. */
static bool hides_lines(const struct csv_dialect *dialect, const struct csv_record *record,
                        uint64_t line)
{
    return (dialect->fields.count == 1 || dialect->is_ragged) &&
           text_trim(dialect->delimiter).length == 0 && csv_is_undivided_file(record, line) &&
           !(dialect->has_enclose && record->raw.bytes[0] == dialect->enclose);
}

static void advance(struct csv_rows *input, size_t length, uint64_t lines)
{
    input->rest = text_slice(input->rest, length, input->rest.length);
    input->line += lines;
}

static void take_irregular_record(struct builder *builder)
{
    const struct csv_dialect *dialect = builder->dialect;
    struct csv_rows *input = builder->input;
    struct csv_record record;
    uint64_t line = input->line;

    csv_read_record(dialect, input->rest, true, builder->fields, dialect->fields.count, &record);
    advance(input, record.length, record.breaks + 1);
    if (record.raw.length == 0)
        return;
    builder->room--;
    if (!count_fits(dialect, record.field_count) || record.stray_field ||
        hides_lines(dialect, &record, line))
        csv_reject_malformed(dialect, &record, line, builder->batch);
    else
        decode_row(builder, (struct origin){ line, record.raw }, record.field_count);
}

/* For a record of the index that is not a simple row. */
static void take_indexed_record(struct builder *builder, struct origin origin, const uint32_t *ends,
                                size_t field_count)
{
    const struct csv_dialect *dialect = builder->dialect;
    const char *bytes = builder->input->rest.bytes, *start = origin.raw.bytes;

    if (!count_fits(dialect, field_count)) {
        struct csv_record record = { .raw = origin.raw, .is_delimited = true };

        record.field_count = field_count;
        csv_reject_malformed(dialect, &record, origin.line, builder->batch);
        return;
    }
    for (size_t i = 0; i < MIN(field_count, dialect->fields.count); i++) {
        builder->fields[i] = (struct text){ start, (size_t)(bytes + ends[i] - start) };
        start = bytes + ends[i] + dialect->separator.length;
    }
    decode_row(builder, origin, field_count);
}

/* csv_decode_field() for simple rows, whose fields at most have one `quote` around them. */
static inline __attribute__((always_inline)) void
fill_column(const struct builder *builder, size_t field, bool is_first, bool may_quote, char quote)
{
    const char *bytes = builder->input->rest.bytes;
    const uint32_t *ends = builder->index.ends + field;
    struct text *restrict texts = builder->batch->columns[field].texts;
    bool *restrict valid = builder->batch->columns[field].valid;
    const size_t gap = builder->dialect->separator.length;
    const size_t null_length = builder->dialect->empty_is_null ? 0 : SIZE_MAX;
    const struct simple_row *row = builder->simple, *last = row + builder->simple_count;

    for (; row < last; row++) {
        const uint32_t *end = ends + row->first_field;
        size_t start = is_first ? row->start : end[-1] + gap, length = *end - start;
        const char *text = bytes + start;

        if (may_quote && text[0] == quote && length >= 2 && text[length - 1] == quote) {
            texts[row->row] = (struct text){ text + 1, length - 2 };
            valid[row->row] = true;
        } else {
            bool is_null =
                ((length == 2) & (memcmp(text, "\\N", 2) == 0)) | (length == null_length);

            texts[row->row] = (struct text){ text, length & ((size_t)is_null - 1) };
            valid[row->row] = !is_null;
        }
    }
}

static void fill_simple_rows(const struct builder *builder)
{
    const struct csv_dialect *dialect = builder->dialect;
    bool may_quote = dialect->has_enclose || dialect->trims_quotes;
    char quote = dialect->has_enclose ? dialect->enclose : '"';

    for (size_t field = 0; field < dialect->fields.count; field++) {
        if (field == 0)
            fill_column(builder, field, true, may_quote, quote);
        else if (may_quote)
            fill_column(builder, field, false, true, quote);
        else
            fill_column(builder, field, false, false, quote);
    }
}

static bool allows_simple_rows(const struct csv_rows *input)
{
    const struct csv_dialect *dialect = input->dialect;
    bool has_two_quotes = dialect->trims_quotes && dialect->has_enclose && dialect->enclose != '"';

    return input->is_utf8 && !dialect->trims_spaces && !has_two_quotes;
}

static void take_indexed_records(struct builder *builder)
{
    const struct csv_dialect *dialect = builder->dialect;
    struct csv_rows *input = builder->input;
    const char *bytes = input->rest.bytes;
    bool may_be_simple = allows_simple_rows(input);
    struct csv_tally before = { 0 };
    uint32_t start = 0;

    builder->simple_count = 0;
    for (size_t i = 0; i < builder->index.record_count && builder->room; i++) {
        struct csv_tally after = builder->index.tallies[i];
        size_t field_count = after.fields - before.fields;
        uint32_t *ends = builder->index.ends + before.fields, *end = ends + field_count - 1;
        uint32_t next_start = *end + (uint32_t)dialect->delimiter.length;
        size_t last_start = field_count > 1 ? end[-1] + dialect->separator.length : start;

        if (dialect->drops_return && *end > last_start && bytes[*end - 1] == '\r')
            --*end;

        struct origin origin = { input->line + before.lines, { bytes + start, *end - start } };

        if (origin.raw.length) {
            builder->room--;
            if (may_be_simple && field_count == dialect->fields.count &&
                after.doubled_marks == before.doubled_marks)
                builder->simple[builder->simple_count++] =
                    (struct simple_row){ (uint32_t)add_row(builder, origin), start, before.fields };
            else
                take_indexed_record(builder, origin, ends, field_count);
        }
        before = after;
        start = next_start;
    }
    fill_simple_rows(builder);
    advance(input, start, before.lines);
}

struct batch *csv_take_batch(struct csv_rows *input)
{
    const struct csv_dialect *dialect = input->dialect;
    size_t width = dialect->fields.count;
    size_t capacity = MIN(batch_capacity(width), input->last_line - input->line + 1);
    struct batch *batch = batch_new_typed(&dialect->fields, capacity);
    struct builder builder; /* too large to be zeroed for each batch */

    builder.input = input;
    builder.dialect = dialect;
    builder.batch = batch;
    builder.row_count = 0;
    builder.room = capacity;
    builder.fields = arena_alloc(&batch->arena, width * sizeof *builder.fields);
    batch->block = block_hold(input->block);
    batch->origins = arena_alloc(&batch->arena, capacity * sizeof *batch->origins);
    while (input->rest.length && builder.room) {
        dialect->scanner->index(dialect, input->rest, &builder.index);
        if (builder.index.record_count)
            take_indexed_records(&builder);
        else
            take_irregular_record(&builder);
    }
    batch_set_rows(batch, builder.row_count);
    for (size_t i = 0; i < width; i++)
        batch->columns[i].padded = true;
    return batch;
}

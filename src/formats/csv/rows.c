#include "formats/csv/rows.h"

#include "base/utf8.h"
#include "formats/csv/faults.h"
#include "formats/csv/scanner.h"

/* Adjacent rows that need little more than slicing. They are filled in a column at a time. */
struct plain_rows {
    size_t count;
    const uint32_t *ends; /* of the first one's fields */
};

struct builder {
    struct csv_rows *input;
    const struct csv_dialect *dialect;
    struct batch *batch;
    size_t row_count;
    size_t room;         /* for rows and rejects together */
    struct text *fields; /* of one record */
    struct csv_index index;
    struct plain_rows run; /* the latest rows, whose values are still to come */
    uint32_t doubling_rows[CSV_INDEX_RECORDS + CSV_WINDOW]; /* those of them with a doubled mark */
    size_t doubling_count;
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
    return field_count == dialect->fields.count ||
           (field_count < dialect->fields.count ? dialect->pads_rows : dialect->cuts_rows);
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
    return (dialect->fields.count == 1 || dialect->pads_rows || dialect->cuts_rows) &&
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

/* For a record of the index that cannot join a run. */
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

/* What the fields of a run may hold. Each copy of fill_column() tests only for that. */
struct hazards {
    bool quotes, nulls;
};

/* csv_decode_field() for a run, whose fields at most have one pair of quotes around them. */
static inline __attribute__((always_inline)) void
fill_column(const struct builder *builder, size_t field, bool is_first, struct hazards may_hold)
{
    const struct csv_dialect *dialect = builder->dialect;
    const size_t count = builder->run.count, first_row = builder->row_count - count;
    const size_t width = dialect->fields.count, gap = dialect->separator.length;
    const size_t null_length = dialect->empty_is_null ? 0 : SIZE_MAX;
    const char quote = dialect->has_enclose ? dialect->enclose : '"';
    const char *bytes = builder->input->rest.bytes;
    const struct origin *origins = builder->batch->origins + first_row;
    const uint32_t *end = builder->run.ends + field;
    struct text *restrict texts = builder->batch->columns[field].texts + first_row;
    bool *restrict valid = builder->batch->columns[field].valid + first_row;

    memset(valid, true, count);
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++, end += width) {
        const char *text = is_first ? origins[row].raw.bytes : bytes + gap + end[-1];
        size_t length = (size_t)(bytes + *end - text);

        if (may_hold.quotes && text[0] == quote && length >= 2 && text[length - 1] == quote) {
            texts[row] = (struct text){ text + 1, length - 2 };
        } else if (may_hold.nulls) {
            bool is_null =
                ((length == 2) & (memcmp(text, "\\N", 2) == 0)) | (length == null_length);

            texts[row] = (struct text){ text, length & ((size_t)is_null - 1) };
            valid[row] = !is_null;
        } else {
            texts[row] = (struct text){ text, length };
        }
    }
}

static void fill_columns(const struct builder *builder, struct hazards may_hold)
{
    fill_column(builder, 0, true, may_hold);
    for (size_t field = 1; field < builder->dialect->fields.count; field++) {
        if (may_hold.quotes && may_hold.nulls)
            fill_column(builder, field, false, (struct hazards){ true, true });
        else if (may_hold.quotes)
            fill_column(builder, field, false, (struct hazards){ true, false });
        else if (may_hold.nulls)
            fill_column(builder, field, false, (struct hazards){ false, true });
        else
            fill_column(builder, field, false, (struct hazards){ false, false });
    }
}

/* In a regular record, only the value of an enclosed field comes right after a mark. */
static void undouble_row(const struct builder *builder, size_t row)
{
    struct batch *batch = builder->batch;

    for (size_t i = 0; i < batch->column_count; i++) {
        struct text *value = &batch->columns[i].texts[row];

        if (value->bytes > batch->origins[row].raw.bytes &&
            value->bytes[-1] == builder->dialect->enclose)
            *value = csv_unescape(builder->dialect, *value, &batch->arena);
    }
}

static void finish_run(struct builder *builder)
{
    if (builder->run.count == 0)
        return;

    const struct csv_dialect *dialect = builder->dialect;
    const struct origin *after = builder->batch->origins + builder->row_count;
    const char *start = (after - builder->run.count)->raw.bytes;
    size_t length = (size_t)(after[-1].raw.bytes - start) + after[-1].raw.length;

    fill_columns(builder, (struct hazards){
                              .quotes = dialect->has_enclose || dialect->trims_quotes,
                              .nulls = dialect->empty_is_null || memchr(start, '\\', length),
                          });
    for (size_t i = 0; i < builder->doubling_count; i++)
        undouble_row(builder, builder->doubling_rows[i]);
    builder->run.count = builder->doubling_count = 0;
}

static void extend_run(struct builder *builder, struct origin origin, const uint32_t *ends,
                       bool has_doubled_mark)
{
    if (builder->run.count++ == 0)
        builder->run.ends = ends;
    builder->doubling_rows[builder->doubling_count] = (uint32_t)add_row(builder, origin);
    builder->doubling_count += has_doubled_mark;
}

static bool allows_runs(const struct csv_rows *input)
{
    const struct csv_dialect *dialect = input->dialect;
    bool has_two_quotes = dialect->trims_quotes && dialect->has_enclose && dialect->enclose != '"';

    return input->is_utf8 && !dialect->trims_spaces && !has_two_quotes &&
           text_equal(dialect->null_text, TEXT("\\N"));
}

static void take_indexed_records(struct builder *builder)
{
    const struct csv_dialect *dialect = builder->dialect;
    struct csv_rows *input = builder->input;
    const char *bytes = input->rest.bytes;
    bool may_run = allows_runs(input);
    struct csv_tally before = { 0 };
    uint32_t start = 0;

    for (size_t i = 0; i < builder->index.record_count && builder->room; i++) {
        struct csv_tally after = builder->index.tallies[i];
        size_t field_count = after.fields - before.fields;
        uint32_t *ends = builder->index.ends + before.fields, *end = ends + field_count - 1;
        uint32_t next_start = *end + (uint32_t)dialect->delimiter.length;
        size_t last_start = field_count > 1 ? end[-1] + dialect->separator.length : start;

        if (dialect->drops_return && *end > last_start && bytes[*end - 1] == '\r')
            --*end;

        struct origin origin = { input->line + before.lines, { bytes + start, *end - start } };

        builder->room -= origin.raw.length > 0;
        if (may_run && origin.raw.length && field_count == dialect->fields.count) {
            extend_run(builder, origin, ends, after.doubled_marks != before.doubled_marks);
        } else {
            finish_run(builder);
            if (origin.raw.length)
                take_indexed_record(builder, origin, ends, field_count);
        }
        before = after;
        start = next_start;
    }
    finish_run(builder);
    advance(input, start, before.lines);
}

struct batch *csv_start_batch(const struct csv_rows *input, size_t *room)
{
    const struct fields *fields = &input->dialect->fields;

    *room = MIN(batch_capacity(fields->count), input->last_line - input->line + 1);

    struct batch *batch = batch_new_typed(fields, *room);

    batch->block = block_hold(input->block);
    batch->origins = arena_alloc(&batch->arena, *room * sizeof *batch->origins);
    for (size_t i = 0; i < fields->count; i++)
        batch->columns[i].padded = true;
    return batch;
}

struct batch *csv_take_batch(struct csv_rows *input)
{
    const struct csv_dialect *dialect = input->dialect;
    size_t width = dialect->fields.count;
    struct builder builder; /* too large to be zeroed for each batch */
    struct batch *batch = csv_start_batch(input, &builder.room);

    builder.input = input;
    builder.dialect = dialect;
    builder.batch = batch;
    builder.row_count = builder.run.count = builder.doubling_count = 0;
    builder.fields = arena_alloc(&batch->arena, width * sizeof *builder.fields);
    while (input->rest.length && builder.room) {
        builder.index.record_count = 0;
        if (!dialect->merges_separators)
            dialect->scanner->index(dialect, input->rest, &builder.index);
        if (builder.index.record_count)
            take_indexed_records(&builder);
        else
            take_irregular_record(&builder);
    }
    batch_set_rows(batch, builder.row_count);
    return batch;
}

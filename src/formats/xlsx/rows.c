#include "formats/xlsx/rows.h"

#include <inttypes.h>

/* A few bytes of XML can name a long shared string many times. */
#define BATCH_TEXT_BYTES MiB

/* Where a field's value is in the row's line. One with quotes in it has its own copy. */
struct span {
    size_t start;
    struct text text; /* `bytes` is NULL unless it is that copy */
    bool is_valid;
};

struct builder {
    const struct sheet_layout *layout;
    const struct csv_dialect *dialect;
    struct value_printer *printer;
    struct batch *batch;
    size_t row_count, text_bytes;
    /* Of one row. */
    uint32_t number;
    struct buffer line, strays;
    size_t position; /* the next that the line lacks */
    struct span *spans;
    struct reject reject; /* for its first fault */
};

struct sheet_layout sheet_layout_make(const struct xlsx_options *options,
                                      const struct sheet_head *head, const struct csv_layout *csv,
                                      struct arena *arena)
{
    const size_t field_count = options->csv.fields.count;
    const char **letters = ARENA_ARRAY(arena, const char *, field_count);
    struct sheet_layout layout = { options, csv, csv->dialect.fields.count,
                                   .column_letters = letters };

    layout.positions = arena_alloc(arena, SHEET_COLUMNS * sizeof *layout.positions);
    layout.fields = ARENA_ARRAY(arena, size_t, layout.width);
    for (size_t column = 0; column < SHEET_COLUMNS; column++)
        layout.positions[column] = NO_POSITION;
    for (size_t position = 0; position < layout.width; position++)
        layout.fields[position] = NOT_FOUND;
    for (size_t field = 0; field < field_count; field++)
        if (csv->picks[field] != NOT_FOUND)
            layout.fields[csv->picks[field]] = field;
    for (size_t position = 0; position < csv->named_cells; position++) {
        const size_t known = MIN(position, head->columns.count - 1),
                     field = layout.fields[position];
        /* Positions beyond those of the head go on to the right of it. */
        const size_t column = head->columns.items[known] + position - known;

        if (column >= SHEET_COLUMNS)
            break;
        layout.positions[column] = (uint16_t)position;
        if (field != NOT_FOUND)
            letters[field] = arena_string(arena, column_letters((uint32_t)column).string);
    }
    return layout;
}

static void start_position(struct builder *self)
{
    if (self->position++)
        buffer_add_char(&self->line, ',');
}

/* Each is NULL, also when the line is read as CSV. */
static void add_empty_cells(struct builder *self, size_t up_to)
{
    while (self->position < up_to) {
        const size_t field = self->layout->fields[self->position];

        start_position(self);
        if (field != NOT_FOUND && self->layout->options->fields[field].may_be_text &&
            !self->dialect->empty_is_null)
            buffer_add(&self->line, self->dialect->null_text);
    }
}

static void add_value(struct builder *self, struct text text, struct span *span)
{
    const size_t start = self->line.length;
    const bool is_quoted = sheet_add_csv_field(&self->line, text, self->dialect->null_text);

    if (!span)
        return;
    *span = (struct span){ start + is_quoted, { NULL, text.length }, .is_valid = true };
    if (is_quoted && self->line.length - start > text.length + 2)
        span->text.bytes = memcpy(arena_zeroed(&self->batch->arena, text.length + BLOCK_PADDING),
                                  text.bytes, text.length);
}

static void note_stray(struct builder *self, const struct stored_cell *cell, struct text text)
{
    struct arena *arena = &self->batch->arena;
    const bool lacks_header = self->dialect->naming.lacks_header;

    if (self->dialect->naming.extra == EXTRA_IGNORE || !text_trim(text).length)
        return;
    buffer_add_char(&self->strays, ',');
    sheet_add_csv_field(&self->strays, text, self->dialect->null_text);
    if (self->reject.reason)
        return;
    self->reject = (struct reject){
        .value = arena_text(arena, text),
        .reason = arena_printf(arena, "cell %s%" PRIu32 " has a value, but %s",
                               column_letters(cell->column).string, self->number,
                               lacks_header ? "is to the right of the last field"
                                            : "its column has no name in the header"),
        .hint = "If it is no part of the table, leave it out with the property \"range\", or add "
                "the property \"extra_columns\"=\"ignore\".",
    };
}

static void note_fault(struct builder *self, const struct stored_cell *cell, size_t field,
                       struct text text)
{
    struct arena *arena = &self->batch->arena;
    const char *name = self->dialect->fields.items[field].name;
    const struct preview shown = text_preview(text);

    if (self->reject.reason ||
        null_words_hold(&self->layout->options->fields[field].null_words, text))
        return;
    self->reject =
        (struct reject){ .column = name, .value = arena_text(arena, text), .field = name };
    if (cell->type == STORED_FORMULA) {
        self->reject.reason = arena_printf(
            arena, "the formula \"%s\" of column \"%s\" has no stored value", shown.string, name);
        self->reject.hint = "Open the workbook in a spreadsheet and save it, which computes it.";
        return;
    }
    self->reject.reason =
        arena_printf(arena, "column \"%s\" holds the error \"%s\"", name, shown.string);
    self->reject.hint =
        arena_printf(arena, "Mend the cell. If the error stands for NULL, add the property %s.",
                     column_property_quote(arena, "null_format", name, shown.string));
}

static void remark_once(struct builder *self, const char *text)
{
    struct batch *batch = self->batch;

    for (size_t i = 0; i < batch->remarks.count; i++)
        if (batch->remarks.items[i].text == text)
            return;
    *LIST_PUSH(&batch->arena, &batch->remarks) = (struct remark){ self->number, text };
}

static void review_formula(struct builder *self, const struct stored_cell *cell)
{
    if (cell->is_total)
        remark_once(self, "a row that adds up other rows is read like them; WHERE leaves it out, "
                          "or else the property \"range\"");
    /* A library that cannot compute, such as XlsxWriter, stores 0 for each formula. */
    if (self->printer->workbook->asks_for_computing && cell->type == STORED_NUMBER &&
        text_equal(cell->text, TEXT("0")))
        remark_once(self,
                    "a formula is loaded as its stored value 0, but the workbook's writer may "
                    "not have computed it; to be sure, open it in a spreadsheet, recalculate "
                    "and save it");
}

static bool is_null(const struct builder *self, struct text text)
{
    return (self->layout->options->has_null_text && text_equal(text, self->dialect->null_text)) ||
           (self->dialect->empty_is_null && !text.length);
}

static bool add_cell(struct builder *self, const struct stored_cell *cell, struct lade_error *err)
{
    const struct sheet_layout *layout = self->layout;
    const size_t position = layout->positions[cell->column];
    const size_t field = position == NO_POSITION ? NOT_FOUND : layout->fields[position];
    struct value_spelling spelling = { 0 };
    struct text text;

    if (field != NOT_FOUND)
        spelling = layout->options->fields[field].spelling;
    if (!cell_print(self->printer, cell, spelling, &text, err))
        return false;
    if (self->dialect->trims_spaces)
        text = text_trim(text);
    if (position == NO_POSITION) {
        note_stray(self, cell, text);
        return true;
    }
    if (is_null(self, text))
        return true;
    add_empty_cells(self, position);
    start_position(self);
    add_value(self, text, field == NOT_FOUND ? NULL : &self->spans[field]);
    if (field != NOT_FOUND && (cell->type == STORED_ERROR || cell->type == STORED_FORMULA))
        note_fault(self, cell, field, text);
    else if (field != NOT_FOUND && cell->is_computed)
        review_formula(self, cell);
    return true;
}

static bool check_length(const struct builder *self, struct lade_error *err)
{
    if (self->line.length + self->strays.length <= self->dialect->max_record_bytes)
        return true;
    error_set(err, ERROR_LIMIT, "the row is longer than the limit of %zu bytes",
              self->dialect->max_record_bytes);
    return error_hint(err, "To load longer records, raise the property \"max_record_bytes\".");
}

static bool print_line(struct builder *self, const struct stored_row *row, struct lade_error *err)
{
    self->number = row->number;
    self->line.length = self->strays.length = self->position = 0;
    self->reject = (struct reject){ 0 };
    memset(self->spans, 0, self->dialect->fields.count * sizeof *self->spans);
    for (size_t i = 0; i < row->count; i++) {
        if (!range_has_column(&self->layout->options->range, row->cells[i].column))
            continue;
        if (!add_cell(self, &row->cells[i], err) || !check_length(self, err))
            return false;
    }
    add_empty_cells(self, self->layout->width);
    buffer_add(&self->line, buffer_text(&self->strays));
    return true;
}

static void add_row(struct builder *self)
{
    const struct text line = buffer_text(&self->line);
    struct batch *batch = self->batch;
    char *raw = arena_alloc(&batch->arena, line.length + BLOCK_PADDING);
    const struct origin origin = { self->number, { raw, line.length } };

    memset(mempcpy(raw, line.bytes, line.length), 0, BLOCK_PADDING);
    self->text_bytes += line.length;
    if (self->layout->width > 1 && text_equal(line, self->layout->csv->header))
        self->reject = (struct reject){ .reason = "the row repeats the header",
                                        .hint = "Load one table of the sheet at a time, with the "
                                                "property \"range\"." };
    if (self->reject.reason) {
        self->reject.origin = origin;
        *LIST_PUSH(&batch->arena, &batch->rejects) = self->reject;
        return;
    }
    for (size_t field = 0; field < batch->column_count; field++) {
        const struct span *span = &self->spans[field];
        const char *bytes = span->text.bytes ? span->text.bytes : raw + span->start;

        batch->columns[field].texts[self->row_count] = (struct text){ bytes, span->text.length };
        batch->columns[field].valid[self->row_count] = span->is_valid;
    }
    batch->origins[self->row_count++] = origin;
}

static bool take_row(struct builder *self, const struct stored_row *row, struct lade_error *err)
{
    bool is_blank;

    if (!row_is_blank(self->printer, row, &self->layout->options->range, &is_blank, err))
        return false;
    if (is_blank)
        return true;
    if (!print_line(self, row, err))
        return false;
    add_row(self);
    return true;
}

bool sheet_take_batch(const struct sheet_layout *layout, struct value_printer *printer,
                      struct stored_rows *rows, struct batch **out, struct lade_error *err)
{
    const struct fields *fields = &layout->options->csv.fields;
    const size_t capacity = MIN(batch_capacity(fields->count), rows->count);
    struct batch *batch = batch_new_typed(fields, capacity);
    struct builder builder = { layout, &layout->options->csv, printer, .batch = batch };
    bool ok = true;

    builder.spans = ARENA_ARRAY(&batch->arena, struct span, fields->count);
    batch->origins = arena_alloc(&batch->arena, capacity * sizeof *batch->origins);
    for (size_t i = 0; ok && i < capacity && builder.text_bytes < BATCH_TEXT_BYTES; i++) {
        ok = take_row(&builder, rows->items, err) ||
             error_add_place(err, "row %" PRIu32, rows->items->number);
        rows->items++;
        rows->count--;
    }
    buffer_free(&builder.line);
    buffer_free(&builder.strays);
    if (!ok) {
        batch_free(batch);
        return false;
    }
    batch_set_rows(batch, builder.row_count);
    for (size_t i = 0; i < fields->count; i++)
        batch->columns[i].padded = true;
    *out = batch;
    return true;
}

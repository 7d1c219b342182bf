#include "formats/xlsx/head.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "formats/csv/guess.h"
#include "formats/xlsx/scan.h"

#define HEAD_ROWS (CSV_HEAD_LINES + CSV_SAMPLED_RECORDS)
#define HEAD_CELLS 100000
#define HEAD_TEXT_BYTES (MiB / 2)
#define LONGEST_CELL KiB

/* The first rows that are not blank. Their cells are printed, and are in the range. */
struct gathering {
    const struct xlsx_options *options;
    struct value_printer printer;
    struct sheet_head *head;
    struct stored_rows rows;
    size_t cells, text_bytes;
    struct lade_error *err;
    bool has_failed;
};

bool sheet_add_csv_field(struct buffer *line, struct text text, struct text null_text)
{
    bool needs_quotes = !text.length || is_blank(text.bytes[0]) ||
                        is_blank(text.bytes[text.length - 1]) || text_equal(text, null_text);

    for (size_t i = 0; i < text.length; i++)
        needs_quotes |= (text.bytes[i] == ',') | (text.bytes[i] == '"') | (text.bytes[i] == '\n') |
                        (text.bytes[i] == '\r');
    if (needs_quotes)
        buffer_add_quoted(line, text, '"');
    else
        buffer_add(line, text);
    return needs_quotes;
}

/* A heading may be wrapped, and its row must stay one line. */
static struct text on_one_line(struct text text, struct arena *arena)
{
    size_t length = MIN(text.length, LONGEST_CELL);

    while (length < text.length && utf8_is_continuation(text.bytes[length]))
        length--;
    char *copy = arena_copy(arena, text.bytes, length);

    for (size_t i = 0; i < length; i++)
        if ((unsigned char)copy[i] < ' ')
            copy[i] = ' ';
    return text_trim((struct text){ copy, length });
}

static bool gather_row(struct gathering *self, const struct stored_row *row)
{
    struct arena *arena = &self->head->arena;
    struct {
        struct stored_cell *items;
        size_t count;
    } cells = { 0 };

    for (size_t i = 0; i < row->count && cells.count <= MAX_COLUMNS; i++) {
        struct stored_cell cell = row->cells[i];

        if (!range_has_column(&self->options->range, cell.column))
            continue;
        if (!cell_print(&self->printer, &row->cells[i], (struct value_spelling){ 0 }, &cell.text,
                        self->err))
            return false;
        if (!text_trim(cell.text).length)
            continue;
        cell.text = on_one_line(cell.text, arena);
        *LIST_PUSH(arena, &cells) = cell;
        self->text_bytes += cell.text.length;
    }
    self->cells += cells.count;
    if (cells.count)
        *LIST_PUSH(arena, &self->rows) =
            (struct stored_row){ row->number, (uint32_t)cells.count, cells.items };
    return true;
}

static bool gather_rows(void *context, struct stretch *stretch)
{
    struct gathering *self = context;

    if (stretch->rows.count && !self->head->open_tags.length)
        self->head->open_tags = arena_text(&self->head->arena, stretch->open_tags);
    for (size_t i = 0; i < stretch->rows.count; i++) {
        const struct stored_row *row = &stretch->rows.items[i];

        if (row->number <= self->options->csv.header_lines)
            continue;
        if (row->number > self->options->range.last_row || self->cells > HEAD_CELLS ||
            self->text_bytes > HEAD_TEXT_BYTES ||
            (self->rows.count && row->number - self->rows.items->number >= HEAD_ROWS))
            return false;
        self->has_failed = !gather_row(self, row);
        if (self->has_failed)
            return false;
    }
    return true;
}

/* Marks the columns of rows with so many cells or more. Returns whether there is such a row. */
static bool mark_columns(const struct stored_rows *rows, size_t least_cells, bool *is_used)
{
    bool found = false;

    for (const struct stored_row *row = rows->items; row < rows->items + rows->count; row++) {
        for (size_t i = 0; row->count >= least_cells && i < row->count; i++)
            is_used[row->cells[i].column] = found = true;
    }
    return found;
}

/* A title has its row to itself, so its column may well be a margin. */
static void choose_named_columns(const struct stored_rows *rows, struct sheet_head *head)
{
    bool *is_used = ARENA_ARRAY(&head->arena, bool, SHEET_COLUMNS);

    if (!mark_columns(rows, 2, is_used))
        mark_columns(rows, 1, is_used);
    for (uint32_t column = 0; column < SHEET_COLUMNS; column++)
        if (is_used[column] && head->columns.count <= MAX_COLUMNS)
            *LIST_PUSH(&head->arena, &head->columns) = column;
}

/* Without a header only its place says which a column is, so an empty one must count. */
static void choose_all_columns(const struct stored_rows *rows, const struct range *range,
                               struct sheet_head *head)
{
    uint32_t last = range->first_column;

    for (size_t i = 0; i < rows->count; i++)
        last = MAX(last, rows->items[i].cells[rows->items[i].count - 1].column);
    last = MIN(last, range->first_column + MAX_COLUMNS);
    head->columns.items = NULL;
    head->columns.count = 0;
    for (uint32_t column = range->first_column; column <= last; column++)
        *LIST_PUSH(&head->arena, &head->columns) = column;
}

static void print_row(const struct stored_row *row, struct text null_text, struct sheet_head *head)
{
    const struct stored_cell *cell = row->cells, *end = cell + row->count;

    for (size_t i = 0; i < head->columns.count; i++) {
        while (cell < end && cell->column < head->columns.items[i])
            cell++;
        buffer_add_string(&head->csv, i ? "," : "");
        if (cell < end && cell->column == head->columns.items[i])
            sheet_add_csv_field(&head->csv, cell->text, null_text);
    }
}

static void print_rows(const struct gathering *self)
{
    struct sheet_head *head = self->head;
    uint32_t line = 1;

    head->csv.length = 0;
    for (size_t i = 0; i < self->rows.count && head->csv.length < CSV_HEAD_BYTES; i++) {
        for (; line < self->rows.items[i].number; line++)
            buffer_add_char(&head->csv, '\n');
        print_row(&self->rows.items[i], self->options->csv.null_text, head);
    }
    buffer_add_char(&head->csv, '\n');
}

/* As inference will find. It then states that, and must meet the same columns. */
static bool seems_to_lack_header(const struct sheet_head *head, const struct csv_dialect *dialect)
{
    struct stream *text = stream_of_text(buffer_text(&head->csv));
    struct lade_error told_by_the_caller;
    struct arena scratch = { 0 };
    struct csv_head *lines = NULL;
    struct csv_shape shape;
    const bool lacks = csv_head_open(text, &lines, &told_by_the_caller) &&
                       csv_guess_shape(lines, dialect, &scratch, &shape, &told_by_the_caller) &&
                       shape.first.dialect.naming.lacks_header;

    stream_close(&lines->base);
    stream_close(text);
    arena_free(&scratch);
    return lacks;
}

static bool check_within_reach(const struct stored_row *first, struct lade_error *err)
{
    if (first->number < CSV_HEAD_BYTES - CSV_HEAD_BYTES / 16)
        return true;
    error_set(err, ERROR_LIMIT, "the table starts in row %" PRIu32 ", which is too far down",
              first->number);
    return error_hint(err, "Delete some of the rows above it.");
}

bool sheet_head_read(struct package *package, const struct workbook *workbook,
                     const struct xlsx_options *options, struct sheet_head *out,
                     struct lade_error *err)
{
    const struct csv_dialect *dialect = &options->csv;
    struct gathering gathering = { options, { .workbook = workbook }, out, .err = err };
    const bool ok = sheet_scan_visit(package, workbook->sheet_part, dialect->max_record_bytes,
                                     gather_rows, &gathering, err);

    value_printer_free(&gathering.printer);
    out->dialect = dialect;
    if (!ok || gathering.has_failed)
        return false;
    if (!gathering.rows.count)
        return true;
    if (!check_within_reach(gathering.rows.items, err))
        return false;
    if (!dialect->naming.lacks_header) {
        choose_named_columns(&gathering.rows, out);
        print_rows(&gathering);
        if (dialect->fields.count || !seems_to_lack_header(out, dialect))
            return true;
    }
    choose_all_columns(&gathering.rows, &options->range, out);
    print_rows(&gathering);
    /* With its margins the table may look otherwise, but the first guess must stand. */
    if (!dialect->naming.lacks_header && !seems_to_lack_header(out, dialect))
        out->dialect = &options->csv_without_header;
    return true;
}

void sheet_head_free(struct sheet_head *head)
{
    buffer_free(&head->csv);
    arena_free(&head->arena);
}

/*
 * Inflating the sheet is serial. The workers parse its XML a chunk each, and then take turns to
 * number their rows and to pass on those that may be the footer.
 */
#include "formats/xlsx/xlsx_format.h"

#include <inttypes.h>

#include "formats/csv/csv_format.h"
#include "formats/xlsx/footer.h"
#include "formats/xlsx/rows.h"
#include "formats/xlsx/scan.h"

/* What the pieces of one sheet share. */
struct open_sheet {
    atomic_size_t holders;
    struct workbook workbook;
    struct sheet_head head;
    struct csv_layout *header; /* NULL if the sheet is blank */
    struct sheet_layout layout;
    /* These two belong to the chunk whose turn it is. */
    struct sheet_scan scan;
    struct held_rows held;
};

struct xlsx_piece {
    struct source base;
    struct open_sheet *sheet;
    struct chunk *chunk; /* NULL once its turn is over */
    struct stretch stretch;
    struct held_rows taken_over;
    struct stored_rows rows; /* that are still to give */
    struct value_printer printer;
    struct remark remark; /* for its first batch */
};

struct xlsx_reader {
    struct reader base;
    struct package *package;
    struct open_sheet *sheet;
    struct chunker *chunker; /* NULL if the sheet is blank */
};

static void release_sheet(struct open_sheet *sheet)
{
    if (!sheet || atomic_fetch_sub(&sheet->holders, 1) > 1)
        return;
    arena_free(&sheet->held.arena);
    buffer_free(&sheet->scan.open_tags);
    csv_layout_release(sheet->header);
    sheet_head_free(&sheet->head);
    workbook_free(&sheet->workbook);
    free(sheet);
}

static void add_table_rows(struct xlsx_piece *self, const struct stored_rows *rows)
{
    const struct sheet_layout *layout = &self->sheet->layout;

    for (size_t i = 0; i < rows->count; i++) {
        const struct stored_row *row = &rows->items[i];

        if (row->count && row->number > layout->csv->lines_above &&
            row->number <= layout->options->range.last_row)
            *LIST_PUSH(&self->stretch.arena, &self->rows) = *row;
    }
}

static bool hold_back_footer(struct xlsx_piece *self, struct lade_error *err)
{
    const struct sheet_layout *layout = &self->sheet->layout;
    const struct xlsx_options *options = layout->options;
    struct held_rows *held = &self->sheet->held;

    if (options->csv.footer_lines == 0)
        return true;
    if (!footer_hold_back(options, &self->printer, &self->rows, held, err))
        return false;
    if (!self->chunk->is_last || options->csv.footer_lines != FOOTER_UNSTATED || !held->rows.count)
        return true;
    /* It was the last row, and the list has room for it again. */
    self->rows.items[self->rows.count++] = held->rows.items[0];
    return layout->width < 2 || footer_check_totals(options, &self->printer, held->rows.items, err);
}

static bool covers_field(const struct sheet_layout *layout, const struct range *merge)
{
    const struct range *range = &layout->options->range;

    if (merge->last_row <= layout->csv->lines_above || merge->first_row > range->last_row ||
        merge->first_row == merge->last_row)
        return false;
    return layout->positions[merge->first_column] != NO_POSITION &&
           layout->fields[layout->positions[merge->first_column]] != NOT_FOUND;
}

/* To the eye, a cell that spans several rows gives each of them its value. */
static void review_merges(struct xlsx_piece *self)
{
    for (size_t i = 0; !self->remark.text && i < self->stretch.merges.count; i++) {
        const struct range *merge = &self->stretch.merges.items[i];

        if (covers_field(&self->sheet->layout, merge))
            self->remark = (struct remark){ merge->first_row,
                                            "merged cells span several rows; only the first row "
                                            "gets their value, and the others NULL" };
    }
}

static bool take_turn(struct xlsx_piece *self, struct lade_error *err)
{
    struct open_sheet *sheet = self->sheet;
    bool has_turn;

    if (!sheet_scan_take_turn(&sheet->scan, self->chunk, &self->stretch, &has_turn, err))
        return false;
    if (!has_turn)
        return true;
    self->taken_over = sheet->held;
    sheet->held = (struct held_rows){ 0 };
    add_table_rows(self, &self->taken_over.rows);
    add_table_rows(self, &self->stretch.rows);
    if (!hold_back_footer(self, err))
        return false;
    chunk_pass_on(self->chunk, self->stretch.used, 0, 0);
    review_merges(self);
    return true;
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct xlsx_piece *self = (struct xlsx_piece *)source;

    *out = NULL;
    if (self->chunk) {
        const bool ok = take_turn(self, err);

        chunk_close(self->chunk);
        self->chunk = NULL;
        if (!ok)
            return false;
    }
    if (!self->rows.count && !self->remark.text)
        return true;
    if (!sheet_take_batch(&self->sheet->layout, &self->printer, &self->rows, out, err))
        return false;
    if (self->remark.text)
        *LIST_PUSH(&(*out)->arena, &(*out)->remarks) = self->remark;
    self->remark.text = NULL;
    return true;
}

static void close_piece(struct source *source)
{
    struct xlsx_piece *self = (struct xlsx_piece *)source;

    chunk_close(self->chunk);
    value_printer_free(&self->printer);
    arena_free(&self->stretch.arena);
    arena_free(&self->taken_over.arena);
    release_sheet(self->sheet);
    free(self);
}

static bool next_piece(struct reader *reader, struct source **piece, struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_batch, .close = close_piece };
    struct xlsx_reader *self = (struct xlsx_reader *)reader;
    struct open_sheet *sheet = self->sheet;
    struct chunk *chunk = NULL;

    *piece = NULL;
    if (self->chunker && !chunker_next(self->chunker, &chunk, err))
        return false;
    if (!chunk)
        return true;

    struct xlsx_piece *made = memory_new(sizeof *made);

    atomic_fetch_add(&sheet->holders, 1);
    made->base = (struct source){ &methods, sheet->layout.options->csv.fields };
    made->sheet = sheet;
    made->chunk = chunk;
    made->printer.workbook = &sheet->workbook;
    *piece = &made->base;
    return true;
}

static void close_reader(struct reader *reader)
{
    struct xlsx_reader *self = (struct xlsx_reader *)reader;

    chunker_close(self->chunker);
    package_close(self->package);
    release_sheet(self->sheet);
    free(self);
}

static bool name_sheet(const struct workbook *workbook, struct lade_error *err)
{
    return error_add_place(err, "sheet \"%s\"", text_preview(text_of(workbook->sheet_name)).string);
}

static bool read_head(const struct xlsx_options *options, const struct stored_file *file,
                      struct xlsx_reader **out, struct lade_error *err)
{
    static const struct reader_methods methods = { next_piece, close_reader };
    struct xlsx_reader *self = *out = memory_new(sizeof *self);
    struct open_sheet *sheet = self->sheet = memory_new(sizeof *sheet);

    self->base.methods = &methods;
    atomic_init(&sheet->holders, 1);
    if (!package_open(file, &self->package, err))
        return false;
    if (!workbook_read(self->package, options->sheet, options->csv.max_record_bytes,
                       &sheet->workbook, err))
        return false;
    return sheet_head_read(self->package, &sheet->workbook, options, &sheet->head, err) ||
           name_sheet(&sheet->workbook, err);
}

static bool find_header(struct xlsx_reader *self, const struct xlsx_options *options,
                        struct lade_error *err)
{
    struct open_sheet *sheet = self->sheet;
    struct stream *text = stream_of_text(buffer_text(&sheet->head.csv));
    const size_t above_range = options->csv.header_lines - options->skipped_lines;
    struct buffer *frame = &self->base.head;
    struct csv_head *lines;
    const bool ok = csv_head_open(text, &lines, err) &&
                    csv_layout_open(&options->csv, lines, &self->base, &sheet->header, err);

    stream_close(&lines->base);
    stream_close(text);
    if (!ok)
        return name_sheet(&sheet->workbook, err);
    /* A replay knows of no range, so its file has no empty lines for the rows above that. */
    frame->length -= above_range;
    if (above_range)
        memmove(frame->bytes, frame->bytes + above_range, frame->length);
    return true;
}

static bool start_rows(struct xlsx_reader *self, const struct xlsx_options *options,
                       struct lade_error *err)
{
    struct open_sheet *sheet = self->sheet;

    self->base.sheet.name = sheet->workbook.sheet_name;
    if (!sheet->head.csv.length) {
        if (options->range_text || options->skipped_lines)
            buffer_add_string(&self->base.warning, "the sheet has no value in the rows and columns "
                                                   "that the statement asks for");
        return true;
    }
    if (!find_header(self, options, err))
        return false;
    sheet->layout = sheet_layout_make(options, &sheet->head, sheet->header, &sheet->head.arena);
    sheet->scan = (struct sheet_scan){ .part = sheet->workbook.sheet_part,
                                       .longest_row = options->csv.max_record_bytes,
                                       .guess = sheet->head.open_tags };
    self->base.sheet.column_letters = sheet->layout.column_letters;
    return sheet_scan_open(self->package, sheet->scan.part, options->csv.chunk_bytes,
                           &self->chunker, err);
}

static bool open_sheet(const void *options, const struct stored_file *file, struct reader **out,
                       struct lade_error *err)
{
    struct xlsx_reader *self;

    if (!read_head(options, file, &self, err) || !start_rows(self, options, err)) {
        reader_close(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

static bool print_head(const void *context, const struct stored_file *file, struct buffer *text,
                       const void **text_options, struct lade_error *err)
{
    const struct xlsx_options *options = context;
    struct xlsx_reader *self;
    const bool ok = read_head(options, file, &self, err);

    buffer_add(text, buffer_text(&self->sheet->head.csv));
    *text_options = self->sheet->head.dialect;
    reader_close(&self->base);
    return ok;
}

static void frame_file(const void *options, struct buffer *head)
{
    const struct xlsx_options *xlsx = options;

    for (uint64_t line = 0; line < xlsx->skipped_lines; line++)
        buffer_add_char(head, '\n');
}

static void frame_record(const void *options, struct text raw, struct buffer *before,
                         struct buffer *after)
{
    (void)options, (void)raw, (void)before;
    buffer_add_char(after, '\n');
}

static const char *const suffixes[] = { ".xlsx", ".xlsm", NULL };

const struct format xlsx_format = {
    .name = "xlsx",
    .suffixes = suffixes,
    .property_names = xlsx_property_names,
    .needs_seeking = true,
    .goes_by_name = true,
    .rejects_format = &csv_by_name_format,
    .configure = xlsx_configure,
    .describe = xlsx_describe,
    .frame_file = frame_file,
    .frame_record = frame_record,
    .open_sheet = open_sheet,
    .print_head = print_head,
};

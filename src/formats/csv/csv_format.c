/*
 * Each chunk is read twice. The survey only finds where its whole records end and counts their
 * lines, which is all that the next chunk waits for, and is quick to repeat after a wrong guess.
 * The fields are then cut out a batch at a time, from a start that is certain.
 */
#include "formats/csv/csv_format.h"

#include "base/utf8.h"
#include "formats/content.h"
#include "formats/csv/faults.h"
#include "formats/csv/header.h"
#include "formats/csv/input.h"
#include "formats/csv/inspect.h"
#include "formats/csv/layout.h"
#include "formats/csv/rows.h"
#include "formats/csv/survey.h"

/* A scan's mode is the number of header lines skipped, or this once a chunk has met an error. */
#define SPOILT UINT64_MAX

struct csv_piece {
    struct source base;
    const struct csv_dialect *dialect;
    struct csv_layout *layout; /* only by name */
    struct chunk *chunk;
    bool is_settled;
    struct csv_survey survey;
    struct csv_rows rows;
};

struct csv_reader {
    struct reader base;
    const struct csv_dialect *dialect;
    struct csv_input input;
    struct csv_layout *layout;
    struct chunker *chunker; /* NULL for a file that is blank */
};

static bool settle(struct csv_piece *self, struct lade_error *err)
{
    const struct csv_dialect *dialect = self->dialect;
    struct chunk *chunk = self->chunk;
    struct csv_survey *survey = &self->survey;
    uint64_t guessed_mode = chunk->is_first ? 0 : dialect->header_lines;
    bool grew;

    *survey = csv_survey_chunk(dialect, chunk, guessed_mode);
    if (!chunk_settle(chunk, &grew, err)) {
        chunk_pass_on(chunk, chunk->bytes.length, 0, SPOILT);
        return false;
    }
    if (grew || chunk->start.mode != guessed_mode)
        *survey = csv_survey_chunk(dialect, chunk, chunk->start.mode);
    if (chunk->start.offset == 0 && !self->layout)
        csv_survey_encoding(dialect, chunk, survey);

    uint64_t above = self->layout ? self->layout->lines_above : 0;
    uint64_t lines = chunk->start.lines + survey->whole.lines;
    struct text records = text_slice(chunk->bytes, survey->header.length, survey->whole.length);

    /* Later chunks stay silent, so the error is the same however the input was cut. */
    if (survey->is_spoilt || survey->skipped == SPOILT)
        chunk_pass_on(chunk, chunk->bytes.length, lines, SPOILT);
    else
        chunk_pass_on(chunk, survey->whole.length, lines, survey->skipped);
    self->rows = (struct csv_rows){
        .dialect = dialect,
        .block = chunk->block,
        .rest = records,
        .line = above + chunk->start.lines + survey->header.lines + 1,
        .last_line = above + lines,
        .is_utf8 = dialect->is_utf8 && utf8_is_valid(records),
    };
    self->is_settled = true;
    return true;
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct csv_piece *self = (struct csv_piece *)source;
    const struct csv_survey *survey = &self->survey;

    *out = NULL;
    if (!self->is_settled && !settle(self, err))
        return false;
    if (self->rows.rest.length)
        *out = self->dialect->take_batch(&self->rows);
    else if (survey->is_spoilt)
        return csv_fail(self->dialect, survey->ending, &survey->record, self->rows.line, err);
    if (*out && self->layout)
        csv_layout_apply(self->layout, *out);
    return true;
}

static void close_piece(struct source *source)
{
    chunk_close(((struct csv_piece *)source)->chunk);
    csv_layout_release(((struct csv_piece *)source)->layout);
    free(source);
}

static bool next_piece(struct reader *reader, struct source **piece, struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_batch, .close = close_piece };
    struct csv_reader *self = (struct csv_reader *)reader;
    struct chunk *chunk = NULL;

    *piece = NULL;
    if (self->chunker && !chunker_next(self->chunker, &chunk, err))
        return false;
    if (!chunk)
        return true;
    if (chunk->is_first && !self->layout && !content_check_no_workbook(chunk->bytes, err)) {
        chunk_close(chunk);
        return false;
    }
    if (chunk->is_first && !self->layout)
        csv_review_header(self->dialect, chunk->bytes, chunk->is_last, &reader->warning);

    struct csv_piece *made = memory_new(sizeof *made);

    made->base = (struct source){ &methods, self->dialect->fields };
    made->layout = csv_layout_hold(self->layout);
    made->dialect = self->layout ? &self->layout->dialect : self->dialect;
    made->chunk = chunk;
    *piece = &made->base;
    return true;
}

static void close_reader(struct reader *reader)
{
    struct csv_reader *self = (struct csv_reader *)reader;

    chunker_close(self->chunker);
    csv_input_close(&self->input);
    csv_layout_release(self->layout);
    free(self);
}

static bool find_rows(struct csv_reader *self, struct stream *stream, const struct cancel *cancel,
                      struct lade_error *err)
{
    const struct csv_dialect *dialect = self->dialect;

    if (!csv_input_open(dialect, stream, &self->input, err))
        return false;
    if (dialect->naming.is_on) {
        if (csv_input_is_blank(&self->input))
            return true;
        if (!csv_layout_open(dialect, self->input.head, &self->base, &self->layout, err))
            return false;
        dialect = &self->layout->dialect;
    }
    csv_input_cut_footer(&self->input, dialect, cancel);
    self->chunker = csv_chunker_open(dialect, self->input.text);
    return true;
}

static bool open_reader(const void *options, struct stream *stream, const struct cancel *cancel,
                        struct reader **out, struct lade_error *err)
{
    static const struct reader_methods methods = { next_piece, close_reader };
    struct csv_reader *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->dialect = options;
    if (!find_rows(self, stream, cancel, err)) {
        reader_close(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

static bool configure_plain(const struct read_request *request, struct arena *arena,
                            const void **options, struct lade_error *err)
{
    return csv_configure(request, 0, arena, options, err);
}

static bool configure_with_names(const struct read_request *request, struct arena *arena,
                                 const void **options, struct lade_error *err)
{
    return csv_configure(request, 1, arena, options, err);
}

static bool configure_with_types(const struct read_request *request, struct arena *arena,
                                 const void **options, struct lade_error *err)
{
    return csv_configure(request, 2, arena, options, err);
}

static void frame_file(const void *options, struct buffer *head)
{
    const struct csv_dialect *dialect = options;

    for (uint64_t line = 0; line < dialect->header_lines; line++) {
        for (size_t i = 0; i < dialect->fields.count; i++) {
            buffer_add_string(head, dialect->fields.items[i].name);
            buffer_add(head,
                       i + 1 < dialect->fields.count ? dialect->separator : dialect->delimiter);
        }
    }
}

static void frame_record(const void *options, struct text raw, struct buffer *before,
                         struct buffer *after)
{
    (void)raw, (void)before;
    buffer_add(after, ((const struct csv_dialect *)options)->delimiter);
}

static const char *const no_suffixes[] = { NULL };

static bool has_plain_lines(const void *options, uint64_t *header_lines)
{
    const struct csv_dialect *dialect = options;

    *header_lines = dialect->header_lines;
    return !dialect->naming.is_on && !dialect->has_enclose && !dialect->has_escape &&
           !dialect->encoding && !dialect->footer_lines && !dialect->ends_at_return &&
           text_equal(dialect->delimiter, TEXT("\n"));
}

#define CSV_FORMAT(format_name, properties, how)                                                   \
    .name = format_name, .suffixes = no_suffixes, .property_names = properties, .configure = how,  \
    .describe = csv_describe, .open = open_reader, .inspect = csv_inspect,                         \
    .frame_file = frame_file, .frame_record = frame_record, .has_plain_lines = has_plain_lines

const struct format csv_format = { CSV_FORMAT("csv", csv_property_names, configure_plain),
                                   .with_header = &csv_by_name_format };
const struct format csv_with_names_format = { CSV_FORMAT("csv_with_names", csv_property_names,
                                                         configure_with_names) };
const struct format csv_with_names_and_types_format = { CSV_FORMAT(
    "csv_with_names_and_types", csv_property_names, configure_with_types) };
const struct format csv_by_name_format = { CSV_FORMAT("csv_by_name", csv_by_name_property_names,
                                                      csv_configure_by_name),
                                           .goes_by_name = true };

/*
 * CSV's reader finds the lines, with their header, footer and pieces, and hands them to rows.c. The
 * streams in front of it turn the file into plain lines of UTF-8.
 */
#include "formats/fixed/fixed_format.h"

#include "formats/csv/csv_format.h"
#include "formats/csv/head.h"
#include "formats/encoding.h"
#include "formats/fixed/faults.h"
#include "formats/fixed/lines.h"

/* Each stream reads from the one before, and is NULL if the options have no need of it. */
struct fixed_reader {
    struct reader base;
    struct stream *decoded;
    struct stream *trimmed;
    struct csv_head *head;
    struct stream *checked, *records;
    struct reader *lines;
};

static bool next_piece(struct reader *reader, struct source **piece, struct lade_error *err)
{
    struct reader *lines = ((struct fixed_reader *)reader)->lines;

    return lines->methods->next_piece(lines, piece, err);
}

static void close_reader(struct reader *reader)
{
    struct fixed_reader *self = (struct fixed_reader *)reader;

    reader_close(self->lines);
    stream_close(self->records);
    stream_close(self->checked);
    stream_close(self->head ? &self->head->base : NULL);
    stream_close(self->trimmed);
    stream_close(self->decoded);
    free(self);
}

static bool open_lines(struct fixed_reader *self, const struct fixed_options *options,
                       struct stream *text, const struct cancel *cancel, struct lade_error *err)
{
    if (!encoding_open(options->encoding, text, &self->decoded, err))
        return false;
    self->trimmed = fixed_trim_open(self->decoded ? self->decoded : text);
    if (!csv_head_open(self->trimmed, &self->head, err) ||
        !fixed_check_head(options, self->head->text, self->head->is_whole, err))
        return false;
    text = &self->head->base;
    if (options->record_length) {
        /* After one byte that is not UTF-8, every later record might be shifted. */
        if (!encoding_open(options->encoding ? NULL : "UTF-8", text, &self->checked, err))
            return false;
        self->records =
            fixed_records_open(self->checked ? self->checked : text, options->record_length);
        text = self->records;
    }
    return csv_format.open(&options->lines, text, cancel, &self->lines, err);
}

static bool open_reader(const void *options, struct stream *stream, const struct cancel *cancel,
                        struct reader **out, struct lade_error *err)
{
    static const struct reader_methods methods = { next_piece, close_reader };
    struct fixed_reader *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    if (!open_lines(self, options, stream, cancel, err)) {
        reader_close(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

/* The widths tell the fields, whatever the file holds. */
static bool inspect(const void *configured, struct stream *stream, const struct cancel *cancel,
                    struct arena *arena, struct names *out, struct lade_error *err)
{
    const struct fixed_options *options = configured;

    (void)stream, (void)cancel, (void)err;
    *out = (struct names){ 0 };
    for (size_t i = 1; i <= options->widths.count; i++)
        *LIST_PUSH(arena, out) = arena_printf(arena, "c%zu", i);
    return true;
}

/* Rejects are kept as lines, even if the records had no ends. */
static void frame_file(const void *configured, struct buffer *head)
{
    const struct csv_dialect *lines = &((const struct fixed_options *)configured)->lines;

    for (uint64_t line = 0; line < lines->header_lines; line++) {
        buffer_add_char(head, '#');
        buffer_add(head, lines->delimiter);
    }
}

static void frame_record(const void *configured, struct text raw, struct buffer *before,
                         struct buffer *after)
{
    csv_format.frame_record(&((const struct fixed_options *)configured)->lines, raw, before, after);
}

static bool has_plain_lines(const void *configured, uint64_t *header_lines)
{
    const struct fixed_options *options = configured;

    return csv_format.has_plain_lines(&options->lines, header_lines) && !options->encoding &&
           !options->record_length;
}

const struct format fixed_format = {
    .name = "fixed",
    .suffixes = (const char *const[]){ NULL },
    .property_names = fixed_property_names,
    .has_stated_layout = true,
    .configure = fixed_configure,
    .describe = fixed_describe,
    .open = open_reader,
    .inspect = inspect,
    .frame_file = frame_file,
    .frame_record = frame_record,
    .has_plain_lines = has_plain_lines,
};

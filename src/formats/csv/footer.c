#include "formats/csv/footer.h"

#include "formats/csv/record.h"
#include "formats/heading.h"

#define READ_BYTES (256 * KiB)
#define WATCHED_BYTES (64 * KiB)
#define LINES_PER_CANCEL_CHECK 4096

struct footer {
    struct stream base;
    const struct csv_dialect *dialect;
    struct stream *inner;
    const struct cancel *cancel;
    struct buffer held;
    size_t given, released; /* of those bytes: so many were read, of so many that are no footer */
    bool has_ended;
};

/* The length of the line end that the text ends with, or 0. */
static size_t measure_line_end(const struct csv_dialect *dialect, struct text text)
{
    if (dialect->drops_return && text_ends_with(text, TEXT("\r\n")))
        return 2;
    if (dialect->ends_at_return && text_ends_with(text, TEXT("\r")))
        return 1;
    return text_ends_with(text, dialect->delimiter) ? dialect->delimiter.length : 0;
}

/* The length up to and with the last of either byte, or 0. */
static size_t after_last(struct text text, char byte, char other)
{
    const char *found = memrchr(text.bytes, byte, text.length);
    size_t from = found ? (size_t)(found - text.bytes) + 1 : 0;

    found = other != byte ? memrchr(text.bytes + from, other, text.length - from) : NULL;
    return found ? (size_t)(found - text.bytes) + 1 : from;
}

/* Cuts the last line off the text, and returns it. */
static struct text take_last_line(const struct csv_dialect *dialect, struct text *text)
{
    size_t end = text->length -= measure_line_end(dialect, *text);

    char last = dialect->delimiter.bytes[dialect->delimiter.length - 1];

    do
        text->length = after_last(*text, last, dialect->ends_at_return ? '\r' : last);
    while (text->length && !measure_line_end(dialect, *text) && text->length--);
    return (struct text){ text->bytes + text->length, end - text->length };
}

/* Cuts off the blank lines at the end, of which there may be millions, and the line before them. */
static bool take_last_filled_line(const struct footer *self, struct text *text, struct text *line,
                                  struct lade_error *err)
{
    for (size_t count = 1;; count++) {
        *line = take_last_line(self->dialect, text);
        if (!text->length || !csv_is_blank(self->dialect, *line))
            return true;
        if (count % LINES_PER_CANCEL_CHECK == 0 && !cancel_check(self->cancel, err))
            return false;
    }
}

static bool hold_more(struct footer *self, struct lade_error *err)
{
    const struct csv_dialect *dialect = self->dialect;
    struct buffer *held = &self->held;
    size_t kept = held->length - self->released, wanted = MAX(READ_BYTES, kept / 2), got;

    if (kept > dialect->max_record_bytes + READ_BYTES) {
        error_set(err, ERROR_LIMIT, "the last lines are longer than the limit of %zu bytes",
                  dialect->max_record_bytes);
        return error_hint(err, "To load longer records, raise the property \"max_record_bytes\".");
    }
    if (kept)
        memmove(held->bytes, held->bytes + self->released, kept);
    held->length = kept;
    if (!stream_fill(self->inner, buffer_reserve(held, wanted), wanted, &got, err))
        return false;
    held->length += got;
    self->has_ended = got < wanted;

    struct text rows = buffer_text(held), last;

    /* A line that has not ended may yet turn out blank. */
    if (!self->has_ended)
        take_last_line(dialect, &rows);
    if (!take_last_filled_line(self, &rows, &last, err))
        return false;
    for (int64_t line = 1; line < dialect->footer_lines; line++)
        take_last_line(dialect, &rows);
    self->given = 0;
    self->released = rows.length;
    return true;
}

static bool read_rows(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                      struct lade_error *err)
{
    struct footer *self = (struct footer *)stream;

    while (self->given == self->released && !self->has_ended)
        if (!hold_more(self, err))
            return false;
    *got = MIN(capacity, self->released - self->given);
    memcpy(bytes, self->held.bytes + self->given, *got);
    self->given += *got;
    return true;
}

bool is_word_for_totals(struct text cell)
{
    static const char *words[] = { "total",        "total:",   "totals", "totals:", "grand_total",
                                   "grand_total:", "subtotal", "sum",    "summe",   "gesamt" };
    struct arena arena = { 0 };
    const bool is_total =
        names_find(&(struct names){ words, COUNT(words) }, heading_key(&arena, cell)) != NOT_FOUND;

    arena_free(&arena);
    return is_total;
}

bool error_totals(struct lade_error *err, struct text line)
{
    error_set(err, ERROR_DATA, TOTALS_CAUSE ": \"%s\"", text_preview(line).string);
    return error_hint(err, "The data property \"skip_footer\"=\"1\" passes over it; with "
                           "\"skip_footer\"=\"0\" it is a row.");
}

static bool names_totals(const struct csv_dialect *dialect, struct text line)
{
    struct text cells[8], first = TEXT("");
    struct csv_record record;
    struct arena arena = { 0 };

    if (csv_read_record(dialect, line, true, cells, COUNT(cells), &record) != CSV_ENDED ||
        record.stray_field || record.field_count < 2)
        return false;
    for (size_t i = 0; !first.length && i < MIN(record.field_count, COUNT(cells)); i++)
        if (csv_decode_field(dialect, &cells[i], &arena))
            first = text_trim(cells[i]);

    const bool is_total = is_word_for_totals(first);

    arena_free(&arena);
    return is_total;
}

static bool check_last_line(const struct footer *self, struct lade_error *err)
{
    struct text tail = buffer_text(&self->held), line;

    if (!take_last_filled_line(self, &tail, &line, err))
        return false;
    return !names_totals(self->dialect, line) || error_totals(err, line);
}

/* Passes all on at once, and keeps a copy of the latest bytes. */
static bool read_and_watch(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                           struct lade_error *err)
{
    struct footer *self = (struct footer *)stream;
    struct buffer *held = &self->held;

    if (!self->inner->methods->read(self->inner, bytes, capacity, got, err))
        return false;
    if (!*got)
        return !held->length || check_last_line(self, err);

    size_t fresh = MIN(*got, WATCHED_BYTES), kept = MIN(held->length, WATCHED_BYTES - fresh);

    if (kept)
        memmove(held->bytes, held->bytes + held->length - kept, kept);
    held->length = kept;
    buffer_add(held, (struct text){ (char *)bytes + *got - fresh, fresh });
    return true;
}

static void close_footer(struct stream *stream)
{
    buffer_free(&((struct footer *)stream)->held);
    free(stream);
}

struct stream *csv_footer_open(const struct csv_dialect *dialect, struct stream *stream,
                               const struct cancel *cancel)
{
    static const struct stream_methods cutting = { .read = read_rows, .close = close_footer },
                                       watching = { .read = read_and_watch, .close = close_footer };

    if (dialect->footer_lines == 0)
        return NULL;

    struct footer *self = memory_new(sizeof *self);

    self->base.methods = dialect->footer_lines == FOOTER_UNSTATED ? &watching : &cutting;
    self->dialect = dialect;
    self->inner = stream;
    self->cancel = cancel;
    return &self->base;
}

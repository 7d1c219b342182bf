#include "cli/results.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>
#include <wchar.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/utf8.h"
#include "cli/signals.h"
#include "types/delimited.h"

/* Output is held back this long. A table takes its column widths from what is held. */
#define HELD_BYTES MiB
/* How long a reader has, after a signal, to take what is being written. */
#define GRACE_MICROS (500 * MICROS_PER_MILLI)
#define WIDEST_PADDING 120
#define STARS "***************************"

struct results {
    struct sink base;
    enum output_format format;
    const struct fields *columns;
    const struct zone *zone;
    bool is_record;
    struct buffer out, cell;
    uint64_t rows;
    struct delimited csv;
    /* Of a table. Until it is laid out, `held` has its cells, each ended by a NUL. */
    struct buffer held;
    size_t *widths;
    bool is_laid_out;
};

/* In parts that a pipe with room takes without blocking, so that a signal is seen. */
bool print_buffer(struct buffer *buffer, struct lade_error *err)
{
    struct text rest = buffer_text(buffer);
    struct grace grace;
    const struct cancel *cancel = grace_start(&grace, &interruption, GRACE_MICROS);

    buffer->length = 0;
    if (fflush(stdout) != 0)
        return error_errno(err, "cannot write to standard output");
    while (rest.length) {
        const struct text part = text_slice(rest, 0, MIN(rest.length, PIPE_BUF));

        if (!cancel_check(cancel, err))
            return false;
        if (poll(&(struct pollfd){ STDOUT_FILENO, .events = POLLOUT }, 1, CANCEL_POLL_MILLIS) <= 0)
            continue;
        if (!write_fully(STDOUT_FILENO, part))
            return error_errno(err, "cannot write to standard output");
        rest = text_slice(rest, part.length, rest.length);
    }
    return true;
}

void buffer_add_visible(struct buffer *out, struct text text, bool keep_lines)
{
    for (size_t at = 0, length; at < text.length; at += MAX(length, 1)) {
        uint32_t code;

        length = utf8_decode(text_slice(text, at, text.length), &code);
        struct text character = text_slice(text, at, at + MAX(length, 1));

        if (length && (!is_control(code) || (keep_lines && code == '\n')))
            buffer_add(out, character);
        else
            buffer_add_string(out, text_preview(character).string);
    }
}

/* Of the first line, in a terminal's cells. */
static size_t width_of(struct text text)
{
    size_t width = 0, length;
    uint32_t code;

    for (; (length = utf8_decode(text, &code)) && code != '\n';
         text = text_slice(text, length, text.length)) {
        int cells = wcwidth((wchar_t)code);

        width += cells < 0 ? 1 : (size_t)cells;
    }
    return width;
}

static void draw_rule(struct results *self)
{
    for (size_t i = 0; i < self->columns->count; i++) {
        buffer_add_char(&self->out, '+');
        for (size_t dash = 0; dash < self->widths[i] + 2; dash++)
            buffer_add_char(&self->out, '-');
    }
    buffer_add_string(&self->out, "+\n");
}

/* Draws one row of held cells, and returns where the next starts. */
static const char *draw_row(struct results *self, const char *cell, bool is_heading)
{
    for (size_t i = 0; i < self->columns->count; i++, cell += strlen(cell) + 1) {
        int padding = (int)(self->widths[i] - MIN(self->widths[i], width_of(text_of(cell))));
        bool to_the_right = !is_heading && type_is_numeric(self->columns->items[i].type);

        buffer_printf(&self->out, "| %*s%s%*s ", to_the_right ? padding : 0, "", cell,
                      to_the_right ? 0 : padding, "");
    }
    buffer_add_string(&self->out, "|\n");
    return cell;
}

static void draw_held_rows(struct results *self)
{
    const char *cell = buffer_string(&self->held), *end = cell + self->held.length;

    if (!self->is_laid_out) {
        self->is_laid_out = true;
        draw_rule(self);
        cell = draw_row(self, cell, true);
        draw_rule(self);
    }
    while (cell < end)
        cell = draw_row(self, cell, false);
    self->held.length = 0;
}

static void hold_cell(struct results *self, size_t column, struct text text)
{
    size_t start = self->held.length;

    /* In the last column line breaks disturb little, and SHOW CREATE TABLE needs them. */
    buffer_add_visible(&self->held, text, column + 1 == self->columns->count);
    if (!self->is_laid_out) {
        size_t width = width_of(text_slice(buffer_text(&self->held), start, self->held.length));

        self->widths[column] = MAX(self->widths[column], MIN(width, WIDEST_PADDING));
    }
    buffer_add_char(&self->held, '\0');
}

static void add_line(struct results *self, size_t column, struct text text)
{
    struct text name = text_of(self->columns->items[column].name);
    size_t widest = 0;

    for (size_t i = 0; i < self->columns->count; i++)
        widest = MAX(widest, width_of(text_of(self->columns->items[i].name)));
    if (column == 0 && !self->is_record)
        buffer_printf(&self->out, STARS " %" PRIu64 ". row " STARS "\n", self->rows + 1);
    buffer_printf(&self->out, "%*s", (int)(widest - width_of(name)), "");
    buffer_add_visible(&self->out, name, false);
    buffer_add_string(&self->out, ": ");
    buffer_add_visible(&self->out, text.bytes ? text : TEXT("NULL"), true);
    buffer_add_char(&self->out, '\n');
}

static void add_member(struct results *self, size_t column, struct text text)
{
    const struct field *field = &self->columns->items[column];

    buffer_add_char(&self->out, column ? ',' : '{');
    buffer_add_json(&self->out, text_of(field->name));
    buffer_add_char(&self->out, ':');
    if (text.bytes && !type_is_numeric(field->type))
        buffer_add_json(&self->out, text);
    else
        buffer_add(&self->out, text.bytes ? text : TEXT("null"));
    buffer_add_string(&self->out, column + 1 == self->columns->count ? "}\n" : "");
}

/* NULL has no bytes. */
static void add_cell(struct results *self, size_t column, struct text text)
{
    if (self->format == FORMAT_VERTICAL || (self->format == FORMAT_JSON && self->is_record)) {
        (self->format == FORMAT_JSON ? add_member : add_line)(self, column, text);
        return;
    }
    if (self->format == FORMAT_TABLE) {
        hold_cell(self, column, text.bytes ? text : TEXT("NULL"));
        return;
    }
    bool is_last = column + 1 == self->columns->count;

    if (self->format == FORMAT_CSV) {
        if (text.bytes)
            delimited_add_field(&self->out, &self->csv, text);
        buffer_add_char(&self->out, is_last ? '\n' : ',');
        return;
    }
    if (column == 0)
        buffer_add_string(&self->out, self->rows ? ",[" : "[");
    if (text.bytes)
        buffer_add_json(&self->out, text);
    else
        buffer_add_string(&self->out, "null");
    buffer_add_char(&self->out, is_last ? ']' : ',');
}

static bool write_results(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct results *self = (struct results *)sink;

    for (size_t row = 0; row < batch->rows; row++, self->rows++) {
        for (size_t i = 0; i < self->columns->count; i++) {
            struct value value = column_get(&batch->columns[i], row);

            self->cell.length = 0;
            value_print_in(&self->cell, self->zone, batch->columns[i].type, &value);
            add_cell(self, i, value.valid ? buffer_text(&self->cell) : (struct text){ 0 });
        }
        if (self->held.length > HELD_BYTES)
            draw_held_rows(self);
        if (self->out.length > HELD_BYTES && !print_buffer(&self->out, err))
            return false;
    }
    return true;
}

static bool finish_results(struct sink *sink, struct lade_error *err)
{
    struct results *self = (struct results *)sink;

    if (self->format == FORMAT_TABLE) {
        draw_held_rows(self);
        if (self->rows)
            draw_rule(self);
    } else if (self->format == FORMAT_JSON && !self->is_record) {
        buffer_add_string(&self->out, "]}\n");
    }
    return print_buffer(&self->out, err);
}

static void close_results(struct sink *sink)
{
    struct results *self = (struct results *)sink;

    buffer_free(&self->out);
    buffer_free(&self->cell);
    buffer_free(&self->held);
    free(self->widths);
    free(self);
}

static void add_headings(struct results *self, const char *title)
{
    if (self->format == FORMAT_JSON && title)
        buffer_printf(&self->out, "{\"title\":\"%s\",\"columns\":", title);
    else if (self->format == FORMAT_JSON)
        buffer_add_string(&self->out, "{\"columns\":");
    else if (self->format == FORMAT_TABLE && title)
        buffer_printf(&self->out, "\n%c%s\n", toupper(*title), title + 1);
    for (size_t i = 0; i < self->columns->count; i++)
        add_cell(self, i, text_of(self->columns->items[i].name));
    if (self->format == FORMAT_JSON)
        buffer_add_string(&self->out, ",\"rows\":[");
}

struct sink *results_open(enum output_format format, const struct result *result)
{
    const struct fields *columns = result->columns;
    static const struct sink_methods methods = { .write = write_results,
                                                 .finish = finish_results,
                                                 .close = close_results };
    struct results *self = memory_new(sizeof *self);

    *self =
        (struct results){ .base = { &methods },
                          .format = format == FORMAT_TABLE && result->is_record ? FORMAT_VERTICAL
                                                                                : format,
                          .is_record = result->is_record,
                          .columns = columns,
                          .zone = result->zone,
                          .widths = memory_new(columns->count * sizeof(size_t)) };
    self->csv = delimited_style(TEXT(","), TEXT("\n"), '"', columns->count);
    self->csv.encloses_empty = true; /* NULL is the empty field */
    if (format == FORMAT_CSV || (format != FORMAT_VERTICAL && !result->is_record))
        add_headings(self, result->title);
    return &self->base;
}

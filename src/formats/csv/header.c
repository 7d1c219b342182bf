#include "formats/csv/header.h"

#include <inttypes.h>

#include "formats/csv/record.h"

/* Titles and notes above a header are seldom taller. */
#define LINES_REVIEWED 10

/* The index of the field that the cell names, or NOT_FOUND. */
static size_t find_field(const struct csv_dialect *dialect, struct text cell)
{
    cell = text_trim(cell);
    if (cell.length > 2 && cell.bytes[0] == cell.bytes[cell.length - 1] &&
        (cell.bytes[0] == '"' || cell.bytes[0] == dialect->enclose))
        cell = text_slice(cell, 1, cell.length - 1);
    for (size_t i = 0; i < dialect->fields.count; i++)
        if (text_is(cell, dialect->fields.items[i].name))
            return i;
    return NOT_FOUND;
}

static void review_order(const struct csv_dialect *dialect, const struct text *cells,
                         struct buffer *warning)
{
    for (size_t i = 0; i < dialect->fields.count && !warning->length; i++) {
        const char *name = dialect->fields.items[i].name;
        size_t named = find_field(dialect, cells[i]);

        if (named != NOT_FOUND && !text_is(text_of(name), dialect->fields.items[named].name))
            buffer_printf(warning,
                          "the header calls field %zu \"%s\", but it is read as \"%s\", since "
                          "fields go by position; list the columns in the file's order, or use "
                          "FORMAT AS \"csv_by_name\"",
                          i + 1, dialect->fields.items[named].name, name);
    }
}

static void review_row(const struct csv_dialect *dialect, const struct text *cells, uint64_t line,
                       struct buffer *warning)
{
    for (size_t i = 0; i < dialect->fields.count; i++)
        if (find_field(dialect, cells[i]) == NOT_FOUND)
            return;
    buffer_printf(warning,
                  "line %" PRIu64 " looks like a header, but is read as a row; FORMAT AS \"csv\" "
                  "with the property \"skip_lines\"=\"%" PRIu64 "\" starts after it",
                  line, line);
}

void csv_review_header(const struct csv_dialect *dialect, struct text head, bool is_final,
                       struct buffer *warning)
{
    size_t width = dialect->fields.count;
    struct text *cells = memory_new((width + 1) * sizeof *cells);
    struct csv_record record;
    uint64_t skipped = 0;

    for (uint64_t line = 1; line <= LINES_REVIEWED && head.length && !warning->length; line++) {
        if (csv_read_record(dialect, head, is_final, cells, width, &record) != CSV_ENDED)
            break;
        if (record.field_count == width && skipped < dialect->header_lines)
            review_order(dialect, cells, warning);
        else if (record.field_count == width)
            review_row(dialect, cells, line, warning);
        skipped += record.raw.length || !dialect->header_has_names;
        head = text_slice(head, record.length, head.length);
    }
    free(cells);
}

#include "formats/csv/guess.h"

#include <inttypes.h>

#include "formats/csv/faults.h"
#include "formats/csv/match.h"
#include "types/cast.h"

#define SAMPLED_RECORDS 200

struct record_shape {
    size_t start;
    uint64_t line;
    size_t width, filled;
    size_t extent; /* up to its last cell that is filled */
    bool is_comment, has_values, precedes_gap;
};

/* The records that are not blank, as one separator splits them. */
struct sample {
    struct csv_header cursor;
    struct record_shape records[SAMPLED_RECORDS];
    size_t count;
    size_t header, rows; /* the header's index, and how many records from it on are as wide */
};

/* A number or a date, which columns are seldom called, unless it is a year. */
static bool is_value(struct text cell, struct arena *arena)
{
    struct value date;

    return (cell.length != 4 ||
            !(text_starts_with(cell, TEXT("19")) || text_starts_with(cell, TEXT("20")))) &&
           (number_styles_of(cell, arena) || !value_parse(&(struct cast_context){ .arena = arena },
                                                          cell, type_of(TYPE_DATE), &date));
}

static struct record_shape shape_of(const struct csv_header *line, struct arena *arena)
{
    struct record_shape shape = { line->start, line->line, line->keys.count,
                                  .is_comment = line->keys.items[0][0] == '#' };

    for (size_t i = 0; i < line->keys.count; i++) {
        if (*line->keys.items[i]) {
            shape.filled++;
            shape.extent = i + 1;
            shape.has_values = shape.has_values || is_value(text_of(line->keys.items[i]), arena);
        }
    }
    return shape;
}

static void take_sample(const struct csv_head *head, struct sample *sample)
{
    struct csv_header *line = &sample->cursor;

    while (sample->count < SAMPLED_RECORDS && csv_header_is_within(head, line)) {
        struct arena scratch = { 0 };
        bool is_record = csv_header_read(head, line, &scratch);

        if (is_record && !csv_is_blank(&line->dialect, line->record.raw))
            sample->records[sample->count++] = shape_of(line, &scratch);
        else if (is_record && sample->count)
            sample->records[sample->count - 1].precedes_gap = true;
        for (uint64_t lines = is_record ? line->record.breaks + 1 : 1; lines--;)
            csv_header_advance(head, line);
        arena_free(&scratch);
    }
}

static size_t count_as_wide(const struct sample *sample, size_t first)
{
    size_t count = 0;

    for (size_t i = first; i < sample->count; i++)
        count += sample->records[i].width == sample->records[first].width;
    return count;
}

/* How many columns the table has: as far as the records of the commonest width are filled. */
static size_t measure_table(const struct sample *sample)
{
    size_t width = 1, most = 0, extent = 0;

    for (size_t i = 0; i < sample->count; i++) {
        size_t count = sample->records[i].width > 1 ? count_as_wide(sample, i) : 0;

        if (count > most || (count == most && sample->records[i].width > width)) {
            width = sample->records[i].width;
            most = count;
        }
    }
    for (size_t i = 0; i < sample->count; i++)
        if (sample->records[i].width == width)
            extent = MAX(extent, sample->records[i].extent);
    return extent;
}

/* Titles, and names for groups of columns, leave much of their line empty. */
static size_t find_full_record(const struct sample *sample, size_t from, size_t columns)
{
    const struct record_shape *records = sample->records;

    while (from < sample->count &&
           (records[from].width < columns || 2 * records[from].filled <= columns ||
            (records[from].is_comment && (columns == 1 || records[from].filled < columns))))
        from++;
    return from;
}

static void locate_header(struct sample *sample, bool is_first)
{
    size_t header = is_first ? 0 : find_full_record(sample, 0, measure_table(sample));

    if (header == sample->count || sample->records[header].width < 2)
        return;

    size_t rows = count_as_wide(sample, header);

    /* In a single column, one value with a comma in it is no header. */
    if (header == 0 || (rows > 1 && 2 * rows > sample->count - header)) {
        sample->header = header;
        sample->rows = rows;
    }
}

static bool fits_better(const struct sample *a, const struct sample *b)
{
    return a->rows > b->rows || (a->rows && a->rows == b->rows &&
                                 a->records[a->header].width > b->records[b->header].width);
}

static bool check_certain(const struct sample *sample, struct lade_error *err)
{
    const struct record_shape *header = &sample->records[sample->header], *next = header + 1;

    if (header->has_values) {
        error_set(err, ERROR_DATA, "the file seems to have no header, as this line holds values");
        error_hint(err,
                   "If it is the header, add the property \"skip_lines\"=\"%" PRIu64 "\". If "
                   "there is none, add \"format\"=\"csv\" and a \"column_separator\".",
                   header->line - 1);
    } else if (header->precedes_gap && sample->header + 2 < sample->count && !next->precedes_gap &&
               !next->has_values && next->filled >= header->filled) {
        error_set(err, ERROR_DATA, "this line may be the header, or a title above line %" PRIu64,
                  next->line);
        error_hint(err,
                   "Add the property \"skip_lines\"=\"%" PRIu64 "\" if it is the header, and "
                   "\"skip_lines\"=\"%" PRIu64 "\" if not.",
                   header->line - 1, next->line - 1);
    } else {
        return true;
    }
    return error_add_place(err, "line %" PRIu64, header->line);
}

bool csv_guess_header(const struct csv_head *head, const struct csv_dialect *dialect,
                      struct arena *arena, struct csv_header *out, struct lade_error *err)
{
    bool is_first = dialect->naming.has_skip_lines;
    struct sample best = { 0 };

    for (size_t i = 0; i < csv_separator_count(dialect); i++) {
        struct sample sample = { .cursor = csv_header_start(head, dialect, i) };

        take_sample(head, &sample);
        locate_header(&sample, is_first);
        if (i == 0 || fits_better(&sample, &best))
            best = sample;
    }
    if (!best.rows && !is_first)
        best.header = find_full_record(&best, 0, 1);
    if (best.header == best.count) {
        if (!csv_head_check_text(head, dialect, err))
            return false;
        error_set(err, ERROR_DATA, "no line at the start of the file can be its header");
        return error_hint(err, "Look for an unclosed quote, or a line longer than 1 MiB. If it is "
                               "JSON, add the property \"format\"=\"json\".");
    }
    *out = best.cursor;
    out->start = best.records[best.header].start;
    out->line = best.records[best.header].line;
    csv_header_read(head, out, arena);
    return csv_check_text(dialect, text_slice(head->text, 0, out->start + out->record.length),
                          err) &&
           csv_check_header(out, err) && (is_first || check_certain(&best, err));
}

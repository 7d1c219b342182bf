#include "formats/csv/widths.h"

#include "base/limits.h"

/* Several rows are all as wide, and none looks like prose or a number with a comma in it. */
static bool are_all_wider(const struct csv_sample *sample, size_t header)
{
    const struct csv_dialect *dialect = &sample->cursor.dialect;
    bool is_spaced = dialect->merges_separators ||
                     csv_has_spaced_separator(dialect, sample->records[header].raw);

    if (sample->records[header].width == 1 && text_equal(dialect->separator, TEXT(",")) &&
        sample->records[header].raw.bytes[0] != dialect->enclose)
        return false;
    for (size_t i = header + 1; i < sample->count; i++) {
        const struct sampled_record *row = &sample->records[i];

        if (row->width != sample->width ||
            (!is_spaced && !memchr(row->raw.bytes, dialect->enclose, row->raw.length) &&
             csv_has_spaced_separator(dialect, row->raw)))
            return false;
    }
    return sample->count > header + 2;
}

static bool starts_with_row_names(const struct csv_sample *sample, size_t header)
{
    for (size_t i = header + 1; i < sample->count; i++) {
        if (sample->records[i].cells[0].kind == CELL_EMPTY)
            return false;
        for (size_t j = header + 1; j < i; j++)
            if (text_equal(sample->records[i].cells[0].text, sample->records[j].cells[0].text))
                return false;
    }
    return true;
}

static void widen_header(const struct csv_sample *sample, size_t header, struct csv_naming *naming)
{
    size_t names = sample->records[header].width;

    if (naming->has_row_names || naming->unnamed_fields || sample->width <= names ||
        2 * sample->rows < sample->count - header)
        return;
    if (sample->extent > names && !are_all_wider(sample, header))
        return;
    naming->has_row_names = sample->extent > names && sample->width == names + 1 &&
                            starts_with_row_names(sample, header);
    naming->unnamed_fields = (int64_t)(sample->width - names - naming->has_row_names);
}

/* A row that lacks a field in its middle mostly has words under numbers, or the reverse. */
static bool is_shifted(const struct csv_dialect *dialect, const struct text *fields, size_t count,
                       const enum cell_kind *kinds, struct arena *arena)
{
    for (size_t i = 1; i < count; i++) {
        enum cell_kind kind = csv_sample_cell(dialect, fields[i], arena).kind;

        if (kind >= CELL_NUMBER && kinds[i] != CELL_EMPTY && kind != kinds[i])
            return true;
    }
    return false;
}

/* The kinds that the whole rows have. */
static enum cell_kind *list_kinds(const struct csv_sample *sample, size_t from, size_t width,
                                  struct arena *arena)
{
    enum cell_kind *kinds = ARENA_ARRAY(arena, enum cell_kind, width);
    struct csv_sample whole = { .records =
                                    ARENA_ARRAY(arena, struct sampled_record, sample->count) };

    for (size_t i = from; i < sample->count; i++)
        if (sample->records[i].width == width)
            whole.records[whole.count++] = sample->records[i];
    for (size_t i = 0; i < width; i++)
        kinds[i] = csv_sample_kind(&whole, 0, i);
    return kinds;
}

static void count_short_row(struct csv_shape *shape, size_t width, uint64_t line)
{
    if (!shape->short_rows.count++) {
        shape->short_rows.line = line;
        shape->short_rows.width = width;
    }
    shape->short_rows.width = MIN(shape->short_rows.width, width);
    shape->short_rows.at_end++;
}

/*
 * A long row cannot hide a separator that was not quoted if its last field is still a number or a
 * date. Below a header, what follows must also be blank, as 1,204 may be one number.
 */
static bool is_plainly_longer(const struct csv_dialect *dialect, const struct text *fields,
                              size_t count, size_t width, const enum cell_kind *kinds,
                              struct arena *arena)
{
    enum cell_kind last = csv_sample_cell(dialect, fields[width - 1], arena).kind;

    if ((last != CELL_NUMBER && last != CELL_FIGURES) || last != kinds[width - 1] ||
        is_shifted(dialect, fields, width, kinds, arena))
        return false;
    for (size_t i = width; i < count; i++) {
        enum cell_kind kind = csv_sample_cell(dialect, fields[i], arena).kind;

        if (kind != CELL_EMPTY && (!dialect->naming.lacks_header || kind == CELL_NUMBER))
            return false;
    }
    return true;
}

/* Returns the width of the longest row, if all that are too long are plainly so; else 0. */
static size_t scan_rows(const struct csv_head *head, const struct csv_sample *sample, size_t from,
                        struct csv_shape *shape)
{
    const struct csv_dialect *dialect = &shape->first.dialect;
    struct arena scratch = { 0 };
    const enum cell_kind *kinds = list_kinds(sample, from, shape->width, &scratch);
    struct text *fields = ARENA_ARRAY(&scratch, struct text, MAX_COLUMNS);
    struct text rest = text_slice(head->text, sample->records[from].start, head->text.length);
    uint64_t line = sample->records[from].line;
    struct csv_record record;
    bool may_pad = true, may_widen = true, starts_like_a_row = false;
    size_t longest = 0, whole_rows = 0;

    while (rest.length &&
           csv_read_record(dialect, rest, head->is_whole, fields, MAX_COLUMNS, &record) ==
               CSV_ENDED &&
           !record.stray_field) {
        size_t width = MIN(record.field_count, shape->width);

        for (size_t i = shape->extent; i < width; i++)
            if (!csv_is_blank(dialect, fields[i]))
                shape->extent = i + 1;
        if (record.field_count > shape->width && !csv_is_blank(dialect, record.raw)) {
            longest = MAX(longest, record.field_count);
            may_widen =
                may_widen && longest <= MAX_COLUMNS &&
                is_plainly_longer(dialect, fields, record.field_count, width, kinds, &scratch);
        }
        if (width < shape->width && !csv_is_blank(dialect, record.raw)) {
            /* A last line that is short and has no end is what a cut file looks like. */
            may_pad = may_pad && (record.is_delimited || shape->short_rows.count) &&
                      !is_shifted(dialect, fields, width, kinds, &scratch);
            starts_like_a_row |= (kinds[0] == CELL_NUMBER || kinds[0] == CELL_FIGURES) &&
                                 csv_sample_cell(dialect, fields[0], &scratch).kind == kinds[0];
            count_short_row(shape, width, line);
        } else if (!csv_is_blank(dialect, record.raw)) {
            shape->short_rows.at_end = 0;
            whole_rows++;
        }
        rest = text_slice(rest, record.length, rest.length);
        line += record.breaks + 1;
    }
    shape->short_rows.may_be_footer = head->is_whole && whole_rows && !starts_like_a_row &&
                                      shape->short_rows.at_end == shape->short_rows.count;
    if (!may_pad)
        memset(&shape->short_rows, 0, sizeof shape->short_rows);
    arena_free(&scratch);
    return may_widen ? longest : 0;
}

void csv_measure_rows(const struct csv_head *head, const struct csv_sample *sample, size_t first,
                      struct csv_shape *shape)
{
    struct csv_naming *naming = &shape->first.dialect.naming;
    const struct sampled_record *line = &sample->records[first];
    size_t from = first + !naming->lacks_header;

    if (naming->lacks_header) {
        shape->width = 2 * sample->rows > sample->count - first ? MAX(line->width, sample->width)
                                                                : line->width;
        /* Only one separator at the end of each row makes no column. */
        shape->extent = MAX(shape->width - 1, 1);
    } else {
        widen_header(sample, first, naming);
        shape->width = line->width + naming->has_row_names;
        shape->extent = line->extent + naming->has_row_names;
    }
    shape->width = MIN(shape->width + (size_t)naming->unnamed_fields, MAX_COLUMNS);

    size_t longest = from < sample->count ? scan_rows(head, sample, from, shape) : 0;

    if (!longest)
        return;
    if (!naming->lacks_header)
        naming->unnamed_fields += (int64_t)(longest - shape->width);
    shape->width = longest;
    memset(&shape->short_rows, 0, sizeof shape->short_rows);
    scan_rows(head, sample, from, shape);
}

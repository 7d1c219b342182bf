#include "formats/csv/layout.h"

#include <inttypes.h>

#include "formats/column_properties.h"
#include "formats/csv/match.h"
#include "formats/csv/preamble.h"

static bool review_extras(const struct csv_layout *layout, const struct csv_header *header,
                          struct buffer *warning, struct lade_error *err)
{
    enum extra_columns rule = layout->asked->naming.extra;
    struct buffer names = { 0 };
    size_t count = csv_list_unpicked(header, layout->picks, &names);

    if (count && rule == EXTRA_FAIL) {
        extra_columns_refuse("the header", "column", buffer_string(&names), count, err);
        error_add_place(err, "line %" PRIu64, header->line);
    } else if (count && rule != EXTRA_IGNORE) {
        extra_columns_warn(warning, "column", buffer_string(&names), count);
    }
    buffer_free(&names);
    return !count || rule != EXTRA_FAIL;
}

static void review_preamble(const struct csv_head *head, const struct csv_header *header,
                            struct buffer *warning)
{
    uint64_t row = csv_preamble_find_row(head, header);

    if (row)
        buffer_printf(warning,
                      "%sline %" PRIu64 " looks like a row, but is not loaded, as it stands above "
                      "the header on line %" PRIu64,
                      warning->length ? "\n" : "", row, header->line);
}

static void adopt_header(struct csv_layout *layout, const struct csv_header *header)
{
    struct csv_dialect *dialect = &layout->dialect;

    dialect->separator = header->dialect.separator;
    /* A file that puts a space after each separator does so in its header too. */
    dialect->trims_spaces |=
        !dialect->naming.has_trim && csv_has_spaced_separator(dialect, header->record.raw);
    dialect->fields = (struct fields){ 0 };
    for (size_t i = 0; i < header->keys.count; i++) {
        *LIST_PUSH(&layout->arena, &dialect->fields) =
            (struct field){ header->keys.items[i], type_of(TYPE_STRING) };
    }
    layout->named_cells =
        dialect->naming.extra == EXTRA_IGNORE ? header->keys.count : header->named;
    for (size_t i = 0; i < layout->asked->fields.count; i++)
        if (layout->picks[i] != NOT_FOUND)
            layout->named_cells = MAX(layout->named_cells, layout->picks[i] + 1);
}

static bool start_without_header(struct csv_layout *layout, struct csv_head *head,
                                 struct lade_error *err)
{
    struct csv_header row = csv_header_start(head, layout->asked, 0);

    if (csv_header_read_first_row(head, &row, &layout->arena) && !csv_check_header(&row, err))
        return false;
    for (size_t i = 0; i < layout->asked->fields.count; i++)
        layout->picks[i] = i;
    /* A row cannot tell whether its spaces are padding. */
    layout->dialect.naming.has_trim = true;
    adopt_header(layout, &row);
    layout->lines_above = row.line - 1;
    head->offset = row.start;
    return true;
}

bool csv_layout_open(const struct csv_dialect *asked, struct csv_head *head, struct reader *reader,
                     struct csv_layout **out, struct lade_error *err)
{
    struct csv_layout *layout = *out = memory_new(sizeof *layout);
    struct csv_header header;

    atomic_init(&layout->holders, 1);
    layout->asked = asked;
    layout->dialect = *asked;
    layout->dialect.header_lines = 0;
    layout->picks = ARENA_ARRAY(&layout->arena, size_t, asked->fields.count);
    for (uint64_t line = 0; line < asked->header_lines && line < head->text.length; line++)
        buffer_add(&reader->head, asked->delimiter);
    if (asked->naming.lacks_header)
        return start_without_header(layout, head, err);
    if (!csv_match_header(head, asked, &layout->arena, &header, layout->picks, err))
        return false;
    adopt_header(layout, &header);
    layout->header = arena_text(&layout->arena, header.record.raw);
    layout->lines_above = header.line + header.record.breaks;
    head->offset = header.start + header.record.length;
    buffer_add(&reader->head, layout->header);
    buffer_add(&reader->head, asked->delimiter);
    if (!review_extras(layout, &header, &reader->warning, err))
        return false;
    review_preamble(head, &header, &reader->warning);
    return true;
}

static void reject_row(struct batch *batch, size_t row, bool *keep, struct reject reject)
{
    reject.origin = batch->origins[row];
    if (keep[row])
        *LIST_PUSH(&batch->arena, &batch->rejects) = reject;
    keep[row] = false;
}

/* A line of nothing but spaces is never a row. */
static bool keeps_blank_row(const struct csv_dialect *dialect, struct text raw)
{
    return dialect->naming.keeps_blank_rows &&
           (text_trim(raw).length || memchr(raw.bytes, '\t', raw.length));
}

static void filter_records(const struct csv_layout *layout, struct batch *batch, bool *keep)
{
    const struct csv_dialect *dialect = &layout->dialect;

    for (size_t row = 0; row < batch->rows; row++) {
        struct text raw = batch->origins[row].raw;
        char first = raw.bytes[0];

        keep[row] =
            !((first <= ' ' || first == dialect->enclose || first == dialect->separator.bytes[0]) &&
              csv_is_blank(dialect, raw) && !keeps_blank_row(dialect, raw));
        if (text_equal(raw, layout->header) && dialect->fields.count > 1)
            reject_row(batch, row, keep,
                       (struct reject){ .reason = "the line repeats the header",
                                        .hint = "If files were joined, load them as they were." });
    }
}

static void filter_unnamed(const struct column *cells, struct batch *batch, bool *keep)
{
    for (size_t row = 0; row < batch->rows; row++)
        if (text_trim(cells->texts[row]).length)
            reject_row(
                batch, row, keep,
                (struct reject){
                    .value = cells->texts[row],
                    .reason = "a value stands to the right of the header's last name",
                    .hint = "Name its column, or add the property \"extra_columns\"=\"ignore\"." });
}

/* Those who part fields with semicolons mostly do so because their comma is the decimal mark. */
static bool doubts_points(const struct csv_layout *layout, size_t field)
{
    const struct csv_naming *naming = &layout->dialect.naming;
    const struct field_use *use = naming->uses ? &naming->uses[field] : NULL;

    /* A field that feeds no column of its own may be a number to SET. */
    return use && (!use->type || type_is_numeric(use->type)) && !naming->has_decimal_mark[field] &&
           text_equal(layout->dialect.separator, TEXT(";"));
}

static void filter_points(const char *name, const struct column *cells, struct batch *batch,
                          bool *keep)
{
    for (size_t row = 0; row < batch->rows; row++) {
        struct text value = text_trim(cells->texts[row]);

        if (point_may_part_thousands(value))
            reject_row(batch, row, keep,
                       (struct reject){
                           .column = name,
                           .value = value,
                           .reason = arena_printf(&batch->arena,
                                                  "value \"%.*s\" of column \"%s\" reads two ways",
                                                  TEXT_ARG(value), name),
                           .hint = column_hint_for_mark(&batch->arena, name, '.') });
    }
}

void csv_layout_apply(const struct csv_layout *layout, struct batch *batch)
{
    const struct fields *fields = &layout->asked->fields;
    const struct column *cells = batch->columns;
    bool *keep = arena_alloc(&batch->arena, batch->rows);

    filter_records(layout, batch, keep);
    for (size_t cell = layout->named_cells; cell < batch->column_count; cell++)
        filter_unnamed(&cells[cell], batch, keep);
    batch->columns = ARENA_ARRAY(&batch->arena, struct column, fields->count);
    batch->column_count = fields->count;
    for (size_t i = 0; i < fields->count; i++) {
        batch->columns[i] = layout->picks[i] != NOT_FOUND
                                ? cells[layout->picks[i]]
                                : column_repeat(&batch->arena, type_of(TYPE_STRING),
                                                &(struct value){ 0 }, batch->rows);
        if (doubts_points(layout, i))
            filter_points(fields->items[i].name, &batch->columns[i], batch, keep);
    }
    batch_keep(batch, keep);
}

struct csv_layout *csv_layout_hold(struct csv_layout *layout)
{
    if (layout)
        atomic_fetch_add(&layout->holders, 1);
    return layout;
}

void csv_layout_release(struct csv_layout *layout)
{
    if (!layout || atomic_fetch_sub(&layout->holders, 1) > 1)
        return;
    arena_free(&layout->arena);
    free(layout);
}

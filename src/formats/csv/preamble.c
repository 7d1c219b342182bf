#include "formats/csv/preamble.h"

struct text csv_preamble_start(const struct csv_head *head, const struct csv_dialect *dialect,
                               const struct csv_header *first)
{
    struct csv_header line = csv_header_start(head, dialect, 0);

    while (line.start < first->start) {
        size_t start = line.start;

        csv_header_advance(head, &line);

        struct text text = text_trim(text_slice(head->text, start, line.start));

        if (!csv_is_blank(&first->dialect, text))
            return text;
    }
    return TEXT("");
}

/* Unlike a value such as #ff0000, it has no word joined to its mark. */
static bool is_remark(const struct sampled_record *line)
{
    const struct text text = line->cells[0].text;

    return line->is_comment && (text.length == 1 || is_one_of(text.bytes[1], " \t#"));
}

/* Whether no value is of another kind than its column has from record `from` on. */
static bool suits_columns(const struct sampled_record *line, const struct csv_sample *rows,
                          size_t from)
{
    for (size_t i = 0; i < line->width; i++) {
        enum cell_kind kind = csv_sample_kind(rows, from, i);

        if (line->cells[i].kind >= CELL_NUMBER && kind != CELL_EMPTY && kind != line->cells[i].kind)
            return false;
    }
    return true;
}

static bool is_lone_title(const struct sampled_record *line)
{
    return line->filled == 1 && line->cells[line->extent - 1].kind == CELL_WORDS;
}

uint64_t csv_preamble_find_row(const struct csv_head *head, const struct csv_header *header)
{
    struct csv_dialect dialect = header->dialect;
    struct arena scratch = { 0 };
    uint64_t found = 0;

    dialect.naming.has_separator = true;
    if (!csv_preamble_start(head, &dialect, header).length)
        return 0;

    const struct csv_sample top =
        csv_sample_take(head, csv_header_start(head, &dialect, 0), &scratch);
    const struct csv_sample table = csv_sample_take(head, *header, &scratch);

    for (size_t i = 0; !found && i < top.count && top.records[i].start < header->start; i++) {
        const struct sampled_record *line = &top.records[i];

        if (line->width == header->record.field_count && !is_remark(line) && !is_lone_title(line) &&
            suits_columns(line, &table, 1))
            found = line->line;
    }
    arena_free(&scratch);
    return found;
}

size_t csv_preamble_end(const struct csv_sample *sample, size_t first)
{
    const size_t width = sample->records[first].width;

    for (size_t i = 0; i < first; i++) {
        const struct sampled_record *line = &sample->records[i];

        if (line->width == width && !is_remark(line) &&
            (!line->is_comment || suits_columns(line, sample, first)))
            return i;
    }
    return first;
}

bool csv_preamble_may_be_data(const struct csv_sample *sample, size_t first)
{
    for (size_t i = 0; i < first; i++) {
        const struct sampled_record *line = &sample->records[i];

        if (!is_remark(line) && !(is_lone_title(line) && sample->records[first - 1].precedes_gap))
            return true;
    }
    return false;
}

#include "formats/csv/sample.h"

#include <ctype.h>

#include "base/limits.h"

#define MARKS "@-/:._ "

enum {
    HAS_DIGIT = 1,
    HAS_LOWER = 2,
    HAS_UPPER = 4,
    HAS_OTHER = 8,
    HAS_FIRST_MARK = 16,                /* and the bits above it, for each of MARKS */
    CODE_MARKS = HAS_FIRST_MARK * 0x1F, /* all but the underscore and the space */
};

static uint32_t pattern_of(struct text text)
{
    static const char marks[] = MARKS;
    uint32_t pattern = 0;

    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.bytes[i];

        if (is_digit((char)byte))
            pattern |= HAS_DIGIT;
        else if (byte >= 0x80 || islower(byte))
            pattern |= HAS_LOWER;
        else if (isupper(byte))
            pattern |= HAS_UPPER;
        else if (is_one_of((char)byte, marks))
            pattern |= (uint32_t)HAS_FIRST_MARK << (strchr(marks, byte) - marks);
        else
            pattern |= HAS_OTHER;
    }
    return pattern;
}

bool csv_pattern_is_coded(uint32_t pattern)
{
    return pattern & (HAS_DIGIT | CODE_MARKS);
}

static bool is_null_word(struct text text)
{
    static const char *const words[] = { "na",  "n/a",  "#n/a", "nan", "null", "none",
                                         "inf", "-inf", "-",    "--",  "?",    "." };

    for (size_t i = 0; text.length <= 4 && i < COUNT(words); i++)
        if (text_is(text, words[i]))
            return true;
    return false;
}

/* In any spelling. Only the look of a cell matters here, and not whether it would parse. */
static bool looks_like_number(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i], before = i ? text.bytes[i - 1] : 'e';

        if (!is_digit(byte) && !is_one_of(byte, ".,%$") &&
            !(is_one_of(byte, "+-") && is_one_of(before, "eE$")) &&
            !(is_one_of(byte, "eE") && (is_digit(before) || before == '.')))
            return false;
    }
    return true;
}

static bool looks_like_figures(struct text text)
{
    for (size_t i = 0; i < text.length; i++)
        if ((text.bytes[i] & 0x80) || (isalpha(text.bytes[i]) && !(is_digit(text.bytes[0]) &&
                                                                   strchr("TZAPM", text.bytes[i]))))
            return false;
    return true;
}

struct sampled_cell csv_sample_cell(const struct csv_dialect *dialect, struct text field,
                                    struct arena *arena)
{
    struct text value = field;
    bool is_null = !csv_decode_field(dialect, &value, arena);
    struct sampled_cell cell = { .text = text_trim(is_null ? field : value) };

    cell.pattern = pattern_of(cell.text);
    if (!cell.text.length)
        cell.kind = CELL_EMPTY;
    else if (is_null || is_null_word(cell.text))
        cell.kind = CELL_NULL_WORD;
    else if (!(cell.pattern & HAS_DIGIT))
        cell.kind = CELL_WORDS;
    else if (looks_like_number(cell.text))
        cell.kind = CELL_NUMBER;
    else
        cell.kind = looks_like_figures(cell.text) ? CELL_FIGURES : CELL_WORDS;
    return cell;
}

static struct sampled_record split(const struct csv_header *line, const struct csv_record *record,
                                   const struct text *fields, struct arena *arena)
{
    struct sampled_record out = { line->start, line->line, record->raw,
                                  .width = MIN(record->field_count, MAX_COLUMNS) };

    out.cells = ARENA_ARRAY(arena, struct sampled_cell, out.width);
    for (size_t i = 0; i < out.width; i++) {
        out.cells[i] = csv_sample_cell(&line->dialect, fields[i], arena);
        if (out.cells[i].kind != CELL_EMPTY) {
            out.filled++;
            out.extent = i + 1;
        }
    }
    out.is_comment = text_starts_with(out.cells[0].text, TEXT("#"));
    return out;
}

static void measure(struct csv_sample *sample)
{
    const struct sampled_record *records = sample->records;

    sample->width = 1;
    for (size_t i = 0; i < sample->count; i++) {
        size_t rows = 0;

        if (records[i].width == 1 || records[i].width == sample->width)
            continue;
        for (size_t j = i; j < sample->count; j++)
            rows += records[j].width == records[i].width;
        /* Of two that are as common, the later is more likely that of the rows. */
        if (rows >= sample->rows) {
            sample->width = records[i].width;
            sample->rows = rows;
        }
    }
    for (size_t i = 0; i < sample->count; i++)
        if (records[i].width == sample->width)
            sample->extent = MAX(sample->extent, records[i].extent);
}

struct csv_sample csv_sample_take(const struct csv_head *head, struct csv_header start,
                                  struct arena *arena)
{
    struct csv_sample sample = { start, .records = ARENA_ARRAY(arena, struct sampled_record,
                                                               CSV_SAMPLED_RECORDS) };
    struct csv_header *line = &sample.cursor;
    struct text fields[MAX_COLUMNS];

    while (sample.count < CSV_SAMPLED_RECORDS && csv_header_is_within(head, line)) {
        struct csv_record record;
        enum csv_ending ending =
            csv_read_record(&line->dialect, text_slice(head->text, line->start, head->text.length),
                            head->is_whole, fields, MAX_COLUMNS, &record);

        if (ending != CSV_ENDED || record.stray_field) {
            sample.malformed += ending == CSV_ENDED || ending == CSV_UNCLOSED;
            csv_header_advance(head, line);
            continue;
        }
        if (!csv_is_blank(&line->dialect, record.raw))
            sample.records[sample.count++] = split(line, &record, fields, arena);
        else if (sample.count)
            sample.records[sample.count - 1].precedes_gap = true;
        line->start += record.length;
        line->line += record.breaks + 1;
    }
    measure(&sample);
    return sample;
}

bool csv_has_spaced_separator(const struct csv_dialect *dialect, struct text raw)
{
    for (size_t i = dialect->separator.length; i < raw.length; i++)
        if (raw.bytes[i] == ' ' && text_ends_with(text_slice(raw, 0, i), dialect->separator))
            return true;
    return false;
}

enum cell_kind csv_sample_kind(const struct csv_sample *sample, size_t from, size_t column)
{
    size_t counts[CELL_KINDS] = { 0 };

    for (size_t i = from; i < sample->count; i++)
        if (column < sample->records[i].width)
            counts[sample->records[i].cells[column].kind]++;

    size_t values = counts[CELL_NUMBER] + counts[CELL_FIGURES] + counts[CELL_WORDS];

    for (enum cell_kind kind = CELL_NUMBER; values && kind < CELL_KINDS; kind++)
        if (10 * counts[kind] >= 9 * values)
            return kind;
    return CELL_EMPTY;
}

#include "formats/csv/guess.h"

#include <inttypes.h>

#include "formats/csv/faults.h"
#include "formats/csv/match.h"
#include "formats/csv/preamble.h"
#include "formats/csv/widths.h"

/* In a table as short as this, one odd row may look like a header. */
#define FEW_RECORDS 4
/* Notes above a header are seldom taller. */
#define MOST_NOTES 20

struct candidate {
    struct csv_sample sample;
    size_t first; /* the header or the first row */
    size_t rows;  /* that speak for its separator */
};

/* Titles, and names for groups of columns, leave much of their line empty. */
static size_t find_full_record(const struct csv_sample *sample, size_t columns)
{
    const struct sampled_record *records = sample->records;
    size_t at = 0;

    while (at < sample->count &&
           (records[at].width < columns || 2 * records[at].filled <= columns ||
            (records[at].is_comment && (columns == 1 || records[at].filled < columns))))
        at++;
    return at;
}

static bool is_above_gap(const struct csv_sample *sample, size_t at)
{
    return at + 2 < sample->count && sample->records[at].precedes_gap &&
           !sample->records[at + 1].precedes_gap;
}

static bool is_reached_by_a_row(const struct csv_sample *sample, size_t at)
{
    for (size_t i = at + 1; i < sample->count; i++)
        if (sample->records[i].width >= sample->records[at].extent)
            return true;
    return false;
}

/* A full line is a title if it is set apart from the table, and a header follows it. */
static bool is_title(const struct csv_sample *sample, size_t at)
{
    const struct sampled_record *line = &sample->records[at], *next = line + 1;

    if (at + 2 >= sample->count)
        return false;
    if (line->is_comment && next->is_comment)
        return !sample->records[sample->count - 1].is_comment;
    if (line->is_comment && line->width != sample->width)
        return true;
    if (!is_reached_by_a_row(sample, at)) {
        enum likeness likeness = csv_likeness(sample, at + 1);

        if (line->precedes_gap || csv_has_spaced_separator(&sample->cursor.dialect, line->raw))
            return likeness != LIKE_A_ROW;
        return likeness == LIKE_A_HEADER && sample->count - at > FEW_RECORDS;
    }
    return (line->is_comment || is_above_gap(sample, at)) && next->filled >= line->filled &&
           csv_likeness(sample, at + 1) == LIKE_A_HEADER;
}

static bool is_like_a_sparse_row(const struct csv_sample *sample, size_t at)
{
    size_t count = 0;

    for (size_t i = at + 1; i < sample->count; i++)
        count += sample->records[i].filled == sample->records[at].filled;
    return 4 * count > sample->count - at;
}

/* Whether a line that is not full belongs to the table that starts below it. */
static bool belongs_to_table(const struct csv_sample *sample, size_t at)
{
    const struct sampled_record *line = &sample->records[at];
    enum likeness next = csv_likeness(sample, at + 1);
    bool is_as_wide = line->width == sample->width;

    if (next == LIKE_A_HEADER || (line->is_comment && !(is_as_wide && line->filled > 1)))
        return false;
    if (is_as_wide && !line->precedes_gap && is_like_a_sparse_row(sample, at))
        return true;
    if (next == LIKE_EITHER)
        return !line->precedes_gap && line->extent > 1 &&
               (line->filled > 1 || sample->width == 2) &&
               (is_as_wide || (line->width + 1 == sample->width && line->filled == line->width &&
                               !csv_has_spaced_separator(&sample->cursor.dialect, line->raw)));
    if (line->extent > 1 || line->cells[0].kind != CELL_WORDS)
        return true;
    /* One name above two columns: the other has none, or holds the row names that R writes. */
    return is_as_wide ? sample->width == 2 || csv_likeness(sample, at) == LIKE_A_ROW
                      : sample->width == 2 && !line->precedes_gap &&
                            !memchr(line->raw.bytes, ' ', line->raw.length);
}

static size_t count_names_for_blanks(const struct sampled_record *line,
                                     const struct sampled_record *header)
{
    size_t count = 0;

    for (size_t i = 0; i < line->width; i++)
        count += line->cells[i].kind != CELL_EMPTY && header->cells[i].kind == CELL_EMPTY;
    return count;
}

/* A header of several lines starts with the one that names the columns which its last does not. */
static size_t find_top_of_header(const struct csv_sample *sample, size_t last)
{
    const struct sampled_record *records = sample->records;
    size_t top = last;

    for (size_t at = last; at-- && records[at].width == records[last].width &&
                           !records[at].is_comment && !records[at].precedes_gap;)
        if (count_names_for_blanks(&records[at], &records[last]) > 1)
            top = at;
    return top;
}

static size_t find_first(const struct csv_sample *sample)
{
    size_t full = find_full_record(sample, sample->extent), at;

    /* Where every line is sparse, the first of the table's width has to do. */
    for (at = 0; full == sample->count && at < sample->count; at++)
        if (sample->records[at].width == sample->width && !sample->records[at].is_comment)
            full = at;
    for (at = full; at < sample->count && is_title(sample, at);)
        at++;
    if (at > full || at == sample->count)
        return at;
    while (at && belongs_to_table(sample, at - 1))
        at--;
    return at && csv_likeness(sample, at) == LIKE_A_HEADER ? find_top_of_header(sample, at) : at;
}

static struct candidate try_separator(const struct csv_head *head, struct csv_header start,
                                      struct arena *arena)
{
    struct candidate out = { .sample = csv_sample_take(head, start, arena) };
    const struct csv_sample *sample = &out.sample;
    size_t first = start.dialect.naming.has_skip_lines ? 0 : find_first(sample), split = 0;

    if (first == sample->count || sample->width < 2)
        return out;
    for (size_t i = first; i < sample->count; i++)
        split += sample->records[i].width > 1;
    /* In a single column, a few values with a comma in them make no table. */
    if ((first == 0 && sample->records[0].width > 1) ||
        (split > 1 && 2 * split > sample->count - first)) {
        out.first = first;
        out.rows = sample->rows;
    }
    return out;
}

/* With as many rows, a comma may be the decimal mark between other separators. */
static bool fits_better(const struct candidate *a, const struct candidate *b)
{
    if (a->rows != b->rows || !a->rows)
        return a->rows > b->rows;

    const struct sampled_record *line = &a->sample.records[a->first];
    size_t numbers = 0;

    for (size_t i = 0; i < line->width; i++)
        numbers += line->cells[i].kind == CELL_NUMBER;
    return numbers || line->width > b->sample.records[b->first].width;
}

static struct candidate try_usual_separators(const struct csv_head *head,
                                             const struct csv_dialect *dialect, struct arena *arena)
{
    struct candidate best = { 0 };

    for (size_t i = 0; i < csv_separator_count(dialect); i++) {
        struct candidate next = try_separator(head, csv_header_start(head, dialect, i), arena);

        if (i == 0 || fits_better(&next, &best))
            best = next;
    }
    if (!best.rows && !dialect->naming.has_skip_lines)
        best.first = find_full_record(&best.sample, 1);
    /* Values may all start with #, as colours do. */
    if (best.first == best.sample.count)
        best.first = 0;
    return best;
}

/* Whether it splits every line alike, but for a header that lacks a name for R's row names. */
static bool splits_evenly(const struct candidate *candidate)
{
    const struct csv_sample *sample = &candidate->sample;

    if (!candidate->rows || sample->malformed)
        return false;
    for (size_t i = 0; i < sample->count; i++) {
        const struct sampled_record *line = &sample->records[i];
        bool may_lack_name = i == candidate->first && line->width > 1;

        if (line->width != sample->width && !(i < candidate->first && line->is_comment) &&
            !(may_lack_name && line->width + 1 == sample->width))
            return false;
    }
    return sample->count > candidate->first + 1;
}

/* Spaces also stand within text and dates, so it takes quotes or numbers to show a table. */
static bool shows_columns(const struct candidate *candidate)
{
    const struct csv_sample *sample = &candidate->sample;
    const struct sampled_record *first = &sample->records[candidate->first];
    size_t numbers = 0;

    for (size_t i = 0; i < sample->width; i++)
        numbers += csv_sample_kind(sample, candidate->first + 1, i) == CELL_NUMBER;
    if (first->raw.bytes[0] == '"' || numbers == sample->width)
        return true;
    return numbers && (csv_likeness(sample, candidate->first) == LIKE_A_HEADER ||
                       (sample->width > 3 && 2 * numbers > sample->width));
}

static bool try_other_separators(const struct csv_head *head, const struct csv_dialect *dialect,
                                 struct arena *arena, struct candidate *best)
{
    static const char *const separators[] = { "\x01", "::", "~", "^", " " };
    struct csv_dialect other = *dialect;

    other.naming.has_separator = true;
    for (size_t i = 0; i < COUNT(separators); i++) {
        other.separator = text_of(separators[i]);
        other.merges_separators = dialect->merges_separators || *separators[i] == ' ';

        struct candidate next = try_separator(head, csv_header_start(head, &other, 0), arena);

        if (splits_evenly(&next) && (*separators[i] != ' ' || shows_columns(&next))) {
            *best = next;
            return true;
        }
    }
    return false;
}

/* Where quotes spoil records that are even without them, they are text like any other. */
static void try_without_quotes(const struct csv_head *head, const struct csv_dialect *dialect,
                               struct arena *arena, struct candidate *best)
{
    struct csv_dialect unquoted = *dialect;

    unquoted.has_enclose = false;
    unquoted.naming.has_separator = true;
    unquoted.separator = best->sample.cursor.dialect.separator;

    struct candidate next = try_separator(head, csv_header_start(head, &unquoted, 0), arena);

    /* Files with commas do quote, and a fault in their quotes is for the user to see. */
    if (text_equal(unquoted.separator, TEXT("\t")) && splits_evenly(&next) &&
        !text_starts_with(next.sample.records[next.first].raw, TEXT("\"")))
        *best = next;
}

/* Excel's first line, such as sep=; or "sep=;". The text is empty if there is none. */
static struct text read_separator_line(const struct csv_head *head)
{
    struct text line = { head->text.bytes, 0 };

    while (line.length < head->text.length && !is_one_of(line.bytes[line.length], "\r\n"))
        line.length++;
    if (line.length > 2 && line.bytes[0] == '"' && line.bytes[line.length - 1] == '"')
        line = text_slice(line, 1, line.length - 1);
    if (line.length != strlen("sep=;") || !text_is(text_slice(line, 0, 4), "sep=") ||
        line.bytes[4] == '"')
        return TEXT("");
    return text_slice(line, 4, 5);
}

static bool read_first(const struct csv_head *head, const struct csv_dialect *dialect,
                       const struct candidate *best, struct arena *arena, struct csv_header *out,
                       struct lade_error *err)
{
    if (!best->sample.count) {
        if (!csv_head_check_text(head, dialect, err))
            return false;
        error_set(err, ERROR_DATA, "no line at the start of the file can be its header");
        return error_hint(err, "Look for an unclosed quote, or a line longer than 1 MiB. If it is "
                               "JSON, add the property \"format\"=\"json\".");
    }
    *out = best->sample.cursor;
    out->start = best->sample.records[best->first].start;
    out->line = best->sample.records[best->first].line;
    csv_header_read(head, out, arena);
    return csv_check_text(dialect, text_slice(head->text, 0, out->start + out->record.length),
                          err) &&
           csv_check_header(out, err);
}

/* The line below a gap that comes early, if it may be the header below some notes. */
static uint64_t find_other_header(const struct candidate *best)
{
    const struct csv_sample *sample = &best->sample;
    const struct sampled_record *records = sample->records, *first = &records[best->first];
    size_t at = best->first;

    while (at < sample->count && at - best->first < MOST_NOTES && !records[at].precedes_gap)
        at++;
    if (!is_above_gap(sample, at) || records[at + 1].filled < first->filled)
        return 0;

    enum likeness likeness = csv_likeness(sample, at + 1);

    return likeness == LIKE_A_HEADER || (likeness == LIKE_EITHER && at == best->first)
               ? records[at + 1].line
               : 0;
}

bool csv_guess_header(const struct csv_head *head, const struct csv_dialect *dialect,
                      struct arena *arena, struct csv_header *out, struct lade_error *err)
{
    const struct candidate best = try_usual_separators(head, dialect, arena);
    const struct csv_naming *naming = &dialect->naming;

    if (!read_first(head, dialect, &best, arena, out, err))
        return false;
    if (naming->has_skip_lines || naming->states_header)
        return true;

    uint64_t other = find_other_header(&best);

    if (csv_likeness(&best.sample, best.first) == LIKE_A_ROW) {
        error_set(err, ERROR_DATA, "the file seems to have no header, as this line holds values");
        error_hint(err, "Add the property \"header\"=\"false\" if there is none, and the property "
                        "\"header\"=\"true\" if this is it.");
    } else if (other && is_above_gap(&best.sample, best.first)) {
        error_set(err, ERROR_DATA, "this line may be the header, or a title above line %" PRIu64,
                  other);
        error_hint(err,
                   "Add the property \"skip_lines\"=\"%" PRIu64 "\" if it is the header, and "
                   "\"skip_lines\"=\"%" PRIu64 "\" if not.",
                   out->line - 1, other - 1);
    } else {
        return true;
    }
    return error_add_place(err, "line %" PRIu64, out->line);
}

/* One name above values such as Smith, John. */
static bool may_be_one_column(const struct candidate *best)
{
    const struct csv_sample *sample = &best->sample;
    const struct csv_dialect *dialect = &sample->cursor.dialect;

    if (!best->first || !text_equal(dialect->separator, TEXT(",")) ||
        sample->records[0].width > 1 || sample->records[0].precedes_gap ||
        sample->records[0].is_comment)
        return false;
    for (size_t i = best->first; i < sample->count; i++)
        if (sample->records[i].width > 1 &&
            !csv_has_spaced_separator(dialect, sample->records[i].raw))
            return false;
    return true;
}

static bool is_padded(const struct csv_header *row, struct arena *arena)
{
    size_t count = row->record.field_count;
    struct text *fields = ARENA_ARRAY(arena, struct text, count);
    struct csv_record record;
    bool is_padded = count > 1;

    csv_read_record(&row->dialect, row->record.raw, true, fields, count, &record);
    for (size_t i = 1; i < count; i++)
        is_padded = is_padded && text_starts_with(fields[i], TEXT(" "));
    return is_padded;
}

bool csv_guess_shape(const struct csv_head *head, const struct csv_dialect *asked,
                     struct arena *arena, struct csv_shape *out, struct lade_error *err)
{
    struct csv_dialect dialect = *asked;
    struct text named = read_separator_line(head);

    *out = (struct csv_shape){ 0 };
    if (named.length) {
        dialect.header_lines = MAX(dialect.header_lines, 1);
        dialect.separator = asked->naming.has_separator ? asked->separator : named;
        dialect.naming.has_separator = true;
    }

    struct candidate best = try_usual_separators(head, &dialect, arena);

    if (!best.rows && !dialect.naming.has_separator)
        out->is_separator_guessed = try_other_separators(head, &dialect, arena, &best);
    else if (best.sample.malformed && !dialect.naming.states_enclose)
        try_without_quotes(head, &dialect, arena, &best);
    if (!read_first(head, &dialect, &best, arena, &out->first, err))
        return false;

    struct csv_naming *naming = &out->first.dialect.naming;
    bool lacks_header = naming->lacks_header;

    out->likeness = csv_likeness(&best.sample, best.first);
    out->is_thin_header = csv_is_thin_header(&best.sample, best.first);
    /* To say how many lines stand above the header is to say that there is one. */
    if (!naming->states_header && !naming->has_skip_lines) {
        lacks_header = out->likeness == LIKE_A_ROW;
        out->other_header = lacks_header ? 0 : find_other_header(&best);
    }
    if (lacks_header) {
        size_t first_row = csv_preamble_end(&best.sample, best.first);

        out->starts_like_a_title = first_row < best.first;
        best.first = first_row;
        if (!read_first(head, &dialect, &best, arena, &out->first, err))
            return false;
    }
    naming->lacks_header = lacks_header;
    out->has_rows = best.first + 1 < best.sample.count;
    out->has_other_separator = !csv_is_usual_separator(out->first.dialect.separator);
    out->passed_over = csv_preamble_start(head, &dialect, &out->first);
    out->may_pass_over_data = csv_preamble_may_be_data(&best.sample, best.first);
    out->may_be_one_column = !dialect.naming.has_separator && may_be_one_column(&best);
    out->is_padded = naming->lacks_header && is_padded(&out->first, arena);
    csv_measure_rows(head, &best.sample, best.first, out);
    return true;
}

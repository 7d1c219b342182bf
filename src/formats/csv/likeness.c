/* Each cell is compared with its column, and casts a vote. */
#include "formats/csv/likeness.h"

#define FIRST_YEAR 1700
#define LAST_YEAR 2200
/* Fewer values than these say little about their column. */
#define FEW_VALUES 3
#define AFFIX_BYTES 4
#define FEW_CATEGORY_VALUES 12

struct votes {
    size_t row, header;
    size_t thin_row, thin_header; /* those of them that the other kind of line may earn too */
    size_t echoes;                /* words that stand once more in their column */
    size_t null_words;
    bool rows_count_up;
    bool has_name; /* words above many values that all are numbers or dates */
};

/* The values below one cell. */
struct below {
    size_t count, words, years, repeats;
    size_t same_text, same_pattern, same_affix; /* as the cell */
    size_t first_pattern;                       /* as the first of them */
    size_t shortest, longest;
};

/* Its value if it is a small whole number, else -1. */
static int small_integer(const struct sampled_cell *cell)
{
    int value = 0;

    if (!cell->text.length || cell->text.length > 4 ||
        text_count_digits(cell->text, 0) != cell->text.length)
        return -1;
    for (size_t i = 0; i < cell->text.length; i++)
        value = value * 10 + (cell->text.bytes[i] - '0');
    return value;
}

static bool is_year(const struct sampled_cell *cell)
{
    return small_integer(cell) >= FIRST_YEAR && small_integer(cell) <= LAST_YEAR;
}

static bool share_affix(struct text a, struct text b)
{
    return a.length > AFFIX_BYTES &&
           (text_starts_with(b, text_slice(a, 0, AFFIX_BYTES)) ||
            text_ends_with(b, text_slice(a, a.length - AFFIX_BYTES, a.length)));
}

static struct below look_below(const struct csv_sample *sample, size_t record, size_t column)
{
    const struct sampled_record *line = &sample->records[record];
    const struct sampled_cell *cell = &line->cells[column], *first = NULL, *previous = NULL;
    struct below below = { .shortest = SIZE_MAX };

    for (const struct sampled_record *row = line + 1; row < sample->records + sample->count;
         row++) {
        /* Files that were joined repeat their header. */
        if (column >= row->width || (line->width > 1 && text_equal(row->raw, line->raw)))
            continue;

        const struct sampled_cell *value = &row->cells[column];

        below.same_text += text_equal(value->text, cell->text);
        if (value->kind < CELL_NUMBER)
            continue;
        first = first ? first : value;
        below.count++;
        below.words += value->kind == CELL_WORDS;
        below.years += is_year(value);
        below.repeats += previous && text_equal(value->text, previous->text);
        below.same_pattern += value->pattern == cell->pattern;
        below.same_affix += share_affix(cell->text, value->text);
        below.first_pattern += value->pattern == first->pattern;
        below.shortest = MIN(below.shortest, value->text.length);
        below.longest = MAX(below.longest, value->text.length);
        previous = value;
    }
    return below;
}

/* Whether its numbers are 0, 1, 2 or 1, 2, 3 and so on, as programs name columns. */
static bool counts_up(const struct sampled_record *line)
{
    int count = 0, first = 0;

    for (size_t i = 0; i < line->width; i++) {
        if (line->cells[i].kind != CELL_NUMBER)
            continue;
        first = count ? first : small_integer(&line->cells[i]);
        if (first < 0 || first > 1 || small_integer(&line->cells[i]) != first + count++)
            return false;
    }
    return count >= FEW_VALUES;
}

static bool stands_beside_year(const struct sampled_record *line, size_t column)
{
    return (column && is_year(&line->cells[column - 1])) ||
           (column + 1 < line->width && is_year(&line->cells[column + 1]));
}

static struct text stem_of(struct text text)
{
    while (text.length && is_digit(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

/* As Q2 follows Q1, and 2020 follows 2019. */
static bool follows_neighbour(const struct sampled_record *line, size_t column)
{
    if (!column || column >= line->width)
        return false;

    struct sampled_cell left = line->cells[column - 1], right = line->cells[column];
    const struct text stem = stem_of(left.text);

    if (!text_equal(stem, stem_of(right.text)) ||
        (stem.length ? left.kind != CELL_WORDS : !is_year(&left)))
        return false;
    left.text = text_slice(left.text, stem.length, left.text.length);
    right.text = text_slice(right.text, stem.length, right.text.length);
    return small_integer(&left) >= 0 && small_integer(&right) == small_integer(&left) + 1;
}

static bool is_in_series(const struct sampled_record *line, size_t column)
{
    return follows_neighbour(line, column) || follows_neighbour(line, column + 1);
}

/* Names are often numbered, and then the rows below them are not. */
static bool is_in_own_series(const struct csv_sample *sample, size_t record, size_t column)
{
    size_t count = 0;

    if (!is_in_series(&sample->records[record], column))
        return false;
    for (size_t row = record + 1; row < sample->count; row++)
        count += is_in_series(&sample->records[row], column);
    return 2 * count < sample->count - record;
}

static void vote_on_value(const struct csv_sample *sample, size_t record, size_t column,
                          const struct below *below, struct votes *votes)
{
    const struct sampled_record *line = &sample->records[record];
    const struct sampled_cell *cell = &line->cells[column];
    enum cell_kind kind = csv_sample_kind(sample, record + 1, column);

    if (is_year(cell) && 2 * below->years <= below->count) {
        bool is_as_long =
            below->shortest <= cell->text.length && cell->text.length <= below->longest;

        votes->header += stands_beside_year(line, column);
        votes->thin_header +=
            stands_beside_year(line, column) && is_as_long && !is_in_series(line, column);
    } else if (kind != CELL_EMPTY && kind != cell->kind && !below->same_pattern) {
        votes->header++;
    } else {
        votes->row += kind == cell->kind ? 2 : 1;
    }
}

static bool is_code_like_those_below(const struct sampled_cell *cell, const struct below *below)
{
    if (!csv_pattern_is_coded(cell->pattern))
        return false;
    if (below->same_pattern && 4 * below->same_affix >= below->count)
        return true;
    return 2 * below->same_pattern >= below->count &&
           4 * cell->text.length >= 3 * below->shortest &&
           3 * cell->text.length <= 4 * below->longest;
}

static void vote_on_words(const struct sampled_cell *cell, const struct below *below,
                          struct votes *votes)
{
    bool is_uniform = 10 * below->first_pattern >= 9 * below->count;
    bool has_one_length = below->count >= FEW_CATEGORY_VALUES && below->shortest == below->longest;

    if (below->same_text) {
        votes->row += below->same_text > 1 ? 2 : 1;
        votes->echoes += below->same_text == 1 && !csv_pattern_is_coded(cell->pattern);
    } else if (!below->count) {
        return;
    } else if (10 * below->words <= below->count) {
        votes->header += 2;
        votes->has_name |= below->count >= FEW_VALUES;
    } else if (is_code_like_those_below(cell, below)) {
        votes->row++;
    } else if ((is_uniform && !below->same_pattern) || 2 * below->words <= below->count ||
               (has_one_length && cell->text.length != below->longest) ||
               (below->count >= FEW_CATEGORY_VALUES && 2 * below->repeats > below->count)) {
        votes->header++;
    }
}

static bool repeats_neighbour(const struct sampled_record *line, size_t column)
{
    return column && column < line->width && line->cells[column].kind == CELL_WORDS &&
           text_equal(line->cells[column].text, line->cells[column - 1].text);
}

/* Names differ, while a code and its label are often the same. */
static bool repeats_as_rows_do(const struct csv_sample *sample, size_t record, size_t column)
{
    size_t count = 0;

    if (!repeats_neighbour(&sample->records[record], column))
        return false;
    for (size_t row = record + 1; row < sample->count; row++)
        count += repeats_neighbour(&sample->records[row], column);
    return count && 2 * count >= sample->count - record - 1;
}

static struct votes count_votes(const struct csv_sample *sample, size_t record)
{
    const struct sampled_record *line = &sample->records[record];
    bool is_numbered = counts_up(line);
    struct votes votes = { 0 };

    for (size_t i = 0; i < line->width; i++) {
        const struct sampled_cell *cell = &line->cells[i];
        const struct below below = look_below(sample, record, i);
        const size_t earlier = votes.row;

        votes.null_words += cell->kind == CELL_NULL_WORD;
        if (cell->kind == CELL_NULL_WORD)
            votes.row += below.same_text > 0;
        else if (repeats_as_rows_do(sample, record, i))
            votes.row++;
        else if (cell->kind == CELL_WORDS)
            vote_on_words(cell, &below, &votes);
        else if (cell->kind == CELL_NUMBER && is_numbered)
            votes.rows_count_up |= below.same_pattern == below.count;
        else if (cell->kind != CELL_EMPTY)
            vote_on_value(sample, record, i, &below, &votes);
        if (is_in_own_series(sample, record, i))
            votes.thin_row += votes.row - earlier;
    }
    /* A name may well be a value once, as in a list of columns. */
    votes.thin_row += votes.echoes == 1;
    return votes;
}

bool csv_is_thin_header(const struct csv_sample *sample, size_t record)
{
    const struct votes votes = count_votes(sample, record);

    /* Beside n/a, a word above numbers may be another way to say that none is known. */
    return votes.header - votes.thin_header <= 2 * votes.null_words;
}

enum likeness csv_likeness(const struct csv_sample *sample, size_t record)
{
    const struct sampled_record *line = &sample->records[record];
    const struct votes votes = count_votes(sample, record);

    /* Above whole numbers, 1, 2, 3 is a row like any other, unless its first cell is no number. */
    if (votes.rows_count_up && line->cells[0].kind == CELL_NUMBER)
        return LIKE_A_ROW;
    if (votes.row && votes.row >= votes.header && !votes.has_name)
        return votes.row > votes.thin_row ? LIKE_A_ROW : LIKE_EITHER;
    return votes.header && (!votes.row || votes.header > 2 * votes.row) ? LIKE_A_HEADER
                                                                        : LIKE_EITHER;
}

#include "infer/rules.h"

#include "formats/column_properties.h"
#include "infer/doubts.h"

enum { PLAIN_STYLE, COMMA_STYLE };

/* What the columns with evidence of their own show of the files. */
struct proof {
    bool has_point, has_comma; /* as the decimal mark */
    unsigned styles;           /* a bit for each of number_styles */
    bool has_days_first, has_months_first;
};

/* A column before the rules. */
struct trial {
    struct inference *inference;
    struct inferred_column *column;
    const struct evidence *evidence;
    const struct proof *proof;
};

static uint64_t seen(const struct trial *trial, enum value_kind kind)
{
    return evidence_count(trial->evidence, kind);
}

/* Words such as NA are set aside here, so that one hint can settle them with the spelling. */
static bool is_all(const struct trial *trial, enum value_kind kind)
{
    return seen(trial, kind) && !seen(trial, SEEN_EXCEL_TEXT) &&
           seen(trial, kind) + seen(trial, SEEN_NULL_WORD) == seen(trial, SEEN_ANY);
}

/* A table that a person has made says what its columns hold, which rules out the other readings. */
static bool is_declared(const struct trial *trial)
{
    return trial->column->type && !trial->inference->holds_to_rules;
}

/* Numbers */

static struct number_style stated_style(const struct trial *trial)
{
    return trial->column->stated ? trial->column->stated->numbers : (struct number_style){ 0 };
}

static bool has_stated_style(const struct trial *trial)
{
    return stated_style(trial).decimal || stated_style(trial).thousands;
}

static bool holds_numbers(const struct trial *trial)
{
    if (trial->column->type)
        return type_is_numeric(trial->column->type);
    return is_all(trial, SEEN_NUMBER) && !seen(trial, SEEN_CODE);
}

static bool has_fractions(const struct trial *trial, unsigned style)
{
    return trial->evidence->digits[number_styles[style].decimal == ','].scale > 0;
}

static bool reads_all(const struct trial *trial, unsigned style)
{
    return !(trial->evidence->failed_styles >> style & 1);
}

/* Whether the style reads every value, and needs its thousands mark if it has one. */
static bool is_candidate(const struct trial *trial, unsigned index)
{
    const struct number_style style = number_styles[index], stated = stated_style(trial);

    if (!reads_all(trial, index) || (inference_is_json(trial->inference) && index != PLAIN_STYLE))
        return false;
    if (stated.decimal && stated.decimal != style.decimal)
        return false;
    if (!style.thousands)
        return true;
    if (stated.thousands && stated.thousands != style.thousands)
        return false;
    return !reads_all(trial, style.decimal == ',' ? COMMA_STYLE : PLAIN_STYLE);
}

/* Rule 1: with thousands marks 1204 would be printed back as 1,204. */
static bool style_loses_nothing(const struct trial *trial, unsigned style)
{
    return !number_styles[style].thousands || !seen(trial, SEEN_UNGROUPED);
}

/* Four groups of at most 255 are an address, whatever the other columns do with their points. */
static bool may_be_addresses(const struct trial *trial, unsigned style)
{
    return number_styles[style].thousands == '.' && seen(trial, SEEN_ADDRESS) &&
           seen(trial, SEEN_ADDRESS) == seen(trial, SEEN_MARKED);
}

/* 2,4 among whole numbers may be a list, unless the column is known to hold fractions. */
static bool may_be_lists(const struct trial *trial)
{
    const struct type *type = trial->column->type;

    return 2 * seen(trial, SEEN_MARKED) <= seen(trial, SEEN_NUMBER) &&
           (!type || type_is_integer(type));
}

/* Rule 2, for a column by itself. */
static bool proves_style(const struct trial *trial, unsigned index)
{
    const struct number_style style = number_styles[index];

    if (index == PLAIN_STYLE)
        return seen(trial, SEEN_MARKED) > seen(trial, SEEN_DOUBTFUL_POINT);
    if (index == COMMA_STYLE)
        return trial->inference->has_semicolons && seen(trial, SEEN_MARKED) && !may_be_lists(trial);
    if (has_fractions(trial, index) || style.thousands == '\'')
        return true;
    /* Spaces part the digits of telephone numbers, and commas the items of a list. */
    return style.thousands != ' ' && seen(trial, SEEN_MILLIONS) && seen(trial, SEEN_SHORT_LEAD) &&
           !may_be_addresses(trial, index);
}

/* Rule 2, with the help of the other columns. */
static bool files_prove_style(const struct trial *trial, unsigned index)
{
    const struct number_style style = number_styles[index];
    const struct proof *proof = trial->proof;

    if (proof->has_point == proof->has_comma || proof->has_comma != (style.decimal == ','))
        return false;
    if (index == COMMA_STYLE)
        return !may_be_lists(trial);
    if (style.thousands == ',')
        return seen(trial, SEEN_SHORT_LEAD);
    /* Beside a decimal comma in quotes, a column of nothing but 52.520 may well be a program's. */
    if (style.thousands == '.' && !trial->inference->has_semicolons && !trial->column->type &&
        seen(trial, SEEN_DOUBTFUL_POINT) == seen(trial, SEEN_NUMBER))
        return false;
    return !style.thousands || (proof->styles >> index & 1 && !may_be_addresses(trial, index));
}

/*
 * 2.125 is a fraction as it stands, unless there are signs of thousands. Whoever pads 1.2 to 1.200
 * also writes 17.000, so 1.200 beside 17 is one.
 */
static bool doubts_points(const struct trial *trial)
{
    if (!seen(trial, SEEN_DOUBTFUL_POINT))
        return false;
    if (inference_is_json(trial->inference) && !seen(trial, SEEN_QUOTED))
        return false;
    return trial->inference->has_semicolons || trial->proof->has_comma ||
           (seen(trial, SEEN_ROUND_THOUSAND) &&
            seen(trial, SEEN_DOUBTFUL_POINT) < seen(trial, SEEN_NUMBER));
}

static bool states_own_style(const struct trial *trial)
{
    return column_states_marks(&trial->inference->files.request.properties, trial->column->field);
}

/* The user's word is evidence too, and so is a declared type where only one style reads it. */
static bool is_justified(const struct trial *trial, unsigned style, bool has_rival)
{
    if (states_own_style(trial))
        return true;
    if (has_stated_style(trial) || (is_declared(trial) && !has_rival))
        return !may_be_addresses(trial, style);
    if (!style_loses_nothing(trial, style))
        return false;
    if (proves_style(trial, style) || files_prove_style(trial, style))
        return true;
    return style == PLAIN_STYLE && !doubts_points(trial);
}

/* Without a fraction, 1'204 reads the same whatever the decimal mark is. */
static bool read_alike(const struct trial *trial, unsigned a, unsigned b)
{
    return number_styles[a].thousands == number_styles[b].thousands && !has_fractions(trial, a) &&
           !has_fractions(trial, b);
}

/* The styles that give different numbers. There are at most two. */
struct candidates {
    unsigned items[NUMBER_STYLES];
    size_t count;
};

static struct candidates list_candidates(const struct trial *trial)
{
    struct candidates list = { 0 };

    for (unsigned style = 0; style < NUMBER_STYLES; style++)
        if (is_candidate(trial, style) && !(list.count && read_alike(trial, list.items[0], style)))
            list.items[list.count++] = style;
    return list;
}

static void prove_numbers(const struct trial *trial, struct proof *proof)
{
    const struct candidates candidates = list_candidates(trial);

    for (size_t i = 0; i < candidates.count; i++) {
        const unsigned index = candidates.items[i];
        const struct number_style style = number_styles[index];

        if (!proves_style(trial, index) || !style_loses_nothing(trial, index))
            continue;
        proof->styles |= 1u << index;
        if (style.thousands != '\'' || has_fractions(trial, index))
            *(style.decimal == ',' ? &proof->has_comma : &proof->has_point) = true;
    }
}

static void judge_numbers(const struct trial *trial)
{
    const struct candidates candidates = list_candidates(trial);
    /* JSON has no property for thousands, but a string in it may mean them all the same. */
    const bool has_rival =
        candidates.count > 1 || (inference_is_json(trial->inference) && doubts_points(trial));
    size_t justified = 0;
    unsigned chosen = PLAIN_STYLE;

    for (size_t i = 0; i < candidates.count; i++) {
        if (is_justified(trial, candidates.items[i], has_rival)) {
            chosen = candidates.items[i];
            justified++;
        }
    }
    if (justified == 1 || !seen(trial, SEEN_MARKED)) {
        const bool is_borrowed = number_styles[chosen].thousands && !has_stated_style(trial) &&
                                 !proves_style(trial, chosen);

        trial->column->reading =
            (struct reading){ READS_AS_NUMBER, chosen, .is_borrowed = is_borrowed };
    } else if (candidates.count && !may_be_addresses(trial, candidates.items[0])) {
        /* Between 1.204 and 1204, the likelier reading is offered first. */
        const bool prefers_last =
            !trial->inference->has_semicolons && candidates.items[0] == COMMA_STYLE;

        doubt_numbers(trial->inference, trial->column,
                      candidates.items[prefers_last ? candidates.count - 1 : 0], has_rival);
    }
}

/* Dates */

static bool holds_dates(const struct trial *trial)
{
    return trial->column->type ? type_is_temporal(trial->column->type) : is_all(trial, SEEN_DATE);
}

static const char *format_of(const struct trial *trial, size_t index)
{
    return trial->inference->dates.items[index]->date_format;
}

static bool has_days_first(const char *format)
{
    return format[1] == 'd';
}

/* The formats that read every value which needs one. There are at most two. */
static struct candidates list_formats(const struct trial *trial)
{
    struct candidates list = { 0 };

    for (unsigned i = 1; seen(trial, SEEN_LOCAL_DATE) && i < trial->inference->dates.count; i++)
        if (!(trial->evidence->failed_dates >> i & 1) && list.count < COUNT(list.items))
            list.items[list.count++] = i;
    return list;
}

/* Rule 2: a code or a version may have the shape of a date, but seldom a year of our time. */
static bool looks_like_dates(const struct trial *trial)
{
    return is_declared(trial) || 2 * seen(trial, SEEN_UNLIKELY_DATE) <= seen(trial, SEEN_DATE);
}

/* Rule 1: the column has one spelling. */
static bool dates_lose_nothing(const struct trial *trial)
{
    return is_declared(trial) || __builtin_popcount(trial->evidence->date_forms) <= 1;
}

static void prove_dates(const struct trial *trial, struct proof *proof)
{
    const struct candidates formats = list_formats(trial);

    if (formats.count != 1 || seen(trial, SEEN_SHORT_YEAR) || !looks_like_dates(trial) ||
        !dates_lose_nothing(trial))
        return;
    *(has_days_first(format_of(trial, formats.items[0])) ? &proof->has_days_first
                                                         : &proof->has_months_first) = true;
}

static void judge_dates(const struct trial *trial)
{
    const struct proof *proof = trial->proof;
    struct candidates formats = list_formats(trial);

    if (trial->column->stated && trial->column->stated->dates) {
        trial->column->reading.kind = READS_AS_DATE;
        return;
    }
    if (seen(trial, SEEN_LOCAL_DATE) && !formats.count)
        return;
    if (formats.count == 2 && proof->has_days_first != proof->has_months_first) {
        const bool is_first =
            has_days_first(format_of(trial, formats.items[0])) == proof->has_days_first;

        formats = (struct candidates){ { formats.items[is_first ? 0 : 1] }, 1 };
    }
    const char *format = formats.count ? format_of(trial, formats.items[0]) : NULL;
    const char *rival = formats.count > 1 ? format_of(trial, formats.items[1]) : NULL;

    if (rival || seen(trial, SEEN_SHORT_YEAR) || !looks_like_dates(trial) ||
        !dates_lose_nothing(trial))
        doubt_dates(trial->inference, trial->column, format, rival);
    else
        trial->column->reading = (struct reading){ READS_AS_DATE, .date_format = format };
}

/* Rule 1: a wall clock cannot be printed back with the offset that some of the values had. */
static void judge_zones(const struct trial *trial)
{
    if (!seen(trial, SEEN_ZONE) || seen(trial, SEEN_ZONE) == seen(trial, SEEN_DATE) ||
        inference_states(trial->inference, "timezone"))
        return;
    trial->column->reading.kind = READS_AS_TEXT;
    doubt_zones(trial->inference, trial->column);
}

/* Keys */

/* Rule 1. A later file may bring 1.10 beside 1.1, or TRUE beside true, so those are never keys. */
static bool judge_key(const struct trial *trial, struct lade_error *err)
{
    struct inferred_column *column = trial->column;
    struct text twin = { 0 };

    if (column->reading.kind == READS_AS_DATE &&
        !key_times_find_twin(&column->key_times, trial->inference->planner->cancel,
                             trial->inference->planner->arena, &twin, err))
        return false;
    if (twin.bytes)
        doubt_key(trial->inference, column, twin);
    else if (column->reading.kind == READS_AS_BOOLEAN)
        doubt_key(trial->inference, column, trial->evidence->seen[SEEN_BOOLEAN].first.value);
    else if (column->reading.kind == READS_AS_NUMBER && seen(trial, SEEN_TWO_SPELLINGS) &&
             !states_own_style(trial))
        doubt_key(trial->inference, column, trial->evidence->seen[SEEN_TWO_SPELLINGS].first.value);
    else
        return true;
    column->reading.kind = READS_AS_TEXT;
    return true;
}

static bool judge(const struct trial *trial, struct lade_error *err)
{
    struct inferred_column *column = trial->column;

    if (holds_numbers(trial))
        judge_numbers(trial);
    else if (holds_dates(trial))
        judge_dates(trial);
    else if (is_all(trial, SEEN_BOOLEAN))
        column->reading.kind = READS_AS_BOOLEAN;
    if (column->type)
        return true;
    if (holds_dates(trial))
        judge_zones(trial);
    /* Rule 1: NULL is not printed back as NA. */
    if (seen(trial, SEEN_NULL_WORD) &&
        (column->reading.kind != READS_AS_TEXT || column->is_doubtful)) {
        column->reading.kind = READS_AS_TEXT;
        doubt_null_words(trial->inference, column);
    }
    return !column->is_key || judge_key(trial, err);
}

bool rules_apply(struct inference *inference, struct lade_error *err)
{
    struct proof proof = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];
        const struct trial trial = { inference, column, &column->evidence, &proof };

        if (!column_spelling(&inference->files.request.properties, column->field, false,
                             inference->planner->arena, &column->stated, err))
            return false;
        if (holds_numbers(&trial) && !has_stated_style(&trial))
            prove_numbers(&trial, &proof);
        else if (holds_dates(&trial))
            prove_dates(&trial, &proof);
    }
    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];

        if (!judge(&(struct trial){ inference, column, &column->evidence, &proof }, err))
            return false;
    }
    return true;
}

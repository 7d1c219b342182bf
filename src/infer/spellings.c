#include "infer/spellings.h"

#include "brokers/options.h"

typedef bool column_test(const struct inferred_column *column, struct verdict verdict);

/* Where the type is given, values of no kind are for the load to reject, and decide nothing. */
bool holds_numbers(const struct inferred_column *column, struct verdict verdict)
{
    const struct evidence *evidence = &column->evidence;

    if (evidence->failed_styles >> verdict.style & 1 ||
        (verdict.doubts_points && evidence_count(evidence, SEEN_DOUBTFUL_POINT)))
        return false;
    return column->type
               ? type_is_numeric(column->type)
               : evidence_is_all(evidence, SEEN_NUMBER) && !evidence_count(evidence, SEEN_CODE);
}

bool holds_dates(const struct inferred_column *column, struct verdict verdict)
{
    return !(column->evidence.failed_dates >> verdict.dates & 1) &&
           (column->type ? type_is_temporal(column->type)
                         : evidence_is_all(&column->evidence, SEEN_DATE));
}

static size_t count_columns(const struct inference *inference, column_test *holds,
                            struct verdict verdict)
{
    size_t count = 0;

    for (size_t i = 0; i < inference->columns.count; i++)
        count += holds(&inference->columns.items[i], verdict);
    return count;
}

/* Whether the rival reads every column that the verdict does. */
static bool does_as_well(const struct inference *inference, column_test *holds,
                         struct verdict verdict, struct verdict rival)
{
    for (size_t i = 0; i < inference->columns.count; i++)
        if (holds(&inference->columns.items[i], verdict) &&
            !holds(&inference->columns.items[i], rival))
            return false;
    return true;
}

/* The first that the verdict reads, and that has a value of the kind; or NULL. */
static const struct inferred_column *find_with(const struct inference *inference,
                                               column_test *holds, struct verdict verdict,
                                               enum value_kind kind)
{
    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (holds(column, verdict) && evidence_count(&column->evidence, kind))
            return column;
    }
    return NULL;
}

static struct number_style stated_style(const struct inference *inference)
{
    return inference->files.spelling ? inference->files.spelling->numbers
                                     : (struct number_style){ 0 };
}

static bool has_fractions(const struct inference *inference, struct verdict verdict)
{
    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (holds_numbers(column, verdict) &&
            column->evidence.digits[number_styles[verdict.style].decimal == ','].scale > 0)
            return true;
    }
    return false;
}

static bool is_eligible(const struct inference *inference, unsigned index)
{
    struct number_style style = number_styles[index], stated = stated_style(inference);

    if (inference_is_json(inference))
        return index == 0;
    if ((stated.decimal && stated.decimal != style.decimal) ||
        (stated.thousands && stated.thousands != style.thousands))
        return false;
    /* Spaces also part the digits of a telephone number. */
    return style.thousands != ' ' || stated.thousands || inference->table ||
           has_fractions(inference, (struct verdict){ .style = index });
}

static bool has_rival_style(const struct inference *inference, struct verdict verdict)
{
    for (unsigned i = 0; i < NUMBER_STYLES; i++)
        if (is_eligible(inference, i) &&
            number_styles[i].decimal != number_styles[verdict.style].decimal &&
            does_as_well(inference, holds_numbers, verdict, (struct verdict){ .style = i }))
            return true;
    return false;
}

/* Whoever pads 1.2 to 1.200 also writes 17.000, so 1.200 beside 17 suggests thousands. */
static const struct inferred_column *find_doubtful_point(const struct inference *inference)
{
    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];
        const struct evidence *evidence = &column->evidence;
        uint64_t doubtful = evidence_count(evidence, SEEN_DOUBTFUL_POINT);

        if (holds_numbers(column, (struct verdict){ 0 }) && doubtful &&
            (inference->has_semicolons || (evidence_count(evidence, SEEN_ROUND_THOUSAND) &&
                                           doubtful < evidence_count(evidence, SEEN_NUMBER))))
            return column;
    }
    return NULL;
}

/* JSON has no property for it, as its own numbers are beyond doubt. */
static void doubt_quoted_points(struct inference *inference)
{
    const struct inferred_column *column = find_doubtful_point(inference);

    if (column && evidence_count(&column->evidence, SEEN_QUOTED) &&
        evidence_count(&column->evidence, SEEN_MARKED) ==
            evidence_count(&column->evidence, SEEN_DOUBTFUL_POINT))
        error_hint(inference_ask(inference, column, SEEN_DOUBTFUL_POINT, "reads two ways"),
                   "Write it as a JSON number, or respell it with replace() in a LOAD's SET.");
}

static void state_style(struct inference *inference, struct verdict verdict)
{
    struct number_style style = number_styles[verdict.style];
    struct arena *arena = inference->planner->arena;

    if (verdict.style == 0 && !find_with(inference, holds_numbers, verdict, SEEN_DOUBTFUL_POINT))
        return;
    inference_settle(inference, "decimal_separator", arena_printf(arena, "%c", style.decimal));
    if (style.thousands)
        inference_settle(inference, "thousands_separator",
                         arena_printf(arena, "%c", style.thousands));
}

static void settle_numbers(struct inference *inference, struct verdict *verdict)
{
    size_t most = 0;
    bool has_any = false;

    for (unsigned i = 0; i < NUMBER_STYLES; i++) {
        size_t count = count_columns(inference, holds_numbers, (struct verdict){ .style = i });

        if (is_eligible(inference, i) && (!has_any || count > most)) {
            verdict->style = i;
            most = count;
            has_any = true;
        }
    }

    const struct inferred_column *column =
        find_with(inference, holds_numbers, *verdict, SEEN_MARKED);

    if (!column)
        return;
    if (inference_is_json(inference)) {
        doubt_quoted_points(inference);
        return;
    }
    if (!has_rival_style(inference, *verdict)) {
        state_style(inference, *verdict);
    } else if (number_styles[verdict->style].decimal == ',') {
        error_hint(inference_ask(inference, column, SEEN_MARKED, "reads two ways"), COMMA_HINT);
        verdict->style = 0;
    } else if ((column = find_doubtful_point(inference))) {
        error_hint(inference_ask(inference, column, SEEN_DOUBTFUL_POINT, "reads two ways"),
                   POINT_HINT);
        verdict->doubts_points = true;
    }
}

static const char *find_rival_format(const struct inference *inference, struct verdict verdict)
{
    for (unsigned i = verdict.dates + 1; i < inference->dates.count; i++)
        if (does_as_well(inference, holds_dates, verdict, (struct verdict){ .dates = i }))
            return inference->dates.items[i]->date_format;
    return NULL;
}

static void settle_dates(struct inference *inference, struct verdict *verdict)
{
    for (struct verdict other = { .dates = 1 }; other.dates < inference->dates.count; other.dates++)
        if (count_columns(inference, holds_dates, other) >
            count_columns(inference, holds_dates, *verdict))
            verdict->dates = other.dates;

    const char *format = inference->dates.items[verdict->dates]->date_format;
    const char *rival = find_rival_format(inference, *verdict);
    const struct inferred_column *short_year =
        find_with(inference, holds_dates, *verdict, SEEN_SHORT_YEAR);

    if (verdict->dates && short_year) {
        error_hint(inference_ask(inference, short_year, SEEN_SHORT_YEAR,
                                 "does not show which part is its year"),
                   "Say so with a data property such as \"date_format\"=\"%.*sy\".",
                   (int)strlen(format) - 1, format);
        verdict->dates = 0;
    } else if (verdict->dates && rival) {
        error_hint(inference_ask(inference,
                                 find_with(inference, holds_dates, *verdict, SEEN_LOCAL_DATE),
                                 SEEN_LOCAL_DATE, "reads two ways"),
                   "Add the data property \"date_format\"=\"%s\" or \"date_format\"=\"%s\".",
                   format, rival);
        verdict->dates = 0;
    } else if (verdict->dates) {
        inference_settle(inference, "date_format", format);
    } else if (!inference->files.format->goes_by_name &&
               find_with(inference, holds_dates, *verdict, SEEN_ANY)) {
        /* Without a format, Doris would take 03/04/05 for a day in 2003. */
        inference_settle(inference, "date_format", "%Y-%m-%d");
    }
}

static void settle_blanks(struct inference *inference)
{
    if (!keys_hold(inference->files.format->property_names, "trim"))
        return;
    for (size_t i = 0; i < inference->columns.count; i++)
        if (evidence_count(&inference->columns.items[i].evidence, SEEN_PADDED) &&
            !inference_states(inference, "trim_space"))
            inference_settle(inference, "trim", "true");
    if (!inference->files.format->goes_by_name && inference->rows)
        inference_settle(inference, "empty_field_as_null", "true");
}

struct verdict spellings_settle(struct inference *inference)
{
    struct verdict verdict = { 0 };

    /* A format that knows its types has no spelling. */
    if (!inference->feed)
        return verdict;
    settle_numbers(inference, &verdict);
    settle_dates(inference, &verdict);
    settle_blanks(inference);
    return verdict;
}

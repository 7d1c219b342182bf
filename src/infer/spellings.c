#include "infer/spellings.h"

#include "brokers/options.h"
#include "formats/column_properties.h"
#include "infer/naming.h"

static bool has_marks_to_state(const struct inference *inference,
                               const struct inferred_column *column)
{
    return column->reading.kind == READS_AS_NUMBER &&
           evidence_count(&column->evidence, SEEN_MARKED) &&
           !column_states_marks(&inference->files.request.properties, column->field);
}

/* The reader takes the plain style unasked, except where a point may part thousands. */
static bool needs_style(const struct inferred_column *column)
{
    return column->reading.style || evidence_count(&column->evidence, SEEN_DOUBTFUL_POINT);
}

/* With a column, for that alone. */
static void state(struct inference *inference, const struct inferred_column *column,
                  const char *key, const char *value)
{
    inference_settle(
        inference,
        column ? column_property_name(inference->planner->arena, key, column->field) : key, value);
}

static void state_style(struct inference *inference, const struct inferred_column *column,
                        struct number_style style)
{
    struct arena *arena = inference->planner->arena;

    state(inference, column, "decimal_separator", arena_printf(arena, "%c", style.decimal));
    if (style.thousands)
        state(inference, column, "thousands_separator", arena_printf(arena, "%c", style.thousands));
}

static void state_numbers(struct inference *inference)
{
    struct number_style shared = { 0 };
    bool is_needed = false, agree = true;

    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];
        const struct number_style own = number_styles[column->reading.style];

        if (!has_marks_to_state(inference, column))
            continue;
        is_needed |= needs_style(column);
        agree &= !shared.decimal || shared.decimal == own.decimal;
        agree &= !shared.thousands || !own.thousands || shared.thousands == own.thousands;
        shared =
            (struct number_style){ own.decimal, own.thousands ? own.thousands : shared.thousands };
    }
    if (is_needed && agree)
        state_style(inference, NULL, shared);
    for (size_t i = 0; !agree && i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (has_marks_to_state(inference, column) && needs_style(column))
            state_style(inference, column, number_styles[column->reading.style]);
    }
}

static void state_dates(struct inference *inference)
{
    const char *shared = NULL;
    bool has_dates = false, agree = true;

    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct reading *reading = &inference->columns.items[i].reading;

        if (reading->kind != READS_AS_DATE)
            continue;
        has_dates = true;
        agree &= !shared || !reading->date_format || strcmp(shared, reading->date_format) == 0;
        shared = shared ? shared : reading->date_format;
    }
    for (size_t i = 0; !agree && i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (column->reading.kind == READS_AS_DATE && column->reading.date_format)
            state(inference, column, "date_format", column->reading.date_format);
    }
    if (shared && agree)
        state(inference, NULL, "date_format", shared);
    /* Without a format, Doris would take 03/04/05 for a day in 2003. */
    else if (has_dates && !inference->files.format->goes_by_name)
        state(inference, NULL, "date_format", "%Y-%m-%d");
}

/* Text keeps its spaces, as any other byte. A table that a person has made takes it without. */
static void state_blanks(struct inference *inference)
{
    if (!keys_hold(inference->files.format->property_names, "trim"))
        return;
    for (size_t i = 0; !inference->holds_to_rules && i < inference->columns.count; i++)
        if (evidence_count(&inference->columns.items[i].evidence, SEEN_PADDED) &&
            !inference_states(inference, "trim_space"))
            inference_settle(inference, "trim", "true");
    if (!inference->files.format->goes_by_name && inference->rows)
        inference_settle(inference, "empty_field_as_null", "true");
}

static void state_excel_text(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    struct names fields = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++)
        if (evidence_count(&inference->columns.items[i].evidence, SEEN_EXCEL_TEXT))
            *LIST_PUSH(arena, &fields) = inference->columns.items[i].field;
    if (!fields.count || inference_states(inference, "unquote_excel_text"))
        return;
    inference_settle(inference, "unquote_excel_text", "true");
    naming_list(inference, "formulas like =\"007\" give their text in", &fields);
}

/*
 * A later file may have true where these have none, and as 1 it would pass for a number. In a table
 * that a person has made, it stays the 1 that a LOAD makes of it.
 */
static void state_booleans(struct inference *inference)
{
    if (inference->holds_to_rules)
        inference_settle(inference, "boolean_as_string", "true");
}

void spellings_state(struct inference *inference)
{
    if (inference_is_json(inference)) {
        state_booleans(inference);
    } else {
        state_numbers(inference);
        state_excel_text(inference);
    }
    state_dates(inference);
    state_blanks(inference);
}

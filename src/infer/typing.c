#include "infer/typing.h"

#include "base/limits.h"
#include "brokers/options.h"
#include "formats/heading.h"
#include "infer/doubts.h"
#include "infer/naming.h"

/* Values may grow a thousandfold, and text in a key fourfold. */
#define SPARE_DIGITS 3
#define SPARE_LENGTH 4
#define LEAST_KEY_BYTES 255
/* Money has cents, even in a file where all amounts happen to be round. */
#define LEAST_SCALE 2
#define BIGINT_DIGITS 18
/* So many stay a number in SQLite. */
#define SHORT_DECIMAL_DIGITS 15

struct typing {
    struct inference *inference;
    struct arena *arena;
    struct inferred_column *column;
    const struct evidence *evidence;
};

static void explain(const struct typing *typing, enum value_kind example, const char *remark,
                    bool is_doubtful)
{
    column_note(typing->inference, typing->column, example, remark, is_doubtful);
}

static bool counts_days(const struct inferred_column *column)
{
    return column->reading.kind == READS_AS_NUMBER &&
           evidence_is_all(&column->evidence, SEEN_DAY_NUMBER);
}

static bool has_borrowed_marks(const struct inferred_column *column)
{
    return type_is_numeric(column->type) && column->reading.is_borrowed;
}

/* Whoever pads 1.1 to 1.10 pads every value, so the two beside each other may be versions. */
static bool may_merge_versions(const struct inferred_column *column)
{
    const bool has_comma = number_styles[column->reading.style].decimal == ',';
    const uint64_t scales = column->evidence.scales[has_comma], fewest = scales & -scales;

    return type_is_numeric(column->type) && (column->evidence.padded_scales[has_comma] & ~fewest);
}

static bool keeps_spaces(const struct inferred_column *column)
{
    return type_is_string(column->type) && evidence_count(&column->evidence, SEEN_PADDED);
}

/* Notes the remark once, with the columns that it is true of. Returns whether any is. */
static bool note_columns(struct inference *inference,
                         bool (*applies)(const struct inferred_column *), const char *remark)
{
    struct names names = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++)
        if (applies(&inference->columns.items[i]))
            *LIST_PUSH(inference->planner->arena, &names) = inference->columns.items[i].name;
    naming_list(inference, remark, &names);
    return names.count > 0;
}

static void note_spaces(struct inference *inference)
{
    if (!keys_hold(inference->files.format->property_names, "trim") ||
        inference_states(inference, "trim") || inference_states(inference, "trim_space"))
        return;
    if (note_columns(inference, keeps_spaces, "text keeps the spaces around it in"))
        inference_offer(inference, "those spaces are padding", "trim", "true");
}

/* NULL if no type keeps them. */
static const struct type *type_numbers(const struct typing *typing)
{
    const struct evidence *evidence = typing->evidence;
    struct digits digits =
        evidence->digits[number_styles[typing->column->reading.style].decimal == ','];
    /* An integer type reads no exponent. */
    int scale = digits.scale > 0 || evidence_count(evidence, SEEN_EXPONENT)
                    ? MAX(digits.scale, LEAST_SCALE)
                    : 0;
    int needed = digits.whole + scale;

    if (needed > MAX_DECIMAL_DIGITS)
        return evidence_count(evidence, SEEN_EXPONENT) &&
                       !evidence_count(evidence, SEEN_BEYOND_DOUBLE)
                   ? type_of(TYPE_DOUBLE)
                   : NULL;
    if (scale)
        return type_decimal(typing->arena,
                            needed + SPARE_DIGITS <= SHORT_DECIMAL_DIGITS ? SHORT_DECIMAL_DIGITS
                                                                          : MAX_DECIMAL_DIGITS,
                            scale);
    if (evidence_count(evidence, SEEN_QUOTED))
        return NULL;
    if (counts_days(typing->column))
        explain(typing, SEEN_ANY, "may be a date as a spreadsheet counts it, but stays a number",
                false);
    /* Thousands marks hide the exact size. */
    if (evidence_count(evidence, SEEN_MARKED) ? needed > BIGINT_DIGITS
                                              : evidence_count(evidence, SEEN_BEYOND_BIGINT) > 0)
        return type_of(TYPE_LARGEINT);
    return type_of(TYPE_BIGINT);
}

static void explain_text(const struct typing *typing)
{
    const struct evidence *evidence = typing->evidence;
    uint64_t all = evidence_count(evidence, SEEN_ANY),
             numbers = evidence_count(evidence, SEEN_NUMBER);
    uint64_t dates = evidence_count(evidence, SEEN_DATE), typed = MAX(numbers, dates);
    uint64_t decorated = evidence_count(evidence, SEEN_DECORATED) +
                         (typed ? evidence_count(evidence, SEEN_NULL_WORD) : 0);

    if (typing->column->note)
        return;
    if (evidence_count(evidence, SEEN_EXCEL_TEXT)) {
        explain(typing, SEEN_EXCEL_TEXT, "is marked as text", false);
    } else if (!all) {
        typing->column->note = "no value shows its type";
        typing->column->is_doubtful = true;
    } else if (evidence_count(evidence, SEEN_CODE)) {
        explain(typing, SEEN_CODE, "would not stay the same as a number", false);
    } else if (evidence_count(evidence, SEEN_ADDRESS)) {
        explain(typing, SEEN_ADDRESS, "is an address", false);
    } else if (numbers == all && evidence_count(evidence, SEEN_MARKED)) {
        explain(typing, SEEN_MARKED, "may be a number, but no one type and spelling fits all",
                true);
    } else if (dates == all) {
        explain(typing, SEEN_LOCAL_DATE, "may be a date, but no one format fits all", true);
    } else if (evidence_count(evidence, SEEN_OTHER) && 2 * (typed + decorated) >= all) {
        explain(typing, SEEN_OTHER, dates > numbers ? "is no date" : "is no plain number", true);
    } else if (numbers && dates) {
        explain(typing, SEEN_NUMBER, "stands among dates", true);
    }
}

static const struct type *type_text(const struct typing *typing)
{
    size_t longest = typing->evidence->longest;

    explain_text(typing);
    if (!typing->column->is_key)
        return type_of(TYPE_STRING);

    struct type *type = arena_copy(typing->arena, type_of(TYPE_VARCHAR), sizeof *type);

    type->length = MIN(type->length, MAX(LEAST_KEY_BYTES, SPARE_LENGTH * longest));
    return type;
}

static const struct type *type_times(const struct typing *typing)
{
    if (evidence_is_all(typing->evidence, SEEN_ZONE))
        return type_timestamptz(typing->evidence->time_scale, TEXT_FORM_USUAL);
    if (evidence_count(typing->evidence, SEEN_ZONE))
        explain(typing, SEEN_ZONE, "is stored as that time in the load's zone", false);
    return evidence_count(typing->evidence, SEEN_TIME) ? type_datetime(typing->evidence->time_scale)
                                                       : type_of(TYPE_DATE);
}

static const struct type *choose_type(const struct typing *typing)
{
    const struct evidence *evidence = typing->evidence;
    const struct reading *reading = &typing->column->reading;
    const struct type *number = reading->kind == READS_AS_NUMBER ? type_numbers(typing) : NULL;

    if (number)
        return number;
    if (reading->kind == READS_AS_DATE)
        return type_times(typing);
    if (reading->kind == READS_AS_BOOLEAN)
        return type_of(TYPE_BOOLEAN);
    return evidence_is_all(evidence, SEEN_NESTED) ? type_of(TYPE_JSON) : type_text(typing);
}

/* A copy takes the notes, which are about a new table. */
const struct type *typing_own_type(struct inference *inference,
                                   const struct inferred_column *column)
{
    struct inferred_column copy = *column;

    return choose_type(
        &(struct typing){ inference, inference->planner->arena, &copy, &copy.evidence });
}

const struct type *typing_text_type(struct inference *inference,
                                    const struct inferred_column *column)
{
    struct inferred_column copy = *column;

    return type_text(
        &(struct typing){ inference, inference->planner->arena, &copy, &copy.evidence });
}

bool typing_mark_keys(struct inference *inference, struct lade_error *err)
{
    const struct names *keys = &inference->request->keys;
    struct arena *arena = inference->planner->arena;
    struct names names = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++)
        *LIST_PUSH(arena, &names) = inference->columns.items[i].name;
    for (size_t i = 0; i < keys->count; i++) {
        const char *key = heading_key(arena, text_of(keys->items[i]));
        size_t index = names_find(&names, key);

        if (index == NOT_FOUND) {
            error_set(err, ERROR_REFUSED, "the key \"%s\" is no column of the files",
                      keys->items[i]);
            return error_suggest_among(err, key, &names);
        }
        inference->columns.items[index].is_key = true;
    }
    return true;
}

void typing_choose(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    size_t longest = 0;

    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];

        longest = MAX(longest, column->evidence.longest);
        if (!column->type)
            column->type =
                choose_type(&(struct typing){ inference, arena, column, &column->evidence });
    }
    if (!inference->table) {
        note_columns(inference, counts_days,
                     "numbers that may be a spreadsheet's dates stay numbers in");
        note_columns(inference, has_borrowed_marks,
                     "a mark before three digits parts thousands, as other columns show, in");
        note_columns(inference, may_merge_versions,
                     "values like 1.1 and 1.10 become the same number in");
        note_spaces(inference);
    }
    if (longest > DEFAULT_MAX_STRING_BYTES)
        inference_settle(inference, "max_string_bytes",
                         arena_digits(arena, (int64_t)MAX(longest, DEFAULT_MAX_RECORD_BYTES)));
}

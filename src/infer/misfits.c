#include "infer/misfits.h"

#include "formats/column_properties.h"
#include "grammar/print.h"
#include "infer/doubts.h"
#include "infer/fit.h"
#include "infer/strictness.h"
#include "infer/typing.h"
#include "infer/widening.h"
#include "plan/named_fields.h"
#include "types/cast.h"
#include "types/prints_back.h"

#define COMPACT_DATE_DIGITS 8
#define MOST_NAMED_MISFITS 10
#define NO_EXAMPLE VALUE_KINDS

static uint64_t seen(const struct inferred_column *column, enum value_kind kind)
{
    return evidence_count(&column->evidence, kind);
}

static const char *type_in_table(struct inference *inference, const struct inferred_column *column)
{
    return arena_printf(inference->planner->arena, "%s column \"%s\"",
                        type_name(inference->planner->arena, column->stored->type), column->name);
}

/* The column's first misfit is the one that a refusal names. */
static void note_misfit(struct inference *inference, struct inferred_column *column,
                        enum value_kind example, const char *verb)
{
    struct arena *arena = inference->planner->arena;

    if (column->misfit.cause)
        return;
    /* Zero has neither the most digits nor the most decimals. */
    if (example != NO_EXAMPLE && !seen(column, example))
        example = SEEN_ANY;
    if (example == NO_EXAMPLE) {
        column->misfit.cause =
            arena_printf(arena, "the files %s %s", verb, type_in_table(inference, column));
        return;
    }
    column->misfit.example = &column->evidence.seen[example].first;
    column->misfit.cause = arena_printf(arena, "value \"%s\" %s %s",
                                        text_preview(column->misfit.example->value).string, verb,
                                        type_in_table(inference, column));
}

static bool is_mended_by_load(const struct inference *inference, const struct type *from,
                              const struct type *to)
{
    return fit_adds_columns(inference) && widening_loses_nothing(from, to);
}

/* Where the user has said what becomes of bad rows, only a change that the load makes counts. */
static void ask_for_type(struct inference *inference, struct inferred_column *column,
                         const struct type *type, enum value_kind example, const char *verb)
{
    const bool is_mended = is_mended_by_load(inference, column->stored->type, type);

    if (type_equal(type, column->stored->type) || (!is_mended && fit_is_lenient(inference)))
        return;
    column->type = type;
    column->misfit.is_mended = is_mended;
    note_misfit(inference, column, example, verb);
}

static void ask_for_text(struct inference *inference, struct inferred_column *column,
                         enum value_kind example, const char *verb)
{
    ask_for_type(inference, column, typing_text_type(inference, column), example, verb);
}

/* If this returns true, the caller offers the property. */
static bool ask_for_property(struct inference *inference, struct inferred_column *column,
                             enum value_kind example, const char *verb)
{
    if (fit_is_lenient(inference))
        return false;
    column->misfit.cause = NULL;
    column->misfit.needs_property = true;
    note_misfit(inference, column, example, verb);
    return true;
}

/* Text */

/* The first value that is not of the column's kind, or NO_EXAMPLE. */
static enum value_kind find_stranger(const struct inference *inference,
                                     const struct inferred_column *column)
{
    const struct type *type = column->stored->type;
    const bool is_boolean = type->kind == TYPE_BOOLEAN;

    if (seen(column, SEEN_NESTED))
        return SEEN_NESTED;
    if (seen(column, SEEN_WORD))
        return SEEN_WORD;
    if (seen(column, SEEN_BOOLEAN) && !is_boolean)
        return SEEN_BOOLEAN;
    if (seen(column, SEEN_DATE) && !type_is_temporal(type))
        return SEEN_DATE;
    if (seen(column, SEEN_NUMBER) && (is_boolean || type_is_temporal(type)) &&
        strictness_holds_for(inference, column) &&
        !strictness_reads_compact_dates(inference, column))
        return SEEN_NUMBER;
    return NO_EXAMPLE;
}

/* The first value that converts, but would not print back; or NO_EXAMPLE. */
static enum value_kind find_respelt(const struct inference *inference,
                                    const struct inferred_column *column)
{
    const struct properties *properties = &inference->files.request.properties;

    if (!strictness_holds_for(inference, column))
        return NO_EXAMPLE;
    if (type_is_temporal(column->stored->type))
        return seen(column, SEEN_DATE_LIKE_CODE) && !strictness_date_format(inference, column)
                   ? SEEN_DATE_LIKE_CODE
                   : NO_EXAMPLE;
    if (seen(column, SEEN_CODE))
        return SEEN_CODE;
    if (column->is_key && seen(column, SEEN_TWO_SPELLINGS) &&
        !column_states_marks(properties, column->field))
        return SEEN_TWO_SPELLINGS;
    return NO_EXAMPLE;
}

static bool may_be_compact_dates(const struct inference *inference,
                                 const struct inferred_column *column)
{
    const struct text first = column->evidence.seen[SEEN_NUMBER].first.value;

    return type_is_temporal(column->stored->type) && !seen(column, SEEN_MARKED) &&
           !strictness_date_format(inference, column) && first.length == COMPACT_DATE_DIGITS &&
           column->evidence.digits[0].whole == COMPACT_DATE_DIGITS &&
           !value_parse(&(struct cast_context){ 0 }, first, type_of(TYPE_DATE),
                        &(struct value){ 0 });
}

/* Whether the value is on a line that looks like a header, though the table's files have none. */
static bool is_in_header(const struct inference *inference, const struct example *example)
{
    const struct other_shape *other = &inference->other_shape;
    const char *line = arena_digits(inference->planner->arena, (int64_t)example->line);

    return other->key && strcmp(other->key, "skip_lines") == 0 && strcmp(other->value, line) == 0;
}

static void find_text_among_values(struct inference *inference, struct inferred_column *column)
{
    const enum value_kind stranger = find_stranger(inference, column);
    const enum value_kind respelt = find_respelt(inference, column);

    if (stranger == SEEN_NUMBER && may_be_compact_dates(inference, column)) {
        if (ask_for_property(inference, column, SEEN_NUMBER, "would not stay the same in"))
            inference_offer(
                inference, "the digits are a year, a month and a day",
                column_property_name(inference->planner->arena, "date_format", column->field),
                "%Y%m%d");
    } else if (stranger == SEEN_WORD &&
               is_in_header(inference, &column->evidence.seen[SEEN_WORD].first)) {
        const struct other_shape *other = &inference->other_shape;

        if (ask_for_property(inference, column, SEEN_WORD, "does not fit"))
            inference_offer(inference, other->assumption, other->key, other->value);
    } else if (stranger != NO_EXAMPLE) {
        ask_for_text(inference, column, stranger, "does not fit");
    } else if (respelt != NO_EXAMPLE) {
        ask_for_text(inference, column, respelt, "would not stay the same in");
    } else if (seen(column, SEEN_NULL_WORD) && column->is_key) {
        ask_for_text(inference, column, SEEN_NULL_WORD, "does not fit");
    } else if (seen(column, SEEN_NULL_WORD) &&
               ask_for_property(inference, column, SEEN_NULL_WORD, "does not fit")) {
        offer_null_words(inference, column);
    }
}

void misfits_find_text(struct inference *inference)
{
    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];
        const struct type *type = column->stored ? column->stored->type : NULL;

        if (!type || !seen(column, SEEN_ANY))
            continue;
        if (type_is_numeric(type) || type_is_temporal(type))
            find_text_among_values(inference, column);
        else if (type_is_json(type) && seen(column, SEEN_QUOTED))
            ask_for_text(inference, column, SEEN_QUOTED, "would not stay a string in");
    }
}

/* Types that are too narrow */

static void check_zones(struct inference *inference, struct inferred_column *column,
                        enum value_kind example)
{
    const char *verb = type_is_nested(column->stored->type)    ? "differ in having zones from"
                       : type_is_instant(column->stored->type) ? "have times without a zone for"
                                                               : "have times with a zone for";

    if (!inference_states(inference, "timezone") && strictness_holds_for(inference, column) &&
        ask_for_property(inference, column, example,
                         example == NO_EXAMPLE ? verb : "would lose its zone in"))
        offer_zone(inference);
}

static bool check_times(struct inference *inference, struct inferred_column *column,
                        struct lade_error *err)
{
    const bool is_instant = type_is_instant(column->stored->type);
    struct text twin = { 0 };

    if (column->is_key && !key_times_find_twin(&column->key_times, inference->planner->cancel,
                                               inference->planner->arena, &twin, err))
        return false;
    if (twin.bytes && strictness_holds_for(inference, column)) {
        ask_for_text(inference, column, NO_EXAMPLE,
                     arena_printf(inference->planner->arena,
                                  "write \"%s\" in two ways, which would be one key in",
                                  text_preview(twin).string));
        return true;
    }
    if (column->stored->type->kind == TYPE_DATE)
        ask_for_type(inference, column, widen_for_times(column), SEEN_TIME,
                     "would lose its time in");
    else
        ask_for_type(inference, column, widen_for_times(column), NO_EXAMPLE,
                     "have more decimals of a second than");
    if (seen(column, SEEN_ZONE) != (is_instant ? seen(column, SEEN_DATE) : 0))
        check_zones(inference, column, is_instant ? NO_EXAMPLE : SEEN_ZONE);
    return true;
}

static bool has_more_decimals(const struct inferred_column *column)
{
    const bool has_comma = number_styles[column->reading.style].decimal == ',';
    const struct digits digits = column->evidence.digits[has_comma];

    if (type_is_real(column->stored->type))
        return digits.unpadded_scale > digits.whole;
    return digits.unpadded_scale > column->stored->type->scale;
}

static void check_numbers(struct inference *inference, struct inferred_column *column)
{
    if (column->reading.kind == READS_AS_NUMBER) {
        const struct type *wider = widen_for_numbers(inference, column);
        const bool gains_decimals = has_more_decimals(column);

        ask_for_type(inference, column, wider, gains_decimals ? SEEN_FINEST : SEEN_LARGEST,
                     gains_decimals ? "has too many decimals for" : "has too many digits for");
        /* A FLOAT keeps some longer numbers, and the load checks each. */
        column->misfit.is_unproven =
            column->stored->type->kind == TYPE_FLOAT && wider->kind == TYPE_DOUBLE;
    } else if (!column->misfit.is_asked_about) {
        ask_for_text(inference, column, SEEN_MARKED, "does not fit");
    } else if (!seen(column, SEEN_DOUBTFUL_POINT) && !seen(column, SEEN_SHORT_LEAD)) {
        /* 2,4 may as well be a list, so the question has text as its other answer. */
        ask_for_text(inference, column, SEEN_MARKED, "does not fit");
        column->misfit.is_mended = false;
    }
}

static bool gains_members(const struct type *from, const struct type *to)
{
    if (!type_is_nested(from) || from->kind != to->kind)
        return false;
    for (size_t i = 0; i < from->members.count; i++)
        if (gains_members(from->members.items[i].type, to->members.items[i].type))
            return true;
    return to->members.count > from->members.count;
}

/*
 * The values of a typed file have not been read, and may well fit though their type does not. So
 * the load is tried, unless it would lose something without a fault.
 */
static void check_type(struct inference *inference, struct inferred_column *column)
{
    struct arena *arena = inference->planner->arena;
    const struct type *stored = column->stored->type, *given = column->given;
    const struct type *wider =
        widen_for_type(arena, stored, given, fit_takes_new_columns(inference));
    const char *verb = arena_printf(arena, "have %s for", type_name(arena, given));
    const bool holds_most = type_equal(wider, stored);

    if (holds_most)
        wider = widen_for_any_value(arena, stored, given);
    if (type_is_string(wider) && column->is_key)
        wider = type_is_string(stored) ? stored : typing_text_type(inference, column);
    ask_for_type(inference, column, wider, NO_EXAMPLE, verb);
    /* A column that has only NULL is text in some files. */
    if (type_is_string(given) || holds_most)
        column->misfit.is_mended = false;
    column->misfit.is_unproven = !gains_members(stored, wider) && cast_exists(given, stored) &&
                                 !(stored->kind == TYPE_FLOAT && given->kind == TYPE_DOUBLE);
    if (zones_differ(stored, given) || (type_is_temporal(stored) && column->mixes_kinds))
        check_zones(inference, column, NO_EXAMPLE);
}

static void note_new_column(struct inference *inference, struct inferred_column *column)
{
    column->misfit.cause =
        arena_printf(inference->planner->arena, "the files have the new column \"%s\"",
                     text_preview(text_of(column->name)).string);
    column->misfit.is_mended = fit_adds_columns(inference);
}

static bool check_column(struct inference *inference, struct inferred_column *column,
                         struct lade_error *err)
{
    const struct type *type = column->type;

    if (!column->stored)
        note_new_column(inference, column);
    else if (!type_equal(type, column->stored->type))
        return true;
    else if (type->length && type_is_string(type) && column->evidence.longest > type->length)
        ask_for_text(inference, column, NO_EXAMPLE,
                     arena_printf(inference->planner->arena, "have text of %zu bytes for",
                                  column->evidence.longest));
    else if (column->given)
        check_type(inference, column);
    else if (type_is_temporal(type) && seen(column, SEEN_DATE))
        return check_times(inference, column, err);
    else if (type_is_numeric(type) && type->kind != TYPE_BOOLEAN && seen(column, SEEN_NUMBER))
        check_numbers(inference, column);
    return true;
}

bool misfits_find_narrow(struct inference *inference, struct lade_error *err)
{
    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];

        if (column->name && !check_column(inference, column, err))
            return false;
    }
    return true;
}

/* The ways on */

static bool needs_alter(const struct inferred_column *column)
{
    return column->misfit.cause &&
           (!column->stored || !type_equal(column->type, column->stored->type));
}

/* MODIFY restates all but the type. Files may lack a column that was added. */
static struct column_def define_column(const struct inferred_column *column)
{
    struct column_def def = { column->name, .comment = ADDED_COLUMN_COMMENT };

    if (column->stored)
        def = *column->stored;
    def.type = column->type;
    return def;
}

struct ast_alterations misfits_mended_by_load(const struct inference *inference)
{
    struct ast_alterations list = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (needs_alter(column) && column->misfit.is_mended)
            *LIST_PUSH(inference->planner->arena, &list) =
                (struct ast_alteration){ column->stored ? ALTER_MODIFY_COLUMN : ALTER_ADD_COLUMN,
                                         .column = define_column(column) };
    }
    return list;
}

static bool stops_load(const struct misfit *misfit)
{
    return misfit->needs_property || (misfit->cause && !misfit->is_mended && !misfit->is_unproven);
}

bool misfits_refuse(const struct inference *inference, struct lade_error *err)
{
    const struct misfit *first = NULL;
    struct buffer others = { 0 };
    size_t count = 0;

    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (!stops_load(&column->misfit))
            continue;
        if (!first)
            first = &column->misfit;
        else if (count++ < MOST_NAMED_MISFITS)
            buffer_printf(&others, "%s\"%s\"", count > 1 ? ", " : "; nor do the files fit ",
                          text_preview(text_of(column->name)).string);
    }
    if (count > MOST_NAMED_MISFITS)
        buffer_printf(&others, " and %zu more", count - MOST_NAMED_MISFITS);
    if (first)
        error_set(err, ERROR_DATA, "%s%s", first->cause, buffer_string(&others));
    if (first && first->example)
        error_add_origin(err, first->example->input, first->example->line);
    buffer_free(&others);
    return first != NULL;
}

static bool is_blamed(const struct inference *inference, const struct inferred_column *column,
                      const struct lade_error *err)
{
    return strstr(err->cause,
                  arena_printf(inference->planner->arena, "column \"%s\"", column->name));
}

bool misfits_explain(const struct inference *inference, const struct lade_error *err)
{
    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (needs_alter(column) && !column->misfit.is_mended &&
            (err->code == ERROR_QUALITY || err->code == ERROR_DATA) &&
            is_blamed(inference, column, err))
            return true;
    }
    return false;
}

/* What a stored value turns into, or NULL if it stays as it is. */
static const char *describe_respelling(const struct type *from, const struct type *to)
{
    if (widening_loses_nothing(from, to))
        return NULL;
    if (type_is_nested(to))
        return "values with items of the new types";
    if (type_is_real(to))
        return "rounded past 15 digits";
    if (from->kind == TYPE_BOOLEAN)
        return "text, 1 for true and 0 for false";
    if (type_is_temporal(from))
        return "text in ISO form, so that 31.01.2026 is 2026-01-31";
    return type_is_numeric(from) ? "text as lade prints them, so that 1.5 may be 1.50"
                                 : "text as lade prints them";
}

/* Stored values are not changed for the sake of a column whose files may well fit. */
static bool may_stay(const struct inference *inference, const struct inferred_column *column,
                     const struct lade_error *err)
{
    return column->misfit.is_unproven && !is_blamed(inference, column, err) &&
           !widening_loses_nothing(column->stored->type, column->type);
}

struct remedy misfits_remedy(const struct inference *inference, const char *table,
                             const struct lade_error *err)
{
    struct arena *arena = inference->planner->arena;
    struct remedy remedy = { .offered = inference->offered, .assumptions = inference->assumptions };
    struct buffer sql = { 0 }, caveat = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (!needs_alter(column) || may_stay(inference, column, err) ||
            column->misfit.is_asked_about != (inference->questions.count > 0))
            continue;
        struct column_def def = define_column(column);
        const char *change =
            column->stored ? describe_respelling(column->stored->type, column->type) : NULL;

        if (!sql.length)
            buffer_printf(&sql, "ALTER TABLE %s ", table);
        else
            buffer_add_string(&sql, ", ");
        buffer_add_string(&sql, column->stored ? "MODIFY COLUMN " : "ADD COLUMN ");
        print_column(&sql, &def);
        if (change)
            buffer_printf(&caveat, "%s of \"%s\" become %s",
                          caveat.length ? "; those" : "The stored values",
                          text_preview(text_of(column->name)).string, change);
    }
    remedy.alter = sql.length ? buffer_finish(&sql, arena).bytes : NULL;
    remedy.caveat = caveat.length ? buffer_finish(&caveat, arena).bytes : NULL;
    return remedy;
}

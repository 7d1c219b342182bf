#include "infer/strictness.h"

#include <ctype.h>
#include <inttypes.h>

#include "formats/column_properties.h"
#include "infer/widening.h"
#include "plan/options.h"

#define MOST_NAMED 20

static uint64_t seen(const struct inferred_column *column, enum value_kind kind)
{
    return evidence_count(&column->evidence, kind);
}

/* A user who relaxes "strict_mode" takes altered values, and so respelt ones too. */
static struct load_options options_in_force(const struct inference *inference)
{
    struct load_options options;
    struct lade_error reported_when_opened;

    load_options_of_properties(&inference->load_properties, NULL, &options, &reported_when_opened);
    if (!inference_states(inference, "strict_spelling") && !options.spelling_exceptions)
        options.strict_spelling = inference->holds_to_rules && options.strictness == STRICT_ALL;
    return options;
}

bool strictness_holds_for(const struct inference *inference, const struct inferred_column *column)
{
    const struct load_options options = options_in_force(inference);

    return load_keeps_spelling(&options, column->name);
}

const char *strictness_date_format(const struct inference *inference,
                                   const struct inferred_column *column)
{
    const struct properties *properties = &inference->files.request.properties;
    const struct property *own = column_property_find(properties, "date_format", column->field);

    return own ? own->value : property_string(properties, "date_format");
}

bool strictness_reads_compact_dates(const struct inference *inference,
                                    const struct inferred_column *column)
{
    const char *format = strictness_date_format(inference, column);

    if (!format || !type_is_temporal(column->type))
        return false;
    while (*format == '%' || isalpha((unsigned char)*format))
        format++;
    return !*format;
}

/* Whether the user's word, or the rest of the column, has let in what the LOAD would refuse. */
static bool needs_exception(const struct inference *inference, const struct inferred_column *column)
{
    const struct type *type = column->type;
    const bool is_trusted = !column->stored;

    if (type_is_temporal(type)) {
        const bool mixes_zones =
            column->mixes_kinds ||
            (column->given && type_is_instant(column->given) != type_is_instant(type)) ||
            seen(column, SEEN_ZONE) != (type_is_instant(type) ? seen(column, SEEN_DATE) : 0);

        return (mixes_zones && (is_trusted || inference_states(inference, "timezone"))) ||
               (seen(column, SEEN_DATE_LIKE_CODE) &&
                (is_trusted || strictness_date_format(inference, column))) ||
               (seen(column, SEEN_NUMBER) && strictness_reads_compact_dates(inference, column));
    }
    if (type_is_nested(type) && column->given)
        return zones_differ(type, column->given) && inference_states(inference, "timezone");
    if (!type_is_numeric(type) || seen(column, SEEN_CODE))
        return false;
    /* To the LOAD, the JSON number 1e21 is text like any other. */
    return seen(column, SEEN_BARE_EXPONENT) ||
           (column->is_key && seen(column, SEEN_TWO_SPELLINGS) &&
            column_states_marks(&inference->files.request.properties, column->field));
}

static void note_codes(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    const char *note = NULL;
    size_t count = 0;

    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];
        const struct example *first = &column->evidence.seen[SEEN_CODE].first;

        if (!column->stored || !type_is_numeric(column->type) || !seen(column, SEEN_CODE) ||
            strictness_holds_for(inference, column) || count++ >= MOST_NAMED)
            continue;
        note = arena_printf(arena, "%s \"%s\" (\"%s\" on line %" PRIu64 ")",
                            note ? arena_printf(arena, "%s,", note)
                                 : "text loses its spelling as a number in",
                            text_preview(text_of(column->name)).string,
                            text_preview(first->value).string, first->line);
    }
    if (count > MOST_NAMED)
        note = arena_printf(arena, "%s and %zu more", note, count - MOST_NAMED);
    if (note)
        *LIST_PUSH(arena, &inference->notes) = note;
}

void strictness_state(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    const struct load_options options = options_in_force(inference);
    const char *exceptions = options.spelling_exceptions;

    note_codes(inference);
    if (!options.strict_spelling)
        return;
    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (column->name && load_keeps_spelling(&options, column->name) &&
            needs_exception(inference, column))
            exceptions =
                exceptions ? arena_printf(arena, "%s, %s", exceptions, column->name) : column->name;
    }
    inference_settle(inference, "strict_spelling", "true");
    if (exceptions)
        properties_set(&inference->load_properties,
                       (struct property){ "strict_spelling_except", .value = exceptions }, arena);
}

#include "infer/doubts.h"

#include <inttypes.h>

#include "formats/column_properties.h"

void column_note(const struct inference *inference, struct inferred_column *column,
                 enum value_kind example, const char *remark, bool is_doubtful)
{
    const struct example *first = &column->evidence.seen[example].first;

    column->is_doubtful = is_doubtful;
    column->note = arena_printf(inference->planner->arena, "\"%s\" on line %" PRIu64 " %s",
                                text_preview(first->value).string, first->line, remark);
}

static const char *name_for(const struct inference *inference, const struct inferred_column *column,
                            const char *key)
{
    return column_property_name(inference->planner->arena, key, column->field);
}

static void ask_of_numbers(struct inference *inference, const struct inferred_column *column,
                           const char *key, char mark, bool has_rival)
{
    struct lade_error *question = inference_ask(inference, column, SEEN_MARKED,
                                                has_rival ? "reads two ways" : "may be no number");

    if (inference_is_json(inference))
        error_hint(question,
                   "Write it as a JSON number, or respell it with replace() in a LOAD's SET.");
    else if (has_rival)
        error_hint(question, "%s",
                   column_hint_for_mark(inference->planner->arena, column->field, mark));
    else
        error_hint(question, "If it is one, add the data property \"%s\"=\"%c\".",
                   name_for(inference, column, key), mark);
}

void doubt_numbers(struct inference *inference, struct inferred_column *column, unsigned index,
                   bool has_rival)
{
    struct arena *arena = inference->planner->arena;
    const struct number_style style = number_styles[index];
    const char *key = style.thousands ? "thousands_separator" : "decimal_separator";
    const char mark = style.thousands ? style.thousands : style.decimal;

    if (column->type) {
        column->misfit.is_asked_about = true;
        ask_of_numbers(inference, column, key, mark, has_rival);
        return;
    }
    column_note(inference, column, SEEN_MARKED,
                has_rival ? "reads as two different numbers" : "may be a number", true);
    if (inference_is_json(inference))
        return;
    const char *assumption = arena_printf(
        arena, "\"%c\" %s%s", mark, style.thousands ? "parts thousands" : "is the decimal mark",
        !has_rival        ? ""
        : style.thousands ? " (if not, write decimal_separator)"
                          : " (if not, write thousands_separator)");

    inference_offer(inference, assumption, name_for(inference, column, key),
                    arena_printf(arena, "%c", mark));
}

static const char *with_short_year(struct arena *arena, const char *format)
{
    return format ? arena_printf(arena, "%.*sy", (int)strlen(format) - 1, format) : NULL;
}

void doubt_dates(struct inference *inference, struct inferred_column *column, const char *format,
                 const char *rival)
{
    struct arena *arena = inference->planner->arena;
    const char *name = name_for(inference, column, "date_format");
    const bool has_short_year = evidence_count(&column->evidence, SEEN_SHORT_YEAR);
    const enum value_kind example = has_short_year ? SEEN_SHORT_YEAR
                                    : format       ? SEEN_LOCAL_DATE
                                                   : SEEN_DATE;
    const char *remark = has_short_year ? "does not show its year in full"
                         : rival        ? "reads two ways"
                         : __builtin_popcount(column->evidence.date_forms) > 1
                             ? "stands among dates of another spelling"
                             : "may be a date or a code";

    format = has_short_year ? with_short_year(arena, format) : format ? format : "%Y-%m-%d";
    rival = has_short_year ? with_short_year(arena, rival) : rival;
    if (column->type && rival) {
        error_hint(inference_ask(inference, column, example, remark),
                   "Add the data property \"%s\"=\"%s\" or \"%s\"=\"%s\".", name, format, name,
                   rival);
    } else if (column->type) {
        error_hint(inference_ask(inference, column, example, remark),
                   "If it is written so, add the data property \"%s\"=\"%s\".", name, format);
    } else {
        const char *assumption =
            rival ? arena_printf(arena, "days come first (if not, write %s)", rival)
                  : "they are dates";

        column_note(inference, column, example, remark, true);
        inference_offer(inference, assumption, name, format);
        if (has_short_year)
            inference_offer(inference, "the last two digits are a year from 1970 to 2069", name,
                            format);
    }
}

void offer_zone(struct inference *inference)
{
    const char *zone = zone_name(inference->planner->environment.zone);

    inference_offer(inference,
                    arena_printf(inference->planner->arena, "times are to be kept as in %s", zone),
                    "timezone", zone);
}

void doubt_zones(struct inference *inference, struct inferred_column *column)
{
    if (!column->is_doubtful)
        column_note(inference, column, SEEN_ZONE, "has a zone, and other times have none", true);
    offer_zone(inference);
}

void offer_null_words(struct inference *inference, const struct inferred_column *column)
{
    struct arena *arena = inference->planner->arena;
    const struct null_words *found = &column->evidence.null_words;
    struct null_words words =
        column_null_words(&inference->files.request.properties, column->field, arena);

    for (size_t i = 0; i < found->count; i++)
        *LIST_PUSH(arena, &words) = found->items[i];
    for (size_t i = 0; i < found->count; i++)
        inference_offer(
            inference, arena_printf(arena, "\"%.*s\" means NULL", TEXT_ARG(found->items[i])),
            name_for(inference, column, "null_format"), null_words_print(&words, arena));
}

void doubt_null_words(struct inference *inference, struct inferred_column *column)
{
    column_note(inference, column, SEEN_NULL_WORD,
                column->evidence.null_words.count > 1
                    ? "is one of several words that may stand for NULL"
                    : "may stand for NULL",
                true);
    offer_null_words(inference, column);
}

void doubt_key(struct inference *inference, struct inferred_column *column, struct text value)
{
    column->is_doubtful = true;
    column->note =
        arena_printf(inference->planner->arena,
                     "\"%s\" can be written in another way, which as a key would merge with it",
                     text_preview(value).string);
}

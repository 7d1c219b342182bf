#include "infer/abilities.h"

#include "targets/target.h"

static bool is_able(const struct inference *inference, enum target_ability ability)
{
    return (inference->target ? inference->target->abilities : target_default_abilities()) &
           ability;
}

/* Only typed files have NaN as a value. In text it is a word, which keeps its column text. */
static void allow_nan(struct inference *inference)
{
    if (!inference->files.format->is_typed ||
        property_find(&inference->request->properties, "strict_mode"))
        return;
    for (size_t i = 0; i < inference->columns.count; i++)
        if (inference->columns.items[i].type && type_is_real(inference->columns.items[i].type))
            inference_settle(inference, "nan_as_null", "true");
}

/* The types that a table has already are not inference's to choose. */
static bool is_chosen(const struct inferred_column *column)
{
    return column->name && (!column->stored || !type_equal(column->type, column->stored->type));
}

/* No number of more digits than a DECIMAL holds is inferred as LARGEINT. */
static void replace_largeint(struct inference *inference)
{
    for (size_t i = 0; i < inference->columns.count; i++)
        if (is_chosen(&inference->columns.items[i]) &&
            inference->columns.items[i].type->kind == TYPE_LARGEINT)
            inference->columns.items[i].type =
                type_decimal(inference->planner->arena, MAX_DECIMAL_DIGITS, 0);
}

static void keep_nul_as_bytes(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    struct buffer names = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];

        if (!column->name || column->stored || !type_is_string(column->type) ||
            !evidence_count(&column->evidence, SEEN_NUL))
            continue;
        column->type = type_of(TYPE_VARBINARY);
        buffer_printf(&names, "%s\"%s\"", names.length ? ", " : "",
                      text_preview(text_of(column->name)).string);
    }
    if (names.length)
        *LIST_PUSH(arena, &inference->notes) =
            arena_printf(arena, "the target's text cannot hold NUL, so these are VARBINARY: %s",
                         buffer_string(&names));
    buffer_free(&names);
}

bool abilities_adapt(struct inference *inference, struct lade_error *err)
{
    if (!is_able(inference, ABILITY_NAN))
        allow_nan(inference);
    if (inference->table && (!inference->holds_to_rules || inference->questions.count))
        return true;
    if (!is_able(inference, ABILITY_LARGEINT))
        replace_largeint(inference);
    if (!is_able(inference, ABILITY_NUL_IN_TEXT))
        keep_nul_as_bytes(inference);
    if (inference->request->keys.count && inference->target &&
        !target_check_abilities(inference->target, ABILITY_MERGE, err))
        return error_hint(err, "Leave out --key.");
    return true;
}

/*
 * The lines are a type, a date format, two marks for numbers, and then the text. A column must
 * convert it as a single value does, and the result must print as text that reads back the same.
 */
#include "base/utf8.h"
#include "grammar/parser.h"
#include "tests/fuzz/fuzz.h"
#include "types/cast.h"

static const struct spelling *take_spelling(struct text *input, struct arena *arena)
{
    struct text format = take_line(input, arena), marks = take_line(input, arena);
    const struct spelling *spelling;
    struct properties properties = { 0 };
    struct lade_error err;

    if (format.length)
        *LIST_PUSH(arena, &properties) = (struct property){ "date_format", .value = format.bytes };
    for (size_t i = 0; i < MIN(marks.length, 2); i++)
        *LIST_PUSH(arena, &properties) =
            (struct property){ i ? "thousands_separator" : "decimal_separator",
                               .value = arena_text(arena, text_slice(marks, i, i + 1)).bytes };
    return spelling_of_properties(&properties, marks.length > 0, arena, &spelling, &err) ? spelling
                                                                                         : NULL;
}

static void compare_with_column(const struct cast_context *context, const struct spelling *spelling,
                                struct text text, const struct type *type,
                                const struct value *value, enum fault fault)
{
    struct value padded = { .text = text, .valid = true };
    char *bytes = memset(arena_alloc(context->arena, text.length + BLOCK_PADDING), '7',
                         text.length + BLOCK_PADDING);

    padded.text.bytes = memcpy(bytes, text.bytes, text.length);

    struct column texts = column_repeat(context->arena, type_of(TYPE_STRING), &padded, 1);

    texts.padded = true;

    struct column cast = column_cast_spelt(context, spelling, &texts, type);
    struct value other = column_get(&cast, 0);

    REQUIRE(column_fault(&cast, 0) == fault && value_compare(type, value, &other) == 0);
}

void fuzz(struct text input, struct arena *arena)
{
    const struct cast_context context = { arena, zone_find(TEXT("+02:00")) };
    const struct type *type;
    struct lade_error err;
    struct value value, again;
    struct buffer printed = { 0 };

    if (!utf8_is_valid(input) || !parse_type(arena, take_line(&input, arena), &type, &err))
        return;

    const struct spelling *spelling = take_spelling(&input, arena);
    enum fault fault = value_parse_spelt(&context, spelling, input, type, &value);

    compare_with_column(&context, spelling, input, type, &value, fault);
    if (!value.valid)
        return;
    value_print_in(&printed, zone_find(TEXT("America/St_Johns")), type, &value);
    value_parse(&context, buffer_finish(&printed, arena), type, &again);
    REQUIRE(value_compare(type, &value, &again) == 0);
}

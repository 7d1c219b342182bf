#include "targets/postgres/rounding.h"

#include "base/utf8.h"
#include "targets/sql/digits.h"
#include "types/number.h"

/* The most places that a numeric without a precision keeps. */
#define UNLIMITED_SCALE 16383
/* An interval's modifier has its fields in the high half, and its precision in the low one. */
#define ANY_PRECISION 0xFFFF
enum { MONTH = 1 << 1, DAY = 1 << 3, HOUR = 1 << 10, MINUTE = 1 << 11, SECOND = 1 << 12 };

/* The scale has eleven bits and a sign. */
static int numeric_scale(int modifier)
{
    return modifier < 0 ? UNLIMITED_SCALE : (((modifier - MODIFIER_BIAS) & 0x7FF) ^ 0x400) - 0x400;
}

bool numeric_rounds_text(const struct pg_column *column, struct text number)
{
    return decimal_places(number) > numeric_scale(column->modifier);
}

static bool numeric_rounds(int modifier, struct number number)
{
    number = number_trim(number);
    return number.digits && -number.exponent > numeric_scale(modifier);
}

/* A longer value is an error, unless all that is too much is blanks. */
static bool cuts_blanks(int modifier, struct text text)
{
    size_t most = (size_t)(modifier - MODIFIER_BIAS), characters = 0;

    if (text.length <= most || text.bytes[text.length - 1] != ' ')
        return false;
    for (size_t i = 0; i < text.length; i++)
        characters += !utf8_is_continuation(text.bytes[i]);
    return characters > most;
}

/* Of the seconds in 04:05:06.789. */
static bool rounds_seconds(int precision, struct text text)
{
    const size_t point = find_byte(text, find_byte(text, 0, ':'), '.');

    return places_after(text, point) > (size_t)MIN(precision, MAX_DATETIME_SCALE);
}

/* Whether a number other than zero stands before the word, as in "3 days". */
static bool has_amount(struct text text, const char *word)
{
    const char *at = memmem(text.bytes, text.length, word, strlen(word));

    while (at && at > text.bytes && is_digit(at[-1]))
        if (*--at != '0')
            return true;
    return false;
}

/* As in "1 year 2 mons 3 days 04:05:06.789". A lesser field has a higher bit. */
static bool interval_rounds(int modifier, struct text text)
{
    int fields = modifier < 0 ? SECOND : modifier >> 16;
    size_t first = find_byte(text, 0, ':'),
           second = find_byte(text, MIN(first + 1, text.length), ':');

    if (fields < DAY &&
        (has_amount(text, " day") || (!(fields & MONTH) && has_amount(text, " mon"))))
        return true;
    if (fields < HOUR && has_amount(text, ":"))
        return true;
    if (fields < MINUTE && places_after(text, first))
        return true;
    if (fields < SECOND)
        return places_after(text, second) || rounds_seconds(0, text);
    return rounds_seconds(modifier & ANY_PRECISION, text);
}

/* The catalog gives money the scale of the server's currency as its modifier. */
static bool money_rounds(int scale, struct text text)
{
    size_t point = find_byte(text, 0, '.');
    bool has_decimal_comma = find_byte(text, point, ',') < text.length;

    return !has_decimal_comma && places_after(text, point) > (size_t)scale;
}

static bool may_round(const struct pg_column *column, const struct type *type)
{
    switch (column->base) {
    case PG_NUMERIC:
        return type->kind == TYPE_NUMBER && column->modifier >= 0;
    case PG_VARCHAR:
    case PG_BPCHAR:
        return type_is_string(type) && column->modifier >= 0;
    case PG_FLOAT4:
        return type_is_real(type);
    case PG_TIME:
    case PG_TIMETZ:
    case PG_INTERVAL:
    case PG_MONEY:
    case PG_NAME:
    case PG_CHAR:
        return type_is_string(type);
    default:
        return false;
    }
}

static bool rounds_items(const struct pg_column *column, const struct type *type, struct list list)
{
    for (size_t i = 0; i < list.count; i++)
        if (server_rounds(column, type_of_item(type, i), &list.items[i], (struct text){ 0 }))
            return true;
    return false;
}

bool server_rounds(const struct pg_column *column, const struct type *type,
                   const struct value *value, struct text source)
{
    if (value->valid && type->kind == TYPE_ARRAY)
        return rounds_items(column, type, value->list);
    if (!value->valid || !may_round(column, type))
        return false;
    switch (column->base) {
    case PG_NUMERIC:
        return numeric_rounds(column->modifier, value->number);
    case PG_FLOAT4:
        return float_loses_digits(value->real, source);
    case PG_VARCHAR:
    case PG_BPCHAR:
        return cuts_blanks(column->modifier, value->text);
    case PG_INTERVAL:
        return interval_rounds(column->modifier, value->text);
    case PG_MONEY:
        return money_rounds(column->modifier, value->text);
    case PG_NAME:
        return value->text.length > LONGEST_NAME;
    case PG_CHAR: /* one byte, which may be written as \377 */
        return value->text.length > (value->text.length && *value->text.bytes == '\\' ? 4 : 1);
    default:
        return rounds_seconds(column->modifier & ANY_PRECISION, value->text);
    }
}

static bool rounds(const struct column_def *column, const struct value *value, struct text source)
{
    return server_rounds(column->native->details, column->type, value, source);
}

const struct native_type *native_type_of(const struct pg_column *column, struct arena *arena)
{
    const struct type *type = type_of_column(column, arena);
    struct native_type native = { .details = column, .keeps_spelling = keeps_spelling(column) };

    if (may_round(column, column->element ? type_of_item(type, 0) : type))
        native.rounds = rounds;
    return arena_copy(arena, &native, sizeof native);
}

/* The text that each scalar type takes. */
#include <arpa/inet.h>
#include <math.h>

#include "base/memory.h"
#include "types/binary.h"
#include "types/convert.h"
#include "types/json/json.h"
#include "types/number.h"
#include "types/real.h"

#define SIGN_BIT ((uint128)1 << 127)

static enum fault parse_boolean(struct text text, struct value *out)
{
    out->integer = text_is(text, "1") || text_is(text, "true");
    return out->integer || text_is(text, "0") || text_is(text, "false") ? FAULT_NONE : FAULT_SYNTAX;
}

enum fault store_integer(int128 integer, const struct type *to, struct value *out)
{
    if (to->kind == TYPE_LARGEINT)
        out->wide = integer;
    else if (integer <= largest_integer(to) && integer >= -largest_integer(to) - 1)
        out->integer = (int64_t)integer;
    else
        return FAULT_RANGE;
    return FAULT_NONE;
}

static enum fault parse_integer(struct text text, const struct type *to, struct value *out)
{
    bool negative = take_sign(&text);
    enum fault fault = FAULT_NONE;
    uint128 magnitude = 0;
    size_t at = 0;

    /* Once it is too large it stays so. */
    for (; at < text.length && is_digit(text.bytes[at]); at++)
        magnitude = magnitude > SIGN_BIT / 10 ? SIGN_BIT + 1
                                              : magnitude * 10 + (unsigned)(text.bytes[at] - '0');
    if (!at || (at < text.length && text.bytes[at++] != '.'))
        return FAULT_SYNTAX;
    for (; at < text.length; at++) {
        if (!is_digit(text.bytes[at]))
            return FAULT_SYNTAX;
        if (text.bytes[at] != '0')
            fault = FAULT_ROUNDED;
    }
    if (magnitude >= SIGN_BIT + negative)
        return FAULT_RANGE;
    return fault_graver(fault, store_integer((int128)(negative ? -magnitude : magnitude), to, out));
}

static enum fault parse_decimal(struct text text, const struct type *to, struct value *out)
{
    struct number number;
    enum fault fault = number_parse_to_scale(text, to->scale, &number);

    if (fault > FAULT_ROUNDED)
        return fault;
    return fault_graver(fault, number_to_decimal(number, to->precision, to->scale, &out->wide));
}

static bool text_is_real_word(struct text text)
{
    return text.length && !is_digit(text.bytes[0]) &&
           (text_is(text, "nan") || text_is(text, "inf") || text_is(text, "infinity"));
}

static enum fault parse_real(struct text text, const struct type *to, struct value *out)
{
    bool negative = take_sign(&text);

    if (text_is_real_word(text)) {
        out->real = text_is(text, "nan") ? NAN : negative ? -INFINITY : INFINITY;
        return FAULT_NONE;
    }
    if (!text.length || !(is_digit(text.bytes[0]) || text.bytes[0] == '.') ||
        !real_from_chars(text.bytes, text.bytes + text.length, to->kind == TYPE_FLOAT, &out->real))
        return FAULT_SYNTAX;
    if (negative)
        out->real = -out->real;
    return isfinite(out->real) ? FAULT_NONE : FAULT_RANGE;
}

static enum fault parse_address(struct text text, const struct type *to, struct value *out)
{
    bool is_short = to->kind == TYPE_IPV4;
    char string[INET6_ADDRSTRLEN];
    uint8_t bytes[16];
    uint128 bits = 0;

    if (!text.length || text.length >= sizeof string || memchr(text.bytes, '\0', text.length))
        return FAULT_SYNTAX;
    *(char *)mempcpy(string, text.bytes, text.length) = '\0';
    if (inet_pton(is_short ? AF_INET : AF_INET6, string, bytes) != 1)
        return FAULT_SYNTAX;
    for (int i = 0; i < (is_short ? 4 : 16); i++)
        bits = bits << 8 | bytes[i];
    if (is_short)
        out->integer = (int64_t)bits;
    else
        out->wide = (int128)bits;
    return FAULT_NONE;
}

static enum fault parse_scalar(const struct cast_context *context, struct text text,
                               const struct type *to, struct value *out)
{
    switch (to->kind) {
    case TYPE_BOOLEAN:
        return parse_boolean(text, out);
    case TYPE_DECIMAL:
        return parse_decimal(text, to, out);
    case TYPE_NUMBER:
        return number_parse(text, &out->number);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return parse_real(text, to, out);
    case TYPE_DATE:
    case TYPE_DATETIME:
    case TYPE_TIMESTAMPTZ:
        return parse_temporal(context->zone, NULL, text, to, out);
    case TYPE_JSON:
    case TYPE_VARIANT:
        return json_compact(context->arena, text, &out->text) ? FAULT_NONE : FAULT_SYNTAX;
    case TYPE_IPV4:
    case TYPE_IPV6:
        return parse_address(text, to, out);
    default:
        return type_is_integer(to) ? parse_integer(text, to, out) : FAULT_SYNTAX;
    }
}

enum fault value_parse(const struct cast_context *context, struct text text, const struct type *to,
                       struct value *out)
{
    *out = (struct value){ 0 };
    if (type_is_string(to)) {
        out->text = text;
        return settle(out, FAULT_NONE);
    }
    if (type_is_binary(to)) {
        out->text = binary_of_text(text, context->arena);
        return settle(out, FAULT_NONE);
    }
    if (type_is_nested(to))
        return parse_nested(context, text_trim(text), to, out);
    return settle(out, parse_scalar(context, text_trim(text), to, out));
}

enum fault value_parse_spelt(const struct cast_context *context, const struct spelling *spelling,
                             struct text text, const struct type *to, struct value *out)
{
    if (!spelling || type_is_string(to) || type_is_binary(to))
        return value_parse(context, text, to, out);
    *out = (struct value){ 0 };
    text = text_trim(text);
    if (spelling->blank_is_null && !text.length)
        return FAULT_NONE;
    if (type_is_temporal(to))
        return settle(out, parse_temporal(context->zone, spelling, text, to, out));

    struct text unsigned_text = text;

    take_sign(&unsigned_text);
    if (type_is_numeric(to) && to->kind != TYPE_BOOLEAN && !text_is_real_word(unsigned_text) &&
        !spelling_read_number(spelling, to, context->arena, &text))
        return FAULT_SYNTAX;
    return value_parse(context, text, to, out);
}

enum fault parse_bare_word(const struct cast_context *context, struct text word,
                           const struct type *to, struct value *out)
{
    if (text_is(word, "null")) {
        *out = (struct value){ 0 };
        return FAULT_NONE;
    }
    if (type_is_numeric(to) && text_is(word, "true"))
        word = TEXT("1");
    else if (type_is_numeric(to) && text_is(word, "false"))
        word = TEXT("0");
    return value_parse(context, word, to, out);
}

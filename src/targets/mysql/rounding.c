/* What the server does to a value in another's column without so much as a note. */
#include "targets/mysql/mysql.h"
#include "targets/mysql/types.h"
#include "targets/sql/digits.h"
#include "types/number.h"

static bool real_rounds(const struct my_type *type, double real, struct text source)
{
    if (type->family == MY_FLOAT && float_loses_digits(real, source))
        return true;
    if (type->scale < 0 || !__builtin_isfinite(real))
        return false;
    const struct number number =
        number_trim(type->family == MY_FLOAT ? number_of_float((float)real) : number_of_real(real));

    return number.digits && -number.exponent > type->scale;
}

/* The server takes more forms than H:MM[:SS[.F]], and reads "12" as twelve seconds. */
static bool time_rounds(int scale, struct text text)
{
    size_t at = text_starts_with(text, TEXT("-")), colons = 0;

    for (at += text_count_digits(text, at); at < text.length && text.bytes[at] == ':'; colons++)
        at += 1 + text_count_digits(text, at + 1);
    if (!colons || (at < text.length && text.bytes[at] != '.'))
        return true;
    return at < text.length && places_after(text, at) > (size_t)scale;
}

/* The declaration has each member in quotes, with an escape for some characters. */
bool my_is_member(const char *declared, struct text text)
{
    for (const char *at = strchr(declared, '('); at[0] != ')' && at[1] == '\''; at++) {
        size_t matched = 0;
        bool is_same = true;

        for (at += 2; *at && (at[0] != '\'' || at[1] == '\''); at++, matched++) {
            const bool is_escape = (*at == '\\' || *at == '\'') && at[1];
            char c = is_escape ? *++at : *at;

            if (is_escape)
                c = c == 'n' ? '\n' : c == 'r' ? '\r' : c == '0' ? '\0' : c;
            is_same = is_same && matched < text.length && text.bytes[matched] == c;
        }
        if (is_same && matched == text.length)
            return true;
        if (!at[0] || !at[1])
            break;
    }
    return false;
}

/* The server finds a member by its number too, and by its collation. */
static bool respells_members(const struct my_column *column, struct text text)
{
    if (column->type.family == MY_ENUM)
        return !my_is_member(column->declared, text);
    for (size_t start = 0, end; start < text.length; start = end + 1) {
        for (end = start; end < text.length && text.bytes[end] != ',';)
            end++;
        if (!my_is_member(column->declared, text_slice(text, start, end)))
            return true;
    }
    return false;
}

/* MySQL keeps a number of JSON as an integer of 64 bits, or else as a double. */
static bool json_number_rounds(struct text text)
{
    struct number number;
    int128 integer;

    if (number_parse(text, &number) != FAULT_NONE)
        return true;
    const size_t sign = text.bytes[0] == '-';

    if (sign + text_count_digits(text, sign) == text.length &&
        number_to_integer(number, &integer) == FAULT_NONE && integer >= INT64_MIN &&
        integer <= UINT64_MAX)
        return false;
    const double real = number_to_real(number);

    return !__builtin_isfinite(real) || number_compare(number_of_real(real), number) != 0;
}

static bool json_rounds(struct text json)
{
    bool in_string = false;

    for (size_t at = 0; at < json.length; at++) {
        const size_t start = at;

        if (json.bytes[at] == '"')
            in_string = !in_string;
        else if (json.bytes[at] == '\\')
            at++;
        if (in_string || !is_one_of(json.bytes[start], "-0123456789"))
            continue;
        while (at + 1 < json.length && is_one_of(json.bytes[at + 1], "+-.eE0123456789"))
            at++;
        if (json_number_rounds(text_slice(json, start, at + 1)))
            return true;
    }
    return false;
}

bool my_may_round(const struct my_column *column)
{
    const struct my_type *type = &column->type;

    switch (type->family) {
    case MY_DOUBLE:
        return type->scale >= 0;
    case MY_JSON:
        return !column->is_json_text;
    case MY_FLOAT:
    case MY_TIME:
    case MY_CHAR:
    case MY_ENUM:
    case MY_SET:
    case MY_BINARY:
        return true;
    default:
        return false;
    }
}

bool my_rounds(const struct column_def *column, const struct value *value, struct text source)
{
    const struct my_column *real = column->native->details;
    const struct my_type *type = &real->type;

    if (!value->valid)
        return false;
    switch (type->family) {
    case MY_FLOAT:
    case MY_DOUBLE:
        return real_rounds(type, value->real, source);
    case MY_TIME:
        return time_rounds(type->scale, text_trim(value->text));
    case MY_ENUM:
    case MY_SET:
        return respells_members(real, value->text);
    case MY_JSON:
        return json_rounds(value->text);
    case MY_BINARY: /* it pads with zeros */
        return value->text.length < type->length;
    default: /* a CHAR gives no blanks back */
        return text_ends_with(value->text, TEXT(" "));
    }
}

/* BOOLEAN is the server's other name for tinyint(1), so such a column takes "true". */
bool my_read_native_text(const struct column_def *column, const struct cast_context *context,
                         struct text text, struct native_value *out)
{
    *out = (struct native_value){ 0 };
    if (!column->declared || strcmp(column->declared, "tinyint(1)") != 0 ||
        (!text_is(text_trim(text), "true") && !text_is(text_trim(text), "false")))
        return false;
    return value_parse(context, text, type_of(TYPE_BOOLEAN), &out->value) == FAULT_NONE;
}

#include "types/prints_back.h"

#include <math.h>

#include "types/calendar.h"
#include "types/cast.h"
#include "types/number.h"

#define FIRST_LIKELY_YEAR 1800
#define LAST_LIKELY_YEAR 2100
#define ISO_DATE_LENGTH 10
#define DOUBLE_DIGITS 15

bool text_is_boolean(struct text text)
{
    return text_is(text, "true") || text_is(text, "false");
}

bool number_is_code(struct text text, bool is_typed)
{
    struct text rest = text;

    take_sign(&rest);
    const size_t whole = text_count_digits(rest, 0);

    if (whole > 1 && rest.bytes[0] == '0')
        return true;
    if (whole == rest.length)
        return whole && text.bytes[0] == '+';
    /* 1. is sooner an ordinal, and would not be printed back with its point. */
    if (!is_digit(rest.bytes[rest.length - 1]))
        return true;
    /* 12E3 is sooner the name of a part than twelve thousand. */
    return !is_typed && (rest.bytes[whole] | 0x20) == 'e' && is_digit(rest.bytes[whole + 1]);
}

bool number_fits_double(struct text text)
{
    struct number number;

    return !number_parse(text, &number) && isfinite(number_to_real(number)) &&
           number_compare(number, number_of_real(number_to_real(number))) == 0;
}

bool time_has_zone(struct text text)
{
    const char *at = memchr(text.bytes, ':', text.length), *end = text.bytes + text.length;

    while (at && at < end && (*at & 0x80 || strchr("0123456789:., aApPmM", *at)))
        at++;
    return at && at < end;
}

enum date_form date_form_of(struct text text)
{
    const size_t year = text_count_digits(text, 0);

    if (year > 4)
        return FORM_OTHER;
    if (year < 4 || !text_count_digits(text, 5))
        return FORM_MONTH_NAME;
    return text.bytes[4] == '-'   ? FORM_HYPHENS
           : text.bytes[4] == '/' ? FORM_SLASHES
           : text.bytes[4] == '.' ? FORM_POINTS
                                  : FORM_OTHER;
}

bool date_is_unlikely(struct text text, enum date_form form, int64_t datetime)
{
    const bool is_padded = text_count_digits(text, 5) == 2 && text_count_digits(text, 8) == 2;

    if (form == FORM_MONTH_NAME || (form == FORM_HYPHENS && is_padded))
        return false;
    const int year = civil_of_datetime(datetime).year;

    return year < FIRST_LIKELY_YEAR || year > LAST_LIKELY_YEAR ||
           (form == FORM_POINTS && !is_padded);
}

bool date_is_placeholder(int64_t datetime)
{
    const int year = civil_of_datetime(datetime).year;

    return year == 1 || year == 9999;
}

static struct number number_as_printed(const struct type *type, double real)
{
    return type->kind == TYPE_FLOAT ? number_of_float((float)real) : number_of_real(real);
}

/* Text with other marks than SQL's gives another number here, and is not measured. */
static bool text_fits_float(struct text text, const struct value *value)
{
    const float stored = (float)value->real;
    struct number number;

    if (number_parse(text, &number) > FAULT_ROUNDED || number_to_float(number) != stored)
        return true;
    return number_compare(number, number_of_float(stored)) == 0 ||
           number_compare(number, number_of_real(stored)) == 0;
}

static bool number_prints_back(struct text text, const struct type *type, const struct value *value,
                               bool is_key)
{
    /* Most values end here. An integer type has read no exponent, so only the ends can be amiss. */
    if (type_is_integer(type) && !is_key && text.bytes[0] >= '1' && text.bytes[0] <= '9')
        return is_digit(text.bytes[text.length - 1]);
    if (type_is_real(type) && !isfinite(value->real))
        return true;
    if (number_is_code(text, false))
        return false;
    if (is_key) {
        const bool is_negative = text.bytes[0] == '-';

        return text_count_digits(text, is_negative) + is_negative == text.length &&
               !(is_negative && text.bytes[1] == '0');
    }
    if (type->kind == TYPE_FLOAT)
        return text_fits_float(text, value);
    if (type->kind != TYPE_DOUBLE || text.length <= DOUBLE_DIGITS)
        return true;
    /* Text with other marks than SQL's is not measured. */
    return number_parse(text, &(struct number){ 0 }) > FAULT_ROUNDED || number_fits_double(text);
}

static bool time_prints_back(struct text text, const struct type *type, const struct value *value)
{
    const size_t lead = text_count_digits(text, 0);
    const bool is_date = type->kind == TYPE_DATE;
    const int64_t time = is_date ? value->integer * MICROS_PER_DAY : value->integer;

    if (lead == text.length)
        return false;
    if (lead == 4 && text.length == ISO_DATE_LENGTH && text.bytes[4] == '-' && text.bytes[7] == '-')
        return !type_is_instant(type);
    if (is_date ? memchr(text.bytes, ':', text.length) != NULL
                : time_has_zone(text) != type_is_instant(type))
        return false;
    /* Without a month's name, only a format reads a date that starts with its day or month. */
    const bool is_local = lead && lead < 4 && text_count_digits(text, lead + 1);

    return !date_is_unlikely(text, is_local ? FORM_LOCAL : date_form_of(text), time) ||
           date_is_placeholder(time);
}

bool text_prints_back(struct text text, const struct type *type, const struct value *value,
                      bool is_key)
{
    if (type->kind == TYPE_BOOLEAN)
        return text_is_boolean(text);
    if (type_is_numeric(type))
        return number_prints_back(text, type, value, is_key);
    return !type_is_temporal(type) || time_prints_back(text, type, value);
}

bool cast_changes_kind(const struct type *from, const struct type *to)
{
    if (type_is_temporal(from) && type_is_temporal(to))
        return type_is_instant(from) != type_is_instant(to);
    if (type_is_numeric(from) && type_is_numeric(to))
        return (from->kind == TYPE_BOOLEAN) != (to->kind == TYPE_BOOLEAN);
    return (type_is_numeric(from) && type_is_temporal(to)) ||
           (type_is_temporal(from) && type_is_numeric(to));
}

bool cast_may_respell(const struct type *from, const struct type *to)
{
    if (type_is_nested(from) && from->kind == to->kind) {
        for (size_t i = 0; i < MIN(from->members.count, to->members.count); i++)
            if (cast_may_respell(from->members.items[i].type, to->members.items[i].type))
                return true;
        return false;
    }
    if (type_is_string(from))
        return type_is_numeric(to) || type_is_temporal(to);
    if (type_is_real(to) && type_is_numeric(from))
        return from->kind != to->kind && from->kind != TYPE_FLOAT;
    return cast_changes_kind(from, to);
}

static bool number_stays_as_real(const struct type *from, const struct value *read,
                                 const struct type *to, double real)
{
    struct value number;

    if (type_is_real(from) && (!isfinite(read->real) || read->real == real))
        return true;
    if (!isfinite(real))
        return false;
    value_cast(&(struct cast_context){ 0 }, from, read, type_of(TYPE_NUMBER), &number);
    return number.valid && number_compare(number.number, number_as_printed(to, real)) == 0;
}

static bool items_print_back(const struct type *from, struct list read, const struct type *to,
                             struct list stored)
{
    for (size_t i = 0; i < MIN(read.count, stored.count); i++) {
        const struct type *from_item = from->members.items[i % from->members.count].type;
        const struct type *to_item = to->members.items[i % to->members.count].type;

        if (!value_prints_back(from_item, &read.items[i], to_item, &stored.items[i], false))
            return false;
    }
    return true;
}

bool value_prints_back(const struct type *from, const struct value *read, const struct type *to,
                       const struct value *stored, bool is_key)
{
    if (!read->valid || !stored->valid || !cast_may_respell(from, to))
        return true;
    if (type_is_string(from))
        return text_prints_back(text_trim(read->text), to, stored, is_key);
    if (type_is_nested(from))
        return items_print_back(from, read->list, to, stored->list);
    return !cast_changes_kind(from, to) && number_stays_as_real(from, read, to, stored->real);
}

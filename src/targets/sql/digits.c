#include "targets/sql/digits.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "types/number.h"

static struct text digits_at(struct text text, size_t start)
{
    return text_slice(text, start, start + text_count_digits(text, start));
}

/* The number of digits without the zeros at their end. */
static size_t count_needed(struct text digits)
{
    while (digits.length && digits.bytes[digits.length - 1] == '0')
        digits.length--;
    return digits.length;
}

size_t find_byte(struct text text, size_t start, char wanted)
{
    while (start < text.length && text.bytes[start] != wanted)
        start++;
    return start;
}

static struct text digits_after(struct text text, size_t at)
{
    return at < text.length ? digits_at(text, at + 1) : TEXT("");
}

size_t places_after(struct text text, size_t at)
{
    return count_needed(digits_after(text, at));
}

long decimal_places(struct text number)
{
    size_t mark = MIN(find_byte(number, 0, 'e'), find_byte(number, 0, 'E'));
    long exponent = 0;

    if (mark < number.length)
        exponent =
            strtol(text_preview(text_slice(number, mark + 1, number.length)).string, NULL, 10);
    take_sign(&number);

    struct text whole = digits_at(number, 0),
                fraction = digits_after(number, find_byte(number, 0, '.'));
    long places = count_needed(fraction) ? (long)count_needed(fraction)
                                         : (long)count_needed(whole) - (long)whole.length;

    return places - MIN(MAX(exponent, INT32_MIN), INT32_MAX);
}

/* The digits before any exponent, up to about `most`, and without the zeros at their end. */
static uint64_t leading_digits(struct text number, uint64_t most)
{
    uint64_t digits = 0;

    for (size_t i = 0; i < number.length && digits < most && (number.bytes[i] | 0x20) != 'e'; i++)
        if (is_digit(number.bytes[i]))
            digits = 10 * digits + (uint64_t)(number.bytes[i] - '0');
    while (digits && digits % 10 == 0)
        digits /= 10;
    return digits;
}

bool float_loses_digits(double real, struct text source)
{
    /* Few enough digits for a double to compute with. */
    const uint64_t most = (uint64_t)powers_of_ten[DBL_DIG - 2];
    uint64_t digits = isfinite(real) ? leading_digits(source, most) : 0;

    real = fabs(real);
    if (!digits || (digits < powers_of_ten[FLT_DIG] && real >= FLT_MIN))
        return false;
    if (real == 0)
        return true;

    double kept = real * pow(10, round(log10((double)digits / real)));

    /* A source that was cut short may be off by a whole unit. */
    return fabs(kept - (double)digits) > (digits >= most ? 1.01 : 0.51);
}

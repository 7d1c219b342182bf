/* Each operation first tries machine words, which hold nearly every number that people load. */
#include "types/number.h"

#include "base/memory.h"
#include "types/exact.h"

#define WORD_DIGITS 18
#define THOUSANDFOLD(unit) (unit), (unit)*10, (unit)*100
#define BILLIONFOLD(unit)                                                                          \
    THOUSANDFOLD(unit), THOUSANDFOLD((unit)*1000), THOUSANDFOLD((unit)*1000000)
#define BILLION ((int128)1000000000)

const int128 powers_of_ten[MAX_DECIMAL_DIGITS + 1] = {
    BILLIONFOLD(1),
    BILLIONFOLD(BILLION),
    BILLIONFOLD((BILLION) * (BILLION)),
    BILLIONFOLD((BILLION) * (BILLION) * (BILLION)),
    THOUSANDFOLD((BILLION) * (BILLION) * (BILLION) * (BILLION)),
};

static bool fits_word(struct number number)
{
    return number.digits == (int64_t)number.digits;
}

/* Whether any 38 digits are in range at this exponent. */
static bool is_tame(int exponent)
{
    return exponent >= -NUMBER_SCALE && exponent <= NUMBER_WHOLE_DIGITS - MAX_DECIMAL_DIGITS;
}

static int128 shift_word(struct number number, int zeros)
{
    return (int128)(int64_t)number.digits * (int64_t)powers_of_ten[zeros];
}

/* Gives both the lower exponent, if that is quick, and leaves their sum within 38 digits. */
static inline bool align_words(struct number *a, struct number *b)
{
    int exponent = MIN(a->exponent, b->exponent), gap = abs(a->exponent - b->exponent);

    if (!fits_word(*a) || !fits_word(*b) || gap > WORD_DIGITS || !is_tame(exponent))
        return false;
    *a = (struct number){ shift_word(*a, a->exponent - exponent), exponent };
    *b = (struct number){ shift_word(*b, b->exponent - exponent), exponent };
    return true;
}

int number_compare(struct number a, struct number b)
{
    if (a.exponent == b.exponent || align_words(&a, &b))
        return (a.digits > b.digits) - (a.digits < b.digits);
    struct exact difference = exact_sum(a, b, true);

    return !exact_count_digits(&difference) ? 0 : difference.negative ? -1 : 1;
}

static inline enum fault sum(struct number a, struct number b, bool subtract, struct number *out)
{
    if (!align_words(&a, &b))
        return exact_to_number(exact_sum(a, b, subtract), NUMBER_SCALE, ROUND_HALF_AWAY, out);
    *out = (struct number){ subtract ? a.digits - b.digits : a.digits + b.digits, a.exponent };
    return FAULT_NONE;
}

enum fault number_add(struct number a, struct number b, struct number *out)
{
    return sum(a, b, false, out);
}

enum fault number_subtract(struct number a, struct number b, struct number *out)
{
    return sum(a, b, true, out);
}

enum fault number_multiply(struct number a, struct number b, struct number *out)
{
    int exponent = a.exponent + b.exponent;

    if (!fits_word(a) || !fits_word(b) || !is_tame(exponent))
        return exact_to_number(exact_product(a, b), NUMBER_SCALE, ROUND_HALF_AWAY, out);
    *out = (struct number){ (int128)(int64_t)a.digits * (int64_t)b.digits, exponent };
    return FAULT_NONE;
}

static inline enum fault divide_rounding(int128 dividend, int128 divisor, enum rounding rounding,
                                         int128 *out)
{
    uint128 whole = magnitude_of(dividend), unit = magnitude_of(divisor);
    uint128 kept = (whole | unit) <= UINT64_MAX ? (uint64_t)whole / (uint64_t)unit : whole / unit;
    uint128 rest = whole - kept * unit;
    bool negative = (dividend < 0) != (divisor < 0);

    kept += rounds_up(rounding, negative, kept, rest, unit);
    *out = negative ? -(int128)kept : (int128)kept;
    return rest ? FAULT_ROUNDED : FAULT_NONE;
}

static int clamp_scale(int scale)
{
    return MAX(MIN(scale, NUMBER_SCALE), -NUMBER_SCALE);
}

enum fault number_divide_to_scale(struct number a, struct number b, int scale,
                                  enum rounding rounding, struct number *out)
{
    if (!b.digits)
        return FAULT_ZERO_DIVISOR;
    scale = clamp_scale(scale);
    int zeros = a.exponent - b.exponent + scale;

    if (fits_word(a) && fits_word(b) && abs(zeros) <= WORD_DIGITS && is_tame(-scale)) {
        out->exponent = -scale;
        return divide_rounding(shift_word(a, MAX(zeros, 0)), shift_word(b, MAX(-zeros, 0)),
                               rounding, &out->digits);
    }
    struct exact quotient = exact_of(a), divisor = exact_of(b);

    /* Enough for one digit more than is kept. */
    exact_widen(&quotient, MAX_DECIMAL_DIGITS + 1 + exact_count_digits(&divisor) -
                               exact_count_digits(&quotient));
    exact_add_sticky_digit(&quotient, exact_divide(&quotient, magnitude_of(b.digits)) != 0);
    quotient.negative ^= divisor.negative;
    quotient.exponent = a.digits ? quotient.exponent - b.exponent : -scale;
    return exact_to_number(quotient, scale, rounding, out);
}

struct number number_trim(struct number number)
{
    if (!number.digits)
        return (struct number){ 0 };
    for (int zeros = 32; zeros; zeros /= 2) {
        /* A multiple of 10^n is one of 2^n, which is quicker to rule out. */
        if ((uint64_t)number.digits << (64 - zeros) || number.digits % powers_of_ten[zeros])
            continue;
        number.digits /= powers_of_ten[zeros];
        number.exponent += zeros;
    }
    return number;
}

enum fault number_divide(struct number a, struct number b, struct number *out)
{
    enum fault fault = number_divide_to_scale(a, b, NUMBER_SCALE, ROUND_HALF_AWAY, out);

    if (!fault)
        *out = number_trim(*out);
    return fault;
}

enum fault number_remainder(struct number a, struct number b, struct number *out)
{
    if (!b.digits)
        return FAULT_ZERO_DIVISOR;
    uint128 rest = magnitude_of(a.digits), divisor = magnitude_of(b.digits);

    /* Once the divisor is the larger, more zeros on it change nothing. */
    for (; b.exponent > a.exponent; b.exponent--) {
        if (divisor > rest / 10) {
            *out = a;
            return FAULT_NONE;
        }
        divisor *= 10;
    }
    rest %= divisor;
    for (int gap = a.exponent - b.exponent; gap > 0; gap -= MAX_DECIMAL_DIGITS) {
        struct exact shifted = exact_of((struct number){ (int128)rest, 0 });

        exact_widen(&shifted, MIN(gap, MAX_DECIMAL_DIGITS));
        rest = exact_divide(&shifted, divisor);
    }
    *out = (struct number){ a.digits < 0 ? -(int128)rest : (int128)rest, b.exponent };
    return FAULT_NONE;
}

/* For a number that has more than `scale` digits after the point. */
static inline enum fault shorten(struct number *number, int scale, enum rounding rounding)
{
    int excess = -scale - number->exponent;

    if (excess > MAX_DECIMAL_DIGITS)
        return exact_round(exact_of(*number), scale, rounding, number);
    number->exponent = -scale;
    return divide_rounding(number->digits, powers_of_ten[excess], rounding, &number->digits);
}

struct number number_round(struct number number, int scale, enum rounding rounding)
{
    scale = clamp_scale(scale);
    if (number.exponent < -scale)
        shorten(&number, scale, rounding);
    return number;
}

enum fault number_to_decimal(struct number number, int precision, int scale, int128 *out)
{
    enum fault fault =
        number.exponent < -scale ? shorten(&number, scale, ROUND_HALF_AWAY) : FAULT_NONE;
    int zeros = MIN(number.exponent + scale, precision);

    if (!has_at_most_digits(number.digits, precision - zeros))
        return FAULT_RANGE;
    *out = number.digits * powers_of_ten[zeros];
    return fault;
}

enum fault number_to_integer(struct number number, int128 *out)
{
    enum fault fault = number.exponent < 0 ? shorten(&number, 0, ROUND_TOWARD_ZERO) : FAULT_NONE;
    __int128 integer = 0;

    if (number.digits &&
        (number.exponent > MAX_DECIMAL_DIGITS ||
         __builtin_mul_overflow(number.digits, powers_of_ten[number.exponent], &integer)))
        return FAULT_RANGE;
    *out = integer;
    return fault;
}

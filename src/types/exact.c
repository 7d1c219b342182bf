#include "types/exact.h"

#include "base/memory.h"

/* The most digits of a power of ten that fits a limb. */
#define LIMB_DIGITS 19

static uint128 low_half(const struct exact *exact)
{
    return (uint128)exact->limbs[1] << 64 | exact->limbs[0];
}

struct exact exact_of(struct number number)
{
    uint128 magnitude = magnitude_of(number.digits);

    return (struct exact){ { (uint64_t)magnitude, (uint64_t)(magnitude >> 64) },
                           number.digits < 0,
                           number.exponent };
}

static int count_limbs(const struct exact *exact)
{
    int count = EXACT_LIMBS;

    while (count && !exact->limbs[count - 1])
        count--;
    return count;
}

/* Of a magnitude below 2^127. */
static int count_digits(uint128 magnitude)
{
    uint64_t high = (uint64_t)(magnitude >> 64), low = (uint64_t)magnitude;
    int bits = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll(low | 1);
    /* 1233 / 4096 is just below log10(2). */
    int estimate = bits * 1233 >> 12;

    return estimate + (magnitude >= (uint128)powers_of_ten[estimate]);
}

int exact_count_digits(const struct exact *exact)
{
    struct exact rest = *exact;
    int count = 0;

    for (; count_limbs(&rest) > 2 || rest.limbs[1] > INT64_MAX; count += LIMB_DIGITS)
        exact_divide(&rest, (uint128)powers_of_ten[LIMB_DIGITS]);
    return count + count_digits(low_half(&rest));
}

void exact_multiply_add(struct exact *exact, uint64_t factor, uint64_t addend)
{
    uint128 carry = addend;

    for (int i = 0; i < EXACT_LIMBS; i++, carry >>= 64) {
        carry += (uint128)exact->limbs[i] * factor;
        exact->limbs[i] = (uint64_t)carry;
    }
}

/* Divides *rest, followed by the limb, by at most 2^127. */
static uint64_t divide_limb(uint128 *rest, uint64_t limb, uint128 divisor)
{
    uint64_t quotient = 0;

    if (*rest <= UINT64_MAX) {
        uint128 dividend = *rest << 64 | limb;

        quotient = (uint64_t)(dividend / divisor);
        *rest = dividend - quotient * divisor;
        return quotient;
    }
    for (int bit = 63; bit >= 0; bit--) {
        *rest = *rest << 1 | (limb >> bit & 1);
        bool fits = *rest >= divisor;

        *rest -= fits ? divisor : 0;
        quotient = quotient << 1 | fits;
    }
    return quotient;
}

uint128 exact_divide(struct exact *exact, uint128 divisor)
{
    uint128 rest = 0;

    for (int i = count_limbs(exact) - 1; i >= 0; i--)
        exact->limbs[i] = divide_limb(&rest, exact->limbs[i], divisor);
    return rest;
}

void exact_widen(struct exact *exact, int zeros)
{
    exact->exponent -= zeros;
    for (; zeros > 0; zeros -= LIMB_DIGITS)
        exact_multiply_add(exact, (uint64_t)powers_of_ten[MIN(zeros, LIMB_DIGITS)], 0);
}

/* The reverse of exact_widen(). Returns whether it dropped anything but zeros. */
static bool narrow(struct exact *exact, int digits)
{
    bool nonzero = false;

    exact->exponent += digits;
    for (; digits > 0 && count_limbs(exact); digits -= LIMB_DIGITS)
        nonzero |= exact_divide(exact, (uint128)powers_of_ten[MIN(digits, LIMB_DIGITS)]) != 0;
    return nonzero;
}

void exact_add_sticky_digit(struct exact *exact, bool nonzero)
{
    exact_multiply_add(exact, 10, nonzero);
    exact->exponent--;
}

static bool is_smaller(const struct exact *a, const struct exact *b)
{
    int i = EXACT_LIMBS - 1;

    while (i && a->limbs[i] == b->limbs[i])
        i--;
    return a->limbs[i] < b->limbs[i];
}

/* Where the exponents are too far apart, the end of `fine` is too small to matter in detail. */
static void align(struct exact *coarse, struct exact *fine)
{
    int gap = coarse->exponent - fine->exponent, digits = exact_count_digits(coarse);
    int zeros = digits ? MIN(gap, EXACT_DIGITS - 1 - digits) : gap;

    exact_widen(coarse, zeros);
    if (zeros < gap)
        exact_add_sticky_digit(fine, narrow(fine, gap - zeros + 1));
}

struct exact exact_sum(struct number a, struct number b, bool subtract)
{
    struct exact left = exact_of(a), right = exact_of(b);

    right.negative ^= subtract;
    if (a.exponent > b.exponent)
        align(&left, &right);
    else
        align(&right, &left);

    bool swap = is_smaller(&left, &right);
    struct exact sum = swap ? right : left;
    const uint64_t *smaller = swap ? left.limbs : right.limbs;
    int128 sign = left.negative == right.negative ? 1 : -1, carry = 0;

    for (int i = 0; i < EXACT_LIMBS; i++, carry >>= 64) {
        carry += sum.limbs[i] + sign * smaller[i];
        sum.limbs[i] = (uint64_t)carry;
    }
    return sum;
}

struct exact exact_product(struct number a, struct number b)
{
    struct exact left = exact_of(a), right = exact_of(b);
    struct exact product = { .negative = left.negative != right.negative,
                             .exponent = a.exponent + b.exponent };

    for (int i = 0; i < 2; i++) {
        uint128 carry = 0;

        for (int j = 0; j < 3; j++, carry >>= 64) {
            carry += (uint128)left.limbs[i] * right.limbs[j] + product.limbs[i + j];
            product.limbs[i + j] = (uint64_t)carry;
        }
    }
    return product;
}

enum fault exact_round(struct exact exact, int scale, enum rounding rounding, struct number *out)
{
    int excess = MAX(exact_count_digits(&exact) - MAX_DECIMAL_DIGITS, -scale - exact.exponent);
    uint128 hundredths = 0;

    if (excess > 0) {
        bool sticky = narrow(&exact, excess - 1);

        hundredths = 10 * exact_divide(&exact, 10) + sticky;
        exact.exponent++;
    }
    uint128 kept = low_half(&exact);

    kept += rounds_up(rounding, exact.negative, kept, hundredths, 100);
    if (kept == (uint128)powers_of_ten[MAX_DECIMAL_DIGITS]) {
        kept /= 10;
        exact.exponent++;
    }
    *out = (struct number){ exact.negative ? -(int128)kept : (int128)kept, exact.exponent };
    return hundredths ? FAULT_ROUNDED : FAULT_NONE;
}

enum fault exact_to_number(struct exact exact, int scale, enum rounding rounding,
                           struct number *out)
{
    enum fault fault = exact_round(exact, scale, rounding, out);
    int room = NUMBER_WHOLE_DIGITS - out->exponent;

    if (!out->digits)
        out->exponent = MIN(out->exponent, 0);
    else if (room < MAX_DECIMAL_DIGITS && !has_at_most_digits(out->digits, MAX(room, 0)))
        return FAULT_RANGE;
    return fault;
}

/* The decimals within number.c: wide enough that a result is rounded only once, at the end. */
#ifndef LADE_EXACT_H
#define LADE_EXACT_H
#include "types/number.h"

#define EXACT_LIMBS 5
/* What the limbs are sure to hold. No function checks for overflow. */
#define EXACT_DIGITS 96

struct exact {
    uint64_t limbs[EXACT_LIMBS]; /* the magnitude, least significant first */
    bool negative;
    int exponent;
};

static inline uint128 magnitude_of(int128 integer)
{
    return integer < 0 ? -(uint128)integer : (uint128)integer;
}

/* Whether a magnitude that was cut to `kept` gains one, when `rest` of a `unit` was cut off. */
static inline bool rounds_up(enum rounding rounding, bool negative, uint128 kept, uint128 rest,
                             uint128 unit)
{
    switch (rounding) {
    case ROUND_HALF_AWAY:
        return rest >= unit - rest;
    case ROUND_HALF_EVEN:
        return rest + (kept & 1) > unit - rest;
    case ROUND_FLOOR:
        return rest && negative;
    case ROUND_CEILING:
        return rest && !negative;
    default:
        return false;
    }
}

struct exact exact_of(struct number number);
/* 0 for zero. */
int exact_count_digits(const struct exact *exact);

/* These work on the magnitude alone. The division returns the remainder. */
void exact_multiply_add(struct exact *exact, uint64_t factor, uint64_t addend);
uint128 exact_divide(struct exact *exact, uint128 divisor);

/* Appends zeros and lowers the exponent, so the value stays. */
void exact_widen(struct exact *exact, int zeros);
/* Appends a digit that stands for all that follow, so that rounding can tell if they are zeros. */
void exact_add_sticky_digit(struct exact *exact, bool nonzero);

/* Both are right to far more digits than a number keeps. */
struct exact exact_sum(struct number a, struct number b, bool subtract);
struct exact exact_product(struct number a, struct number b);

/* To 38 digits, and to at most `scale` of them after the point. Only FAULT_ROUNDED can befall it.
 */
enum fault exact_round(struct exact exact, int scale, enum rounding rounding, struct number *out);
/* Likewise, but also held to the range of a number. */
enum fault exact_to_number(struct exact exact, int scale, enum rounding rounding,
                           struct number *out);
#endif

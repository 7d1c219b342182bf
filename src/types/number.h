/*
 * Exact decimal arithmetic on 38 digits. A longer result rounds half away from zero, and says so
 * with FAULT_ROUNDED. After a graver fault *out means nothing.
 */
#ifndef LADE_NUMBER_H
#define LADE_NUMBER_H
#include "types/value.h"

enum rounding { ROUND_HALF_AWAY, ROUND_HALF_EVEN, ROUND_TOWARD_ZERO, ROUND_FLOOR, ROUND_CEILING };

extern const int128 powers_of_ten[MAX_DECIMAL_DIGITS + 1];

/* A number has at most so many digits before the point, and is rounded to so many after it. */
#define NUMBER_WHOLE_DIGITS 308
#define NUMBER_SCALE 400

static inline bool has_at_most_digits(int128 integer, int digits)
{
    return integer < powers_of_ten[digits] && integer > -powers_of_ten[digits];
}

/* Removes a leading sign, and returns whether it was a minus. */
static inline bool take_sign(struct text *text)
{
    if (!text->length || (text->bytes[0] != '-' && text->bytes[0] != '+'))
        return false;
    text->length--;
    return *text->bytes++ == '-';
}

/* Outer blanks, a sign, ".5", "5." and an exponent are all taken. */
enum fault number_parse(struct text text, struct number *out);
/* Rounded once, to at most `scale` digits after the point. */
enum fault number_parse_to_scale(struct text text, int scale, struct number *out);
/* The same number, with no zero at the end of its digits. */
struct number number_trim(struct number number);
/* Without trailing zeros after the point, and with an exponent only past 1e+76 or 1e-76. */
void number_print(struct buffer *out, struct number number);
/* Likewise, but with zeros up to `scale` digits after the point. */
void number_print_padded(struct buffer *out, struct number number, int scale);
int number_compare(struct number a, struct number b);

/* As in PostgreSQL and Spark, NaN equals itself and is greater than any other value. */
static inline int real_compare(double a, double b)
{
    if (__builtin_expect(__builtin_isunordered(a, b), false))
        return !!__builtin_isnan(a) - !!__builtin_isnan(b);
    return (a > b) - (a < b);
}

enum fault number_add(struct number a, struct number b, struct number *out);
enum fault number_subtract(struct number a, struct number b, struct number *out);
enum fault number_multiply(struct number a, struct number b, struct number *out);
enum fault number_divide(struct number a, struct number b, struct number *out);
/* The quotient with `scale` digits after the point, rounded once. */
enum fault number_divide_to_scale(struct number a, struct number b, int scale,
                                  enum rounding rounding, struct number *out);
/* With the sign of a. */
enum fault number_remainder(struct number a, struct number b, struct number *out);

/* To at most `scale` digits after the point; a negative scale rounds to tens, hundreds and so on.
 */
struct number number_round(struct number number, int scale, enum rounding rounding);
/* As a value of DECIMAL(precision, scale). */
enum fault number_to_decimal(struct number number, int precision, int scale, int128 *out);
/* Cuts the fraction off. */
enum fault number_to_integer(struct number number, int128 *out);
/* The nearest, which past the type's range is an infinity. */
double number_to_real(struct number number);
float number_to_float(struct number number);
/* The shortest decimal that reads back as this finite double. */
struct number number_of_real(double real);
struct number number_of_float(float real);
/*
 * That decimal, with an exponent below 0.0001 and from 1e+16; or NaN, Infinity or -Infinity.
 * `single` is for a FLOAT.
 */
void real_print(struct buffer *out, double real, bool single);
#endif

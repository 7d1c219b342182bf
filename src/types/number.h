/*
 * Exact decimal arithmetic on 38 digits. A longer result rounds half away from zero, and says so
 * with FAULT_ROUNDED. After a graver fault *out means nothing.
 */
#ifndef LADE_NUMBER_H
#define LADE_NUMBER_H
#include "types/value.h"

enum rounding { ROUND_HALF_AWAY, ROUND_HALF_EVEN, ROUND_TOWARD_ZERO, ROUND_FLOOR, ROUND_CEILING };

extern const int128 powers_of_ten[MAX_DECIMAL_DIGITS + 1];

/* Outer blanks, a sign, ".5", "5." and an exponent are all taken. */
enum fault number_parse(struct text text, struct number *out);
/* Without trailing zeros after the point. */
void number_print(struct buffer *out, struct number number);
int number_compare(struct number a, struct number b);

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
/* The nearest double. */
double number_to_real(struct number number);
/* The shortest decimal that reads back as this finite double. */
struct number number_of_real(double real);
#endif

/* Numbers to and from text, and by way of text to and from floating point. */
#include <math.h>

#include "base/memory.h"
#include "types/exact.h"
#include "types/real.h"
#include "types/write.h"

/* Beyond this an exponent outweighs any digits that memory can hold. */
#define HUGE_EXPONENT (INT64_C(1) << 50)
/* Far out of range, but safe in an int. */
#define FAR_EXPONENT 100000
#define WORD_LIMIT UINT64_C(1000000000000000000)

/* The digits so far: those that fit a word, then more than a number keeps, then only a trace. */
struct mantissa {
    struct exact exact;
    int64_t exponent;
    bool sticky;
};

static void add_digit(struct mantissa *mantissa, uint64_t digit)
{
    uint64_t *limbs = mantissa->exact.limbs;

    if (limbs[0] < WORD_LIMIT && !limbs[1] && !limbs[2]) {
        limbs[0] = limbs[0] * 10 + digit;
    } else if (!limbs[3]) {
        exact_multiply_add(&mantissa->exact, 10, digit);
    } else {
        mantissa->sticky |= digit != 0;
        mantissa->exponent++;
    }
}

static bool scan_exponent(struct text text, int64_t *out)
{
    bool negative = take_sign(&text);
    int64_t exponent = 0;

    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.bytes[i]))
            return false;
        exponent = MIN(exponent * 10 + (text.bytes[i] - '0'), HUGE_EXPONENT);
    }
    *out = negative ? -exponent : exponent;
    return text.length > 0;
}

static bool scan(struct text text, struct exact *out)
{
    struct mantissa mantissa = { 0 };
    bool has_point = false;
    int64_t exponent = 0;
    size_t at = 0;

    text = text_trim(text);
    mantissa.exact.negative = take_sign(&text);
    for (; at < text.length; at++) {
        if (is_digit(text.bytes[at])) {
            add_digit(&mantissa, (uint64_t)(text.bytes[at] - '0'));
            mantissa.exponent -= has_point;
        } else if (text.bytes[at] == '.' && !has_point) {
            has_point = true;
        } else {
            break;
        }
    }
    if (at == has_point)
        return false;
    if (at < text.length && ((text.bytes[at] | 0x20) != 'e' ||
                             !scan_exponent(text_slice(text, at + 1, text.length), &exponent)))
        return false;
    *out = mantissa.exact;
    out->exponent = (int)MAX(MIN(exponent + mantissa.exponent, FAR_EXPONENT), -FAR_EXPONENT);
    if (mantissa.sticky)
        exact_add_sticky_digit(out, true);
    return true;
}

enum fault number_parse(struct text text, struct number *out)
{
    return number_parse_to_scale(text, NUMBER_SCALE, out);
}

enum fault number_parse_to_scale(struct text text, int scale, struct number *out)
{
    struct exact exact;

    return scan(text, &exact) ? exact_to_number(exact, scale, ROUND_HALF_AWAY, out) : FAULT_SYNTAX;
}

/* With a point before the digit at index `point`, unless none is there. */
static void add_digits(struct buffer *out, struct text digits, size_t point)
{
    buffer_add(out, text_slice(digits, 0, MIN(point, digits.length)));
    if (point >= digits.length)
        return;
    buffer_add_char(out, '.');
    buffer_add(out, text_slice(digits, point, digits.length));
}

/* In plain notation if the first digit stands for a power of ten from `least` to `most`. */
static void print_within(struct buffer *out, struct number number, int least, int most)
{
    char room[WRITE_ROOM];

    number = number_trim(number);
    struct text digits = { room, (size_t)(write_integer(room, number.digits) - room) };

    if (take_sign(&digits))
        buffer_add_char(out, '-');
    int power = (int)digits.length - 1 + number.exponent;

    if (power < least || power > most) {
        add_digits(out, digits, 1);
        buffer_printf(out, "e%+03d", power);
    } else if (power < 0) {
        buffer_add(out, TEXT("0."));
        buffer_add_zeros(out, -power - 1);
        buffer_add(out, digits);
    } else {
        add_digits(out, digits, (size_t)power + 1);
        buffer_add_zeros(out, number.exponent);
    }
}

void number_print(struct buffer *out, struct number number)
{
    print_within(out, number, -2 * MAX_DECIMAL_DIGITS, 2 * MAX_DECIMAL_DIGITS);
}

void number_print_padded(struct buffer *out, struct number number, int scale)
{
    size_t start = out->length;
    int printed = MAX(-number_trim(number).exponent, 0);

    number_print(out, number);
    if (printed >= scale || memchr(out->bytes + start, 'e', out->length - start))
        return;
    if (!printed)
        buffer_add_char(out, '.');
    buffer_add_zeros(out, scale - printed);
}

static struct number shortest(double real, bool single)
{
    char room[REAL_ROOM];
    struct exact exact = { 0 };
    struct number number;

    scan((struct text){ room, real_to_chars(room, real, single) }, &exact);
    exact_round(exact, NUMBER_SCALE, ROUND_HALF_AWAY, &number);
    return number;
}

struct number number_of_real(double real)
{
    return shortest(real, false);
}

struct number number_of_float(float real)
{
    return shortest(real, true);
}

void real_print(struct buffer *out, double real, bool single)
{
    if (!isfinite(real))
        buffer_add_string(out, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
    else if (real == 0)
        buffer_printf(out, "%g", real);
    else
        print_within(out, shortest(real, single), -4, 15);
}

static double nearest(struct number number, bool single)
{
    char room[2 * WRITE_ROOM], *end = write_integer(room, number.digits);
    double real = 0;

    *end = 'e';
    end = write_integer(end + 1, number.exponent);
    real_from_chars(room, end, single, &real);
    return real;
}

double number_to_real(struct number number)
{
    /* Where both operands are exact, the one division rounds correctly. */
    if (number.exponent <= 0 && number.exponent >= -18 && has_at_most_digits(number.digits, 15))
        return (double)(int64_t)number.digits / (double)(int64_t)powers_of_ten[-number.exponent];
    return nearest(number, false);
}

float number_to_float(struct number number)
{
    return (float)nearest(number, true);
}

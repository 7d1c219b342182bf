/*
 * The usual spellings of numbers and dates, read eight bytes at a time. Lengths vary at random from
 * row to row, so they become shifts rather than loops. All else is left to value_parse().
 */
#include <endian.h>

#include "types/calendar.h"
#include "types/convert.h"
#include "types/number.h"

#define INLINE __attribute__((always_inline)) static inline
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
/* So many always fit an int64_t. */
#define MOST_DIGITS 18

/* The first byte is the lowest. */
INLINE uint64_t load(const char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* The first 1 to 8 bytes as the values of digits, after leading zeros. */
INLINE uint64_t load_digits(const char *bytes, size_t length)
{
    return (load(bytes) ^ EACH_BYTE('0')) << (64 - 8 * length);
}

/* The top bit of each byte that is above 9, and perhaps of bytes after such a one. */
INLINE uint64_t non_digits(uint64_t digits)
{
    return ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
}

/* Each byte becomes the number that it and the next one spell. */
INLINE uint64_t pair_up(uint64_t digits)
{
    return digits * 10 + (digits >> 8);
}

INLINE uint64_t value_of_digits(uint64_t digits)
{
    uint64_t pairs = pair_up(digits) & UINT64_C(0x00FF00FF00FF00FF);
    uint64_t fours = (pairs * (100 << 16 | 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);

    return fours * (UINT64_C(10000) << 32 | 1) >> 32;
}

INLINE bool read_digits(const char *bytes, size_t length, uint64_t *out)
{
    if (length - 1 >= MOST_DIGITS)
        return false;
    size_t at = (length - 1) % 8 + 1;
    uint64_t digits = load_digits(bytes, at), wrong = non_digits(digits);

    for (*out = value_of_digits(digits); __builtin_expect(at < length, false); at += 8) {
        digits = load_digits(bytes + at, 8);
        wrong |= non_digits(digits);
        *out = *out * 100000000 + value_of_digits(digits);
    }
    return !wrong;
}

INLINE bool take_minus(struct text *text)
{
    bool negative = (text->bytes[0] == '-') & (text->length > 0);

    *text = text_slice(*text, negative, text->length);
    return negative;
}

INLINE int64_t with_sign(uint64_t magnitude, bool negative)
{
    return (int64_t)((magnitude ^ -(uint64_t)negative) + negative);
}

INLINE bool read_integer(const struct row_loop *loop, size_t row)
{
    struct text text = loop->in.texts[row];
    bool negative = take_minus(&text);
    uint64_t magnitude;

    if (!read_digits(text.bytes, text.length, &magnitude))
        return false;
    loop->out.integers[row] = with_sign(magnitude, negative);
    return magnitude <= (uint64_t)largest_integer(&loop->to);
}

/* Digits with at most one point among them. */
struct plain {
    uint64_t magnitude;
    int scale;
    bool negative;
};

/* Closes the gap that the point leaves, so that one conversion does for both sides of it. */
INLINE bool read_short_plain(struct text text, struct plain *out)
{
    uint64_t digits = load_digits(text.bytes, text.length), others = non_digits(digits);

    out->scale = 0;
    if (others) {
        int shift = __builtin_ctzll(others) - 7;
        uint64_t before = (UINT64_C(1) << shift) - 1;

        digits ^= (uint64_t)('.' ^ '0') << shift;
        if ((others & (others - 1)) | (digits >> shift & 0xFF) | (text.length == 1))
            return false;
        digits = (digits & before) << 8 | (digits & ~before);
        out->scale = 7 - shift / 8;
    }
    out->magnitude = value_of_digits(digits);
    return true;
}

static bool read_long_plain(struct text text, struct plain *out)
{
    if (text.length - 1 > MOST_DIGITS)
        return false;
    const char *point = memchr(text.bytes, '.', text.length);

    out->scale = 0;
    if (!point)
        return read_digits(text.bytes, text.length, &out->magnitude);
    size_t before = (size_t)(point - text.bytes), after = text.length - before - 1;
    uint64_t whole, fraction;

    if (!read_digits(text.bytes, before, &whole) || !read_digits(point + 1, after, &fraction))
        return false;
    out->magnitude = whole * (uint64_t)powers_of_ten[after] + fraction;
    out->scale = (int)after;
    return true;
}

INLINE bool read_plain(struct text text, struct plain *out)
{
    out->negative = take_minus(&text);
    if (__builtin_expect(text.length - 1 < 8, true))
        return read_short_plain(text, out);
    /* A copy, so that the short path's stays in registers. */
    struct plain longer = { .negative = out->negative };
    bool is_plain = read_long_plain(text, &longer);

    *out = longer;
    return is_plain;
}

INLINE bool read_decimal(const struct row_loop *loop, size_t row)
{
    struct plain plain;

    if (!read_plain(loop->in.texts[row], &plain))
        return false;
    int zeros = loop->to.scale - plain.scale;
    int128 units = with_sign(plain.magnitude, plain.negative);

    if (zeros < 0 || plain.magnitude >= powers_of_ten[loop->to.precision - zeros])
        return false;
    loop->out.wides[row] = units * powers_of_ten[zeros];
    return true;
}

INLINE bool read_number(const struct row_loop *loop, size_t row)
{
    struct plain plain;

    if (!read_plain(loop->in.texts[row], &plain))
        return false;
    loop->out.numbers[row].digits = with_sign(plain.magnitude, plain.negative);
    loop->out.numbers[row].exponent = -plain.scale;
    return true;
}

/* Where both operands are exact in the type, the one division rounds correctly. */
INLINE bool read_real(const struct row_loop *loop, size_t row)
{
    struct plain plain;

    if (!read_plain(loop->in.texts[row], &plain))
        return false;
    int64_t dividend = (int64_t)plain.magnitude;
    int64_t divisor = with_sign((uint64_t)powers_of_ten[plain.scale], plain.negative);

    if (loop->to.kind == TYPE_FLOAT) {
        loop->out.reals[row] = (float)dividend / (float)divisor;
        return dividend <= 1 << 24 && plain.scale <= 10;
    }
    loop->out.reals[row] = (double)dividend / (double)divisor;
    return dividend <= INT64_C(1) << 53;
}

/*
 * Reads eight bytes such as "24-03-09" or "07:05:01". The three numbers are in bytes 0, 3 and 6
 * of *out.
 */
INLINE bool read_three_pairs(const char *bytes, const char *zeros, uint64_t *out)
{
    uint64_t digits = load(bytes) ^ load(zeros);

    *out = pair_up(digits);
    return !(non_digits(digits) | (digits & UINT64_C(0x0000FF0000FF0000)));
}

/* Ten bytes. The 29th of February is rare enough to be left out. */
INLINE bool read_day(const char *bytes, int64_t *out)
{
    static const uint8_t lengths[100] = { 0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
    uint64_t century = load_digits(bytes, 2), pairs;

    if (!read_three_pairs(bytes + 2, "00-00-00", &pairs) || non_digits(century))
        return false;
    struct civil civil = { .year = (uint8_t)(pair_up(century) >> 48) * 100 + (uint8_t)pairs,
                           .month = (uint8_t)(pairs >> 24),
                           .day = (uint8_t)(pairs >> 48) };

    *out = civil_to_date(&civil);
    return (unsigned)civil.day - 1 < lengths[civil.month];
}

INLINE bool read_date(const struct row_loop *loop, size_t row)
{
    struct text text = loop->in.texts[row];

    return text.length == 10 && read_day(text.bytes, &loop->out.integers[row]);
}

/* What follows the date: " 07:05:01", and at most `scale` digits more. */
INLINE bool read_time(struct text text, int scale, int64_t *out)
{
    uint64_t pairs, fraction = 0;

    if (text.length < 9 || (text.bytes[0] != ' ' && text.bytes[0] != 'T') ||
        !read_three_pairs(text.bytes + 1, "00:00:00", &pairs))
        return false;
    if (text.length > 9) {
        size_t digits = text.length - 10;

        if (text.bytes[9] != '.' || digits > (size_t)scale ||
            !read_digits(text.bytes + 10, digits, &fraction))
            return false;
        fraction *= (uint64_t)powers_of_ten[MAX_DATETIME_SCALE - digits];
    }
    uint8_t hour = (uint8_t)pairs, minute = (uint8_t)(pairs >> 24), second = (uint8_t)(pairs >> 48);

    *out = (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + (int64_t)fraction;
    return hour < 24 && minute < 60 && second < 60;
}

INLINE bool read_datetime(const struct row_loop *loop, size_t row)
{
    struct text text = loop->in.texts[row];
    int64_t date, time = 0;

    if (text.length < 10 || !read_day(text.bytes, &date) ||
        (text.length > 10 && !read_time(text_slice(text, 10, text.length), loop->to.scale, &time)))
        return false;
    loop->out.integers[row] = date * MICROS_PER_DAY + time;
    return true;
}

/* Whether what the loops take means the same in the spelling. */
static bool allows_loops(const struct spelling *spelling, const struct type *to)
{
    if (!spelling || type_is_integer(to))
        return true;
    if (type_is_temporal(to))
        return !spelling->date_format || strcmp(spelling->date_format, "%Y-%m-%d") == 0;
    return spelling->numbers.decimal != ',';
}

/* Where lanes give up, `quick` takes over: for twice as long each time that they got nowhere. */
INLINE bool cast_in_lanes(const struct column_job *job, quick_function *quick)
{
    lane_function *lanes = lanes_for_type(job->out->type);
    const size_t rows = job->in->rows;

    for (size_t row = 0, stretch = LANE_ROWS; row < rows;) {
        size_t stop = lanes ? lanes(job, row) : row;

        stretch = stop - row > 2 * LANE_ROWS ? LANE_ROWS : 2 * stretch;
        row = MIN(stop + stretch, rows);
        cast_some_rows(job, stop, row, quick);
    }
    return true;
}

bool cast_text_rows(const struct column_job *job)
{
    if (!allows_loops(job->spelling, job->out->type))
        return false;
    switch (job->out->type->kind) {
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INT:
    case TYPE_BIGINT:
        return cast_in_lanes(job, read_integer);
    case TYPE_DECIMAL:
        return cast_in_lanes(job, read_decimal);
    case TYPE_NUMBER:
        return cast_rows(job, read_number);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return cast_rows(job, read_real);
    case TYPE_DATE:
        return cast_in_lanes(job, read_date);
    case TYPE_DATETIME:
        return cast_in_lanes(job, read_datetime);
    default:
        return false;
    }
}

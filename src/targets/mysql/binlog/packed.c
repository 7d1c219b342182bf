#include "targets/mysql/binlog/packed.h"

#include <assert.h>

#include "targets/mysql/binlog/cursor.h"

#define GROUP_DIGITS 9
#define MOST_DIGITS 81
#define MICRO_BITS 24

static const uint8_t bytes_for_digits[GROUP_DIGITS + 1] = { 0, 1, 1, 2, 2, 3, 3, 4, 4, 4 };

/* By the number of bytes in a fraction of a second. */
static const uint64_t micros_per_unit[] = { 0, 10000, 100, 1 };

static size_t size_of_digits(int digits)
{
    return (size_t)(digits / GROUP_DIGITS * 4 + bytes_for_digits[digits % GROUP_DIGITS]);
}

size_t packed_decimal_size(int precision, int scale)
{
    if (precision > MOST_DIGITS || scale > precision)
        return 0;
    return size_of_digits(precision - scale) + size_of_digits(scale);
}

static bool unpack_group(struct cursor *in, int count, char *digits)
{
    uint64_t group = big_endian_of(cursor_take(in, bytes_for_digits[count]));

    for (int i = count; i > 0; i--, group /= 10)
        digits[i - 1] = (char)('0' + group % 10);
    return group == 0;
}

/* Groups of nine digits start at the point, so the first and the last may be shorter. */
static bool unpack_digits(struct text magnitude, int precision, int scale, char *digits)
{
    struct cursor in = { .rest = magnitude };
    int count = (precision - scale) % GROUP_DIGITS;

    for (int at = 0; at < precision; at += count, count = MIN(GROUP_DIGITS, precision - at))
        if (!unpack_group(&in, count, digits + at))
            return false;
    return true;
}

/* The first bit is set unless the number is negative, in which case all bits are inverted. */
bool packed_decimal_print(struct text bytes, int precision, int scale, bool fills_zeros,
                          struct buffer *out)
{
    char magnitude[MOST_DIGITS], digits[MOST_DIGITS];

    if (!bytes.length || bytes.length != packed_decimal_size(precision, scale))
        return false;
    const bool is_negative = !(bytes.bytes[0] & 0x80);
    const size_t point = (size_t)(precision - scale);
    size_t first = 0;

    for (size_t i = 0; i < bytes.length; i++)
        magnitude[i] = (char)((is_negative ? ~bytes.bytes[i] : bytes.bytes[i]) ^ (i ? 0 : 0x80));
    if (!unpack_digits((struct text){ magnitude, bytes.length }, precision, scale, digits))
        return false;
    while (!fills_zeros && first < point && digits[first] == '0')
        first++;
    if (is_negative)
        buffer_add_char(out, '-');
    buffer_add(out, first < point ? (struct text){ digits + first, point - first } : TEXT("0"));
    if (scale) {
        buffer_add_char(out, '.');
        buffer_add(out, (struct text){ digits + point, (size_t)scale });
    }
    return true;
}

int64_t packed_micros(struct text fraction)
{
    assert(fraction.length < COUNT(micros_per_unit));
    return (int64_t)(big_endian_of(fraction) * micros_per_unit[fraction.length]);
}

/* All its bytes are one number, with an offset that makes them sort. */
int64_t packed_of_row(struct text bytes, size_t whole_bytes)
{
    const size_t fraction_bytes = bytes.length - whole_bytes;

    assert(bytes.length <= 8 && fraction_bytes < COUNT(micros_per_unit));
    const uint64_t stored = big_endian_of(bytes), zero = UINT64_C(1) << (8 * bytes.length - 1);
    const uint64_t magnitude = stored < zero ? zero - stored : stored - zero;
    const uint64_t whole = magnitude >> 8 * fraction_bytes;
    const uint64_t fraction = magnitude - (whole << 8 * fraction_bytes);
    const uint64_t packed = (whole << MICRO_BITS) + fraction * micros_per_unit[fraction_bytes];

    return (int64_t)(stored < zero ? -packed : packed);
}

static int take_bits(uint64_t *bits, unsigned count)
{
    const uint64_t low = *bits & ((UINT64_C(1) << count) - 1);

    *bits >>= count;
    return (int)low;
}

/* Leaves what stands above the hours in *bits. */
static struct civil take_clock(uint64_t *bits, unsigned hour_bits)
{
    struct civil civil = { 0 };

    civil.micro = take_bits(bits, MICRO_BITS);
    civil.second = take_bits(bits, 6);
    civil.minute = take_bits(bits, 6);
    civil.hour = take_bits(bits, hour_bits);
    return civil;
}

struct civil packed_datetime(int64_t packed)
{
    uint64_t bits = (uint64_t)packed;
    struct civil civil = take_clock(&bits, 5);

    civil.day = take_bits(&bits, 5);
    const int months = take_bits(&bits, 17);

    civil.year = months / 13;
    civil.month = months % 13;
    return civil;
}

struct civil packed_time(int64_t packed)
{
    uint64_t bits = packed < 0 ? -(uint64_t)packed : (uint64_t)packed;

    return take_clock(&bits, 10);
}

#include "targets/mysql/binlog/binary_json.h"

#include <inttypes.h>
#include <math.h>
#include <openssl/evp.h>

#include "base/limits.h"
#include "targets/mysql/binlog/cursor.h"
#include "targets/mysql/binlog/packed.h"
#include "types/real.h"

enum value_type {
    SMALL_OBJECT,
    LARGE_OBJECT,
    SMALL_ARRAY,
    LARGE_ARRAY,
    LITERAL,
    INT16,
    UINT16,
    INT32,
    UINT32,
    INT64,
    UINT64,
    DOUBLE,
    STRING,
    OPAQUE = 15,
};

/* The SQL types of opaque values that the server does not print in Base64. */
enum { SQL_TIMESTAMP = 7, SQL_DATE = 10, SQL_TIME = 11, SQL_DATETIME = 12 };
enum { SQL_DECIMAL = 246, SQL_VAR_STRING = 253 };

struct printer {
    struct buffer *out;
    /* Damaged offsets could lead to the same bytes over and over, so the text has a limit. */
    size_t longest;
};

static bool print_value(struct printer *printer, uint64_t type, struct text bytes, size_t depth);

/* The length has seven bits in each byte, and the eighth says that more follow. */
static struct text take_sized(struct cursor *in)
{
    uint64_t length = 0, byte = 0x80;

    for (unsigned shift = 0; byte & 0x80 && shift < 35; shift += 7) {
        byte = cursor_integer(in, 1);
        length |= (byte & 0x7F) << shift;
    }
    return cursor_take(in, length);
}

/* The fewest digits that read back. Only beyond 15 places does it have an exponent. */
static bool print_double(uint64_t bits, struct buffer *out)
{
    char chars[REAL_ROOM + 1] = { 0 };
    double real;

    memcpy(&real, &bits, sizeof real);
    if (!isfinite(real))
        return false;
    real_to_chars(chars, fabs(real), false);
    const int mantissa = (int)strcspn(chars, "e"), exponent = atoi(chars + mantissa + 1);
    const int decimals = MAX(mantissa - 2, 0);
    const char *fraction = chars + 2;

    if (signbit(real))
        buffer_add_char(out, '-');
    if (exponent < -15 || (exponent >= 15 && decimals <= exponent)) {
        buffer_printf(out, "%.*se%d", mantissa, chars, exponent);
    } else if (exponent < 0) {
        buffer_add_string(out, "0.");
        buffer_add_zeros(out, -exponent - 1);
        buffer_printf(out, "%c%.*s", chars[0], decimals, fraction);
    } else if (decimals > exponent) {
        buffer_printf(out, "%c%.*s.%.*s", chars[0], exponent, fraction, decimals - exponent,
                      fraction + exponent);
    } else {
        buffer_printf(out, "%c%.*s", chars[0], decimals, fraction);
        buffer_add_zeros(out, exponent - decimals);
        buffer_add_string(out, ".0");
    }
    return true;
}

static void print_temporal(uint64_t type, int64_t packed, struct buffer *out)
{
    const struct civil at = type == SQL_TIME ? packed_time(packed) : packed_datetime(packed);

    buffer_add_string(out, packed < 0 ? "\"-" : "\"");
    if (type != SQL_TIME)
        buffer_printf(out, "%04d-%02d-%02d%s", at.year, at.month, at.day,
                      type == SQL_DATE ? "" : " ");
    if (type != SQL_DATE)
        buffer_printf(out, "%02d:%02d:%02d.%06d", at.hour, at.minute, at.second, at.micro);
    buffer_add_char(out, '"');
}

/* In lines of 76 characters. */
static void print_base64(uint64_t type, struct text bytes, struct buffer *out)
{
    enum { LINE_BYTES = 57, LINE_ROOM = 77 };

    buffer_printf(out, "\"base64:type%" PRIu64 ":", type);
    for (size_t at = 0; at < bytes.length; at += LINE_BYTES) {
        buffer_add_string(out, at ? "\\n" : "");
        unsigned char *line = (unsigned char *)buffer_reserve(out, LINE_ROOM);

        out->length += (size_t)EVP_EncodeBlock(line, (const unsigned char *)bytes.bytes + at,
                                               (int)MIN(bytes.length - at, LINE_BYTES));
    }
    buffer_add_char(out, '"');
}

static bool print_opaque(struct cursor *in, struct buffer *out)
{
    const uint64_t type = cursor_integer(in, 1);
    struct cursor value = { .rest = take_sized(in) };

    if (type == SQL_DECIMAL) {
        const int precision = (int)cursor_integer(&value, 1);
        const int scale = (int)cursor_integer(&value, 1);

        return packed_decimal_print(value.rest, precision, scale, false, out);
    }
    if (type == SQL_TIMESTAMP || (type >= SQL_DATE && type <= SQL_DATETIME))
        print_temporal(type, (int64_t)cursor_integer(&value, 8), out);
    else if (type == SQL_VAR_STRING)
        buffer_add_json(out, value.rest);
    else
        print_base64(type, value.rest, out);
    return !value.has_failed;
}

static bool print_key(struct cursor *keys, size_t width, struct text container, struct buffer *out)
{
    struct cursor in = { .rest = container };

    cursor_take(&in, cursor_integer(keys, width));
    buffer_add_json(out, cursor_take(&in, cursor_integer(keys, 2)));
    buffer_add_string(out, ": ");
    return !in.has_failed;
}

/* An entry holds its value if that fits, and else the offset of that. */
static bool print_entry(struct printer *printer, struct cursor *entries, size_t width,
                        struct text container, size_t depth)
{
    const uint64_t type = cursor_integer(entries, 1);
    const struct text slot = cursor_take(entries, width);
    const uint64_t offset = little_endian_of(slot);

    if (type >= LITERAL && type <= (width == 4 ? UINT32 : UINT16))
        return print_value(printer, type, slot, depth);
    return offset > 0 && offset < container.length &&
           print_value(printer, type, text_slice(container, offset, container.length), depth);
}

static bool print_container(struct printer *printer, uint64_t type, struct text bytes, size_t depth)
{
    const bool is_object = type <= LARGE_OBJECT;
    const size_t width = type == LARGE_OBJECT || type == LARGE_ARRAY ? 4 : 2;
    struct cursor in = { .rest = bytes };
    const uint64_t count = cursor_integer(&in, width);
    const uint64_t size = cursor_integer(&in, width);
    struct cursor keys = { .rest = cursor_take(&in, is_object ? count * (width + 2) : 0) };
    struct cursor entries = { .rest = cursor_take(&in, count * (1 + width)) };

    if (in.has_failed || size > bytes.length || depth > MAX_NESTING)
        return false;
    bytes.length = size;
    buffer_add_char(printer->out, is_object ? '{' : '[');
    for (uint64_t i = 0; i < count; i++) {
        buffer_add_string(printer->out, i ? ", " : "");
        if (is_object && !print_key(&keys, width, bytes, printer->out))
            return false;
        if (!print_entry(printer, &entries, width, bytes, depth + 1))
            return false;
    }
    buffer_add_char(printer->out, is_object ? '}' : ']');
    return true;
}

static void print_integer(uint64_t type, struct cursor *in, struct buffer *out)
{
    const size_t width = (size_t)2 << (type - INT16) / 2, spare_bits = 64 - 8 * width;
    const uint64_t bits = cursor_integer(in, width);

    if (type == INT16 || type == INT32 || type == INT64)
        buffer_printf(out, "%" PRId64, (int64_t)(bits << spare_bits) >> spare_bits);
    else
        buffer_printf(out, "%" PRIu64, bits);
}

static bool print_literal(uint64_t literal, struct buffer *out)
{
    static const char *const words[] = { "null", "true", "false" };

    if (literal >= COUNT(words))
        return false;
    buffer_add_string(out, words[literal]);
    return true;
}

static bool print_value(struct printer *printer, uint64_t type, struct text bytes, size_t depth)
{
    struct cursor in = { .rest = bytes };
    struct buffer *out = printer->out;
    bool ok = true;

    if (out->length > printer->longest)
        return false;
    if (type <= LARGE_ARRAY)
        ok = print_container(printer, type, bytes, depth);
    else if (type == LITERAL)
        ok = print_literal(cursor_integer(&in, 1), out);
    else if (type <= UINT64)
        print_integer(type, &in, out);
    else if (type == DOUBLE)
        ok = print_double(cursor_integer(&in, 8), out);
    else if (type == STRING)
        buffer_add_json(out, take_sized(&in));
    else
        ok = type == OPAQUE && print_opaque(&in, out);
    return ok && !in.has_failed;
}

bool binary_json_print(struct text binary, struct buffer *out)
{
    struct printer printer = { out, out->length + 8 * binary.length };

    /* A NOT NULL column that was given no value holds no bytes. */
    if (!binary.length)
        return print_literal(0, out);
    return print_value(&printer, (uint8_t)binary.bytes[0], text_slice(binary, 1, binary.length), 0);
}

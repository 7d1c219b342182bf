/* Reads fields off bytes that may be damaged. Past the end it gives zeros, and remembers that. */
#ifndef LADE_BINLOG_CURSOR_H
#define LADE_BINLOG_CURSOR_H
#include "base/buffer.h"

struct cursor {
    struct text rest;
    bool has_failed;
};

/* Both of at most eight bytes. */
static inline uint64_t little_endian_of(struct text bytes)
{
    uint64_t number = 0;

    for (size_t i = bytes.length; i > 0; i--)
        number = number << 8 | (uint8_t)bytes.bytes[i - 1];
    return number;
}

static inline uint64_t big_endian_of(struct text bytes)
{
    uint64_t number = 0;

    for (size_t i = 0; i < bytes.length; i++)
        number = number << 8 | (uint8_t)bytes.bytes[i];
    return number;
}

static inline void add_little_endian(struct buffer *out, uint64_t number, size_t width)
{
    char *bytes = buffer_reserve(out, width);

    for (size_t i = 0; i < width; i++, number >>= 8)
        bytes[i] = (char)number;
    out->length += width;
}

static inline bool bit_is_set(struct text bitmap, size_t bit)
{
    return (uint8_t)bitmap.bytes[bit / 8] >> bit % 8 & 1;
}

static inline struct text cursor_take(struct cursor *cursor, uint64_t length)
{
    const struct text rest = cursor->rest;

    if (length > rest.length) {
        cursor->has_failed = true;
        cursor->rest.length = 0;
        return cursor->rest;
    }
    cursor->rest = text_slice(rest, length, rest.length);
    return text_slice(rest, 0, length);
}

/* Little-endian. */
static inline uint64_t cursor_integer(struct cursor *cursor, size_t width)
{
    return little_endian_of(cursor_take(cursor, width));
}

/* The protocol's length-encoded integer. */
static inline uint64_t cursor_packed(struct cursor *cursor)
{
    const uint64_t first = cursor_integer(cursor, 1);

    return first < 252 ? first : cursor_integer(cursor, first == 252 ? 2 : first == 253 ? 3 : 8);
}

/* Bytes that follow their length, which has this width. */
static inline struct text cursor_counted(struct cursor *cursor, size_t width)
{
    return cursor_take(cursor, cursor_integer(cursor, width));
}

static inline struct text cursor_packed_text(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_packed(cursor));
}

/* Bytes up to a NUL, which is passed over. */
static inline struct text cursor_string(struct cursor *cursor)
{
    const struct text string =
        cursor_take(cursor, strnlen(cursor->rest.bytes, cursor->rest.length));

    cursor_take(cursor, 1);
    return string;
}
#endif

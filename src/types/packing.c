#include "types/packing.h"

#include <endian.h>
#include <math.h>

#include "types/number.h"

#define SIGN_BIT (UINT64_C(1) << 63)

/* What precedes a value in a key, in the order that they sort. */
enum { MARK_END_OF_LIST, MARK_NULL_FIRST, MARK_VALID, MARK_NULL_LAST };

static void invert_from(struct buffer *key, size_t start)
{
    for (size_t i = start; i < key->length; i++)
        key->bytes[i] = (char)~key->bytes[i];
}

static void key_add_word(struct buffer *key, uint64_t word)
{
    word = htobe64(word);
    buffer_add(key, (struct text){ (const char *)&word, sizeof word });
}

static void key_add_wide(struct buffer *key, uint128 bits, uint64_t sign_bit)
{
    key_add_word(key, (uint64_t)(bits >> 64) ^ sign_bit);
    key_add_word(key, (uint64_t)bits);
}

/* The sign, then the exponent and the digits once there are 38 of them. */
static void key_add_number(struct buffer *key, struct number number)
{
    int128 digits = number.digits < 0 ? -number.digits : number.digits;
    int shift = MAX_DECIMAL_DIGITS;

    buffer_add_char(key, (char)(1 + (number.digits > 0) - (number.digits < 0)));
    if (!digits)
        return;
    while (shift > 0 && digits >= powers_of_ten[MAX_DECIMAL_DIGITS - shift])
        shift--;

    size_t start = key->length;

    key_add_word(key, (uint64_t)((int64_t)number.exponent - shift) ^ SIGN_BIT);
    key_add_wide(key, (uint128)(digits * powers_of_ten[shift]), 0);
    if (number.digits < 0)
        invert_from(key, start);
}

/* There is one zero, and one NaN, which is the greatest. */
static void key_add_real(struct buffer *key, double real)
{
    uint64_t bits = 0;

    if (real != 0)
        memcpy(&bits, &real, sizeof bits);
    key_add_word(key, isnan(real) ? UINT64_MAX : bits & SIGN_BIT ? ~bits : bits | SIGN_BIT);
}

/* Two NULs end it, so a NUL inside is followed by a 1. */
static void key_add_text(struct buffer *key, struct text text)
{
    const char *nul;

    while (text.length && (nul = memchr(text.bytes, '\0', text.length))) {
        size_t through = (size_t)(nul - text.bytes) + 1;

        buffer_add(key, text_slice(text, 0, through));
        buffer_add_char(key, 1);
        text = text_slice(text, through, text.length);
    }
    buffer_add(key, text);
    buffer_add(key, TEXT("\0\0"));
}

void key_add(struct buffer *key, const struct type *type, const struct value *value,
             bool descending, bool nulls_first)
{
    if (!value->valid) {
        buffer_add_char(key, nulls_first ? MARK_NULL_FIRST : MARK_NULL_LAST);
        return;
    }
    buffer_add_char(key, MARK_VALID);

    size_t start = key->length;

    switch (type_layout(type)) {
    case LAYOUT_INTEGER:
        key_add_word(key, (uint64_t)value->integer ^ SIGN_BIT);
        break;
    case LAYOUT_WIDE:
        key_add_wide(key, (uint128)value->wide, type->kind == TYPE_IPV6 ? 0 : SIGN_BIT);
        break;
    case LAYOUT_NUMBER:
        key_add_number(key, value->number);
        break;
    case LAYOUT_REAL:
        key_add_real(key, value->real);
        break;
    case LAYOUT_TEXT:
        key_add_text(key, value->text);
        break;
    case LAYOUT_LIST:
        for (size_t i = 0; i < value->list.count; i++)
            key_add(key, type_of_item(type, i), &value->list.items[i], false, true);
        buffer_add_char(key, MARK_END_OF_LIST);
        break;
    }
    if (descending)
        invert_from(key, start);
}

/* Seven bits to a byte, with the sign in the lowest bit, so that small integers are short. */
void pack_integer(struct buffer *out, int128 integer)
{
    uint128 bits = ((uint128)integer << 1) ^ (uint128)(integer >> 127);
    char *next = buffer_reserve(out, 128 / 7 + 1);

    for (; bits >= 0x80; bits >>= 7)
        *next++ = (char)(bits | 0x80);
    *next++ = (char)bits;
    out->length = (size_t)(next - out->bytes);
}

int128 unpack_integer(const char **packed)
{
    uint128 bits = 0;
    uint8_t byte = 0x80;

    for (int shift = 0; byte & 0x80; shift += 7) {
        byte = (uint8_t)(*(*packed)++);
        bits |= (uint128)(byte & 0x7F) << shift;
    }
    return (int128)((bits >> 1) ^ -(bits & 1));
}

void pack_value(struct buffer *out, const struct type *type, const struct value *value,
                enum fault fault)
{
    buffer_add_char(out, (char)(fault << 1 | value->valid));
    if (!value->valid)
        return;
    switch (type_layout(type)) {
    case LAYOUT_INTEGER:
        pack_integer(out, value->integer);
        break;
    case LAYOUT_WIDE:
        pack_integer(out, value->wide);
        break;
    case LAYOUT_NUMBER:
        pack_integer(out, value->number.digits);
        pack_integer(out, value->number.exponent);
        break;
    case LAYOUT_REAL:
        buffer_add(out, (struct text){ (const char *)&value->real, sizeof value->real });
        break;
    case LAYOUT_TEXT:
        pack_integer(out, value->text.length);
        buffer_add(out, value->text);
        break;
    case LAYOUT_LIST:
        pack_integer(out, value->list.count);
        for (size_t i = 0; i < value->list.count; i++)
            pack_value(out, type_of_item(type, i), &value->list.items[i], FAULT_NONE);
        break;
    }
}

static struct list unpack_list(const char **packed, const struct type *type, struct arena *arena)
{
    size_t count = (size_t)unpack_integer(packed);
    struct value *items = ARENA_ARRAY(arena, struct value, count);

    for (size_t i = 0; i < count; i++)
        unpack_value(packed, type_of_item(type, i), arena, &items[i]);
    return (struct list){ items, count };
}

enum fault unpack_value(const char **packed, const struct type *type, struct arena *arena,
                        struct value *out)
{
    char flags = *(*packed)++;
    enum fault fault = (enum fault)(flags >> 1);

    *out = (struct value){ .valid = flags & 1 };
    if (!out->valid)
        return fault;
    switch (type_layout(type)) {
    case LAYOUT_INTEGER:
        out->integer = (int64_t)unpack_integer(packed);
        break;
    case LAYOUT_WIDE:
        out->wide = unpack_integer(packed);
        break;
    case LAYOUT_NUMBER:
        out->number.digits = unpack_integer(packed);
        out->number.exponent = (int)unpack_integer(packed);
        break;
    case LAYOUT_REAL:
        memcpy(&out->real, *packed, sizeof out->real);
        *packed += sizeof out->real;
        break;
    case LAYOUT_TEXT:
        out->text.length = (size_t)unpack_integer(packed);
        out->text.bytes = arena_copy(arena, *packed, out->text.length);
        *packed += out->text.length;
        break;
    case LAYOUT_LIST:
        out->list = unpack_list(packed, type, arena);
        break;
    }
    return fault;
}

void pack_row(struct buffer *out, const struct column *columns, size_t count, size_t row)
{
    for (size_t i = 0; i < count; i++) {
        struct value value = column_get(&columns[i], row);

        pack_value(out, columns[i].type, &value, column_fault(&columns[i], row));
    }
}

void unpack_row(const char *packed, struct column *columns, size_t count, size_t row,
                struct arena *arena)
{
    for (size_t i = 0; i < count; i++) {
        struct value value;
        enum fault fault = unpack_value(&packed, columns[i].type, arena, &value);

        column_set(&columns[i], row, &value);
        if (fault)
            column_mark(arena, &columns[i], row, fault);
    }
}

#include "types/binary.h"

#include "base/utf8.h"

#define HEX_PREFIX TEXT("\\x")

void binary_print(struct buffer *out, struct text bytes)
{
    buffer_add(out, HEX_PREFIX);
    buffer_add_hex(out, bytes.bytes, bytes.length);
}

bool binary_is_plain_text(struct text bytes)
{
    return !text_starts_with(bytes, HEX_PREFIX) && utf8_is_valid(bytes);
}

struct text binary_to_text(struct text bytes, struct arena *arena)
{
    struct buffer hex = { 0 };

    if (binary_is_plain_text(bytes))
        return bytes;
    binary_print(&hex, bytes);
    return buffer_finish(&hex, arena);
}

struct text binary_of_text(struct text text, struct arena *arena)
{
    if (!text_starts_with(text, HEX_PREFIX) || text.length % 2)
        return text;
    struct text digits = text_slice(text, HEX_PREFIX.length, text.length);
    char *bytes = arena_alloc(arena, text.length / 2);

    for (size_t i = 0; i < digits.length; i += 2) {
        int high = hex_digit(digits.bytes[i]), low = hex_digit(digits.bytes[i + 1]);

        if (high < 0 || low < 0)
            return text;
        bytes[i / 2] = (char)(high << 4 | low);
    }
    return (struct text){ bytes, digits.length / 2 };
}

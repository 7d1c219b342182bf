#include "base/utf8.h"

static const uint32_t least_of_length[] = { 0, 0, 0x80, 0x800, 0x10000 };

size_t utf8_decode(struct text text, uint32_t *code)
{
    if (text.length == 0)
        return 0;
    unsigned lead = (unsigned char)text.bytes[0];

    *code = lead;
    if (lead < 0x80)
        return 1;
    size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;

    if (lead < 0xC0 || lead > 0xF4 || length > text.length)
        return 0;
    *code &= 0x7Fu >> length;
    for (size_t i = 1; i < length; i++) {
        if (!utf8_is_continuation(text.bytes[i]))
            return 0;
        *code = *code << 6 | (text.bytes[i] & 0x3F);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;

    return *code < least_of_length[length] || *code > 0x10FFFF || is_surrogate ? 0 : length;
}

size_t utf8_encode(uint32_t code, char out[4])
{
    static const unsigned lead_of_length[] = { 0, 0, 0xC0, 0xE0, 0xF0 };
    size_t length = 4;

    while (code < least_of_length[length])
        length--;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(lead_of_length[length] | code);
    return length;
}

size_t utf8_count(struct text text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.length; i++)
        count += !utf8_is_continuation(text.bytes[i]);
    return count;
}

#include "formats/heading.h"

#include <wctype.h>

#include "base/buffer.h"
#include "base/utf8.h"

/* Pasted text brings no-break spaces, and joined files bring byte order marks. */
static bool is_space(uint32_t code)
{
    return code <= ' ' || code == 0xA0 || code == 0x202F || code == 0x3000 || code == 0xFEFF;
}

const char *heading_key(struct arena *arena, struct text heading)
{
    struct buffer key = { 0 };
    bool follows_space = false;

    while (heading.length) {
        uint32_t code;
        size_t length = utf8_decode(heading, &code);

        if (!length)
            code = 0xFFFD;
        heading = text_slice(heading, length ? length : 1, heading.length);
        if (!is_space(code)) {
            buffer_add_string(&key, follows_space && key.length ? "_" : "");
            key.length += utf8_encode(towlower(code), buffer_reserve(&key, 4));
        }
        follows_space = is_space(code);
    }
    return buffer_finish(&key, arena).bytes;
}

#include "base/text.h"

#include <stdio.h>
#include <strings.h>

#include "base/memory.h"
#include "base/utf8.h"

int text_compare(struct text a, struct text b)
{
    size_t shared = MIN(a.length, b.length);
    int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;

    return order ? order : (a.length > b.length) - (a.length < b.length);
}

bool text_is(struct text text, const char *word)
{
    if (!text.length)
        return !*word;
    /* Most texts differ in their first letter, whose two cases differ only in this bit. */
    if ((text.bytes[0] ^ word[0]) & ~0x20)
        return false;
    return text.length == strlen(word) && strncasecmp(text.bytes, word, text.length) == 0;
}

bool text_starts_with(struct text text, struct text prefix)
{
    return text.length >= prefix.length && text_equal(text_slice(text, 0, prefix.length), prefix);
}

bool text_ends_with(struct text text, struct text suffix)
{
    return text.length >= suffix.length &&
           text_equal(text_slice(text, text.length - suffix.length, text.length), suffix);
}

bool path_has_suffix(struct text path, const char *suffix)
{
    size_t length = strlen(suffix);

    return path.length >= length &&
           text_is(text_slice(path, path.length - length, path.length), suffix);
}

struct text text_trim(struct text text)
{
    size_t from = 0, to = text.length;

    while (from < to && is_blank(text.bytes[from]))
        from++;
    while (from < to && is_blank(text.bytes[to - 1]))
        to--;
    return text_slice(text, from, to);
}

int hex_digit(char c)
{
    int lower = c | 0x20;

    return is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

struct preview text_preview(struct text text)
{
    struct preview preview = { "" };
    char *out = preview.string;
    const char *full = preview.string + sizeof preview.string - sizeof "\\xFF...";
    size_t at = 0;

    while (at < text.length && out <= full) {
        uint32_t code;
        size_t length = utf8_decode(text_slice(text, at, text.length), &code);

        if (length && !is_control(code)) {
            out = mempcpy(out, text.bytes + at, length);
            at += length;
        } else {
            unsigned char byte = (unsigned char)text.bytes[at++];

            if (byte == '\t' || byte == '\n' || byte == '\r')
                out += sprintf(out, "\\%c", byte == '\t' ? 't' : byte == '\n' ? 'n' : 'r');
            else
                out += sprintf(out, "\\x%02X", byte);
        }
    }
    strcpy(out, at < text.length ? "..." : "");
    return preview;
}

#include "formats/separator.h"

#include "base/utf8.h"

static const char escape_letters[] = "tnr\\'\"", escaped_bytes[] = "\t\n\r\\'\"";

/* The counterpart of `c` in the other of the two lists above, or NUL. */
static char translate(char c, const char *from, const char *to)
{
    const char *found = strchr(from, c);

    return found ? to[found - from] : '\0';
}

static bool has_hex_prefix(struct text text, size_t at)
{
    return at + 2 <= text.length && text_is(text_slice(text, at, at + 2), "\\x");
}

static bool decode_hex(struct text spelling, char *bytes, size_t *length)
{
    for (size_t i = 0; i < spelling.length; i += 2) {
        if (has_hex_prefix(spelling, i))
            i += 2;
        if (i + 2 > spelling.length)
            return false;

        int high = hex_digit(spelling.bytes[i]), low = hex_digit(spelling.bytes[i + 1]);

        if (high < 0 || low < 0)
            return false;
        bytes[(*length)++] = (char)(high * 16 + low);
    }
    return true;
}

static void decode_escapes(struct text spelling, char *bytes, size_t *length)
{
    for (size_t i = 0; i < spelling.length; i++) {
        char c = spelling.bytes[i];

        if (c == '\\' && i + 1 < spelling.length &&
            translate(spelling.bytes[i + 1], escape_letters, escaped_bytes))
            c = translate(spelling.bytes[++i], escape_letters, escaped_bytes);
        bytes[(*length)++] = c;
    }
}

bool separator_decode(struct text spelling, const char *what, struct location at,
                      struct arena *arena, struct text *out, struct lade_error *err)
{
    if (spelling.length == 0)
        return error_at(err, at, "the %s is empty", what);

    char *bytes = arena_alloc(arena, spelling.length);

    *out = (struct text){ bytes, 0 };
    if (!has_hex_prefix(spelling, 0)) {
        decode_escapes(spelling, bytes, &out->length);
    } else if (!decode_hex(spelling, bytes, &out->length)) {
        error_at(err, at, "the %s \"%s\" starts with \\x but is not hexadecimal", what,
                 text_preview(spelling).string);
        return error_hint(err, "Write two digits for each byte, as in \"\\\\x01\\\\x02\".");
    }
    return true;
}

static bool needs_hex(struct text bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        unsigned char c = (unsigned char)bytes.bytes[i];

        if (c < 0x80 && is_control(c) && !translate((char)c, escaped_bytes, escape_letters))
            return true;
    }
    /* A backslash would be decoded twice: as SQL, and again as a separator. */
    return !utf8_is_valid(bytes) || (bytes.length > 1 && memchr(bytes.bytes, '\\', bytes.length));
}

void separator_print(struct buffer *out, struct text bytes)
{
    bool is_hex = needs_hex(bytes);

    buffer_add_char(out, '"');
    for (size_t i = 0; i < bytes.length; i++) {
        char c = bytes.bytes[i], letter = translate(c, escaped_bytes, escape_letters);

        if (is_hex)
            buffer_printf(out, "\\\\x%02x", (unsigned char)c);
        else if (letter && c != '\'')
            buffer_printf(out, "\\%c", letter);
        else
            buffer_add_char(out, c);
    }
    buffer_add_char(out, '"');
}

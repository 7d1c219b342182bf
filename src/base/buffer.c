#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/budget.h"
#include "base/memory.h"
#include "base/utf8.h"

char *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->bytes || size > buffer->capacity - buffer->length) {
        buffer->capacity = MAX(buffer->length + size, MAX(2 * buffer->capacity, 256));
        buffer->bytes = memory_resize(buffer->bytes, buffer->capacity);
    }
    return buffer->bytes + buffer->length;
}

void buffer_add(struct buffer *buffer, struct text text)
{
    if (text.length)
        memcpy(buffer_reserve(buffer, text.length), text.bytes, text.length);
    buffer->length += text.length;
}

void buffer_add_char(struct buffer *buffer, char c)
{
    *buffer_reserve(buffer, 1) = c;
    buffer->length++;
}

void buffer_add_zeros(struct buffer *buffer, int64_t count)
{
    for (; count > 0; count--)
        buffer_add_char(buffer, '0');
}

void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, text_of(string));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 64;;) {
        va_list args;

        va_start(args, format);
        size_t length = (size_t)vsnprintf(buffer_reserve(buffer, room), room, format, args);
        va_end(args);

        if (length < room) {
            buffer->length += length;
            return;
        }
        room = length + 1;
    }
}

void buffer_add_quoted(struct buffer *buffer, struct text text, char quote)
{
    buffer_add_char(buffer, quote);
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == quote)
            buffer_add_char(buffer, quote);
        buffer_add_char(buffer, text.bytes[i]);
    }
    buffer_add_char(buffer, quote);
}

void buffer_add_escaped(struct buffer *buffer, const char *string, const char *special)
{
    for (; *string; string++) {
        if (is_one_of(*string, special))
            buffer_add_char(buffer, '\\');
        buffer_add_char(buffer, *string);
    }
}

void buffer_add_json(struct buffer *buffer, struct text text)
{
    static const char escapes[] = { ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r',
                                    ['\t'] = 't', ['"'] = '"',  ['\\'] = '\\' };
    size_t copied = 0;

    buffer_add_char(buffer, '"');
    for (size_t at = 0; at < text.length;) {
        uint32_t code;
        size_t length = utf8_decode(text_slice(text, at, text.length), &code);

        if (length && code >= 0x20 && code != '"' && code != '\\') {
            at += length;
            continue;
        }
        /* An escape is up to six times as long, and the caller will copy it. */
        if (!budget_allows(2 * buffer->length) || !budget_step(16))
            return;
        buffer_add(buffer, text_slice(text, copied, at));
        if (length && escapes[code])
            buffer_printf(buffer, "\\%c", escapes[code]);
        else
            buffer_printf(buffer, "\\u%04x", length ? code : 0xFFFD);
        copied = ++at;
    }
    if (copied < text.length)
        buffer_add(buffer, text_slice(text, copied, text.length));
    buffer_add_char(buffer, '"');
}

void buffer_add_hex(struct buffer *buffer, const void *bytes, size_t size)
{
    for (const unsigned char *byte = bytes; size--; byte++) {
        buffer_add_char(buffer, "0123456789abcdef"[*byte >> 4]);
        buffer_add_char(buffer, "0123456789abcdef"[*byte & 15]);
    }
}

void buffer_add_percent_encoded(struct buffer *buffer, struct text text, const char *spared)
{
    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i];

        if (is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c && strchr(spared, c)))
            buffer_add_char(buffer, c);
        else
            buffer_printf(buffer, "%%%02X", (unsigned char)c);
    }
}

struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){ buffer->bytes ? buffer->bytes : "", buffer->length };
}

const char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->bytes;
}

struct text buffer_finish(struct buffer *buffer, struct arena *arena)
{
    struct text text = arena_text(arena, buffer_text(buffer));

    buffer_free(buffer);
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){ 0 };
}

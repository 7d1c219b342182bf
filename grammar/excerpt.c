#include "grammar/excerpt.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/properties.h"
#include "base/utf8.h"

/* How far from the spot a key or an "@" may be, and still hide what is shown. */
#define SEARCHED_BYTES (16 * KiB)
/* Of the line. With their masks and the caret's line, these fit an excerpt. */
#define BYTES_BEFORE 72
#define BYTES_AFTER 48

struct window {
    struct text text;
    size_t spot;
    bool hidden[2 * SEARCHED_BYTES + 1];
};

static bool is_among(const struct window *window, size_t at, const char *set)
{
    return at < window->text.length && strchr(set, window->text.bytes[at]);
}

static bool is_key_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '-';
}

static bool names_secret(struct text word)
{
    char key[128];
    const struct property property = { .key = key, .value = key };

    snprintf(key, sizeof key, "%.*s", TEXT_ARG(word));
    return property_shown(&property) != key;
}

/* A quote within a secret may be the very mistake, so only one before a delimiter ends it. */
static size_t find_closing_quote(const struct window *window, size_t at, char quote)
{
    for (; at < window->text.length; at++) {
        if (window->text.bytes[at] == '\\')
            at++;
        else if (window->text.bytes[at] == quote && is_among(window, at + 1, " \t\r\n,);"))
            return at;
    }
    return window->text.length;
}

/* `at` is just past a key. The value follows some mixture of quotes, blanks and signs. */
static void hide_value(struct window *window, size_t at)
{
    const char *bytes = window->text.bytes;
    bool is_assigned = false;
    char quote = 0;

    for (; at < window->text.length; at++) {
        bool is_quote = is_among(window, at, "\"'");

        if (!is_quote && !is_among(window, at, " \t\r\n`=:,") && !(bytes[at] & 0x80))
            break;
        if (is_quote && is_assigned && !is_key_byte(bytes[at - 1])) {
            quote = bytes[at++];
            break;
        }
        is_assigned |= is_quote || bytes[at] == '=' || bytes[at] & 0x80;
    }

    size_t end = quote ? find_closing_quote(window, at, quote) : at;

    while (is_assigned && !quote && end < window->text.length && !is_among(window, end, ",)\r\n"))
        end++;
    memset(window->hidden + at, true, end - at);
}

/* `at` is just past "://". A login may be a token, and a query a signature. */
static void hide_url_secrets(struct window *window, size_t at)
{
    struct text before = text_slice(window->text, 0, at);
    bool is_web =
        text_ends_with(before, TEXT("http://")) || text_ends_with(before, TEXT("https://"));
    bool in_query = false;

    for (size_t login = at; at < window->text.length && !is_among(window, at, " \t\r\n"); at++) {
        in_query &= !is_among(window, at, "\"'");
        window->hidden[at] |= in_query;
        in_query |= is_web && window->text.bytes[at] == '?';
        /* The signature of an Azure SAS is secret after any scheme. */
        in_query |= text_ends_with(text_slice(window->text, 0, at + 1), TEXT("sig="));
        if (window->text.bytes[at] == '@')
            memset(window->hidden + login, true, at - login);
    }
}

/* What follows IDENTIFIED or SET PASSWORD, however it is misspelt, holds a password. */
static void hide_rest_of_statement(struct window *window, size_t at)
{
    for (; at < window->text.length &&
           !(is_among(window, at, ";") && is_among(window, at + 1, "\r\n"));
         at++)
        window->hidden[at] = true;
}

static struct window *window_new(struct text sql, const char *spot)
{
    struct window *window = memory_new(sizeof *window);
    size_t offset = (size_t)(spot - sql.bytes);
    struct text previous = TEXT("");

    window->spot = MIN(offset, SEARCHED_BYTES);
    window->text = text_slice(sql, offset - window->spot, MIN(offset + SEARCHED_BYTES, sql.length));
    for (size_t start = 0, end; start < window->text.length; start = end + 1) {
        for (end = start; end < window->text.length && is_key_byte(window->text.bytes[end]);)
            end++;
        struct text word = text_slice(window->text, start, end);

        if (text_is(word, "identified") || (text_is(word, "password") && text_is(previous, "set")))
            hide_rest_of_statement(window, end + 1);
        previous = word.length ? word : previous;
        if (names_secret(word))
            hide_value(window, end);
        if (text_starts_with(text_slice(window->text, end, window->text.length), TEXT("://")))
            hide_url_secrets(window, end + 3);
    }
    return window;
}

bool excerpt_hides(struct text sql, const char *spot)
{
    struct window *window = window_new(sql, spot);
    bool hidden = window->hidden[window->spot];

    free(window);
    return hidden;
}

/* Appends part of the line, and returns the terminal cells that it fills. */
static size_t show(const struct window *window, size_t from, size_t to, struct buffer *out)
{
    size_t cells = 0;

    for (size_t at = from, length; at < to; at += MAX(length, 1)) {
        uint32_t code;

        length = utf8_decode(text_slice(window->text, at, window->text.length), &code);
        if (window->hidden[at]) {
            if (!out->length || !at || !window->hidden[at - 1] ||
                out->bytes[out->length - 1] != '*') {
                buffer_add_string(out, "******");
                cells += 6;
            }
        } else if (!length || is_control(code)) {
            buffer_add_char(out, length && code == '\t' ? ' ' : '?');
            cells++;
        } else {
            buffer_add(out, text_slice(window->text, at, at + length));
            cells += (size_t)abs(wcwidth((wchar_t)code));
        }
    }
    return cells;
}

void excerpt_write(struct text sql, const char *spot, struct lade_error *err)
{
    struct window *window = window_new(sql, spot);
    const char *bytes = window->text.bytes;
    size_t from = window->spot, to = window->spot;
    struct buffer line = { 0 };
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(unicode);

    while (from && !is_among(window, from - 1, "\r\n") && window->spot - from < BYTES_BEFORE)
        from--;
    while (from < window->spot && utf8_is_continuation(bytes[from]))
        from++;
    while (to < window->text.length && !is_among(window, to, "\r\n") &&
           to - window->spot < BYTES_AFTER)
        to++;
    if (from && !is_among(window, from - 1, "\r\n"))
        buffer_add_string(&line, "...");

    size_t indent = line.length;

    indent += show(window, from, window->spot, &line);
    show(window, window->spot, to, &line);
    if (to < window->text.length && !is_among(window, to, "\r\n"))
        buffer_add_string(&line, "...");
    snprintf(err->excerpt, sizeof err->excerpt, "%s\n%*s^", buffer_string(&line), (int)indent, "");

    uselocale(before);
    if (unicode)
        freelocale(unicode);
    buffer_free(&line);
    free(window);
}

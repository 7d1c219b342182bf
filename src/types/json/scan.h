/* Finds where JSON values end, by brackets and quotes alone. It vouches for nothing inside. */
#ifndef LADE_JSON_SCAN_H
#define LADE_JSON_SCAN_H
#include <stdint.h>

#include "types/json/json.h"

static inline bool json_is_blank(char c)
{
    return (unsigned char)c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

static inline bool json_is_opener(char c)
{
    return c == '{' || c == '[';
}

static inline bool json_is_closer(char c)
{
    return c == '}' || c == ']';
}

static inline size_t json_skip_blanks(struct text text, size_t at)
{
    while (at < text.length && json_is_blank(text.bytes[at]))
        at++;
    return at;
}

static inline const char *json_skip_digits(const char *at, const char *end)
{
    while (at < end && is_digit(*at))
        at++;
    return at;
}

/* Whether it is true, false, null, or a number, which may be of any length. */
static inline bool json_is_bare_value(struct text text)
{
    const char *end = text.bytes + text.length;
    const char *digits = text.bytes + (text.length && text.bytes[0] == '-');
    const char *at = json_skip_digits(digits, end);

    if (at == digits)
        return text_equal(text, TEXT("null")) || text_equal(text, TEXT("true")) ||
               text_equal(text, TEXT("false"));
    if (*digits == '0' && at > digits + 1)
        return false;
    if (at < end && *at == '.') {
        digits = at + 1;
        at = json_skip_digits(digits, end);
    }
    if (at > digits && at < end && (*at | 0x20) == 'e') {
        digits = at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-'));
        at = json_skip_digits(digits, end);
    }
    return at > digits && at == end;
}

enum json_ending {
    JSON_CLOSED,
    JSON_OPEN,   /* the text ends first */
    JSON_BROKEN, /* the value cannot go on past a line break, which is where its length ends */
};

/* Small enough to be returned in registers. */
struct json_extent {
    enum json_ending ending;
    uint32_t line_breaks;
    size_t length;
};

/* Of the value that starts the text, which is not empty. More text changes only a JSON_OPEN. */
struct json_extent json_measure(struct text text);

/* Steps through a valid array or object, which may hold blanks. Start with { json }. */
struct json_cursor {
    struct text json;
    size_t at;
};

/* False after the last. The key is as written, between its quotes. */
bool json_next_member(struct json_cursor *cursor, struct json_member *member);
/* What valid text between quotes stands for. It is borrowed if it has no escapes. */
struct text json_unescape(struct arena *arena, struct text content);
#endif

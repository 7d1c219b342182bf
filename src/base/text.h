/* Bytes that someone else owns. They may hold NUL, and none follows them. */
#ifndef LADE_TEXT_H
#define LADE_TEXT_H
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct text {
    const char *bytes;
    size_t length;
};

#define TEXT(literal) ((struct text){ "" literal, sizeof(literal) - 1 })
/* The two arguments of "%.*s". */
#define TEXT_ARG(text) (int)(text).length, (text).bytes

static inline struct text text_of(const char *string)
{
    return (struct text){ string, strlen(string) };
}

static inline struct text text_slice(struct text text, size_t from, size_t to)
{
    return (struct text){ text.bytes + from, to - from };
}

static inline bool text_equal(struct text a, struct text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Never for NUL, unlike strchr(). */
static inline bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* How many digits follow one another from that offset. */
static inline size_t text_count_digits(struct text text, size_t from)
{
    size_t at = from;

    while (at < text.length && is_digit(text.bytes[at]))
        at++;
    return at - from;
}

/* The ending of a regular noun, as in "%zu row%s". */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Bytewise, like memcmp. */
int text_compare(struct text a, struct text b);
/* Ignores the case of ASCII letters. */
bool text_is(struct text text, const char *word);
bool text_starts_with(struct text text, struct text prefix);
bool text_ends_with(struct text text, struct text suffix);
/* Ignores case. */
bool path_has_suffix(struct text path, const char *suffix);
struct text text_trim(struct text text);
/* The value of a hexadecimal digit, or -1. */
int hex_digit(char c);

/* A value made fit for a message: one line of valid UTF-8, cut with "..." when long. */
struct preview {
    char string[96];
};

struct preview text_preview(struct text text);
#endif

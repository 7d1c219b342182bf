#include "brokers/braces.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/limits.h"

#define MAX_PATTERN_BYTES 16384
#define MAX_EXPANDED_BYTES (16 * MiB)
#define MAX_WORK (64 * MiB) /* in bytes that are scanned */
#define MAX_RANGE_DIGITS 18

struct expansion {
    struct arena *arena;
    struct names *out;
    size_t bytes;
    uint64_t work;
    unsigned depth;
    struct lade_error *err;
};

/* A part of a pattern that has alternatives, and what surrounds it. */
struct choice {
    struct text before, inside, after;
};

struct range {
    int64_t first, last;
    int width;
};

size_t glob_item_length(struct text pattern)
{
    const char *bytes = pattern.bytes;
    size_t at = 1;

    if (bytes[0] == '\\')
        return pattern.length > 1 && bytes[1] != '/' ? 2 : 1;
    if (bytes[0] != '[')
        return 1;
    at += at < pattern.length && (bytes[at] == '!' || bytes[at] == '^');
    /* The first member may be the closing bracket itself. */
    for (size_t first = at; at < pattern.length && bytes[at] != '/'; at++) {
        if (bytes[at] == ']' && at > first)
            return at + 1;
        at += bytes[at] == '\\' && at + 1 < pattern.length && bytes[at + 1] != '/';
    }
    return 1;
}

static size_t skip_item(struct text pattern, size_t at)
{
    return at + glob_item_length(text_slice(pattern, at, pattern.length));
}

/* The offset of the first `mark` outside inner braces, or the length. */
static size_t find_outer(struct text pattern, size_t at, char mark)
{
    for (size_t depth = 0; at < pattern.length; at = skip_item(pattern, at)) {
        if (pattern.bytes[at] == mark && !depth)
            break;
        depth += pattern.bytes[at] == '{';
        depth -= pattern.bytes[at] == '}' && depth;
    }
    return at;
}

static struct choice choice_at(struct text pattern, size_t from, size_t to)
{
    return (struct choice){ text_slice(pattern, 0, from), text_slice(pattern, from, to),
                            text_slice(pattern, to, pattern.length) };
}

static bool find_braces(struct text pattern, struct choice *choice)
{
    for (size_t at = 0; at < pattern.length; at = skip_item(pattern, at)) {
        size_t end = pattern.bytes[at] == '{' ? find_outer(pattern, at + 1, '}') : pattern.length;

        if (end < pattern.length) {
            *choice = choice_at(pattern, at, end + 1);
            return true;
        }
    }
    return false;
}

/* Finds a run of stars that is not a whole folder name, as in **.csv. */
static bool find_joined_stars(struct text pattern, struct choice *choice)
{
    for (size_t at = 0; at < pattern.length; at = skip_item(pattern, at)) {
        size_t stars = strspn(pattern.bytes + at, "*");

        if (stars == 2 && (!at || pattern.bytes[at - 1] == '/') && pattern.bytes[at + 2] == '/') {
            at++;
        } else if (stars > 1) {
            *choice = choice_at(pattern, at, at + stars);
            return true;
        }
    }
    return false;
}

static bool parse_range(struct text text, struct range *range)
{
    const char *first = text.bytes;
    size_t first_digits = strspn(first, "0123456789");

    if (!first_digits || strncmp(first + first_digits, "..", 2) != 0)
        return false;
    const char *last = first + first_digits + 2;
    size_t last_digits = strspn(last, "0123456789"), widest = MAX(first_digits, last_digits);
    bool is_padded = (first[0] == '0' && first_digits > 1) || (last[0] == '0' && last_digits > 1);

    if (!last_digits || last + last_digits != text.bytes + text.length || widest > MAX_RANGE_DIGITS)
        return false;
    int64_t a = strtoll(first, NULL, 10), b = strtoll(last, NULL, 10);

    *range = (struct range){ MIN(a, b), MAX(a, b), is_padded ? (int)widest : 0 };
    return true;
}

static bool expand(struct expansion *expansion, struct text pattern);

static bool expand_with(struct expansion *expansion, const struct choice *choice, struct text part)
{
    struct buffer pattern = { 0 };
    bool ok;

    if (expansion->depth == MAX_NESTING)
        return error_set(expansion->err, ERROR_LIMIT, "a pattern has more than %d braces",
                         MAX_NESTING);
    buffer_add(&pattern, choice->before);
    buffer_add(&pattern, part);
    buffer_add(&pattern, choice->after);
    expansion->depth++;
    ok = expand(expansion, text_of(buffer_string(&pattern)));
    expansion->depth--;
    buffer_free(&pattern);
    return ok;
}

static bool expand_member(struct expansion *expansion, const struct choice *choice,
                          struct text member)
{
    struct range range;
    char number[32];

    if (!parse_range(member, &range))
        return expand_with(expansion, choice, member);
    for (int64_t i = range.first; i <= range.last; i++) {
        snprintf(number, sizeof number, "%0*" PRId64, range.width, i);
        if (!expand_with(expansion, choice, text_of(number)))
            return false;
    }
    return true;
}

static bool add_pattern(struct expansion *expansion, struct text pattern)
{
    expansion->bytes += pattern.length;
    if (expansion->out->count == MAX_BRACE_NAMES || expansion->bytes > MAX_EXPANDED_BYTES) {
        error_set(expansion->err, ERROR_LIMIT,
                  "the braces of a pattern stand for more than the limit of %d names or %zu MiB",
                  MAX_BRACE_NAMES, MAX_EXPANDED_BYTES / MiB);
        return error_hint(expansion->err, "Use wildcards, such as * or [0-9], in their place.");
    }
    *LIST_PUSH(expansion->arena, expansion->out) = arena_text(expansion->arena, pattern).bytes;
    return true;
}

/* The rest of the pattern is scanned for each bracket or brace that is never closed. */
static bool charge_for(struct expansion *expansion, struct text pattern)
{
    uint64_t brackets = 1, braces = 1, work = pattern.length;

    for (size_t at = 0, length; at < pattern.length && work <= MAX_WORK; at += length) {
        length = skip_item(pattern, at) - at;
        brackets += pattern.bytes[at] == '[' && length == 1;
        braces += pattern.bytes[at] == '{';
        braces -= pattern.bytes[at] == '}' && braces > 1;
        /* Brackets count twice, as they cost again in matching. */
        work = pattern.length * brackets * brackets * braces;
    }
    expansion->work += work;
    if (expansion->work <= MAX_WORK)
        return true;
    error_set(expansion->err, ERROR_LIMIT, "a pattern is too intricate");
    return error_hint(expansion->err, "Use fewer braces, and put a backslash before each [ or { "
                                      "that is part of a name.");
}

/* A NUL follows the pattern. */
static bool expand(struct expansion *expansion, struct text pattern)
{
    struct choice choice;

    if (!charge_for(expansion, pattern))
        return false;
    if (find_braces(pattern, &choice)) {
        struct text list = text_slice(choice.inside, 1, choice.inside.length - 1);

        for (size_t at = 0, end; at <= list.length; at = end + 1) {
            end = find_outer(list, at, ',');
            if (!expand_member(expansion, &choice, text_slice(list, at, end)))
                return false;
        }
        return true;
    }
    if (find_joined_stars(pattern, &choice))
        return expand_with(expansion, &choice, TEXT("*")) &&
               expand_with(expansion, &choice, TEXT("*/**/*"));
    return add_pattern(expansion, pattern);
}

bool braces_expand(struct arena *arena, const char *pattern, struct names *out,
                   struct lade_error *err)
{
    struct expansion expansion = { .arena = arena, .out = out, .err = err };

    if (strlen(pattern) > MAX_PATTERN_BYTES)
        return error_set(err, ERROR_LIMIT, "a path is longer than the limit of %d bytes",
                         MAX_PATTERN_BYTES);
    return expand(&expansion, text_of(pattern));
}

#include "types/json/json.h"

#include "base/budget.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "types/json/parser.h"
#include "types/json/scan.h"

bool json_parse_padded(struct text text, struct json_outline *outline)
{
    if (json_is_opener(text.bytes[0]) && text.length <= JSON_LONGEST_LISTED)
        return json_parse_at_once(text, 0, outline);
    return json_parse_in_pieces(text, outline);
}

bool json_check(struct text text, struct json_outline *outline)
{
    size_t start = json_skip_blanks(text, 0), end = text.length;
    struct json_outline found = { .flaw = JSON_BAD_VALUE };
    bool valid = false;

    while (end > start && json_is_blank(text.bytes[end - 1]))
        end--;
    /* One copy is made here, and json_compact() makes another. */
    if (end > start && budget_allows(2 * (end - start))) {
        struct block *padded = block_new(end - start);

        memcpy(padded->bytes, text.bytes + start, padded->size);
        valid = json_parse_padded((struct text){ padded->bytes, padded->size }, &found);
        free(found.members);
        block_release(padded);
    }
    outline->flaw = found.flaw;
    outline->offset = start + found.offset;
    return valid;
}

bool json_compact(struct arena *arena, struct text text, struct text *out)
{
    struct json_outline outline = { 0 };

    if (!json_check(text, &outline))
        return false;
    *out = json_minify(arena, text);
    return true;
}

enum json_kind json_kind_of(struct text json)
{
    switch (json.bytes[0]) {
    case '{':
        return JSON_OBJECT;
    case '[':
        return JSON_ARRAY;
    case '"':
        return JSON_STRING;
    case 't':
    case 'f':
        return JSON_BOOLEAN;
    case 'n':
        return JSON_NULL;
    default:
        return JSON_NUMBER;
    }
}

/* Of the \uXXXX at *at, which it steps over. */
static uint32_t take_code_unit(const char **at)
{
    uint32_t unit = 0;

    for (size_t i = 2; i < 6; i++)
        unit = unit << 4 | (uint32_t)hex_digit((*at)[i]);
    *at += 6;
    return unit;
}

static uint32_t take_escape(const char **at)
{
    static const uint8_t meanings[] = { ['b'] = '\b', ['f'] = '\f',  ['n'] = '\n', ['r'] = '\r',
                                        ['t'] = '\t', ['\\'] = '\\', ['"'] = '"',  ['/'] = '/' };
    uint8_t letter = (uint8_t)(*at)[1];

    if (letter != 'u') {
        *at += 2;
        return meanings[letter];
    }

    uint32_t code = take_code_unit(at);
    if (code >= 0xD800 && code < 0xDC00)
        code = 0x10000 + ((code - 0xD800) << 10) + (take_code_unit(at) - 0xDC00);
    return code;
}

struct text json_unescape(struct arena *arena, struct text content)
{
    const char *at = content.bytes, *end = at + content.length;
    const char *escape = memchr(at, '\\', content.length);

    if (!escape)
        return content;

    char *decoded = arena_alloc(arena, content.length), *out = decoded;
    for (; escape; escape = memchr(at, '\\', (size_t)(end - at))) {
        out = mempcpy(out, at, (size_t)(escape - at));
        at = escape;
        out += utf8_encode(take_escape(&at), out);
    }
    out = mempcpy(out, at, (size_t)(end - at));
    return (struct text){ decoded, (size_t)(out - decoded) };
}

struct text json_unquote(struct arena *arena, struct text json)
{
    if (json_kind_of(json) != JSON_STRING)
        return json;
    return json_unescape(arena, text_slice(json, 1, json.length - 1));
}

struct json_members json_split(struct arena *arena, struct text json)
{
    struct json_members members = { 0 };
    struct json_cursor cursor = { .json = json };
    struct json_member member;

    while (json_is_opener(json.bytes[0]) && json_next_member(&cursor, &member)) {
        member.key = json_unescape(arena, member.key);
        *LIST_PUSH(arena, &members) = member;
    }
    return members;
}

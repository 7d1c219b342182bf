#include "types/json/scan.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/limits.h"

#define STRIDE 64

/* A bit for each byte of a stride. */
struct marks {
    uint64_t quotes;
    uint64_t stops; /* line feeds and [ \ ] { | }, which one comparison finds */
};

static inline struct marks mark_stride(const char *bytes)
{
    struct marks marks = { 0 };

#ifdef __SSE2__
#pragma GCC unroll 4
    for (unsigned i = 0; i < STRIDE; i += 16) {
        __m128i lane = _mm_loadu_si128((const void *)(bytes + i));
        __m128i raised = _mm_add_epi8(_mm_or_si128(lane, _mm_set1_epi8(0x20)), _mm_set1_epi8(2));
        __m128i stops = _mm_or_si128(_mm_cmpgt_epi8(raised, _mm_set1_epi8('z' + 2)),
                                     _mm_cmpeq_epi8(lane, _mm_set1_epi8('\n')));

        marks.quotes |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(lane, _mm_set1_epi8('"'))) << i;
        marks.stops |= (uint64_t)_mm_movemask_epi8(stops) << i;
    }
#else
    for (unsigned i = 0; i < STRIDE; i++) {
        int folded = bytes[i] | 0x20;

        marks.quotes |= (uint64_t)(bytes[i] == '"') << i;
        marks.stops |= (uint64_t)((folded >= '{' && folded <= '}') || bytes[i] == '\n') << i;
    }
#endif
    return marks;
}

static inline struct marks mark_from(struct text text, size_t at)
{
    if (text.length - at >= STRIDE)
        return mark_stride(text.bytes + at);

    char tail[STRIDE] = { 0 };
    memcpy(tail, text.bytes + at, text.length - at);
    return mark_stride(tail);
}

/* Whether punctuation joins the tokens on either side of the blanks from `at` to `next`. */
static bool is_joined(struct text text, size_t at, size_t next)
{
    while (json_is_blank(text.bytes[at]))
        at--;

    char before = text.bytes[at], after = text.bytes[next];
    return json_is_opener(before) || before == ',' || before == ':' || json_is_closer(after) ||
           after == ',' || after == ':';
}

/*
 * Were brackets all that counted, a line that was cut short would swallow the lines after it. So
 * each line break must be at a place where the value can go on.
 */
static struct json_extent measure_brackets(struct text text)
{
    size_t depth = 0, next_token = 0;
    uint32_t line_breaks = 0;
    bool starts_in_string = false;

    for (size_t start = 0, end; start < text.length; start = end) {
        struct marks marks = mark_from(text, start);

        end = start + STRIDE;
        for (; marks.stops; marks.stops &= marks.stops - 1) {
            uint64_t bit = marks.stops & -marks.stops;
            size_t at = start + (size_t)__builtin_ctzll(bit);
            bool in_string = starts_in_string != __builtin_parityll(marks.quotes & (bit - 1));
            char c = text.bytes[at];

            if (c == '\n') {
                if (in_string || depth > MAX_NESTING)
                    return (struct json_extent){ JSON_BROKEN, line_breaks, at };
                if (at > next_token) {
                    next_token = json_skip_blanks(text, at);
                    if (next_token < text.length && !is_joined(text, at, next_token))
                        return (struct json_extent){ JSON_BROKEN, line_breaks, at };
                }
                line_breaks++;
            } else if (!in_string) {
                depth += json_is_opener(c);
                if (json_is_closer(c) && --depth == 0)
                    return (struct json_extent){ JSON_CLOSED, line_breaks, at + 1 };
            } else if (c == '\\' && at + 1 < text.length && text.bytes[at + 1] != '\n') {
                marks.quotes &= ~(bit << 1);
                marks.stops &= ~(bit << 1);
                end = MAX(end, at + 2);
            }
        }
        starts_in_string ^= __builtin_parityll(marks.quotes);
    }
    return (struct json_extent){ JSON_OPEN, line_breaks, text.length };
}

static struct json_extent measure_string(struct text text)
{
    for (size_t at = 1; at < text.length; at++) {
        char c = text.bytes[at];

        if (c == '"')
            return (struct json_extent){ JSON_CLOSED, 0, at + 1 };
        if (c == '\n')
            return (struct json_extent){ JSON_BROKEN, 0, at };
        if (c == '\\' && at + 1 < text.length && text.bytes[at + 1] != '\n')
            at++;
    }
    return (struct json_extent){ JSON_OPEN, 0, text.length };
}

struct json_extent json_measure(struct text text)
{
    if (json_is_opener(text.bytes[0]))
        return measure_brackets(text);
    if (text.bytes[0] == '"')
        return measure_string(text);

    for (size_t at = 1; at < text.length; at++) {
        char c = text.bytes[at];

        if (c == ',' || json_is_closer(c) || json_is_blank(c))
            return (struct json_extent){ JSON_CLOSED, 0, at };
    }
    return (struct json_extent){ JSON_OPEN, 0, text.length };
}

/* Steps over the punctuation at the cursor and takes the value after it. */
static struct text take_value(struct json_cursor *cursor)
{
    struct text json = cursor->json;
    size_t start = json_skip_blanks(json, cursor->at + 1);
    size_t end = start + json_measure(text_slice(json, start, json.length)).length;

    cursor->at = json_skip_blanks(json, end);
    return text_slice(json, start, end);
}

bool json_next_member(struct json_cursor *cursor, struct json_member *member)
{
    if (json_skip_blanks(cursor->json, cursor->at + 1) + 1 >= cursor->json.length)
        return false;

    member->key = TEXT("");
    if (cursor->json.bytes[0] == '{') {
        struct text quoted = take_value(cursor);

        member->key = text_slice(quoted, 1, quoted.length - 1);
    }
    member->json = take_value(cursor);
    return true;
}

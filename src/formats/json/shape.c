#include "formats/json/shape.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/limits.h"
#include "types/json/scan.h"

#define LANE 16
#define MARKED (2 * LANE)
#define LONGEST_RARE_VALUE (4 * KiB)

/* Counts are of leading bytes, up to LANE. Marks are a bit for each of MARKED, all set beyond. */
#ifdef __SSE2__
static inline __m128i load_lane(const char *at)
{
    return _mm_loadu_si128((const void *)at);
}

static inline size_t count_leading(__m128i hits)
{
    return (size_t)__builtin_ctz(~(unsigned)_mm_movemask_epi8(hits));
}

static inline __m128i is_within(__m128i lane, char first, char last)
{
    return _mm_cmplt_epi8(_mm_add_epi8(lane, _mm_set1_epi8((char)(0x80 - first))),
                          _mm_set1_epi8((char)(0x81 + last - first)));
}

static inline size_t count_equal(const char *a, const char *b)
{
    return count_leading(_mm_cmpeq_epi8(load_lane(a), load_lane(b)));
}

static inline size_t count_plain(const char *at)
{
    __m128i lane = load_lane(at);
    __m128i stops = _mm_or_si128(_mm_cmpeq_epi8(lane, _mm_set1_epi8('"')),
                                 _mm_cmpeq_epi8(lane, _mm_set1_epi8('\\')));

    stops = _mm_or_si128(stops, is_within(lane, 0, ' ' - 1));
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8(stops) | 1u << LANE);
}

static inline uint64_t mark_non_digits(const char *at)
{
    uint64_t low = (uint64_t)_mm_movemask_epi8(is_within(load_lane(at), '0', '9'));
    uint64_t high = (uint64_t)_mm_movemask_epi8(is_within(load_lane(at + LANE), '0', '9'));

    return ~(high << LANE | low);
}
#else
static inline size_t count_equal(const char *a, const char *b)
{
    size_t count = 0;

    while (count < LANE && a[count] == b[count])
        count++;
    return count;
}

static inline size_t count_plain(const char *at)
{
    size_t count = 0;

    while (count < LANE && at[count] != '"' && at[count] != '\\' && (unsigned char)at[count] >= ' ')
        count++;
    return count;
}

static inline uint64_t mark_non_digits(const char *at)
{
    uint64_t marks = UINT64_MAX;

    for (unsigned i = 0; i < MARKED; i++)
        marks ^= (uint64_t)(at[i] >= '0' && at[i] <= '9') << i;
    return marks;
}
#endif

/*
 * The skip functions start before `end` and return where their token stops, or NULL. They may stop
 * in the padding, and then the next joint does not fit.
 */

static inline const char *skip_joint(struct text joint, const char *at, const char *end)
{
    size_t done = 0;

    if (at + joint.length > end)
        return NULL;
    for (; joint.length - done > LANE; done += LANE)
        if (count_equal(at + done, joint.bytes + done) < LANE)
            return NULL;
    return done + count_equal(at + done, joint.bytes + done) >= joint.length ? at + joint.length
                                                                             : NULL;
}

/* Surrogates must come in pairs, which the parser sees to. */
static const char *skip_escape(const char *at)
{
    if (at[1] != 'u')
        return at[1] && strchr("\"\\/bfnrt", at[1]) ? at + 2 : NULL;
    for (size_t i = 2; i < 6; i++)
        if (hex_digit(at[i]) < 0)
            return NULL;
    return hex_digit(at[2]) == 0xD && hex_digit(at[3]) >= 8 ? NULL : at + 6;
}

static inline const char *skip_string(const char *at, const char *end, bool *has_escapes)
{
    for (at++; at < end;) {
        size_t count = count_plain(at);

        at += count;
        if (count == LANE)
            continue;
        if (*at == '"')
            return at + 1;
        if (*at != '\\' || !(at = skip_escape(at)))
            return NULL;
        *has_escapes = true;
    }
    return NULL;
}

static const char *skip_rare_value(const char *at, const char *end)
{
    struct text value = { at, MIN((size_t)(end - at), LONGEST_RARE_VALUE) };
    struct json_extent extent = json_measure(value);
    struct json_outline unlisted = { 0 };

    value.length = extent.length;
    if (extent.ending != JSON_CLOSED)
        return NULL;
    if (json_is_opener(*at) ? json_parse_at_once(value, 1, &unlisted) : json_is_bare_value(value))
        return at + value.length;
    return NULL;
}

/*
 * One with no sign or exponent, and shorter than MARKED. Each value waits to learn where the one
 * before it ends, so both sides of the point are read at once.
 */
static inline const char *skip_plain_number(const char *at)
{
    uint64_t others = mark_non_digits(at);
    size_t whole = (size_t)__builtin_ctzll(others), length = whole;

    if (whole == 0 || (whole > 1 && *at == '0'))
        return NULL;
    if (at[whole] == '.' && (length = (size_t)__builtin_ctzll(others & (others - 1))) == whole + 1)
        return NULL;
    return length >= MARKED || (at[length] | 0x20) == 'e' ? NULL : at + length;
}

static inline const char *skip_value(const char *at, const char *end, bool *has_escapes)
{
    const char *number_end;

    if (*at == '"')
        return skip_string(at, end, has_escapes);
    if ((number_end = skip_plain_number(at)) ||
        (*at == '-' && (number_end = skip_plain_number(at + 1))))
        return number_end;
    if (memcmp(at, "null", 4) == 0 || memcmp(at, "true", 4) == 0)
        return at + 4;
    return memcmp(at, "false", 5) == 0 ? at + 5 : skip_rare_value(at, end);
}

bool shape_match(struct shape *shape, struct text row)
{
    const char *at = row.bytes, *end = at + row.length;

    if (!shape->joint_count)
        return false;

    const struct text *joint = shape->joints, *last = joint + shape->joint_count - 1;

    shape->outline.has_escapes = false;
    for (struct json_member *member = shape->outline.members; joint < last; joint++, member++) {
        const char *value = skip_joint(*joint, at, end - 1);

        if (!value || !(at = skip_value(value, end, &shape->outline.has_escapes)))
            return false;
        member->json = (struct text){ value, (size_t)(at - value) };
    }
    return skip_joint(*last, at, end) == end;
}

/* Arrays and objects go to the parser anyway, so a row that is mostly those gains nothing. */
static void take_joints(struct shape *shape, struct text row)
{
    const struct json_outline *outline = &shape->outline;
    const char *at = row.bytes;
    size_t nested_length = 0;

    if (shape->joint_capacity <= outline->count) {
        shape->joint_capacity = 2 * outline->count;
        shape->joints = memory_resize(shape->joints, shape->joint_capacity * sizeof *shape->joints);
    }
    for (size_t i = 0; i < outline->count; i++) {
        struct text value = outline->members[i].json;

        shape->joints[i] = (struct text){ at, (size_t)(value.bytes - at) };
        at = value.bytes + value.length;
        nested_length += json_is_opener(value.bytes[0]) ? value.length : 0;
    }
    shape->joints[outline->count] = (struct text){ at, (size_t)(row.bytes + row.length - at) };
    if (nested_length < row.length / 2)
        shape->joint_count = outline->count + 1;
}

bool shape_learn(struct shape *shape, struct text row)
{
    struct json_outline *outline = &shape->outline;

    shape->joint_count = 0;
    if (!json_parse_padded(row, outline))
        return false;
    if (outline->count && outline->count <= MAX_COLUMNS)
        take_joints(shape, row);
    return true;
}

void shape_free(struct shape *shape)
{
    free(shape->outline.members);
    free(shape->joints);
}

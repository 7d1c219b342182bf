/*
 * The commonest spellings of all, read four rows at a time with AVX2: whole numbers, decimals that
 * have every digit of their scale, and ISO dates and times. Each text has a lane of sixteen bytes.
 */
#include "types/convert.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "types/calendar.h"
#include "types/number.h"

#define AVX2 __attribute__((target("avx2")))
#define INLINE AVX2 __attribute__((always_inline)) static inline
#define LANE 16
#define ANY (-1) /* as a limit on a byte, or as a place from which a zero is taken */
#define EACH_LANE(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

typedef int32_t four_ints __attribute__((vector_size(16)));

/* Joining the low halves of the lanes of two vectors leaves the rows in the order 0, 2, 1, 3. */
INLINE __m256i in_order(__m256i joined)
{
    return _mm256_permute4x64_epi64(joined, 0xD8);
}

INLINE __m256i load_two(const struct text *texts, size_t offset)
{
    return _mm256_loadu2_m128i((const __m128i_u *)(texts[1].bytes + offset),
                               (const __m128i_u *)(texts[0].bytes + offset));
}

/* Each lane holds an address and a length. */
INLINE __m256i load_places(const struct text *texts)
{
    return _mm256_loadu_si256((const __m256i_u *)texts);
}

INLINE __m256i load_lengths(const struct text *texts)
{
    return _mm256_unpackhi_epi64(load_places(texts), load_places(texts + 2));
}

INLINE bool has_four_values(const struct column *column, size_t row)
{
    return row + LANE_ROWS <= column->rows && memcmp(column->valid + row, "\1\1\1\1", 4) == 0;
}

INLINE bool is_zero(__m256i bits)
{
    return _mm256_testz_si256(bits, bits);
}

/* Each two digits become the number that they spell. */
INLINE __m256i pair_up(__m256i digits)
{
    return _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
}

/* How a number's digits move to the end of its lane, and its point, as a zero, to the start. */
struct numeral {
    __m256i places; /* from which each byte comes, counted from the end of the text */
    __m256i point;
};

INLINE struct numeral numeral_of_scale(int scale)
{
    int8_t places[LANE] = { (int8_t)(scale ? -1 - scale : -2 * LANE) };
    char point = scale ? '.' ^ '0' : 0;

    for (int at = 1; at < LANE; at++)
        places[at] = (int8_t)(at - LANE - (scale && at < LANE - scale));
    return (struct numeral){
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i_u *)places)),
        _mm256_setr_epi64x(point, 0, point, 0),
    };
}

struct two_numbers {
    __m256i groups; /* of four digits */
    __m256i minus;  /* in the first byte */
    __m256i wrong;
};

INLINE struct two_numbers read_two_numbers(const struct text *texts, struct numeral numeral)
{
    const __m256i limits = EACH_LANE(0, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9);
    __m256i bytes = load_two(texts, 0);
    __m256i minus = _mm256_and_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('-')),
                                     _mm256_setr_epi64x(0xFF, 0, 0xFF, 0));
    __m256i length = _mm256_shuffle_epi8(load_places(texts), _mm256_set1_epi8(8));
    __m256i digits = _mm256_andnot_si256(minus, bytes ^ _mm256_set1_epi8('0'));

    digits = _mm256_shuffle_epi8(digits, _mm256_add_epi8(numeral.places, length)) ^ numeral.point;
    return (struct two_numbers){
        _mm256_madd_epi16(pair_up(digits), _mm256_set1_epi32(1 << 16 | 100)),
        minus,
        _mm256_subs_epu8(digits, limits),
    };
}

INLINE size_t read_numbers(const struct column_job *job, size_t row, int scale, int64_t largest,
                           bool is_wide)
{
    const struct column in = *job->in, out = *job->out;
    const struct numeral numeral = numeral_of_scale(scale);
    const __m256i zero = _mm256_setzero_si256();

    for (; has_four_values(&in, row); row += LANE_ROWS) {
        struct two_numbers a = read_two_numbers(in.texts + row, numeral);
        struct two_numbers b = read_two_numbers(in.texts + row + 2, numeral);
        __m256i halves = _mm256_madd_epi16(_mm256_packus_epi32(a.groups, b.groups),
                                           _mm256_set1_epi32(1 << 16 | 10000));
        __m256i units =
            _mm256_mul_epu32(halves, _mm256_set1_epi64x(100000000)) + _mm256_srli_epi64(halves, 32);
        __m256i negative = _mm256_unpacklo_epi64(a.minus, b.minus) > 0;
        __m256i lengths = load_lengths(in.texts + row);

        if (!is_zero(a.wrong | b.wrong | (lengths >= LANE) | (lengths + negative <= scale) |
                     (units > largest)))
            break;
        units = (units ^ negative) - negative;
        if (is_wide) {
            __m256i_u *wides = (__m256i_u *)(out.wides + row);

            wides[0] = _mm256_unpacklo_epi64(units, units < zero);
            wides[1] = _mm256_unpackhi_epi64(units, units < zero);
        } else {
            *(__m256i_u *)(out.integers + row) = in_order(units);
        }
    }
    return row;
}

AVX2 static size_t read_integers(const struct column_job *job, size_t row)
{
    return read_numbers(job, row, 0, largest_integer(job->out->type), false);
}

AVX2 static size_t read_decimals(const struct column_job *job, size_t row)
{
    const struct type *to = job->out->type;

    return read_numbers(job, row, to->scale, (int64_t)powers_of_ten[MIN(to->precision, LANE)] - 1,
                        true);
}

/* A spelling of fixed width, which holds up to four pairs of digits. */
struct pattern {
    __m256i zeros, limits;
    __m256i places; /* of the digits */
};

/* Each holds two of a row's numbers, the earlier in its lower half. */
struct four_stamps {
    four_ints first, second;
    __m256i wrong;
};

INLINE struct four_stamps read_stamps(const struct text *texts, size_t offset,
                                      struct pattern pattern)
{
    __m256i a = load_two(texts, offset) ^ pattern.zeros;
    __m256i b = load_two(texts + 2, offset) ^ pattern.zeros;
    __m256i pairs = pair_up(_mm256_unpacklo_epi64(_mm256_shuffle_epi8(a, pattern.places),
                                                  _mm256_shuffle_epi8(b, pattern.places)));

    pairs = _mm256_permutevar8x32_epi32(pairs, _mm256_setr_epi32(0, 4, 2, 6, 1, 5, 3, 7));
    return (struct four_stamps){
        (four_ints)_mm256_castsi256_si128(pairs),
        (four_ints)_mm256_extracti128_si256(pairs, 1),
        _mm256_subs_epu8(_mm256_max_epu8(a, b), pattern.limits),
    };
}

INLINE __m256i widen(four_ints ints)
{
    return _mm256_cvtepi32_epi64((__m128i)ints);
}

/* As civil_to_date(). The 29th of February is left out. */
INLINE __m256i read_days(const struct text *texts, __m256i *wrong)
{
    const struct pattern pattern = {
        EACH_LANE('0', '0', '0', '0', '-', '0', '0', '-', '0', '0', 0, 0, 0, 0, 0, 0),
        EACH_LANE(9, 9, 9, 9, 0, 1, 9, 0, 3, 9, ANY, ANY, ANY, ANY, ANY, ANY),
        EACH_LANE(0, 1, 2, 3, 5, 6, 8, 9, ANY, ANY, ANY, ANY, ANY, ANY, ANY, ANY),
    };
    const __m128i lengths =
        _mm_setr_epi8(0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0, 0, 0);
    struct four_stamps stamps = read_stamps(texts, 0, pattern);
    four_ints month = stamps.second & 0xFFFF, day = stamps.second >> 16, early = month < 3;
    four_ints length = (four_ints)_mm_shuffle_epi8(lengths, (__m128i)month);
    four_ints year =
        (four_ints)_mm_madd_epi16((__m128i)stamps.first, _mm_set1_epi32(1 << 16 | 100));

    *wrong |= stamps.wrong | widen((month > 12) | (day < 1) | (day > length));
    year += 400 + early;
    month += (early & 12) - 3;
    four_ints century = year * 5243 >> 19;

    return widen((year * 1461 >> 2) - century + (century >> 2) + ((979 * month + 18) >> 5) + day -
                 (int32_t)(1 + EPOCH_DAY - (CYCLES_BEFORE_ZERO - 1) * DAYS_PER_CYCLE));
}

/* From what follows the date: " 07:05:01". */
INLINE __m256i read_seconds(const struct text *texts, __m256i *wrong)
{
    const struct pattern pattern = {
        EACH_LANE(' ', '0', '0', ':', '0', '0', ':', '0', '0', 0, 0, 0, 0, 0, 0, 0),
        EACH_LANE(0, 2, 9, 0, 5, 9, 0, 5, 9, ANY, ANY, ANY, ANY, ANY, ANY, ANY),
        EACH_LANE(1, 2, 4, 5, 7, 8, ANY, ANY, ANY, ANY, ANY, ANY, ANY, ANY, ANY, ANY),
    };
    struct four_stamps stamps = read_stamps(texts, 10, pattern);
    four_ints hour = stamps.first & 0xFFFF;

    *wrong |= stamps.wrong | widen(hour > 23);
    return widen(hour * 3600 + (stamps.first >> 16) * 60 + stamps.second);
}

INLINE size_t read_moments(const struct column_job *job, size_t row, bool has_time)
{
    const struct column in = *job->in, out = *job->out;

    for (; has_four_values(&in, row); row += LANE_ROWS) {
        __m256i wrong = load_lengths(in.texts + row) != (has_time ? 19 : 10);
        __m256i values = read_days(in.texts + row, &wrong);

        if (has_time)
            values = (values * 86400 + read_seconds(in.texts + row, &wrong)) * MICROS_PER_SECOND;
        if (!is_zero(wrong))
            break;
        *(__m256i_u *)(out.integers + row) = values;
    }
    return row;
}

AVX2 static size_t read_dates(const struct column_job *job, size_t row)
{
    return read_moments(job, row, false);
}

AVX2 static size_t read_datetimes(const struct column_job *job, size_t row)
{
    return read_moments(job, row, true);
}

lane_function *lanes_for_type(const struct type *to)
{
    if (!__builtin_cpu_supports("avx2"))
        return NULL;
    if (to->kind >= TYPE_TINYINT && to->kind <= TYPE_BIGINT)
        return read_integers;
    if (to->kind == TYPE_DECIMAL && to->scale < LANE - 1)
        return read_decimals;
    return to->kind == TYPE_DATE ? read_dates : to->kind == TYPE_DATETIME ? read_datetimes : NULL;
}
#else
lane_function *lanes_for_type(const struct type *to)
{
    (void)to;
    return NULL;
}
#endif

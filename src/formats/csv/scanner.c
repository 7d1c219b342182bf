/*
 * Bit i of a mask stands for byte i of a window. The scan is written once, over three primitives,
 * and is inlined into a copy for each instruction set and each shape of dialect.
 */
#include "formats/csv/scanner.h"

#include <endian.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define LONGEST_SEPARATOR 32
#define LONGEST_SCAN MiB

struct primitives {
    /* Where the window holds the byte. */
    uint64_t (*find)(const char *window, char byte);
    /* Each bit becomes the parity of the bits up to and with it. */
    uint64_t (*running_parity)(uint64_t mask);
    /* Stores `offset` plus the place of each set bit, and anything after them up to 64 items. */
    void (*list)(uint64_t mask, uint32_t offset, uint32_t *out);
};

/* Constant in each copy of the scan, so that it tests only for what its dialects have. */
struct shape {
    bool is_wide; /* a separator has several bytes */
    bool may_enclose, may_end_at_return;
};

/* What a window means to the next: each member is a mask for that one. */
struct carry {
    uint64_t inside, field_starts, covered, after_closing, after_return, after_escape;
};

struct window {
    uint64_t field_ends, record_ends; /* where a separator starts; the first includes the second */
    uint64_t line_ends;               /* record ends, and breaks inside enclosures */
    uint64_t doubled_marks;
    uint64_t irregular; /* from its lowest bit on, no mask can be trusted */
};

INLINE uint32_t count_bits(uint64_t mask)
{
    return (uint32_t)__builtin_popcountll(mask);
}

/* The bits up to and with the lowest that is set; all, if none is. */
INLINE uint64_t through_lowest(uint64_t mask)
{
    return mask ^ (mask - 1);
}

/* The bytes that follow those of `mask`. */
INLINE uint64_t following(uint64_t mask, uint64_t *carry)
{
    uint64_t result = mask << 1 | *carry;

    *carry = mask >> 63;
    return result;
}

INLINE uint64_t spill(uint128 bits, uint64_t *carry)
{
    bits += *carry;
    *carry = (uint64_t)(bits >> 64);
    return (uint64_t)bits;
}

INLINE uint64_t find_separator(struct primitives cpu, struct shape shape, const char *bytes,
                               struct text separator)
{
    uint64_t starts = cpu.find(bytes, separator.bytes[0]);

    for (size_t i = 1; shape.is_wide && i < separator.length; i++)
        starts &= cpu.find(bytes + i, separator.bytes[i]);
    return starts;
}

/* Returns the bytes that start a field. */
INLINE uint64_t step_over_separators(struct shape shape, const struct csv_dialect *dialect,
                                     struct window *window, struct carry *carry)
{
    if (!shape.is_wide)
        return following(window->field_ends, &carry->field_starts);

    uint128 separators = window->field_ends & ~window->record_ends, lines = window->record_ends;
    uint128 after =
        (separators << dialect->separator.length) + (lines << dialect->delimiter.length);

    /* The difference sets the bits between the start of each separator and the byte after it. */
    window->irregular |=
        window->field_ends & spill(after - ((uint128)window->field_ends << 1), &carry->covered);
    return spill(after, &carry->field_starts);
}

/* Parity tells what is enclosed only while each mark opens a field, closes one, or is doubled. */
INLINE void check_marks(struct primitives cpu, const struct csv_dialect *dialect, const char *bytes,
                        uint64_t marks, uint64_t inside, uint64_t field_starts,
                        struct window *window, struct carry *carry)
{
    uint64_t openings = marks & inside;
    uint64_t after_closing = following(marks & ~inside, &carry->after_closing);
    uint64_t strays = after_closing & ~(window->field_ends | openings);
    uint64_t returns = dialect->drops_return ? strays & cpu.find(bytes, '\r') : 0;

    window->doubled_marks = openings & after_closing;
    window->irregular |= openings & ~(field_starts | after_closing);
    window->irregular |= strays & ~returns;
    window->irregular |= following(returns, &carry->after_return) & ~window->record_ends;
    if (dialect->has_escape) {
        uint64_t escapes = cpu.find(bytes, dialect->escape) & inside;

        window->irregular |= following(escapes, &carry->after_escape) & (marks | escapes);
    }
}

/* `left` bytes remain to be scanned. The result holds only the ends that can be trusted. */
INLINE struct window read_window(struct primitives cpu, struct shape shape,
                                 const struct csv_dialect *dialect, const char *bytes, size_t left,
                                 struct carry *carry)
{
    bool encloses = shape.may_enclose && dialect->has_enclose;
    uint64_t delimiters = find_separator(cpu, shape, bytes, dialect->delimiter);

    if (shape.may_end_at_return && dialect->ends_at_return)
        delimiters |= cpu.find(bytes, '\r') & ~cpu.find(bytes + 1, '\n');

    uint64_t separators = find_separator(cpu, shape, bytes, dialect->separator);
    uint64_t marks = encloses ? cpu.find(bytes, dialect->enclose) : 0;
    uint64_t inside = encloses ? cpu.running_parity(marks) ^ carry->inside : 0;
    struct window window = {
        .field_ends = (separators | delimiters) & ~inside,
        .record_ends = delimiters & ~inside,
        .line_ends = delimiters,
        .irregular = left < CSV_WINDOW ? UINT64_C(1) << left : 0,
    };
    uint64_t field_starts = step_over_separators(shape, dialect, &window, carry);

    carry->inside = -(inside >> 63);
    if (encloses)
        check_marks(cpu, dialect, bytes, marks, inside, field_starts, &window, carry);
    if (encloses && shape.is_wide && dialect->delimiter.length > 1)
        window.irregular |=
            inside & cpu.find(bytes, dialect->delimiter.bytes[dialect->delimiter.length - 1]);
    if (window.irregular)
        window.record_ends &= through_lowest(window.irregular) >> 1;
    return window;
}

/* The bytes at which a scan can tell whether a separator starts, within the limit on records. */
static size_t scannable(const struct csv_dialect *dialect, struct text text)
{
    size_t width =
        MAX(dialect->separator.length, dialect->delimiter.length + dialect->ends_at_return);

    if (width > LONGEST_SEPARATOR || width > text.length)
        return 0;
    return MIN(text.length - (width - 1), MIN(dialect->max_record_bytes, LONGEST_SCAN));
}

INLINE struct csv_extent measure_shaped(struct primitives cpu, struct shape shape,
                                        const struct csv_dialect *dialect, struct text text)
{
    struct carry carry = { .field_starts = 1 };
    /* The latest window without a record's end, and the latest with one: this spares a branch. */
    struct {
        size_t offset;
        uint64_t lines_before, record_ends, line_ends;
    } latest[2] = { 0 };
    uint64_t lines = 0;

    for (size_t at = 0, length = scannable(dialect, text); at < length; at += CSV_WINDOW) {
        struct window window =
            read_window(cpu, shape, dialect, text.bytes + at, length - at, &carry);
        bool has_end = window.record_ends != 0;

        latest[has_end].offset = at;
        latest[has_end].lines_before = lines;
        latest[has_end].record_ends = window.record_ends;
        latest[has_end].line_ends = window.line_ends;
        lines += count_bits(window.line_ends);
        if (window.irregular)
            break;
    }
    if (!latest[1].record_ends)
        return (struct csv_extent){ 0 };

    unsigned unused = (unsigned)__builtin_clzll(latest[1].record_ends);

    return (struct csv_extent){
        .length = latest[1].offset + (CSV_WINDOW - 1 - unused) + dialect->delimiter.length,
        .lines = latest[1].lines_before + count_bits(latest[1].line_ends << unused),
    };
}

INLINE struct csv_tally tally_add(struct csv_tally tally, const struct window *window,
                                  uint64_t part)
{
    tally.fields += count_bits(window->field_ends & part);
    tally.lines += count_bits(window->line_ends & part);
    tally.doubled_marks += count_bits(window->doubled_marks & part);
    return tally;
}

INLINE void index_shaped(struct primitives cpu, struct shape shape,
                         const struct csv_dialect *dialect, struct text text,
                         struct csv_index *restrict index)
{
    struct carry carry = { .field_starts = 1 };
    struct csv_tally tally = { 0 };
    size_t records = 0;

    for (size_t at = 0, length = scannable(dialect, text); at < length; at += CSV_WINDOW) {
        struct window window =
            read_window(cpu, shape, dialect, text.bytes + at, length - at, &carry);
        uint64_t ends = window.record_ends;

        cpu.list(window.field_ends, (uint32_t)at, index->ends + tally.fields);
        /* Whether a window ends a record cannot be predicted, so one tally is always stored. */
        do {
            index->tallies[records] = tally_add(tally, &window, through_lowest(ends));
            records += ends != 0;
            ends &= ends - 1;
        } while (ends);
        tally = tally_add(tally, &window, UINT64_MAX);
        if (window.irregular || records >= CSV_INDEX_RECORDS || tally.fields >= CSV_INDEX_FIELDS)
            break;
    }
    index->record_count = records;
}

#define WITH_SHAPE(function, cpu, dialect, ...)                                                    \
    ((dialect)->separator.length + (dialect)->delimiter.length > 2                                 \
         ? function(cpu, (struct shape){ true, true, true }, dialect, __VA_ARGS__)                 \
     : (dialect)->ends_at_return                                                                   \
         ? function(cpu, (struct shape){ false, true, true }, dialect, __VA_ARGS__)                \
     : (dialect)->has_enclose                                                                      \
         ? function(cpu, (struct shape){ false, true, false }, dialect, __VA_ARGS__)               \
         : function(cpu, (struct shape){ false, false, false }, dialect, __VA_ARGS__))

#define DEFINE_SCANNER(name, target, ...)                                                          \
    target __attribute__((flatten)) static struct csv_extent measure_##name(                       \
        const struct csv_dialect *dialect, struct text text)                                       \
    {                                                                                              \
        const struct primitives cpu = { __VA_ARGS__ };                                             \
        return WITH_SHAPE(measure_shaped, cpu, dialect, text);                                     \
    }                                                                                              \
    target __attribute__((flatten)) static void index_##name(                                      \
        const struct csv_dialect *dialect, struct text text, struct csv_index *restrict index)     \
    {                                                                                              \
        const struct primitives cpu = { __VA_ARGS__ };                                             \
        WITH_SHAPE(index_shaped, cpu, dialect, text, index);                                       \
    }                                                                                              \
    static const struct csv_scanner name = { #name, measure_##name, index_##name }

static inline uint64_t find_portably(const char *window, char byte)
{
    const uint64_t ones = UINT64_MAX / 0xFF, low_bits = ones * 0x7F;
    const uint64_t gather_top_bits = UINT64_C(0x0002040810204081);
    uint64_t mask = 0;

#pragma GCC unroll 8
    for (unsigned i = 0; i < CSV_WINDOW; i += 8) {
        uint64_t word;

        memcpy(&word, window + i, sizeof word);
        word = le64toh(word) ^ ones * (unsigned char)byte;
        word = ~(((word & low_bits) + low_bits) | word | low_bits); /* 0x80 where it was zero */
        mask |= word * gather_top_bits >> 56 << i;
    }
    return mask;
}

static inline uint64_t running_parity_portably(uint64_t mask)
{
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < 64; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

static inline void list_portably(uint64_t mask, uint32_t offset, uint32_t *out)
{
    for (; mask; mask &= mask - 1)
        *out++ = offset + (uint32_t)__builtin_ctzll(mask);
}

DEFINE_SCANNER(portable, , find_portably, running_parity_portably, list_portably);

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#define AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,popcnt,pclmul")))

AVX2 static inline uint64_t find_avx2(const char *window, char byte)
{
    const __m256i_u *halves = (const __m256i_u *)window;
    __m256i wanted = _mm256_set1_epi8(byte);
    int low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), wanted));
    int high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), wanted));

    return (uint32_t)low | (uint64_t)(uint32_t)high << 32;
}

/* Multiplying by all ones without carries adds each bit to all above it. */
AVX2 static inline uint64_t running_parity_avx2(uint64_t mask)
{
    return (uint64_t)_mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)mask), _mm_set1_epi8(-1), 0));
}

/* The places of the bits that each byte has set. */
static uint8_t bit_places[256][8];

__attribute__((constructor)) static void tabulate_bit_places(void)
{
    for (unsigned byte = 0; byte < COUNT(bit_places); byte++)
        for (unsigned mask = byte, count = 0; mask; mask &= mask - 1)
            bit_places[byte][count++] = (uint8_t)__builtin_ctz(mask);
}

/* Eight for each byte of the mask, needed or not: that costs less than a mispredicted branch. */
AVX2 static inline void list_avx2(uint64_t mask, uint32_t offset, uint32_t *out)
{
    __m256i offsets = _mm256_set1_epi32((int)offset);

#pragma GCC unroll 8
    for (int i = 0; i < 8; i++, mask >>= 8) {
        __m256i places = _mm256_cvtepu8_epi32(_mm_loadu_si64(bit_places[mask & 0xFF]));

        _mm256_storeu_si256((__m256i_u *)out, _mm256_add_epi32(places, offsets));
        out += count_bits(mask & 0xFF);
        offsets = _mm256_add_epi32(offsets, _mm256_set1_epi32(8));
    }
}

AVX512 static inline uint64_t find_avx512(const char *window, char byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(window), _mm512_set1_epi8(byte));
}

AVX512 static inline void list_avx512(uint64_t mask, uint32_t offset, uint32_t *out)
{
    const __m512i places = _mm512_set_epi64(
        0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
        0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i listed = _mm512_maskz_compress_epi8(mask, places);
    uint32_t done = 0;

    do {
        __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(listed));

        _mm512_storeu_si512(out + done, _mm512_add_epi32(widened, _mm512_set1_epi32((int)offset)));
        listed = _mm512_alignr_epi32(listed, listed, 4);
        done += 16;
    } while (done < count_bits(mask));
}

DEFINE_SCANNER(avx2, AVX2, find_avx2, running_parity_avx2, list_avx2);
DEFINE_SCANNER(avx512, AVX512, find_avx512, running_parity_avx2, list_avx512);
#endif

const struct csv_scanner *csv_scanner(size_t rank)
{
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
    bool has_avx512 =
        has_avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2");

    if (has_avx512 && rank-- == 0)
        return &avx512;
    if (has_avx2 && rank-- == 0)
        return &avx2;
#endif
    return rank == 0 ? &portable : NULL;
}

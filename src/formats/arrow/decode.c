#include "formats/arrow/decode.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "types/binary.h"
#include "types/calendar.h"
#include "types/number.h"
#include "types/write.h"

struct job {
    const struct shape *shape;
    const struct arrow_array *array;
    struct arena *arena;
    struct column out;
};

static bool bit_at(const void *bits, size_t index)
{
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

static void lose(struct job *job, size_t row, enum fault fault)
{
    if (job->out.valid[row])
        column_mark(job->arena, &job->out, row, fault);
    job->out.valid[row] = false;
}

#define WIDEN(to, from_type) CONVERT_NUMBERS(to, (const from_type *)data, job->out.rows)

static void decode_integers(struct job *job)
{
    const void *restrict data = job->array->data;
    int64_t *restrict integers = job->out.integers;
    bool is_signed = job->shape->storage == STORED_SIGNED;

    if (job->shape->width == 8)
        WIDEN(integers, int64_t);
    else if (job->shape->width == 4 && is_signed)
        WIDEN(integers, int32_t);
    else if (job->shape->width == 4)
        WIDEN(integers, uint32_t);
    else if (job->shape->width == 2 && is_signed)
        WIDEN(integers, int16_t);
    else if (job->shape->width == 2)
        WIDEN(integers, uint16_t);
    else if (is_signed)
        WIDEN(integers, int8_t);
    else
        WIDEN(integers, uint8_t);
    for (size_t row = 0, rows = job->out.type->kind == TYPE_DATE ? job->out.rows : 0; row < rows;
         row++)
        if (integers[row] < FIRST_DAY || integers[row] > LAST_DAY)
            lose(job, row, FAULT_RANGE);
}

static void decode_decimals(struct job *job)
{
    const void *restrict data = job->array->data;
    int128 *restrict wides = job->out.wides;
    const int128 greatest = powers_of_ten[job->out.type->precision] - 1;

    if (job->shape->storage == STORED_UNSIGNED)
        WIDEN(wides, uint64_t);
    else if (job->shape->width == 4)
        WIDEN(wides, int32_t);
    else if (job->shape->width == 8)
        WIDEN(wides, int64_t);
    else
        WIDEN(wides, int128);
    for (size_t row = 0, rows = job->out.rows; row < rows; row++)
        if ((uint128)wides[row] + (uint128)greatest > 2 * (uint128)greatest)
            lose(job, row, FAULT_RANGE);
}

static void decode_reals(struct job *job)
{
    const void *restrict data = job->array->data;

    if (job->shape->width == 4)
        WIDEN(job->out.reals, float);
    else
        WIDEN(job->out.reals, double);
}

/* In whole microseconds, and the nanoseconds after those. False if it is far out of range. */
static bool split_timestamp(const struct job *job, size_t row, int64_t *micros, int64_t *nanos)
{
    int64_t stored = ((const int64_t *)(const void *)job->array->data)[row];
    int digits = job->shape->unit_digits;

    *nanos = 0;
    if (digits <= MAX_DATETIME_SCALE)
        return !__builtin_mul_overflow(stored, (int64_t)powers_of_ten[MAX_DATETIME_SCALE - digits],
                                       micros);
    *micros = job->array->micros ? job->array->micros[row] : stored / 1000;
    /* Both sides wrap around alike. */
    *nanos = (int64_t)((uint64_t)stored - (uint64_t)*micros * 1000);
    if (*nanos <= -1000 || *nanos >= 1000 || *micros < INT64_MIN / 2 || *micros > INT64_MAX / 2)
        return false;
    *micros -= *nanos < 0;
    *nanos += *nanos < 0 ? 1000 : 0;
    return true;
}

static struct text print_nanoseconds(struct job *job, int64_t micros, int64_t nanos)
{
    char head[WRITE_ROOM];
    int length = (int)(write_datetime(head, micros, MAX_DATETIME_SCALE) - head);

    return text_of(arena_printf(job->arena, "%.*s%03d%s", length, head, (int)nanos,
                                job->shape->is_instant ? "Z" : ""));
}

static void decode_timestamps(struct job *job)
{
    bool as_text = type_is_string(job->out.type);

    for (size_t row = 0; row < job->out.rows; row++) {
        int64_t micros = 0, nanos = 0;
        bool fits = split_timestamp(job, row, &micros, &nanos) && datetime_in_range(micros);

        /* The last instant of 9999 stands for "never" in many tables, and must stay a time. */
        if (fits && job->shape->rounds && nanos >= 500 && datetime_in_range(micros + 1))
            micros++;
        if (!fits || !job->out.valid[row])
            lose(job, row, FAULT_RANGE);
        else if (as_text)
            job->out.texts[row] = print_nanoseconds(job, micros, nanos);
        else
            job->out.integers[row] = micros;
        if (nanos && !as_text && job->out.valid[row])
            column_mark(job->arena, &job->out, row, FAULT_ROUNDED);
    }
}

static void decode_durations(struct job *job)
{
    const int64_t *stored = (const void *)job->array->data;
    const int shift = job->shape->wanted_digits - job->shape->unit_digits;
    const int64_t factor = (int64_t)powers_of_ten[abs(shift)];

    for (size_t row = 0; row < job->out.rows; row++) {
        if (shift >= 0) {
            if (__builtin_mul_overflow(stored[row], factor, &job->out.integers[row]))
                lose(job, row, FAULT_RANGE);
            continue;
        }
        job->out.integers[row] = stored[row] / factor;
        if (stored[row] % factor && job->out.valid[row])
            column_mark(job->arena, &job->out, row, FAULT_ROUNDED);
    }
}

/* The row will be rejected, and shown with the string in hexadecimal. */
static void mark_bad_text(struct job *job, size_t row)
{
    job->out.texts[row] = binary_to_text(job->out.texts[row], job->arena);
    job->out.padded = false;
    if (job->out.valid[row])
        column_mark(job->arena, &job->out, row, FAULT_NOT_UTF8);
}

static void decode_texts(struct job *job)
{
    const int32_t *restrict offsets = job->array->offsets;
    struct text *restrict texts = job->out.texts;
    const char *data = job->array->data;
    const size_t rows = job->out.rows;
    bool splits_a_character = false;

    for (size_t row = 0; row < rows; row++) {
        texts[row] = (struct text){ data + (offsets[row] - offsets[0]),
                                    (size_t)(offsets[row + 1] - offsets[row]) };
        splits_a_character |= utf8_is_continuation(*texts[row].bytes);
    }
    job->out.padded = true;
    if (job->shape->storage == STORED_BINARY)
        return;
    bool all_utf8 = !splits_a_character &&
                    utf8_is_valid((struct text){ data, (size_t)(offsets[rows] - offsets[0]) });

    for (size_t row = 0; !all_utf8 && row < rows; row++)
        if (!utf8_is_valid(texts[row]))
            mark_bad_text(job, row);
}

static void decode_picked_texts(struct job *job)
{
    const struct arrow_array *array = job->array;
    const struct arrow_array strings = { array->entries, .offsets = array->offsets,
                                         .data = array->data };
    const struct column few = arrow_decode(job->shape, &strings, job->arena);
    const uint32_t *indexes = array->indexes;
    const bool *valid = job->out.valid;
    struct text *restrict texts = job->out.texts;

    job->out.padded = few.padded;
    for (size_t row = 0, rows = array->length; row < rows; row++)
        if (valid[row])
            texts[row] = few.texts[indexes[row]];
    for (size_t row = 0; few.faults && row < job->out.rows; row++)
        if (job->out.valid[row])
            column_mark(job->arena, &job->out, row, column_fault(&few, indexes[row]));
}

static void decode_uuids(struct job *job)
{
    struct buffer hex = { 0 };

    for (size_t row = 0; row < job->out.rows; row++) {
        hex.length = 0;
        buffer_add_hex(&hex, job->array->data + 16 * row, 16);
        job->out.texts[row] =
            text_of(arena_printf(job->arena, "%.8s-%.4s-%.4s-%.4s-%.12s", hex.bytes, hex.bytes + 8,
                                 hex.bytes + 12, hex.bytes + 16, hex.bytes + 20));
    }
    buffer_free(&hex);
}

/* The items of all rows lie in one array, each entry's members side by side. */
static void decode_nested(struct job *job)
{
    const struct arrow_array *array = job->array;
    const struct arrow_array *holder = job->shape->storage == STORED_MAP ? array->children : array;
    const int32_t *offsets = array->offsets;
    size_t width = job->out.type->members.count;
    size_t entries = offsets ? (size_t)(offsets[array->length] - offsets[0]) : array->length;
    struct value *items = ARENA_ARRAY(job->arena, struct value, entries * width);
    uint8_t *faults = ARENA_ARRAY(job->arena, uint8_t, entries);

    for (size_t i = 0; i < width; i++) {
        const struct shape *member = &job->shape->members[i];

        if (member->child == NOT_FOUND)
            continue;
        struct column column = arrow_decode(member, &holder->children[member->child], job->arena);

        for (size_t entry = 0; entry < entries; entry++) {
            column_read(&column, entry, &items[entry * width + i]);
            faults[entry] = MAX(faults[entry], (uint8_t)column_fault(&column, entry));
        }
    }
    for (size_t row = 0; row < array->length; row++) {
        size_t from = offsets ? (size_t)(offsets[row] - offsets[0]) : row;
        size_t to = offsets ? (size_t)(offsets[row + 1] - offsets[0]) : row + 1;

        job->out.lists[row] = (struct list){ items + from * width, (to - from) * width };
        for (size_t entry = from; entry < to && job->out.valid[row]; entry++)
            column_mark(job->arena, &job->out, row, (enum fault)faults[entry]);
    }
}

static void decode_values(struct job *job)
{
    switch (job->shape->storage) {
    case STORED_NOWHERE:
        memset(job->out.valid, false, job->out.rows);
        break;
    case STORED_BITS:
        for (size_t row = 0; row < job->out.rows; row++)
            job->out.integers[row] = bit_at(job->array->data, job->array->first_bit + row);
        break;
    case STORED_SIGNED:
    case STORED_UNSIGNED:
        (job->out.type->kind == TYPE_DECIMAL ? decode_decimals : decode_integers)(job);
        break;
    case STORED_REAL:
        decode_reals(job);
        break;
    case STORED_TIMESTAMP:
        decode_timestamps(job);
        break;
    case STORED_DURATION:
        decode_durations(job);
        break;
    case STORED_TEXT:
    case STORED_BINARY:
        (job->array->indexes ? decode_picked_texts : decode_texts)(job);
        break;
    case STORED_UUID:
        decode_uuids(job);
        break;
    default:
        decode_nested(job);
    }
}

struct column arrow_decode(const struct shape *shape, const struct arrow_array *array,
                           struct arena *arena)
{
    struct job job = { shape, array, arena, column_new(arena, shape->type, array->length) };
    bool *valid = memset(job.out.valid, true, array->length), *end = valid + array->length;

    for (size_t row = 0; array->validity && row < array->length; row++)
        valid[row] = bit_at(array->validity, array->first_bit + row);
    if (array->length)
        decode_values(&job);
    for (bool *null = valid; (null = memchr(null, 0, (size_t)(end - null))); null++)
        column_set(&job.out, (size_t)(null - valid), &(struct value){ 0 });
    return job.out;
}

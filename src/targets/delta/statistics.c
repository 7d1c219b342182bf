#include "targets/delta/statistics.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "targets/delta/members.h"
#include "types/calendar.h"

/* After a prefix, it makes a string that is greater than nearly all that start so. */
#define LAST_CHARACTER "\xF4\x8F\xBF\xBF"

static size_t count_columns(const struct metadata *metadata)
{
    return MIN(metadata->stored_row.children.count, COLUMNS_WITH_STATISTICS);
}

static struct value value_of(const struct file_bound *bound, const struct type *type)
{
    struct value value = bound->value;

    if (type_is_string(type))
        value.text.bytes = bound->bytes;
    return value;
}

/* Orders texts by their first seven bytes, and then by their length up to eight. */
static inline uint64_t key_of(struct text text, bool is_padded)
{
    size_t length = MIN(text.length, sizeof(uint64_t)), kept = MIN(length, sizeof(uint64_t) - 1);
    uint64_t word = 0;

    if (is_padded)
        memcpy(&word, text.bytes, sizeof word);
    else if (length)
        memcpy(&word, text.bytes, length);
    return (be64toh(word) & ~(UINT64_MAX >> 8 * kept)) | length;
}

/* Keys settle nearly all rows, without a call and without a branch that is hard to predict. */
static void bound_texts(const struct column *column, size_t first, struct text *least,
                        struct text *greatest)
{
    uint64_t low = key_of(*least, false), high = low;

    for (size_t row = first; row < column->rows; row++) {
        struct text text = column->texts[row];
        uint64_t key = key_of(text, column->padded), is_cut = text.length >= sizeof key;

        if (key < low + is_cut && column->valid[row] && text_compare(text, *least) < 0) {
            *least = text;
            low = key;
        }
        if (key + is_cut > high && column->valid[row] && text_compare(text, *greatest) > 0) {
            *greatest = text;
            high = key;
        }
    }
}

#define BOUND_NUMBERS(number_type, array, member)                                                  \
    do {                                                                                           \
        number_type lowest = least.member, highest = lowest;                                       \
                                                                                                   \
        for (size_t row = first; row < column->rows; row++) {                                      \
            number_type number = column->array[row];                                               \
                                                                                                   \
            if (__builtin_expect(number < lowest || number > highest, false) &&                    \
                column->valid[row]) {                                                              \
                lowest = MIN(lowest, number);                                                      \
                highest = MAX(highest, number);                                                    \
            }                                                                                      \
        }                                                                                          \
        least.member = lowest;                                                                     \
        greatest.member = highest;                                                                 \
    } while (false)

/* False if no text of that length is great enough. */
static bool keep_text(struct file_bound *bound, bool is_greatest)
{
    struct text text = bound->value.text;
    size_t kept = MIN(text.length, BOUND_TEXT_BYTES - strlen(LAST_CHARACTER));

    while (kept < text.length && utf8_is_continuation(text.bytes[kept]))
        kept--;
    memcpy(bound->bytes, text.bytes, kept);
    bound->value.text.length = kept;
    if (kept == text.length || !is_greatest)
        return true;
    memcpy(bound->bytes + kept, LAST_CHARACTER, strlen(LAST_CHARACTER));
    bound->value.text.length += strlen(LAST_CHARACTER);
    return text.bytes[kept] != LAST_CHARACTER[0];
}

static bool all_are_finite(const struct column *column)
{
    bool are_finite = true;

    for (size_t row = 0; row < column->rows; row++)
        are_finite &= isfinite(column->reals[row]) != 0;
    return are_finite;
}

/* Of a column that has a value. False if it has no bounds. */
static bool find_bounds(const struct column *column, size_t first, struct file_bound *low,
                        struct file_bound *high)
{
    struct value least = column_get(column, first), greatest = least;
    enum layout layout = type_layout(column->type);

    /* JSON has no such numbers, and readers differ on where NaN belongs. */
    if (layout == LAYOUT_REAL && !all_are_finite(column))
        return false;
    if (layout == LAYOUT_INTEGER)
        BOUND_NUMBERS(int64_t, integers, integer);
    else if (layout == LAYOUT_WIDE)
        BOUND_NUMBERS(int128, wides, wide);
    else if (layout == LAYOUT_REAL)
        BOUND_NUMBERS(double, reals, real);
    else
        bound_texts(column, first, &least.text, &greatest.text);
    low->value = least;
    high->value = greatest;
    return layout != LAYOUT_TEXT || (keep_text(low, false) && keep_text(high, true));
}

void statistics_take(struct statistics *out, const struct metadata *metadata,
                     const struct column *columns, size_t rows)
{
    out->rows = rows;
    for (size_t i = 0; i < count_columns(metadata); i++) {
        const struct shape *shape = &metadata->stored_shape.members[i];
        const bool *valid = columns[i].valid, *first = memchr(valid, 1, rows);

        for (size_t row = memchr(valid, 0, rows) ? 0 : rows; row < rows; row++)
            out->columns[i].nulls += !valid[row];
        out->columns[i].is_unbounded =
            shape->storage == STORED_BITS || shape->storage == STORED_BINARY ||
            type_is_nested(shape->type) ||
            type_layout(columns[i].type) != type_layout(shape->type) ||
            (first && !find_bounds(&columns[i], (size_t)(first - valid), &out->columns[i].least,
                                   &out->columns[i].greatest));
    }
}

static void widen(struct file_bound *bound, const struct file_bound *other, const struct type *type,
                  int outward)
{
    struct value old = value_of(bound, type), new = value_of(other, type);

    if (new.valid && (!old.valid || value_compare(type, &new, &old) * outward > 0))
        *bound = *other;
}

void statistics_merge(struct statistics *into, const struct statistics *more,
                      const struct metadata *metadata)
{
    into->rows += more->rows;
    for (size_t i = 0; i < count_columns(metadata); i++) {
        const struct type *type = metadata->stored_shape.members[i].type;

        into->columns[i].nulls += more->columns[i].nulls;
        into->columns[i].is_unbounded |= more->columns[i].is_unbounded;
        widen(&into->columns[i].least, &more->columns[i].least, type, -1);
        widen(&into->columns[i].greatest, &more->columns[i].greatest, type, 1);
    }
}

/* The protocol keeps milliseconds. Not every reader allows for that, so the bounds move outward. */
static void print_time(struct buffer *out, const struct type *type, int64_t time, bool is_greatest)
{
    int64_t beyond = (time % MICROS_PER_MILLI + MICROS_PER_MILLI) % MICROS_PER_MILLI;
    int64_t moved = time - beyond + (is_greatest && beyond ? MICROS_PER_MILLI : 0);
    struct type printed = *type;

    printed.scale = datetime_in_range(moved) ? 3 : MAX_DATETIME_SCALE;
    size_t start = out->length;

    value_print_json(
        out, &printed,
        &(struct value){ .integer = printed.scale == 3 ? moved : time, .valid = true });
    out->bytes[start + strlen("\"YYYY-MM-DD")] = 'T';
}

static void print_bounds(struct buffer *out, const struct statistics *statistics,
                         const struct metadata *metadata, bool is_greatest)
{
    buffer_printf(out, ",\"%sValues\":{", is_greatest ? "max" : "min");
    for (size_t i = 0; i < count_columns(metadata); i++) {
        const struct type *type = metadata->stored_shape.members[i].type;
        struct value value = value_of(
            is_greatest ? &statistics->columns[i].greatest : &statistics->columns[i].least, type);

        if (!value.valid || statistics->columns[i].is_unbounded)
            continue;
        add_key(out, metadata->stored_row.children.items[i].name);
        /* Zero and its negative are equal here, but not to all readers. */
        if (type_is_real(type) && value.real == 0)
            buffer_add_string(out, is_greatest ? "0.0" : "-0.0");
        else if (type_has_time(type))
            print_time(out, type, value.integer, is_greatest);
        else
            value_print_json(out, type, &value);
    }
    buffer_add_char(out, '}');
}

const char *statistics_print(const struct statistics *statistics, const struct metadata *metadata,
                             struct arena *arena)
{
    struct buffer out = { 0 };

    buffer_printf(&out, "{\"numRecords\":%" PRIu64, statistics->rows);
    print_bounds(&out, statistics, metadata, false);
    print_bounds(&out, statistics, metadata, true);
    buffer_add_string(&out, ",\"nullCount\":{");
    for (size_t i = 0; i < count_columns(metadata); i++) {
        /* A struct's count would have to be one for each member. */
        if (metadata->stored_shape.members[i].storage == STORED_STRUCT)
            continue;
        add_key(&out, metadata->stored_row.children.items[i].name);
        buffer_printf(&out, "%" PRIu64, statistics->columns[i].nulls);
    }
    buffer_add_string(&out, "}}");
    return buffer_finish(&out, arena).bytes;
}

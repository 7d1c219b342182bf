#include "targets/delta/statistics.h"

#include <inttypes.h>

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

/* Most strings differ early, or are short, and a call of memcmp() costs more than this loop. */
static inline bool is_earlier(struct text a, struct text b)
{
    size_t shared = MIN(a.length, b.length);

    for (size_t i = 0; i < MIN(shared, 4); i++)
        if (a.bytes[i] != b.bytes[i])
            return (unsigned char)a.bytes[i] < (unsigned char)b.bytes[i];
    return shared <= 4 ? a.length < b.length : text_compare(a, b) < 0;
}

#define IS_LESS(a, b) ((a) < (b))
#define FIND_BOUNDS(array, member, is_less)                                                        \
    for (size_t row = first; row < column->rows; row++) {                                          \
        if (column->valid[row] && is_less(column->array[row], least.member))                       \
            least.member = column->array[row];                                                     \
        else if (column->valid[row] && is_less(greatest.member, column->array[row]))               \
            greatest.member = column->array[row];                                                  \
    }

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

/* Of a column that has a value. False if it has no bounds. */
static bool find_bounds(const struct column *column, size_t first, struct file_bound *low,
                        struct file_bound *high)
{
    struct value least = column_get(column, first), greatest = least;
    enum layout layout = type_layout(column->type);

    if (layout == LAYOUT_INTEGER)
        FIND_BOUNDS(integers, integer, IS_LESS)
    else if (layout == LAYOUT_WIDE)
        FIND_BOUNDS(wides, wide, IS_LESS)
    else if (layout == LAYOUT_REAL)
        FIND_BOUNDS(reals, real, IS_LESS)
    else
        FIND_BOUNDS(texts, text, is_earlier)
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
        else if (type->kind == TYPE_DATETIME)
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

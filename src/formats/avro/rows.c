#include "formats/avro/rows.h"

#include <assert.h>
#include <inttypes.h>

#include "base/limits.h"
#include "formats/arrow/layout.h"
#include "formats/avro/compression.h"
#include "formats/avro/decimal.h"
#include "formats/avro/varint.h"
#include "types/number.h"

#define BATCH_VALUES 65536
#define BATCH_TEXT_BYTES MiB
/* A row may have one value for so many bytes of "max_record_bytes", as in Parquet. */
#define BYTES_PER_VALUE 32
/* Offsets have 32 bits. */
#define MOST_ROW_BYTES (1024 * MiB)
#define MOST_EMPTY_ROWS (1 << 21)
#define STEPS_BETWEEN_CHECKS 65536

struct avro_rows {
    const struct avro_projection *projection;
    struct arena arena;
    struct builder *columns; /* for each field */
    size_t count;
    size_t most_row_values, most_row_bytes;
    /* What the builders hold, and how far the row at hand may take that. */
    size_t values, text_bytes, values_limit, text_limit;
    size_t steps; /* since the cancel was checked */

    /* While a row is read. */
    struct text in;
    struct lade_error *err;
};

static bool read_value(struct avro_rows *self, const struct avro_type *type, struct builder *out);

static bool damaged(struct avro_rows *self, const char *flaw)
{
    return error_damaged_avro(flaw, self->err);
}

static bool count_steps(struct avro_rows *self, size_t steps)
{
    self->steps += steps;
    if (self->steps < STEPS_BETWEEN_CHECKS)
        return true;
    self->steps = 0;
    return cancel_check(self->projection->cancel, self->err);
}

/* Values can take no bytes of the file, so its size does not bound them. */
static inline bool count_values(struct avro_rows *self, size_t count)
{
    self->values += count;
    if (self->values <= self->values_limit)
        return true;
    error_set(self->err, ERROR_LIMIT, "a row has more than %zu values", self->most_row_values);
    return error_hint(self->err, "The property \"max_record_bytes\" allows one for every %d bytes.",
                      BYTES_PER_VALUE);
}

static inline bool count_text(struct avro_rows *self, size_t length)
{
    self->text_bytes += length;
    return self->text_bytes <= self->text_limit || error_long_row(self->most_row_bytes, self->err);
}

static inline bool take_long(struct avro_rows *self, int64_t *out)
{
    return avro_take_long(&self->in, out) ||
           damaged(self, "a number has too many bits, or runs past the end of its block");
}

static inline bool take_bytes(struct avro_rows *self, uint64_t size, struct text *out)
{
    if (size > self->in.length) {
        damaged(self, "a value runs past the end of its block");
        return false;
    }
    *out = text_slice(self->in, 0, size);
    self->in = text_slice(self->in, size, self->in.length);
    return true;
}

/* Bytes, or a string. A negative length runs past any end. */
static inline bool take_sized(struct avro_rows *self, struct text *out)
{
    int64_t size = 0;

    return take_long(self, &size) && take_bytes(self, (uint64_t)size, out);
}

static inline bool take_index(struct avro_rows *self, size_t count, size_t *out)
{
    int64_t index = 0;

    if (!take_long(self, &index))
        return false;
    *out = (size_t)index;
    return *out < count || damaged(self, "a value picks a branch or a symbol that its type lacks");
}

/* Arrays and maps come in runs, up to one of no items. A negative count is followed by a size. */
static bool take_run(struct avro_rows *self, uint64_t *count)
{
    int64_t stored = 0, size;

    if (!take_long(self, &stored))
        return false;
    *count = stored < 0 ? -(uint64_t)stored : (uint64_t)stored;
    return stored >= 0 || take_long(self, &size);
}

static bool skip_value(struct avro_rows *self, const struct avro_type *type, size_t depth);

static bool skip_items(struct avro_rows *self, const struct avro_type *type, size_t depth)
{
    const struct avro_type *item = type->members.items->type;
    const bool is_map = type->kind == AVRO_MAP;
    struct text key;
    uint64_t count;

    do {
        if (!take_run(self, &count))
            return false;
        for (uint64_t i = 0; i < count && (is_map || !item->is_empty); i++)
            if ((is_map && !take_sized(self, &key)) || !skip_value(self, item, depth + 1))
                return false;
    } while (count);
    return true;
}

static bool skip_value(struct avro_rows *self, const struct avro_type *type, size_t depth)
{
    struct text bytes;
    int64_t number;
    size_t branch;

    if (!count_steps(self, 1))
        return false;
    if (type->is_empty)
        return true;
    if (depth > MAX_NESTING)
        return error_set(self->err, ERROR_LIMIT, "a value nests more than %d deep", MAX_NESTING);
    switch (type->kind) {
    case AVRO_BOOLEAN:
        return take_bytes(self, 1, &bytes);
    case AVRO_FLOAT:
        return take_bytes(self, sizeof(float), &bytes);
    case AVRO_DOUBLE:
        return take_bytes(self, sizeof(double), &bytes);
    case AVRO_FIXED:
        return take_bytes(self, type->size, &bytes);
    case AVRO_BYTES:
    case AVRO_STRING:
        return take_sized(self, &bytes);
    case AVRO_RECORD:
        for (size_t i = 0; i < type->members.count; i++)
            if (!skip_value(self, type->members.items[i].type, depth + 1))
                return false;
        return true;
    case AVRO_ARRAY:
    case AVRO_MAP:
        return skip_items(self, type, depth);
    case AVRO_UNION:
        return take_index(self, type->members.count, &branch) &&
               skip_value(self, type->members.items[branch].type, depth);
    default:
        return take_long(self, &number);
    }
}

static inline bool add_null(struct avro_rows *self, struct builder *out)
{
    if (!count_values(self, out->null_values))
        return false;
    builder_add_null(out);
    return true;
}

static inline bool begin_value(struct avro_rows *self, struct builder *out)
{
    builder_begin(out, true);
    return count_values(self, 1);
}

static inline bool add_text(struct avro_rows *self, struct text text, struct builder *out)
{
    if (!count_text(self, text.length))
        return false;
    builder_append(&out->data, text.bytes, text.length);
    return true;
}

/* One that is no time of day, such as 25:00:00, is shown as it is. */
static bool add_time(struct avro_rows *self, int64_t time, int scale, struct builder *out)
{
    const uint64_t units = time < 0 ? -(uint64_t)time : (uint64_t)time;
    const uint64_t per_second = (uint64_t)powers_of_ten[scale], seconds = units / per_second;
    const size_t before = out->data.length;

    buffer_printf(&out->data, "%s%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ".%0*" PRIu64,
                  time < 0 ? "-" : "", seconds / 3600, seconds / 60 % 60, seconds % 60, scale,
                  units % per_second);
    return count_text(self, out->data.length - before);
}

static inline bool read_integer(struct avro_rows *self, const struct avro_type *type,
                                struct builder *out)
{
    int64_t number = 0;

    if (!take_long(self, &number))
        return false;
    if (type->kind == AVRO_INT && number != (int32_t)number)
        return damaged(self, "an int has more than 32 bits");
    if (type->conversion == AVRO_TIME)
        return add_time(self, number, type->scale, out);
    if (type->kind == AVRO_INT)
        builder_append(&out->data, &(int32_t){ (int32_t)number }, sizeof(int32_t));
    else
        builder_append(&out->data, &number, sizeof number);
    return true;
}

/* Avro's byte order is that of Arrow's arrays. */
static inline bool copy_bytes(struct avro_rows *self, size_t size, struct builder *out)
{
    struct text bytes;

    if (!take_bytes(self, size, &bytes))
        return false;
    builder_append(&out->data, bytes.bytes, size);
    return true;
}

static bool read_boolean(struct avro_rows *self, struct builder *out)
{
    if (self->in.length && (uint8_t)self->in.bytes[0] > 1)
        return damaged(self, "a boolean is neither 0 nor 1");
    return copy_bytes(self, 1, out);
}

static bool add_decimal_text(struct avro_rows *self, struct text bytes, int64_t scale,
                             struct builder *out)
{
    const size_t before = out->data.length;

    if (bytes.length > LONGEST_DECIMAL_BYTES)
        return error_set(self->err, ERROR_LIMIT, "a decimal is longer than %d bytes",
                         LONGEST_DECIMAL_BYTES);
    avro_decimal_print(&out->data, bytes, scale);
    return count_text(self, out->data.length - before) && count_steps(self, bytes.length);
}

/* The bytes hold the unscaled value, as bytes, and then the scale, as an int. */
static bool add_big_decimal(struct avro_rows *self, struct text bytes, struct builder *out)
{
    static const char flaw[] = "a big-decimal is not a number and its scale";
    int64_t length, scale;

    if (!avro_take_long(&bytes, &length) || (uint64_t)length > bytes.length)
        return damaged(self, flaw);
    struct text rest = text_slice(bytes, (size_t)length, bytes.length);

    if (!avro_take_long(&rest, &scale) || rest.length || scale != (int32_t)scale)
        return damaged(self, flaw);
    return add_decimal_text(self, text_slice(bytes, 0, (size_t)length), scale, out);
}

static bool add_duration(struct avro_rows *self, struct text bytes, struct builder *out)
{
    assert(bytes.length == out->member_count * sizeof(uint32_t));
    for (size_t i = 0; i < out->member_count; i++) {
        if (!begin_value(self, &out->members[i]))
            return false;
        builder_append(&out->members[i].data, bytes.bytes + i * sizeof(uint32_t), sizeof(uint32_t));
    }
    return true;
}

static inline bool add_bytes(struct avro_rows *self, const struct avro_type *type,
                             struct text bytes, struct builder *out)
{
    switch (type->conversion) {
    case AVRO_DECIMAL:
        builder_append(&out->data, &(int128){ avro_decimal_units(bytes) }, sizeof(int128));
        return true;
    case AVRO_LONG_DECIMAL:
        return add_decimal_text(self, bytes, type->scale, out);
    case AVRO_BIG_DECIMAL:
        return add_big_decimal(self, bytes, out);
    case AVRO_DURATION:
        return add_duration(self, bytes, out);
    default:
        return add_text(self, bytes, out);
    }
}

static bool read_key(struct avro_rows *self, struct builder *out)
{
    struct text key;

    return begin_value(self, out) && take_sized(self, &key) && add_text(self, key, out);
}

static bool read_items(struct avro_rows *self, const struct avro_type *type, struct builder *out)
{
    const bool is_map = type->kind == AVRO_MAP;
    uint64_t count;

    do {
        if (!take_run(self, &count))
            return false;
        for (uint64_t i = 0; i < count; i++)
            if ((is_map && !read_key(self, &out->members[0])) ||
                !read_value(self, type->members.items->type, &out->members[is_map]))
                return false;
    } while (count);
    return true;
}

/* With several branches besides null it is a struct, and the value fills one of its members. */
static bool read_union(struct avro_rows *self, const struct avro_type *type, struct builder *out)
{
    size_t index;

    if (!take_index(self, type->members.count, &index))
        return false;
    const struct avro_type *branch = type->members.items[index].type;
    const size_t filled = index - (index > type->null_branch);

    if (index == type->null_branch || type->other_branches == 1)
        return read_value(self, branch, out);
    bool ok = begin_value(self, out);

    assert(out->member_count == type->other_branches);
    for (size_t i = 0; ok && i < out->member_count; i++)
        ok = i == filled ? read_value(self, branch, &out->members[i])
                         : add_null(self, &out->members[i]);
    return ok;
}

/* avro_columns() has refused the types that nest without bounds. */
static bool read_value(struct avro_rows *self, const struct avro_type *type, struct builder *out)
{
    struct text bytes;
    size_t symbol;

    if (type->kind == AVRO_NULL)
        return add_null(self, out);
    if (type->kind == AVRO_UNION)
        return read_union(self, type, out);
    if (!begin_value(self, out))
        return false;
    switch (type->kind) {
    case AVRO_BOOLEAN:
        return read_boolean(self, out);
    case AVRO_INT:
    case AVRO_LONG:
        return read_integer(self, type, out);
    case AVRO_FLOAT:
        return copy_bytes(self, sizeof(float), out);
    case AVRO_DOUBLE:
        return copy_bytes(self, sizeof(double), out);
    case AVRO_BYTES:
    case AVRO_STRING:
        return take_sized(self, &bytes) && add_bytes(self, type, bytes, out);
    case AVRO_FIXED:
        return take_bytes(self, type->size, &bytes) && add_bytes(self, type, bytes, out);
    case AVRO_ENUM:
        return take_index(self, type->symbols.count, &symbol) &&
               add_text(self, type->symbols.items[symbol], out);
    case AVRO_RECORD:
        for (size_t i = 0; i < type->members.count; i++)
            if (!read_value(self, type->members.items[i].type, &out->members[i]))
                return false;
        return true;
    default:
        return read_items(self, type, out);
    }
}

struct avro_rows *avro_rows_open(const struct avro_projection *projection)
{
    struct avro_rows *self = memory_new(sizeof *self);
    const size_t fields = projection->row->members.count;

    self->projection = projection;
    self->most_row_bytes = MIN(projection->max_record_bytes, MOST_ROW_BYTES);
    self->most_row_values = MAX(self->most_row_bytes, DEFAULT_MAX_RECORD_BYTES) / BYTES_PER_VALUE;
    self->columns = ARENA_ARRAY(&self->arena, struct builder, fields);
    for (size_t i = 0; i < fields; i++)
        if (projection->shapes[i].type)
            builder_init(&self->columns[i], &projection->shapes[i], &self->arena);
    return self;
}

bool avro_rows_check_count(const struct avro_rows *self, uint64_t count, size_t size,
                           struct lade_error *err)
{
    if (!self->projection->row->is_empty)
        return count <= size ||
               error_damaged_avro("a block claims more rows than it has bytes", err);
    return count <= MOST_EMPTY_ROWS ||
           error_set(err, ERROR_LIMIT,
                     "a block claims %" PRIu64 " rows of no bytes, and the limit is %d", count,
                     MOST_EMPTY_ROWS);
}

bool avro_rows_add(struct avro_rows *self, struct text *content, uint64_t number,
                   struct lade_error *err)
{
    const struct avro_type *row = self->projection->row;

    self->in = *content;
    self->err = err;
    self->values_limit = self->values + self->most_row_values;
    self->text_limit = self->text_bytes + self->most_row_bytes;
    for (size_t i = 0; i < row->members.count; i++) {
        const struct avro_member *field = &row->members.items[i];
        const bool ok = self->projection->shapes[i].type
                            ? read_value(self, field->type, &self->columns[i])
                            : skip_value(self, field->type, 0);

        if (!ok)
            return error_add_place(err, "row %" PRIu64 ", column \"%s\"", number,
                                   text_preview(text_of(field->name)).string);
    }
    *content = self->in;
    self->count++;
    return true;
}

bool avro_rows_are_heavy(const struct avro_rows *self)
{
    return self->values >= BATCH_VALUES || self->text_bytes >= BATCH_TEXT_BYTES;
}

struct arrow_array avro_rows_take(struct avro_rows *self, struct arena *scratch,
                                  struct arena *lasting)
{
    const size_t fields = self->projection->row->members.count;
    struct arrow_array all = { self->count,
                               .children = ARENA_ARRAY(scratch, struct arrow_array, fields) };

    for (size_t i = 0, taken = 0; i < fields; i++)
        if (self->projection->shapes[i].type)
            all.children[taken++] = builder_finish(&self->columns[i], scratch, lasting);
    self->count = self->values = self->text_bytes = 0;
    return all;
}

void avro_rows_close(struct avro_rows *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->projection->row->members.count; i++)
        builder_free(&self->columns[i]);
    arena_free(&self->arena);
    free(self);
}

#include "formats/arrow/encode.h"

#include "base/memory.h"
#include "types/cast.h"

static void encode_column(struct buffer *out, const struct shape *shape,
                          const struct column *column, struct arena *scratch);

const char *arrow_objection(const struct shape *shape, const struct value *value)
{
    size_t width = shape->type->members.count;

    for (size_t i = 0; width && value->valid && i < value->list.count; i++) {
        const struct shape *member = &shape->members[i % width];
        const char *objection = arrow_objection(member, &value->list.items[i]);

        if (!value->list.items[i].valid && !member->is_nullable)
            return shape->storage == STORED_MAP && i % 2 == 0 ? "has a map with a NULL key"
                                                              : "has a NULL in a NOT NULL member";
        if (objection)
            return objection;
    }
    return NULL;
}

static uint8_t *put_bits(struct buffer *out, size_t count)
{
    return memset(wire_put_room(out, (count + 7) / 8), 0, (count + 7) / 8);
}

static int32_t *put_offsets(struct buffer *out, size_t rows)
{
    return memset(wire_put_room(out, (rows + 1) * sizeof(int32_t)), 0, sizeof(int32_t));
}

static void put_head(struct buffer *out, const bool *valid, size_t rows)
{
    bool has_nulls = valid && memchr(valid, 0, rows);

    wire_put_word(out, rows);
    wire_put_word(out, 0);
    uint8_t *bits = put_bits(out, has_nulls ? rows : 0);

    for (size_t row = 0; has_nulls && row < rows; row++)
        bits[row / 8] |= (uint8_t)(valid[row] << row % 8);
}

static void put_empty(struct buffer *out, size_t buffers)
{
    while (buffers--)
        wire_put_word(out, 0);
}

#define NARROW(to_type, from) CONVERT_NUMBERS((to_type *)data, from, rows)

static void encode_numbers(struct buffer *out, const struct shape *shape,
                           const struct column *column)
{
    const size_t rows = column->rows, width = shape->storage == STORED_TIMESTAMP ? 8 : shape->width;
    void *restrict data = width ? wire_put_room(out, rows * width) : put_bits(out, rows);

    if (shape->storage == STORED_BITS)
        for (size_t row = 0; row < rows; row++)
            ((uint8_t *)data)[row / 8] |= (uint8_t)(column->integers[row] << row % 8);
    else if (width == (type_layout(column->type) == LAYOUT_WIDE ? 16 : 8))
        memcpy(data, column->values, rows * width);
    else if (shape->storage == STORED_REAL)
        NARROW(float, column->reals);
    else if (width == 8)
        NARROW(int64_t, column->wides);
    else if (width == 4)
        NARROW(int32_t, column->integers);
    else if (width == 2)
        NARROW(int16_t, column->integers);
    else
        NARROW(int8_t, column->integers);
}

static void encode_texts(struct buffer *out, const struct shape *shape, struct column column,
                         struct arena *scratch)
{
    const size_t rows = column.rows;
    size_t total = 0;

    if (type_layout(column.type) != LAYOUT_TEXT)
        column = column_cast(&(struct cast_context){ .arena = scratch }, &column, shape->type);
    int32_t *offsets = put_offsets(out, rows);

    for (size_t row = 0; row < rows; row++)
        offsets[row + 1] = (int32_t)(total += column.texts[row].length);
    buffer_reserve(out, total + 2 * BLOCK_PADDING);
    char *data = wire_put_room(out, total);

    for (const struct text *text = column.texts; text < column.texts + rows; data += text++->length)
        if (column.padded && text->length <= 32)
            memcpy(data, text->bytes, 32);
        else if (text->length)
            memcpy(data, text->bytes, text->length);
}

/* One member of every entry. A struct that is NULL has an entry too. */
static struct column gather_member(const struct shape *shape, const struct column *column,
                                   size_t member, size_t entries, struct arena *scratch)
{
    size_t width = column->type->members.count, entry = 0;
    struct column items = column_new(scratch, column->type->members.items[member].type, entries);

    for (size_t row = 0; row < column->rows; row++) {
        if (shape->storage == STORED_STRUCT && !column->valid[row])
            column_set(&items, entry++, &(struct value){ 0 });
        for (size_t i = member; i < column->lists[row].count; i += width)
            column_set(&items, entry++, &column->lists[row].items[i]);
    }
    return items;
}

static void encode_nested(struct buffer *out, const struct shape *shape,
                          const struct column *column, struct arena *scratch)
{
    size_t width = column->type->members.count, rows = column->rows;
    bool is_struct = shape->storage == STORED_STRUCT;
    int32_t *offsets = is_struct ? wire_put_room(out, 0) : put_offsets(out, rows);
    size_t entries = is_struct ? rows : 0;

    for (size_t row = 0; !is_struct && row < rows; row++)
        offsets[row + 1] = (int32_t)(entries += column->lists[row].count / width);
    put_empty(out, 3);
    if (shape->storage == STORED_MAP) {
        put_head(out, NULL, entries);
        put_empty(out, 4);
    }
    for (size_t i = 0; i < width; i++) {
        struct column items = gather_member(shape, column, i, entries, scratch);

        encode_column(out, &shape->members[i], &items, scratch);
    }
}

static void encode_column(struct buffer *out, const struct shape *shape,
                          const struct column *column, struct arena *scratch)
{
    put_head(out, shape->is_nullable ? column->valid : NULL, column->rows);
    if (type_is_nested(shape->type)) {
        encode_nested(out, shape, column, scratch);
        return;
    }
    if (type_layout(shape->type) == LAYOUT_TEXT) {
        encode_texts(out, shape, *column, scratch);
    } else {
        put_empty(out, 1);
        encode_numbers(out, shape, column);
    }
    put_empty(out, 2);
}

struct text arrow_encode_rows(const struct shape *row, const struct column *columns, size_t rows,
                              struct arena *arena)
{
    struct arena scratch = { 0 };
    struct buffer out = { 0 };

    buffer_reserve(&out, rows * row->type->members.count * 16);
    wire_put_word(&out, 0);
    put_head(&out, NULL, rows);
    put_empty(&out, 4);
    for (size_t i = 0; i < row->type->members.count; i++)
        encode_column(&out, &row->members[i], &columns[i], &scratch);
    arena_free(&scratch);
    return buffer_finish(&out, arena);
}

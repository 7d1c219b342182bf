#include "targets/mysql/binlog/row_image.h"

#include "targets/mysql/binlog/binary_json.h"
#include "targets/mysql/binlog/compression.h"

size_t row_image_count(const struct table_map *map, struct text columns)
{
    size_t count = 0;

    for (size_t i = 0; i < map->column_count; i++)
        count += bit_is_set(columns, i);
    return count;
}

bool row_image_split(struct cursor *in, const struct table_map *map, struct text columns,
                     size_t count, struct text *values)
{
    const struct text nulls = cursor_take(in, (count + 7) / 8);
    size_t present = 0;

    if (in->has_failed)
        return false;
    for (size_t i = 0; i < map->column_count; i++) {
        const struct logged_column *column = &map->columns[i];

        if (!bit_is_set(columns, i))
            values[i] = (struct text){ NULL, ABSENT_CELL };
        else if (bit_is_set(nulls, present++))
            values[i] = (struct text){ NULL, 0 };
        else if (column->is_counted)
            values[i] = cursor_counted(in, column->width);
        else
            values[i] = cursor_take(in, column->width);
    }
    return !in->has_failed;
}

static struct text reverse(struct text value, bool is_signed, struct buffer *room)
{
    char *bytes = buffer_reserve(room, value.length);

    for (size_t i = 0; i < value.length; i++)
        bytes[i] = value.bytes[value.length - 1 - i];
    if (is_signed)
        bytes[0] = (char)(bytes[0] ^ 0x80);
    return (struct text){ bytes, value.length };
}

/* Not even an empty one may be taken for NULL. */
static struct text text_in(const struct buffer *room)
{
    return room->length ? buffer_text(room) : TEXT("");
}

/* Number 0 is what the server stores for a value that is not in the list. */
static bool label_enum(const struct labels *labels, uint64_t number, struct text *out)
{
    if (number > labels->count)
        return false;
    *out = number ? labels->items[number - 1] : TEXT("");
    return true;
}

static bool label_set(const struct labels *labels, uint64_t members, struct buffer *room)
{
    for (size_t i = 0; members && i < labels->count; i++, members >>= 1) {
        if (!(members & 1))
            continue;
        if (room->length)
            buffer_add_char(room, ',');
        buffer_add(room, labels->items[i]);
    }
    return !members;
}

/* A value that was not worth compressing follows a zero. */
static bool inflate_value(struct text value, struct buffer *room, struct text *out)
{
    if (!value.length || !value.bytes[0]) {
        *out = text_slice(value, value.length > 0, value.length);
        return true;
    }
    const bool ok = binlog_inflate(value, room);

    *out = text_in(room);
    return ok;
}

bool row_image_cell(const struct logged_column *column, struct text value, struct buffer *room,
                    struct text *out)
{
    bool ok;

    *out = value;
    room->length = 0;
    if (!value.bytes)
        return true;
    switch (column->type) {
    case LOGGED_TINY:
    case LOGGED_SHORT:
    case LOGGED_INT24:
    case LOGGED_LONG:
    case LOGGED_LONGLONG:
    case LOGGED_DATE:
        *out = reverse(value, column->type != LOGGED_DATE && !column->is_unsigned, room);
        return true;
    case LOGGED_ENUM:
        return label_enum(&column->labels, little_endian_of(value), out);
    case LOGGED_SET:
        ok = label_set(&column->labels, little_endian_of(value), room);
        *out = text_in(room);
        return ok;
    case LOGGED_JSON:
        ok = binary_json_print(value, room);
        *out = text_in(room);
        return ok;
    case LOGGED_BLOB_COMPRESSED:
    case LOGGED_VARCHAR_COMPRESSED:
        return inflate_value(value, room, out);
    default:
        return true;
    }
}

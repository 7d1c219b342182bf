/*
 * A table map, after two bytes of its length, and then the type and the body of an event of rows.
 * Each value must lie within its image, and only NULL may give a cell without bytes.
 */
#include "targets/mysql/binlog/compression.h"
#include "targets/mysql/binlog/packed.h"
#include "targets/mysql/binlog/row_image.h"
#include "tests/fuzz/fuzz.h"

static void check_value(const struct logged_column *column, struct text value, struct buffer *room)
{
    struct text cell;

    if (!row_image_cell(column, value, room, &cell))
        return;
    REQUIRE(!cell.bytes == !value.bytes);
    if (!cell.bytes)
        return;
    REQUIRE(column->is_counted || value.length == column->width);
    if (column->type == LOGGED_DECIMAL &&
        packed_decimal_print(cell, (int)column->length, column->scale, false, room))
        REQUIRE(room->length <= column->length + strlen("-0."));
    if (column->type == LOGGED_TIME)
        REQUIRE(packed_time(packed_of_row(cell, 3)).hour < 1024);
    if (column->type == LOGGED_DATETIME)
        REQUIRE(packed_datetime(packed_of_row(cell, 5)).month <= 12);
}

static void check_images(const struct table_map *map, struct text columns, struct text images,
                         struct arena *arena)
{
    struct text *values = ARENA_ARRAY(arena, struct text, map->column_count);
    const size_t count = row_image_count(map, columns);
    struct cursor in = { .rest = images };
    struct buffer room = { 0 };

    while (count && in.rest.length && row_image_split(&in, map, columns, count, values)) {
        for (size_t i = 0; i < map->column_count; i++) {
            REQUIRE(cell_is_absent(values[i]) == !bit_is_set(columns, i));
            REQUIRE(!values[i].bytes || (values[i].bytes >= images.bytes &&
                                         values[i].bytes + values[i].length <= in.rest.bytes));
            check_value(&map->columns[i], values[i], &room);
        }
    }
    buffer_free(&room);
}

void fuzz(struct text input, struct arena *arena)
{
    struct cursor in = { .rest = input };
    const struct text table_map = cursor_counted(&in, 2);
    const uint8_t type = (uint8_t)cursor_integer(&in, 1);
    const struct event event = { type, .body = in.rest };
    struct buffer inflated = { 0 };
    struct rows_event rows;
    struct table_map map;

    if (!table_map_parse(table_map, true, arena, &map) &&
        !table_map_parse(table_map, false, arena, &map))
        return;
    if (!event_has_rows(&event) || !event_parse_rows(&event, &rows) ||
        rows.column_count != map.column_count)
        return;
    if (!rows.is_compressed)
        check_images(&map, rows.new_columns, rows.images, arena);
    else if (binlog_inflate(rows.images, &inflated))
        check_images(&map, rows.new_columns, buffer_text(&inflated), arena);
    buffer_free(&inflated);
}

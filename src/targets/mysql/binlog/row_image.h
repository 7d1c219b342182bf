/*
 * From the image of a row to cells. A cell means the same under every table map that fits its
 * column, and integers sort by their bytes:
 *
 *   integer, DATE       big-endian; a sign bit is inverted
 *   ENUM, SET, JSON     the text that the server gives, in UTF-8
 *   compressed column   its bytes, inflated
 *   any other           the bytes of the image, without their length
 */
#ifndef LADE_BINLOG_ROW_IMAGE_H
#define LADE_BINLOG_ROW_IMAGE_H
#include "targets/change_log.h"
#include "targets/mysql/binlog/cursor.h"
#include "targets/mysql/binlog/table_map.h"

/* How many of the map's columns a bitmap of an event lists. */
size_t row_image_count(const struct table_map *map, struct text columns);
/*
 * Takes one image with those `count` columns off *in. Gives the bytes of each column of the map,
 * with NULL and absence as in a cell. False if it is damaged.
 */
bool row_image_split(struct cursor *in, const struct table_map *map, struct text columns,
                     size_t count, struct text *values);
/* The cell is the value itself, a label, or is in `room`. False if the value is damaged. */
bool row_image_cell(const struct logged_column *column, struct text value, struct buffer *room,
                    struct text *out);
#endif

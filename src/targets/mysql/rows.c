#include "targets/mysql/rows.h"

#include <endian.h>

#include "base/utf8.h"
#include "types/calendar.h"

#define BINARY_CHARSET 63
/* A row starts with a zero byte, and then has a bit for each NULL, after two that are unused. */
#define FIRST_NULL_BIT (8 + 2)

static bool is_json_text(const MYSQL_FIELD *field)
{
    MARIADB_CONST_STRING format = { 0 };

    mariadb_field_attr(&format, field, MARIADB_FIELD_ATTR_FORMAT_NAME);
    return text_is((struct text){ format.str, format.length }, "json");
}

static enum my_family family_of(const MYSQL_FIELD *field)
{
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
        return MY_INTEGER;
    case MYSQL_TYPE_NEWDECIMAL:
        return MY_DECIMAL;
    case MYSQL_TYPE_FLOAT:
        return MY_FLOAT;
    case MYSQL_TYPE_DOUBLE:
        return MY_DOUBLE;
    case MYSQL_TYPE_BIT: /* what an expression makes of one may be digits, under the same name */
        return field->org_name_length ? MY_BIT : MY_BLOB;
    case MYSQL_TYPE_YEAR:
        return MY_YEAR;
    case MYSQL_TYPE_DATE:
        return MY_DATE;
    case MYSQL_TYPE_DATETIME:
        return MY_DATETIME;
    case MYSQL_TYPE_TIMESTAMP:
        return MY_TIMESTAMP;
    case MYSQL_TYPE_TIME:
        return MY_TIME;
    case MYSQL_TYPE_JSON:
        return MY_JSON;
    case MYSQL_TYPE_NULL:
        return MY_TEXT;
    default:
        return is_json_text(field)                  ? MY_JSON
               : field->charsetnr == BINARY_CHARSET ? MY_BLOB
                                                    : MY_TEXT;
    }
}

/* On the wire; 0 for a value that starts with its length. */
static size_t width_of(enum enum_field_types wire)
{
    switch (wire) {
    case MYSQL_TYPE_TINY:
        return 1;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
        return 2;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_FLOAT:
        return 4;
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DOUBLE:
        return 8;
    default:
        return 0;
    }
}

struct my_field my_field_of(const MYSQL_FIELD *field, struct arena *arena)
{
    struct my_type own = { family_of(field), field->length, (int)field->decimals,
                           field->type == MYSQL_TYPE_INT24 ? 3 : width_of(field->type),
                           .is_unsigned = field->flags & UNSIGNED_FLAG };

    /* The length of a DECIMAL counts its sign and its point. */
    if (own.family == MY_DECIMAL)
        own.length =
            MAX(own.length - !own.is_unsigned - (own.scale > 0), MAX((size_t)own.scale, 1));
    else
        own.scale = MIN(own.scale, MAX_DATETIME_SCALE);
    return (struct my_field){ field->type, own, my_lade_type(&own, arena) };
}

static inline uint64_t little_endian(const char *bytes, size_t width)
{
    uint64_t bits;

    /* The block's padding lets this read past the last value. */
    memcpy(&bits, bytes, sizeof bits);
    return width < sizeof bits ? le64toh(bits) & ((UINT64_C(1) << 8 * width) - 1) : le64toh(bits);
}

/* Takes the next value off the rest of a row. False if the row is too short for it. */
static inline bool take_cell(struct text *rest, size_t width, struct text *out)
{
    size_t start = 0, length = width;

    if (!width) {
        const uint8_t first = (uint8_t)rest->bytes[0];

        start = first < 252 ? 1 : first == 252 ? 3 : first == 253 ? 4 : 9;
        length = first < 252 ? first : little_endian(rest->bytes + 1, start - 1);
    }
    if (start > rest->length || length > rest->length - start)
        return false;
    *out = text_slice(*rest, start, start + length);
    *rest = text_slice(*rest, start + length, rest->length);
    return true;
}

static void read_integers(const struct my_field *field, const struct column *cells,
                          struct column *out)
{
    const size_t width = width_of(field->wire);
    const bool is_signed = field->own.family == MY_INTEGER && !field->own.is_unsigned;
    const size_t spare_bits = is_signed ? 64 - 8 * width : 0;
    const bool is_wide = type_layout(out->type) == LAYOUT_WIDE;

    for (size_t row = 0; row < out->rows; row++) {
        const struct text cell = cells->texts[row];
        uint64_t bits = little_endian(cell.bytes, cell.length);

        if (field->own.family == MY_BIT && cell.length)
            bits = __builtin_bswap64(bits) >> 8 * (8 - MIN(cell.length, 8));
        if (is_wide)
            out->wides[row] = bits;
        else
            out->integers[row] = (int64_t)(bits << spare_bits) >> spare_bits;
    }
}

static void read_reals(const struct column *cells, struct column *out)
{
    for (size_t row = 0; row < out->rows; row++) {
        const uint64_t bits = little_endian(cells->texts[row].bytes, cells->texts[row].length);
        const uint32_t low_bits = (uint32_t)bits;
        float single;

        memcpy(&single, &low_bits, sizeof single);
        memcpy(&out->reals[row], &bits, sizeof bits);
        if (out->type->kind == TYPE_FLOAT)
            out->reals[row] = single;
    }
}

/* The server leaves out the parts at the end that are zero. */
static inline int part_at(struct text cell, size_t offset, size_t width)
{
    return offset + width <= cell.length ? (int)little_endian(cell.bytes + offset, width) : 0;
}

static inline struct civil civil_of_cell(struct text cell)
{
    return (struct civil){ part_at(cell, 0, 2), part_at(cell, 2, 1), part_at(cell, 3, 1),
                           part_at(cell, 4, 1), part_at(cell, 5, 1), part_at(cell, 6, 1),
                           part_at(cell, 7, 4) };
}

/*
 * 0000-00-00, and a day that the calendar lacks, become NULL. Theirs is the fault that counts a
 * value as altered and never costs its row.
 */
static void read_dates(const struct column *cells, struct arena *arena, struct column *out)
{
    for (size_t row = 0; row < out->rows; row++) {
        const struct civil civil = civil_of_cell(cells->texts[row]);

        out->integers[row] = 0;
        if (!out->valid[row])
            continue;
        if (!civil_is_valid(&civil)) {
            out->valid[row] = false;
            column_mark(arena, out, row, FAULT_ROUNDED);
        } else {
            out->integers[row] =
                out->type->kind == TYPE_DATE ? civil_to_date(&civil) : civil_to_datetime(&civil);
        }
    }
}

/* As the server prints it: -838:59:59.000. */
static void read_times(int scale, const struct column *cells, struct arena *arena,
                       struct column *out)
{
    for (size_t row = 0; row < out->rows; row++) {
        const struct text cell = cells->texts[row];
        struct text text =
            text_of(arena_printf(arena, "%s%02u:%02d:%02d.%06d", part_at(cell, 0, 1) ? "-" : "",
                                 24 * (unsigned)part_at(cell, 1, 4) + (unsigned)part_at(cell, 5, 1),
                                 part_at(cell, 6, 1), part_at(cell, 7, 1), part_at(cell, 8, 4)));

        text.length -= (size_t)(MAX_DATETIME_SCALE - scale + !scale);
        out->texts[row] = out->valid[row] ? text : PADDED_EMPTY_TEXT;
    }
}

/* What the server sends as text stays text here. */
static struct column read_column(const struct my_field *field, struct column cells,
                                 struct arena *arena)
{
    const enum my_family family = field->own.family;

    if (family == MY_DECIMAL || family >= MY_CHAR) {
        cells.type = family == MY_BLOB ? field->type : type_of(TYPE_STRING);
        cells.padded = family == MY_DECIMAL;
        return cells;
    }
    struct column out = column_new(arena, field->type, cells.rows);

    out.valid = cells.valid;
    if (family == MY_FLOAT || family == MY_DOUBLE)
        read_reals(&cells, &out);
    else if (my_is_date(&field->own))
        read_dates(&cells, arena, &out);
    else if (family == MY_TIME)
        read_times(field->own.scale, &cells, arena, &out);
    else
        read_integers(field, &cells, &out);
    return out;
}

static bool takes_verbatim(const struct my_shape *shape)
{
    return shape->request && shape->request->takes_verbatim;
}

static bool is_read_as_stored(const struct my_shape *shape, size_t index)
{
    return takes_verbatim(shape) &&
           shape->request->table->columns.items[shape->request->columns[index]].as_stored;
}

static bool refuse_value(const struct my_shape *shape, size_t index, struct text text,
                         struct arena *arena, struct lade_error *err)
{
    const struct field *field = &shape->columns->items[index];

    error_set(err, ERROR_DATA, "column \"%s\" of %s holds \"%s\", which lade cannot hold as %s",
              field->name,
              shape->request ? arena_printf(arena, "\"%s\"", shape->request->table->name)
                             : "the query",
              text_preview(text).string, type_name(arena, field->type));
    return error_hint(err,
                      "Read it through a view or a query that casts the column to CHAR or BINARY.");
}

/* A cast would make any number but 0 true. */
static void mark_non_booleans(const struct column *read, struct arena *arena, struct column *cast)
{
    for (size_t row = 0; row < read->rows; row++) {
        if (read->integers[row] != cast->integers[row]) {
            column_set(cast, row, &(struct value){ 0 });
            column_mark(arena, cast, row, FAULT_RANGE);
        }
    }
}

/* A column may hold bytes that mean nothing in its character set, or half of a UTF-16 pair. */
static bool check_strings(const struct my_shape *shape, size_t index, struct column *strings,
                          struct arena *arena, struct lade_error *err)
{
    for (size_t row = 0; row < strings->rows; row++) {
        if (utf8_is_valid(strings->texts[row]))
            continue;
        if (!takes_verbatim(shape))
            return refuse_value(shape, index, strings->texts[row], arena, err);
        column_set(strings, row, &(struct value){ 0 });
        column_mark(arena, strings, row, FAULT_SYNTAX);
    }
    return true;
}

/* The blanks of JSON are part of what MariaDB stores. */
static void keep_spellings(const struct column *read, struct arena *arena, struct column *json)
{
    for (size_t row = 0; row < read->rows; row++)
        if (json->valid[row] && json->texts[row].length != read->texts[row].length)
            column_set_verbatim(arena, json, row, read->texts[row]);
}

/* Another program may have stored what the type of lade's definition cannot hold. */
static bool cast_column(const struct my_shape *shape, size_t index, struct column read,
                        struct arena *arena, struct column *cast, struct lade_error *err)
{
    const struct type *type = shape->columns->items[index].type;

    /* Strings are taken byte for byte. So are those that were selected as bytes. */
    if (type_is_string(type) && type_layout(read.type) == LAYOUT_TEXT)
        read.type = type;
    if (type_is_string(read.type) && !read.padded &&
        !check_strings(shape, index, &read, arena, err))
        return false;
    *cast = column_cast(&(struct cast_context){ .arena = arena }, &read, type);
    if (type->kind == TYPE_BOOLEAN && type_layout(read.type) == LAYOUT_INTEGER)
        mark_non_booleans(&read, arena, cast);

    for (size_t row = 0; cast->faults && row < cast->rows; row++) {
        const struct value value = column_get(&read, row);
        struct buffer printed = { 0 };

        if (!cast->faults[row])
            continue;
        value_print(&printed, read.type, &value);
        const struct text text = buffer_finish(&printed, arena);

        if (!takes_verbatim(shape))
            return refuse_value(shape, index, text, arena, err);
        column_set_verbatim(arena, cast, row, text);
    }
    if (type_is_json(type) && type_is_string(read.type) && is_read_as_stored(shape, index))
        keep_spellings(&read, arena, cast);
    column_inherit_faults(arena, cast, &read);
    return true;
}

static bool split_row(const struct my_shape *shape, const size_t *widths, struct text packet,
                      size_t row, struct column *cells)
{
    const size_t head = (FIRST_NULL_BIT + shape->field_count + 7) / 8;

    if (packet.length < head)
        return false;
    struct text rest = text_slice(packet, head, packet.length);

    for (size_t i = 0, bit = FIRST_NULL_BIT; i < shape->columns->count; i++, bit++) {
        const bool is_null = (uint8_t)packet.bytes[bit / 8] >> bit % 8 & 1;

        cells[i].valid[row] = !is_null;
        if (is_null)
            cells[i].texts[row] = PADDED_EMPTY_TEXT;
        else if (!take_cell(&rest, widths[i], &cells[i].texts[row]))
            return false;
    }
    return true;
}

/* To lade it is still NULL, but no longer altered. The server takes no 30th of February. */
static void keep_zero_dates(const struct column *cells, struct arena *arena, struct column *dates)
{
    for (size_t row = 0; dates->faults && row < dates->rows; row++) {
        const struct civil at = civil_of_cell(cells->texts[row]);

        if (!dates->faults[row] || (at.month && at.day))
            continue;
        const char *text = arena_printf(arena, "%04d-%02d-%02d", at.year, at.month, at.day);

        if (dates->type->kind != TYPE_DATE)
            text = arena_printf(arena, "%s %02d:%02d:%02d.%06d", text, at.hour, at.minute,
                                at.second, at.micro);
        column_set_verbatim(arena, dates, row, text_of(text));
        dates->faults[row] = FAULT_NONE;
    }
}

bool my_decode_column(const struct my_shape *shape, size_t index, struct column cells,
                      struct arena *arena, struct column *out, struct lade_error *err)
{
    const struct my_field *field = &shape->fields[index];

    if (!cast_column(shape, index, read_column(field, cells, arena), arena, out, err))
        return false;
    if (my_is_date(&field->own) && is_read_as_stored(shape, index))
        keep_zero_dates(&cells, arena, out);
    return true;
}

bool my_decode_rows(const struct my_shape *shape, struct batch *batch, struct lade_error *err)
{
    const size_t count = shape->columns->count;
    size_t *widths = ARENA_ARRAY(&batch->arena, size_t, count);
    struct column *cells = batch->columns;
    const char *at = batch->block->bytes;

    for (size_t i = 0; i < count; i++) {
        widths[i] = width_of(shape->fields[i].wire);
        cells[i] = column_new(&batch->arena, type_of(TYPE_VARBINARY), batch->rows);
    }
    for (size_t row = 0; row < batch->rows; row++) {
        struct text packet = { at + sizeof packet.length, 0 };

        memcpy(&packet.length, at, sizeof packet.length);
        if (!split_row(shape, widths, packet, row, cells))
            return error_set(err, ERROR_IO, "MySQL has sent a row that lacks a column");
        at = packet.bytes + packet.length;
    }
    for (size_t i = 0; i < count; i++)
        if (!my_decode_column(shape, i, cells[i], &batch->arena, &batch->columns[i], err))
            return false;
    return true;
}

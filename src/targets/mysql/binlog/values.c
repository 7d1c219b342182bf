/* Gives cells the form in which a scan would get them, so that one converter serves both. */
#include "targets/mysql/binlog/cursor.h"
#include "targets/mysql/binlog/followed.h"
#include "targets/mysql/binlog/gtids.h"
#include "targets/mysql/binlog/packed.h"

static void add_integer(struct text cell, bool is_unsigned, struct buffer *out)
{
    const uint64_t offset = is_unsigned ? 0 : UINT64_C(1) << (8 * cell.length - 1);

    add_little_endian(out, big_endian_of(cell) - offset, 8);
}

static void add_clock(const struct civil *at, struct buffer *out)
{
    add_little_endian(out, (uint64_t)at->hour % 24, 1);
    add_little_endian(out, (uint64_t)at->minute, 1);
    add_little_endian(out, (uint64_t)at->second, 1);
    add_little_endian(out, (uint64_t)at->micro, 4);
}

static void add_civil(struct civil at, struct buffer *out)
{
    add_little_endian(out, (uint64_t)at.year, 2);
    add_little_endian(out, (uint64_t)at.month, 1);
    add_little_endian(out, (uint64_t)at.day, 1);
    add_clock(&at, out);
}

static void add_time(struct text cell, struct buffer *out)
{
    const int64_t packed = packed_of_row(cell, 3);
    const struct civil at = packed_time(packed);

    add_little_endian(out, packed < 0, 1);
    add_little_endian(out, (uint64_t)at.hour / 24, 4);
    add_clock(&at, out);
}

static struct civil civil_of_date_cell(struct text cell)
{
    const int bits = (int)big_endian_of(cell);

    return (struct civil){ .year = bits >> 9, .month = bits >> 5 & 15, .day = bits & 31 };
}

/* The very start of 1970 stands for the zero date. */
static struct civil civil_of_timestamp(struct text cell)
{
    const int64_t instant = (int64_t)big_endian_of(text_slice(cell, 0, 4)) * MICROS_PER_SECOND +
                            packed_micros(text_slice(cell, 4, cell.length));

    return instant ? civil_of_datetime(instant) : (struct civil){ 0 };
}

static void add_inet4(const uint8_t *bytes, struct buffer *out)
{
    buffer_printf(out, "%d.%d.%d.%d", bytes[0], bytes[1], bytes[2], bytes[3]);
}

/* Unlike inet_ntop(), MariaDB also leaves out a single group of zeros. */
static void add_inet6(const uint8_t *bytes, struct buffer *out)
{
    enum { GROUPS = 8 };
    size_t gap = GROUPS, gap_length = 0;
    unsigned groups[GROUPS];

    for (size_t i = 0, zeros = 0; i < GROUPS; i++) {
        groups[i] = (unsigned)bytes[2 * i] << 8 | bytes[2 * i + 1];
        zeros = groups[i] ? 0 : zeros + 1;
        if (zeros > gap_length) {
            gap_length = zeros;
            gap = i + 1 - zeros;
        }
    }
    if (gap == 0 && (gap_length == 6 || (gap_length == 5 && groups[5] == 0xFFFF))) {
        buffer_add_string(out, gap_length == 6 ? "::" : "::ffff:");
        add_inet4(bytes + 12, out);
        return;
    }
    for (size_t i = 0; i < GROUPS; i++) {
        if (i == gap)
            buffer_add_string(out, "::");
        else if (i < gap || i >= gap + gap_length)
            buffer_printf(out, "%s%x", i && i != gap + gap_length ? ":" : "", groups[i]);
    }
}

static bool add_binary(const struct logged_field *field, struct text cell, struct buffer *out)
{
    uint8_t bytes[UINT8_MAX] = { 0 };

    if (cell.length > field->binary_length || field->binary_length > sizeof bytes)
        return false;
    memcpy(bytes, cell.bytes, cell.length);
    if (field->plugin == PLUGIN_UUID)
        uuid_print(bytes, out);
    else if (field->plugin == PLUGIN_INET4)
        add_inet4(bytes, out);
    else if (field->plugin == PLUGIN_INET6)
        add_inet6(bytes, out);
    else
        buffer_add(out, (struct text){ (const char *)bytes, field->binary_length });
    return true;
}

/* False if the cell is damaged. */
static bool add_wire_form(const struct logged_field *field, struct text cell, struct buffer *out)
{
    const struct my_type *type = &field->real->type;

    switch (type->family) {
    case MY_INTEGER:
        add_integer(cell, type->is_unsigned, out);
        return true;
    case MY_DECIMAL:
        return packed_decimal_print(cell, (int)type->length, MAX(type->scale, 0),
                                    strstr(field->real->declared, "zerofill") != NULL, out);
    case MY_YEAR:
        add_little_endian(out, cell.bytes[0] ? 1900 + big_endian_of(cell) : 0, 8);
        return true;
    case MY_DATE:
        add_civil(civil_of_date_cell(cell), out);
        return true;
    case MY_DATETIME:
        add_civil(packed_datetime(packed_of_row(cell, 5)), out);
        return true;
    case MY_TIMESTAMP:
        add_civil(civil_of_timestamp(cell), out);
        return true;
    case MY_TIME:
        add_time(cell, out);
        return true;
    case MY_BINARY:
    case MY_OTHER:
        return add_binary(field, cell, out);
    default:
        buffer_add(out, cell);
        return true;
    }
}

/* They all go into one block, with the padding that the converter needs. */
static bool rewrite_cells(const struct logged_field *field, struct arena *arena,
                          struct column *cells)
{
    struct buffer all = { 0 };
    bool ok = true;

    for (size_t row = 0; ok && row < cells->rows; row++) {
        const size_t start = all.length;

        ok = !cells->valid[row] || add_wire_form(field, cells->texts[row], &all);
        cells->texts[row].length = all.length - start;
    }
    buffer_add(&all, (struct text){ zero_padding, BLOCK_PADDING });
    const char *at = buffer_finish(&all, arena).bytes;

    for (size_t row = 0; ok && row < cells->rows; at += cells->texts[row++].length)
        cells->texts[row].bytes = at;
    return ok;
}

/* As in a scan, text that means nothing in its character set follows a byte that no UTF-8 has. */
static void convert_text(const struct charset *charset, struct arena *arena, struct column *cells)
{
    for (size_t row = 0; row < cells->rows; row++) {
        const struct text stored = cells->texts[row];
        struct buffer marked = { 0 };

        if (charset_convert(charset, stored, arena, &cells->texts[row]))
            continue;
        buffer_add_char(&marked, '\xFF');
        buffer_add(&marked, stored);
        cells->texts[row] = buffer_finish(&marked, arena);
    }
}

/* Several such keys would become one. */
static bool check_date_keys(const struct logged_table *table, size_t index,
                            const struct column *dates, struct lade_error *err)
{
    for (size_t row = 0; row < dates->rows; row++) {
        if (dates->valid[row] || column_verbatim(dates, row).bytes)
            continue;
        error_set(err, ERROR_DATA,
                  "key column \"%s\" of \"%s\" holds a zero date, or one that the calendar lacks",
                  table->fields[index].real->name, table->name);
        return error_hint(err, "Give that row a real date in the source.");
    }
    return true;
}

bool followed_decode(const struct logged_table *table, size_t index, const struct text *cells,
                     size_t count, struct arena *arena, struct column *out, struct lade_error *err)
{
    const struct logged_field *field = &table->fields[index];
    const struct my_type *type = &field->real->type;
    struct column wire = column_new(arena, type_of(TYPE_VARBINARY), count);

    for (size_t row = 0; row < count; row++) {
        wire.valid[row] = cells[row].bytes != NULL;
        wire.texts[row] = wire.valid[row] ? cells[row] : PADDED_EMPTY_TEXT;
    }
    if (my_is_text(type))
        convert_text(field->charset, arena, &wire);
    else if ((type->family < MY_CHAR || type->family == MY_BINARY) &&
             !rewrite_cells(field, arena, &wire))
        return error_set(err, ERROR_DATA, "the binary log has a damaged value of \"%s\" in \"%s\"",
                         field->real->name, table->name);
    if (!my_decode_column(&table->shape, index, wire, arena, out, err))
        return false;
    return !field->is_key || !my_is_date(type) || check_date_keys(table, index, out, err);
}

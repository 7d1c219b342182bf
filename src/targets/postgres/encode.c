#include "targets/postgres/encode.h"

#include <endian.h>
#include <inttypes.h>
#include <sys/socket.h>

#include "types/calendar.h"
#include "types/number.h"

/* Room for a field that is not text, with its length. */
#define FIELD_ROOM 48
#define MOST_DIGIT_GROUPS 12

bool can_encode_in_binary(const struct pg_column *column, const struct type *type)
{
    if (column->element && type->kind != TYPE_ARRAY)
        return false;
    type = column->element ? type_of_item(type, 0) : type;
    switch (column->base) {
    case PG_BOOL:
        return type->kind == TYPE_BOOLEAN;
    case PG_INT2:
    case PG_INT4:
    case PG_INT8:
        return type_is_integer(type) && type->kind <= (column->base == PG_INT2   ? TYPE_SMALLINT
                                                       : column->base == PG_INT4 ? TYPE_INT
                                                                                 : TYPE_BIGINT);
    case PG_NUMERIC:
        return type->kind >= TYPE_LARGEINT && type->kind <= TYPE_NUMBER;
    case PG_FLOAT4:
    case PG_FLOAT8:
        return type->kind == (column->base == PG_FLOAT4 ? TYPE_FLOAT : TYPE_DOUBLE);
    case PG_DATE:
        return type->kind == TYPE_DATE;
    case PG_TIMESTAMP:
        return type->kind == TYPE_DATETIME;
    case PG_TIMESTAMPTZ:
        return type_is_instant(type);
    case PG_BYTEA:
        return type_is_binary(type);
    case PG_INET:
        return type->kind == TYPE_IPV4 || type->kind == TYPE_IPV6;
    case PG_JSON:
    case PG_JSONB:
        return type_is_json(type) || type_is_nested(type);
    case PG_TEXT:
    case PG_VARCHAR:
    case PG_BPCHAR:
        return type_is_string(type);
    default:
        return false;
    }
}

/* Stores 8 bytes, of which the first `size` count. */
static inline char *put(char *out, uint64_t number, size_t size)
{
    number = htobe64(number << (64 - 8 * size));
    memcpy(out, &number, sizeof number);
    return out + size;
}

static inline void add(struct buffer *out, uint64_t number, size_t size)
{
    put(buffer_reserve(out, sizeof number), number, size);
    out->length += size;
}

/* Digits in groups of four that meet at the point, the most significant first. */
static inline char *put_numeric(char *out, int128 digits, int exponent)
{
    uint128 rest = digits < 0 ? -(uint128)digits : (uint128)digits;
    int padding = exponent & 3;
    uint64_t factor = (uint64_t)powers_of_ten[padding], small;
    uint16_t groups[MOST_DIGIT_GROUPS];
    int count = 1;

    if (rest < UINT64_MAX / 1000) {
        small = (uint64_t)rest * factor;
        groups[0] = (uint16_t)(small % 10000);
        small /= 10000;
    } else {
        uint64_t first_size = 10000 / factor;

        groups[0] = (uint16_t)(rest % first_size * factor);
        for (rest /= first_size; rest >> 64; rest /= 10000)
            groups[count++] = (uint16_t)(rest % 10000);
        small = (uint64_t)rest;
    }
    for (; small; small /= 10000)
        groups[count++] = (uint16_t)(small % 10000);
    out = put(put(out, (uint64_t)count, 2), (uint64_t)(count - 1 + (exponent - padding) / 4), 2);
    out = put(put(out, digits < 0 ? 0x4000 : 0, 2), (uint64_t)MAX(-exponent, 0), 2);
    while (count)
        out = put(out, groups[--count], 2);
    return out;
}

static char *put_address(char *out, const struct type *type, const struct value *value)
{
    if (type->kind == TYPE_IPV4)
        return put(put(out, AF_INET << 24 | 32 << 16 | 4, 4), (uint64_t)value->integer, 4);
    out = put(out, (AF_INET + 1) << 24 | 128 << 16 | 16, 4);
    return put(put(out, (uint64_t)((uint128)value->wide >> 64), 8), (uint64_t)value->wide, 8);
}

static inline char *put_scalar(char *out, Oid base, const struct type *type,
                               const struct value *value)
{
    union {
        float real;
        uint32_t bits;
    } single;

    switch (base) {
    case PG_NUMERIC:
        return type->kind == TYPE_NUMBER
                   ? put_numeric(out, value->number.digits, value->number.exponent)
                   : put_numeric(out, value->wide, type->kind == TYPE_DECIMAL ? -type->scale : 0);
    case PG_DATE:
        return put(out, (uint64_t)(value->integer - EPOCH_DAYS), 4);
    case PG_TIMESTAMP:
    case PG_TIMESTAMPTZ:
        return put(out, (uint64_t)(value->integer - EPOCH_DAYS * MICROS_PER_DAY), 8);
    case PG_FLOAT4:
        single.real = (float)value->real;
        return put(out, single.bits, 4);
    case PG_INET:
        return put_address(out, type, value);
    default: /* integers, and the bits of a double */
        return put(out, (uint64_t)value->integer,
                   base == PG_BOOL   ? 1
                   : base == PG_INT2 ? 2
                   : base == PG_INT4 ? 4
                                     : 8);
    }
}

static void add_text(struct buffer *out, Oid base, const struct type *type,
                     const struct value *value)
{
    if (base == PG_JSONB)
        add(out, 1, 1); /* the version of its form */
    if (type_is_nested(type))
        value_print_json(out, type, value);
    else
        buffer_add(out, value->text);
}

static void add_array(struct buffer *out, const struct pg_column *column, const struct type *type,
                      struct list list);

static inline void add_field(struct buffer *out, const struct pg_column *column,
                             const struct type *type, const struct value *value)
{
    char *start = buffer_reserve(out, FIELD_ROOM);
    size_t at = out->length;

    out->length += 4;
    if (value->valid && column->element)
        add_array(out, column, type, value->list);
    else if (value->valid && type_layout(type) >= LAYOUT_TEXT)
        add_text(out, column->base, type, value);
    else if (value->valid)
        out->length = (size_t)(put_scalar(start + 4, column->base, type, value) - out->bytes);

    uint32_t length = htobe32(value->valid ? (uint32_t)(out->length - at - 4) : UINT32_MAX);

    memcpy(out->bytes + at, &length, sizeof length);
}

static void add_array(struct buffer *out, const struct pg_column *column, const struct type *type,
                      struct list list)
{
    /* Dimensions, whether it may hold NULLs, the elements' type, their number, the first index. */
    const uint64_t header[] = { 1, true, column->element, list.count, 1 };

    for (size_t i = 0; i < COUNT(header); i++)
        add(out, header[i], 4);
    for (size_t i = 0; i < list.count; i++)
        add_field(out, &(struct pg_column){ .base = column->base }, type_of_item(type, 0),
                  &list.items[i]);
}

/* With a backslash before each of the special bytes, or for a control character its number. */
static void add_escaped(struct buffer *out, struct text text, bool in_array)
{
    size_t start = 0;

    for (size_t i = 0; i < text.length; i++) {
        const char c = text.bytes[i];

        if (c != '\\' && (in_array ? c != '"' : (unsigned char)c >= ' '))
            continue;
        buffer_add(out, text_slice(text, start, i));
        buffer_printf(out, c < ' ' ? "\\%03o" : "\\%c", c);
        start = i + 1;
    }
    buffer_add(out, text_slice(text, start, text.length));
}

void print_time(struct buffer *out, const struct type *type, const struct value *value)
{
    size_t start = out->length;

    value_print(out, type, value);
    if (memcmp(out->bytes + start, "0000", strlen("0000")) != 0)
        return;
    out->bytes[start + strlen("000")] = '1';
    buffer_add_string(out, " BC");
}

/* With the zeros at its end, which the server keeps, as it does from the binary form. */
static void print_number(struct buffer *out, struct number number)
{
    value_print(out, type_of(TYPE_LARGEINT),
                &(struct value){ .wide = number.digits, .valid = true });
    if (number.exponent)
        buffer_printf(out, "e%d", number.exponent);
}

/* As the type's input function takes it. `array` is the column, if that is one. */
static void print_value(struct buffer *out, const struct pg_column *array, const struct type *type,
                        const struct value *value)
{
    struct buffer element = { 0 };

    if (array && type->kind == TYPE_ARRAY) {
        buffer_add_char(out, '{');
        for (size_t i = 0; i < value->list.count; i++) {
            const struct value *item = &value->list.items[i];

            element.length = 0;
            if (item->valid)
                print_value(&element, NULL, type_of_item(type, 0), item);
            if (i)
                buffer_add_char(out, array_delimiter(array));
            buffer_add_string(out, item->valid ? "\"" : "NULL");
            add_escaped(out, buffer_text(&element), true);
            buffer_add_string(out, item->valid ? "\"" : "");
        }
        buffer_add_char(out, '}');
    } else if (type->kind == TYPE_NUMBER) {
        print_number(out, value->number);
    } else if (type_is_temporal(type)) {
        print_time(out, type, value);
    } else {
        (type_is_nested(type) ? value_print_json : value_print)(out, type, value);
    }
    buffer_free(&element);
}

static void add_line(const struct row_form *form, const struct batch *batch, size_t row,
                     struct buffer *out, struct buffer *printed)
{
    for (size_t i = 0; i < form->count; i++) {
        struct value value = column_get(&batch->columns[i], row);
        struct text verbatim = column_verbatim(&batch->columns[i], row);

        printed->length = 0;
        if (verbatim.bytes)
            buffer_add(printed, verbatim);
        else if (value.valid)
            print_value(printed, form->columns[i]->element ? form->columns[i] : NULL,
                        batch->columns[i].type, &value);
        buffer_add_string(out, i ? "\t" : "");
        buffer_add_string(out, value.valid || verbatim.bytes ? "" : "\\N");
        add_escaped(out, buffer_text(printed), false);
    }
    buffer_add_string(out, form->extra_count ? "" : "\n");
}

/* The usual kinds of column, whose values go in without a look at their types. */
enum shortcut { NO_SHORTCUT, AS_INT4, AS_INT8, AS_DATE, AS_NUMERIC, AS_TEXT };

static enum shortcut find_shortcut(const struct pg_column *column, const struct type *type)
{
    switch (column->element ? 0 : column->base) {
    case PG_INT4:
        return AS_INT4;
    case PG_INT8:
    case PG_FLOAT8:
        return AS_INT8;
    case PG_DATE:
        return AS_DATE;
    case PG_NUMERIC:
        return type->kind == TYPE_DECIMAL ? AS_NUMERIC : NO_SHORTCUT;
    case PG_TEXT:
    case PG_VARCHAR:
    case PG_BPCHAR:
        return AS_TEXT;
    default:
        return NO_SHORTCUT;
    }
}

static inline char *put_by_shortcut(char *out, enum shortcut shortcut, const struct column *column,
                                    size_t row)
{
    if (shortcut == AS_TEXT) {
        struct text text = column->texts[row];

        out = put(out, text.length, 4);
        if (column->padded && text.length <= 32)
            memcpy(out, text.bytes, 32);
        else if (text.length)
            memcpy(out, text.bytes, text.length);
        return out + text.length;
    }
    if (shortcut == AS_INT8)
        return put(put(out, 8, 4), (uint64_t)column->integers[row], 8);
    if (shortcut != AS_NUMERIC)
        return put(out,
                   UINT64_C(4) << 32 |
                       (uint32_t)(column->integers[row] - (shortcut == AS_DATE ? EPOCH_DAYS : 0)),
                   8);
    char *end = put_numeric(out + 4, column->wides[row], -column->type->scale);
    uint32_t length = htobe32((uint32_t)(end - out - 4));

    memcpy(out, &length, sizeof length);
    return end;
}

static void add_binary_row(const struct row_form *form, const enum shortcut *shortcuts,
                           const struct batch *batch, size_t row, struct buffer *out)
{
    add(out, form->count + form->extra_count, 2);
    for (size_t i = 0; i < form->count; i++) {
        const struct column *column = &batch->columns[i];

        if (shortcuts[i] && column->valid[row]) {
            size_t room = FIELD_ROOM + (shortcuts[i] == AS_TEXT ? column->texts[row].length : 0);
            char *at = out->capacity - out->length > room ? out->bytes + out->length
                                                          : buffer_reserve(out, room);

            out->length += (size_t)(put_by_shortcut(at, shortcuts[i], column, row) - at);
        } else {
            struct value value = column_get(column, row);

            if (column_verbatim(column, row).bytes)
                value = (struct value){ .text = column->verbatim[row], .valid = true };
            add_field(out, form->columns[i], column->type, &value);
        }
    }
}

struct encoded_rows encode_rows(const struct row_form *form, struct batch *batch)
{
    struct encoded_rows rows = { .ends = arena_alloc(&batch->arena, batch->rows * sizeof(size_t)) };
    enum shortcut *shortcuts = ARENA_ARRAY(&batch->arena, enum shortcut, form->count);
    struct buffer out = { 0 }, printed = { 0 };

    for (size_t i = 0; batch->rows && i < form->count; i++)
        shortcuts[i] = find_shortcut(form->columns[i], batch->columns[i].type);
    rows.is_binary = form->is_binary;
    /* The binary form of JSON is its text. */
    for (size_t i = 0; i < form->count; i++)
        rows.is_binary &= !batch->columns[i].verbatim || type_is_json(batch->columns[i].type);
    /* A guess, which spares most of the growing. */
    buffer_reserve(&out, batch->rows * form->count * 16);
    for (size_t row = 0; row < batch->rows; rows.ends[row++] = out.length) {
        if (rows.is_binary)
            add_binary_row(form, shortcuts, batch, row, &out);
        else
            add_line(form, batch, row, &out, &printed);
    }
    rows.bytes = arena_copy(&batch->arena, buffer_string(&out), out.length);
    buffer_free(&out);
    buffer_free(&printed);
    return rows;
}

void encode_number(const struct row_form *form, uint64_t number, struct buffer *out)
{
    if (form->is_binary) {
        add(out, sizeof number, 4);
        add(out, number, sizeof number);
    } else {
        buffer_printf(out, "\t%" PRIu64, number);
    }
}

void encode_last_bytes(const struct row_form *form, struct text bytes, struct buffer *out)
{
    if (form->is_binary) {
        add(out, bytes.length, 4);
        buffer_add(out, bytes);
    } else {
        buffer_add_string(out, "\t\\\\x");
        buffer_add_hex(out, bytes.bytes, bytes.length);
        buffer_add_char(out, '\n');
    }
}

struct text copy_header(const struct row_form *form)
{
    return form->is_binary ? TEXT("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0") : TEXT("");
}

struct text copy_trailer(const struct row_form *form)
{
    return form->is_binary ? TEXT("\377\377") : TEXT("");
}

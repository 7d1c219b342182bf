#include "server/mysql/binary.h"

#include <inttypes.h>

#include "base/memory.h"
#include "grammar/print.h"
#include "types/binary.h"
#include "types/calendar.h"

#define IS_UNSIGNED 0x8000

/* 0 for what is no integer. */
static size_t integer_bytes(enum wire_code code)
{
    static const uint8_t sizes[] = { [WIRE_TINY] = 1,  [WIRE_SHORT] = 2, [WIRE_YEAR] = 2,
                                     [WIRE_INT24] = 4, [WIRE_LONG] = 4,  [WIRE_LONGLONG] = 8 };

    return code < COUNT(sizes) ? sizes[code] : 0;
}

static void take_whole(struct unread *unread, size_t bytes, bool is_unsigned, struct buffer *sql)
{
    uint64_t bits = take_integer(unread, bytes), sign = UINT64_C(1) << (8 * bytes - 1);

    if (is_unsigned)
        buffer_printf(sql, "%" PRIu64, bits);
    else
        buffer_printf(sql, "%" PRId64, (int64_t)((bits ^ sign) - sign));
}

static void take_real(struct unread *unread, const struct type *type, struct buffer *sql)
{
    uint64_t bits = take_integer(unread, type->kind == TYPE_FLOAT ? 4 : 8);
    struct value value = { .valid = true };
    float narrow;

    memcpy(&narrow, &(uint32_t){ (uint32_t)bits }, sizeof narrow);
    memcpy(&value.real, &bits, sizeof value.real);
    if (type->kind == TYPE_FLOAT)
        value.real = narrow;
    buffer_add_string(sql, "CAST('");
    value_print(sql, type, &value);
    buffer_add_string(sql, type->kind == TYPE_FLOAT ? "' AS FLOAT)" : "' AS DOUBLE)");
}

/* It goes into the SQL without quotes, so it must be a number and nothing more. */
static bool take_decimal(struct unread *unread, struct buffer *sql, struct lade_error *err)
{
    struct text digits = take_text(unread);
    char *end;

    buffer_add(sql, digits);
    const char *added = buffer_string(sql) + sql->length - digits.length;

    strtod(added, &end);
    return (digits.length && end == added + digits.length &&
            strspn(added, "0123456789+-.eE") == digits.length) ||
           error_set(err, ERROR_REFUSED, "a DECIMAL parameter is no number");
}

/* Parts that are zero may be left off its end, and what is not there is taken as zero. */
static void take_moment(struct unread *unread, enum wire_code code, struct buffer *sql)
{
    struct unread parts = { .rest = take_text(unread) };
    uint64_t hours = 0;

    buffer_add_char(sql, '\'');
    if (code == WIRE_TIME) {
        buffer_add_string(sql, take_integer(&parts, 1) ? "-" : "");
        hours = 24 * take_integer(&parts, 4);
    } else {
        buffer_printf(sql, "%04" PRIu64, take_integer(&parts, 2));
        buffer_printf(sql, "-%02" PRIu64, take_integer(&parts, 1));
        buffer_printf(sql, "-%02" PRIu64, take_integer(&parts, 1));
    }
    if (code != WIRE_DATE) {
        buffer_printf(sql, "%s%02" PRIu64, code == WIRE_TIME ? "" : " ",
                      hours + take_integer(&parts, 1));
        buffer_printf(sql, ":%02" PRIu64, take_integer(&parts, 1));
        buffer_printf(sql, ":%02" PRIu64, take_integer(&parts, 1));
        if (get_integer(parts.rest))
            buffer_printf(sql, ".%06" PRIu64, take_integer(&parts, 4));
    }
    buffer_add_char(sql, '\'');
}

void print_text_parameter(struct buffer *sql, unsigned type, struct text text)
{
    bool is_blob = (type & 0xFF) >= WIRE_TINY_BLOB && (type & 0xFF) <= WIRE_BLOB;

    if (!is_blob || binary_is_plain_text(text)) {
        print_string(sql, text);
        return;
    }
    buffer_add_string(sql, "x'");
    buffer_add_hex(sql, text.bytes, text.length);
    buffer_add_char(sql, '\'');
}

bool take_parameter(struct unread *unread, unsigned type, struct buffer *sql,
                    struct lade_error *err)
{
    enum wire_code code = (enum wire_code)(type & 0xFF);

    if (code == WIRE_DECIMAL || code == WIRE_OLD_DECIMAL)
        return take_decimal(unread, sql, err);
    if (code == WIRE_NULL)
        buffer_add_string(sql, "NULL");
    else if (integer_bytes(code))
        take_whole(unread, integer_bytes(code), type & IS_UNSIGNED, sql);
    else if (code == WIRE_FLOAT || code == WIRE_DOUBLE)
        take_real(unread, type_of(code == WIRE_FLOAT ? TYPE_FLOAT : TYPE_DOUBLE), sql);
    else if (code == WIRE_DATE || code == WIRE_TIME || code == WIRE_DATETIME ||
             code == WIRE_TIMESTAMP)
        take_moment(unread, code, sql);
    else
        print_text_parameter(sql, type, take_text(unread));
    return true;
}

static void put_moment(struct buffer *out, struct civil civil, bool has_time)
{
    const int fields[] = { civil.month, civil.day, civil.hour, civil.minute, civil.second };

    put_integer(out, has_time ? 11 : 4, 1);
    put_integer(out, (uint64_t)civil.year, 2);
    for (size_t i = 0; i < (has_time ? COUNT(fields) : 2); i++)
        put_integer(out, (uint64_t)fields[i], 1);
    if (has_time)
        put_integer(out, (uint64_t)civil.micro, 4);
}

static void put_real(struct buffer *out, double real, bool is_narrow)
{
    union {
        float narrow;
        double wide;
        uint32_t narrow_bits;
        uint64_t wide_bits;
    } as = { .wide = real };

    if (is_narrow) {
        as.narrow = (float)real;
        put_integer(out, as.narrow_bits, sizeof as.narrow);
    } else {
        put_integer(out, as.wide_bits, sizeof as.wide);
    }
}

void put_as_text(struct buffer *out, const struct zone *zone, const struct type *type,
                 const struct value *value, struct buffer *scratch)
{
    if (type_is_binary(type)) {
        put_text(out, value->text);
        return;
    }
    scratch->length = 0;
    value_print_in(scratch, zone, type, value);
    put_text(out, buffer_text(scratch));
}

static void put_value(struct buffer *out, const struct zone *zone, const struct type *type,
                      const struct value *value, struct buffer *scratch)
{
    enum wire_code code = wire_code_of(type);

    if (integer_bytes(code)) {
        put_integer(out, (uint64_t)value->integer, integer_bytes(code));
    } else if (code == WIRE_FLOAT || code == WIRE_DOUBLE) {
        put_real(out, value->real, code == WIRE_FLOAT);
    } else if (code == WIRE_DATE) {
        put_moment(out, civil_of_date(value->integer), false);
    } else if (code == WIRE_DATETIME) {
        put_moment(out, civil_of_datetime(value->integer), true);
    } else {
        put_as_text(out, zone, type, value, scratch);
    }
}

/* A zero byte, a bit for each NULL after two that are unused, and then the other values. */
void put_binary_row(struct buffer *out, const struct zone *zone, const struct batch *batch,
                    size_t row, struct buffer *scratch)
{
    size_t bitmap = out->length + 1;

    put_integer(out, 0, 1 + (batch->column_count + 9) / 8);
    for (size_t i = 0; i < batch->column_count; i++) {
        struct value value = column_get(&batch->columns[i], row);

        if (value.valid)
            put_value(out, zone, batch->columns[i].type, &value, scratch);
        else
            ((uint8_t *)out->bytes)[bitmap + (i + 2) / 8] |= (uint8_t)(1 << (i + 2) % 8);
    }
}

/*
 * A value in binary form is taken directly if lade's type plainly holds it. Any other is printed as
 * the server would have, and goes the way of text, which rounds, refuses or keeps it verbatim.
 */
#include "targets/postgres/decode.h"

#include <inttypes.h>

#include "targets/postgres/text_forms.h"
#include "types/calendar.h"
#include "types/convert.h"
#include "types/number.h"

/* So many digits, and the three zeros that may fill up their last group, fit in an int128. */
#define MOST_DIRECT_DIGITS 35
#define NUMERIC_HEAD_BYTES 8

enum {
    NUMERIC_PLUS = 0,
    NUMERIC_MINUS = 0x4000,
    NUMERIC_NAN = 0xC000,
    NUMERIC_INFINITY = 0xD000,
};

/* Groups of four digits. The first is multiplied by 10000 to the power of `weight`. */
struct numeric {
    int count, weight, sign, scale;
    const char *groups;
};

bool decoder_for_scan(const struct scan_request *request, const struct pg_columns *columns,
                      struct arena *arena, struct decoder *out, struct lade_error *err)
{
    const struct table_def *table = request->table;

    *out = (struct decoder){ .origin = arena_printf(arena, "\"%s\"", table->name),
                             .columns =
                                 ARENA_ARRAY(arena, struct decoded_column, request->column_count),
                             .count = request->column_count,
                             .takes_verbatim = request->takes_verbatim };
    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *wanted = &table->columns.items[request->columns[i]];
        const struct pg_column *column;

        if (!find_column(columns, table, request->columns[i], &column, err))
            return false;
        out->columns[i] = (struct decoded_column){ { column->name, wanted->type },
                                                   array_delimiter(column),
                                                   .keeps_spelling = keeps_spelling(column) };
        if (wanted->as_stored)
            out->columns[i].keeps_spelling = column->base == PG_JSON || column->base == PG_NUMERIC;
    }
    return true;
}

static bool is_decoded_directly(Oid real, const struct type *type)
{
    switch (real) {
    case PG_BOOL:
        return type->kind == TYPE_BOOLEAN;
    case PG_INT2:
        return type->kind == TYPE_SMALLINT;
    case PG_INT4:
        return type->kind == TYPE_INT;
    case PG_INT8:
        return type->kind == TYPE_BIGINT;
    case PG_FLOAT4:
        return type->kind == TYPE_FLOAT;
    case PG_FLOAT8:
        return type->kind == TYPE_DOUBLE;
    case PG_NUMERIC:
        return type->kind == TYPE_DECIMAL || type->kind == TYPE_NUMBER;
    case PG_DATE:
        return type->kind == TYPE_DATE;
    case PG_TIMESTAMP:
    case PG_TIMESTAMPTZ:
        return type_has_time(type);
    case PG_BYTEA:
        return type_is_binary(type);
    default:
        return false;
    }
}

/*
 * A cast to text is not always what a type prints, but concat() is. IS NULL would also hold for a
 * composite value whose members are all NULL.
 */
const char *decoder_choose_form(struct decoded_column *column, Oid real, const char *name,
                                struct arena *arena)
{
    const bool is_text = real == PG_TEXT || real == PG_VARCHAR || real == PG_BPCHAR;

    column->form = is_decoded_directly(real, column->field.type) ? real : PG_OTHER;
    if (is_text && type_is_string(column->field.type))
        column->form = PG_TEXT;
    if (column->form != PG_OTHER || is_text || real == PG_JSON)
        return name;
    return arena_printf(
        arena, "CASE pg_catalog.num_nulls(%s) WHEN 0 THEN pg_catalog.concat(%s) END", name, name);
}

inline bool take_field(struct text *row, struct text *out)
{
    if (row->length < 4)
        return false;
    const int64_t length = read_integer(row->bytes, 4);
    const size_t end = 4 + (size_t)MAX(length, 0);

    if (end > row->length)
        return false;
    *out = (struct text){ length < 0 ? NULL : row->bytes + 4, end - 4 };
    *row = text_slice(*row, end, row->length);
    return true;
}

static inline struct numeric numeric_of(const char *bytes)
{
    return (struct numeric){ .count = (uint16_t)read_integer(bytes, 2),
                             .weight = (int)read_integer(bytes + 2, 2),
                             .sign = (uint16_t)read_integer(bytes + 4, 2),
                             .scale = (uint16_t)read_integer(bytes + 6, 2),
                             .groups = bytes + NUMERIC_HEAD_BYTES };
}

/* Zeros at either end are not sent. */
static inline int group_at(const struct numeric *numeric, int index)
{
    if (index < 0 || index >= numeric->count)
        return 0;
    return (int)read_integer(numeric->groups + 2 * index, 2);
}

static inline bool has_its_size(enum pg_type form, struct text field)
{
    switch (form) {
    case PG_BOOL:
        return field.length == 1;
    case PG_INT2:
        return field.length == 2;
    case PG_INT4:
    case PG_FLOAT4:
    case PG_DATE:
        return field.length == 4;
    case PG_INT8:
    case PG_FLOAT8:
    case PG_TIMESTAMP:
        return field.length == 8;
    case PG_NUMERIC:
        return field.length >= NUMERIC_HEAD_BYTES &&
               field.length == NUMERIC_HEAD_BYTES + 2 * (size_t)numeric_of(field.bytes).count;
    default:
        return true;
    }
}

/* In units of `scale` digits after the point. */
static inline bool take_digits(const struct numeric *numeric, int scale, int128 *out)
{
    const int groups = numeric->weight + 1 + (scale + 3) / 4, padding = -scale & 3;
    const int last = group_at(numeric, groups - 1);
    int128 digits = 0;

    if (numeric->sign > NUMERIC_MINUS || numeric->scale > scale || numeric->count > MAX(groups, 0))
        return false;
    if (4 * MAX(numeric->weight + 1, 0) + scale > MOST_DIRECT_DIGITS)
        return false;
    for (int i = 0; i < groups - 1; i++)
        digits = 10000 * digits + group_at(numeric, i);
    digits = digits * powers_of_ten[4 - padding] + last / (int)powers_of_ten[padding];
    *out = numeric->sign == NUMERIC_MINUS ? -digits : digits;
    return true;
}

static inline bool take_numeric(const char *bytes, struct column *column, size_t row)
{
    const struct numeric numeric = numeric_of(bytes);
    const struct type *type = column->type;

    if (type->kind == TYPE_DECIMAL)
        return take_digits(&numeric, type->scale, &column->wides[row]) &&
               has_at_most_digits(column->wides[row], type->precision);
    column->numbers[row].exponent = -numeric.scale;
    return take_digits(&numeric, numeric.scale, &column->numbers[row].digits);
}

static inline bool take_timestamp(int64_t micros, struct column *column, size_t row)
{
    const int scale = column->type->scale;

    if (__builtin_add_overflow(micros, EPOCH_DAYS * MICROS_PER_DAY, &column->integers[row]))
        return false;
    return datetime_in_range(column->integers[row]) &&
           (scale == MAX_DATETIME_SCALE ||
            micros % (int64_t)powers_of_ten[MAX_DATETIME_SCALE - scale] == 0);
}

static inline double float_of(const char *bytes)
{
    const int32_t bits = (int32_t)read_integer(bytes, 4);
    float real;

    memcpy(&real, &bits, sizeof real);
    return real;
}

/* False if it has to go the way of text. */
static inline bool take_directly(enum pg_type form, struct text field, struct column *column,
                                 size_t row)
{
    switch (form) {
    case PG_BOOL:
    case PG_INT2:
    case PG_INT4:
    case PG_INT8:
    case PG_FLOAT8: /* by its bits */
        column->integers[row] = read_integer(field.bytes, field.length);
        return true;
    case PG_FLOAT4:
        column->reals[row] = float_of(field.bytes);
        return true;
    case PG_NUMERIC:
        return take_numeric(field.bytes, column, row);
    case PG_DATE:
        column->integers[row] = read_integer(field.bytes, 4) + EPOCH_DAYS;
        return column->integers[row] >= FIRST_DAY && column->integers[row] <= LAST_DAY;
    case PG_TIMESTAMP:
        return take_timestamp(read_integer(field.bytes, 8), column, row);
    case PG_TEXT:
        column->texts[row] = field;
        return true;
    default:
        return false;
    }
}

static void print_numeric(struct buffer *out, struct numeric numeric)
{
    if (numeric.sign > NUMERIC_MINUS) {
        buffer_add_string(out, numeric.sign == NUMERIC_NAN        ? "NaN"
                               : numeric.sign == NUMERIC_INFINITY ? "Infinity"
                                                                  : "-Infinity");
        return;
    }
    buffer_printf(out, "%s%d", numeric.sign == NUMERIC_MINUS ? "-" : "",
                  numeric.weight < 0 ? 0 : group_at(&numeric, 0));
    for (int i = 1; i <= numeric.weight; i++)
        buffer_printf(out, "%04d", group_at(&numeric, i));
    buffer_add_string(out, numeric.scale ? "." : "");
    for (int i = 0; 4 * i < numeric.scale; i++)
        buffer_printf(out, "%04d", group_at(&numeric, numeric.weight + 1 + i));
    out->length -= (size_t)(-numeric.scale & 3);
}

static void print_time_of_day(struct buffer *out, int64_t micros)
{
    const int seconds = (int)(micros / MICROS_PER_SECOND);

    buffer_printf(out, " %02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if (micros % MICROS_PER_SECOND == 0)
        return;
    buffer_printf(out, ".%06" PRId64, micros % MICROS_PER_SECOND);
    while (out->bytes[out->length - 1] == '0')
        out->length--;
}

/* Its year may be far outside lade's, so the day is found in a year with the same calendar. */
static void print_far_time(struct buffer *out, enum pg_type form, int64_t time)
{
    const int64_t most = form == PG_DATE ? INT32_MAX : INT64_MAX;

    if (time == most || time == -most - 1) {
        buffer_add_string(out, time < 0 ? "-infinity" : "infinity");
        return;
    }
    const int64_t days =
        form == PG_DATE ? time : time / MICROS_PER_DAY - (time % MICROS_PER_DAY < 0);
    const struct civil near = civil_of_date(days % DAYS_PER_CYCLE + EPOCH_DAYS);
    const int64_t year = near.year + days / DAYS_PER_CYCLE * 400;

    buffer_printf(out, "%04" PRId64 "-%02d-%02d", year > 0 ? year : 1 - year, near.month, near.day);
    if (form != PG_DATE)
        print_time_of_day(out, time - days * MICROS_PER_DAY);
    buffer_add_string(out, form == PG_TIMESTAMPTZ ? "+00" : "");
    buffer_add_string(out, year > 0 ? "" : " BC");
}

static struct text text_of_field(enum pg_type form, struct text field, struct arena *arena)
{
    struct buffer text = { 0 };

    if (form == PG_OTHER)
        return field;
    if (form == PG_NUMERIC)
        print_numeric(&text, numeric_of(field.bytes));
    else
        print_far_time(&text, form, read_integer(field.bytes, field.length));
    return buffer_finish(&text, arena);
}

static bool refuse_value(const struct decoder *self, const struct field *field, struct text text,
                         struct arena *arena, struct lade_error *err)
{
    error_set(err, ERROR_DATA, "column \"%s\" of %s holds \"%s\", which lade cannot hold as %s",
              field->name, self->origin, text_preview(text).string, type_name(arena, field->type));
    return error_hint(err, "Read it through a view that casts the column to text.");
}

static bool loses_spelling(const struct type *type, const struct value *value, struct text text)
{
    if (type->kind == TYPE_ARRAY)
        return type_of_item(type, 0)->kind != TYPE_DECIMAL;
    if (type_is_json(type))
        return value->text.length != text.length;
    const char *point = memchr(text.bytes, '.', text.length);

    return type->kind == TYPE_NUMBER && point &&
           -value->number.exponent != text.bytes + text.length - point - 1;
}

static bool take_as_text(const struct decoder *self, size_t index, struct text text,
                         struct arena *arena, struct column *column, size_t row,
                         struct lade_error *err)
{
    const struct decoded_column *decoded = &self->columns[index];
    const struct cast_context context = { .arena = arena };
    const struct native_value read =
        read_server_text(NULL, column->type, decoded->delimiter, &context, text);

    column_set(column, row, &read.value);
    if (!read.fault) {
        if (self->takes_verbatim && decoded->keeps_spelling &&
            loses_spelling(column->type, &read.value, text))
            column_set_verbatim(arena, column, row, text);
        return true;
    }
    if (!self->takes_verbatim)
        return refuse_value(self, &decoded->field, text, arena, err);
    column_mark(arena, column, row, read.fault == FAULT_ROUNDED ? FAULT_ROUNDED : FAULT_RANGE);
    column_set_verbatim(arena, column, row, text);
    return true;
}

/* `form` is mostly a constant, so that each common one gets a loop of its own. */
__attribute__((always_inline)) static inline bool decode_as(enum pg_type form,
                                                            const struct decoder *self,
                                                            struct batch *batch, size_t index,
                                                            struct lade_error *err)
{
    struct column *column = &batch->columns[index];
    struct text *rows = batch->encoded, field;

    for (size_t row = 0; row < batch->rows; row++) {
        if (!take_field(&rows[row], &field) || (field.bytes && !has_its_size(form, field)))
            return error_set(err, ERROR_IO, "PostgreSQL has sent a malformed row of %s",
                             self->origin);
        if (!field.bytes)
            column_set(column, row, &(struct value){ 0 });
        else if (take_directly(form, field, column, row))
            column->valid[row] = true;
        else if (!take_as_text(self, index,
                               text_of_field(self->columns[index].form, field, &batch->arena),
                               &batch->arena, column, row, err))
            return false;
    }
    return true;
}

static bool decode_column(const struct decoder *self, struct batch *batch, size_t index,
                          struct lade_error *err)
{
    switch (self->columns[index].form) {
    case PG_INT4:
        return decode_as(PG_INT4, self, batch, index, err);
    case PG_INT8:
    case PG_FLOAT8:
        return decode_as(PG_INT8, self, batch, index, err);
    case PG_NUMERIC:
        return decode_as(PG_NUMERIC, self, batch, index, err);
    case PG_DATE:
        return decode_as(PG_DATE, self, batch, index, err);
    case PG_TIMESTAMP:
    case PG_TIMESTAMPTZ:
        return decode_as(PG_TIMESTAMP, self, batch, index, err);
    case PG_TEXT:
    case PG_BYTEA:
        return decode_as(PG_TEXT, self, batch, index, err);
    default:
        return decode_as(self->columns[index].form, self, batch, index, err);
    }
}

bool decode_rows(const struct decoder *self, struct batch *batch, struct lade_error *err)
{
    batch->column_count = self->count;
    batch->columns = ARENA_ARRAY(&batch->arena, struct column, self->count);
    for (size_t i = 0; i < self->count; i++) {
        batch->columns[i] = column_new(&batch->arena, self->columns[i].field.type, batch->rows);
        if (!decode_column(self, batch, i, err))
            return false;
    }
    return true;
}

/* With so few digits that it cannot overflow. */
static inline bool take_short_integer(struct text text, const struct type *type, int64_t *out)
{
    const bool is_negative = take_sign(&text);
    int64_t magnitude = 0;

    if (!text.length || text.length > 18)
        return false;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.bytes[i]))
            return false;
        magnitude = 10 * magnitude + (text.bytes[i] - '0');
    }
    *out = is_negative ? -magnitude : magnitude;
    return magnitude <= largest_integer(type);
}

/* The commonest values need no general parser. False for the others. */
static inline bool take_printed_directly(struct text text, struct column *column, size_t row)
{
    switch (column->type->kind) {
    case TYPE_BOOLEAN:
        column->integers[row] = text_equal(text, TEXT("t"));
        return column->integers[row] || text_equal(text, TEXT("f"));
    case TYPE_SMALLINT:
    case TYPE_INT:
    case TYPE_BIGINT:
        return take_short_integer(text, column->type, &column->integers[row]);
    case TYPE_STRING:
        column->texts[row] = text;
        return true;
    default:
        return false;
    }
}

bool decode_printed(const struct decoder *self, size_t index, const struct text *texts,
                    size_t count, struct arena *arena, struct column *out, struct lade_error *err)
{
    *out = column_new(arena, self->columns[index].field.type, count);
    for (size_t row = 0; row < count; row++) {
        if (!texts[row].bytes)
            column_set(out, row, &(struct value){ 0 });
        else if (take_printed_directly(texts[row], out, row))
            out->valid[row] = true;
        else if (!take_as_text(self, index, texts[row], arena, out, row, err))
            return false;
    }
    return true;
}

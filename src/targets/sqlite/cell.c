#include "targets/sqlite/cell.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "targets/sql/merge_rules.h"
#include "types/calendar.h"
#include "types/cast.h"
#include "types/number.h"
#include "types/write.h"

enum storage storage_of_type(const struct type *type)
{
    if (type->kind <= TYPE_BIGINT)
        return STORE_INTEGER;
    if (type_is_real(type))
        return STORE_REAL;
    if (type->kind == TYPE_DECIMAL && type->precision <= DBL_DIG)
        return STORE_SHORT_DECIMAL;
    if (type_is_binary(type))
        return STORE_BLOB;
    return type_layout(type) == LAYOUT_TEXT ? STORE_TEXT : STORE_PRINTED;
}

const char *storage_declaration(enum storage storage)
{
    if (storage == STORE_INTEGER)
        return "INTEGER";
    if (storage == STORE_BLOB)
        return "BLOB";
    return storage == STORE_REAL || storage == STORE_SHORT_DECIMAL ? "REAL" : "TEXT";
}

static struct cell integer_cell(int64_t integer)
{
    return (struct cell){ .integer = integer, .kind = CELL_INTEGER };
}

static struct cell text_cell(struct text text, enum cell_kind kind)
{
    /* To SQLite, text at the address NULL is NULL. */
    return (struct cell){ .bytes = text.length ? text.bytes : "", (int)text.length, kind };
}

/* SQLite would make NaN a NULL. It drops the sign of zero, so equal keys have equal bits. */
static struct cell real_cell(double real)
{
    if (isnan(real))
        return text_cell(TEXT("NaN"), CELL_TEXT);
    return (struct cell){ .real = real == 0 ? 0 : real, .kind = CELL_REAL };
}

/* Ten to the scale of a short decimal. It and the decimal's units are exact as doubles. */
static double units_in_one(const struct type *type)
{
    return (double)(int64_t)powers_of_ten[type->scale];
}

static bool number_to_int64(struct number number, int64_t *out)
{
    int128 whole;

    if (number_to_decimal(number, MAX_DECIMAL_DIGITS, 0, &whole) != FAULT_NONE)
        return false;
    *out = (int64_t)whole;
    return *out == whole;
}

static bool number_survives(struct number number)
{
    int64_t integer;

    if (number_to_int64(number, &integer))
        return true;

    double real = number_to_real(number);

    return isfinite(real) && number_compare(number_of_real(real), number) == 0;
}

static struct cell number_cell(struct number number)
{
    int64_t integer;

    return number_to_int64(number, &integer) ? integer_cell(integer)
                                             : real_cell(number_to_real(number));
}

/* A number survives only in the spelling that it will be read back in. */
static bool text_survives(struct text text)
{
    struct buffer printed = { 0 };
    struct number number;
    enum fault fault = number_parse(text, &number);

    if (fault != FAULT_NONE)
        return fault == FAULT_SYNTAX;
    if (!number_survives(number))
        return false;

    struct cell cell = number_cell(number);

    if (cell.kind == CELL_INTEGER)
        number_print(&printed, number);
    else
        value_print(&printed, type_of(TYPE_DOUBLE),
                    &(struct value){ .real = cell.real, .valid = true });

    bool same = text_equal(buffer_text(&printed), text);

    buffer_free(&printed);
    return same;
}

bool survives_affinity(const struct type *type, const struct value *value)
{
    if (type->kind == TYPE_DECIMAL)
        return number_survives((struct number){ value->wide, -type->scale });
    return text_survives(value->text);
}

static struct cell printed_cell(struct arena *arena, const struct type *type,
                                const struct value *value)
{
    struct buffer printed = { 0 };

    value_print_in(&printed, zone_utc(), type, value);
    return text_cell(buffer_finish(&printed, arena), CELL_TEXT);
}

struct cell cell_of_value(struct arena *arena, enum storage storage, const struct type *type,
                          const struct value *value)
{
    struct number number;

    if (!value->valid)
        return (struct cell){ .kind = CELL_NULL };
    switch (storage) {
    case STORE_INTEGER:
        return integer_cell(value->integer);
    case STORE_REAL:
        return real_cell(value->real);
    case STORE_SHORT_DECIMAL:
        return real_cell((double)(int64_t)value->wide / units_in_one(type));
    case STORE_LONG_DECIMAL:
        return number_cell((struct number){ value->wide, -type->scale });
    case STORE_NUMERIC_TEXT:
        if (number_parse(value->text, &number) == FAULT_NONE)
            return number_cell(number);
        return text_cell(value->text, CELL_TEXT);
    case STORE_TEXT:
        return text_cell(value->text, CELL_TEXT);
    case STORE_BLOB:
        return text_cell(value->text, CELL_BLOB);
    case STORE_BARE_DATETIME:
        return printed_cell(arena, type_datetime(type->scale), value);
    case STORE_BRIEF_DATETIME:
        return printed_cell(
            arena, type_datetime(value->integer % MICROS_PER_SECOND ? type->scale : 0), value);
    case STORE_PRINTED:
        break;
    }
    return printed_cell(arena, type, value);
}

/* The most bytes that a writer of types/write.h makes of the type, or 0 if it has none. */
static size_t written_width(const struct type *type)
{
    if (type->kind == TYPE_DATE)
        return sizeof "2000-01-01" - 1;
    if (type->kind == TYPE_DATETIME)
        return sizeof "2000-01-01 00:00:00." - 1 + (size_t)type->scale;
    if (type_is_instant(type))
        return sizeof "2000-01-01 00:00:00.+00:00" - 1 + (size_t)type->scale;
    return type->kind == TYPE_DECIMAL || type->kind == TYPE_LARGEINT ? WRITE_ROOM : 0;
}

static void write_cells(struct arena *arena, const struct column *column, struct cell *cells,
                        size_t stride)
{
    const struct type *type = column->type;
    char *out = arena_alloc(arena, column->rows * written_width(type) + WRITE_ROOM);

    for (size_t row = 0; row < column->rows; row++) {
        const char *start = out;

        if (type->kind == TYPE_DATE)
            out = write_date(out, column->integers[row]);
        else if (type->kind == TYPE_DATETIME)
            out = write_datetime(out, column->integers[row], type->scale);
        else if (type_is_instant(type))
            out = write_instant(out, column->integers[row], type->scale, zone_utc());
        else if (type->kind == TYPE_DECIMAL)
            out = write_decimal(out, column->wides[row], type->scale);
        else
            out = write_integer(out, column->wides[row]);
        cells[row * stride] = (struct cell){ .bytes = start, (int)(out - start), CELL_TEXT };
    }
}

/* Fills every `stride`th cell. */
static void cells_of_column(struct arena *arena, enum storage storage, const struct column *column,
                            struct cell *cells, size_t stride)
{
    size_t rows = column->rows;

    if (storage == STORE_INTEGER) {
        for (size_t row = 0; row < rows; row++)
            cells[row * stride] = integer_cell(column->integers[row]);
    } else if (storage == STORE_TEXT) {
        for (size_t row = 0; row < rows; row++)
            cells[row * stride] = text_cell(column->texts[row], CELL_TEXT);
    } else if (storage == STORE_REAL) {
        for (size_t row = 0; row < rows; row++)
            cells[row * stride] = real_cell(column->reals[row]);
    } else if (storage == STORE_SHORT_DECIMAL) {
        double one = units_in_one(column->type);

        for (size_t row = 0; row < rows; row++)
            cells[row * stride] = real_cell((double)(int64_t)column->wides[row] / one);
    } else if (storage == STORE_PRINTED && written_width(column->type)) {
        write_cells(arena, column, cells, stride);
    } else {
        for (size_t row = 0; row < rows; row++) {
            struct value value = column_get(column, row);

            cells[row * stride] = cell_of_value(arena, storage, column->type, &value);
        }
    }
    for (const bool *null = column->valid, *end = null + rows;
         null < end && (null = memchr(null, 0, (size_t)(end - null))); null++)
        cells[(size_t)(null - column->valid) * stride] = (struct cell){ .kind = CELL_NULL };
}

void cells_of_rows(struct arena *arena, const enum storage *storages, const struct column *columns,
                   size_t width, size_t first, size_t count, struct cell *cells)
{
    for (size_t i = 0; i < width; i++) {
        struct column part = column_slice(&columns[i], first, count);

        cells_of_column(arena, storages[i], &part, cells + i, width);
    }
}

void cell_bind(sqlite3_stmt *statement, int parameter, const struct cell *cell)
{
    switch (cell->kind) {
    case CELL_NULL:
        sqlite3_bind_null(statement, parameter);
        break;
    case CELL_INTEGER:
        sqlite3_bind_int64(statement, parameter, cell->integer);
        break;
    case CELL_REAL:
        sqlite3_bind_double(statement, parameter, cell->real);
        break;
    case CELL_TEXT:
        sqlite3_bind_text(statement, parameter, cell->bytes, cell->length, SQLITE_STATIC);
        break;
    case CELL_BLOB:
        sqlite3_bind_blob(statement, parameter, cell->bytes, cell->length, SQLITE_STATIC);
        break;
    }
}

static bool parse_exactly(struct arena *arena, struct text text, const struct type *type,
                          struct value *out)
{
    struct cast_context context = { arena, zone_utc() };

    return value_parse(&context, text, type, out) == FAULT_NONE && out->valid;
}

/* Whether the type takes whatever is stored, byte for byte. */
static bool takes_any_bytes(const struct type *type)
{
    return type_is_string(type) || type_is_binary(type);
}

static bool value_of_text(struct arena *arena, struct text text, const struct type *type,
                          struct value *out)
{
    if (takes_any_bytes(type)) {
        *out = (struct value){ .text = arena_text(arena, text), .valid = true };
        return true;
    }
    if (type_is_real(type) && text_equal(text, TEXT("NaN"))) {
        *out = (struct value){ .real = NAN, .valid = true };
        return true;
    }
    /* Parsing a DATE would drop a time of day without a word. */
    if (type->kind == TYPE_DATE && text.length > written_width(type) &&
        !(parse_exactly(arena, text, type_datetime(MAX_DATETIME_SCALE), out) &&
          out->integer % MICROS_PER_DAY == 0))
        return false;
    if (type_is_json(type) || type_is_nested(type))
        text = arena_text(arena, text);
    return parse_exactly(arena, text, type, out);
}

static bool value_of_integer(struct arena *arena, int64_t integer, const struct type *type,
                             struct value *out)
{
    char digits[WRITE_ROOM];

    *out = (struct value){ .integer = integer, .valid = true };
    if (type->kind <= TYPE_BIGINT)
        return integer_fits(type, integer);

    struct text text = { digits, (size_t)(write_integer(digits, integer) - digits) };

    return !type_is_temporal(type) && value_of_text(arena, text, type, out);
}

static bool decimal_of_real(struct arena *arena, double real, const struct type *type,
                            struct value *out)
{
    char digits[WRITE_ROOM];

    if (!isfinite(real))
        return false;
    if (type->precision <= DBL_DIG) {
        double units = rint(real * units_in_one(type));

        if (fabs(units) < (double)(int64_t)powers_of_ten[type->precision] &&
            units / units_in_one(type) == real) {
            out->wide = (int64_t)units;
            return true;
        }
    }
    if (number_to_decimal(number_of_real(real), type->precision, type->scale, &out->wide) ==
        FAULT_NONE)
        return true;
    /* Arithmetic in SQLite leaves noise past the digits that it shows. */
    snprintf(digits, sizeof digits, "%.*g", DBL_DIG, real);
    return parse_exactly(arena, text_of(digits), type, out);
}

static bool value_of_real(struct arena *arena, double real, const struct type *type,
                          struct value *out)
{
    struct buffer printed = { 0 };

    *out = (struct value){ .real = real, .valid = true };
    if (type->kind == TYPE_FLOAT) {
        out->real = (float)real;
        return isfinite(out->real) || !isfinite(real);
    }
    if (type->kind == TYPE_DECIMAL)
        return decimal_of_real(arena, real, type, out);
    if (type->kind == TYPE_NUMBER && isfinite(real)) {
        out->number = number_of_real(real);
        return true;
    }
    if (!takes_any_bytes(type))
        return type->kind == TYPE_DOUBLE;
    value_print(&printed, type_of(TYPE_DOUBLE), out);
    out->text = buffer_finish(&printed, arena);
    return true;
}

struct text stored_bytes(sqlite3_value *stored)
{
    const char *bytes = sqlite3_value_type(stored) == SQLITE_TEXT
                            ? (const void *)sqlite3_value_text(stored)
                            : sqlite3_value_blob(stored);

    return (struct text){ bytes ? bytes : "", (size_t)sqlite3_value_bytes(stored) };
}

bool value_of_stored(struct arena *arena, sqlite3_value *stored, const struct type *type,
                     struct value *out)
{
    int kind = sqlite3_value_type(stored);

    if (kind == SQLITE_NULL) {
        *out = (struct value){ 0 };
        return true;
    }
    if (kind == SQLITE_INTEGER)
        return value_of_integer(arena, sqlite3_value_int64(stored), type, out);
    if (kind == SQLITE_FLOAT)
        return value_of_real(arena, sqlite3_value_double(stored), type, out);
    return (kind == SQLITE_TEXT || takes_any_bytes(type)) &&
           value_of_text(arena, stored_bytes(stored), type, out);
}

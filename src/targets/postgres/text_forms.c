#include "targets/postgres/text_forms.h"

#include "targets/postgres/array_text.h"
#include "targets/postgres/postgres.h"
#include "targets/postgres/rounding.h"
#include "types/calendar.h"
#include "types/number.h"

/* The calendar repeats after so many years, and days. */
#define CYCLE_YEARS 400
#define CYCLE_DAYS 146097
#define LONGEST_YEAR 7

static bool is_infinity(struct text text)
{
    take_sign(&text);
    return text_is(text, "infinity");
}

/* Moves a time by whole cycles of the calendar. False if it leaves lade's years. */
static bool move_by_cycles(const struct type *type, long cycles, struct value *time)
{
    int64_t units_per_day = type->kind == TYPE_DATE ? 1 : MICROS_PER_DAY;

    if (labs(cycles) > 10000 / CYCLE_YEARS)
        return false;
    time->integer += cycles * CYCLE_DAYS * units_per_day;
    return datetime_in_range(time->integer * (MICROS_PER_DAY / units_per_day));
}

/*
 * A time before Christ or after 9999 is read in a year with the same calendar. lade holds some: 1
 * BC is its year 0000, and an instant's year in UTC may be another.
 */
static void read_far_time(const struct pg_column *column, const struct type *type,
                          const struct cast_context *context, struct text text,
                          struct native_value *out)
{
    bool is_bc = text_ends_with(text, TEXT(" BC"));
    size_t digits = text_count_digits(text, 0);

    if (digits < (is_bc ? 4 : 5) || digits > LONGEST_YEAR)
        return;
    if (digits == text.length || text.bytes[digits] != '-')
        return;

    long written = strtol(text.bytes, NULL, 10), year = is_bc ? 1 - written : written;
    long near_year = 2000 + year % CYCLE_YEARS;
    struct text rest = text_slice(text, digits, text.length - (is_bc ? strlen(" BC") : 0));
    const char *near = arena_printf(context->arena, "%ld%.*s", near_year, TEXT_ARG(rest));
    struct value time;
    enum fault fault = value_parse(context, text_of(near), type, &time);

    if (!written || fault > FAULT_ROUNDED)
        return;
    if (move_by_cycles(type, (year - near_year) / CYCLE_YEARS, &time))
        *out = (struct native_value){ time, .fault = fault };
    else if (column)
        *out = (struct native_value){ .fault = fault, .is_verbatim = true };
}

static void read_numeric(const struct pg_column *column, const struct type *type, struct text text,
                         struct native_value *out)
{
    struct number unused;
    bool is_unlimited = column->modifier < 0;

    if (text_is(text, "nan") || (is_unlimited && is_infinity(text))) {
        *out = (struct native_value){ .is_verbatim = true };
    } else if (type->kind == TYPE_NUMBER && number_parse(text, &unused) != FAULT_SYNTAX) {
        out->is_verbatim = true;
        out->fault = numeric_rounds_text(column, text) ? FAULT_ROUNDED : FAULT_NONE;
    }
}

static struct native_value read_scalar(const struct pg_column *column, const struct type *type,
                                       const struct cast_context *context, struct text text)
{
    struct native_value out = { .is_verbatim = false };

    out.fault = value_parse(context, text, type, &out.value);
    if (!out.fault)
        return out;
    text = text_trim(text);
    if (type->kind == TYPE_BOOLEAN && (text_is(text, "t") || text_is(text, "f")))
        return (struct native_value){ .value = { .integer = text_is(text, "t"), .valid = true } };
    if (column && type_is_temporal(type) && is_infinity(text))
        return (struct native_value){ .is_verbatim = true };
    if (type_is_temporal(type))
        read_far_time(column, type, context, text, &out);
    else if (column && column->base == PG_NUMERIC)
        read_numeric(column, type, text, &out);
    return out;
}

static struct native_value read_array(const struct pg_column *column, const struct type *type,
                                      const struct cast_context *context, struct array_text *array)
{
    struct native_value out = { .is_verbatim = !array->is_plain };
    const struct type *element_type = type_of_item(type, 0);
    struct value *elements = array->elements.items;

    for (size_t i = 0; i < array->elements.count; i++) {
        struct text text = elements[i].text;
        struct native_value element = { .is_verbatim = false };

        if (elements[i].valid)
            element = read_scalar(column, element_type, context, text);
        if (column && !element.fault && !element.is_verbatim &&
            server_rounds(column, element_type, &element.value, text))
            element.fault = FAULT_ROUNDED;
        elements[i] = element.value;
        out.fault = fault_graver(out.fault, element.fault);
        out.is_verbatim |= element.is_verbatim;
    }
    if (!out.is_verbatim)
        out.value = (struct value){ .list = { elements, array->elements.count }, .valid = true };
    else if (!column || out.fault > FAULT_ROUNDED)
        out = (struct native_value){ .fault = FAULT_SYNTAX };
    return out;
}

struct native_value read_server_text(const struct pg_column *column, const struct type *type,
                                     char delimiter, const struct cast_context *context,
                                     struct text text)
{
    struct array_text array = { 0 };

    if (type->kind == TYPE_ARRAY && !type_is_nested(type_of_item(type, 0)) &&
        array_text_read(text, delimiter, context->arena, &array))
        return read_array(column, type, context, &array);
    return read_scalar(column, type, context, text);
}

bool postgres_read_native_text(const struct column_def *column, const struct cast_context *context,
                               struct text text, struct native_value *out)
{
    const struct pg_column *real = column->native ? column->native->details : NULL;
    struct value plain;

    *out = read_server_text(real, column->type, array_delimiter(real), context, text);
    if (out->is_verbatim || !out->value.valid)
        return out->is_verbatim;
    /* Text in lade's form failed by its file's spelling, and must not be read without that. */
    value_parse(context, text, column->type, &plain);
    return !plain.valid;
}

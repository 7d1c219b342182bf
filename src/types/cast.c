/* From one type to another, a value at a time. */
#include <math.h>

#include "base/budget.h"
#include "types/binary.h"
#include "types/calendar.h"
#include "types/convert.h"
#include "types/exact.h"
#include "types/json/json.h"

#define IPV4_IN_IPV6 (INT64_C(0xFFFF) << 32)

static bool is_quantity(const struct type *type)
{
    return type_is_temporal(type) || (type_is_numeric(type) && type->kind != TYPE_BOOLEAN);
}

bool cast_exists(const struct type *from, const struct type *to)
{
    if (from->kind == TYPE_NULL || to->kind == TYPE_NULL)
        return from->kind == TYPE_NULL;
    if (type_layout(from) == LAYOUT_TEXT || type_layout(to) == LAYOUT_TEXT ||
        (type_is_numeric(from) && type_is_numeric(to)) || (is_quantity(from) && is_quantity(to)) ||
        (from->kind == TYPE_IPV4 && to->kind == TYPE_IPV6))
        return true;
    if (from->kind != to->kind || from->members.count != to->members.count)
        return false;
    for (size_t i = 0; i < from->members.count; i++)
        if (!cast_exists(from->members.items[i].type, to->members.items[i].type))
            return false;
    return true;
}

/* 20240309, or 20240309070501.000000 */
static struct number compact_form(const struct type *type, int64_t temporal)
{
    bool is_date = type->kind == TYPE_DATE;
    struct civil civil = is_date ? civil_of_date(temporal) : civil_of_datetime(temporal);
    int128 date = civil.year * 10000 + civil.month * 100 + civil.day;
    int time = civil.hour * 10000 + civil.minute * 100 + civil.second;

    if (is_date)
        return (struct number){ date, 0 };
    return (struct number){ (date * 1000000 + time) * 1000000 + civil.micro, -MAX_DATETIME_SCALE };
}

/* Of a numeric value. A LARGEINT may give 39 digits. */
static struct number number_of(const struct type *type, const struct value *value)
{
    switch (type->kind) {
    case TYPE_LARGEINT:
        return (struct number){ value->wide, 0 };
    case TYPE_DECIMAL:
        return (struct number){ value->wide, -type->scale };
    case TYPE_NUMBER:
        return value->number;
    case TYPE_FLOAT:
        return number_of_float((float)value->real);
    case TYPE_DOUBLE:
        return number_of_real(value->real);
    default:
        return (struct number){ value->integer, 0 };
    }
}

static enum fault store_real(double real, const struct type *to, struct value *out)
{
    out->real = to->kind == TYPE_FLOAT ? (float)real : real;
    return isfinite(out->real) ? FAULT_NONE : FAULT_RANGE;
}

static enum fault number_to_temporal(const struct zone *zone, struct number number,
                                     const struct type *to, struct value *out)
{
    struct buffer text = { 0 };

    number_print(&text, number);
    enum fault fault = parse_temporal(zone, NULL, buffer_text(&text), to, out);

    buffer_free(&text);
    return fault;
}

static enum fault store_number(struct number number, const struct type *to, struct value *out)
{
    switch (to->kind) {
    case TYPE_BOOLEAN:
        out->integer = number.digits != 0;
        return FAULT_NONE;
    case TYPE_DECIMAL:
        return number_to_decimal(number, to->precision, to->scale, &out->wide);
    case TYPE_NUMBER:
        return exact_to_number(exact_of(number), NUMBER_SCALE, ROUND_HALF_AWAY, &out->number);
    case TYPE_FLOAT:
        return store_real(number_to_float(number), to, out);
    case TYPE_DOUBLE:
        return store_real(number_to_real(number), to, out);
    default: {
        int128 integer = 0;
        enum fault fault = number_to_integer(number, &integer);

        return fault_graver(fault, store_integer(integer, to, out));
    }
    }
}

/* Not through the shortest decimal, which would change the last digits of 2^62. */
static enum fault real_to_integer(double real, const struct type *to, struct value *out)
{
    if (real >= ldexp(1, 127) || real < -ldexp(1, 127))
        return FAULT_RANGE;
    return fault_graver(trunc(real) == real ? FAULT_NONE : FAULT_ROUNDED,
                        store_integer((int128)real, to, out));
}

/* By the wall clock, unless both types are instants. */
static enum fault cast_temporal(const struct zone *zone, const struct type *from,
                                struct value value, const struct type *to, struct value *out)
{
    if (type_is_instant(from) && type_is_instant(to))
        return store_datetime(value.integer, to, out);
    if (type_is_instant(from) && zone)
        value.integer = zone_to_wall(zone, value.integer);
    if (!type_is_temporal(to))
        return store_number(compact_form(from, value.integer), to, out);
    return store_wall_time(zone, value.integer * (from->kind == TYPE_DATE ? MICROS_PER_DAY : 1), to,
                           out);
}

static enum fault cast_scalar(const struct zone *zone, const struct type *from,
                              const struct value *value, const struct type *to, struct value *out)
{
    if (to->kind == TYPE_IPV6) {
        out->wide = IPV4_IN_IPV6 | value->integer;
        return FAULT_NONE;
    }
    if (type_is_temporal(from))
        return cast_temporal(zone, from, *value, to, out);
    if (type_is_real(from) && !isfinite(value->real)) {
        out->real = value->real;
        return type_is_real(to) ? FAULT_NONE : FAULT_RANGE;
    }
    if (type_is_real(from) && type_is_real(to))
        return store_real(value->real, to, out);
    if (type_is_real(from) && type_is_integer(to))
        return real_to_integer(value->real, to, out);
    if (type_is_temporal(to))
        return number_to_temporal(zone, number_of(from, value), to, out);
    return store_number(number_of(from, value), to, out);
}

static struct text text_of_bytes(struct arena *arena, const struct type *type, struct text bytes)
{
    struct buffer hex = { 0 };

    if (type->text_form != TEXT_FORM_HEX)
        return binary_to_text(bytes, arena);
    binary_print(&hex, bytes);
    return buffer_finish(&hex, arena);
}

static bool has_foreign_form(const struct type *type)
{
    for (size_t i = 0; i < type->members.count; i++)
        if (has_foreign_form(type->members.items[i].type))
            return true;
    return type->text_form == TEXT_FORM_FOREIGN;
}

const struct type *type_with_bytes_as_text(struct arena *arena, const struct type *type)
{
    if (type_is_binary(type) && type->text_form == TEXT_FORM_FOREIGN)
        return type_of(TYPE_STRING);
    if (!type_is_nested(type))
        return type;
    struct type *copy = arena_copy(arena, type, sizeof *type);

    copy->members.items =
        arena_copy(arena, type->members.items, type->members.count * sizeof(struct field));
    for (size_t i = 0; i < type->members.count; i++)
        copy->members.items[i].type = type_with_bytes_as_text(arena, type->members.items[i].type);
    return copy;
}

static enum fault cast_to_text(const struct cast_context *context, const struct type *from,
                               const struct value *value, const struct type *to, struct value *out)
{
    const struct zone *zone = context->zone;
    struct value shown = *value;
    struct buffer text = { 0 };

    if (!budget_allows(value_size(from, value)))
        return FAULT_TOO_LARGE;
    /* Printing a list would replace the bad bytes of its strings. */
    if (!value_is_utf8(from, value))
        return FAULT_SYNTAX;
    if (from->text_form == TEXT_FORM_WALL) {
        value_cast(context, from, value, type_datetime(from->scale), &shown);
        from = type_datetime(from->scale);
    } else if (has_foreign_form(from)) {
        const struct type *textual = type_with_bytes_as_text(context->arena, from);

        value_cast(context, from, value, textual, &shown);
        from = textual;
        zone = NULL;
    }
    (type_is_json(to) ? value_print_json_in : value_print_in)(&text, zone, from, &shown);
    out->text = buffer_finish(&text, context->arena);
    return settle(out, FAULT_NONE);
}

static enum fault cast_list(const struct cast_context *context, const struct type *from,
                            struct list list, const struct type *to, struct value *out)
{
    if (!budget_allows(list.count * sizeof *out))
        return FAULT_TOO_LARGE;
    struct value *items = arena_alloc(context->arena, list.count * sizeof *items);
    enum fault fault = FAULT_NONE;

    for (size_t i = 0; i < list.count; i++) {
        if (!budget_step(sizeof *items))
            return FAULT_TOO_LARGE;
        fault = fault_graver(fault, value_cast(context, type_of_item(from, i), &list.items[i],
                                               type_of_item(to, i), &items[i]));
    }
    *out = (struct value){ .list = { items, list.count }, .valid = true };
    return fault;
}

static enum fault cast_json(const struct cast_context *context, struct text json,
                            const struct type *to, struct value *out)
{
    if (json_kind_of(json) == JSON_STRING)
        return value_parse(context, json_unquote(context->arena, json), to, out);
    return parse_bare_word(context, json, to, out);
}

enum fault value_cast(const struct cast_context *context, const struct type *from,
                      const struct value *value, const struct type *to, struct value *out)
{
    /* The caller may pass one value as both. */
    const struct value given = *value;

    *out = (struct value){ 0 };
    if (!given.valid)
        return FAULT_NONE;
    if (type_is_string(from))
        return value_parse(context, given.text, to, out);
    if (type_equal(from, to) || (type_is_json(from) && type_is_json(to)) ||
        (type_is_binary(from) && type_is_binary(to))) {
        *out = given;
        return FAULT_NONE;
    }
    if (type_is_json(from))
        return cast_json(context, given.text, to, out);
    if (type_is_binary(from))
        return value_parse(context, text_of_bytes(context->arena, from, given.text), to, out);
    if (type_layout(to) == LAYOUT_TEXT)
        return cast_to_text(context, from, &given, to, out);
    if (type_is_nested(from))
        return cast_list(context, from, given.list, to, out);
    return settle(out, cast_scalar(context->zone, from, &given, to, out));
}

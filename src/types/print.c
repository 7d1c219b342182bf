/* Values as Doris prints them, and as JSON. */
#include <arpa/inet.h>
#include <math.h>

#include "types/binary.h"
#include "types/number.h"
#include "types/write.h"

static void print_address(struct buffer *out, int family, uint128 bits)
{
    char string[INET6_ADDRSTRLEN];
    uint8_t bytes[16] = { 0 };

    for (int i = family == AF_INET ? 3 : 15; i >= 0; i--, bits >>= 8)
        bytes[i] = (uint8_t)bits;
    buffer_add_string(out, inet_ntop(family, bytes, string, sizeof string));
}

static char *write_fixed(char *out, const struct zone *zone, const struct type *type,
                         const struct value *value)
{
    switch (type->kind) {
    case TYPE_LARGEINT:
        return write_integer(out, value->wide);
    case TYPE_DECIMAL:
        return write_decimal(out, value->wide, type->scale);
    case TYPE_DATE:
        return write_date(out, value->integer);
    case TYPE_DATETIME:
        return write_datetime(out, value->integer, type->scale);
    case TYPE_TIMESTAMPTZ:
        return write_instant(out, value->integer, type->scale, zone);
    default:
        return write_integer(out, value->integer);
    }
}

static void print_list(struct buffer *out, const struct zone *zone, const struct type *type,
                       struct list list, bool as_json);

/* JSON has no number for NaN and the infinities, so there they are strings. */
static bool is_bare(const struct type *type, const struct value *value, bool as_json)
{
    if (type_is_real(type))
        return !as_json || isfinite(value->real);
    return type_is_numeric(type) || type_is_json(type);
}

static void print_item(struct buffer *out, const struct zone *zone, const struct type *type,
                       const struct value *value, bool as_json)
{
    if (!value->valid) {
        buffer_add(out, TEXT("null"));
    } else if (type_is_nested(type)) {
        print_list(out, zone, type, value->list, as_json);
    } else if (type_is_string(type)) {
        buffer_add_json(out, value->text);
    } else if (as_json && type->kind == TYPE_BOOLEAN) {
        buffer_add_string(out, value->integer ? "true" : "false");
    } else if (type_is_binary(type)) {
        buffer_add(out, TEXT("\"\\")); /* which escapes the backslash that follows */
        binary_print(out, value->text);
        buffer_add_char(out, '"');
    } else if (is_bare(type, value, as_json)) {
        value_print_in(out, zone, type, value);
    } else {
        buffer_add_char(out, '"');
        value_print_in(out, zone, type, value);
        buffer_add_char(out, '"');
    }
}

static void print_json_key(struct buffer *out, const struct zone *zone, const struct type *type,
                           const struct value *key)
{
    struct buffer text = { 0 };

    value_print_in(&text, zone, type, key);
    buffer_add_json(out, buffer_text(&text));
    buffer_free(&text);
}

static void print_list(struct buffer *out, const struct zone *zone, const struct type *type,
                       struct list list, bool as_json)
{
    buffer_add_char(out, type->kind == TYPE_ARRAY ? '[' : '{');
    for (size_t i = 0; i < list.count; i++) {
        bool follows_key = type->kind == TYPE_MAP && i % 2;

        if (i)
            buffer_add_string(out, follows_key ? ":" : as_json ? "," : ", ");
        if (type->kind == TYPE_STRUCT) {
            buffer_add_json(out, text_of(type->members.items[i].name));
            buffer_add_char(out, ':');
        }
        if (as_json && type->kind == TYPE_MAP && !follows_key)
            print_json_key(out, zone, type_of_item(type, i), &list.items[i]);
        else
            print_item(out, zone, type_of_item(type, i), &list.items[i], as_json);
    }
    buffer_add_char(out, type->kind == TYPE_ARRAY ? ']' : '}');
}

void value_print_in(struct buffer *out, const struct zone *zone, const struct type *type,
                    const struct value *value)
{
    if (!value->valid) {
        buffer_add(out, TEXT("NULL"));
    } else if (type_is_binary(type)) {
        binary_print(out, value->text);
    } else if (type_layout(type) == LAYOUT_TEXT) {
        buffer_add(out, value->text);
    } else if (type_is_nested(type)) {
        print_list(out, zone, type, value->list, false);
    } else if (type_is_real(type)) {
        real_print(out, value->real, type->kind == TYPE_FLOAT);
    } else if (type->kind == TYPE_NUMBER) {
        number_print_padded(out, value->number, type->scale);
    } else if (type->kind == TYPE_IPV4) {
        print_address(out, AF_INET, (uint128)value->integer);
    } else if (type->kind == TYPE_IPV6) {
        print_address(out, AF_INET6, (uint128)value->wide);
    } else {
        char *start = buffer_reserve(out, WRITE_ROOM);

        out->length += (size_t)(write_fixed(start, zone, type, value) - start);
    }
}

void value_print_json_in(struct buffer *out, const struct zone *zone, const struct type *type,
                         const struct value *value)
{
    print_item(out, zone, type, value, true);
}

void value_print(struct buffer *out, const struct type *type, const struct value *value)
{
    value_print_in(out, NULL, type, value);
}

void value_print_json(struct buffer *out, const struct type *type, const struct value *value)
{
    value_print_json_in(out, NULL, type, value);
}

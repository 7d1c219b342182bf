#include "types/value.h"

#include "base/budget.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "types/number.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

const char *fault_describe(enum fault fault)
{
    static const char *const descriptions[] = {
        [FAULT_NONE] = "is in order",
        [FAULT_ROUNDED] = "loses digits",
        [FAULT_SYNTAX] = "does not convert",
        [FAULT_RANGE] = "is out of range",
        [FAULT_ZERO_DIVISOR] = "is divided by zero",
        [FAULT_INVALID_ARGUMENT] = "is not a valid argument",
        [FAULT_TOO_LARGE] = "is larger than the limit of 64 MiB for a computed value",
        [FAULT_MATCH_LIMIT] = "is past the match limit of a regular expression",
    };

    return descriptions[fault];
}

static int compare_lists(const struct type *type, struct list a, struct list b)
{
    for (size_t i = 0; i < MIN(a.count, b.count); i++) {
        int order = value_compare(type_of_item(type, i), &a.items[i], &b.items[i]);

        if (order)
            return order;
    }
    return ORDER(a.count, b.count);
}

int value_compare(const struct type *type, const struct value *a, const struct value *b)
{
    if (!a->valid || !b->valid)
        return a->valid - b->valid;
    switch (type_layout(type)) {
    case LAYOUT_INTEGER:
        return ORDER(a->integer, b->integer);
    case LAYOUT_WIDE:
        return type->kind == TYPE_IPV6 ? ORDER((uint128)a->wide, (uint128)b->wide)
                                       : ORDER(a->wide, b->wide);
    case LAYOUT_NUMBER:
        return number_compare(a->number, b->number);
    case LAYOUT_REAL:
        return real_compare(a->real, b->real);
    case LAYOUT_TEXT:
        return text_compare(a->text, b->text);
    default:
        return compare_lists(type, a->list, b->list);
    }
}

size_t value_size(const struct type *type, const struct value *value)
{
    enum layout layout = value->valid ? type_layout(type) : LAYOUT_INTEGER;

    if (layout != LAYOUT_LIST)
        return layout == LAYOUT_TEXT ? value->text.length : 0;
    size_t size = value->list.count * sizeof *value;

    if (!budget_step(value->list.count))
        return size;
    for (size_t i = 0; i < value->list.count; i++)
        size += value_size(type_of_item(type, i), &value->list.items[i]);
    return size;
}

struct value value_copy(const struct type *type, const struct value *value, struct arena *arena)
{
    if (!value->valid)
        return (struct value){ 0 };
    struct value copy = *value;

    if (type_layout(type) == LAYOUT_TEXT) {
        copy.text = arena_text(arena, value->text);
    } else if (type_is_nested(type)) {
        struct value *items = arena_alloc(arena, value->list.count * sizeof *items);

        for (size_t i = 0; i < value->list.count; i++)
            items[i] = value_copy(type_of_item(type, i), &value->list.items[i], arena);
        copy.list.items = items;
    }
    return copy;
}

bool value_is_utf8(const struct type *type, const struct value *value)
{
    if (!value->valid)
        return true;
    if (type_is_string(type))
        return utf8_is_valid(value->text);
    for (size_t i = 0; type_is_nested(type) && i < value->list.count; i++)
        if (!value_is_utf8(type_of_item(type, i), &value->list.items[i]))
            return false;
    return true;
}

bool value_fits_length(const struct type *type, const struct value *value, size_t max_string_bytes)
{
    if (!value->valid)
        return true;
    if (type_is_string(type) || type_is_binary(type))
        return value->text.length <= (type->length ? type->length : max_string_bytes);
    for (size_t i = 0; type_is_nested(type) && i < value->list.count; i++)
        if (!value_fits_length(type_of_item(type, i), &value->list.items[i], max_string_bytes))
            return false;
    return true;
}

/* ARRAY, MAP and STRUCT values. */
#include "expr/function.h"
#include "expr/typing.h"
#include "types/json/json.h"
#include "types/json/scan.h"

enum { KEY, VALUE };

static enum fault gather(struct row *row, struct value *out)
{
    size_t size = row->count * sizeof *out;

    /* The items are shared with the arguments, but whatever reads them pays for each. */
    for (size_t i = 0; i < row->count && size <= MAX_COMPUTED_BYTES; i++)
        size += value_size(row_type(row, i), &row->args[i]);
    row->shared_bytes += size;
    if (size > MAX_COMPUTED_BYTES || !budget_allows(row->shared_bytes))
        return FAULT_TOO_LARGE;
    out->list.items = arena_copy(row->arena, row->args, row->count * sizeof *row->args);
    out->list.count = row->count;
    return FAULT_NONE;
}

static bool bind_array(struct call *call)
{
    const struct type *element =
        unify(call->binder, call->node->args, 0, 1, branch_type, call->at, call->err);

    if (element)
        call->node->type = type_array(call->binder->arena, element);
    return element != NULL;
}

static bool bind_map(struct call *call)
{
    const struct type *members[2];

    if (!call_has_pairs(call))
        return false;
    for (size_t i = KEY; i <= VALUE; i++) {
        members[i] = unify(call->binder, call->node->args, i, 2, branch_type, call->at, call->err);
        if (!members[i])
            return false;
    }
    call->node->type = map_type(call->binder->arena, members[KEY], members[VALUE]);
    return true;
}

static size_t find_member(const struct type *type, struct text name)
{
    for (size_t i = 0; i < type->members.count; i++)
        if (text_is(name, type->members.items[i].name))
            return i;
    return NOT_FOUND;
}

static bool bind_struct(struct call *call)
{
    struct arena *arena = call->binder->arena;
    struct type *type = ARENA_NEW(arena, struct type);

    type->kind = TYPE_STRUCT;
    for (size_t i = 0; i < call->count; i++)
        *LIST_PUSH(arena, &type->members) =
            (struct field){ arena_printf(arena, "col%zu", i + 1), call->args[i]->type };
    call->node->type = type;
    return true;
}

static bool bind_named_struct(struct call *call)
{
    struct arena *arena = call->binder->arena;
    struct type *type = ARENA_NEW(arena, struct type);

    if (!call_has_pairs(call))
        return false;
    type->kind = TYPE_STRUCT;
    for (size_t i = 0; i < call->count; i += 2) {
        const struct value *name = call_constant(call, i);

        if (!name || !type_is_string(call->args[i]->type))
            return call_refuse_argument(call, i, "a constant name");
        if (find_member(type, name->text) != NOT_FOUND)
            return error_at(call->err, call->at, "member \"%s\" is named twice",
                            text_preview(name->text).string);
        *LIST_PUSH(arena, &type->members) =
            (struct field){ arena_text(arena, name->text).bytes, call->args[i + 1]->type };
        call->args[i / 2] = call->args[i + 1];
    }
    call->node->args.count /= 2;
    call->node->type = type;
    return true;
}

/* Where argument 1 is among every `step`th item of argument 0, or NOT_FOUND. */
static size_t find_item(const struct row *row, size_t step)
{
    struct list list = row->args[0].list;

    for (size_t i = 0; i < list.count; i += step)
        if (value_compare(row_type(row, 1), &list.items[i], &row->args[1]) == 0)
            return i;
    return NOT_FOUND;
}

/* Casts the elements or keys of argument 0, and argument 1, to the type in which they compare. */
static bool bind_search(struct call *call)
{
    struct arena *arena = call->binder->arena;
    const struct type *list = call->args[0]->type;
    const struct type *key =
        expr_comparison_type(arena, type_of_item(list, KEY), call->args[1]->type);

    if (!key)
        return call_refuse_argument(call, 1, type_name(arena, type_of_item(list, KEY)));
    call_convert(call, 1, key);
    call_convert(call, 0,
                 list->kind == TYPE_MAP ? map_type(arena, key, type_of_item(list, VALUE))
                                        : type_array(arena, key));
    return true;
}

static enum fault contains(struct row *row, struct value *out)
{
    if (!row->args[0].valid)
        return give_null(out);
    out->integer = find_item(row, row_type(row, 0)->members.count) != NOT_FOUND;
    return FAULT_NONE;
}

static enum fault item_at(struct row *row, struct value *out)
{
    struct list list = row->args[0].list;
    int64_t place = row->args[1].integer, count = (int64_t)list.count;

    if (place == 0 || place > count || place < -count)
        return give_null(out);
    *out = list.items[place < 0 ? count + place : place - 1];
    return FAULT_NONE;
}

static enum fault value_of_key(struct row *row, struct value *out)
{
    size_t key = find_item(row, 2);

    if (key == NOT_FOUND)
        return give_null(out);
    *out = row->args[0].list.items[key + 1];
    return FAULT_NONE;
}

static enum fault json_member(struct row *row, struct value *out)
{
    if (json_kind_of(row->args[0].text) != JSON_OBJECT)
        return give_null(out);

    struct json_cursor cursor = { .json = row->args[0].text };
    struct json_member member;

    while (json_next_member(&cursor, &member))
        if (text_equal(json_unescape(row->scratch, member.key), row->args[1].text))
            return json_kind_of(member.json) == JSON_NULL ? give_null(out)
                                                          : give_copy(row, member.json, out);
    return give_null(out);
}

static bool bind_struct_element(struct call *call)
{
    const struct type *type = call->args[0]->type;

    if (type->kind != TYPE_STRUCT)
        return call_refuse_argument(call, 0, "a STRUCT");
    if (type_is_integer(call->args[1]->type))
        call_convert(call, 1, type_of(TYPE_BIGINT));

    const struct value *which = call_constant(call, 1);
    bool by_name = type_is_string(call->args[1]->type);

    if (!which || !(by_name || type_is_integer(call->args[1]->type)))
        return call_refuse_argument(call, 1, "a constant name or position");

    size_t index = by_name ? find_member(type, which->text) : (size_t)which->integer - 1;

    if (index >= type->members.count)
        return error_at(call->err, call->at, "%s has no such member",
                        type_name(call->binder->arena, type));
    call->args[1] = expr_constant(call->binder, type_of(TYPE_BIGINT),
                                  &(struct value){ .integer = (int64_t)index + 1, .valid = true });
    call->node->type = type_of_item(type, index);
    return true;
}

/* Text, such as a source field, is read as a MAP if the key is text, and else as an ARRAY. */
static bool bind_element_at(struct call *call)
{
    struct arena *arena = call->binder->arena;
    const struct type *string = type_of(TYPE_STRING), *type = call->args[0]->type;
    bool by_name = type_is_string(call->args[1]->type);

    if (type_is_json(type) && by_name) {
        call->node->type = type;
        call_use_row(call, json_member);
        return true;
    }
    if (type->kind == TYPE_NULL || type_layout(type) == LAYOUT_TEXT) {
        type = by_name ? map_type(arena, string, string) : type_array(arena, string);
        call_convert(call, 0, type);
    }
    if (type->kind == TYPE_STRUCT)
        return bind_struct_element(call);
    if (!type_is_nested(type))
        return call_refuse_argument(call, 0, "an ARRAY, a MAP, a STRUCT or JSON");
    call->node->type = type_of_item(type, VALUE);
    if (type->kind == TYPE_MAP) {
        call_use_row(call, value_of_key);
        return bind_search(call);
    }
    if (!numeric_type(call->args[1]->type))
        return call_refuse_argument(call, 1, "an integer");
    call_convert(call, 1, type_of(TYPE_BIGINT));
    return true;
}

static enum fault size(struct row *row, struct value *out)
{
    out->integer = (int64_t)(row->args[0].list.count / row_type(row, 0)->members.count);
    return FAULT_NONE;
}

static bool bind_size(struct call *call)
{
    const char *name = call->args[0]->type->kind == TYPE_MAP ? "map_size" : "array_size";

    return call_other(call, name, call->args[0], NULL, &call->result);
}

static enum fault array_join(struct row *row, struct value *out)
{
    struct list list = row->args[0].list;
    struct text separator = TEXT("");

    for (size_t i = 0; i < list.count; i++) {
        if (!list.items[i].valid && row->count < 3)
            continue;
        if (!row_add(row, separator) ||
            !row_add(row, list.items[i].valid ? list.items[i].text : row->args[2].text))
            return FAULT_TOO_LARGE;
        separator = row->args[1].text;
    }
    return give_buffer(row, out);
}

static bool bind_array_join(struct call *call)
{
    call_convert(call, 0, type_array(call->binder->arena, type_of(TYPE_STRING)));
    return true;
}

static enum fault map_side(struct row *row, struct value *out)
{
    size_t count = row->args[0].list.count / 2;

    if (!budget_allows(count * sizeof *out))
        return FAULT_TOO_LARGE;

    struct value *items = ARENA_ARRAY(row->arena, struct value, count);

    for (size_t i = 0; i < count; i++)
        items[i] = row->args[0].list.items[2 * i + (size_t)row->variant];
    out->list = (struct list){ items, count };
    return FAULT_NONE;
}

static bool bind_map_side(struct call *call)
{
    size_t side = (size_t)call->node->function->variant;

    call->node->type = type_array(call->binder->arena, type_of_item(call->args[0]->type, side));
    return true;
}

static const struct function functions[] = {
    { "array", "[any item...]", VARIES, "An ARRAY, also written [a, b]. It keeps NULL.",
      "array(1, NULL)", "[1, null]", bind_array, gather, .sees_null = true },
    { "map", "[any key_or_value...]", VARIES,
      "A MAP of keys and values in turn, also written {k: v}.", "map('a', 1)", "{\"a\":1}",
      bind_map, gather, .sees_null = true },
    { "struct", "any value...", VARIES, "A STRUCT whose members are col1, col2 and so on.",
      "struct(1, 'x')", "{\"col1\":1, \"col2\":\"x\"}", bind_struct, gather, .sees_null = true },
    { "named_struct", "any name_or_value...", VARIES, "A STRUCT of names and values in turn.",
      "named_struct('f', 1)", "{\"f\":1}", bind_named_struct, gather, .sees_null = true },
    { "element_at", "any x, any i", VARIES,
      "x[i]: an array's item, from 1 or from -1 at the end, or the value of a key in a MAP or JSON "
      "object. NULL if there is none.",
      "element_at([5, 6], -1)", "6", bind_element_at, .row = item_at },
    { "struct_element", "any s, any member", VARIES, "A STRUCT's member, by name or position.",
      "struct_element(named_struct('f', 1), 'f')", "1", bind_struct_element, .row = item_at },
    { "array_size", "array a", TYPE_BIGINT, "The number of items.", "array_size([5, 6])", "2",
      .row = size },
    { "map_size", "map m", TYPE_BIGINT, "The number of keys.", "map_size({'a': 1})", "1",
      .row = size },
    { "size cardinality", "any x", TYPE_BIGINT, "array_size() or map_size().", "size([5, 6])", "2",
      .bind = bind_size },
    { "array_contains", "array a, any x", TYPE_BOOLEAN, "Whether an item is x, which may be NULL.",
      "array_contains([5, 6], 5)", "1", bind_search, contains, .sees_null = true },
    { "map_contains_key", "map m, any key", TYPE_BOOLEAN, "Whether it has the key.",
      "map_contains_key({'a': 1}, 'b')", "0", bind_search, contains, .sees_null = true },
    { "array_join", "array a, text separator, [text null]", TYPE_STRING,
      "Joins the items. NULL is left out, unless a text is given for it.",
      "array_join([5, 6], '-')", "5-6", bind_array_join, .row = array_join },
    { "map_keys", "map m", VARIES, "An array of the keys.", "map_keys({'a': 1})", "[\"a\"]",
      bind_map_side, map_side, .variant = KEY },
    { "map_values", "map m", VARIES, "An array of the values.", "map_values({'a': 1})", "[1]",
      bind_map_side, map_side, .variant = VALUE },
};

const struct family nested_family = { "Arrays, maps and structs", functions, COUNT(functions) };

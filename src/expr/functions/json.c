/* Reading and building JSON. */
#include "types/json/json.h"

#include "expr/function.h"

bool compile_path(struct arena *arena, struct text text, const void **out, struct lade_error *err)
{
    const struct json_path *path;

    if (!json_path_parse(arena, text, &path, err))
        return false;
    *out = path;
    return true;
}

/* The first argument as compact JSON, for this row only. */
static bool read_document(struct row *row, struct text *out)
{
    *out = row->args[0].text;
    return type_is_json(row_type(row, 0)) || json_compact(row->scratch, *out, out);
}

static enum fault extract_text(struct row *row, struct value *out)
{
    struct text document, found;

    if (!read_document(row, &document))
        return FAULT_SYNTAX;
    if (!json_find(row->scratch, document, row->compiled[1], &found) ||
        json_kind_of(found) == JSON_NULL)
        return give_null(out);
    return give_copy(row, json_unquote(row->scratch, found), out);
}

/* An integer is read as a number first, as JSON may spell it 1e3. */
static bool bind_extract_as(struct call *call)
{
    const struct type *result = call->node->type;

    call_compute_then_convert(call, type_of(TYPE_STRING),
                              type_is_integer(result) ? type_of(TYPE_NUMBER) : result);
    call->result = node_convert(call->binder, call->result, result);
    return true;
}

static enum fault extract(struct row *row, struct value *out)
{
    struct text document, found;
    bool is_list = row->count > 2;

    if (!read_document(row, &document))
        return FAULT_SYNTAX;
    for (size_t i = 1; i < row->count; i++) {
        if (!json_find(row->scratch, document, row->compiled[i], &found))
            continue;
        if (is_list)
            buffer_add_char(row->buffer, row->buffer->length ? ',' : '[');
        if (!row_add(row, found))
            return FAULT_TOO_LARGE;
    }
    if (!row->buffer->length)
        return give_null(out);
    if (is_list)
        buffer_add_char(row->buffer, ']');
    return give_buffer(row, out);
}

static enum fault unquote(struct row *row, struct value *out)
{
    struct text text = row->args[0].text, document;

    if (text.length < 2 || text.bytes[0] != '"' || text.bytes[text.length - 1] != '"') {
        out->text = text;
        return FAULT_NONE;
    }
    if (!read_document(row, &document))
        return FAULT_SYNTAX;
    return give_copy(row, json_unquote(row->scratch, document), out);
}

static enum fault is_valid(struct row *row, struct value *out)
{
    struct text document;

    out->integer = read_document(row, &document);
    return FAULT_NONE;
}

/* The variant is the fault of invalid JSON. */
static enum fault parse(struct row *row, struct value *out)
{
    struct text document;

    return read_document(row, &document) ? give_copy(row, document, out) : (enum fault)row->variant;
}

static void add_json(struct buffer *out, const struct type *type, const struct value *value)
{
    if (!value->valid)
        buffer_add_string(out, "null");
    else if (type->kind == TYPE_BOOLEAN)
        buffer_add_string(out, value->integer ? "true" : "false");
    else if (type_is_string(type))
        buffer_add_json(out, value->text);
    else
        value_print(out, type, value);
}

static enum fault build(struct row *row, struct value *out)
{
    bool is_object = row->variant == JSON_OBJECT;

    buffer_add_char(row->buffer, is_object ? '{' : '[');
    for (size_t i = 0; i < row->count; i++) {
        if (is_object && i % 2 == 0 && !row->args[i].valid)
            return FAULT_INVALID_ARGUMENT;
        if (i)
            buffer_add_char(row->buffer, is_object && i % 2 ? ':' : ',');
        add_json(row->buffer, row_type(row, i), &row->args[i]);
        if (!row_may_take(row, row->buffer->length))
            return FAULT_TOO_LARGE;
    }
    buffer_add_char(row->buffer, is_object ? '}' : ']');

    /* A member may have been as deep as JSON can be. */
    struct text built = buffer_text(row->buffer);

    return json_compact(row->scratch, built, &built) ? give_copy(row, built, out) : FAULT_RANGE;
}

static bool bind_build(struct call *call)
{
    bool is_object = call->node->function->variant == JSON_OBJECT;

    if (is_object && !call_has_pairs(call))
        return false;
    for (size_t i = 0; i < call->count; i++) {
        const struct type *type = call->args[i]->type;
        bool is_key = is_object && i % 2 == 0;

        if (!is_key && type_is_nested(type))
            call_convert(call, i, type_of(TYPE_JSON));
        else if (is_key || !(type_is_numeric(type) || type_is_json(type)))
            call_convert(call, i, type_of(TYPE_STRING));
    }
    return true;
}

static const struct function functions[] = {
    { "get_json_string json_extract_string jsonb_extract_string", "json j, path p", TYPE_STRING,
      "What the path leads to, a string without its quotes. NULL if that is absent or null.",
      "get_json_string('{\"a\": \"x\"}', '$.a')", "x", .row = extract_text },
    { "get_json_int json_extract_int jsonb_extract_int", "json j, path p", TYPE_INT,
      "The same as an INT.", "get_json_int('{\"a\": [4]}', '$.a[0]')", "4", bind_extract_as,
      .row = extract_text },
    { "get_json_bigint json_extract_bigint jsonb_extract_bigint", "json j, path p", TYPE_BIGINT,
      "The same as a BIGINT.", "get_json_bigint('[9007199254740993]', '$[0]')", "9007199254740993",
      bind_extract_as, .row = extract_text },
    { "get_json_double json_extract_double jsonb_extract_double", "json j, path p", TYPE_DOUBLE,
      "The same as a DOUBLE.", "get_json_double('{\"a.b\": 1.5}', '$.\"a.b\"')", "1.5",
      bind_extract_as, .row = extract_text },
    { "json_extract_bool jsonb_extract_bool", "json j, path p", TYPE_BOOLEAN,
      "The same as a BOOLEAN.", "json_extract_bool('[true]', '$[0]')", "1", bind_extract_as,
      .row = extract_text },
    { "json_extract jsonb_extract", "json j, path p...", TYPE_JSON,
      "What the path leads to, as JSON; for several paths, an array of what they find.",
      "json_extract('{\"a\": \"x\"}', '$.a')", "\"x\"", .row = extract },
    { "json_unquote", "json s", TYPE_STRING, "A JSON string's content; other text as it is.",
      "json_unquote('\"x\"')", "x", .row = unquote },
    { "json_valid", "json s", TYPE_BOOLEAN, "Whether s is JSON.", "json_valid('{')", "0",
      .row = is_valid },
    { "json_parse jsonb_parse", "json s", TYPE_JSON,
      "s as JSON. If it is not, a load filters the row and a query fails.", "json_parse('[1, 2]')",
      "[1,2]", .row = parse, .variant = FAULT_INVALID_ARGUMENT },
    { "json_parse_error_to_null jsonb_parse_error_to_null", "json s", TYPE_JSON,
      "s as JSON, or NULL.", "json_parse_error_to_null('{')", "NULL", .row = parse,
      .variant = FAULT_SYNTAX },
    { "json_object", "[any key_or_value...]", TYPE_JSON,
      "An object of keys and values in turn. A NULL value is null.", "json_object('a', 1)",
      "{\"a\":1}", bind_build, build, .variant = JSON_OBJECT, .sees_null = true },
    { "json_array", "[any value...]", TYPE_JSON, "An array. NULL is null.", "json_array('a', 1)",
      "[\"a\",1]", bind_build, build, .variant = JSON_ARRAY, .sees_null = true },
};

const struct family json_family = { "JSON", functions, COUNT(functions) };

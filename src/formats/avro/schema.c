#include "formats/avro/schema.h"

#include <math.h>
#include <search.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/names.h"
#include "formats/arrow/protocol.h"
#include "types/json/scan.h"
#include "types/type.h"

#define MOST_TYPES 200000
#define MOST_FIELDS 20000
#define LONGEST_NAME 1000

static const struct {
    const char *name, *format;
} kinds[] = {
    [AVRO_NULL] = { "null", "n" },      [AVRO_BOOLEAN] = { "boolean", "b" },
    [AVRO_INT] = { "int", "i" },        [AVRO_LONG] = { "long", "l" },
    [AVRO_FLOAT] = { "float", "f" },    [AVRO_DOUBLE] = { "double", "g" },
    [AVRO_BYTES] = { "bytes", "z" },    [AVRO_STRING] = { "string", "u" },
    [AVRO_RECORD] = { "record", NULL }, [AVRO_ENUM] = { "enum", "u" },
    [AVRO_FIXED] = { "fixed", "z" },    [AVRO_ARRAY] = { "array", NULL },
    [AVRO_MAP] = { "map", NULL },       [AVRO_UNION] = { "union", NULL },
};

/* All but "decimal", which has attributes. */
static const struct logical_type {
    const char *name;
    enum avro_kind kind;
    const char *format;
    enum avro_conversion conversion;
    int scale;
    size_t size;
} logical_types[] = {
    { "big-decimal", AVRO_BYTES, "u", .conversion = AVRO_BIG_DECIMAL },
    { "uuid", AVRO_STRING, .format = "u" },
    { "uuid", AVRO_FIXED, ARROW_FORMAT_UUID, .size = 16 },
    { "date", AVRO_INT, .format = "tdD" },
    { "time-millis", AVRO_INT, "ttm", AVRO_TIME, .scale = 3 },
    { "time-micros", AVRO_LONG, "ttu", AVRO_TIME, .scale = 6 },
    { "timestamp-millis", AVRO_LONG, .format = "tsm:UTC" },
    { "timestamp-micros", AVRO_LONG, .format = "tsu:UTC" },
    { "timestamp-nanos", AVRO_LONG, .format = "tsn:UTC" },
    { "local-timestamp-millis", AVRO_LONG, .format = "tsm:" },
    { "local-timestamp-micros", AVRO_LONG, .format = "tsu:" },
    { "local-timestamp-nanos", AVRO_LONG, .format = "tsn:" },
    { "duration", AVRO_FIXED, NULL, AVRO_DURATION, .size = 12 },
};

struct schema_parser {
    struct arena *arena;
    void *named; /* a tree of the types that have a full name */
    size_t types;
    struct lade_error *err;
};

/* The attributes of a JSON object that matter here, each as JSON. One that is left out is empty. */
struct attributes {
    struct text type, name, namespace, fields, symbols, items, values, size;
    struct text logical_type, precision, scale;
};

static bool parse_type(struct schema_parser *parser, struct text json, struct text namespace,
                       const struct avro_type **out);

static bool invalid(struct schema_parser *parser, const char *flaw, struct text json)
{
    return error_set(parser->err, ERROR_DATA, "the Avro schema is not valid: %s: %s", flaw,
                     text_preview(json).string);
}

static bool is_json(struct text json, enum json_kind kind)
{
    return json.length && json_kind_of(json) == kind;
}

static struct attributes read_attributes(struct arena *arena, struct text object)
{
    struct attributes all = { 0 };
    const struct {
        const char *key;
        struct text *json;
    } known[] = {
        { "type", &all.type },           { "name", &all.name },
        { "namespace", &all.namespace }, { "fields", &all.fields },
        { "symbols", &all.symbols },     { "items", &all.items },
        { "values", &all.values },       { "size", &all.size },
        { "precision", &all.precision }, { "logicalType", &all.logical_type },
        { "scale", &all.scale },
    };
    struct json_cursor cursor = { .json = object };
    struct json_member member;

    while (is_json(object, JSON_OBJECT) && json_next_member(&cursor, &member)) {
        const struct text key = json_unescape(arena, member.key);

        for (size_t i = 0; i < COUNT(known); i++)
            if (text_equal(key, text_of(known[i].key)))
                *known[i].json = member.json;
    }
    return all;
}

/* A whole number of up to nine digits; else -1. */
static int read_count(struct text json)
{
    int count = 0;

    if (!json.length || json.length > 9 || text_count_digits(json, 0) != json.length)
        return -1;
    for (size_t i = 0; i < json.length; i++)
        count = 10 * count + (json.bytes[i] - '0');
    return count;
}

static struct avro_type *new_type(struct schema_parser *parser, enum avro_kind kind)
{
    struct avro_type *type = ARENA_NEW(parser->arena, struct avro_type);

    type->kind = kind;
    type->name = kinds[kind].name;
    type->format = kinds[kind].format;
    type->is_empty = kind == AVRO_NULL;
    type->parts = 1;
    return type;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct avro_type *)a)->full_name,
                  ((const struct avro_type *)b)->full_name);
}

static const struct avro_type *find_named(const struct schema_parser *parser, const char *full_name)
{
    const struct avro_type key = { .full_name = full_name };
    const struct avro_type *const *found = tfind(&key, &parser->named, compare_names);

    return found ? *found : NULL;
}

static bool qualify(struct schema_parser *parser, struct text namespace, struct text name,
                    char out[static LONGEST_NAME + 1])
{
    if (memchr(name.bytes, '.', name.length))
    namespace.length = 0;
    return snprintf(out, LONGEST_NAME + 1, "%.*s%s%.*s", TEXT_ARG(namespace),
                    namespace.length ? "." : "", TEXT_ARG(name)) <= LONGEST_NAME ||
           invalid(parser, "a name with its namespace is too long", name);
}

/* *namespace becomes the type's own, which the names within it inherit. */
static bool define_name(struct schema_parser *parser, const struct attributes *attributes,
                        struct text json, struct text *namespace, struct avro_type *type)
{
    char full_name[LONGEST_NAME + 1];

    if (!is_json(attributes->name, JSON_STRING))
        return invalid(parser, "a type has no name", json);
    if (is_json(attributes->namespace, JSON_STRING))
        *namespace = json_unquote(parser->arena, attributes->namespace);
    if (!qualify(parser, *namespace, json_unquote(parser->arena, attributes->name), full_name))
        return false;
    type->full_name = arena_string(parser->arena, full_name);
    if (find_named(parser, type->full_name))
        return invalid(parser, "a name is defined twice", text_of(type->full_name));
    const char *dot = strrchr(type->full_name, '.');

    type->name = dot ? dot + 1 : type->full_name;
    *namespace = (struct text){ type->full_name, dot ? (size_t)(dot - type->full_name) : 0 };
    return tsearch(type, &parser->named, compare_names) ||
           error_errno(parser->err, "cannot keep the names of the Avro schema");
}

static bool resolve_name(struct schema_parser *parser, struct text name, struct text namespace,
                         const struct avro_type **out)
{
    char full_name[LONGEST_NAME + 1];

    if (!qualify(parser, namespace, name, full_name))
        return false;
    *out = find_named(parser, full_name);
    /* Java writes the name of a type without a namespace just as it does one in this namespace. */
    if (!*out)
        *out = find_named(parser, arena_text(parser->arena, name).bytes);
    return *out || invalid(parser, "a type is unknown", name);
}

uint64_t avro_path_bytes(const struct avro_member *member)
{
    const struct avro_type *type = member->type;
    const char *name = member->name ? member->name : type->full_name;

    return type->path_bytes + type->parts * (strlen(name ? name : type->name) + 1);
}

static bool add_member(struct schema_parser *parser, struct avro_type *type, const char *name,
                       struct text json, struct text namespace)
{
    const struct avro_type *member;

    if (!parse_type(parser, json, namespace, &member))
        return false;
    const struct avro_member added = { name, member };

    *LIST_PUSH(parser->arena, &type->members) = added;
    type->path_bytes = MIN(type->path_bytes + avro_path_bytes(&added), UINT32_MAX);
    type->parts = MIN(type->parts + member->parts, UINT32_MAX);
    type->depth = MAX(type->depth, member->depth + 1);
    if (member->recursion)
        type->recursion = member->recursion;
    return true;
}

static bool parse_fields(struct schema_parser *parser, struct text fields, struct text namespace,
                         struct avro_type *record)
{
    struct json_cursor cursor = { .json = fields };
    struct json_member field;
    const struct avro_type *recursion = NULL;
    bool is_empty = true;

    if (!is_json(fields, JSON_ARRAY))
        return invalid(parser, "a record has no list of fields", text_of(record->full_name));
    while (json_next_member(&cursor, &field)) {
        const struct attributes attributes = read_attributes(parser->arena, field.json);

        if (!is_json(attributes.name, JSON_STRING) || !attributes.type.length)
            return invalid(parser, "a field lacks its name or its type", field.json);
        if (record->members.count == MOST_FIELDS)
            return error_set(parser->err, ERROR_LIMIT, "an Avro record has more than %d fields",
                             MOST_FIELDS);
        const struct text name = json_unquote(parser->arena, attributes.name);

        /* Until the record is complete, any type that refers to it is within it. */
        record->recursion = record;
        if (!add_member(parser, record, arena_text(parser->arena, name).bytes, attributes.type,
                        namespace))
            return false;
        const struct avro_type *member = record->members.items[record->members.count - 1].type;

        recursion = recursion ? recursion : member->recursion;
        is_empty = is_empty && member->is_empty;
    }
    record->recursion = recursion;
    record->is_empty = is_empty;
    return true;
}

static bool parse_symbols(struct schema_parser *parser, struct text symbols, struct avro_type *type)
{
    struct json_cursor cursor = { .json = symbols };
    struct json_member symbol;

    if (!is_json(symbols, JSON_ARRAY))
        return invalid(parser, "an enum has no list of symbols", text_of(type->full_name));
    while (json_next_member(&cursor, &symbol)) {
        if (!is_json(symbol.json, JSON_STRING))
            return invalid(parser, "a symbol is no string", symbol.json);
        *LIST_PUSH(parser->arena, &type->symbols) = json_unquote(parser->arena, symbol.json);
    }
    return true;
}

static bool parse_union(struct schema_parser *parser, struct text json, struct text namespace,
                        struct avro_type *type)
{
    struct json_cursor cursor = { .json = json };
    struct json_member branch;

    type->null_branch = NOT_FOUND;
    for (size_t i = 0; json_next_member(&cursor, &branch); i++) {
        if (!add_member(parser, type, NULL, branch.json, namespace))
            return false;
        const enum avro_kind kind = type->members.items[i].type->kind;

        if (kind == AVRO_UNION || (kind == AVRO_NULL && type->null_branch != NOT_FOUND))
            return invalid(parser, "a union holds a union, or null twice", json);
        if (kind == AVRO_NULL)
            type->null_branch = i;
        else
            type->other_branches++;
    }
    return true;
}

static void apply_decimal(struct arena *arena, const struct attributes *attributes,
                          struct avro_type *type)
{
    const int precision = read_count(attributes->precision);
    const int scale = attributes->scale.length ? read_count(attributes->scale) : 0;
    const bool has_room =
        type->kind == AVRO_BYTES ||
        (type->kind == AVRO_FIXED && precision <= (8 * (double)type->size - 1) * log10(2));

    if (precision < 1 || scale < 0 || scale > precision || !has_room)
        return;
    const bool is_long = precision > MAX_DECIMAL_DIGITS;

    type->name = type->full_name ? type->name : "decimal";
    type->conversion = is_long ? AVRO_LONG_DECIMAL : AVRO_DECIMAL;
    type->format = is_long ? "u" : arena_printf(arena, "d:%d,%d,128", precision, scale);
    type->scale = scale;
}

static void apply_logical_type(struct arena *arena, const struct attributes *attributes,
                               struct avro_type *type)
{
    if (!is_json(attributes->logical_type, JSON_STRING))
        return;
    const struct text name = json_unquote(arena, attributes->logical_type);

    if (text_equal(name, TEXT("decimal")))
        apply_decimal(arena, attributes, type);
    for (size_t i = 0; i < COUNT(logical_types); i++) {
        const struct logical_type *logical = &logical_types[i];

        if (logical->kind != type->kind || logical->size != type->size ||
            !text_equal(name, text_of(logical->name)))
            continue;
        type->name = type->full_name ? type->name : logical->name;
        type->conversion = logical->conversion;
        type->format = logical->format;
        type->scale = logical->scale;
    }
}

static bool parse_definition(struct schema_parser *parser, const struct attributes *attributes,
                             struct text json, struct text namespace, struct avro_type *type)
{
    const bool is_named =
        type->kind == AVRO_RECORD || type->kind == AVRO_ENUM || type->kind == AVRO_FIXED;
    const struct text element = type->kind == AVRO_ARRAY ? attributes->items : attributes->values;

    if (is_named && !define_name(parser, attributes, json, &namespace, type))
        return false;
    switch (type->kind) {
    case AVRO_RECORD:
        return parse_fields(parser, attributes->fields, namespace, type);
    case AVRO_ENUM:
        return parse_symbols(parser, attributes->symbols, type);
    case AVRO_FIXED:
        if (read_count(attributes->size) < 0)
            return invalid(parser, "a fixed has no valid size", json);
        type->size = (size_t)read_count(attributes->size);
        type->is_empty = type->size == 0;
        return true;
    case AVRO_ARRAY:
    case AVRO_MAP:
        if (!element.length)
            return invalid(parser, "an array or a map does not say what it holds", json);
        return add_member(parser, type, NULL, element, namespace);
    default:
        return true;
    }
}

/* Among the kinds up to `last`. NOT_FOUND for the name of a record, an enum or a fixed. */
static size_t find_kind(struct text name, enum avro_kind last)
{
    for (size_t kind = 0; kind <= last; kind++)
        if (text_equal(name, text_of(kinds[kind].name)))
            return kind;
    return last >= AVRO_RECORD && text_equal(name, TEXT("error")) ? AVRO_RECORD : NOT_FOUND;
}

/* json_compact() has bounded the depth. */
static bool parse_type(struct schema_parser *parser, struct text json, struct text namespace,
                       const struct avro_type **out)
{
    const bool is_object = is_json(json, JSON_OBJECT);
    const struct attributes attributes = read_attributes(parser->arena, json);
    const struct text name_json = is_object ? attributes.type : json;
    struct avro_type *type;

    if (++parser->types > MOST_TYPES)
        return error_set(parser->err, ERROR_LIMIT, "the Avro schema has more than %d types",
                         MOST_TYPES);
    if (is_json(json, JSON_ARRAY)) {
        *out = type = new_type(parser, AVRO_UNION);
        return parse_union(parser, json, namespace, type);
    }
    if (!is_json(name_json, JSON_STRING))
        return invalid(parser, "this is no type", json);
    const struct text name = json_unquote(parser->arena, name_json);
    const size_t kind = find_kind(name, is_object ? AVRO_MAP : AVRO_STRING);

    if (kind == NOT_FOUND)
        return resolve_name(parser, name, namespace, out);
    *out = type = new_type(parser, (enum avro_kind)kind);
    if (!parse_definition(parser, &attributes, json, namespace, type))
        return false;
    apply_logical_type(parser->arena, &attributes, type);
    return true;
}

static void leave_in_arena(void *type)
{
    (void)type;
}

bool avro_schema_parse(struct text json, struct arena *arena, const struct avro_type **out,
                       struct lade_error *err)
{
    struct schema_parser parser = { .arena = arena, .err = err };
    struct text compact;

    if (!json_compact(arena, arena_text(arena, json), &compact))
        return invalid(&parser, "it is no JSON, or nests too deeply", json);
    bool ok = parse_type(&parser, compact, TEXT(""), out);

    tdestroy(parser.named, leave_in_arena);
    return ok;
}

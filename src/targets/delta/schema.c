#include "targets/delta/schema.h"

#include <stdio.h>

#include "base/memory.h"
#include "targets/delta/members.h"
#include "types/type.h"

static const struct {
    const char *name, *format;
} primitives[] = {
    { "boolean", "b" },
    { "byte", "c" },
    { "short", "s" },
    { "integer", "i" },
    { "long", "l" },
    { "float", "f" },
    { "double", "g" },
    { "date", "tdD" },
    { "string", "u" },
    { "binary", "z" },
    { "timestamp", "tsu:UTC" },
    { "timestamp_ntz", "tsu:" },
    { "void", VOID_FORMAT },
};

static bool read_primitive(const char *name, struct arena *arena, struct arrow_field *out,
                           struct lade_error *err)
{
    int precision, scale;

    *out = (struct arrow_field){ 0 };
    for (size_t i = 0; i < COUNT(primitives); i++)
        if (strcmp(primitives[i].name, name) == 0)
            out->format = primitives[i].format;
    if (sscanf(name, "decimal(%3d ,%3d )", &precision, &scale) == 2 && precision >= 1 &&
        precision <= MAX_DECIMAL_DIGITS && scale >= 0 && scale <= precision)
        out->format = arrow_decimal_format(precision, scale, arena);
    return out->format ||
           error_set(err, ERROR_UNSUPPORTED, "the Delta type \"%s\" is not supported",
                     text_preview(text_of(name)).string);
}

/* A member of `holder`: its type, and whether it may be NULL. */
static bool read_part(struct text holder, const char *type_key, const char *null_key,
                      struct arena *arena, struct arrow_field *out, struct lade_error *err)
{
    if (!schema_read(member_of(holder, type_key), arena, out, err))
        return false;
    out->is_nullable = !text_is(member_of(holder, null_key), "false");
    return true;
}

static bool read_struct(struct text json, struct arena *arena, struct arrow_field *out,
                        struct lade_error *err)
{
    struct json_members fields = members_of(member_of(json, "fields"), arena);
    struct arrow_fields members = { ARENA_ARRAY(arena, struct arrow_field, fields.count),
                                    fields.count };

    for (size_t i = 0; i < fields.count; i++) {
        const char *name = member_string(fields.items[i].json, "name", arena);

        if (!name)
            return error_set(err, ERROR_DATA, "a field of the Delta schema has no name");
        if (!read_part(fields.items[i].json, "type", "nullable", arena, &members.items[i], err))
            return error_add_place(err, "column \"%s\"", name);
        members.items[i].name = name;
    }
    *out = arrow_struct_of(members);
    return true;
}

bool schema_read(struct text json, struct arena *arena, struct arrow_field *out,
                 struct lade_error *err)
{
    struct text kind = member_of(json, "type");
    struct arrow_field key, value;

    if (json.bytes && json_kind_of(json) == JSON_STRING)
        return read_primitive(arena_text(arena, json_unquote(arena, json)).bytes, arena, out, err);
    if (text_is(kind, "\"struct\""))
        return read_struct(json, arena, out, err);
    if (text_is(kind, "\"array\"")) {
        if (!read_part(json, "elementType", "containsNull", arena, &value, err))
            return false;
        *out = arrow_list_of(value, arena);
        return true;
    }
    if (!text_is(kind, "\"map\""))
        return error_set(err, ERROR_DATA,
                         "the Delta schema is not one that the protocol describes");
    if (!read_part(json, "keyType", "", arena, &key, err) ||
        !read_part(json, "valueType", "valueContainsNull", arena, &value, err))
        return false;
    *out = arrow_map_of(key, value, arena);
    return true;
}

struct arrow_field schema_of_table(const struct table_def *table, struct arena *arena)
{
    struct arrow_fields columns = { ARENA_ARRAY(arena, struct arrow_field, table->columns.count),
                                    table->columns.count };

    for (size_t i = 0; i < columns.count; i++) {
        const struct column_def *column = &table->columns.items[i];

        columns.items[i] = arrow_field_of_type(column->name, column->type, arena);
        columns.items[i].is_nullable = !column->not_null;
    }
    return arrow_struct_of(columns);
}

static void print_type(struct buffer *out, const struct arrow_field *field,
                       const struct table_def *table);

static void print_part(struct buffer *out, const char *type_key, const char *null_key,
                       const struct arrow_field *field)
{
    add_key(out, type_key);
    print_type(out, field, NULL);
    if (null_key)
        buffer_printf(out, ",\"%s\":%s", null_key, field->is_nullable ? "true" : "false");
}

static void print_fields(struct buffer *out, const struct arrow_fields *fields,
                         const struct table_def *table)
{
    buffer_add_string(out, "{\"type\":\"struct\",\"fields\":[");
    for (size_t i = 0; i < fields->count; i++) {
        const char *comment = table ? table->columns.items[i].comment : NULL;

        add_comma(out);
        buffer_add_char(out, '{');
        add_string_member(out, "name", fields->items[i].name);
        print_part(out, "type", "nullable", &fields->items[i]);
        buffer_add_string(out, ",\"metadata\":{");
        if (comment)
            add_string_member(out, "comment", comment);
        buffer_add_string(out, "}}");
    }
    buffer_add_string(out, "]}");
}

static void print_type(struct buffer *out, const struct arrow_field *field,
                       const struct table_def *table)
{
    const struct arrow_field *child = field->children.items;
    int precision, scale;

    if (strcmp(field->format, "+s") == 0) {
        print_fields(out, &field->children, table);
    } else if (strcmp(field->format, "+l") == 0) {
        buffer_add_string(out, "{\"type\":\"array\"");
        print_part(out, "elementType", "containsNull", child);
        buffer_add_char(out, '}');
    } else if (strcmp(field->format, "+m") == 0) {
        buffer_add_string(out, "{\"type\":\"map\"");
        print_part(out, "keyType", NULL, &child->children.items[0]);
        print_part(out, "valueType", "valueContainsNull", &child->children.items[1]);
        buffer_add_char(out, '}');
    } else if (sscanf(field->format, "d:%d,%d", &precision, &scale) == 2) {
        buffer_printf(out, "\"decimal(%d,%d)\"", precision, scale);
    }
    for (size_t i = 0; i < COUNT(primitives); i++)
        if (strcmp(primitives[i].format, field->format) == 0)
            buffer_printf(out, "\"%s\"", primitives[i].name);
}

struct text schema_print(const struct arrow_field *row, const struct table_def *table,
                         struct arena *arena)
{
    struct buffer out = { 0 };

    print_type(&out, row, table);
    return buffer_finish(&out, arena);
}

bool schema_holds(const struct arrow_field *field, const char *format)
{
    for (size_t i = 0; i < field->children.count; i++)
        if (schema_holds(&field->children.items[i], format))
            return true;
    return strcmp(field->format, format) == 0;
}

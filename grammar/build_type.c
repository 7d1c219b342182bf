/* The spellings of types, and the ranges of their parameters. */
#include "grammar/build.h"

#include <strings.h>

#include "base/limits.h"

#define LONGEST_CHAR 255
#define LONGEST_VARCHAR 65533
#define WIDEST_DISPLAY 255

static const struct spelling {
    const char *name;
    enum type_kind kind;
} spellings[] = {
    { "BOOLEAN", TYPE_BOOLEAN },
    { "BOOL", TYPE_BOOLEAN },
    { "TINYINT", TYPE_TINYINT },
    { "SMALLINT", TYPE_SMALLINT },
    { "INT", TYPE_INT },
    { "INTEGER", TYPE_INT },
    { "BIGINT", TYPE_BIGINT },
    { "LARGEINT", TYPE_LARGEINT },
    { "DECIMAL", TYPE_DECIMAL },
    { "DECIMALV2", TYPE_DECIMAL },
    { "DECIMALV3", TYPE_DECIMAL },
    { "NUMERIC", TYPE_DECIMAL },
    { "FLOAT", TYPE_FLOAT },
    { "DOUBLE", TYPE_DOUBLE },
    { "DATE", TYPE_DATE },
    { "DATEV1", TYPE_DATE },
    { "DATEV2", TYPE_DATE },
    { "DATETIME", TYPE_DATETIME },
    { "DATETIMEV1", TYPE_DATETIME },
    { "DATETIMEV2", TYPE_DATETIME },
    { "TIMESTAMPTZ", TYPE_TIMESTAMPTZ },
    { "CHAR", TYPE_CHAR },
    { "VARCHAR", TYPE_VARCHAR },
    { "STRING", TYPE_STRING },
    { "TEXT", TYPE_STRING },
    { "JSON", TYPE_JSON },
    { "JSONB", TYPE_JSON },
    { "VARIANT", TYPE_VARIANT },
    { "VARBINARY", TYPE_VARBINARY },
    { "IPV4", TYPE_IPV4 },
    { "IPV6", TYPE_IPV6 },
    { "ARRAY", TYPE_ARRAY },
    { "MAP", TYPE_MAP },
    { "STRUCT", TYPE_STRUCT },
};

static const char *const sketches[] = { "BITMAP", "HLL", "QUANTILE_STATE", "AGG_STATE" };

/* TYPE_NULL after a failure. */
static enum type_kind find_kind(struct parser *parser, struct word name)
{
    struct suggestion suggestion = { .typed = name.string };

    for (size_t i = 0; i < COUNT(spellings); i++)
        if (strcasecmp(name.string, spellings[i].name) == 0)
            return spellings[i].kind;
    for (size_t i = 0; i < COUNT(sketches); i++)
        if (strcasecmp(name.string, sketches[i]) == 0)
            parser_fail(parser, ERROR_UNSUPPORTED, name.at, "the type %s is not supported",
                        sketches[i]);
    for (size_t i = 0; i < COUNT(spellings); i++)
        suggestion_offer(&suggestion, spellings[i].name);
    if (strcasecmp(name.string, "TIMESTAMP") == 0)
        suggestion.nearest = "DATETIME";
    if (parser_fail(parser, ERROR_REFUSED, name.at, "unknown type \"%s\"",
                    text_preview(word_text(name)).string))
        error_suggest(parser->err, &suggestion);
    return TYPE_NULL;
}

static const struct type *refuse_form(struct parser *parser, struct word name, enum type_kind kind)
{
    const char *form = kind == TYPE_ARRAY    ? "ARRAY<type>"
                       : kind == TYPE_MAP    ? "MAP<key type, value type>"
                       : kind == TYPE_STRUCT ? "STRUCT<name: type, ...>"
                                             : NULL;

    if (form)
        parser_fail(parser, ERROR_REFUSED, name.at, "this type is written as %s", form);
    else
        parser_fail(parser, ERROR_REFUSED, name.at, "the type %s does not take these parameters",
                    name.string);
    return type_of(TYPE_INT);
}

static const struct type *build_string_type(struct parser *parser, enum type_kind kind,
                                            struct token length)
{
    struct type *type = ARENA_NEW(parser->arena, struct type);
    bool is_char = kind == TYPE_CHAR;
    int64_t longest = is_char ? LONGEST_CHAR : LONGEST_VARCHAR;
    const char *what = is_char ? "the length of a CHAR" : "the length of a VARCHAR";

    type->kind = kind;
    type->length =
        (size_t)(length.kind == TK_STAR ? longest : read_integer(parser, length, what, 1, longest));
    return type;
}

static const struct type *build_varbinary(struct parser *parser, struct token length)
{
    struct type *type = ARENA_NEW(parser->arena, struct type);

    type->kind = TYPE_VARBINARY;
    type->length = (size_t)read_integer(parser, length, "the length of a VARBINARY", 1, INT32_MAX);
    return type;
}

static const struct type *build_decimal(struct parser *parser, struct token first,
                                        struct token second)
{
    int64_t precision =
        read_integer(parser, first, "the precision of a DECIMAL", 1, MAX_DECIMAL_DIGITS);
    int64_t scale = read_integer(parser, second, "the scale of this DECIMAL", 0, precision);

    return type_decimal(parser->arena, (int)precision, (int)scale);
}

const struct type *build_scalar_type(struct parser *parser, struct word name, struct token first,
                                     struct token second)
{
    enum type_kind kind = find_kind(parser, name);
    bool has_one_number = first.kind == TK_INTEGER && second.kind == TK_FINISH;

    if (kind >= TYPE_ARRAY)
        return refuse_form(parser, name, kind);
    if (first.kind == TK_FINISH)
        return type_of(kind);
    if (kind == TYPE_DECIMAL && first.kind == TK_INTEGER)
        return build_decimal(parser, first, second);
    if ((kind == TYPE_CHAR || kind == TYPE_VARCHAR) && second.kind == TK_FINISH)
        return build_string_type(parser, kind, first);
    if (kind == TYPE_DATETIME && has_one_number)
        return type_datetime(
            (int)read_integer(parser, first, "the precision of a DATETIME", 0, MAX_DATETIME_SCALE));
    if (kind == TYPE_TIMESTAMPTZ && has_one_number)
        return type_timestamptz((int)read_integer(parser, first, "the precision of a TIMESTAMPTZ",
                                                  0, MAX_DATETIME_SCALE),
                                TEXT_FORM_USUAL);
    if (kind == TYPE_VARBINARY && has_one_number)
        return build_varbinary(parser, first);
    if (type_is_integer(type_of(kind)) && has_one_number) {
        read_integer(parser, first, "a display width", 0, WIDEST_DISPLAY);
        return type_of(kind);
    }
    return refuse_form(parser, name, kind);
}

static bool members_suit(enum type_kind kind, const struct fields *members)
{
    for (size_t i = 0; i < members->count; i++)
        if ((members->items[i].name != NULL) != (kind == TYPE_STRUCT))
            return false;
    return kind == TYPE_STRUCT || (kind == TYPE_ARRAY && members->count == 1) ||
           (kind == TYPE_MAP && members->count == 2);
}

struct nested_type build_nested_type(struct parser *parser, struct word name,
                                     struct nested_fields members)
{
    struct type *type = ARENA_NEW(parser->arena, struct type);

    type->kind = find_kind(parser, name);
    type->members = members.fields;
    if (!members_suit(type->kind, &type->members))
        return (struct nested_type){ refuse_form(parser, name, type->kind), 0 };
    if (type->kind == TYPE_MAP && type_is_nested(type->members.items[0].type))
        parser_fail(parser, ERROR_REFUSED, name.at, "the key of a MAP must be of a scalar type");
    if (members.depth >= MAX_NESTING)
        parser_fail_nesting(parser, name.at);
    return (struct nested_type){ type, members.depth + 1 };
}

struct nested_fields members_add(struct parser *parser, struct nested_fields members,
                                 const char *name, struct nested_type type)
{
    for (size_t i = 0; name && i < members.fields.count; i++) {
        const char *other = members.fields.items[i].name;

        if (other && strcasecmp(name, other) == 0)
            parser_fail(parser, ERROR_REFUSED, parser->previous.at,
                        "the STRUCT has two members named \"%s\"", name);
    }
    *LIST_PUSH(parser->arena, &members.fields) = (struct field){ name, type.type };
    limit_columns(parser, members.fields.count);
    members.depth = MAX(members.depth, type.depth);
    return members;
}

const struct type *timestamp_literal_type(struct text literal)
{
    const char *end = literal.bytes + literal.length;
    const char *point = memrchr(literal.bytes, '.', literal.length);
    int scale = 0;

    while (point && ++point < end && is_digit(*point) && scale < MAX_DATETIME_SCALE)
        scale++;
    return type_datetime(scale);
}

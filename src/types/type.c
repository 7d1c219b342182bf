#include "types/type.h"

#include <assert.h>
#include <strings.h>

#define LONGEST_VARCHAR 65533
#define KIND(name, ...) [TYPE_##name] = { #name, { .kind = TYPE_##name, __VA_ARGS__ } }

static const struct {
    const char *name;
    struct type bare;
} kinds[] = {
    [TYPE_NULL] = { "NULL", { .kind = TYPE_NULL } },
    KIND(BOOLEAN),
    KIND(TINYINT),
    KIND(SMALLINT),
    KIND(INT),
    KIND(BIGINT),
    KIND(LARGEINT),
    KIND(DECIMAL, .precision = MAX_DECIMAL_DIGITS, .scale = 9),
    KIND(NUMBER),
    KIND(FLOAT),
    KIND(DOUBLE),
    KIND(DATE),
    KIND(DATETIME),
    KIND(TIMESTAMPTZ),
    KIND(CHAR, .length = 1),
    KIND(VARCHAR, .length = LONGEST_VARCHAR),
    KIND(STRING),
    KIND(JSON),
    KIND(VARIANT),
    KIND(VARBINARY),
    KIND(IPV4),
    KIND(IPV6),
    KIND(ARRAY),
    KIND(MAP),
    KIND(STRUCT),
};

const struct type *type_of(enum type_kind kind)
{
    return &kinds[kind].bare;
}

const struct type *type_decimal(struct arena *arena, int precision, int scale)
{
    struct type type = { .kind = TYPE_DECIMAL, .precision = precision, .scale = scale };

    return arena_copy(arena, &type, sizeof type);
}

const struct type *type_unrounded(struct arena *arena, const struct type *decimal)
{
    struct type *type = arena_copy(arena, decimal, sizeof *decimal);

    type->kind = TYPE_NUMBER;
    return type;
}

#define TIME(name, digits, form)                                                                   \
    {                                                                                              \
        .kind = name, .scale = digits, .text_form = form                                           \
    }
#define EACH_SCALE(name, form)                                                                     \
    {                                                                                              \
        TIME(name, 0, form), TIME(name, 1, form), TIME(name, 2, form), TIME(name, 3, form),        \
            TIME(name, 4, form), TIME(name, 5, form), TIME(name, 6, form)                          \
    }

const struct type *type_datetime(int scale)
{
    static const struct type types[] = EACH_SCALE(TYPE_DATETIME, TEXT_FORM_USUAL);

    return &types[scale];
}

const struct type *type_timestamptz(int scale, enum text_form form)
{
    static const struct type usual[] = EACH_SCALE(TYPE_TIMESTAMPTZ, TEXT_FORM_USUAL);
    static const struct type foreign[] = EACH_SCALE(TYPE_TIMESTAMPTZ, TEXT_FORM_FOREIGN);
    static const struct type wall[] = EACH_SCALE(TYPE_TIMESTAMPTZ, TEXT_FORM_WALL);

    assert(form != TEXT_FORM_HEX);
    return form == TEXT_FORM_USUAL     ? &usual[scale]
           : form == TEXT_FORM_FOREIGN ? &foreign[scale]
                                       : &wall[scale];
}

const struct type *type_varbinary(enum text_form form)
{
    static const struct type types[] = {
        [TEXT_FORM_USUAL] = { .kind = TYPE_VARBINARY, .text_form = TEXT_FORM_USUAL },
        [TEXT_FORM_FOREIGN] = { .kind = TYPE_VARBINARY, .text_form = TEXT_FORM_FOREIGN },
        [TEXT_FORM_HEX] = { .kind = TYPE_VARBINARY, .text_form = TEXT_FORM_HEX },
    };

    assert(form != TEXT_FORM_WALL);
    return &types[form];
}

const struct type *type_time_like(const struct type *like, int scale)
{
    if (!type_is_instant(like))
        return type_datetime(scale);
    return type_timestamptz(scale,
                            like->text_form == TEXT_FORM_USUAL ? TEXT_FORM_USUAL : TEXT_FORM_WALL);
}

const struct type *type_array(struct arena *arena, const struct type *element)
{
    struct type *type = ARENA_NEW(arena, struct type);

    type->kind = TYPE_ARRAY;
    LIST_PUSH(arena, &type->members)->type = element;
    return type;
}

const struct type *type_copy(const struct type *type, struct arena *arena)
{
    struct type *copy = arena_copy(arena, type, sizeof *type);

    copy->members.items = ARENA_ARRAY(arena, struct field, type->members.count);
    for (size_t i = 0; i < type->members.count; i++)
        copy->members.items[i] = (struct field){ arena_string(arena, type->members.items[i].name),
                                                 type_copy(type->members.items[i].type, arena) };
    return copy;
}

static bool members_equal(const struct type *a, const struct type *b)
{
    if (a->members.count != b->members.count)
        return false;
    for (size_t i = 0; i < a->members.count; i++) {
        const struct field *left = &a->members.items[i], *right = &b->members.items[i];

        if (!type_equal(left->type, right->type) ||
            (a->kind == TYPE_STRUCT && strcasecmp(left->name, right->name) != 0))
            return false;
    }
    return true;
}

int whole_digits(const struct type *type)
{
    static const int digits[] = {
        [TYPE_BOOLEAN] = 1, [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5,
        [TYPE_INT] = 10,    [TYPE_BIGINT] = 19, [TYPE_LARGEINT] = 39,
    };

    return type_is_decimal(type) ? type->precision - type->scale : digits[type->kind];
}

bool type_equal(const struct type *a, const struct type *b)
{
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case TYPE_DECIMAL:
    case TYPE_NUMBER:
        return a->precision == b->precision && a->scale == b->scale;
    case TYPE_DATETIME:
    case TYPE_TIMESTAMPTZ:
        return a->scale == b->scale;
    case TYPE_VARBINARY:
    case TYPE_CHAR:
    case TYPE_VARCHAR:
        return a->length == b->length;
    default:
        return members_equal(a, b);
    }
}

static void print_members(struct buffer *out, const struct type *type)
{
    buffer_add_char(out, '<');
    for (size_t i = 0; i < type->members.count; i++) {
        const struct field *member = &type->members.items[i];

        if (i)
            buffer_add_char(out, ',');
        /* Always quoted, as only the grammar knows which names are reserved. */
        if (type->kind == TYPE_STRUCT) {
            buffer_add_quoted(out, text_of(member->name), '`');
            buffer_add_char(out, ':');
        }
        type_print(out, member->type);
    }
    buffer_add_char(out, '>');
}

void type_print(struct buffer *out, const struct type *type)
{
    buffer_add_string(out, kinds[type->kind].name);
    if (type->kind == TYPE_DECIMAL)
        buffer_printf(out, "(%d,%d)", type->precision, type->scale);
    else if (type_has_time(type) && type->scale)
        buffer_printf(out, "(%d)", type->scale);
    else if (type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR || type->length)
        buffer_printf(out, "(%zu)", type->length);
    else if (type->members.count)
        print_members(out, type);
}

const char *type_name(struct arena *arena, const struct type *type)
{
    struct buffer name = { 0 };

    type_print(&name, type);
    return buffer_finish(&name, arena).bytes;
}

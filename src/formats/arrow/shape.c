#include "formats/arrow/shape.h"

#include <stdio.h>
#include <strings.h>

#include "base/memory.h"
#include "formats/arrow/protocol.h"

#define DIGITS_IN_64_BITS 18

/* The first row of a kind is how that kind is written. */
static const struct {
    const char *format;
    enum type_kind kind;
    enum storage storage;
    size_t width;
} leaves[] = {
    { "b", TYPE_BOOLEAN, STORED_BITS, 0 },     { "c", TYPE_TINYINT, STORED_SIGNED, 1 },
    { "s", TYPE_SMALLINT, STORED_SIGNED, 2 },  { "i", TYPE_INT, STORED_SIGNED, 4 },
    { "l", TYPE_BIGINT, STORED_SIGNED, 8 },    { "C", TYPE_SMALLINT, STORED_UNSIGNED, 1 },
    { "S", TYPE_INT, STORED_UNSIGNED, 2 },     { "I", TYPE_BIGINT, STORED_UNSIGNED, 4 },
    { "f", TYPE_FLOAT, STORED_REAL, 4 },       { "g", TYPE_DOUBLE, STORED_REAL, 8 },
    { "tdD", TYPE_DATE, STORED_SIGNED, 4 },    { "u", TYPE_STRING, STORED_TEXT, 0 },
    { "z", TYPE_VARBINARY, STORED_BINARY, 0 }, { ARROW_FORMAT_UUID, TYPE_STRING, STORED_UUID, 16 },
    { "n", TYPE_STRING, STORED_NOWHERE, 0 },
};

size_t arrow_find_child(const struct arrow_field *parent, const char *name)
{
    size_t found = NOT_FOUND;

    for (size_t i = 0; i < parent->children.count; i++) {
        if (strcmp(parent->children.items[i].name, name) == 0)
            return i;
        if (found == NOT_FOUND && strcasecmp(parent->children.items[i].name, name) == 0)
            found = i;
    }
    return found;
}

static int digits_of_unit(char letter)
{
    static const char units[] = "smun";

    return DIGITS_PER_UNIT * (int)(strchr(units, letter) - units);
}

/* "tsn:Europe/Oslo": the unit, and a zone if the values are instants. */
static void shape_timestamp(const char *format, const struct type *goal, struct shape *out)
{
    out->storage = STORED_TIMESTAMP;
    out->is_instant = format[4] != '\0';
    out->unit_digits = digits_of_unit(format[2]);
    /* For any coarser goal, that would be rounding twice. */
    out->rounds = !goal || (type_has_time(goal) && goal->scale == MAX_DATETIME_SCALE);
    int scale = MIN(out->unit_digits, MAX_DATETIME_SCALE);

    if (scale < out->unit_digits && goal && type_is_string(goal))
        out->type = type_of(TYPE_STRING);
    else
        out->type =
            out->is_instant ? type_timestamptz(scale, TEXT_FORM_FOREIGN) : type_datetime(scale);
}

static bool shape_leaf(const char *format, const struct type *goal, struct arena *arena,
                       struct shape *out, struct lade_error *err)
{
    int precision = 20, scale = 0, bits = 128;
    bool is_unsigned_long = strcmp(format, "L") == 0;

    if (text_starts_with(text_of(format), TEXT(ARROW_FORMAT_REFUSED)))
        return error_set(err, ERROR_UNSUPPORTED, "%s", format + strlen(ARROW_FORMAT_REFUSED));
    if (text_starts_with(text_of(format), TEXT("ts"))) {
        shape_timestamp(format, goal, out);
    } else if (text_starts_with(text_of(format), TEXT("tD"))) {
        out->type = type_of(TYPE_BIGINT);
        out->storage = STORED_DURATION;
        out->unit_digits = out->wanted_digits = digits_of_unit(format[2]);
    } else if (text_starts_with(text_of(format), TEXT("tt"))) {
        out->type = type_of(TYPE_STRING);
        out->storage = STORED_TEXT;
        out->is_time_of_day = true;
        out->unit_digits = digits_of_unit(format[2]);
    } else if (is_unsigned_long || sscanf(format, "d:%d,%d,%d", &precision, &scale, &bits) >= 2) {
        out->type = type_decimal(arena, precision, scale);
        out->storage = is_unsigned_long ? STORED_UNSIGNED : STORED_SIGNED;
        out->width = is_unsigned_long ? 8 : (size_t)bits / 8;
    }
    for (size_t i = 0; i < COUNT(leaves) && !out->type; i++) {
        if (strcmp(leaves[i].format, format) == 0) {
            out->storage = leaves[i].storage;
            out->type = out->storage == STORED_NOWHERE && goal ? goal : type_of(leaves[i].kind);
            out->width = leaves[i].width;
        }
    }
    if (out->storage == STORED_BINARY)
        out->type = type_varbinary(TEXT_FORM_FOREIGN);
    return out->type || error_set(err, ERROR_UNSUPPORTED, "Arrow's type %s is not supported",
                                  format + (format[0] == ARROW_FORMAT_UNKNOWN));
}

static bool shares_a_name(const struct arrow_field *field, const struct type *goal)
{
    for (size_t i = 0; i < goal->members.count; i++)
        if (arrow_find_child(field, goal->members.items[i].name) != NOT_FOUND)
            return true;
    return false;
}

/* `holder` has the members as its children. */
static bool shape_nested(const struct arrow_field *holder, enum type_kind kind,
                         const struct type *goal, struct arena *arena, struct shape *out,
                         struct lade_error *err)
{
    static const struct arrow_field absent = { "", "n", .is_nullable = true };
    const struct fields *goals =
        goal && goal->kind == kind ? &goal->members : &(struct fields){ 0 };
    bool by_name = kind == TYPE_STRUCT && goals->count && shares_a_name(holder, goal);
    size_t count = by_name ? goals->count : holder->children.count;
    struct type *type = ARENA_NEW(arena, struct type);

    out->type = type;
    out->members = ARENA_ARRAY(arena, struct shape, count);
    type->kind = kind;
    for (size_t i = 0; i < count; i++) {
        size_t child = by_name ? arrow_find_child(holder, goals->items[i].name) : i;
        const struct arrow_field *field =
            child == NOT_FOUND ? &absent : &holder->children.items[child];

        if (!shape_of_field(field, i < goals->count ? goals->items[i].type : NULL, arena,
                            &out->members[i], err))
            return false;
        out->members[i].child = child;
        *LIST_PUSH(arena, &type->members) =
            (struct field){ by_name ? goals->items[i].name : field->name, out->members[i].type };
    }
    return count || error_set(err, ERROR_UNSUPPORTED, "a struct without members is not supported");
}

bool shape_of_field(const struct arrow_field *field, const struct type *goal, struct arena *arena,
                    struct shape *out, struct lade_error *err)
{
    *out = (struct shape){ .is_nullable = field->is_nullable };
    switch (field->format[0] == '+' ? field->format[1] : '\0') {
    case 'l':
        out->storage = STORED_LIST;
        return shape_nested(field, TYPE_ARRAY, goal, arena, out, err);
    case 'm':
        out->storage = STORED_MAP;
        return shape_nested(field->children.items, TYPE_MAP, goal, arena, out, err);
    case 's':
        out->storage = STORED_STRUCT;
        return shape_nested(field, TYPE_STRUCT, goal, arena, out, err);
    default:
        return shape_leaf(field->format, goal, arena, out, err);
    }
}

void shape_list_left_out(const struct shape *shape, const struct arrow_field *field,
                         const char *path, struct arena *arena, struct names *out)
{
    if (!shape->members)
        return;
    const struct arrow_field *holder = shape->storage == STORED_MAP ? field->children.items : field;

    for (size_t i = 0; i < holder->children.count; i++) {
        const struct arrow_field *child = &holder->children.items[i];
        const char *name = shape->storage == STORED_STRUCT
                               ? arena_printf(arena, "%s.%s", path, child->name)
                               : path;
        size_t member = 0;

        while (member < shape->type->members.count && shape->members[member].child != i)
            member++;
        if (member < shape->type->members.count)
            shape_list_left_out(&shape->members[member], child, name, arena, out);
        else
            *LIST_PUSH(arena, out) = name;
    }
}

struct arrow_field arrow_struct_of(struct arrow_fields members)
{
    return (struct arrow_field){ "", "+s", true, members };
}

struct arrow_field arrow_list_of(struct arrow_field element, struct arena *arena)
{
    element.name = "element";
    return (
        struct arrow_field){ "", "+l", true, { arena_copy(arena, &element, sizeof element), 1 } };
}

struct arrow_field arrow_map_of(struct arrow_field key, struct arrow_field value,
                                struct arena *arena)
{
    const struct arrow_field pair[] = { { "key", key.format, false, key.children },
                                        { "value", value.format, value.is_nullable,
                                          value.children } };
    const struct arrow_field entries = {
        "key_value", "+s", false, { arena_copy(arena, pair, sizeof pair), COUNT(pair) }
    };

    return (
        struct arrow_field){ "", "+m", true, { arena_copy(arena, &entries, sizeof entries), 1 } };
}

const char *arrow_decimal_format(int precision, int scale, struct arena *arena)
{
    return arena_printf(arena, "d:%d,%d,%d", precision, scale,
                        precision <= DIGITS_IN_64_BITS ? 64 : 128);
}

static const char *format_of_leaf(const struct type *type, struct arena *arena)
{
    if (type->kind == TYPE_DECIMAL)
        return arrow_decimal_format(type->precision, type->scale, arena);
    if (type_has_time(type))
        return type_is_instant(type) ? "tsu:UTC" : "tsu:";
    for (size_t i = 0; i < COUNT(leaves); i++)
        if (leaves[i].kind == type->kind)
            return leaves[i].format;
    return "u";
}

struct arrow_field arrow_field_of_type(const char *name, const struct type *type,
                                       struct arena *arena)
{
    struct arrow_field field = { .format = format_of_leaf(type, arena), .is_nullable = true };
    struct arrow_fields members = { 0 };

    for (size_t i = 0; i < type->members.count; i++) {
        const struct field *member = &type->members.items[i];
        struct arrow_field child = arrow_field_of_type(member->name, member->type, arena);

        *LIST_PUSH(arena, &members) = child;
    }
    if (type->kind == TYPE_ARRAY)
        field = arrow_list_of(members.items[0], arena);
    else if (type->kind == TYPE_MAP)
        field = arrow_map_of(members.items[0], members.items[1], arena);
    else if (type->kind == TYPE_STRUCT)
        field = arrow_struct_of(members);
    field.name = name;
    return field;
}

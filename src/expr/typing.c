#include "expr/typing.h"

const struct type *numeric_type(const struct type *type)
{
    if (type->kind <= TYPE_BOOLEAN)
        return type_of(TYPE_TINYINT);
    if (type_layout(type) == LAYOUT_TEXT)
        return type_of(TYPE_NUMBER);
    return type_is_numeric(type) ? type : NULL;
}

bool has_fixed_point(const struct type *type)
{
    return type->kind <= TYPE_LARGEINT || type_is_decimal(type);
}

bool makes_text_bytes(const struct type *type)
{
    return type_is_binary(type) && type->text_form != TEXT_FORM_HEX;
}

int scale_of(const struct type *type)
{
    return type_is_decimal(type) || type_has_time(type) ? type->scale : 0;
}

const struct type *decimal_type(struct arena *arena, int whole, int scale)
{
    return type_decimal(arena, MIN(MAX(whole + scale, 1), MAX_DECIMAL_DIGITS), scale);
}

const struct type *map_type(struct arena *arena, const struct type *key, const struct type *value)
{
    struct type *map = ARENA_NEW(arena, struct type);

    map->kind = TYPE_MAP;
    *LIST_PUSH(arena, &map->members) = (struct field){ "key", key };
    *LIST_PUSH(arena, &map->members) = (struct field){ "value", value };
    return map;
}

static const struct type *wider_number(struct arena *arena, const struct type *a,
                                       const struct type *b)
{
    const struct type *later = a->kind > b->kind ? a : b;

    if (type_is_real(later))
        return type_of(TYPE_DOUBLE);
    if (!has_fixed_point(a) || !has_fixed_point(b))
        return type_of(TYPE_NUMBER);
    if (!type_is_decimal(later))
        return later;

    int whole = MAX(whole_digits(a), whole_digits(b)), scale = MAX(scale_of(a), scale_of(b));

    if (whole + scale > MAX_DECIMAL_DIGITS)
        return type_of(TYPE_NUMBER);

    const struct type *decimal = decimal_type(arena, whole, scale);

    return later->kind == TYPE_NUMBER ? type_unrounded(arena, decimal) : decimal;
}

static const struct type *merge_members(struct arena *arena, const struct type *a,
                                        const struct type *b, type_rule *rule)
{
    if (a->kind != b->kind || a->members.count != b->members.count)
        return NULL;

    struct type *merged = arena_copy(arena, a, sizeof *a);
    struct field *members = arena_copy(arena, a->members.items, a->members.count * sizeof *members);

    merged->members.items = members;
    for (size_t i = 0; i < a->members.count; i++) {
        members[i].type = rule(arena, members[i].type, b->members.items[i].type);
        if (!members[i].type)
            return NULL;
    }
    return merged;
}

/* The part that all rules share: two types of one family. */
static const struct type *family_type(struct arena *arena, const struct type *a,
                                      const struct type *b, type_rule *rule)
{
    if (a->kind == TYPE_NULL)
        return b;
    if (b->kind == TYPE_NULL || type_equal(a, b))
        return a;
    if (type_is_numeric(a) && type_is_numeric(b))
        return wider_number(arena, a, b);
    if (type_is_temporal(a) && type_is_temporal(b))
        return type_time_like(type_is_instant(a) ? a : b, MAX(scale_of(a), scale_of(b)));
    if (type_is_binary(a) && type_is_binary(b))
        return type_varbinary(a->text_form);
    if (type_is_json(a) && type_is_json(b))
        return type_of(TYPE_JSON);
    return type_is_nested(a) ? merge_members(arena, a, b, rule) : NULL;
}

static const struct type *if_castable(const struct type *a, const struct type *b,
                                      const struct type *to)
{
    return to && cast_exists(a, to) && cast_exists(b, to) ? to : NULL;
}

/* What text is read as, to be compared with a value of this type. */
static const struct type *reading_for(const struct type *type)
{
    if (type_layout(type) == LAYOUT_TEXT)
        return type_of(TYPE_STRING);
    if (type_is_temporal(type))
        return type_time_like(type, MAX_DATETIME_SCALE);
    if (type_is_real(type))
        return type_of(TYPE_DOUBLE);
    return type_is_numeric(type) && type->kind != TYPE_BOOLEAN ? type_of(TYPE_NUMBER) : type;
}

const struct type *expr_comparison_type(struct arena *arena, const struct type *a,
                                        const struct type *b)
{
    const struct type *type = family_type(arena, a, b, expr_comparison_type);

    if (type)
        return type;
    if ((type_is_binary(a) && type_is_string(b)) || (type_is_string(a) && type_is_binary(b)))
        type = type_of(TYPE_VARBINARY);
    else if (type_layout(a) == LAYOUT_TEXT || (type_is_integer(a) && type_is_temporal(b)))
        type = reading_for(b);
    else if (type_layout(b) == LAYOUT_TEXT || (type_is_integer(b) && type_is_temporal(a)))
        type = reading_for(a);
    return if_castable(a, b, type);
}

const struct type *branch_type(struct arena *arena, const struct type *a, const struct type *b)
{
    const struct type *type = family_type(arena, a, b, branch_type);
    bool has_text = type_is_string(a) || type_is_string(b);

    if (type || (!has_text && (type_is_nested(a) || type_is_nested(b))))
        return type;
    if (makes_text_bytes(a) || makes_text_bytes(b))
        return type_varbinary((type_is_binary(a) ? a : b)->text_form);
    return if_castable(a, b, type_of(TYPE_STRING));
}

const struct type *unify(struct binder *binder, struct exprs exprs, size_t first, size_t step,
                         type_rule *rule, struct location at, struct lade_error *err)
{
    struct arena *arena = binder->arena;
    const struct type *type = type_of(TYPE_NULL);

    for (size_t i = first; i < exprs.count; i += step) {
        const struct type *next = exprs.items[i]->type, *both = rule(arena, type, next);

        if (!both) {
            error_at(err, at, "cannot %s %s with %s", rule == branch_type ? "mix" : "compare",
                     type_name(arena, type), type_name(arena, next));
            error_hint(err, "CAST one of them.");
            return NULL;
        }
        type = both;
    }
    if (type_is_instant(type))
        type = type_time_like(type, type->scale);
    for (size_t i = first; i < exprs.count; i += step) {
        const struct expr **item = &exprs.items[i];

        if (type_is_string(type))
            *item = node_convert_argument(binder, *item, type);
        else if (!node_try_convert(binder, item, type, at, err))
            return NULL;
    }
    return type;
}

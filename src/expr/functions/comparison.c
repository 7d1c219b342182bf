/* Comparisons, IN and BETWEEN. */
#include "expr/function.h"
#include "expr/typing.h"
#include "types/number.h"

/* A comparison is the set of outcomes for which it holds. */
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline bool holds(int outcomes, int order)
{
    return outcomes >> (ORDER(order, 0) + 1) & 1;
}

static int compare_rows(const struct column *args, size_t row)
{
    struct value a = column_get(&args[0], row), b = column_get(&args[1], row);

    return value_compare(args[0].type, &a, &b);
}

static void compare_texts(int outcomes, const struct text *a, const struct text *b,
                          struct column *out)
{
    const bool *valid = out->valid;
    int64_t *restrict result = out->integers;

    if (outcomes == EQUAL || outcomes == (LESS | GREATER))
        for (size_t i = 0, rows = out->rows; i < rows; i++)
            result[i] = valid[i] & (text_equal(a[i], b[i]) == (outcomes == EQUAL));
    else
        for (size_t i = 0, rows = out->rows; i < rows; i++)
            result[i] = valid[i] & holds(outcomes, text_compare(a[i], b[i]));
}

static void compare(const struct expr *node, const struct column *args, struct column *out,
                    struct arena *arena)
{
    const struct column a = args[0], b = args[1];
    const bool *valid = out->valid;
    int64_t *restrict result = out->integers;
    int outcomes = node->function->variant;
    enum layout layout = type_layout(a.type);
    size_t rows = out->rows;

    (void)arena;
    if (layout == LAYOUT_INTEGER)
        for (size_t i = 0; i < rows; i++)
            result[i] = valid[i] & holds(outcomes, ORDER(a.integers[i], b.integers[i]));
    else if (layout == LAYOUT_WIDE && a.type->kind != TYPE_IPV6)
        for (size_t i = 0; i < rows; i++)
            result[i] = valid[i] & holds(outcomes, ORDER(a.wides[i], b.wides[i]));
    else if (layout == LAYOUT_REAL)
        for (size_t i = 0; i < rows; i++)
            result[i] = valid[i] & holds(outcomes, real_compare(a.reals[i], b.reals[i]));
    else if (layout == LAYOUT_NUMBER)
        for (size_t i = 0; i < rows; i++)
            result[i] = valid[i] & holds(outcomes, number_compare(a.numbers[i], b.numbers[i]));
    else if (layout == LAYOUT_TEXT)
        compare_texts(outcomes, a.texts, b.texts, out);
    else
        for (size_t i = 0; i < rows; i++)
            result[i] = valid[i] & holds(outcomes, compare_rows(args, i));
}

static enum fault is_same(struct row *row, struct value *out)
{
    out->integer = value_compare(row_type(row, 0), &row->args[0], &row->args[1]) == 0;
    return FAULT_NONE;
}

/* Text is read to 38 digits, which would make a quoted LARGEINT equal its neighbours. */
static void read_largeint_literals(struct call *call)
{
    const struct type *largeint = type_of(TYPE_LARGEINT);
    bool meets_largeint = false;

    for (size_t i = 0; i < call->count; i++)
        meets_largeint |= call->args[i]->type->kind == TYPE_LARGEINT;
    for (size_t i = 0; meets_largeint && i < call->count; i++) {
        const struct value *literal = expr_constant_value(call->args[i]);
        struct cast_context context = { .arena = call->binder->arena };
        struct value integer;

        if (literal && type_is_string(call->args[i]->type) &&
            !value_cast(&context, call->args[i]->type, literal, largeint, &integer))
            call->args[i] = expr_constant(call->binder, largeint, &integer);
    }
}

static bool bind_comparison(struct call *call)
{
    read_largeint_literals(call);
    return unify(call->binder, call->node->args, 0, 1, expr_comparison_type, call->at, call->err);
}

static bool bind_extreme(struct call *call)
{
    if (!bind_comparison(call))
        return false;
    const struct type *type = call->args[0]->type;

    call->node->type = type_is_instant(type) ? type_time_like(type, type->scale) : type;
    return true;
}

static enum fault extreme(struct row *row, struct value *out)
{
    *out = row->args[0];
    for (size_t i = 1; i < row->count; i++) {
        if (i > 1 && !budget_step(value_size(row->node->type, out)))
            return FAULT_TOO_LARGE;
        if (holds(row->variant, value_compare(row->node->type, &row->args[i], out)))
            *out = row->args[i];
    }
    return FAULT_NONE;
}

static bool bind_between(struct call *call)
{
    const struct expr *subject = node_share(call->binder, call->args[0]), *low, *high, *both;

    if (!call_other(call, ">=", subject, call->args[1], &low) ||
        !call_other(call, "<=", subject, call->args[2], &high) ||
        !call_other(call, "and", low, high, &both))
        return false;
    call->result = node_let(call->binder, subject, both);
    return true;
}

/* The constants of an IN list, sorted. */
struct set {
    struct value *items;
    size_t count;
    bool has_null;
};

static int compare_members(const void *a, const void *b, void *type)
{
    return value_compare(*(const struct type **)type, a, b);
}

static bool set_has(const struct set *set, const struct type *type, const struct value *value)
{
    for (size_t low = 0, high = set->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = value_compare(type, value, &set->items[middle]);

        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

static enum fault search_set(struct row *row, struct value *out)
{
    const struct set *set = row->node->data;

    out->integer = set_has(set, row_type(row, 0), &row->args[0]);
    return !out->integer && set->has_null ? give_null(out) : FAULT_NONE;
}

/* The subject and the constants of an IN list that `=` would compare in the same way. */
struct group {
    const struct type *type;
    struct exprs members;
};

static bool compare_alike(const struct type *a, const struct type *b)
{
    if (type_is_numeric(a) && type_is_numeric(b))
        return type_is_real(a) == type_is_real(b) &&
               (a->kind == TYPE_LARGEINT) == (b->kind == TYPE_LARGEINT);
    return (type_is_string(a) && type_is_string(b)) || a->kind == b->kind;
}

static bool join_group(struct arena *arena, struct group *group, const struct expr *subject,
                       const struct expr *item)
{
    const struct type *type = expr_comparison_type(arena, subject->type, item->type);

    if (!type || !expr_constant_value(item))
        return false;
    if (group->type)
        type = compare_alike(group->type, type) ? expr_comparison_type(arena, group->type, type)
                                                : NULL;
    if (!type)
        return false;
    group->type = type;
    *LIST_PUSH(arena, &group->members) = item;
    return true;
}

/* Turns the call into a search of the group. A member that does not convert is left to `=`. */
static const struct expr *bind_search(struct call *call, const struct expr *subject,
                                      const struct group *group, struct exprs *others)
{
    struct arena *arena = call->binder->arena;
    struct set *set = ARENA_NEW(arena, struct set);
    const struct type *type = group->type;

    for (size_t i = 0; i < group->members.count; i++) {
        const struct expr *member = group->members.items[i];
        const struct value *value = expr_constant_value(node_convert(call->binder, member, type));

        if (!value)
            *LIST_PUSH(arena, others) = member;
        else if (value->valid)
            *LIST_PUSH(arena, set) = *value;
        else
            set->has_null = true;
    }
    if (set->count)
        qsort_r(set->items, set->count, sizeof *set->items, compare_members, &type);
    call->args[0] = node_convert(call->binder, subject, type);
    call->node->args.count = 1;
    call->node->data = set;
    return node_fold(call->binder, call->node);
}

static bool bind_in(struct call *call)
{
    struct arena *arena = call->binder->arena;
    const struct expr *subject = node_share(call->binder, call->args[0]), *any;
    struct group group = { 0 };
    struct exprs others = { 0 }, tests = { 0 };

    if (subject->type->kind == TYPE_LARGEINT)
        read_largeint_literals(call);
    for (size_t i = 1; i < call->count; i++)
        if (!join_group(arena, &group, subject, call->args[i]))
            *LIST_PUSH(arena, &others) = call->args[i];
    if (group.type)
        *LIST_PUSH(arena, &tests) = bind_search(call, subject, &group, &others);
    for (size_t i = 0; i < others.count; i++)
        if (!call_other(call, "=", subject, others.items[i], LIST_PUSH(arena, &tests)))
            return false;
    any = tests.items[0];
    if (tests.count > 1 &&
        !bind_builtin(call->binder, "or", tests.items, tests.count, call->at, &any, call->err))
        return false;
    call->result = node_let(call->binder, subject, any);
    return true;
}

static const struct function functions[] = {
    { "=", "any a, any b", TYPE_BOOLEAN, "Equal.", "'1.0' = 1", "1", bind_comparison,
      .batch = compare, .variant = EQUAL, .is_operator = true },
    { "!= <>", "any a, any b", TYPE_BOOLEAN, "Not equal.", "'a' != 'A'", "1", bind_comparison,
      .batch = compare, .variant = LESS | GREATER, .is_operator = true },
    { "<", "any a, any b", TYPE_BOOLEAN, "Less.", "'10' < '9'", "1", bind_comparison,
      .batch = compare, .variant = LESS, .is_operator = true },
    { "<=", "any a, any b", TYPE_BOOLEAN, "Less or equal.", "'10' <= 9", "0", bind_comparison,
      .batch = compare, .variant = LESS | EQUAL, .is_operator = true },
    { ">", "any a, any b", TYPE_BOOLEAN, "Greater.", "DATE '2024-03-09' > '2024-3-1'", "1",
      bind_comparison, .batch = compare, .variant = GREATER, .is_operator = true },
    { ">=", "any a, any b", TYPE_BOOLEAN, "Greater or equal.", "2 >= 2.0", "1", bind_comparison,
      .batch = compare, .variant = GREATER | EQUAL, .is_operator = true },
    { "<=>", "any a, any b", TYPE_BOOLEAN, "Equal, where NULL equals NULL. Never NULL.",
      "NULL <=> NULL", "1", bind_comparison, is_same, .sees_null = true, .is_operator = true },
    { "in", "any x, any item...", TYPE_BOOLEAN,
      "Whether x equals an item; NULL if it does not and one is NULL.", "2 IN (1, 2, 3)", "1",
      bind_in, search_set, .is_operator = true },
    { "between", "any x, any low, any high", TYPE_BOOLEAN, "Whether x >= low and x <= high.",
      "3 BETWEEN 1 AND 3", "1", bind_between, .is_operator = true },
    { "greatest", "any x...", VARIES, "The greatest, as > compares.", "greatest(3, 8)", "8",
      bind_extreme, extreme, .variant = GREATER },
    { "least", "any x...", VARIES, "The least, as < compares.", "least(3, 8)", "3", bind_extreme,
      extreme, .variant = LESS },
};

const struct family comparison_family = { "Comparisons", functions, COUNT(functions) };

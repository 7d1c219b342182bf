#include "query/plan/hints.h"

struct hints {
    const struct scope *scope;
    const struct relation *relation;
    struct scan_condition *items;
    size_t count;
};

static const struct comparison {
    const char *name;
    struct scan_condition forward, backward;
} comparisons[] = {
    { "=", { .comparison = COMPARE_EQ }, { .comparison = COMPARE_EQ } },
    { "<", { .comparison = COMPARE_LT }, { .comparison = COMPARE_GT } },
    { "<=", { .comparison = COMPARE_LE }, { .comparison = COMPARE_GE } },
    { ">", { .comparison = COMPARE_GT }, { .comparison = COMPARE_LT } },
    { ">=", { .comparison = COMPARE_GE }, { .comparison = COMPARE_LE } },
};

/* Whether a column's values stay apart, and in order, in the type that they are compared in. */
static bool keeps_order(const struct type *column, const struct type *common)
{
    if (type_is_string(column))
        return type_is_string(common);
    if (type_is_binary(column))
        return type_is_binary(common);
    /* All the times that a clock skips are one instant. */
    if (type_is_temporal(column))
        return type_is_temporal(common) && type_is_instant(column) == type_is_instant(common);
    if (column->kind == TYPE_LARGEINT)
        return common->kind == TYPE_LARGEINT;
    return type_is_numeric(column) && type_is_numeric(common) &&
           type_is_real(column) == type_is_real(common);
}

static bool cast_cleanly(const struct planner *planner, const struct type *from,
                         const struct value *value, const struct type *to, struct value *out)
{
    struct cast_context context = { planner->arena, planner->environment.zone };

    return cast_exists(from, to) && value_cast(&context, from, value, to, out) == FAULT_NONE &&
           out->valid;
}

/* The constant in the column's type, if comparing there gives the same answers. */
static bool narrow_constant(const struct planner *planner, const struct expr *constant,
                            const struct type *column, struct value *out)
{
    const struct value *value = expr_constant_value(constant);
    const struct type *common = expr_comparison_type(planner->arena, column, expr_type(constant));
    struct value compared, widened;

    return value && common && keeps_order(column, common) &&
           cast_cleanly(planner, expr_type(constant), value, common, &compared) &&
           cast_cleanly(planner, common, &compared, column, out) &&
           cast_cleanly(planner, column, out, common, &widened) &&
           value_compare(common, &compared, &widened) == 0;
}

static void try_hint(struct hints *hints, const struct ast_expr *subject,
                     struct scan_condition condition, const struct ast_expr *other)
{
    const struct planner *planner = hints->scope->planner;
    const struct relation_column *column = tree_column(subject);
    struct lade_error reported_by_the_filter;
    struct term constant;

    if (!column || tree_relations(other) ||
        !scope_bind(hints->scope, 0, other, &constant, &reported_by_the_filter) ||
        !narrow_constant(planner, constant.expr, column->field.type, &condition.constant))
        return;
    condition.column = (size_t)(column - hints->relation->columns.items);
    *LIST_PUSH(planner->arena, hints) = condition;
}

void hints_find(const struct scope *scope, const struct relation *relation,
                struct scan_request *request)
{
    struct hints hints = { .scope = scope, .relation = relation };

    for (size_t i = 0; i < relation->before.count; i++) {
        const struct ast_expr *tree = relation->before.items[i], **args = tree->args.items;

        if (tree_is_call(tree, "between", 3)) {
            try_hint(&hints, args[0], (struct scan_condition){ .comparison = COMPARE_GE }, args[1]);
            try_hint(&hints, args[0], (struct scan_condition){ .comparison = COMPARE_LE }, args[2]);
        }
        for (size_t c = 0; c < COUNT(comparisons); c++) {
            if (tree_is_call(tree, comparisons[c].name, 2)) {
                try_hint(&hints, args[0], comparisons[c].forward, args[1]);
                try_hint(&hints, args[1], comparisons[c].backward, args[0]);
            }
        }
    }
    request->conditions = hints.items;
    request->condition_count = hints.count;
}

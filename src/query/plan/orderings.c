#include "query/plan/orderings.h"

#include "query/plan/grouping.h"

static const char *const ordering_calls[] = {
    "<", "<=", ">", ">=", "between", "least", "greatest", "min", "max", "min_by", "max_by",
};

bool tree_is_untyped(const struct ast_expr *tree)
{
    const struct relation_column *column = tree_column(tree);

    if (column)
        return column->is_untyped;
    for (size_t i = 0; tree->kind != AST_CAST && i < tree->args.count; i++)
        if (tree_is_untyped(tree->args.items[i]))
            return true;
    return false;
}

static bool orders_its_arguments(const struct ast_expr *tree)
{
    for (size_t i = 0; i < COUNT(ordering_calls); i++)
        if (tree_is_call(tree, ordering_calls[i], tree->args.count))
            return true;
    return false;
}

/* One operand of another type makes it a comparison of numbers or dates. */
static void add_call(struct binder *binder, const struct ast_expr *call, struct step *step)
{
    const bool is_ranked = tree_is_call(call, "min_by", 2) || tree_is_call(call, "max_by", 2);
    struct ordering ordering = { .tree = call };
    bool has_untyped = false;

    for (size_t i = is_ranked; i < call->args.count; i++)
        has_untyped |= tree_is_untyped(call->args.items[i]);
    if (!has_untyped)
        return;
    for (size_t i = is_ranked; i < call->args.count; i++) {
        struct term *operand = LIST_PUSH(binder->arena, &ordering.operands);
        struct lade_error is_within_a_group_key;

        operand->tree = call->args.items[i];
        if (!expr_bind(binder, operand->tree, &operand->expr, &is_within_a_group_key))
            return;
        if (!type_is_string(expr_type(operand->expr)))
            return;
    }
    *LIST_PUSH(binder->arena, &step->orderings) = ordering;
}

void orderings_find(struct binder *binder, const struct ast_expr *tree, struct step *step)
{
    if (tree_is_aggregate(tree) && step->kind != STEP_GROUP)
        return;
    if (orders_its_arguments(tree))
        add_call(binder, tree, step);
    for (size_t i = 0; i < tree->args.count; i++)
        orderings_find(binder, tree->args.items[i], step);
}

void orderings_find_in_terms(struct binder *binder, struct step *step)
{
    for (size_t i = 0; i < step->terms.count; i++)
        orderings_find(binder, step->terms.items[i].tree, step);
}

void orderings_add_key(struct binder *binder, const struct ast_expr *tree, size_t column,
                       struct step *sort)
{
    struct ordering ordering = { .tree = tree };

    if (!type_is_string(sort->columns.items[column].type) || !tree_is_untyped(tree))
        return;
    *LIST_PUSH(binder->arena, &ordering.operands) = step_column(binder, sort, column);
    *LIST_PUSH(binder->arena, &sort->orderings) = ordering;
}

#include "query/plan/lateral.h"

static bool check_call(const struct ast_expr *call, struct lade_error *err)
{
    if (tree_is_call(call, "explode", 1) && !call->distinct)
        return true;
    error_at(err, call->at, "LATERAL VIEW takes only explode(), with one argument");
    return error_hint(err, "For the parts of a text, write explode(split_by_string(text, ',')).");
}

bool lateral_resolve(struct scope *scope, const struct ast_lateral_view *view,
                     const struct ast_expr **array, const struct type **item,
                     struct lade_error *err)
{
    struct term typed;

    if (!check_call(view->call, err))
        return false;
    if (!scope_resolve(scope, view->call->args.items[0], ALIASES_UNSEEN, array, err))
        return false;
    /* Columns have no positions yet, so this gives only the type. */
    if (!scope_bind(scope, 0, *array, &typed, err))
        return false;

    const struct type *type = expr_type(typed.expr);

    if (type->kind != TYPE_ARRAY) {
        error_at(err, view->call->at, "explode() takes an ARRAY, not %s",
                 type_name(scope->planner->arena, type));
        return error_hint(err, "Text or JSON such as [1, 2] can be cast: CAST(x AS ARRAY<INT>).");
    }
    *item = type_of_item(type, 0);
    return true;
}

static size_t count_mentions(const struct ast_expr *tree, const struct relation_column *column)
{
    size_t count = tree_column(tree) == column;

    for (size_t i = 0; i < tree->args.count; i++)
        count += count_mentions(tree->args.items[i], column);
    return count;
}

/* Marks the columns of `tree` that the query uses nowhere but in the array. */
static void mark_spent(const struct ast_expr *array, const struct ast_expr *tree, bool *is_spent)
{
    const struct relation_column *column = tree_column(tree);

    if (column && column->uses == count_mentions(array, column))
        is_spent[column->position] = true;
    for (size_t i = 0; i < tree->args.count; i++)
        mark_spent(array, tree->args.items[i], is_spent);
}

bool lateral_plan(const struct scope *scope, const struct relation *view, const struct step **step,
                  struct lade_error *err)
{
    struct arena *arena = scope->planner->arena;
    const struct fields *before = &(*step)->columns;
    struct step *explode = step_new(arena, STEP_EXPLODE, NULL);
    bool *is_spent = ARENA_ARRAY(arena, bool, before->count);

    explode->input = *step;
    for (size_t i = 0; i < before->count; i++)
        *LIST_PUSH(arena, &explode->columns) = before->items[i];
    if (view->columns.items->uses)
        *LIST_PUSH(arena, &explode->columns) = view->columns.items->field;
    mark_spent(view->exploded, view->exploded, is_spent);
    explode->explode.is_spent = is_spent;
    *step = explode;
    return scope_bind(scope, 0, view->exploded, LIST_PUSH(arena, &explode->terms), err);
}

#include "query/plan/select.h"

#include "base/limits.h"
#include "query/plan/compound.h"
#include "query/plan/from.h"
#include "query/plan/grouping.h"
#include "query/plan/joins.h"
#include "query/plan/orderings.h"
#include "query/plan/with.h"

/* A SELECT on its way to a plan. Its trees are resolved. */
struct draft {
    const struct ast_select *select;
    struct arena *arena;
    const struct fields *destinations; /* or 0 */
    struct scope scope;
    struct ast_exprs values; /* the results, and then what only ORDER BY needs */
    const struct ast_expr *having;
    struct sort_keys order;
    const struct step *last;
};

static bool resolve_operands(struct draft *draft, struct lade_error *err)
{
    const struct step *rows;

    if (!compound_plan(draft->scope.planner, draft->select, draft->destinations, &rows, err))
        return false;
    from_set_rows(&draft->scope, rows, draft->select->at);
    return true;
}

/* Without FROM there is one row, so that WHERE and aggregates need no other path. */
static bool resolve_from(struct draft *draft, struct lade_error *err)
{
    const struct ast_select *select = draft->select;
    const struct ast_expr *where;

    if (select->operands.count)
        return resolve_operands(draft, err);
    if (!select->from.count)
        from_set_rows(&draft->scope, step_rows(draft->arena, (struct fields){ 0 }, NULL, 1),
                      select->at);
    for (size_t i = 0; i < select->from.count; i++)
        if (!from_add(&draft->scope, &select->from.items[i], err))
            return false;
    if (!select->where)
        return true;
    if (!scope_resolve(&draft->scope, select->where, ALIASES_UNSEEN, &where, err))
        return false;
    from_place_where(&draft->scope, where);
    return true;
}

static bool resolve_result(struct draft *draft, const struct ast_result *result,
                           struct lade_error *err)
{
    const struct ast_expr *value = result->value, *tree;

    if (value->kind == AST_STAR && !draft->select->from.count && !draft->select->operands.count)
        return error_at(err, value->at, "* needs a FROM clause");
    if (value->kind == AST_STAR)
        return scope_expand_star(&draft->scope, value, err);
    if (!scope_resolve(&draft->scope, value, ALIASES_UNSEEN, &tree, err))
        return false;

    const char *name = result->alias ? result->alias
                       : value->kind == AST_COLUMN
                           ? value->name
                           : arena_text(draft->arena, result->written).bytes;

    *LIST_PUSH(draft->arena, &draft->scope.results) = (struct meaning){ name, tree };
    return true;
}

static bool check_width(const struct draft *draft, size_t count, struct lade_error *err)
{
    if (count <= MAX_COLUMNS)
        return true;
    error_set(err, ERROR_LIMIT, "the query has more than the limit of %d columns", MAX_COLUMNS);
    return error_locate(err, draft->select->at);
}

static void pad_results(struct draft *draft)
{
    struct meanings *results = &draft->scope.results;

    for (size_t i = 0; i < results->count && results->count < draft->destinations->count; i++) {
        if (strcmp(results->items[i].name, NO_FILE_COLUMN) == 0) {
            (void)LIST_PUSH(draft->arena, results);
            memmove(&results->items[i + 1], &results->items[i],
                    (results->count - 1 - i) * sizeof *results->items);
        }
    }
}

static bool resolve_results(struct draft *draft, struct lade_error *err)
{
    const struct meanings *results = &draft->scope.results;

    for (size_t i = 0; i < draft->select->results.count; i++)
        if (!resolve_result(draft, &draft->select->results.items[i], err) ||
            !check_width(draft, results->count, err))
            return false;
    pad_results(draft);
    for (size_t i = 0; i < results->count; i++)
        *LIST_PUSH(draft->arena, &draft->values) = results->items[i].tree;
    return true;
}

/* An item of GROUP BY or ORDER BY, where a whole number counts the results. */
static bool resolve_key(struct draft *draft, const char *clause, const struct ast_expr *tree,
                        enum alias_rule rule, const struct ast_expr **out, struct lade_error *err)
{
    const struct meanings *results = &draft->scope.results;

    if (tree->kind == AST_NUMBER) {
        char *end;
        long long ordinal = strtoll(arena_text(draft->arena, tree->text).bytes, &end, 10);

        if (*end == '\0') {
            if (ordinal < 1 || (size_t)ordinal > results->count)
                return error_at(err, tree->at, "%s %s is not a position from 1 to %zu", clause,
                                text_preview(tree->text).string, results->count);
            *out = results->items[ordinal - 1].tree;
            return true;
        }
    }
    return scope_resolve(&draft->scope, tree, rule, out, err);
}

static bool resolve_groups(struct draft *draft, struct lade_error *err)
{
    const struct ast_select *select = draft->select;

    if (!check_width(draft, select->group_by.count, err))
        return false;
    for (size_t i = 0; i < select->group_by.count; i++)
        if (!resolve_key(draft, "GROUP BY", select->group_by.items[i], ALIASES_AFTER_COLUMNS,
                         LIST_PUSH(draft->arena, &draft->scope.keys), err))
            return false;
    return !select->having ||
           scope_resolve(&draft->scope, select->having, ALIASES_AFTER_KEYS, &draft->having, err);
}

static bool resolve_order(struct draft *draft, struct lade_error *err)
{
    const struct ast_select *select = draft->select;

    if (!check_width(draft, select->order_by.count, err))
        return false;
    for (size_t i = 0; i < select->order_by.count; i++) {
        const struct ast_order *order = &select->order_by.items[i];
        const struct ast_expr *tree = NULL;

        if (!resolve_key(draft, "ORDER BY", order->value, ALIASES_FIRST, &tree, err))
            return false;

        size_t column = trees_find(&draft->values, tree);

        if (column == NOT_FOUND) {
            if (select->distinct)
                return error_at(err, order->value->at,
                                "with DISTINCT, ORDER BY can use only what is selected");
            column = draft->values.count;
            *LIST_PUSH(draft->arena, &draft->values) = tree;
        }
        *LIST_PUSH(draft->arena, &draft->order) =
            (struct sort_key){ column, order->descending, order->nulls_first };
    }
    return true;
}

static bool is_grouped(const struct draft *draft)
{
    for (size_t i = 0; i < draft->values.count; i++)
        if (tree_has_aggregate(draft->values.items[i]))
            return true;
    return draft->scope.keys.count || (draft->having && tree_has_aggregate(draft->having));
}

static void name_results(const struct draft *draft, struct step *project)
{
    for (size_t i = 0; i < draft->scope.results.count; i++)
        project->columns.items[i].name = draft->scope.results.items[i].name;
}

static bool add_having(struct draft *draft, struct binder *binder, struct lade_error *err)
{
    struct terms having = { 0 };

    LIST_PUSH(draft->arena, &having)->tree = draft->having;
    if (!expr_bind_condition(binder, draft->having, &having.items->expr, err))
        return false;

    struct step *filter = step_filter(draft->arena, draft->last, having);

    orderings_find_in_terms(binder, filter);
    draft->last = filter;
    return true;
}

static void find_group_orderings(struct binder *rows, struct step *group)
{
    for (size_t i = 0; i < group->group.aggregates.count; i++)
        orderings_find(rows, group->group.aggregates.items[i].argument.tree, group);
}

/* Groups the rows if they must be, applies HAVING, and computes the values. */
static bool add_values(struct draft *draft, struct lade_error *err)
{
    size_t first_position = 0;
    struct binder rows = scope_binder(&draft->scope, &first_position), *binder = &rows;
    struct terms values = { 0 };
    struct grouping grouping = { 0 };

    if (is_grouped(draft)) {
        if (!grouping_start(&grouping, &draft->scope, draft->last, err))
            return false;
        binder = &grouping.binder;
        draft->last = grouping.step;
    }
    for (size_t i = 0; i < draft->values.count; i++) {
        struct term *value = LIST_PUSH(draft->arena, &values);

        value->tree = draft->values.items[i];
        if (!expr_bind(binder, value->tree, &value->expr, err))
            return false;
        if (i < draft->destinations->count)
            value->expr = expr_lossless_for(value->expr, draft->destinations->items[i].type);
    }
    if (draft->having && !add_having(draft, binder, err))
        return false;

    struct step *project = step_project(draft->arena, draft->last, values);

    orderings_find_in_terms(binder, project);
    if (grouping.step)
        find_group_orderings(&rows, grouping.step);
    name_results(draft, project);
    draft->last = project;
    return true;
}

static void add_sort(struct draft *draft)
{
    const struct ast_select *select = draft->select;
    struct binder binder = planner_binder(draft->scope.planner);
    struct step *sort = step_new(draft->arena, STEP_SORT, draft->last);

    sort->sort.keys = draft->order;
    for (size_t i = 0; i < draft->order.count; i++) {
        const size_t column = draft->order.items[i].column;
        const struct ast_expr *tree = draft->values.items[column];

        LIST_PUSH(draft->arena, &sort->terms)->tree = tree;
        orderings_add_key(&binder, tree, column, sort);
    }
    if (!select->has_limit ||
        __builtin_add_overflow(select->offset, select->limit, &sort->sort.wanted))
        sort->sort.wanted = UINT64_MAX;
    draft->last = sort;
}

static void add_limit(struct draft *draft)
{
    struct step *limit = step_new(draft->arena, STEP_LIMIT, draft->last);

    limit->limit.offset = draft->select->offset;
    limit->limit.count = draft->select->has_limit ? draft->select->limit : UINT64_MAX;
    draft->last = limit;
}

static void drop_sort_columns(struct draft *draft)
{
    struct binder binder = planner_binder(draft->scope.planner);
    struct terms results = { 0 };

    for (size_t i = 0; i < draft->scope.results.count; i++)
        *LIST_PUSH(draft->arena, &results) = step_column(&binder, draft->last, i);

    struct step *project = step_project(draft->arena, draft->last, results);

    name_results(draft, project);
    draft->last = project;
}

/* For a query that has this one in its FROM. */
static const struct step *mark_untyped(const struct draft *draft)
{
    struct step *last = arena_copy(draft->arena, draft->last, sizeof *last);
    bool *is_untyped = ARENA_ARRAY(draft->arena, bool, last->columns.count);

    for (size_t i = 0; i < last->columns.count; i++)
        is_untyped[i] = tree_is_untyped(draft->values.items[i]);
    last->is_untyped = is_untyped;
    return last;
}

bool plan_select_into(const struct planner *planner, const struct ast_select *select,
                      const struct fields *destinations, const struct query_plan **out,
                      struct lade_error *err)
{
    struct draft draft = { select, planner->arena, destinations, .scope.planner = planner };
    struct query_plan *plan = ARENA_NEW(planner->arena, struct query_plan);

    if (!with_plan(planner, &select->with, &draft.scope.planner, err))
        return false;
    if (!resolve_from(&draft, err) || !resolve_results(&draft, err) ||
        !resolve_groups(&draft, err) || !resolve_order(&draft, err))
        return false;
    scope_show_to_subqueries(&draft.scope);
    if (!joins_plan(&draft.scope, &draft.last, err) || !add_values(&draft, err))
        return false;
    if (select->distinct)
        draft.last = grouping_distinct(planner, draft.last);
    if (draft.order.count)
        add_sort(&draft);
    if (select->has_limit || select->offset)
        add_limit(&draft);
    if (draft.values.count > draft.scope.results.count)
        drop_sort_columns(&draft);
    plan->last = mark_untyped(&draft);
    plan->least_refused = planner->least_refused;
    *out = plan;
    return true;
}

bool plan_select(const struct planner *planner, const struct ast_select *select,
                 const struct query_plan **out, struct lade_error *err)
{
    return plan_select_into(planner, select, &(struct fields){ 0 }, out, err);
}

const struct fields *query_plan_columns(const struct query_plan *plan)
{
    return &plan->last->columns;
}

#include "query/plan/joins.h"

#include "query/plan/hints.h"
#include "query/plan/lateral.h"
#include "query/plan/orderings.h"

static void number_columns(struct scope *scope)
{
    size_t position = 0;

    for (size_t i = 0; i < scope->relations.count; i++) {
        struct relation *relation = &scope->relations.items[i];

        relation->first_position = position;
        for (size_t c = 0; c < relation->columns.count; c++)
            if (relation->columns.items[c].uses)
                relation->columns.items[c].position = position++;
    }
}

static const struct step *scan_table(const struct scope *scope, const struct relation *relation)
{
    struct arena *arena = scope->planner->arena;
    struct step *step = step_new(arena, STEP_SCAN, NULL);
    size_t *chosen = ARENA_ARRAY(arena, size_t, relation->columns.count);

    for (size_t i = 0; i < relation->columns.count; i++) {
        if (relation->columns.items[i].uses) {
            chosen[step->columns.count] = i;
            *LIST_PUSH(arena, &step->columns) = relation->columns.items[i].field;
        }
    }
    step->scan.database = relation->table.database;
    step->scan.request = (struct scan_request){
        .table = relation->table.def,
        .columns = chosen,
        .column_count = step->columns.count,
    };
    step->scan.request.takes_verbatim = true;
    hints_find(scope, relation, &step->scan.request);
    return step;
}

static const struct step *drop_unused(const struct scope *scope, const struct relation *relation)
{
    struct binder binder = planner_binder(scope->planner);
    struct terms used = { 0 };

    for (size_t i = 0; i < relation->columns.count; i++)
        if (relation->columns.items[i].uses)
            *LIST_PUSH(binder.arena, &used) = step_column(&binder, relation->rows, i);
    if (used.count == relation->columns.count)
        return relation->rows;
    return step_project(binder.arena, relation->rows, used);
}

static bool add_filter(const struct scope *scope, size_t first_position,
                       const struct ast_exprs *trees, const struct step **step,
                       struct lade_error *err)
{
    struct binder binder = scope_binder(scope, &first_position);
    struct terms conditions = { 0 };

    if (!trees->count)
        return true;
    if (!scope_bind_conditions(scope, first_position, trees, &conditions, err))
        return false;

    struct step *filter = step_filter(binder.arena, *step, conditions);

    orderings_find_in_terms(&binder, filter);
    *step = filter;
    return true;
}

/* Leaves *key zeroed unless the condition equates something of each side. */
static bool find_key(const struct scope *scope, size_t level, const struct ast_expr *condition,
                     struct join_key *key, struct lade_error *err)
{
    struct binder binder = planner_binder(scope->planner);
    relation_set own = (relation_set)1 << level;
    bool nulls_match = tree_is_call(condition, "<=>", 2);

    *key = (struct join_key){ 0 };
    if (!nulls_match && !tree_is_call(condition, "=", 2))
        return true;

    bool swapped = tree_relations(condition->args.items[0]) == own;
    const struct ast_expr *left = condition->args.items[swapped];
    const struct ast_expr *right = condition->args.items[!swapped];

    if (tree_relations(right) != own || !tree_relations(left) || tree_relations(left) >= own)
        return true;
    key->nulls_match = nulls_match;
    if (!scope_bind(scope, 0, left, &key->left, err) ||
        !scope_bind(scope, scope->relations.items[level].first_position, right, &key->right, err))
        return false;

    const struct type *common =
        expr_comparison_type(binder.arena, expr_type(key->left.expr), expr_type(key->right.expr));

    if (!common) {
        *key = (struct join_key){ 0 };
        return true;
    }
    return expr_cast(&binder, key->left.expr, common, left->at, &key->left.expr, err) &&
           expr_cast(&binder, key->right.expr, common, right->at, &key->right.expr, err);
}

static bool add_join(const struct scope *scope, size_t level, const struct step *right,
                     const struct step **step, struct lade_error *err)
{
    struct arena *arena = scope->planner->arena;
    const struct relation *relation = &scope->relations.items[level];
    struct step *join = step_new(arena, STEP_JOIN, NULL);
    const struct step *sides[] = { *step, right };
    size_t first_position = 0;
    struct binder binder = scope_binder(scope, &first_position);
    struct terms conditions = { 0 };

    join->input = *step;
    join->join.kind = relation->join;
    join->join.right = right;
    for (size_t side = 0; side < COUNT(sides); side++)
        for (size_t i = 0; i < sides[side]->columns.count; i++)
            *LIST_PUSH(arena, &join->columns) = sides[side]->columns.items[i];
    if (!scope_bind_conditions(scope, 0, &relation->on, &conditions, err))
        return false;
    for (size_t i = 0; i < conditions.count; i++) {
        struct join_key key;

        if (!find_key(scope, level, conditions.items[i].tree, &key, err))
            return false;
        if (key.left.expr)
            *LIST_PUSH(arena, &join->join.keys) = key;
        else
            *LIST_PUSH(arena, &join->terms) = conditions.items[i];
    }
    orderings_find_in_terms(&binder, join);
    *step = join;
    return true;
}

static bool add_relation(const struct scope *scope, size_t level, const struct step **step,
                         struct lade_error *err)
{
    const struct relation *relation = &scope->relations.items[level];
    const struct step *rows =
        relation->table.def ? scan_table(scope, relation) : drop_unused(scope, relation);

    if (!add_filter(scope, relation->first_position, &relation->before, &rows, err))
        return false;
    if (level)
        return add_join(scope, level, rows, step, err);
    *step = rows;
    return true;
}

bool joins_plan(struct scope *scope, const struct step **out, struct lade_error *err)
{
    number_columns(scope);
    for (size_t level = 0; level < scope->relations.count; level++) {
        const struct relation *relation = &scope->relations.items[level];

        if (relation->exploded ? !lateral_plan(scope, relation, out, err)
                               : !add_relation(scope, level, out, err))
            return false;
        if (!add_filter(scope, 0, &relation->after, out, err))
            return false;
    }
    return true;
}

#include "plan/assertions.h"

#include <assert.h>

#include "plan/load_plan.h"
#include "query/lost_values.h"
#include "query/plan/grouping.h"
#include "query/plan/joins.h"
#include "query/subqueries.h"

static bool add_assertion(struct binder *binder, const struct ast_assertion *written,
                          const struct ast_expr *condition, struct terms *results,
                          struct assertions *out, struct lade_error *err)
{
    const struct subqueries *subqueries = binder->planner->subqueries;
    struct assertion assertion = { *written, .column = results->count,
                                   .first_subquery = subqueries->count };
    struct term truth = { .tree = condition };

    if (!expr_bind_condition(binder, condition, &truth.expr, err) ||
        !operands_bind(binder, condition, &assertion.operands, err))
        return false;
    assertion.end_subquery = subqueries->count;
    *LIST_PUSH(binder->arena, results) = truth;
    for (size_t i = 0; i < assertion.operands.count; i++)
        *LIST_PUSH(binder->arena, results) =
            (struct term){ assertion.operands.items[i].value, assertion.operands.items[i].tree };
    *LIST_PUSH(binder->arena, out) = assertion;
    return true;
}

static const struct query_plan *project(const struct planner *planner, const struct step *input,
                                        struct terms results)
{
    struct query_plan *query = ARENA_NEW(planner->arena, struct query_plan);

    query->last = step_project(planner->arena, input, results);
    query->least_refused = planner->least_refused;
    return query;
}

static bool refuse_rows(struct binder *binder, const struct ast_expr *node, const struct expr **out,
                        struct lade_error *err)
{
    (void)binder, (void)out;
    if (node->kind != AST_COLUMN && !tree_is_aggregate(node))
        return true;
    error_at(err, node->at, "an ASSERT statement has no rows for \"%s\" to read", node->name);
    return error_hint(err, "Read a table in a subquery, as in (SELECT count(*) FROM t) > 0.");
}

bool plan_assertion(const struct planner *planner, const struct ast_assertion *written,
                    struct assertions *out, struct lade_error *err)
{
    struct binder binder = planner_binder(planner);
    struct terms results = { 0 };

    *out = (struct assertions){ 0 };
    binder.resolve = refuse_rows;
    if (!add_assertion(&binder, written, written->condition, &results, out, err))
        return false;
    out->query =
        project(planner, step_rows(planner->arena, (struct fields){ 0 }, NULL, 1), results);
    return true;
}

/* It is not read, so its user needs no right to read it. */
static void enter_table(struct scope *scope, const struct table_ref *table, struct location at)
{
    struct arena *arena = scope->planner->arena;
    struct relation *relation = LIST_PUSH(arena, &scope->relations);
    const struct column_defs *columns = &table->def->columns;

    *relation =
        (struct relation){ .database = table->database, .name = table->def->name, .table = *table };
    for (size_t i = 0; i < columns->count; i++)
        LIST_PUSH(arena, &relation->columns)->field =
            (struct field){ columns->items[i].name, columns->items[i].type };
    for (size_t i = 0; i < columns->count; i++) {
        const struct ast_expr *tree = tree_of_column(scope, &relation->columns.items[i], at);

        *LIST_PUSH(arena, &scope->columns) = (struct meaning){ columns->items[i].name, tree };
    }
}

static bool check_only_aggregates(const struct ast_expr *tree, struct lade_error *err)
{
    if (tree->kind == AST_COLUMN) {
        error_at(err, tree->at, "ASSERT sees column \"%s\" only inside an aggregate", tree->name);
        return error_hint(err, "Write one such as sum() or min(), or test each row with CHECK.");
    }
    for (size_t i = 0; !tree_is_aggregate(tree) && i < tree->args.count; i++)
        if (!check_only_aggregates(tree->args.items[i], err))
            return false;
    return true;
}

/* NOT_FOUND unless the load knows what the column gets. */
static size_t place_of(const struct clause_plan *clause, size_t column)
{
    if (!clause->columns[column].is_known)
        return NOT_FOUND;
    for (size_t i = 0; i < clause->write.column_count; i++)
        if (clause->write.columns[i].index == column)
            return i;
    return NOT_FOUND;
}

static bool find_places(const struct clause_plan *clause, struct arena *arena, struct location at,
                        struct assertions *out, struct lade_error *err)
{
    size_t *places = ARENA_ARRAY(arena, size_t, out->scan->column_count);

    out->places = places;
    for (size_t i = 0; i < out->scan->column_count; i++) {
        places[i] = place_of(clause, out->scan->columns[i]);
        if (places[i] != NOT_FOUND)
            continue;
        error_at(err, at, "ASSERT cannot see column \"%s\", whose values do not come from the load",
                 clause->columns[out->scan->columns[i]].def->name);
        return error_hint(err, "Test the table with an ASSERT statement after the load.");
    }
    return true;
}

bool plan_clause_assertions(const struct planner *planner, const struct ast_assertions *written,
                            const struct clause_plan *clause, struct assertions *out,
                            struct lade_error *err)
{
    const struct ast_expr **conditions =
        ARENA_ARRAY(planner->arena, const struct ast_expr *, written->count);
    struct scope scope = { .planner = planner };
    struct terms results = { 0 };
    struct grouping grouping;
    const struct step *scan;

    assert(written->count);
    enter_table(&scope, &clause->table, written->items->at);
    for (size_t i = 0; i < written->count; i++)
        if (!scope_resolve(&scope, written->items[i].condition, ALIASES_UNSEEN, &conditions[i],
                           err) ||
            !check_only_aggregates(conditions[i], err))
            return false;
    if (!joins_plan(&scope, &scan, err) || !grouping_start(&grouping, &scope, scan, err))
        return false;
    for (size_t i = 0; i < written->count; i++)
        if (!add_assertion(&grouping.binder, &written->items[i], conditions[i], &results, out, err))
            return false;
    assert(scan->kind == STEP_SCAN);
    out->scan = &scan->scan.request;
    out->query = project(planner, grouping.step, results);
    return find_places(clause, planner->arena, written->items->at, out, err);
}

void warn_of_untested_condition(struct warnings *warnings, const char *keyword,
                                const struct ast_assertion *written, const char *outdated)
{
    struct buffer warning = { 0 };

    buffer_printf(&warning, "only a run can test %s ", keyword);
    condition_describe(written, &warning);
    buffer_printf(&warning, ": it depends on \"%s\", which lacks the script's changes in a check",
                  outdated);
    warnings_add(warnings, NULL, buffer_string(&warning));
    buffer_free(&warning);
}

/* The subqueries before those of the assertions have decided which rows were loaded. */
static const char *find_outdated(const struct assertions *all, const struct assertion *assertion,
                                 const struct subqueries *subqueries)
{
    const char *outdated = subqueries_find_outdated(subqueries, 0, all->items->first_subquery);

    if (outdated)
        return outdated;
    return subqueries_find_outdated(subqueries, assertion->first_subquery, assertion->end_subquery);
}

static bool refuse(const struct assertion *assertion, const struct column *truth,
                   const struct zone *zone, struct lade_error *err)
{
    const enum fault fault = column_fault(truth, 0);
    struct buffer cause = { 0 };

    if (assertion->written.comment)
        buffer_printf(&cause, "%s: ", assertion->written.comment);
    condition_describe(&assertion->written, &cause);
    if (truth->valid[0] && truth->integers[0])
        buffer_add_string(&cause, " has no answer under strict_mode");
    else
        buffer_add_string(&cause, truth->valid[0] ? " is false" : " is NULL");
    operands_describe(&assertion->operands, truth + 1, 0, zone, &cause);
    if (fault > FAULT_ROUNDED)
        buffer_printf(&cause, "; a value in it %s", fault_describe(fault));
    error_set(err, ERROR_QUALITY, "ASSERT failed: %s", buffer_string(&cause));
    buffer_free(&cause);
    return error_locate(err, assertion->written.at);
}

static void warn_of_fault(const struct assertion *assertion, enum fault fault,
                          struct warnings *warnings)
{
    struct buffer warning = { 0 };

    buffer_add_string(&warning, "ASSERT ");
    condition_describe(&assertion->written, &warning);
    buffer_printf(&warning, " is true, but a value in it %s, and counted as NULL",
                  fault_describe(fault));
    warnings_add(warnings, NULL, buffer_string(&warning));
    buffer_free(&warning);
}

static bool judge_row(const struct assertions *assertions, const struct subqueries *subqueries,
                      const struct batch *row, struct warnings *warnings, const struct zone *zone,
                      struct lade_error *err)
{
    for (size_t i = 0; i < assertions->count; i++) {
        const struct assertion *assertion = &assertions->items[i];
        const struct column *truth = &row->columns[assertion->column];
        const char *outdated = find_outdated(assertions, assertion, subqueries);

        if (outdated)
            warn_of_untested_condition(warnings, "ASSERT", &assertion->written, outdated);
        else if (!truth->valid[0] || !truth->integers[0])
            return refuse(assertion, truth, zone, err);
        else if (lost_values_find(truth, NULL, assertions->query->least_refused))
            return refuse(assertion, truth, zone, err);
        else if (column_fault(truth, 0) > FAULT_ROUNDED)
            warn_of_fault(assertion, column_fault(truth, 0), warnings);
    }
    return true;
}

bool assertions_judge(const struct assertions *assertions, const struct subqueries *subqueries,
                      const struct query_settings *settings, const struct zone *zone,
                      struct lade_error *err)
{
    struct source *rows = NULL;
    struct batch *row = NULL;
    bool ok = query_open(assertions->query, settings, &rows, err);

    if (ok)
        ok = rows->methods->next(rows, &row, err);
    source_close(rows);
    ok = subqueries_check(subqueries, err) && ok;
    assert(!ok || (row && row->rows == 1));
    if (ok)
        ok = judge_row(assertions, subqueries, row, settings->warnings, zone, err);
    batch_free(row);
    return ok;
}

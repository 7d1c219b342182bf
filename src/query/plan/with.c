#include "query/plan/with.h"

#include <strings.h>

struct named_query {
    const struct step *rows;
    const struct named_query *earlier; /* in the same WITH, and then in those around it */
};

static bool check_name_is_new(const struct ast_with *with, size_t index, struct lade_error *err)
{
    const struct ast_named_query *named = &with->items[index];

    for (size_t i = 0; i < index; i++)
        if (strcasecmp(with->items[i].name, named->name) == 0)
            return error_at(err, named->at, "WITH names \"%s\" twice", named->name);
    return true;
}

static bool rename_columns(struct arena *arena, const struct ast_named_query *named,
                           struct fields *columns, struct lade_error *err)
{
    const struct names *names = &named->columns;

    if (names->count != columns->count)
        return error_at(err, named->at, "\"%s\" lists %zu column%s, but its query has %zu",
                        named->name, names->count, plural(names->count), columns->count);
    columns->items = arena_copy(arena, columns->items, columns->count * sizeof *columns->items);
    for (size_t i = 0; i < names->count; i++) {
        if (names_find(names, names->items[i]) != i)
            return error_at(err, named->at, "column \"%s\" is listed twice", names->items[i]);
        columns->items[i].name = names->items[i];
    }
    return true;
}

static bool plan_named_query(const struct planner *planner, const struct ast_named_query *named,
                             const struct step **out, struct lade_error *err)
{
    const struct query_plan *plan;

    if (!plan_select(planner, named->query, &plan, err))
        return false;

    const struct step *rows = step_pad_missing_files(planner, plan->last, named->columns.count);
    struct step *step = step_new(planner->arena, STEP_WITH, rows);

    step->is_untyped = rows->is_untyped;
    step->with.name = named->name;
    step->with.depth = step_depth(rows) + 1;
    if (!step_check_depth(step, named->at, err))
        return false;
    *out = step;
    return !named->columns.count || rename_columns(planner->arena, named, &step->columns, err);
}

bool with_plan(const struct planner *planner, const struct ast_with *with,
               const struct planner **out, struct lade_error *err)
{
    for (size_t i = 0; i < with->count; i++) {
        struct named_query *named = ARENA_NEW(planner->arena, struct named_query);
        struct planner *wider = arena_copy(planner->arena, planner, sizeof *planner);

        if (!check_name_is_new(with, i, err))
            return false;
        if (!plan_named_query(planner, &with->items[i], &named->rows, err))
            return false;
        named->earlier = planner->named_queries;
        wider->named_queries = named;
        planner = wider;
    }
    *out = planner;
    return true;
}

const struct step *with_find(const struct planner *planner, const struct ast_name *name)
{
    if (name->database)
        return NULL;
    for (const struct named_query *named = planner->named_queries; named; named = named->earlier)
        if (strcasecmp(named->rows->with.name, name->name) == 0)
            return named->rows;
    return NULL;
}

#include "query/plan/subqueries.h"

#include "base/limits.h"
#include "grammar/parser.h"

static bool is_asked_for(const struct subquery *subquery, const struct subquery_request *request)
{
    return subquery->tree->kind == request->tree->kind &&
           (!request->subject || type_equal(subquery->subject, request->subject));
}

/* A statement that is kept to be run again, as for a replay, has its secrets masked. */
static bool check_secrets(const struct ast_expr *tree, struct lade_error *err)
{
    if (tree->name == tree->text.bytes || strcmp(tree->name, tree->text.bytes) != 0)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "a subquery holds a secret, which is not kept with a load");
    error_locate(err, tree->at);
    return error_hint(err, "Put it in a resource, and name that with the property \"resource\".");
}

static bool check_limits(const struct subqueries *all, const struct subquery_request *request,
                         struct lade_error *err)
{
    if (all->depth + request->depth > MAX_NESTING)
        error_set(err, ERROR_LIMIT, "nesting is deeper than the limit of %d levels", MAX_NESTING);
    else if (all->count >= MAX_SUBQUERIES)
        error_set(err, ERROR_LIMIT, "there are more subqueries than the limit of %d",
                  MAX_SUBQUERIES);
    else
        return true;
    return error_locate(err, request->tree->at);
}

static bool plan_query(const struct planner *outer, const struct subquery_request *request,
                       const struct query_plan **out, struct lade_error *err)
{
    struct planner planner = *outer;

    /* These stand for the statement's own input. */
    planner.body = NULL;
    planner.file_choice = NULL;
    planner.file_fields = NULL;
    planner.outside = outer->visible;
    planner.subqueries->depth += request->depth;
    const bool ok = plan_select(&planner, request->tree->select, out, err);

    planner.subqueries->depth -= request->depth;
    return ok;
}

static const struct type *copy_type(const struct type *type, struct arena *arena)
{
    struct type *copy = arena_copy(arena, type, sizeof *type);

    copy->members = (struct fields){ 0 };
    for (size_t i = 0; i < type->members.count; i++) {
        const struct field member = { arena_string(arena, type->members.items[i].name),
                                      copy_type(type->members.items[i].type, arena) };

        *LIST_PUSH(arena, &copy->members) = member;
    }
    return copy;
}

/* IN compares as `=` would. */
static bool plan_members(const struct planner *planner, struct subquery *subquery,
                         const struct type *column, struct lade_error *err)
{
    struct binder binder = planner_binder(planner);
    const struct type *type = expr_comparison_type(planner->arena, subquery->subject, column);

    if (!type) {
        error_at(err, subquery->tree->at, "cannot compare %s with %s",
                 type_name(planner->arena, subquery->subject), type_name(planner->arena, column));
        return error_hint(err, "CAST one of them.");
    }
    subquery->answer.type = type;
    return expr_cast(&binder, expr_input(&binder, 0, column), type, subquery->tree->at,
                     &subquery->member, err);
}

static bool plan_answer(const struct planner *planner, struct subquery *subquery,
                        struct lade_error *err)
{
    const struct fields *columns = query_plan_columns(subquery->query);

    if (subquery->tree->kind == AST_EXISTS) {
        subquery->answer.type = type_of(TYPE_BOOLEAN);
        return true;
    }
    if (columns->count != 1) {
        error_at(err, subquery->tree->at, "the subquery gives %zu columns, where one is needed",
                 columns->count);
        return error_hint(err, "Select one. To match on several, write a join.");
    }
    if (subquery->subject)
        return plan_members(planner, subquery, columns->items->type, err);
    subquery->answer.type = columns->items->type;
    return true;
}

static bool add_subquery(const struct planner *planner, const struct subquery_request *request,
                         struct subquery **out, struct lade_error *err)
{
    struct subquery *subquery = *out = ARENA_NEW(planner->arena, struct subquery);

    subquery->tree = request->tree;
    subquery->subject = request->subject ? copy_type(request->subject, planner->arena) : NULL;
    subquery->null_passes = request->null_passes;
    subquery->zone = planner->environment.zone;
    if (!check_limits(planner->subqueries, request, err) || !check_secrets(request->tree, err))
        return false;
    if (!plan_query(planner, request, &subquery->query, err))
        return false;
    if (!plan_answer(planner, subquery, err))
        return false;
    *LIST_PUSH(planner->arena, planner->subqueries) = subquery;
    return true;
}

/* An expression may be bound several times, and its subquery still runs once. */
static bool find_by_tree(const struct planner *planner, const struct subquery_request *request,
                         const struct subquery_answer **out, struct lade_error *err)
{
    const struct subqueries *all = planner->subqueries;
    struct subquery *added;

    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i]->tree->select == request->tree->select &&
            is_asked_for(all->items[i], request)) {
            *out = &all->items[i]->answer;
            return true;
        }
    }
    if (!add_subquery(planner, request, &added, err))
        return false;
    *out = &added->answer;
    return true;
}

/* A tree that lasts as long as the plan. */
static bool parse_again(const struct ast_expr *tree, struct arena *arena,
                        const struct ast_expr **out, struct lade_error *err)
{
    const struct ast_expr *parsed;

    if (!parse_expression(arena, arena_text(arena, tree->text), &parsed, err))
        return false;
    struct ast_expr *copy = arena_copy(arena, parsed, sizeof *copy);

    copy->kind = tree->kind;
    copy->at = tree->at;
    copy->text = arena_text(arena, tree->text);
    copy->name =
        tree->name == tree->text.bytes ? copy->text.bytes : arena_string(arena, tree->name);
    *out = copy;
    return true;
}

bool subquery_find_by_text(const struct planner *planner, const struct subquery_request *request,
                           const struct subquery_answer **out, struct lade_error *err)
{
    const struct subqueries *all = planner->subqueries;
    struct subquery_request lasting = *request;
    struct subquery *added;

    for (size_t i = 0; i < all->count; i++) {
        const struct subquery *known = all->items[i];

        if (known->is_found_by_text && text_equal(known->tree->text, request->tree->text) &&
            is_asked_for(known, request)) {
            *out = &known->answer;
            return true;
        }
    }
    if (!parse_again(request->tree, planner->arena, &lasting.tree, err) ||
        !add_subquery(planner, &lasting, &added, err))
        return error_locate(err, request->tree->at);
    added->is_found_by_text = true;
    *out = &added->answer;
    return true;
}

void planner_allow_subqueries(struct planner *planner)
{
    planner->subqueries = ARENA_NEW(planner->arena, struct subqueries);
    planner->find_subquery = find_by_tree;
}

void subqueries_describe(const struct subqueries *subqueries, struct buffer *out)
{
    for (size_t i = 0; subqueries && i < subqueries->count; i++) {
        struct buffer lines = { 0 };

        buffer_printf(out, "subquery %s\n", subqueries->items[i]->tree->name);
        query_plan_describe(subqueries->items[i]->query, &lines);
        for (size_t at = 0; at < lines.length; at++) {
            if (at == 0 || lines.bytes[at - 1] == '\n')
                buffer_add_string(out, "  ");
            buffer_add_char(out, lines.bytes[at]);
        }
        buffer_free(&lines);
    }
}

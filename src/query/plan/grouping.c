#include "query/plan/grouping.h"
#include "base/limits.h"

/* As in Doris, an average of decimals has at least this many digits after the point. */
#define AVERAGE_SCALE 4

static const char *const aggregate_names[] = {
    [AGGREGATE_COUNT] = "count",
    [AGGREGATE_SUM] = "sum",
    [AGGREGATE_AVG] = "avg",
    [AGGREGATE_MIN] = "min",
    [AGGREGATE_MAX] = "max",
    [AGGREGATE_MIN_BY] = "min_by",
    [AGGREGATE_MAX_BY] = "max_by",
    [AGGREGATE_ANY_VALUE] = "any_value",
    [AGGREGATE_GROUP_CONCAT] = "group_concat",
};

/* An enum aggregate_kind, or NOT_FOUND. */
static size_t aggregate_kind_of(const struct ast_expr *tree)
{
    for (size_t kind = 0; kind < COUNT(aggregate_names); kind++)
        if (tree_is_call(tree, aggregate_names[kind], tree->args.count))
            return kind;
    return NOT_FOUND;
}

bool tree_is_aggregate(const struct ast_expr *tree)
{
    return aggregate_kind_of(tree) != NOT_FOUND;
}

bool tree_has_aggregate(const struct ast_expr *tree)
{
    for (size_t i = 0; i < tree->args.count; i++)
        if (tree_has_aggregate(tree->args.items[i]))
            return true;
    return tree_is_aggregate(tree);
}

static void add_aggregate(struct arena *arena, struct step *step, const char *name,
                          struct aggregate aggregate)
{
    *LIST_PUSH(arena, &step->group.aggregates) = aggregate;
    *LIST_PUSH(arena, &step->columns) = (struct field){ name, aggregate.result };
}

static void add_key(struct arena *arena, struct step *step, const char *name, struct term key)
{
    const struct type *type = expr_type(key.expr);

    step->group.key_count++;
    add_aggregate(
        arena, step, name,
        (struct aggregate){
            .kind = AGGREGATE_ANY_VALUE, .argument = key, .gathered = type, .result = type });
}

static struct step *new_group(struct arena *arena, const struct step *input)
{
    struct step *step = step_new(arena, STEP_GROUP, NULL);

    step->input = input;
    return step;
}

/* Sets the types of a sum or an average. */
static bool type_total(struct arena *arena, struct aggregate *total, struct lade_error *err)
{
    const struct type *type = total->gathered;
    const struct ast_expr *call = total->argument.tree;
    bool average = total->kind == AGGREGATE_AVG;

    if (type_is_real(type)) {
        total->gathered = total->result = type_of(TYPE_DOUBLE);
    } else if (type_is_decimal(type)) {
        int room = MAX_DECIMAL_DIGITS - (type->precision - type->scale);
        int scale = average ? MAX(type->scale, MIN(AVERAGE_SCALE, room)) : type->scale;

        total->result = type_decimal(arena, MAX_DECIMAL_DIGITS, scale);
        if (type->kind == TYPE_NUMBER && !average)
            total->result = type_unrounded(arena, total->result);
    } else if (type_layout(type) == LAYOUT_TEXT || type->kind == TYPE_NUMBER ||
               (average && type->kind == TYPE_LARGEINT)) {
        total->gathered = total->result = type_of(TYPE_NUMBER);
    } else if (type->kind <= TYPE_LARGEINT) {
        total->gathered = type_of(TYPE_LARGEINT);
        total->result = type_of(average                    ? TYPE_DOUBLE
                                : type->kind < TYPE_BIGINT ? TYPE_BIGINT
                                                           : TYPE_LARGEINT);
    } else {
        return error_at(err, call->at, "%s() takes a number, not %s", call->name,
                        type_name(arena, type));
    }
    return true;
}

static bool type_concatenation(struct grouping *grouping, struct aggregate *concatenation,
                               struct lade_error *err)
{
    const struct ast_exprs *args = &concatenation->argument.tree->args;
    struct term separator;

    concatenation->gathered = concatenation->result = type_of(TYPE_STRING);
    concatenation->separator = TEXT(",");
    if (args->count == 1)
        return true;
    if (!scope_bind(grouping->scope, 0, args->items[1], &separator, err))
        return false;

    const struct value *value = expr_constant_value(separator.expr);

    if (!value || !value->valid || !type_is_string(expr_type(separator.expr)))
        return error_at(err, args->items[1]->at,
                        "the separator of group_concat() must be a constant string");
    concatenation->separator = value->text;
    return true;
}

static bool type_aggregate(struct grouping *grouping, struct aggregate *aggregate,
                           struct lade_error *err)
{
    switch (aggregate->kind) {
    case AGGREGATE_COUNT:
        return true;
    case AGGREGATE_SUM:
    case AGGREGATE_AVG:
        return type_total(grouping->binder.arena, aggregate, err);
    case AGGREGATE_GROUP_CONCAT:
        return type_concatenation(grouping, aggregate, err);
    default:
        aggregate->result = aggregate->gathered;
        aggregate->distinct = false;
        return true;
    }
}

/* For min_by() and max_by(). */
static bool bind_ranked(struct grouping *grouping, struct aggregate *aggregate,
                        struct lade_error *err)
{
    struct arena *arena = grouping->binder.arena;
    const struct ast_expr *call = aggregate->argument.tree;
    struct type *pair = ARENA_NEW(arena, struct type);
    struct term argument;

    if (call->args.count != 2)
        return error_at(err, call->at, "%s() takes 2 arguments, not %zu", call->name,
                        call->args.count);
    if (!scope_bind(grouping->scope, 0, call->args.items[0], &argument, err))
        return false;
    if (!scope_bind(grouping->scope, 0, call->args.items[1], &aggregate->rank, err))
        return false;
    aggregate->distinct = false;
    aggregate->argument.expr = argument.expr;
    aggregate->result = expr_type(argument.expr);
    pair->kind = TYPE_STRUCT;
    *LIST_PUSH(arena, &pair->members) = (struct field){ "rank", expr_type(aggregate->rank.expr) };
    *LIST_PUSH(arena, &pair->members) = (struct field){ "argument", aggregate->result };
    aggregate->gathered = pair;
    return true;
}

static bool bind_aggregate(struct grouping *grouping, const struct ast_expr *call,
                           struct aggregate *out, struct lade_error *err)
{
    enum aggregate_kind kind = (enum aggregate_kind)aggregate_kind_of(call);
    size_t most = kind == AGGREGATE_GROUP_CONCAT ? 2 : 1;
    struct term argument;

    *out = (struct aggregate){
        .kind = kind,
        .distinct = call->distinct,
        .argument.tree = call,
        .gathered = type_of(TYPE_NULL),
        .result = type_of(TYPE_BIGINT),
    };
    if (kind == AGGREGATE_MIN_BY || kind == AGGREGATE_MAX_BY)
        return bind_ranked(grouping, out, err);
    if (call->args.count < 1 || call->args.count > most)
        return error_at(err, call->at, "%s() takes %s, not %zu", call->name,
                        most == 1 ? "1 argument" : "1 or 2 arguments", call->args.count);

    const struct ast_expr *first = call->args.items[0];

    if (first->kind == AST_STAR) {
        if (kind != AGGREGATE_COUNT || call->distinct || first->table)
            return error_at(err, first->at, "* can be an argument only as in count(*)");
        return true;
    }
    if (!scope_bind(grouping->scope, 0, first, &argument, err))
        return false;
    out->gathered = expr_type(argument.expr);
    return type_aggregate(grouping, out, err) &&
           expr_cast(&grouping->binder, argument.expr, out->gathered, first->at,
                     &out->argument.expr, err);
}

/* A key without columns is left to the binder: it may be needed as a constant. */
static size_t find_column(const struct step *step, const struct ast_expr *node)
{
    for (size_t i = 0; i < step->group.aggregates.count; i++)
        if (tree_equal(step->group.aggregates.items[i].argument.tree, node) &&
            (i >= step->group.key_count || tree_relations(node)))
            return i;
    return NOT_FOUND;
}

static bool bind_grouped(struct binder *binder, const struct ast_expr *node,
                         const struct expr **out, struct lade_error *err)
{
    struct grouping *grouping = binder->scope;
    struct step *step = grouping->step;
    size_t column = find_column(step, node);

    if (column == NOT_FOUND && tree_is_aggregate(node)) {
        struct aggregate aggregate;

        if (step->columns.count - step->group.key_count >= MAX_COLUMNS) {
            error_set(err, ERROR_LIMIT, "the query has more than the limit of %d aggregates",
                      MAX_COLUMNS);
            return error_locate(err, node->at);
        }
        if (!bind_aggregate(grouping, node, &aggregate, err))
            return false;
        column = step->columns.count;
        add_aggregate(binder->arena, step, node->name, aggregate);
    }
    if (column != NOT_FOUND) {
        *out = expr_input(binder, column, step->columns.items[column].type);
    } else if (node->kind == AST_COLUMN) {
        error_at(err, node->at, "column \"%s\" is neither in GROUP BY nor inside an aggregate",
                 node->name);
        return error_hint(err, "Add it to GROUP BY, or write any_value(%s).", node->name);
    }
    return true;
}

bool grouping_start(struct grouping *grouping, const struct scope *scope, const struct step *input,
                    struct lade_error *err)
{
    struct arena *arena = scope->planner->arena;

    *grouping = (struct grouping){ scope, new_group(arena, input), planner_binder(scope->planner) };
    grouping->binder.resolve = bind_grouped;
    grouping->binder.scope = grouping;
    for (size_t i = 0; i < scope->keys.count; i++) {
        struct term key;

        if (!scope_bind(scope, 0, scope->keys.items[i], &key, err))
            return false;
        add_key(arena, grouping->step, "", key);
    }
    return true;
}

const struct step *grouping_distinct(const struct planner *planner, const struct step *input)
{
    struct binder binder = planner_binder(planner);
    struct step *step = new_group(planner->arena, input);

    for (size_t i = 0; i < input->columns.count; i++)
        add_key(planner->arena, step, input->columns.items[i].name, step_column(&binder, input, i));
    return step;
}

#include "query/plan/from.h"

#include <assert.h>
#include <strings.h>

#include "catalog/table/partitions.h"
#include "query/plan/file_table.h"
#include "query/plan/information_schema.h"
#include "query/plan/lateral.h"
#include "query/plan/orderings.h"
#include "query/plan/table_functions.h"
#include "query/plan/with.h"

static struct relation *last_relation(const struct scope *scope)
{
    return &scope->relations.items[scope->relations.count - 1];
}

static void add_column(struct scope *scope, struct field field, bool hidden)
{
    struct relation *relation = last_relation(scope);

    *LIST_PUSH(scope->planner->arena, &relation->columns) = (struct relation_column){
        .field = field,
        .relation = scope->relations.count - 1,
        .hidden = hidden,
    };
}

static void take_rows(struct scope *scope, const struct step *rows)
{
    const char *hidden = rows->kind == STEP_FILES ? rows->files->hidden_column : NULL;

    last_relation(scope)->rows = rows;
    for (size_t i = 0; i < rows->columns.count; i++) {
        add_column(scope, rows->columns.items[i],
                   hidden && strcmp(rows->columns.items[i].name, hidden) == 0);
        last_relation(scope)->columns.items[i].is_untyped = rows->is_untyped && rows->is_untyped[i];
    }
}

static bool read_table(struct scope *scope, const struct ast_from *from, struct lade_error *err)
{
    struct relation *relation = last_relation(scope);
    const struct step *rows = with_find(scope->planner, &from->table);

    if (rows) {
        relation->name = from->alias ? from->alias : from->table.name;
        take_rows(scope, rows);
        return true;
    }
    if (is_information_schema(&from->table)) {
        relation->name = from->alias ? from->alias : from->table.name;
        if (!plan_information_schema(scope->planner, &from->table, &rows, err))
            return false;
        take_rows(scope, rows);
        return true;
    }
    if (!planner_find_table(scope->planner, &from->table, &relation->table, err) ||
        !rights_check(scope->planner->rights, PRIVILEGE_SELECT, relation->table.database,
                      relation->table.def->name, err))
        return false;
    if (from->read_as)
        relation->table.def = from->read_as;

    const struct table_def *table = relation->table.def;

    if (!from->alias) {
        relation->database = relation->table.database;
        relation->name = table->name;
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_def *column = &table->columns.items[i];

        add_column(scope, (struct field){ column->name, column->type }, column->hidden);
    }
    return true;
}

static bool read_subquery(struct scope *scope, const struct ast_from *from, struct lade_error *err)
{
    const struct query_plan *plan;

    if (!plan_select(scope->planner, from->subquery, &plan, err))
        return false;
    take_rows(scope, plan->last);
    return true;
}

static bool read_function(struct scope *scope, const struct ast_from *from, struct lade_error *err)
{
    const struct step *rows;

    if (!plan_table_function(scope->planner, from, &rows, err))
        return false;
    take_rows(scope, rows);
    return true;
}

static bool check_name_is_new(const struct scope *scope, struct location at, struct lade_error *err)
{
    const struct relation *added = last_relation(scope);

    for (const struct relation *other = scope->relations.items; other < added; other++) {
        if (!added->name || !other->name || strcasecmp(added->name, other->name) != 0)
            continue;
        if (added->database && other->database && strcmp(added->database, other->database) != 0)
            continue;
        error_at(err, at, "FROM names \"%s\" twice", added->name);
        return error_hint(err, "Give each an alias of its own.");
    }
    return true;
}

/* Resolves a tree whose unqualified names mean `columns`. */
static bool resolve_among(const struct scope *scope, struct meanings columns,
                          const struct ast_expr *tree, const struct ast_expr **out,
                          struct lade_error *err)
{
    struct scope narrow = *scope;

    narrow.columns = columns;
    return scope_resolve(&narrow, tree, ALIASES_UNSEEN, out, err);
}

static bool choose_partitions(struct scope *scope, const struct ast_from *from, struct meanings own,
                              struct lade_error *err)
{
    struct arena *arena = scope->planner->arena;
    struct relation *relation = last_relation(scope);
    const struct partition_set *set;

    if (!from->partitions.names.count)
        return true;
    if (!relation->table.def)
        return error_at(err, from->at, "only a table has partitions");
    if (!partition_set_make(scope->planner, relation->table.def, &from->partitions, from->at, &set,
                            err))
        return false;
    return !set || resolve_among(scope, own, partition_set_condition(set, NULL, arena),
                                 LIST_PUSH(arena, &relation->before), err);
}

static const struct ast_expr *make_call(struct arena *arena, const char *name,
                                        const struct ast_expr *a, const struct ast_expr *b)
{
    struct ast_expr *call = ARENA_NEW(arena, struct ast_expr);

    *call = (struct ast_expr){ .kind = AST_CALL, .at = b->at, .name = name };
    *LIST_PUSH(arena, &call->args) = a;
    *LIST_PUSH(arena, &call->args) = b;
    return call;
}

static void add_all_but(struct arena *arena, struct meanings *to, struct meanings from,
                        const struct names *spared)
{
    for (size_t i = 0; i < from.count; i++)
        if (names_find(spared, from.items[i].name) == NOT_FOUND)
            *LIST_PUSH(arena, to) = from.items[i];
}

/* Makes the relation's columns visible. Those of USING come first, and once. */
static bool merge_columns(struct scope *scope, const struct ast_from *from, struct meanings own,
                          struct lade_error *err)
{
    struct arena *arena = scope->planner->arena;
    struct relation *relation = last_relation(scope);
    const struct names *shared = &from->using_columns;
    struct meanings merged = { 0 };

    for (size_t i = 0; i < shared->count; i++) {
        struct ast_expr name = { .kind = AST_COLUMN, .at = from->at, .name = shared->items[i] };
        const struct ast_expr *left, *right;

        if (names_find(shared, name.name) != i)
            return error_at(err, from->at, "USING names \"%s\" twice", name.name);
        if (!resolve_among(scope, scope->columns, &name, &left, err) ||
            !resolve_among(scope, own, &name, &right, err))
            return error_add_place(err, "USING, whose columns must be on both sides");
        *LIST_PUSH(arena, &relation->on) = make_call(arena, "=", left, right);
        *LIST_PUSH(arena, &merged) = (struct meaning){
            strcasecmp(right->name, name.name) == 0 ? right->name : name.name,
            from->join == JOIN_FULL    ? make_call(arena, "coalesce", left, right)
            : from->join == JOIN_RIGHT ? right
                                       : left,
        };
    }
    add_all_but(arena, &merged, scope->columns, shared);
    add_all_but(arena, &merged, own, shared);
    scope->columns = merged;
    return true;
}

/* Calls place() for each operand of the outer ANDs. */
static void place_parts(struct scope *scope, const struct ast_expr *condition,
                        struct ast_exprs *(*place)(const struct scope *, relation_set))
{
    if (tree_is_call(condition, "and", condition->args.count)) {
        for (size_t i = 0; i < condition->args.count; i++)
            place_parts(scope, condition->args.items[i], place);
        return;
    }

    struct ast_exprs *list = place(scope, tree_relations(condition));

    *LIST_PUSH(scope->planner->arena, list) = condition;
}

static struct ast_exprs *place_on(const struct scope *scope, relation_set needed)
{
    struct relation *relation = last_relation(scope);
    bool own = needed == (relation_set)1 << (scope->relations.count - 1);

    return own && !join_keeps_right(relation->join) ? &relation->before : &relation->on;
}

/* A condition sinks until it meets a relation that it needs, or a join that could pad its rows. */
static struct ast_exprs *place_where(const struct scope *scope, relation_set needed)
{
    size_t level = scope->relations.count - 1;

    if (!needed)
        return &scope->relations.items[level].after;
    while (!(needed >> level) && !join_keeps_right(scope->relations.items[level].join))
        level--;

    struct relation *relation = &scope->relations.items[level];

    if (join_keeps_left(relation->join) || relation->exploded)
        return &relation->after;
    if (needed == (relation_set)1 << level)
        return &relation->before;
    return join_keeps_right(relation->join) ? &relation->after : &relation->on;
}

void from_place_where(struct scope *scope, const struct ast_expr *condition)
{
    place_parts(scope, condition, place_where);
}

static struct meanings own_columns(struct scope *scope, struct location at)
{
    struct relation *relation = last_relation(scope);
    struct meanings own = { 0 };

    for (size_t i = 0; i < relation->columns.count; i++) {
        struct relation_column *column = &relation->columns.items[i];

        *LIST_PUSH(scope->planner->arena, &own) =
            (struct meaning){ column->field.name, tree_of_column(scope, column, at) };
    }
    return own;
}

static bool begin_relation(struct scope *scope, struct relation relation, struct location at,
                           struct lade_error *err)
{
    if (scope->relations.count == MAX_RELATIONS) {
        error_set(err, ERROR_LIMIT, "FROM has more than the limit of %d tables", MAX_RELATIONS);
        return error_locate(err, at);
    }
    *LIST_PUSH(scope->planner->arena, &scope->relations) = relation;
    return true;
}

static bool add_view(struct scope *scope, const struct ast_lateral_view *view,
                     struct lade_error *err)
{
    const struct location at = view->call->at;
    struct relation relation = { .name = view->alias, .join = JOIN_CROSS };
    struct field item = { view->column, NULL };

    if (!lateral_resolve(scope, view, &relation.exploded, &item.type, err))
        return false;
    if (!begin_relation(scope, relation, at, err) || !check_name_is_new(scope, at, err))
        return false;
    add_column(scope, item, false);
    last_relation(scope)->columns.items->is_untyped = tree_is_untyped(relation.exploded);
    *LIST_PUSH(scope->planner->arena, &scope->columns) = own_columns(scope, at).items[0];
    return true;
}

/* A view is applied after its table's join, which comes to the same only for an inner one. */
static bool add_views(struct scope *scope, const struct ast_from *from, struct lade_error *err)
{
    if (from->views.count && (join_keeps_left(from->join) || join_keeps_right(from->join))) {
        error_at(err, from->at, "LATERAL VIEW on the right of an outer join is not supported");
        return error_hint(err, "Put the table and its view in a subquery, and join that.");
    }
    for (size_t i = 0; i < from->views.count; i++)
        if (!add_view(scope, &from->views.items[i], err))
            return false;
    return true;
}

bool from_add(struct scope *scope, const struct ast_from *from, struct lade_error *err)
{
    const struct relation relation = { .name = from->alias, .join = from->join };
    const struct ast_expr *on;

    if (!begin_relation(scope, relation, from->at, err))
        return false;

    bool found = from->subquery   ? read_subquery(scope, from, err)
                 : from->function ? read_function(scope, from, err)
                                  : read_table(scope, from, err);

    if (!found || !check_name_is_new(scope, from->at, err))
        return false;

    struct meanings own = own_columns(scope, from->at);

    if (!choose_partitions(scope, from, own, err) || !merge_columns(scope, from, own, err))
        return false;
    if (!add_views(scope, from, err))
        return false;
    if (!from->on)
        return true;
    if (!scope_resolve(scope, from->on, ALIASES_UNSEEN, &on, err))
        return false;
    place_parts(scope, on, from->views.count ? place_where : place_on);
    return true;
}

void from_set_rows(struct scope *scope, const struct step *rows, struct location at)
{
    assert(!scope->relations.count);
    (void)LIST_PUSH(scope->planner->arena, &scope->relations);
    take_rows(scope, rows);
    scope->columns = own_columns(scope, at);
}

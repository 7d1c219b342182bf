#include "query/plan/scope.h"

#include <strings.h>

#include "query/plan/grouping.h"

#define MOST_COLUMNS_HINTED 12

/* What each AST_COLUMN of a resolved tree is. */
struct column_node {
    struct ast_expr node;
    struct relation_column *column;
};

const struct ast_expr *tree_of_column(struct scope *scope, struct relation_column *column,
                                      struct location at)
{
    struct column_node *made = ARENA_NEW(scope->planner->arena, struct column_node);

    made->node = (struct ast_expr){
        .kind = AST_COLUMN,
        .at = at,
        .table = scope->relations.count > 1 ? scope->relations.items[column->relation].name : NULL,
        .name = column->field.name,
    };
    made->column = column;
    return &made->node;
}

struct relation_column *tree_column(const struct ast_expr *tree)
{
    return tree->kind == AST_COLUMN ? ((const struct column_node *)tree)->column : NULL;
}

relation_set tree_relations(const struct ast_expr *tree)
{
    const struct relation_column *column = tree_column(tree);
    relation_set set = column ? (relation_set)1 << column->relation : 0;

    for (size_t i = 0; i < tree->args.count; i++)
        set |= tree_relations(tree->args.items[i]);
    return set;
}

bool tree_is_call(const struct ast_expr *tree, const char *name, size_t argument_count)
{
    return tree->kind == AST_CALL && !tree->database && strcmp(tree->name, name) == 0 &&
           tree->args.count == argument_count;
}

static bool same_name(const char *a, const char *b)
{
    return a && b ? strcasecmp(a, b) == 0 : a == b;
}

static bool node_equal(const struct ast_expr *a, const struct ast_expr *b)
{
    if (a->kind != b->kind || a->args.count != b->args.count)
        return false;
    switch (a->kind) {
    case AST_COLUMN:
        return tree_column(a) == tree_column(b);
    case AST_CALL:
    case AST_VARIABLE:
    case AST_INTERVAL:
        return same_name(a->database, b->database) && same_name(a->name, b->name) &&
               a->distinct == b->distinct;
    case AST_CAST:
        return type_equal(a->type, b->type);
    case AST_CASE:
        return a->has_subject == b->has_subject;
    default:
        return text_equal(a->text, b->text);
    }
}

bool tree_equal(const struct ast_expr *a, const struct ast_expr *b)
{
    if (!node_equal(a, b))
        return false;
    for (size_t i = 0; i < a->args.count; i++)
        if (!tree_equal(a->args.items[i], b->args.items[i]))
            return false;
    return true;
}

size_t trees_find(const struct ast_exprs *trees, const struct ast_expr *tree)
{
    for (size_t i = 0; i < trees->count; i++)
        if (tree_equal(trees->items[i], tree))
            return i;
    return NOT_FOUND;
}

/* What a name may mean: `rival` is set if it may also mean something else. */
struct match {
    const struct ast_expr *tree, *rival;
};

static struct match match_name(const struct meanings *meanings, const char *name)
{
    struct match match = { 0 };

    for (size_t i = 0; i < meanings->count; i++) {
        const struct meaning *meaning = &meanings->items[i];

        if (!same_name(meaning->name, name))
            continue;
        if (!match.tree)
            match.tree = meaning->tree;
        else if (!tree_equal(match.tree, meaning->tree))
            match.rival = meaning->tree;
    }
    return match;
}

static void offer_names(struct suggestion *suggestion, const struct meanings *meanings)
{
    for (size_t i = 0; i < meanings->count; i++)
        suggestion_offer(suggestion, meanings->items[i].name);
}

static bool is_outer_name(const struct scope *scope, const struct ast_expr *node)
{
    for (const struct visible_names *at = scope->planner->outside; at; at = at->outer) {
        const struct names *names = node->table ? &at->tables : &at->columns;

        for (size_t i = 0; i < names->count; i++)
            if (same_name(names->items[i], node->table ? node->table : node->name))
                return true;
    }
    return false;
}

static bool hint_at_correlation(struct lade_error *err)
{
    return error_hint(err, "A correlated subquery, which names columns from outside it, is not "
                           "supported: write a join, or have the database run it with query().");
}

void scope_show_to_subqueries(struct scope *scope)
{
    struct arena *arena = scope->planner->arena;
    struct planner *planner = arena_copy(arena, scope->planner, sizeof *planner);
    struct visible_names *visible = planner_enter_scope(planner);

    for (size_t i = 0; i < scope->relations.count; i++)
        *LIST_PUSH(arena, &visible->tables) = scope->relations.items[i].name;
    for (size_t i = 0; i < scope->columns.count; i++)
        *LIST_PUSH(arena, &visible->columns) = scope->columns.items[i].name;
    for (size_t i = 0; i < scope->results.count; i++)
        *LIST_PUSH(arena, &visible->columns) = scope->results.items[i].name;
    scope->planner = planner;
}

/* The columns that the node's qualifier, if any, admits. */
static bool candidates(struct scope *scope, const struct ast_expr *node, struct meanings *out,
                       struct lade_error *err)
{
    struct suggestion suggestion = { .typed = node->table };
    bool found = false;

    *out = scope->columns;
    if (!node->table)
        return true;
    *out = (struct meanings){ 0 };
    for (size_t i = 0; i < scope->relations.count; i++) {
        struct relation *relation = &scope->relations.items[i];

        if (!relation->name || (node->database && !same_name(node->database, relation->database)))
            continue;
        suggestion_offer(&suggestion, relation->name);
        if (!same_name(node->table, relation->name))
            continue;
        found = true;
        for (size_t c = 0; c < relation->columns.count; c++) {
            struct relation_column *column = &relation->columns.items[c];

            if (node->kind == AST_STAR || same_name(node->name, column->field.name) ||
                same_name(NO_FILE_COLUMN, column->field.name))
                *LIST_PUSH(scope->planner->arena, out) =
                    (struct meaning){ column->field.name, tree_of_column(scope, column, node->at) };
        }
    }
    if (found)
        return true;
    error_at(err, node->at, "unknown table \"%s%s%s\"", node->database ? node->database : "",
             node->database ? "." : "", node->table);
    if (is_outer_name(scope, node))
        return hint_at_correlation(err);
    error_hint(err, "Name a table that FROM has listed, by its alias if it has one.");
    return error_suggest(err, &suggestion);
}

static bool is_one_field(const struct scope *scope, const struct meanings *columns)
{
    const struct step *rows = columns->count == 1 ? scope->relations.items[0].rows : NULL;

    return rows && rows->kind == STEP_FILES;
}

static void hint_columns(struct scope *scope, const struct meanings *columns,
                         struct lade_error *err)
{
    struct buffer names = { 0 };

    for (size_t i = 0; i < MIN(columns->count, MOST_COLUMNS_HINTED); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "",
                      text_preview(text_of(columns->items[i].name)).string);
    if (is_one_field(scope, columns))
        error_hint(err,
                   "The files have only the column \"%s\". If that is wrong, set "
                   "\"column_separator\", which is a tab by default.",
                   buffer_string(&names));
    else if (columns->count)
        error_hint(err, "The columns are %s%s.", buffer_string(&names),
                   columns->count > MOST_COLUMNS_HINTED ? " and more" : "");
    buffer_free(&names);
}

static bool refuse_unknown(struct scope *scope, const struct ast_expr *node, enum alias_rule rule,
                           struct lade_error *err)
{
    struct suggestion suggestion = { .typed = node->name };
    struct ast_expr star = *node;
    struct meanings columns;

    star.kind = AST_STAR;
    if (!candidates(scope, &star, &columns, err))
        return false;
    offer_names(&suggestion, &columns);
    if (rule != ALIASES_UNSEEN)
        offer_names(&suggestion, &scope->results);
    error_at(err, node->at, "unknown column \"%s%s%s\"", node->table ? node->table : "",
             node->table ? "." : "", node->name);
    if (!node->table && is_outer_name(scope, node))
        return hint_at_correlation(err);
    hint_columns(scope, &columns, err);
    if (is_one_field(scope, &columns))
        return false;
    return error_suggest(err, &suggestion);
}

static void mark_used(const struct ast_expr *tree)
{
    struct relation_column *column = tree_column(tree);

    if (column)
        column->uses++;
    for (size_t i = 0; i < tree->args.count; i++)
        mark_used(tree->args.items[i]);
}

/* What a name stands for, as used at this spot. */
static const struct ast_expr *use(struct scope *scope, const struct ast_expr *tree,
                                  struct location at)
{
    struct relation_column *column = tree_column(tree);

    mark_used(tree);
    return column ? tree_of_column(scope, column, at) : tree;
}

static bool alias_wins(const struct scope *scope, enum alias_rule rule, struct match column)
{
    if (rule == ALIASES_UNSEEN)
        return false;
    if (rule == ALIASES_FIRST || !column.tree || column.rival)
        return true;
    return rule == ALIASES_AFTER_KEYS && trees_find(&scope->keys, column.tree) == NOT_FOUND;
}

static bool resolve_name(struct scope *scope, const struct ast_expr *node, enum alias_rule rule,
                         const struct ast_expr **out, struct lade_error *err)
{
    struct meanings columns;

    if (!candidates(scope, node, &columns, err))
        return false;
    if (node->table)
        rule = ALIASES_UNSEEN;

    struct match match = match_name(&columns, node->name);

    if (alias_wins(scope, rule, match)) {
        struct match alias = match_name(&scope->results, node->name);

        match = alias.tree ? alias : match;
    }
    if (!match.tree)
        match.tree = match_name(&columns, NO_FILE_COLUMN).tree;
    if (!match.tree)
        return refuse_unknown(scope, node, rule, err);
    if (match.rival) {
        error_at(err, node->at, "column \"%s\" is ambiguous", node->name);
        return error_hint(err, "Put its table's name before it, or give it an alias of its own.");
    }
    *out = use(scope, match.tree, node->at);
    return true;
}

bool scope_resolve(struct scope *scope, const struct ast_expr *tree, enum alias_rule rule,
                   const struct ast_expr **out, struct lade_error *err)
{
    struct arena *arena = scope->planner->arena;

    if (tree->kind == AST_COLUMN)
        return resolve_name(scope, tree, rule, out, err);
    if (tree_is_aggregate(tree))
        rule = MIN(rule, ALIASES_AFTER_COLUMNS);

    struct ast_expr *copy = arena_copy(arena, tree, sizeof *tree);

    copy->args = (struct ast_exprs){ 0 };
    for (size_t i = 0; i < tree->args.count; i++)
        if (!scope_resolve(scope, tree->args.items[i], rule, LIST_PUSH(arena, &copy->args), err))
            return false;
    *out = copy;
    return true;
}

bool scope_expand_star(struct scope *scope, const struct ast_expr *star, struct lade_error *err)
{
    struct meanings columns;

    if (!candidates(scope, star, &columns, err))
        return false;
    for (size_t i = 0; i < columns.count; i++) {
        const struct meaning *meaning = &columns.items[i];
        const struct relation_column *column = tree_column(meaning->tree);

        if (!column || !column->hidden)
            *LIST_PUSH(scope->planner->arena, &scope->results) =
                (struct meaning){ meaning->name, use(scope, meaning->tree, star->at) };
    }
    return true;
}

static bool bind_column(struct binder *binder, const struct ast_expr *node, const struct expr **out,
                        struct lade_error *err)
{
    const size_t *first_position = binder->scope;
    const struct relation_column *column = tree_column(node);

    if (tree_is_aggregate(node)) {
        error_at(err, node->at, "the aggregate %s() cannot be used here", node->name);
        return error_hint(err, "Aggregates belong in the select list, HAVING and ORDER BY, and "
                               "not inside each other.");
    }
    if (column)
        *out = expr_input(binder, column->position - *first_position, column->field.type);
    return true;
}

struct binder scope_binder(const struct scope *scope, size_t *first_position)
{
    struct binder binder = planner_binder(scope->planner);

    binder.resolve = bind_column;
    binder.scope = first_position;
    return binder;
}

bool scope_bind(const struct scope *scope, size_t first_position, const struct ast_expr *tree,
                struct term *out, struct lade_error *err)
{
    struct binder binder = scope_binder(scope, &first_position);

    out->tree = tree;
    return expr_bind(&binder, tree, &out->expr, err);
}

bool scope_bind_conditions(const struct scope *scope, size_t first_position,
                           const struct ast_exprs *trees, struct terms *out, struct lade_error *err)
{
    struct binder binder = scope_binder(scope, &first_position);

    for (size_t i = 0; i < trees->count; i++) {
        struct term *term = LIST_PUSH(binder.arena, out);

        term->tree = trees->items[i];
        if (!expr_bind_condition(&binder, term->tree, &term->expr, err))
            return false;
    }
    return true;
}

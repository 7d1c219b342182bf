/* Calls of the user's own functions. */
#include <strings.h>

#include "expr/function.h"
#include "expr/library.h"
#include "expr/native.h"

/* Of the aliases that one call leads to, taken together. */
#define MAX_EXPANDED_NODES 100000

/* An alias whose body is being bound. */
struct expansion {
    const struct user_function *function;
    struct exprs arguments;
    const struct expansion *outer;
    unsigned depth; /* of this body and those around it */
    size_t *nodes;
};

static bool resolve_parameter(struct binder *binder, const struct ast_expr *node,
                              const struct expr **out, struct lade_error *err)
{
    const struct expansion *expansion = binder->scope;
    const struct fields *parameters = &expansion->function->parameters;
    struct suggestion suggestion = { .typed = node->name };

    if (++*expansion->nodes > MAX_EXPANDED_NODES)
        return error_set(err, ERROR_LIMIT, "alias functions expand to more than %d terms",
                         MAX_EXPANDED_NODES);
    if (node->kind != AST_COLUMN)
        return true;
    for (size_t i = 0; i < parameters->count && !node->table; i++) {
        if (strcasecmp(parameters->items[i].name, node->name) == 0) {
            *out = expansion->arguments.items[i];
            return true;
        }
        suggestion_offer(&suggestion, parameters->items[i].name);
    }
    error_at(err, node->at, "\"%s\" is not a parameter of \"%s\"", node->name,
             expansion->function->name);
    return error_suggest(err, &suggestion);
}

static const struct expansion *expansion_of(const struct binder *binder)
{
    return binder->resolve == resolve_parameter ? binder->scope : NULL;
}

static bool same_database(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_function(const struct user_function *a, const struct user_function *b)
{
    if (strcasecmp(a->name, b->name) != 0 || !same_database(a->database, b->database) ||
        a->parameters.count != b->parameters.count)
        return false;
    for (size_t i = 0; i < a->parameters.count; i++)
        if (!type_equal(a->parameters.items[i].type, b->parameters.items[i].type))
            return false;
    return true;
}

static bool expand_alias(const struct binder *binder, const struct user_function *function,
                         struct exprs args, const struct expr **out, struct lade_error *err)
{
    const struct expansion *outer = expansion_of(binder);
    size_t nodes = 0;
    struct expansion expansion = { function, args, outer,
                                   function->body->depth + (outer ? outer->depth : 0),
                                   outer ? outer->nodes : &nodes };
    struct binder inner = *binder;

    for (const struct expansion *open = outer; open; open = open->outer)
        if (same_function(open->function, function))
            return error_set(err, ERROR_REFUSED, "alias function \"%s\" is recursive",
                             function->name);
    if (expansion.depth > MAX_NESTING)
        return error_set(err, ERROR_LIMIT, "alias functions are nested more than %d levels deep",
                         MAX_NESTING);
    inner.resolve = resolve_parameter;
    inner.scope = &expansion;
    for (size_t i = 0; i < args.count; i++)
        args.items[i] = node_share(&inner, args.items[i]);
    if (!expr_bind(&inner, function->body, out, err))
        return error_add_place(err, "function \"%s\"", function->name);
    for (size_t i = 0; i < args.count; i++)
        *out = node_let(&inner, args.items[i], *out);
    return true;
}

/* How far an argument is from a parameter; NOT_FOUND if it cannot be cast. */
static size_t cast_cost(const struct type *from, const struct type *to)
{
    enum { WIDENING = 1, NARROWING = 100, CONVERSION = 10000 };

    if (!cast_exists(from, to))
        return NOT_FOUND;
    if (from->kind == to->kind)
        return !type_equal(from, to);
    if ((type_is_numeric(from) && type_is_numeric(to)) ||
        (type_is_temporal(from) && type_is_temporal(to)))
        return to->kind > from->kind ? WIDENING + (size_t)(to->kind - from->kind)
                                     : NARROWING + (size_t)(from->kind - to->kind);
    return (type_is_string(from) || type_is_binary(from)) && type_is_string(to) ? WIDENING
                                                                                : CONVERSION;
}

static size_t call_cost(const struct user_function *function, struct exprs args)
{
    size_t total = 0;

    if (function->parameters.count != args.count)
        return NOT_FOUND;
    for (size_t i = 0; i < args.count; i++) {
        size_t cost = cast_cost(args.items[i]->type, function->parameters.items[i].type);

        if (cost == NOT_FOUND)
            return NOT_FOUND;
        total += cost;
    }
    return total;
}

static bool refuse_call(const struct ast_expr *tree, const struct user_functions *candidates,
                        const char *problem, struct lade_error *err)
{
    struct buffer forms = { 0 };

    for (size_t c = 0; c < candidates->count; c++) {
        const struct fields *parameters = &candidates->items[c].parameters;

        buffer_printf(&forms, "%s%s(", c ? " or " : "", tree->name);
        for (size_t i = 0; i < parameters->count; i++) {
            buffer_add_string(&forms, i ? ", " : "");
            type_print(&forms, parameters->items[i].type);
        }
        buffer_add_char(&forms, ')');
    }
    error_at(err, tree->at, "%s function \"%s\" takes these arguments", problem, tree->name);
    error_hint(err, "Call it as %s, with a CAST if need be.", buffer_string(&forms));
    buffer_free(&forms);
    return false;
}

/* The nearest candidate. Of two as near, a database's hides a global one. */
static bool choose(const struct ast_expr *tree, const struct user_functions *candidates,
                   struct exprs args, const struct user_function **out, struct lade_error *err)
{
    size_t least = NOT_FOUND;
    bool is_tied = false;

    for (size_t c = 0; c < candidates->count; c++) {
        const struct user_function *candidate = &candidates->items[c];
        size_t cost = call_cost(candidate, args);

        if (cost == NOT_FOUND)
            continue;
        cost = 2 * cost + !candidate->database;
        if (cost < least) {
            least = cost;
            *out = candidate;
            is_tied = false;
        } else if (cost == least && !same_function(candidate, *out)) {
            is_tied = true;
        }
    }
    if (least == NOT_FOUND || is_tied)
        return refuse_call(tree, candidates, is_tied ? "more than one" : "no", err);
    return true;
}

/* An alias looks in its own database, so that it means the same wherever it is called. */
static const char *database_of_call(const struct binder *binder, const struct ast_expr *tree)
{
    const struct expansion *open = expansion_of(binder);

    if (tree->database || !open)
        return tree->database;
    return open->function->database ? open->function->database : "";
}

static bool find_stored(const struct binder *binder, const struct ast_expr *tree, const char *name,
                        struct user_functions *out, struct lade_error *err)
{
    return !binder->find_functions ||
           binder->find_functions(binder->catalog, database_of_call(binder, tree), name, out,
                                  err) ||
           error_locate(err, tree->at);
}

static bool refuse_name(const struct binder *binder, const struct ast_expr *tree,
                        struct lade_error *err)
{
    struct user_functions all = { 0 };
    struct names names = { 0 };

    if (!find_stored(binder, tree, NULL, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++)
        *LIST_PUSH(binder->arena, &names) = all.items[i].name;
    if (!tree->database)
        return function_refuse(tree->name, names, tree->at, err);
    error_at(err, tree->at, "unknown function \"%s.%s\"", tree->database, tree->name);
    return error_suggest_among(err, tree->name, &names);
}

static bool find_candidates(const struct binder *binder, const struct ast_expr *tree,
                            struct user_functions *out, struct lade_error *err)
{
    const struct expansion *open = expansion_of(binder);
    const char *database = database_of_call(binder, tree);
    struct user_functions stored = { 0 };

    if (!find_stored(binder, tree, tree->name, &stored, err))
        return false;
    for (size_t i = 0; i < stored.count; i++)
        *LIST_PUSH(binder->arena, out) = stored.items[i];
    /* A function that is being created is not stored yet. */
    for (; open; open = open->outer)
        if (strcasecmp(open->function->name, tree->name) == 0 && !open->outer &&
            (!open->function->database || same_database(open->function->database, database)))
            *LIST_PUSH(binder->arena, out) = *open->function;
    return true;
}

static bool bind_function(struct binder *binder, const struct user_function *function,
                          struct exprs args, const struct expr **out, struct lade_error *err)
{
    for (size_t i = 0; i < args.count; i++)
        args.items[i] =
            node_convert_argument(binder, args.items[i], function->parameters.items[i].type);
    return function->body ? expand_alias(binder, function, args, out, err)
                          : bind_native(binder, function, args, out, err);
}

bool user_call_check_name(struct binder *binder, const struct ast_expr *tree,
                          struct lade_error *err)
{
    struct user_functions candidates = { 0 };

    return find_candidates(binder, tree, &candidates, err) &&
           (candidates.count || refuse_name(binder, tree, err));
}

bool bind_user_call(struct binder *binder, const struct ast_expr *tree, struct exprs args,
                    const struct expr **out, struct lade_error *err)
{
    struct user_functions candidates = { 0 };
    const struct user_function *function = NULL;

    return find_candidates(binder, tree, &candidates, err) &&
           choose(tree, &candidates, args, &function, err) &&
           (bind_function(binder, function, args, out, err) || error_locate(err, tree->at));
}

bool user_function_check(const struct binder *binder, const struct user_function *function,
                         struct lade_error *err)
{
    struct binder own = *binder;
    struct exprs args = { 0 };
    struct names names = { 0 };
    const struct expr *unused;

    if (library_has(function->name))
        return error_set(err, ERROR_EXISTS, "\"%s\" is the name of a built-in function",
                         function->name);
    for (size_t i = 0; i < function->parameters.count; i++) {
        const struct field *parameter = &function->parameters.items[i];

        if (function->body && names_find(&names, parameter->name) != NOT_FOUND)
            return error_set(err, ERROR_REFUSED, "parameter \"%s\" is named twice",
                             parameter->name);
        *LIST_PUSH(own.arena, &names) = parameter->name;
        *LIST_PUSH(own.arena, &args) = expr_input(&own, i, parameter->type);
    }
    return bind_function(&own, function, args, &unused, err);
}

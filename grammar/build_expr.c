/* The nodes of expressions. */
#include "grammar/build.h"

#include "base/limits.h"

static node finish(struct parser *parser, struct ast_expr expr)
{
    for (size_t i = 0; i < expr.args.count; i++)
        expr.depth = MAX(expr.depth, expr.args.items[i]->depth + 1);
    if (expr.depth > MAX_NESTING)
        parser_fail_nesting(parser, expr.at);
    return arena_copy(parser->arena, &expr, sizeof expr);
}

struct ast_exprs exprs_add(struct parser *parser, struct ast_exprs list, node item)
{
    *LIST_PUSH(parser->arena, &list) = item;
    return list;
}

struct ast_exprs exprs_of(struct parser *parser, node first, node second)
{
    struct ast_exprs list = exprs_add(parser, (struct ast_exprs){ 0 }, first);

    return second ? exprs_add(parser, list, second) : list;
}

static struct ast_exprs exprs_prepend(struct parser *parser, node first, struct ast_exprs rest)
{
    struct ast_exprs list = exprs_of(parser, first, NULL);

    for (size_t i = 0; i < rest.count; i++)
        list = exprs_add(parser, list, rest.items[i]);
    return list;
}

node build_leaf(struct parser *parser, enum ast_kind kind, struct text text, struct location at)
{
    return finish(parser, (struct ast_expr){ .kind = kind, .text = text, .at = at });
}

node build_reference(struct parser *parser, struct names parts, struct location at)
{
    const char *name = parts.items[--parts.count];
    struct ast_name table =
        parts.count ? build_table_name(parser, parts, at) : (struct ast_name){ 0 };

    return finish(parser, (struct ast_expr){ .kind = name ? AST_COLUMN : AST_STAR,
                                             .database = table.database,
                                             .table = table.name,
                                             .name = name,
                                             .at = at });
}

node build_builtin(struct parser *parser, const char *name, struct ast_exprs args,
                   struct location at)
{
    return finish(parser,
                  (struct ast_expr){ .kind = AST_CALL, .name = name, .args = args, .at = at });
}

static const char *operator_name(struct parser *parser, struct token symbol)
{
    static const char *const aliases[][2] = {
        { "==", "=" },        { "<>", "!=" },         { "&&", "and" },       { "||", "or" },
        { "!", "not" },       { "mod", "%" },         { "rlike", "regexp" }, { "null", "isnull" },
        { "true", "istrue" }, { "false", "isfalse" },
    };

    for (size_t i = 0; i < COUNT(aliases); i++)
        if (text_is(symbol.text, aliases[i][0]))
            return aliases[i][1];
    return lower_case(parser, read_verbatim(parser, "", symbol).string);
}

node build_operator(struct parser *parser, struct token symbol, node left, node right)
{
    /* The least integer of a type has no positive twin to negate. */
    if (symbol.kind == TK_DASH && !right && left->kind == AST_NUMBER &&
        left->text.bytes[0] != '-') {
        struct word negative = read_verbatim(parser, "-", (struct token){ .text = left->text });

        return build_leaf(parser, AST_NUMBER, word_text(negative), symbol.at);
    }
    return build_builtin(parser, operator_name(parser, symbol), exprs_of(parser, left, right),
                         symbol.at);
}

node build_test(struct parser *parser, bool negated, struct token symbol, node left,
                struct ast_exprs rest)
{
    node test = build_builtin(parser, operator_name(parser, symbol),
                              exprs_prepend(parser, left, rest), symbol.at);

    return negated ? build_builtin(parser, "not", exprs_of(parser, test, NULL), symbol.at) : test;
}

node build_variable(struct parser *parser, struct names parts, struct location at)
{
    static const char *scopes[] = { "session", "global", "local" };
    const char *name = lower_case(parser, parts.items[parts.count - 1]);

    if (parts.count >
        1 + (names_find(&(struct names){ scopes, COUNT(scopes) }, parts.items[0]) != NOT_FOUND))
        parser_fail(parser, ERROR_REFUSED, at,
                    "only \"session.\" or \"global.\" may precede a variable");
    return finish(parser, (struct ast_expr){ AST_VARIABLE, at,
                                             .name = arena_printf(parser->arena, "@@%s", name) });
}

static bool is_about_session(const char *function)
{
    static const char *names[] = { "connection_id", "current_user", "database",
                                   "schema",        "user",         "version" };

    return names_find(&(struct names){ names, COUNT(names) }, function) != NOT_FOUND;
}

node build_call(struct parser *parser, struct names parts, struct ast_exprs args, bool distinct,
                struct location at)
{
    struct ast_name function = build_table_name(parser, parts, at);
    const char *name = lower_case(parser, function.name);
    bool takes_unit = strcmp(name, "timestampdiff") == 0 || strcmp(name, "timestampadd") == 0;

    if (!args.count && !function.database && is_about_session(name))
        return finish(parser,
                      (struct ast_expr){ AST_VARIABLE, at,
                                         .name = arena_printf(parser->arena, "%s()", name) });
    if (takes_unit && args.count && args.items[0]->kind == AST_COLUMN && !args.items[0]->table) {
        node unit = args.items[0];

        args.items[0] =
            build_leaf(parser, AST_STRING, text_of(lower_case(parser, unit->name)), unit->at);
    }
    return finish(parser, (struct ast_expr){ .kind = AST_CALL,
                                             .database = function.database,
                                             .name = name,
                                             .args = args,
                                             .distinct = distinct,
                                             .at = at });
}

node build_cast(struct parser *parser, node value, const struct type *type, struct location at)
{
    struct ast_exprs args = exprs_of(parser, value, NULL);

    return finish(parser,
                  (struct ast_expr){ .kind = AST_CAST, .args = args, .type = type, .at = at });
}

node build_case(struct parser *parser, node subject, struct ast_exprs branches, node otherwise,
                struct location at)
{
    struct ast_expr expr = { .kind = AST_CASE, .has_subject = subject != NULL, .at = at };

    expr.args = exprs_add(parser, subject ? exprs_prepend(parser, subject, branches) : branches,
                          otherwise ? otherwise : build_leaf(parser, AST_NULL, TEXT(""), at));
    return finish(parser, expr);
}

node build_interval(struct parser *parser, node amount, struct word unit, struct location at)
{
    return finish(parser, (struct ast_expr){ .kind = AST_INTERVAL,
                                             .name = lower_case(parser, unit.string),
                                             .args = exprs_of(parser, amount, NULL),
                                             .at = at });
}

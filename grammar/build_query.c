/* What goes around a SELECT: set operators, ORDER BY, LIMIT and WITH. */
#include "grammar/build.h"

/* A compound query with one operand, which can take the clauses that the operand has had. */
static struct ast_select *wrap(struct parser *parser, const struct ast_select *query)
{
    struct ast_select *compound = ARENA_NEW(parser->arena, struct ast_select);
    node star = build_reference(parser, names_add(parser, (struct names){ 0 }, NULL), query->at);

    compound->at = query->at;
    LIST_PUSH(parser->arena, &compound->results)->value = star;
    *LIST_PUSH(parser->arena, &compound->operands) =
        (struct ast_operand){ query, SET_UNION_ALL, query->at };
    return compound;
}

/* Whether clauses have ended it, which means that it stood in parentheses. */
static bool is_closed(const struct ast_select *query)
{
    return query->order_by.count || query->has_limit || query->with.count;
}

static enum set_operator read_operator(struct parser *parser, struct token symbol, bool all)
{
    if (symbol.kind == TK_UNION)
        return all ? SET_UNION_ALL : SET_UNION;
    if (all && parser_fail(parser, ERROR_UNSUPPORTED, symbol.at, "%s ALL is not supported",
                           token_kind_name(symbol.kind)))
        error_hint(parser->err, "Leave ALL out, or have the database run it with query().");
    return symbol.kind == TK_INTERSECT ? SET_INTERSECT : SET_EXCEPT;
}

/* Operands apply from left to right, so a long chain is a list and not a deep tree. */
struct ast_select *add_operand(struct parser *parser, struct ast_select *left, struct token symbol,
                               bool all, const struct ast_select *right)
{
    struct ast_select *compound =
        left->operands.count && !is_closed(left) ? left : wrap(parser, left);

    *LIST_PUSH(parser->arena, &compound->operands) =
        (struct ast_operand){ right, read_operator(parser, symbol, all), symbol.at };
    return compound;
}

struct ast_select *begin_order(struct parser *parser, struct ast_select *query,
                               struct ast_order first)
{
    if (is_closed(query))
        query = wrap(parser, query);
    *LIST_PUSH(parser->arena, &query->order_by) = first;
    return query;
}

struct ast_select *add_limit(struct parser *parser, struct ast_select *query, int64_t limit,
                             int64_t offset)
{
    if (query->has_limit)
        query = wrap(parser, query);
    set_limit(query, limit, offset);
    return query;
}

struct ast_select *add_with(struct parser *parser, struct ast_with with, struct ast_select *query)
{
    if (query->with.count)
        query = wrap(parser, query);
    query->with = with;
    return query;
}

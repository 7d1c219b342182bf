/* The nodes that keep their own text: subqueries, and the conditions of CHECK and ASSERT. */
#include "grammar/build.h"

#include "base/limits.h"

/* Without comments, and with one blank wherever tokens stood apart. */
static struct text on_one_line(struct parser *parser, struct text sql)
{
    struct lexer lexer = lexer_start(NULL, sql);
    struct buffer line = { 0 };
    const char *end = NULL;

    for (struct token token; (token = lexer_next(&lexer)).kind != TK_FINISH;) {
        if (end && token.text.bytes != end)
            buffer_add_char(&line, ' ');
        buffer_add(&line, token.text);
        end = token.text.bytes + token.text.length;
    }
    return buffer_finish(&line, parser->arena);
}

/* From `start` through the last token that was read. */
static struct text written_since(const struct parser *parser, const char *start)
{
    const struct text last = parser->previous.text;

    return (struct text){ start, (size_t)(last.bytes - start) + last.length };
}

static bool has_secret_since(const struct parser *parser, const char *start)
{
    for (size_t i = parser->edits.count; i-- && parser->edits.items[i].written.bytes >= start;)
        if (parser->edits.items[i].shown.bytes)
            return true;
    return false;
}

static struct text text_since(struct parser *parser, const char *start, unsigned how)
{
    if (parser->failed)
        return TEXT("");
    return on_one_line(parser, parser_rewrite(parser, written_since(parser, start), how));
}

node build_subquery(struct parser *parser, enum ast_kind kind, struct token open,
                    const struct ast_select *select)
{
    struct ast_expr expr = { kind, open.at, .select = select };

    /* Each level of subqueries has a copy of those within it. */
    parser->expanded_bytes += written_since(parser, open.text.bytes).length;
    if (parser->expanded_bytes > MAX_STATEMENT_BYTES)
        parser_fail(parser, ERROR_LIMIT, open.at,
                    "the subqueries are together longer than the limit of %zu MiB",
                    MAX_STATEMENT_BYTES / MiB);
    expr.text = text_since(parser, open.text.bytes, REWRITE_EXPAND);
    expr.name = expr.text.bytes;
    if (has_secret_since(parser, open.text.bytes))
        expr.name = text_since(parser, open.text.bytes, REWRITE_EXPAND | REWRITE_MASK).bytes;
    return arena_copy(parser->arena, &expr, sizeof expr);
}

node build_in(struct parser *parser, bool negated, struct token symbol, node left,
              struct ast_exprs items)
{
    if (items.count != 1 || items.items[0]->kind != AST_SUBQUERY)
        return build_test(parser, negated, symbol, left, items);
    struct ast_expr *test = arena_copy(parser->arena, items.items[0], sizeof *test);

    test->kind = AST_IN_SUBQUERY;
    test->args = exprs_of(parser, left, NULL);
    test->depth = left->depth + 1;
    if (test->depth > MAX_NESTING)
        parser_fail_nesting(parser, test->at);
    return negated ? build_builtin(parser, "not", exprs_of(parser, test, NULL), symbol.at) : test;
}

struct ast_assertion build_assertion(struct parser *parser, struct token keyword, node condition)
{
    const char *start = keyword.text.bytes + keyword.text.length;
    const struct text shown = text_since(parser, start, REWRITE_EXPAND | REWRITE_MASK);

    return (struct ast_assertion){ condition, shown.bytes, .at = keyword.at };
}

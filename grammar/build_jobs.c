/* The statements about loads that were, and about jobs. */
#include <ctype.h>
#include <strings.h>

#include "base/memory.h"
#include "grammar/build.h"

static bool is_column(node expr, const char *name)
{
    return expr->kind == AST_COLUMN && strcasecmp(expr->name, name) == 0;
}

/* Doris compares a state in any case, and reads LIKE without a "%" as "contains". */
static node translate_text(struct parser *parser, node call, node text)
{
    struct buffer out = { 0 };
    bool contains =
        strcmp(call->name, "like") == 0 && !memchr(text->text.bytes, '%', text->text.length);
    bool is_state = is_column(call->args.items[0], "state");

    buffer_printf(&out, contains ? "%%%.*s%%" : "%.*s", TEXT_ARG(text->text));
    for (size_t i = 0; is_state && i < out.length; i++)
        out.bytes[i] = (char)toupper((unsigned char)out.bytes[i]);
    return build_leaf(parser, AST_STRING, buffer_finish(&out, parser->arena), text->at);
}

static node translate(struct parser *parser, node expr)
{
    struct ast_expr *copy = arena_copy(parser->arena, expr, sizeof *expr);

    if (is_column(expr, "load_job_id"))
        copy->name = "JobId";
    copy->args = (struct ast_exprs){ 0 };
    for (size_t i = 0; i < expr->args.count; i++) {
        node arg = expr->args.items[i];

        arg = expr->kind == AST_CALL && arg->kind == AST_STRING ? translate_text(parser, expr, arg)
                                                                : translate(parser, arg);
        *LIST_PUSH(parser->arena, &copy->args) = arg;
    }
    return copy;
}

struct ast_select *loads_where(struct parser *parser, node condition)
{
    struct ast_select *select = ARENA_NEW(parser->arena, struct ast_select);

    select->at = parser->first.at;
    select->where = condition ? translate(parser, condition) : NULL;
    return select;
}

struct ast_select *loads_of_url(struct parser *parser, struct word url)
{
    const struct ast_expr column = { AST_COLUMN, url.at, .name = "URL" };
    node args[] = { &column, build_leaf(parser, AST_STRING, text_of(url.string), url.at) };

    return loads_where(
        parser, &(struct ast_expr){ AST_CALL, url.at, .name = "=", .args = { args, COUNT(args) } });
}

void choose_loads(struct parser *parser, enum statement_kind kind, struct ast_select *select,
                  struct limit limit)
{
    select->has_limit = limit.is_set;
    select->limit = limit.count;
    select->offset = limit.offset;
    parser->statement.kind = kind;
    parser->statement.select = select;
}

void finish_job(struct parser *parser, struct token first)
{
    struct statement *body = arena_copy(parser->arena, &parser->statement, sizeof *body);
    struct text last = parser->previous.text;
    struct ast_job job = body->job;

    if (body->kind == STATEMENT_SELECT)
        parser_fail(parser, ERROR_UNSUPPORTED, first.at, "a job runs a load, and not a SELECT");
    job.body = body;
    job.written =
        (struct text){ first.text.bytes, (size_t)(last.bytes - first.text.bytes) + last.length };
    job.shown = parser_rewrite(parser, job.written, REWRITE_MASK);
    body->at = first.at;
    body->shown = job.shown;
    body->expanded = parser_rewrite(parser, job.written, REWRITE_EXPAND);
    parser->statement = (struct statement){ .at = parser->first.at, .job = job };
}

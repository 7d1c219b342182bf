/* The statements about loads that were, and about jobs. */
#include <ctype.h>
#include <strings.h>

#include "base/limits.h"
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

static bool may_be_step(const struct statement *statement)
{
    switch (statement->kind) {
    case STATEMENT_LOAD:
    case STATEMENT_LOAD_DATA:
    case STATEMENT_INSERT:
    case STATEMENT_SYNC:
    case STATEMENT_DELETE:
    case STATEMENT_TRUNCATE_TABLE:
    case STATEMENT_ASSERT:
    case STATEMENT_CALL:
        return !statement->explain;
    default:
        return false;
    }
}

static void refuse_step(struct parser *parser, const struct statement *step)
{
    if (step->kind == STATEMENT_SELECT)
        parser_fail(parser, ERROR_UNSUPPORTED, step->at, "a job runs a load, and not a SELECT");
    else if (parser_fail(parser, ERROR_UNSUPPORTED, step->at,
                         "a job runs only LOAD, INSERT, SYNC, DELETE, TRUNCATE, ASSERT and "
                         "CALL EXECUTE_STMT"))
        error_hint(parser->err, "Put SET, USE and CREATE TABLE before the CREATE JOB. To fill a "
                                "table anew at each run, use INSERT OVERWRITE.");
}

/* Through the last token that was read. */
static struct text written_since(const struct parser *parser, const char *start)
{
    const struct text last = parser->previous.text;

    return (struct text){ start, (size_t)(last.bytes - start) + last.length };
}

void finish_step(struct parser *parser, struct token first)
{
    const struct text written = written_since(parser, first.text.bytes);
    struct statement step = parser->statement;
    struct ast_job job = step.job;

    parser->statement = (struct statement){ .at = parser->first.at,
                                            .replaces = step.replaces,
                                            .templates = step.templates };
    step.job = (struct ast_job){ 0 };
    step.replaces = false;
    step.at = first.at;
    step.shown = parser_rewrite(parser, written, REWRITE_MASK);
    step.expanded = parser_rewrite(parser, written, REWRITE_EXPAND);
    if (!may_be_step(&step))
        refuse_step(parser, &step);
    if (job.steps.count == MAX_JOB_STEPS &&
        parser_fail(parser, ERROR_LIMIT, step.at, "the job has more steps than the limit of %d",
                    MAX_JOB_STEPS))
        error_hint(parser->err, "Put the rest in a job that runs AFTER JOB this one.");

    *LIST_PUSH(parser->arena, &job.steps) = step;
    job.body = job.steps.items;
    job.written = job.written.bytes ? written_since(parser, job.written.bytes) : written;
    parser->statement.job = job;
}

void finish_body(struct parser *parser, struct token first)
{
    parser->statement.job.shown =
        parser_rewrite(parser, written_since(parser, first.text.bytes), REWRITE_MASK);
}

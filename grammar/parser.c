/* Feeds the grammar a statement at a time, and decides which keywords are names. */
#include "grammar/parsing.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"
#include "grammar/build.h"
#include "grammar/excerpt.h"

/* Enough to tell the column `index VARCHAR(10)` from `INDEX i (a)`. */
#define TOKENS_READ_AHEAD 5
#define TOKENS_BETWEEN_CANCEL_CHECKS 4096

static bool fail(struct parser *parser, enum lade_code code, struct location at, const char *cause)
{
    if (parser->failed)
        return false;
    parser->failed = true;
    error_set(parser->err, code, "%s", cause);
    error_locate(parser->err, at);
    return true;
}

bool parser_fail(struct parser *parser, enum lade_code code, struct location at, const char *format,
                 ...)
{
    char cause[sizeof parser->err->cause];
    va_list args;

    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return fail(parser, code, at, cause);
}

bool parser_fail_syntax(struct parser *parser, struct token token, const char *format, ...)
{
    char cause[sizeof parser->err->cause];
    va_list args;

    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    if (!fail(parser, ERROR_SYNTAX, token.at, cause))
        return false;
    excerpt_write(parser->lexer.sql, token.text.bytes, parser->err);
    return true;
}

void parser_fail_nesting(struct parser *parser, struct location at)
{
    if (parser_fail(parser, ERROR_LIMIT, at, "nesting is deeper than the limit of %d levels",
                    MAX_NESTING))
        error_hint(parser->err, "Each operator of a chain is a level: write a long chain of OR as "
                                "IN (...), or group it with parentheses.");
}

/* What a token is when it is read as a name. */
static int as_name(int kind)
{
    return kind >= FIRST_PLAIN_KEYWORD ? TK_ID : kind >= FIRST_CLAUSE_WORD ? TK_CLAUSE_WORD : kind;
}

/* How many tokens, up to `most`, the grammar would take, starting with one of this kind. */
static int reach(struct probe probe, struct lexer lexer, int kind, int most)
{
    if (!probe_advance(&probe, kind))
        return 0;
    if (most == 1 || kind == TK_FINISH || kind == TK_SEMICOLON)
        return most;

    int next = lexer_next(&lexer).kind;
    int further = reach(probe, lexer, next, most - 1);

    if (further < most - 1 && as_name(next) != next) {
        int named = reach(probe, lexer, as_name(next), most - 1);

        further = MAX(further, named);
    }
    return 1 + further;
}

/* A keyword is a name only if the statement goes further that way. */
static int choose_kind(const struct parser *parser, int kind)
{
    struct probe probe = probe_start(parser);

    if (is_keyword(kind) && parser->first.kind == TK_ONLY_COLUMNS && !parser->open_brackets &&
        (parser->previous.kind == TK_ONLY_COLUMNS || parser->previous.kind == TK_COMMA))
        return TK_ID;
    if (as_name(kind) == kind || !probe_allows(probe, as_name(kind)))
        return kind;
    if (!probe_allows(probe, kind))
        return as_name(kind);
    /* A label is read by rules of its own, so reading ahead would misjudge one such as as-of-1. */
    if (kind == TK_LABEL && parser->previous.kind == TK_WITH)
        return kind;

    int as_keyword = reach(probe, parser->lexer, kind, TOKENS_READ_AHEAD);

    return reach(probe, parser->lexer, as_name(kind), TOKENS_READ_AHEAD) > as_keyword
               ? as_name(kind)
               : kind;
}

/* Where a label may be left out, the keyword that then comes is not one. */
static bool label_comes(const struct parser *parser)
{
    int last = parser->next.kind;
    struct lexer as_word = parser->lexer, as_label = parser->lexer;

    if ((last != TK_LABEL && last != TK_DOT && last != TK_FOR) ||
        !probe_allows(probe_start(parser), TK_LABEL_TEXT))
        return false;
    struct token word = lexer_next(&as_word);

    return !is_reserved(word.kind) || !probe_allows(probe_start(parser), word.kind) ||
           lexer_next_label(&as_label).text.length != word.text.length;
}

void parser_read_token(struct parser *parser)
{
    bool is_label = label_comes(parser);

    parser->previous = parser->next;
    parser->next = is_label ? lexer_next_label(&parser->lexer) : lexer_next(&parser->lexer);
}

/* From the start of the statement to the end of the token. */
static struct text written_through(const struct parser *parser, struct token token)
{
    const char *start = parser->first.text.bytes;

    return (struct text){ start, (size_t)(token.text.bytes - start) + token.text.length };
}

static void check_limits(struct parser *parser)
{
    int kind = parser->next.kind;

    if (kind == TK_RP || kind == TK_RBRACKET || kind == TK_RBRACE)
        parser->open_brackets--;
    if (kind == TK_LP || kind == TK_LBRACKET || kind == TK_LBRACE)
        if (++parser->open_brackets > MAX_NESTING)
            parser_fail_nesting(parser, parser->next.at);
    if (parser->limits_size && kind != TK_FINISH && kind != TK_COMMA &&
        ++parser->tokens > MAX_TOKENS &&
        parser_fail(parser, ERROR_LIMIT, parser->next.at,
                    "the %s has more words, values and signs than the limit of %d",
                    parser->arena == &parser->row_arena ? "row" : "statement", MAX_TOKENS))
        error_hint(parser->err,
                   "Split a long list over several statements, or load the values from a file.");
}

static void check_cancel(struct parser *parser)
{
    if (++parser->tokens_unchecked < TOKENS_BETWEEN_CANCEL_CHECKS || parser->failed)
        return;
    parser->tokens_unchecked = 0;
    parser->failed = !cancel_check(parser->cancel, parser->err);
}

/* Each quote or comment that is not closed costs a pass over all the rest, and fails anyway. */
static bool ends_reading_ahead(struct token token)
{
    return token.kind == TK_FINISH || token.kind == TK_UNCLOSED;
}

/* By reading ahead, so that it is refused before any of it is copied. */
static void check_length(struct parser *parser)
{
    struct lexer ahead = parser->lexer;
    struct token token = parser->first;

    if ((size_t)(ahead.sql.bytes + ahead.sql.length - token.text.bytes) <= MAX_STATEMENT_BYTES)
        return;
    while (!ends_reading_ahead(token) &&
           written_through(parser, token).length <= MAX_STATEMENT_BYTES)
        token = lexer_next(&ahead);
    if (!ends_reading_ahead(token) &&
        parser_fail(parser, ERROR_LIMIT, parser->first.at,
                    "the statement is longer than the limit of %zu MiB", MAX_STATEMENT_BYTES / MiB))
        error_hint(parser->err, "Split it, or put its rows in a file and LOAD that.");
}

/* Lemon sees only tokens that it can take, so an error finds its stack as the last one left it. */
void parser_feed_token(struct parser *parser)
{
    parser->next.kind = choose_kind(parser, parser->next.kind);
    if (!probe_allows(probe_start(parser), parser->next.kind)) {
        if (!report_unsupported(parser))
            report_syntax_error(parser);
        return;
    }
    check_limits(parser);
    check_cancel(parser);
    if (!parser->failed)
        engine(parser->engine, parser->next.kind, parser->next);
}

/* From parser->next through the token that ends the statement. */
static bool parse_statement(struct parser *parser)
{
    parser->first = parser->next;
    parser->statement = (struct statement){ .at = parser->first.at };
    parser->tokens = 0;
    check_length(parser);
    for (;;) {
        parser_feed_token(parser);
        if (parser->failed || parser->next.kind == TK_FINISH)
            return !parser->failed;
        parser_read_token(parser);
    }
}

static void *allocate(size_t size)
{
    return memory_resize(NULL, size);
}

void parser_open(struct parser *parser, struct lexer lexer, struct lade_error *err)
{
    *parser = (struct parser){ .lexer = lexer, .err = err };
    parser->engine = engineAlloc(allocate, parser);
}

void parser_open_script(struct parser *parser, struct lexer lexer,
                        const struct script_variables *variables, const struct cancel *cancel,
                        struct lade_error *err)
{
    parser_open(parser, lexer, err);
    parser->variables = variables;
    parser->cancel = cancel;
    parser->has_raw_bytes = memmem(lexer.sql.bytes, lexer.sql.length, "_binary", strlen("_binary"));
    if (!parser->has_raw_bytes)
        check_encoding(parser, lexer);
}

bool parser_close(struct parser *parser)
{
    engineFree(parser->engine, free);
    arena_free(&parser->row_arena);
    return !parser->failed;
}

void parser_use_arena(struct parser *parser, struct arena *arena)
{
    parser->arena = parser->statement_arena = arena;
    parser->edits.items = NULL;
    parser->edits.count = 0;
    parser->expanded_bytes = 0;
}

static void limit_files(struct parser *parser, const struct statement *statement)
{
    const struct ast_load *load = &statement->load;
    size_t paths = statement->files.count;

    for (size_t i = 0; i < statement->job.steps.count; i++)
        limit_files(parser, &statement->job.steps.items[i]);
    for (size_t i = 0; i < load->data.count; i++)
        paths += load->data.items[i].paths.count;
    if ((paths > MAX_PATHS || load->data.count > MAX_DATA_CLAUSES) &&
        parser_fail(parser, ERROR_LIMIT, parser->first.at,
                    "the statement is past the limit of %d paths or of %d DATA INFILE clauses",
                    MAX_PATHS, MAX_DATA_CLAUSES))
        error_hint(parser->err, "Name the files with a pattern, such as \"in/*.csv\".");
}

static bool has_secret(const struct parser *parser)
{
    for (size_t i = 0; i < parser->edits.count; i++)
        if (parser->edits.items[i].shown.bytes)
            return true;
    return false;
}

/* Through the next semicolon. False if no statement comes before it. */
static bool parse_to_semicolon(struct parser *parser)
{
    struct statement *statement = &parser->statement;

    parser_read_token(parser);
    if (parser->next.kind == TK_FINISH || !parse_statement(parser))
        return false;
    if (parser->limits_size)
        limit_files(parser, statement);
    if (parser->failed)
        return false;
    struct text written = written_through(parser, parser->previous);

    statement->expanded = statement->shown = parser_rewrite(parser, written, REWRITE_EXPAND);
    if (has_secret(parser))
        statement->shown = parser_rewrite(parser, written, REWRITE_EXPAND | REWRITE_MASK);
    return true;
}

static bool may_be_part_of_job(enum statement_kind kind)
{
    return kind == STATEMENT_LOAD || kind == STATEMENT_CREATE_JOB || kind == STATEMENT_ALTER_JOB ||
           kind == STATEMENT_CREATE_RESOURCE || kind == STATEMENT_CREATE_DATABASE ||
           kind == STATEMENT_ALTER_RESOURCE || kind == STATEMENT_ALTER_DATABASE ||
           kind == STATEMENT_CREATE_CATALOG || kind == STATEMENT_ALTER_CATALOG ||
           kind == STATEMENT_CREATE_ROUTINE || kind == STATEMENT_ALTER_ROUTINE;
}

/* The same. Whether a statement takes variables may be known only once it is parsed. */
static bool parse_sparing_data(struct parser *parser)
{
    const struct script_variables *variables = parser->variables;
    const struct lexer start = parser->lexer;
    const struct token before = parser->next;

    if (!variables || !variables->spares_data)
        return parse_to_semicolon(parser);
    parser->variables = NULL;
    bool found = parse_to_semicolon(parser);

    parser->variables = variables;
    if (!found || !may_be_part_of_job(parser->statement.kind))
        return found;
    parser->lexer = start;
    parser->next = before;
    parser_use_arena(parser, parser->statement_arena);
    return parse_to_semicolon(parser);
}

/* The same. A statement with raw bytes is parsed from a copy that spells them. */
static bool parse_with_raw_bytes(struct parser *parser)
{
    const struct lexer start = parser->lexer;
    struct lexer after = start;
    struct token last;

    do
        last = lexer_next(&after);
    while (!ends_reading_ahead(last));
    /* The lexer stops at a NUL, which the check of the encoding must see. */
    size_t end = last.kind == TK_FINISH && last.text.length ? after.offset : start.sql.length;
    struct text written = text_slice(start.sql, start.offset, end);

    parser->first = lexer_next(&parser->lexer);
    check_length(parser);
    if (parser->failed)
        return false;
    const struct lexer spelt = { spell_raw_bytes(parser, written), .at = start.at };
    const bool is_copy = spelt.sql.bytes != written.bytes;

    check_encoding(parser, spelt);
    parser->lexer = is_copy ? spelt : start;
    bool found = !parser->failed && parse_sparing_data(parser);

    if (is_copy)
        parser->lexer = after;
    return found;
}

bool parser_next_statement(struct parser *parser, struct arena *arena)
{
    parser_use_arena(parser, arena);
    while (!parser->failed && parser->lexer.offset < parser->lexer.sql.length)
        if (parser->has_raw_bytes ? parse_with_raw_bytes(parser) : parse_sparing_data(parser))
            return true;
    return false;
}

bool parse_script_at(struct arena *arena, struct location start, struct text sql,
                     const struct script_variables *variables, struct script *out,
                     struct lade_error *err)
{
    struct lexer lexer = lexer_start(start.file, sql);
    struct script script = { 0 };
    struct parser parser;

    lexer.at = start;
    parser_open_script(&parser, lexer, variables, NULL, err);
    while (parser_next_statement(&parser, arena))
        *LIST_PUSH(arena, &script) = parser.statement;
    *out = script;
    if (parser.failed)
        *out = (struct script){ 0 };
    return parser_close(&parser);
}

bool parse_script(struct arena *arena, const char *file, struct text sql,
                  const struct script_variables *variables, struct script *out,
                  struct lade_error *err)
{
    return parse_script_at(arena, (struct location){ file, 1, 1 }, sql, variables, out, err);
}

/* `kind` is a token that no text yields, and that picks the rule. */
static bool parse_fragment(struct parser *parser, int kind, struct arena *arena, struct text sql,
                           struct lade_error *err)
{
    parser_open(parser, lexer_start(NULL, sql), err);
    parser_use_arena(parser, arena);
    parser->next = (struct token){ .kind = kind, .text = text_slice(parser->lexer.sql, 0, 0) };
    check_encoding(parser, parser->lexer);
    if (!parser->failed && parse_statement(parser) && parser->next.text.length)
        parser_fail_syntax(parser, parser->next, "found \";\" outside a script");
    return parser_close(parser);
}

bool parse_expression(struct arena *arena, struct text sql, const struct ast_expr **out,
                      struct lade_error *err)
{
    struct parser parser;
    bool ok = parse_fragment(&parser, TK_ONLY_EXPRESSION, arena, sql, err);

    *out = parser.expression;
    return ok;
}

bool parse_type(struct arena *arena, struct text sql, const struct type **out,
                struct lade_error *err)
{
    struct parser parser;
    bool ok = parse_fragment(&parser, TK_ONLY_TYPE, arena, sql, err);

    *out = parser.type;
    return ok;
}

bool parse_columns(struct arena *arena, struct text sql, struct ast_assignments *out,
                   struct lade_error *err)
{
    struct parser parser;
    bool ok = parse_fragment(&parser, TK_ONLY_COLUMNS, arena, sql, err);

    *out = parser.columns;
    return ok;
}

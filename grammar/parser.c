/* Feeds the grammar a statement at a time, and decides which keywords are names. */
#include "grammar/parsing.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"
#include "grammar/build.h"
#include "grammar/excerpt.h"

/* Enough to tell the column `index VARCHAR(10)` from `INDEX i (a)`. */
#define TOKENS_READ_AHEAD 5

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
    if (most == 1 || kind == TK_FINISH)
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

static void read_token(struct parser *parser)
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
}

/* By reading ahead, since the tree of so long a statement could take a gigabyte. */
static void check_length(struct parser *parser)
{
    struct lexer ahead = parser->lexer;
    struct token token = parser->first;

    if ((size_t)(ahead.sql.bytes + ahead.sql.length - token.text.bytes) <= MAX_STATEMENT_BYTES)
        return;
    while (token.kind != TK_FINISH && written_through(parser, token).length <= MAX_STATEMENT_BYTES)
        token = lexer_next(&ahead);
    if (token.kind != TK_FINISH &&
        parser_fail(parser, ERROR_LIMIT, parser->first.at,
                    "the statement is longer than the limit of %zu MiB", MAX_STATEMENT_BYTES / MiB))
        error_hint(parser->err, "Split it, or put its rows in a file and LOAD that.");
}

/* Lemon sees only tokens that it can take, so an error finds its stack as the last one left it. */
static void feed_token(struct parser *parser)
{
    parser->next.kind = choose_kind(parser, parser->next.kind);
    if (!probe_allows(probe_start(parser), parser->next.kind)) {
        if (!report_unsupported(parser))
            report_syntax_error(parser);
        return;
    }
    check_limits(parser);
    if (!parser->failed)
        engine(parser->engine, parser->next.kind, parser->next);
}

/* From parser->next through the token that ends the statement. */
static bool parse_statement(struct parser *parser)
{
    parser->first = parser->next;
    parser->statement = (struct statement){ .at = parser->first.at };
    parser->edits.count = 0;
    check_length(parser);
    for (;;) {
        feed_token(parser);
        if (parser->failed || parser->next.kind == TK_FINISH)
            return !parser->failed;
        read_token(parser);
    }
}

static struct parser parser_start(struct arena *arena, const char *file, struct text sql,
                                  struct lade_error *err)
{
    return (struct parser){ .arena = arena, .lexer = lexer_start(file, sql), .err = err };
}

static void *allocate(size_t size)
{
    return memory_resize(NULL, size);
}

bool parse_script_at(struct arena *arena, struct location start, struct text sql,
                     const struct script_variables *variables, struct script *out,
                     struct lade_error *err)
{
    struct parser parser = parser_start(arena, start.file, sql, err);
    /* Statements are large, and a list in the arena would keep every size that it outgrew. */
    struct buffer statements = { 0 };

    parser.lexer.at = start;
    parser.variables = variables;
    parser.engine = engineAlloc(allocate, &parser);
    if (memmem(parser.lexer.sql.bytes, parser.lexer.sql.length, "_binary", strlen("_binary")))
        parser.lexer.sql = spell_raw_bytes(&parser);
    check_encoding(&parser);
    while (!parser.failed && parser.lexer.offset < parser.lexer.sql.length) {
        read_token(&parser);
        if (parser.next.kind != TK_FINISH && parse_statement(&parser)) {
            struct text written = written_through(&parser, parser.previous);

            parser.statement.expanded = parser_rewrite(&parser, written, REWRITE_EXPAND);
            parser.statement.shown =
                parser_rewrite(&parser, written, REWRITE_EXPAND | REWRITE_MASK);
            buffer_add(&statements,
                       (struct text){ (const char *)&parser.statement, sizeof parser.statement });
        }
    }
    *out = (struct script){ 0 };
    if (!parser.failed) {
        out->items = arena_copy(arena, statements.bytes, statements.length);
        out->count = statements.length / sizeof *out->items;
    }
    buffer_free(&statements);
    engineFree(parser.engine, free);
    return !parser.failed;
}

bool parse_script(struct arena *arena, const char *file, struct text sql,
                  const struct script_variables *variables, struct script *out,
                  struct lade_error *err)
{
    return parse_script_at(arena, (struct location){ file, 1, 1 }, sql, variables, out, err);
}

/* `kind` is a token that no text yields, and that picks the rule. */
static bool parse_fragment(struct parser *parser, int kind)
{
    parser->engine = engineAlloc(allocate, parser);
    parser->next = (struct token){ .kind = kind, .text = text_slice(parser->lexer.sql, 0, 0) };
    check_encoding(parser);
    if (!parser->failed && parse_statement(parser) && parser->next.text.length)
        parser_fail_syntax(parser, parser->next, "found \";\" outside a script");
    engineFree(parser->engine, free);
    return !parser->failed;
}

bool parse_expression(struct arena *arena, struct text sql, const struct ast_expr **out,
                      struct lade_error *err)
{
    struct parser parser = parser_start(arena, NULL, sql, err);
    bool ok = parse_fragment(&parser, TK_ONLY_EXPRESSION);

    *out = parser.expression;
    return ok;
}

bool parse_type(struct arena *arena, struct text sql, const struct type **out,
                struct lade_error *err)
{
    struct parser parser = parser_start(arena, NULL, sql, err);
    bool ok = parse_fragment(&parser, TK_ONLY_TYPE);

    *out = parser.type;
    return ok;
}

bool parse_columns(struct arena *arena, struct text sql, struct ast_assignments *out,
                   struct lade_error *err)
{
    struct parser parser = parser_start(arena, NULL, sql, err);
    bool ok = parse_fragment(&parser, TK_ONLY_COLUMNS);

    *out = parser.columns;
    return ok;
}

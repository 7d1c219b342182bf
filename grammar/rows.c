/* The rows of VALUES: a statement's parser checks and forgets each, and a reader parses it again.
 */
#include "grammar/rows.h"

#include <assert.h>

#include "base/memory.h"
#include "grammar/build.h"

struct row_reader {
    struct parser parser;
};

void begin_rows(struct parser *parser)
{
    struct ast_rows *rows = &parser->statement.insert.rows;

    *rows = (struct ast_rows){ .written = parser->next.text, .at = parser->next.at };
    if (parser->variables)
        rows->variables = arena_copy(parser->arena, parser->variables, sizeof *parser->variables);
    parser->arena = &parser->row_arena;
    parser->tokens = 0;
}

void add_row(struct parser *parser, struct ast_exprs cells)
{
    struct ast_rows *rows = &parser->statement.insert.rows;
    const struct text last = parser->previous.text;

    limit_columns(parser, cells.count);
    rows->count++;
    rows->written.length = (size_t)(last.bytes - rows->written.bytes) + last.length;
    parser->tokens = 0;
    if (parser->arena == &parser->row_arena)
        arena_free(&parser->row_arena);
    else
        parser->row = cells;
}

void end_rows(struct parser *parser)
{
    parser->arena = parser->statement_arena;
}

struct row_reader *row_reader_open(const struct ast_rows *rows, const struct cancel *cancel)
{
    struct row_reader *reader = memory_new(sizeof *reader);
    struct parser *parser = &reader->parser;

    parser_open(parser, (struct lexer){ rows->written, .at = rows->at }, NULL);
    parser->variables = rows->variables;
    parser->cancel = cancel;
    parser->statement.insert.rows.written = rows->written;
    parser->first = (struct token){ TK_ONLY_ROWS, text_slice(rows->written, 0, 0), rows->at };
    parser->next = parser->first;
    engine(parser->engine, TK_ONLY_ROWS, parser->first);
    return reader;
}

bool row_reader_next(struct row_reader *reader, struct arena *arena, struct ast_exprs *out,
                     struct lade_error *err)
{
    struct parser *parser = &reader->parser;

    assert(!parser->failed && parser->next.kind != TK_FINISH);
    parser->err = err;
    parser_use_arena(parser, arena);
    parser->row = (struct ast_exprs){ 0 };
    /* The token after a row completes it. */
    while (!parser->failed && !parser->row.count) {
        parser_read_token(parser);
        parser_feed_token(parser);
    }
    *out = parser->row;
    return !parser->failed;
}

void row_reader_close(struct row_reader *reader)
{
    if (!reader)
        return;
    parser_close(&reader->parser);
    free(reader);
}

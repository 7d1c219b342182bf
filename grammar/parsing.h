/* What the files of the parser share. */
#ifndef LADE_PARSING_H
#define LADE_PARSING_H
#include "grammar/lexer.h"
#include "grammar/parser.h"

/* A token of the statement that stands for other text, or must be shown as other text. */
struct edit {
    struct text written;
    struct text expanded, shown; /* `bytes` is NULL for no change */
};

struct parser {
    struct arena *arena;
    const struct script_variables *variables;
    void *engine; /* Lemon's */
    struct lexer lexer;
    struct token first;    /* of the statement */
    struct token previous; /* in an action, the last token of its rule */
    struct token next;     /* in an action, the token after its rule */
    unsigned open_brackets;

    /* What is being built. None of these can nest. */
    struct statement statement;
    struct ast_data *data;
    struct column_def column;
    const struct ast_expr *expression;
    const struct type *type;
    struct ast_assignments columns;
    struct {
        struct edit *items;
        size_t count;
    } edits;
    struct {
        const char *names[16];
        size_t count;
    } clauses; /* seen so far, where they may come in any order */

    /* Actions go on after a failure, with stand-ins. Only the first failure is kept. */
    bool failed;
    struct lade_error *err;
};

/* These return whether it is the first failure, so that the caller may add a hint. */
PRINTF_LIKE(4)
bool parser_fail(struct parser *parser, enum lade_code code, struct location at, const char *format,
                 ...);
/* An ERROR_SYNTAX that shows the line of the token. */
PRINTF_LIKE(3)
bool parser_fail_syntax(struct parser *parser, struct token token, const char *format, ...);
void parser_fail_nesting(struct parser *parser, struct location at);

/* Fails on parser->next, which the grammar does not allow. */
void report_syntax_error(struct parser *parser);
/* The same, if it is part of some SQL that Doris has and lade lacks. Returns whether it was. */
bool report_unsupported(struct parser *parser);
/* Fails unless the lexer's text is UTF-8 without a NUL. */
void check_encoding(struct parser *parser);

enum { REWRITE_EXPAND = 1, REWRITE_MASK = 2 };

/* Masks the value of a SET, which runs from the sign to the last token, if it may be a secret. */
void note_variable(struct parser *parser, const char *name, struct token equals);
/* Part of the current statement, with variables replaced, secrets masked, or both. */
struct text parser_rewrite(struct parser *parser, struct text written, unsigned how);

/* Lemon's parser. */
void *engineAlloc(void *(*allocate)(size_t), struct parser *parser);
void engine(void *engine, int kind, struct token token);
void engineFree(void *engine, void (*release)(void *));

/* Tries tokens on the parser's tables, running no action and leaving its stack as it is. */
struct probe {
    const void *engine;
    size_t kept; /* of the parser's own states */
    size_t count;
    unsigned short pushed[48];
};

struct probe probe_start(const struct parser *parser);
/* Whether the token may come next. If it may not, the probe is spent. */
bool probe_advance(struct probe *probe, int kind);

static inline bool probe_allows(struct probe probe, int kind)
{
    return probe_advance(&probe, kind);
}
#endif

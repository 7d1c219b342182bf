/* What the files of the parser share. */
#ifndef LADE_PARSING_H
#define LADE_PARSING_H
#include "base/cancel.h"
#include "grammar/lexer.h"
#include "grammar/parser.h"

/*
 * Of a statement or a row, without the commas. Each costs up to a kilobyte by the time that it is
 * evaluated, and each path several.
 */
#define MAX_TOKENS 120000
#define MAX_PATHS 20000
#define MAX_DATA_CLAUSES 2000

/* A token of the statement that stands for other text, or must be shown as other text. */
struct edit {
    struct text written;
    struct text expanded, shown; /* `bytes` is NULL for no change */
};

struct parser {
    struct arena *arena; /* for nodes: one of the next two */
    struct arena *statement_arena;
    struct arena row_arena; /* emptied after each row of VALUES */
    const struct script_variables *variables;
    const struct cancel *cancel;
    void *engine; /* Lemon's */
    struct lexer lexer;
    struct token first;    /* of the statement */
    struct token previous; /* in an action, the last token of its rule */
    struct token next;     /* in an action, the token after its rule */
    unsigned open_brackets;
    bool limits_size;          /* by the three limits above, which spare SQL that lade has stored */
    size_t tokens;             /* of the statement, or of the row */
    size_t expanded_bytes;     /* of the statement's strings that have variables */
    unsigned tokens_unchecked; /* since the last look at `cancel` */
    bool has_raw_bytes;        /* the script may, so its encoding is checked by the statement */

    /* What is being built. None of these can nest. */
    struct statement statement;
    struct ast_data *data;
    struct column_def column;
    const struct ast_expr *expression;
    const struct type *type;
    struct ast_assignments columns;
    struct ast_exprs row;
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

/* The parser must not move until parser_close(), which returns whether nothing failed. */
void parser_open(struct parser *parser, struct lexer lexer, struct lade_error *err);
void parser_open_script(struct parser *parser, struct lexer lexer,
                        const struct script_variables *variables, const struct cancel *cancel,
                        struct lade_error *err);
bool parser_close(struct parser *parser);
/* Sets parser->statement. False at the end of the script, and on a failure. */
bool parser_next_statement(struct parser *parser, struct arena *arena);
/* For what comes next. It forgets what the arena before held. */
void parser_use_arena(struct parser *parser, struct arena *arena);
void parser_read_token(struct parser *parser);
void parser_feed_token(struct parser *parser);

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
/* Fails unless the text of a lexer at its start is UTF-8 without a NUL. */
void check_encoding(struct parser *parser, struct lexer lexer);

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

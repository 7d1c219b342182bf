/* SQL text to tokens. A lexer owns nothing, so a copy of it can read ahead. */
#ifndef LADE_LEXER_H
#define LADE_LEXER_H
#include "base/error.h"
#include "base/text.h"
#include "grammar/parse.h"

/* What Lemon takes for the end: a semicolon, or the end of the text, which is an empty token. */
#define TK_FINISH 0

struct token {
    int kind;
    struct text text;
    struct location at;
};

/* The text must be valid UTF-8 without a NUL. */
struct lexer {
    struct text sql;
    size_t offset;
    struct location at; /* of `offset` */
    bool after_name;
    /* Within the BEGIN and END of a job, a semicolon ends a step and not the statement. */
    enum lexer_place {
        AT_START,
        AFTER_CREATE,
        IN_JOB,
        AFTER_DO,
        IN_STEP,
        AFTER_STEP,
        IN_OTHER
    } place;
};

struct lexer lexer_start(const char *file, struct text sql);
/* Never fails: what is no token comes out as TK_ILLEGAL or TK_UNCLOSED. */
struct token lexer_next(struct lexer *lexer);
/* The same where a label stands, in which "-", ":" and variables are part of a word. */
struct token lexer_next_label(struct lexer *lexer);
/* Moves on to the offset, counting lines and characters. */
void lexer_skip_to(struct lexer *lexer, size_t offset);

/* The keywords are listed once, in tokens.y. These name the first of each of its three groups. */
enum { FIRST_RESERVED = TK_AND, FIRST_CLAUSE_WORD = TK_ANTI, FIRST_PLAIN_KEYWORD = TK_ADD };

int token_kind_count(void);
/* Of a keyword, its spelling. */
const char *token_kind_name(int kind);
/* The keyword that the word spells, or TK_ID. */
int token_kind_of_word(struct text word);

static inline bool is_keyword(int kind)
{
    return kind >= FIRST_RESERVED;
}

static inline bool is_reserved(int kind)
{
    return kind >= FIRST_RESERVED && kind < FIRST_CLAUSE_WORD;
}
#endif

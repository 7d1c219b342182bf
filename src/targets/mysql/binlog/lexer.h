/* Cuts the server's SQL into tokens, which is enough to find the names in it. */
#ifndef LADE_BINLOG_LEXER_H
#define LADE_BINLOG_LEXER_H
#include "base/arena.h"

/* The bits of sql_mode that change how SQL is read. */
#define MODE_ANSI_QUOTES (UINT64_C(1) << 2)
#define MODE_MSSQL (UINT64_C(1) << 10)
#define MODE_NO_BACKSLASH_ESCAPES (UINT64_C(1) << 20)

struct sql_lexer {
    struct text rest; /* UTF-8 */
    uint64_t sql_mode;
    bool is_mariadb;
    /* The current token, with its quotes. */
    enum { SQL_END, SQL_WORD, SQL_QUOTED_NAME, SQL_STRING, SQL_SYMBOL } kind;
    struct text token;
    bool is_in_versioned_comment;
};

struct qualified_name {
    const char *database, *table;
};

/* Moves on to the next token, or to the first. */
void sql_advance(struct sql_lexer *lexer);
/* Whether the token is this keyword or symbol. The second then moves on. */
bool sql_is_at(const struct sql_lexer *lexer, const char *word);
bool sql_accept(struct sql_lexer *lexer, const char *word);
/* Moves past the next such token. False if there is none. */
bool sql_seek(struct sql_lexer *lexer, const char *word);
/* NULL unless it is at a name. */
const char *sql_take_name(struct sql_lexer *lexer, struct arena *arena);
/* `database` is the default one. False unless it is at a name. */
bool sql_take_table(struct sql_lexer *lexer, const char *database, struct arena *arena,
                    struct qualified_name *out);
#endif

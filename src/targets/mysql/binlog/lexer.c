#include "targets/mysql/binlog/lexer.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/memory.h"

static void skip(struct sql_lexer *lexer, size_t length)
{
    lexer->rest = text_slice(lexer->rest, MIN(length, lexer->rest.length), lexer->rest.length);
}

static bool skip_prefix(struct sql_lexer *lexer, struct text prefix)
{
    if (!text_starts_with(lexer->rest, prefix))
        return false;
    skip(lexer, prefix.length);
    return true;
}

static void skip_past(struct sql_lexer *lexer, struct text end)
{
    const char *found = memmem(lexer->rest.bytes, lexer->rest.length, end.bytes, end.length);

    skip(lexer, found ? (size_t)(found - lexer->rest.bytes) + end.length : SIZE_MAX);
}

static bool starts_line_comment(struct text sql)
{
    return sql.bytes[0] == '#' ||
           (text_starts_with(sql, TEXT("--")) && (sql.length == 2 || (uint8_t)sql.bytes[2] <= ' '));
}

/* A versioned comment was run: the server logs one that it passes over as a plain comment. */
static bool skip_blank_or_comment(struct sql_lexer *lexer)
{
    if (is_blank(lexer->rest.bytes[0])) {
        skip(lexer, 1);
    } else if (starts_line_comment(lexer->rest)) {
        skip_past(lexer, TEXT("\n"));
    } else if (skip_prefix(lexer, TEXT("/*!")) ||
               (lexer->is_mariadb && skip_prefix(lexer, TEXT("/*M!")))) {
        const size_t digits = text_count_digits(lexer->rest, 0);

        skip(lexer, digits < 5 ? 0 : MIN(digits, 6));
        lexer->is_in_versioned_comment = true;
    } else if (skip_prefix(lexer, TEXT("/*"))) {
        skip_past(lexer, TEXT("*/"));
    } else if (lexer->is_in_versioned_comment && skip_prefix(lexer, TEXT("*/"))) {
        lexer->is_in_versioned_comment = false;
    } else {
        return false;
    }
    return true;
}

static char closing_quote(char opening)
{
    return opening == '[' ? ']' : opening;
}

static size_t quoted_length(struct text sql, bool has_escapes)
{
    const char quote = closing_quote(sql.bytes[0]);

    for (size_t at = 1; at < sql.length; at++) {
        const bool is_doubled = at + 1 < sql.length && sql.bytes[at + 1] == quote;

        if (sql.bytes[at] == quote && !is_doubled)
            return at + 1;
        at += sql.bytes[at] == quote || (has_escapes && sql.bytes[at] == '\\');
    }
    return sql.length;
}

static bool is_in_word(char c)
{
    return (uint8_t)c > 0x7F || isalnum(c) || c == '_' || c == '$';
}

static bool opens_name(const struct sql_lexer *lexer, char c)
{
    return c == '`' || (c == '"' && lexer->sql_mode & MODE_ANSI_QUOTES) ||
           (c == '[' && lexer->is_mariadb && lexer->sql_mode & MODE_MSSQL);
}

void sql_advance(struct sql_lexer *lexer)
{
    while (lexer->rest.length && skip_blank_or_comment(lexer))
        continue;
    const struct text sql = lexer->rest;
    size_t length = 0;

    if (!sql.length) {
        lexer->kind = SQL_END;
    } else if (opens_name(lexer, sql.bytes[0])) {
        lexer->kind = SQL_QUOTED_NAME;
        length = quoted_length(sql, false);
    } else if (is_one_of(sql.bytes[0], "'\"")) {
        lexer->kind = SQL_STRING;
        length = quoted_length(sql, !(lexer->sql_mode & MODE_NO_BACKSLASH_ESCAPES));
    } else {
        while (length < sql.length && is_in_word(sql.bytes[length]))
            length++;
        lexer->kind = length ? SQL_WORD : SQL_SYMBOL;
        length = MAX(length, 1);
    }
    lexer->token = text_slice(sql, 0, length);
    skip(lexer, length);
}

bool sql_is_at(const struct sql_lexer *lexer, const char *word)
{
    return text_is(lexer->token, word);
}

bool sql_accept(struct sql_lexer *lexer, const char *word)
{
    if (!sql_is_at(lexer, word))
        return false;
    sql_advance(lexer);
    return true;
}

bool sql_seek(struct sql_lexer *lexer, const char *word)
{
    while (lexer->kind != SQL_END && !sql_is_at(lexer, word))
        sql_advance(lexer);
    return sql_accept(lexer, word);
}

const char *sql_take_name(struct sql_lexer *lexer, struct arena *arena)
{
    const struct text token = lexer->token;
    struct buffer name = { 0 };

    if (lexer->kind == SQL_WORD) {
        buffer_add(&name, token);
    } else if (lexer->kind == SQL_QUOTED_NAME) {
        for (size_t at = 1; at + 1 < token.length; at++) {
            buffer_add_char(&name, token.bytes[at]);
            at += token.bytes[at] == closing_quote(token.bytes[0]);
        }
    } else {
        return NULL;
    }
    sql_advance(lexer);
    return buffer_finish(&name, arena).bytes;
}

/* MariaDB takes ".t" for a table of the default database. */
bool sql_take_table(struct sql_lexer *lexer, const char *database, struct arena *arena,
                    struct qualified_name *out)
{
    sql_accept(lexer, ".");
    out->database = database;
    out->table = sql_take_name(lexer, arena);
    if (out->table && sql_accept(lexer, ".")) {
        out->database = out->table;
        out->table = sql_take_name(lexer, arena);
    }
    return out->table != NULL;
}

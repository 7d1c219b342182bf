#include "grammar/lexer.h"

#include "base/utf8.h"

/*!re2c
    re2c:api = custom;
    re2c:api:style = free-form;
    re2c:yyfill:enable = 0;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYPEEK = "*cursor < sql.length ? (unsigned char)sql.bytes[*cursor] : 0";
    re2c:define:YYSKIP = "++*cursor;";
    re2c:define:YYBACKUP = "marker = *cursor;";
    re2c:define:YYRESTORE = "*cursor = marker;";

    any = [^\x00];
    // Web pages and word processors leave these in pasted text.
    blank = [ \t-\r\u00A0\u2000-\u200B\u202F\u3000\uFEFF];
    lookalike = [\u2018\u2019\u201C\u201D\uFF08\uFF09\uFF0C\uFF1B\uFF1D];
    letter = [A-Za-z_] | ([^\x00-\x9F] \ (blank | lookalike));
    digit = [0-9];
    word = (letter | digit) (letter | digit | "$")*;
    exponent = [eE] [+-]? digit+;
    backticked = "`" (any \ "`" | "``")* "`";
    string = "'" (any \ ['\\] | "\\" any | "''")* "'"
           | '"' (any \ ["\\] | "\\" any | '""')* '"';
    comment = "--" (any \ [\r\n])* | "/*" (any \ "*" | "*"+ (any \ [*/]))* "*"+ "/";
    // Other hints only tune a cluster, but to pass over one of these would change the rows.
    setting_hint = "/*+" (any \ "*")* ('time_zone' | 'insert_' | 'partial_update') (any \ "*")* "*/";
*/

static bool scan_blank(struct text sql, size_t *cursor)
{
    size_t marker = 0;

    /*!re2c
        setting_hint     { return false; }
        blank+ | comment { return true; }
        *                { return false; }
    */
}

static bool scan_label(struct text sql, size_t *cursor)
{
    size_t marker = 0;

    /*!re2c
        (letter | digit | [-:] | "${" (any \ [}\n])* "}")+ | backticked | string { return true; }
        * { return false; }
    */
}

/* There is no ">>", which would end two nested types. */
static int scan_token(struct text sql, size_t *cursor, bool after_name)
{
    size_t start = *cursor, marker = 0;

    /*!re2c
        "\x00"     { *cursor = start; return TK_FINISH; }
        ";"        { return TK_FINISH; }
        "("        { return TK_LP; }
        ")"        { return TK_RP; }
        "["        { return TK_LBRACKET; }
        "]"        { return TK_RBRACKET; }
        "{"        { return TK_LBRACE; }
        "}"        { return TK_RBRACE; }
        ","        { return TK_COMMA; }
        "."        { return TK_DOT; }
        ":"        { return TK_COLON; }
        "@@"       { return TK_AT_AT; }
        "@"        { return TK_AT_SIGN; }
        "+"        { return TK_PLUS; }
        "-"        { return TK_DASH; }
        "*"        { return TK_STAR; }
        "/"        { return TK_SLASH; }
        "%"        { return TK_PERCENT; }
        "^"        { return TK_CARET; }
        "&"        { return TK_AMPERSAND; }
        "|"        { return TK_BAR; }
        "~"        { return TK_TILDE; }
        "!"        { return TK_BANG; }
        "&&"       { return TK_AMPERSANDS; }
        "||"       { return TK_BARS; }
        "=" | "==" { return TK_EQ; }
        "<"        { return TK_LT; }
        ">"        { return TK_GT; }
        "<=" | ">=" | "!=" | "<>" | "<=>" { return TK_COMPARISON; }

        digit+ { return TK_INTEGER; }
        digit+ ("." digit*)? exponent? { return TK_NUMBER; }
        "." digit+ exponent? {
            if (!after_name)
                return TK_NUMBER;
            *cursor = start + 1; /* db.2024_sales */
            return TK_DOT;
        }
        [xX] "'" [0-9A-Za-z]* "'" { return TK_BYTES; }
        word        { return token_kind_of_word(text_slice(sql, start, *cursor)); }
        backticked  { return TK_ID; }
        string      { return TK_STRING; }
        setting_hint { return TK_ILLEGAL; }
        ['"`] | "/*" { return TK_UNCLOSED; }
        any         { return TK_ILLEGAL; }
        *           { return TK_ILLEGAL; }
    */
}

struct lexer lexer_start(const char *file, struct text sql)
{
    const struct text byte_order_mark = TEXT("\xEF\xBB\xBF");

    if (text_starts_with(sql, byte_order_mark))
        sql = text_slice(sql, byte_order_mark.length, sql.length);
    return (struct lexer){ .sql = sql.length ? sql : TEXT(""), .at = { file, 1, 1 } };
}

void lexer_skip_to(struct lexer *lexer, size_t offset)
{
    for (; lexer->offset < offset; lexer->offset++) {
        char byte = lexer->sql.bytes[lexer->offset];

        if (byte == '\n') {
            lexer->at.line++;
            lexer->at.column = 1;
        } else if (!utf8_is_continuation(byte)) {
            lexer->at.column++;
        }
    }
}

static void skip_blanks(struct lexer *lexer)
{
    for (size_t end = lexer->offset; scan_blank(lexer->sql, &end); lexer->after_name = false)
        lexer_skip_to(lexer, end);
}

static enum lexer_place place_after(enum lexer_place place, int kind)
{
    if (kind == TK_FINISH)
        return AT_START;
    switch (place) {
    case AT_START:
        return kind == TK_CREATE || kind == TK_ALTER ? AFTER_CREATE : kind == TK_EXPLAIN ? AT_START : IN_OTHER;
    case AFTER_CREATE:
        return kind == TK_JOB ? IN_JOB : kind == TK_OR || kind == TK_REPLACE ? AFTER_CREATE : IN_OTHER;
    case IN_JOB:
        return kind == TK_DO ? AFTER_DO : IN_JOB;
    case AFTER_DO:
        /* A job may be called "do". */
        if (kind == TK_INSERT || kind == TK_LOAD || kind == TK_SYNC)
            return IN_OTHER;
        return kind == TK_BEGIN_STEPS ? IN_STEP : kind == TK_DO ? AFTER_DO : IN_JOB;
    case IN_STEP:
        return kind == TK_SEMICOLON ? AFTER_STEP : IN_STEP;
    case AFTER_STEP:
        return kind == TK_END ? IN_OTHER : IN_STEP;
    default:
        return IN_OTHER;
    }
}

static struct token take(struct lexer *lexer, int kind, size_t end)
{
    if (lexer->place == AFTER_DO && kind == TK_BEGIN)
        kind = TK_BEGIN_STEPS;
    if ((lexer->place == IN_STEP || lexer->place == AFTER_STEP) && kind == TK_FINISH && end > lexer->offset)
        kind = TK_SEMICOLON;
    struct token token = { kind, text_slice(lexer->sql, lexer->offset, end), lexer->at };

    lexer_skip_to(lexer, end);
    lexer->place = place_after(lexer->place, kind);
    lexer->after_name = kind == TK_ID || kind == TK_LABEL_TEXT || is_keyword(kind);
    return token;
}

/* Just past the quote that closes the one at `start`, whatever bytes lie between; else 0. */
static size_t end_of_quoted_bytes(struct text sql, size_t start)
{
    for (size_t at = start + 1; at < sql.length; at++) {
        bool is_quote = sql.bytes[at] == '\'';

        if (is_quote && (at + 1 == sql.length || sql.bytes[at + 1] != '\''))
            return at + 1;
        at += is_quote || sql.bytes[at] == '\\';
    }
    return 0;
}

/* Drivers put _binary before bytes. Those that a string can stand for are a string. */
static struct token take_after_binary(struct lexer *lexer)
{
    size_t end = end_of_quoted_bytes(lexer->sql, lexer->offset);

    if (!end)
        return lexer_next(lexer);
    struct text quoted = text_slice(lexer->sql, lexer->offset, end);
    bool is_string = utf8_is_valid(quoted) && !memchr(quoted.bytes, '\0', quoted.length) &&
                     !text_starts_with(quoted, TEXT("'\\\\x"));

    return take(lexer, is_string ? TK_STRING : TK_BYTES, end);
}

struct token lexer_next(struct lexer *lexer)
{
    skip_blanks(lexer);
    size_t end = lexer->offset;
    int kind = scan_token(lexer->sql, &end, lexer->after_name);
    struct token token = take(lexer, kind, end);

    if (kind == TK_ID && text_is(token.text, "_binary")) {
        struct lexer ahead = *lexer;

        skip_blanks(&ahead);
        if (text_starts_with(text_slice(ahead.sql, ahead.offset, ahead.sql.length), TEXT("'"))) {
            *lexer = ahead;
            return take_after_binary(lexer);
        }
        end = ahead.offset;
        if (scan_token(ahead.sql, &end, false) == TK_BYTES)
            return lexer_next(lexer);
    }
    return token;
}

struct token lexer_next_label(struct lexer *lexer)
{
    skip_blanks(lexer);
    size_t end = lexer->offset;

    return scan_label(lexer->sql, &end) ? take(lexer, TK_LABEL_TEXT, end) : lexer_next(lexer);
}

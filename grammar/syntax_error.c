/* Says what was found, and from the parser's tables what could have stood there. */
#include "grammar/parsing.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "grammar/excerpt.h"

#define MOST_CHOICES_LISTED 16

static const char *const descriptions[FIRST_RESERVED] = {
    [TK_FINISH] = "the end of the statement",
    [TK_ID] = "a name",
    [TK_LABEL_TEXT] = "a label",
    [TK_STRING] = "a string",
    [TK_INTEGER] = "a number",
    [TK_BEGIN_STEPS] = "BEGIN",
    [TK_SEMICOLON] = "\";\"",
    [TK_COMMA] = "\",\"",
    [TK_LP] = "\"(\"",
    [TK_RP] = "\")\"",
    [TK_LBRACKET] = "\"[\"",
    [TK_RBRACKET] = "\"]\"",
    [TK_RBRACE] = "\"}\"",
    [TK_COLON] = "\":\"",
    [TK_EQ] = "\"=\"",
    [TK_GT] = "\">\"",
    [TK_STAR] = "\"*\"",
};

/* Where `sign` is allowed, one phrase stands for it and for all the `kinds`, which end with 0. */
static const struct group {
    const char *phrase;
    int sign;
    int kinds[24];
} groups[] = {
    { "an expression",
      TK_CASE,
      { TK_ID, TK_STRING, TK_INTEGER, TK_LP, TK_LBRACKET, TK_NULL, TK_TRUE, TK_FALSE, TK_NOT,
        TK_CAST, TK_CONVERT, TK_EXTRACT, TK_INTERVAL, TK_DATE, TK_TIMESTAMP, TK_TIMESTAMPTZ,
        TK_CURRENT_DATE, TK_CURRENT_TIMESTAMP } },
    { "an operator",
      TK_CARET,
      { TK_EQ, TK_GT, TK_STAR, TK_LP, TK_LBRACKET, TK_AND, TK_OR, TK_XOR, TK_NOT, TK_IS, TK_IN,
        TK_BETWEEN, TK_LIKE, TK_REGEXP, TK_RLIKE, TK_DIV, TK_MOD } },
};

static bool is_grouped(struct probe probe, int kind)
{
    for (const struct group *group = groups; group < groups + COUNT(groups); group++) {
        bool is_member = kind == group->sign;

        for (const int *member = group->kinds; *member; member++)
            is_member |= kind == *member;
        if (is_member && probe_allows(probe, group->sign))
            return true;
    }
    return false;
}

/* The one kind of token that may come next, or TK_FINISH if there is a choice. */
static int only_next(struct probe probe)
{
    int only = TK_FINISH, count = 0;

    for (int kind = 0; kind < token_kind_count(); kind++) {
        if (probe_allows(probe, kind)) {
            only = kind;
            count++;
        }
    }
    return count == 1 ? only : TK_FINISH;
}

/* With the keywords that must follow it, as in "LINES TERMINATED BY". */
static const char *describe_keyword(struct arena *arena, struct probe probe, int kind)
{
    probe_advance(&probe, kind);
    int next = only_next(probe);

    return is_keyword(next) ? arena_printf(arena, "%s %s", token_kind_name(kind),
                                           describe_keyword(arena, probe, next))
                            : token_kind_name(kind);
}

static struct names list_choices(struct arena *arena, struct probe probe)
{
    struct names choices = { 0 };

    for (size_t i = 0; i < COUNT(groups); i++)
        if (probe_allows(probe, groups[i].sign))
            *LIST_PUSH(arena, &choices) = groups[i].phrase;
    for (int kind = 1; kind < token_kind_count(); kind++) {
        if (!probe_allows(probe, kind) || is_grouped(probe, kind))
            continue;
        if (is_keyword(kind))
            *LIST_PUSH(arena, &choices) = describe_keyword(arena, probe, kind);
        else if (descriptions[kind])
            *LIST_PUSH(arena, &choices) = descriptions[kind];
    }
    if (probe_allows(probe, TK_FINISH))
        *LIST_PUSH(arena, &choices) = descriptions[TK_FINISH];
    return choices;
}

static const char *describe_expected(struct arena *arena, struct probe probe)
{
    struct buffer list = { 0 };

    if (probe_allows(probe, TK_EXPLAIN) && probe_allows(probe, TK_END))
        return "another step, or the END of the job's steps";
    if (probe_allows(probe, TK_EXPLAIN) && !probe_allows(probe, TK_ONLY_TYPE))
        return "a statement, such as LOAD, INSERT, SYNC, DELETE, ASSERT or CALL";
    if (probe_allows(probe, TK_EXPLAIN))
        return "a statement, such as LOAD, CREATE, INSERT, SELECT or SHOW";

    struct names choices = list_choices(arena, probe);

    for (size_t i = 0; i < MIN(choices.count, MOST_CHOICES_LISTED); i++)
        buffer_printf(&list, "%s%s",
                      !i                      ? ""
                      : i + 1 < choices.count ? ", "
                                              : " or ",
                      choices.items[i]);
    if (choices.count > MOST_CHOICES_LISTED)
        buffer_add_string(&list, " or another clause");
    return buffer_finish(&list, arena).bytes;
}

static const char *describe_found(const struct parser *parser, struct token token)
{
    if (token.kind == TK_FINISH || token.kind == TK_STRING)
        return descriptions[token.kind];
    if (excerpt_hides(parser->lexer.sql, token.text.bytes))
        return "part of a secret";
    return arena_printf(parser->arena, "\"%s\"", text_preview(token.text).string);
}

static void add_hint(const struct parser *parser, struct probe probe)
{
    const struct token found = parser->next, previous = parser->previous;
    struct suggestion suggestion = { .typed = arena_text(parser->arena, found.text).bytes };

    if (previous.kind == TK_STRING && memchr(previous.text.bytes, '\n', previous.text.length)) {
        error_hint(parser->err, "The string that starts on line %u may lack its closing quote.",
                   previous.at.line);
    } else if (excerpt_hides(parser->lexer.sql, found.text.bytes)) {
        error_hint(parser->err, "Put the secret in quotes, and double any quote inside it.");
    } else if (is_reserved(found.kind) && probe_allows(probe, TK_ID)) {
        error_hint(parser->err, "%s is a reserved word. As a name, write it in backticks: `%s`.",
                   token_kind_name(found.kind), suggestion.typed);
    } else if (found.kind == TK_ID || is_keyword(found.kind)) {
        if (found.at.column == 1 && is_keyword(found.kind) && probe_allows(probe, TK_FINISH))
            error_hint(parser->err, "If a new statement starts here, end the last with \";\".");
        for (int kind = FIRST_RESERVED; kind < token_kind_count(); kind++)
            if (probe_allows(probe, kind))
                suggestion_offer(&suggestion, token_kind_name(kind));
        error_suggest(parser->err, &suggestion);
    }
}

static void report_unclosed(struct parser *parser, struct token token)
{
    char opener = token.text.bytes[0];

    parser_fail_syntax(parser, token, "this %s is never closed",
                       opener == '/'   ? "comment"
                       : opener == '`' ? "quoted name"
                                       : "string");
}

static void report_illegal(struct parser *parser, struct token token)
{
    const char *found = describe_found(parser, token);
    uint32_t code = 0;

    utf8_decode(token.text, &code);
    if (code >= 0x2018 && code <= 0x201D) {
        parser_fail_syntax(parser, token, "found a curly quote, which does not start a string");
        error_hint(parser->err, "Replace curly quotes with the straight ones, ' and \".");
    } else if (code >= 0xFF00) {
        parser_fail_syntax(parser, token, "found %s, which is a full-width character", found);
        error_hint(parser->err, "Replace it with \"%c\".", (char)(code - 0xFF00 + ' '));
    } else {
        parser_fail_syntax(parser, token, "found %s, which has no meaning in SQL", found);
        if (code == '$')
            error_hint(parser->err, "Variables expand only inside strings and labels.");
        else if (code == '#')
            error_hint(parser->err, "A comment starts with \"--\".");
    }
}

void report_syntax_error(struct parser *parser)
{
    struct probe probe = probe_start(parser);
    struct token shown = parser->next;

    if (shown.kind == TK_UNCLOSED) {
        report_unclosed(parser, shown);
    } else if (shown.kind == TK_ILLEGAL) {
        report_illegal(parser, shown);
    } else {
        /* The end of the text may be many blank lines away. */
        if (!shown.text.length) {
            struct lexer last = { .sql = parser->previous.text, .at = parser->previous.at };

            lexer_skip_to(&last, last.sql.length);
            shown.text.bytes = last.sql.bytes + last.sql.length;
            shown.at = last.at;
        }
        parser_fail_syntax(parser, shown, "found %s, but expected %s",
                           describe_found(parser, shown), describe_expected(parser->arena, probe));
        add_hint(parser, probe);
    }
}

void check_encoding(struct parser *parser, struct lexer lexer)
{
    const struct text sql = lexer.sql;
    size_t offset = 0, length;
    uint32_t code;

    if (utf8_is_valid(sql) && !memchr(sql.bytes, '\0', sql.length))
        return;
    while ((length = utf8_decode(text_slice(sql, offset, sql.length), &code)) && code)
        offset += length;
    lexer_skip_to(&lexer, offset);

    bool has_mark =
        text_starts_with(sql, TEXT("\xFF\xFE")) || text_starts_with(sql, TEXT("\xFE\xFF"));

    if (has_mark || (length && offset < 2))
        parser_fail(parser, ERROR_SYNTAX, lexer.at, "the script looks like UTF-16, not UTF-8");
    else if (length)
        parser_fail(parser, ERROR_SYNTAX, lexer.at, "the script holds a NUL byte");
    else
        parser_fail(parser, ERROR_SYNTAX, lexer.at, "the script is not valid UTF-8");
    error_hint(parser->err, "Save it as UTF-8 text.");
}

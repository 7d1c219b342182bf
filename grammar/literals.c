/* What quoted and numeric tokens stand for. */
#include "grammar/build.h"

#include <ctype.h>
#include <inttypes.h>

#include "grammar/excerpt.h"
#include "grammar/variables.h"
#include "types/binary.h"

static bool is_quote(char c)
{
    return c == '`' || c == '\'' || c == '"';
}

static char unescape(char c)
{
    static const char letters[] = "ntrb0Z", bytes[] = "\n\t\r\b\0\x1A";
    const char *letter = c ? strchr(letters, c) : NULL;

    return letter ? bytes[letter - letters] : c;
}

static struct word unquote(struct parser *parser, struct token token)
{
    const char *in = token.text.bytes, quote = in[0];
    size_t length = 0;

    if (!is_quote(quote))
        return read_verbatim(parser, "", token);

    char *out = arena_alloc(parser->arena, token.text.length);

    for (size_t i = 1; i + 1 < token.text.length; i++) {
        if (in[i] == '\\' && quote != '`') {
            i++;
            if (in[i] == '%' || in[i] == '_') /* kept for LIKE */
                out[length++] = '\\';
            out[length++] = unescape(in[i]);
        } else {
            out[length++] = in[i];
            i += in[i] == quote;
        }
    }
    out[length] = '\0';
    return (struct word){ out, length, token.at, token.text };
}

struct word read_verbatim(struct parser *parser, const char *prefix, struct token token)
{
    size_t length = strlen(prefix) + token.text.length;
    char *string = arena_alloc(parser->arena, length + 1);

    memcpy(stpcpy(string, prefix), token.text.bytes, token.text.length);
    string[length] = '\0';
    return (struct word){ string, length, token.at, token.text };
}

struct word read_name(struct parser *parser, struct token token)
{
    struct word name = unquote(parser, token);

    if (!name.length)
        parser_fail_syntax(parser, token, "a name cannot be empty");
    return name;
}

struct word read_text(struct parser *parser, struct token token)
{
    struct word word = unquote(parser, token);
    struct buffer expanded = { 0 };

    if (!parser->variables || parser->failed || !memmem(word.string, word.length, "${", 2))
        return word;
    if (!variables_expand(parser->variables, word_text(word), &expanded, parser->err)) {
        if (excerpt_hides(parser->lexer.sql, token.text.bytes + 1)) {
            error_set(parser->err, ERROR_REFUSED, "a variable in this secret is unknown or wrong");
            error_hint(parser->err, "See that it is set. For a literal \"${\", write \"$${\".");
        }
        error_locate(parser->err, token.at);
        parser->failed = true;
    }

    struct text text = buffer_finish(&expanded, parser->statement_arena);

    note_expansion(parser, token.text, text);
    return (struct word){ text.bytes, text.length, token.at, token.text };
}

void note_template(struct parser *parser, const char *key, struct word value)
{
    struct property template = { .key = key };
    struct buffer out = { 0 };

    if (!parser->variables || parser->failed)
        return;
    if (is_one_of(value.written.bytes[0], "'\"") &&
        memchr(value.written.bytes, '$', value.written.length)) {
        const struct word word = unquote(parser, (struct token){ .text = value.written });

        if (strstr(word.string, "${env:")) {
            parser->failed =
                !variables_make_template(parser->variables, word_text(word), &out, parser->err);
            template.value = buffer_finish(&out, parser->arena).bytes;
        }
    }
    /* Of two with one key the last counts, also if it has no template. */
    properties_set(&parser->statement.templates, template, parser->arena);
}

struct text spell_raw_bytes(struct parser *parser, struct text sql)
{
    struct lexer lexer = { .sql = sql };
    struct buffer spelt = { 0 };
    size_t copied = 0;

    for (struct token token;
         (token = lexer_next(&lexer)).text.length && token.kind != TK_UNCLOSED;) {
        if (token.kind != TK_BYTES || !is_quote(token.text.bytes[0]))
            continue;
        struct arena scratch = { 0 };
        struct word bytes = unquote(&(struct parser){ .arena = &scratch }, token);

        buffer_add(&spelt, text_slice(sql, copied, (size_t)(token.text.bytes - sql.bytes)));
        buffer_add_string(&spelt, " x'");
        buffer_add_hex(&spelt, bytes.string, bytes.length);
        buffer_add_char(&spelt, '\'');
        copied = lexer.offset;
        arena_free(&scratch);
    }
    if (!copied)
        return sql;
    buffer_add(&spelt, text_slice(sql, copied, sql.length));
    return buffer_finish(&spelt, parser->arena);
}

/* x'6162', or what follows _binary. */
struct word read_bytes(struct parser *parser, struct token token)
{
    struct buffer printed = { 0 };

    if (is_quote(token.text.bytes[0])) {
        binary_print(&printed, word_text(unquote(parser, token)));
    } else {
        struct text digits = text_slice(token.text, strlen("x'"), token.text.length - 1);

        if (digits.length % 2 || strspn(digits.bytes, "0123456789abcdefABCDEF") != digits.length)
            parser_fail_syntax(parser, token, "bytes are written as pairs of hexadecimal digits");
        buffer_printf(&printed, "\\x%.*s", TEXT_ARG(digits));
    }
    struct text text = buffer_finish(&printed, parser->arena);

    return (struct word){ text.bytes, text.length, token.at, token.text };
}

struct word read_string(struct parser *parser, struct token token)
{
    struct word word = read_text(parser, token);

    if (strlen(word.string) < word.length &&
        parser_fail_syntax(parser, token, "this string cannot hold a NUL byte"))
        error_hint(parser->err, "As a separator, write it as \"\\\\x00\".");
    return word;
}

struct word read_label(struct parser *parser, struct token token)
{
    struct word label = read_string(parser, token);

    if (!label.length)
        parser_fail_syntax(parser, token, "a label cannot be empty");
    return label;
}

int64_t read_integer(struct parser *parser, struct token token, const char *what, int64_t least,
                     int64_t most)
{
    int64_t value = 0;
    bool overflow = false;

    for (size_t i = 0; i < token.text.length && !overflow; i++)
        overflow = __builtin_mul_overflow(value, 10, &value) ||
                   __builtin_add_overflow(value, token.text.bytes[i] - '0', &value);
    if (!overflow && value >= least && value <= most)
        return value;
    parser_fail(parser, ERROR_REFUSED, token.at,
                "%s must be from %" PRId64 " to %" PRId64 ", not %s", what, least, most,
                text_preview(token.text).string);
    return least;
}

const char *lower_case(struct parser *parser, const char *string)
{
    char *copy = arena_copy(parser->arena, string, strlen(string) + 1);

    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

/* A statement's own text, fit to be run later or to be shown. Layout and comments stay. */
#include <strings.h>

#include "base/limits.h"
#include "grammar/build.h"
#include "grammar/print.h"

static struct edit *edit_of(struct parser *parser, struct text written)
{
    struct edit *last = parser->edits.count ? &parser->edits.items[parser->edits.count - 1] : NULL;

    if (!last || last->written.bytes != written.bytes)
        *(last = LIST_PUSH(parser->statement_arena, &parser->edits)) =
            (struct edit){ .written = written };
    return last;
}

void note_expansion(struct parser *parser, struct text written, struct text value)
{
    edit_of(parser, written)->expanded = value;
    parser->expanded_bytes += value.length;
    if (parser->expanded_bytes > MAX_STATEMENT_BYTES)
        parser_fail(parser, ERROR_LIMIT, parser->previous.at,
                    "the statement expands past the limit of %zu MiB", MAX_STATEMENT_BYTES / MiB);
    if (parser->limits_size && parser->edits.count > MAX_TOKENS)
        parser_fail(parser, ERROR_LIMIT, parser->previous.at,
                    "more strings have variables than the limit of %d", MAX_TOKENS);
}

void note_secret(struct parser *parser, struct word secret, struct text shown)
{
    edit_of(parser, secret.written)->shown = shown;
}

static bool names_secret(const char *key)
{
    return property_shown(&(struct property){ key, .value = key }) != key;
}

/* A password that was not encoded may hold a slash, and then what follows the colon is no port. */
static const char *end_of_login(const char *host)
{
    size_t length = strcspn(host, "/");
    const char *colon = memchr(host, ':', length), *at = memrchr(host, '@', length);
    bool has_port =
        colon && is_digit(colon[1]) && is_one_of(colon[1 + strspn(colon + 1, "0123456789")], "/?,");

    return at || !colon || has_port || *host == '[' ? at : strrchr(host, '@');
}

/* In abfss://container@account/path and its like, what looks like a login is none. */
static bool names_container(struct text scheme, struct text login)
{
    /* A target's URL has its kind before that, and a colon. */
    const char *colon = memrchr(scheme.bytes, ':', scheme.length);

    if (colon)
        scheme = text_slice(scheme, (size_t)(colon + 1 - scheme.bytes), scheme.length);
    bool is_azure = text_is(scheme, "abfs") || text_is(scheme, "abfss") ||
                    text_is(scheme, "wasb") || text_is(scheme, "wasbs");

    return is_azure && !memchr(login.bytes, ':', login.length);
}

/* A login may be a token, and a query a signature. In a store's URL, "?" may be a wildcard. */
const char *mask_url(struct arena *arena, const char *url)
{
    const char *mark = strstr(url, "://");

    /* A connection string, as in "host=db password=x". */
    if (!mark)
        return strcasestr(url, "password=") ? "******" : url;
    struct text scheme = { url, (size_t)(mark - url) };
    const char *host = mark + strlen("://"), *at = end_of_login(host);

    if (at && names_container(scheme, (struct text){ host, (size_t)(at - host) }))
        at = NULL;
    host = at ? at : host;
    const char *query = strchr(host, '?');
    bool has_query =
        query && (strncasecmp(url, "http", 4) == 0 || strncasecmp(url, "postgres", 8) == 0 ||
                  (strchr(query, '=') && (names_secret(query) || strcasestr(query, "sig"))));

    if (!at && !has_query)
        return url;
    return arena_printf(arena, "%.*s://%s%.*s%s", TEXT_ARG(scheme), at ? "******" : "",
                        (int)strcspn(host, has_query ? "?" : ""), host, has_query ? "?******" : "");
}

void note_url(struct parser *parser, struct word url)
{
    const char *masked = mask_url(parser->arena, url.string);

    if (masked != url.string)
        note_secret(parser, url, text_of(masked));
}

/* lade does not parse it, so a statement that may set a password is hidden whole. */
void note_native_sql(struct parser *parser, struct word sql)
{
    parser->statement.native_sql = sql.string;
    if (names_secret(sql.string) || strcasestr(sql.string, "identified"))
        note_secret(parser, sql, TEXT("******"));
    else
        note_url(parser, sql);
}

static bool holds_url(struct text text)
{
    return text.length && memmem(text.bytes, text.length, "://", strlen("://"));
}

/* The name may be misspelt, and no variable but a secret one takes a URL. */
void note_variable(struct parser *parser, const char *name, struct token equals)
{
    const char *start = equals.text.bytes + equals.text.length;
    const char *end = parser->previous.text.bytes + parser->previous.text.length;
    struct text value = text_trim((struct text){ start, (size_t)(end - start) });
    bool is_secret = names_secret(name) || holds_url(value);
    size_t place = parser->edits.count;

    for (; place && parser->edits.items[place - 1].written.bytes >= value.bytes; place--)
        is_secret |= holds_url(parser->edits.items[place - 1].expanded);
    if (!is_secret)
        return;
    /* It goes before the edits within the value, which it hides. */
    LIST_PUSH(parser->statement_arena, &parser->edits);
    struct edit *edit = &parser->edits.items[place];

    memmove(edit + 1, edit, (parser->edits.count - 1 - place) * sizeof *edit);
    *edit = (struct edit){ value, .shown = TEXT("******") };
}

struct text parser_rewrite(struct parser *parser, struct text written, unsigned how)
{
    struct buffer out = { 0 };
    const char *done = written.bytes, *end = written.bytes + written.length;

    for (size_t i = 0; i < parser->edits.count; i++) {
        const struct edit *edit = &parser->edits.items[i];
        bool masks = how & REWRITE_MASK && edit->shown.bytes;

        if (edit->written.bytes < done ||
            !(masks || (how & REWRITE_EXPAND && edit->expanded.bytes)))
            continue;
        buffer_add(&out, (struct text){ done, (size_t)(edit->written.bytes - done) });
        print_string(&out, masks ? edit->shown : edit->expanded);
        done = edit->written.bytes + edit->written.length;
    }
    if (done == written.bytes)
        return written;
    buffer_add(&out, (struct text){ done, (size_t)(end - done) });
    return buffer_finish(&out, parser->arena);
}

/* A statement's own text, fit to be run later or to be shown. Layout and comments stay. */
#include <strings.h>

#include "grammar/build.h"
#include "grammar/print.h"

static struct edit *edit_of(struct parser *parser, struct text written)
{
    struct edit *last = parser->edits.count ? &parser->edits.items[parser->edits.count - 1] : NULL;

    if (!last || last->written.bytes != written.bytes)
        *(last = LIST_PUSH(parser->arena, &parser->edits)) = (struct edit){ .written = written };
    return last;
}

void note_expansion(struct parser *parser, struct text written, struct text value)
{
    edit_of(parser, written)->expanded = value;
}

void note_secret(struct parser *parser, struct word secret, struct text shown)
{
    edit_of(parser, secret.written)->shown = shown;
}

/* A login may be a token, and a query a signature. In a store's URL, "?" is a wildcard. */
void note_url(struct parser *parser, struct word url)
{
    const char *mark = strstr(url.string, "://");

    if (!mark)
        return;
    struct text scheme = { url.string, (size_t)(mark - url.string) };
    const char *host = mark + strlen("://"), *at = memrchr(host, '@', strcspn(host, "/"));
    bool has_query = strchr(host, '?') && (strncasecmp(url.string, "http", 4) == 0 ||
                                           strncasecmp(url.string, "postgres", 8) == 0);

    if (!at && !has_query)
        return;
    host = at ? at : host;
    note_secret(parser, url,
                text_of(arena_printf(parser->arena, "%.*s://%s%.*s%s", TEXT_ARG(scheme),
                                     at ? "******" : "", (int)strcspn(host, has_query ? "?" : ""),
                                     host, has_query ? "?******" : "")));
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

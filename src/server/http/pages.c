/* The console's files. Every page is index.html, whose scripts ask /api/v1/ for what to show. */
#include <openssl/sha.h>

#include "server/http/console_files.h"
#include "server/http/exchange.h"
#include "session/actions.h"

static const char *content_type(const char *name)
{
    static const char *const types[][2] = {
        { ".html", "text/html; charset=utf-8" },
        { ".css", "text/css; charset=utf-8" },
        { ".js", "text/javascript; charset=utf-8" },
        { ".svg", "image/svg+xml" },
    };

    for (size_t i = 0; i < COUNT(types); i++)
        if (text_ends_with(text_of(name), text_of(types[i][0])))
            return types[i][1];
    return "application/octet-stream";
}

static void reply_with_file(struct exchange *exchange, const char *name, unsigned status)
{
    const struct console_file *file = console_files;
    struct lade_error err;

    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name) {
        error_set(&err, ERROR_NOT_FOUND, "the console has no such file");
        reply_error(exchange, &err);
        return;
    }
    exchange->status = status;
    exchange->type = content_type(name);
    exchange->reply.length = 0;
    buffer_add(&exchange->reply, (struct text){ (const char *)file->bytes, file->size });
}

void reply_with_page(struct exchange *exchange, unsigned status)
{
    reply_with_file(exchange, "index.html", status);
}

void show_console_file(struct exchange *exchange)
{
    /* The name is the first "*" of the route. */
    reply_with_file(exchange, exchange->database, MHD_HTTP_OK);
    if (exchange->status != MHD_HTTP_OK)
        return;
    const char *kept = exchange_header(exchange, "If-None-Match");
    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct buffer tag = { 0 };

    SHA256((const unsigned char *)exchange->reply.bytes, exchange->reply.length, digest);
    buffer_add_char(&tag, '"');
    buffer_add_hex(&tag, digest, 16);
    buffer_add_char(&tag, '"');
    exchange->etag = buffer_finish(&tag, &exchange->arena).bytes;
    if (kept && strstr(kept, exchange->etag)) {
        exchange->status = MHD_HTTP_NOT_MODIFIED;
        exchange->reply.length = 0;
    }
}

void show_page(struct exchange *exchange)
{
    reply_with_page(exchange, MHD_HTTP_OK);
}

/* A script that follows a load's URL can tell by the status whether there is one. */
void show_load_page(struct exchange *exchange)
{
    const char *id = exchange_parameter(exchange, "id");
    const char *label = exchange_parameter(exchange, "label");
    struct lade_error err;

    if (session_check_load(exchange->session, id ? strtoll(id, NULL, 10) : 0, label ? label : "",
                           &err)) {
        reply_with_page(exchange, MHD_HTTP_OK);
        return;
    }
    note_failure(exchange, &err);
    reply_with_page(exchange, status_for(&err));
}

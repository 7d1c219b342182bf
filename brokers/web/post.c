#include "brokers/web/post.h"

#include "brokers/url.h"
#include "brokers/web/client.h"

struct post {
    struct web_call base;
    const char *url;
    struct text json;
};

static bool prepare(struct web_call *call, struct lade_error *err)
{
    const struct post *post = (struct post *)call;

    (void)err;
    call->request = (struct web_request){ .url = post->url, .body = post->json };
    web_add_header(call, "Content-Type", "application/json");
    return true;
}

static void explain(struct web_call *call, struct lade_error *err)
{
    error_set(err, ERROR_IO, "%.*s answered with HTTP status %ld",
              TEXT_ARG(url_split(call->request.url).host), call->response.status);
}

bool web_post_json(const char *url, struct text json, const struct cancel *cancel,
                   struct lade_error *err)
{
    static const struct web_call_methods methods = { prepare, NULL, explain };
    struct web_client client = web_client_with_defaults("http");
    struct post post = { { .methods = &methods, .client = &client, .cancel = cancel }, url, json };

    client.max_retries = 2;
    bool ok = web_call_run(&post.base, err);

    arena_free(&post.base.arena);
    return ok;
}

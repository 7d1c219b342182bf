/* Requests to a web server, and its refusals in words. */
#include "brokers/http/http.h"

static bool prepare(struct web_call *call, struct lade_error *err)
{
    const struct http_call *self = (struct http_call *)call;
    const struct http *http = self->http;
    const char *path = web_encode(&call->arena, self->url + strlen(http->origin), URL_SPARED);

    (void)err;
    call->request = (struct web_request){
        .url = arena_printf(&call->arena, "%s%s%s", http->origin, path, http->base.query),
        .user = http->user,
        .password = http->password,
        .follows_redirects = true,
    };
    /* Without this header a server may choose any encoding. */
    web_add_header(call, "Accept-Encoding", "identity");
    download_add_range(call);
    return true;
}

static void explain(struct web_call *call, struct lade_error *err)
{
    const char *url = ((struct http_call *)call)->url;
    long status = call->response.status;

    if (download_missed_its_file(call)) {
        error_file_changed(err, url);
        return;
    }
    error_set(err, status == 404 || status == 410 ? ERROR_NOT_FOUND : ERROR_IO,
              "the server answered with HTTP status %ld for \"%s\"", status, url);
    if (status == 401 || status == 403)
        error_hint(err, "Check \"username\" and \"password\", or whether the link has expired.");
    else if (status == 202)
        error_hint(err, "The file is not ready. Load it later, or raise \"http.max_retries\".");
    else if (status < 400)
        error_hint(err, "Such an answer holds no file. An empty file has the status 200.");
}

struct http_call http_call_for(struct http *http, const char *url, const struct cancel *cancel)
{
    static const struct web_call_methods methods = { prepare, download_accept, explain };

    return (struct http_call){
        .base = { .methods = &methods,
                  .client = &http->client,
                  .cancel = cancel,
                  .omits_range = atomic_load(&http->refuses_ranges) },
        .http = http,
        .url = url,
    };
}

/* Servers agree on no status for that. These others speak of the file or of the server's load. */
static bool may_have_refused_range(const struct web_call *call)
{
    long status = call->response.status;

    return download_asks_for_range(call) && status >= 400 && status <= 501 && status != 401 &&
           status != 404 && status != 408 && status != 410 && status != 429;
}

bool http_call_run(struct http_call *call, struct lade_error *err)
{
    struct web_call *base = &call->base;

    if (web_call_run(base, err))
        return true;
    if (!may_have_refused_range(base))
        return false;
    base->omits_range = true;
    if (!web_call_run(base, err))
        return false;
    /* An empty file has no first byte, which says nothing of the other files. */
    if (download_describe(base).size)
        atomic_store(&call->http->refuses_ranges, true);
    return true;
}

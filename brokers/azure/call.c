/* Sends requests to Azure, and puts its refusals in words. */
#include <curl/curl.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "brokers/azure/azure.h"

/* Since 2021-02-12, a listing encodes the names that XML cannot carry. */
#define SERVICE_VERSION "2021-12-02"
#define MAX_SKEW_SECONDS (15 * 60)

const char *azure_blob_url(const struct azure *azure, const char *key, struct arena *arena)
{
    return arena_printf(arena, "%s%s%s%s", azure->service_url,
                        web_encode(arena, azure->container, ""), *key ? "/" : "",
                        web_encode(arena, key, "/"));
}

static void add_date(struct web_call *call)
{
    time_t now = clock_now() / MICROS_PER_SECOND;
    struct tm parts;
    char date[64];

    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
    web_add_header(call, "x-ms-date", arena_string(&call->arena, date));
}

static bool prepare(struct web_call *base, struct lade_error *err)
{
    struct azure_call *call = (struct azure_call *)base;
    const struct azure *azure = call->azure;
    struct arena *arena = &base->arena;
    struct buffer url = { 0 };

    (void)err;
    call->code = "";
    buffer_add_string(&url, azure_blob_url(azure, call->key, arena));
    if (call->query)
        buffer_printf(&url, "?%s", call->query);
    if (azure->sas)
        buffer_printf(&url, "%c%s", call->query ? '&' : '?', azure->sas);
    base->request.url = buffer_finish(&url, arena).bytes;
    base->request.method = call->method;
    base->request.body = call->body;
    base->request.long_body = call->long_body;
    properties_append(&base->request.headers, &call->headers, arena);
    if (call->body.bytes || call->long_body)
        web_add_header(base, "Content-Type", "application/octet-stream");
    add_date(base);
    web_add_header(base, "x-ms-version", SERVICE_VERSION);
    download_add_range(base);
    if (azure->key.length)
        azure_sign(azure, base);
    return true;
}

static bool has_code(const struct azure_call *call, const char *code)
{
    return !strcmp(call->code, code);
}

/* The store's own words are left out, since they may quote the request with its signature. */
static const char *status_of(struct azure_call *call)
{
    return arena_printf(&call->base.arena, "HTTP status %ld%s%s", call->base.response.status,
                        *call->code ? ", " : "", text_preview(text_of(call->code)).string);
}

/* In seconds. It is this machine's if the answer has none. */
static time_t time_of_store(const struct azure_call *call)
{
    const char *date = web_header(&call->base, "Date");
    time_t time = date ? curl_getdate(date, NULL) : -1;

    return time < 0 ? clock_now() / MICROS_PER_SECOND : time;
}

/* A time of the SAS, which is a day in UTC and perhaps more. NULL if it has none such. */
static const char *time_in_sas(struct azure_call *call, const char *name, time_t *out)
{
    struct arena *arena = &call->base.arena;
    const char *start = arena_printf(arena, "&%s=", name);
    const char *at = strstr(arena_printf(arena, "&%s", call->azure->sas), start);
    struct tm parts = { 0 };

    if (!at)
        return NULL;
    at += strlen(start);
    const char *text = url_decode(arena, (struct text){ at, strcspn(at, "&") }, '+');

    if (sscanf(text, "%4d-%2d-%2dT%2d:%2d:%2d", &parts.tm_year, &parts.tm_mon, &parts.tm_mday,
               &parts.tm_hour, &parts.tm_min, &parts.tm_sec) < 3)
        return NULL;
    parts.tm_year -= 1900;
    parts.tm_mon -= 1;
    *out = timegm(&parts);
    return arena_string(arena, text_preview(text_of(text)).string);
}

/* The store has one code for all of these, so the clocks must tell. */
static bool explain_time(struct azure_call *call, struct lade_error *err)
{
    time_t now = time_of_store(call), limit;
    const char *shown;

    if (call->azure->key.length && labs(now - clock_now() / MICROS_PER_SECOND) > MAX_SKEW_SECONDS) {
        error_set(err, ERROR_REFUSED, "this machine's clock is too far from the store's");
        error_hint(err, "Set the clock. The store's time is %s.",
                   text_preview(text_of(web_header(&call->base, "Date"))).string);
        return true;
    }
    if (call->azure->sas && (shown = time_in_sas(call, "se", &limit)) && limit <= now) {
        error_set(err, ERROR_REFUSED, "the SAS token expired at %s", shown);
        error_hint(err, "Give \"azure.sas_token\" a new one.");
        return true;
    }
    if (call->azure->sas && (shown = time_in_sas(call, "st", &limit)) && limit > now) {
        error_set(err, ERROR_REFUSED, "the SAS token is not valid before %s", shown);
        error_hint(err, "Wait until then, or make one that starts earlier.");
        return true;
    }
    return false;
}

static const char *permission_for(const struct azure_call *call)
{
    if (!strcmp(call->method, "PUT"))
        return "write";
    if (!strcmp(call->method, "DELETE"))
        return "delete";
    return *call->key ? "read" : "list";
}

static bool is_anonymous(const struct azure *azure)
{
    return !azure->key.length && !azure->sas;
}

static void explain_denial(struct azure_call *call, const char *url, struct lade_error *err)
{
    if (explain_time(call, err))
        return;
    error_set(err, ERROR_REFUSED, "access to \"%s\" is denied (%s)", url, status_of(call));
    if (is_anonymous(call->azure))
        error_hint(
            err,
            "No credentials were used. Give \"azure.account_key\", or set \"azure.sas_token\".");
    else if (has_code(call, "KeyBasedAuthenticationNotPermitted"))
        error_hint(err,
                   "The account allows no keys. Give \"azure.sas_token\" a user delegation SAS.");
    else if (call->azure->sas)
        error_hint(err,
                   "Check \"azure.sas_token\". It needs the permission to %s here, and the "
                   "account's firewall must let this machine in.",
                   permission_for(call));
    else
        error_hint(err, "Check \"azure.account_name\" and \"azure.account_key\". The account's "
                        "firewall must also let this machine in.");
}

static bool explain_state(struct azure_call *call, const char *url, struct lade_error *err)
{
    static const struct {
        const char *code, *state, *hint;
    } faults[] = {
        { "BlobArchived", "is archived, so it cannot be read",
          "Rehydrate it to an online tier first, or narrow the pattern." },
        { "BlobBeingRehydrated", "is archived, so it cannot be read",
          "Wait until it is rehydrated, or narrow the pattern." },
        { "LeaseIdMissing", "is leased by another program", "Try again once the lease has ended." },
        { "SnapshotsPresent", "has snapshots, which would be lost with it",
          "Delete the snapshots first." },
    };

    for (size_t i = 0; i < COUNT(faults); i++) {
        if (has_code(call, faults[i].code)) {
            error_set(err, ERROR_REFUSED, "blob \"%s\" %s (%s)", url, faults[i].state, call->code);
            error_hint(err, "%s", faults[i].hint);
            return true;
        }
    }
    return false;
}

/* To those without credentials, Azure says that a private container's blobs are not found. */
static bool is_denial(const struct azure_call *call)
{
    long status = call->base.response.status;

    return status == 401 || status == 403 || has_code(call, "PublicAccessNotPermitted") ||
           (has_code(call, "ResourceNotFound") && is_anonymous(call->azure));
}

static void explain(struct web_call *base, struct lade_error *err)
{
    struct azure_call *call = (struct azure_call *)base;
    const char *url = object_url(&call->azure->base, call->key, &base->arena);
    const char *code = web_header(base, "x-ms-error-code");

    if (!code)
        code = node_text(document_from_xml(&base->arena, base->response.body), "Code");
    call->code = code ? code : "";
    if (explain_state(call, url, err))
        return;
    if (is_denial(call)) {
        explain_denial(call, url, err);
    } else if (has_code(call, "ContainerNotFound")) {
        error_set(err, ERROR_REFUSED, "container \"%s\" does not exist", call->azure->container);
        error_hint(err, "Check its name and the account. lade creates no containers.");
    } else if (download_missed_its_file(base)) {
        error_file_changed(err, url);
    } else {
        error_set(err, base->response.status >= 400 && !base->may_retry ? ERROR_REFUSED : ERROR_IO,
                  "the store failed a request for \"%s\" (%s)", url, status_of(call));
    }
}

struct azure_call azure_call_for(struct azure *azure, const char *method, const char *key)
{
    static const struct web_call_methods methods = { prepare, download_accept, explain };

    return (struct azure_call){
        .base = { .methods = &methods,
                  .client = &azure->client,
                  .cancel = azure->base.settings->cancel },
        .azure = azure,
        .method = method,
        .key = key,
        .code = "",
    };
}

bool azure_missed_blob(const struct azure_call *call)
{
    return call->base.response.status == 404 && !has_code(call, "ContainerNotFound") &&
           !is_denial(call);
}

void azure_call_end(struct azure_call *call)
{
    arena_free(&call->base.arena);
}

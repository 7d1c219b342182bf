/*
 * Finds the size and version of files on a web server. A link may work only once, and a server may
 * give a new version with each answer. So the first request asks for the whole file, and keeps what
 * comes until a second request has shown that the server will send the same again.
 */
#include <curl/curl.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/http/http.h"

/* A longer answer is held up while the second request runs. */
#define SMALL_FILE_BYTES COPIES_IN_MEMORY
/* A server that serves one request at a time cannot answer meanwhile. */
#define HOLD_UP_MICROS (2 * MICROS_PER_SECOND)

enum verdict { NOT_REPEATED, SAME_VERSION, OTHER_VERSION };

struct survey {
    struct download download; /* first, so that deliver() finds the survey */
    struct http *http;
    struct arena arena;
    struct http_call first;
    bool has_begun, was_held_up;
    enum verdict verdict;
    struct file_entry second; /* unless it was not repeated */
};

/* The version is the call's. */
static bool probe(struct http_call *call, struct file_entry *file, struct lade_error *err)
{
    call->base.wants_headers_only = true;
    if (!http_call_run(call, err))
        return false;
    *file = download_describe(&call->base);
    file->url = call->url;
    if (call->base.response.status != 206 || file->size == SIZE_UNKNOWN)
        call->http->reader.has_ranges = false;
    return true;
}

/* A version that is only the time of the answer cannot show that within the same second. */
static bool may_be_dated_now(const struct web_call *call)
{
    const char *modified = web_header(call, "Last-Modified"), *date = web_header(call, "Date");

    if (!modified || web_header(call, "ETag"))
        return false;
    int64_t now = date ? curl_getdate(date, NULL) : clock_now() / MICROS_PER_SECOND;

    return llabs(now - curl_getdate(modified, NULL)) <= 1;
}

static bool is_same_version(const char *a, const char *b)
{
    return a && b ? strcasecmp(a, b) == 0 : a == b;
}

/* Sets the verdict. It fails only if the load is cancelled. */
static bool ask_again(struct survey *self, int64_t most_micros, struct lade_error *err)
{
    struct http *http = self->http;
    struct cancel limit = { .parent = http->base.settings->cancel };
    struct http_call call = http_call_for(http, self->first.url, &limit);
    struct web_client client = http->client;
    struct lade_error refusal;

    if (may_be_dated_now(&self->first.base) && !cancel_sleep(&limit, MICROS_PER_SECOND, err))
        return false;
    limit.deadline = most_micros ? clock_steady() + most_micros : 0;
    client.max_retries = MIN(client.max_retries, 2);
    call.base.client = &client;
    if (probe(&call, &self->second, &refusal)) {
        const char *first = download_describe(&self->first.base).version;

        self->second.version = arena_string(&self->arena, self->second.version);
        self->verdict = is_same_version(first, self->second.version) ? SAME_VERSION : OTHER_VERSION;
    }
    arena_free(&call.base.arena);
    return cancel_check(limit.parent, err);
}

/* With the verdict SAME_VERSION it fails, which ends the first request. */
static bool deliver(struct download *download, struct text bytes, struct lade_error *err)
{
    struct survey *self = (struct survey *)download;
    /* A server that sends only parts must be asked for ranges. */
    bool is_long = download->offset + bytes.length > SMALL_FILE_BYTES ||
                   self->first.base.response.status == 206;

    self->has_begun = true;
    if (is_long && !self->was_held_up && self->http->client.max_connections > 1) {
        self->was_held_up = true;
        if (!ask_again(self, HOLD_UP_MICROS, err) || self->verdict == SAME_VERSION)
            return false;
    }
    return copies_add(&self->http->copies, bytes, err);
}

/* Otherwise the body ends with the connection, and a cut does not show. */
static bool states_its_end(const struct web_call *call)
{
    return web_header(call, "Content-Length") || web_header(call, "Transfer-Encoding");
}

/* The file will be fetched when it is read. */
static struct file_entry settle_for_later(struct survey *self)
{
    struct file_entry file = self->second;

    /* What has no version may be made anew for each request, and come in another size. */
    if (!file.version && states_its_end(&self->first.base))
        file.size = SIZE_UNKNOWN;
    copies_drop(&self->http->copies);
    return file;
}

/* The whole of the first answer has come. */
static bool settle(struct survey *self, struct file_entry *file, struct lade_error *err)
{
    struct http *http = self->http;
    uint64_t size = self->download.offset;
    bool is_whole = states_its_end(&self->first.base);

    *file = download_describe(&self->first.base);
    file->url = self->first.url;
    /* A second answer could say nothing of a lone file that has no version. */
    bool is_settled = is_whole && !file->version && http->paths.count == 1;

    if (self->verdict == NOT_REPEATED && !is_settled && !ask_again(self, 0, err))
        return false;
    if (self->verdict == SAME_VERSION && !is_whole) {
        *file = settle_for_later(self);
        /* If the second download has another size, one of the two was cut. */
        if (file->size == SIZE_UNKNOWN && download_version_is_strong(file->version))
            file->size = size;
        return true;
    }
    if (self->verdict == OTHER_VERSION) {
        if (!is_whole && self->second.size != SIZE_UNKNOWN && self->second.size != size)
            return error_download_cut(err, file->url);
        if (!copies_digest(&http->copies, self->download.cancel, &self->arena, &file->version, err))
            return false;
    }
    file->size = file->version ? size : SIZE_UNKNOWN;
    copies_keep(&http->copies, file->url);
    return true;
}

static bool add_by_survey(struct http *http, const char *url, struct broker_listing *listing,
                          struct lade_error *err)
{
    const struct cancel *cancel = http->base.settings->cancel;
    struct file_entry file = { 0 }, unlisted = { url, .size = SIZE_UNKNOWN };
    struct survey self = { .download = download_of_whole(&unlisted, cancel, deliver),
                           .http = http,
                           .first = http_call_for(http, url, cancel) };

    self.download.is_unlisted = true;
    self.first.base.download = &self.download;
    bool ok = http_call_run(&self.first, err);

    if (self.verdict == SAME_VERSION) {
        file = settle_for_later(&self);
        ok = true;
    } else if (ok) {
        ok = settle(&self, &file, err);
    }
    /* A file that has begun to come is not missing, whatever else is. */
    if (!ok && err->code == ERROR_NOT_FOUND && self.has_begun)
        err->code = ERROR_IO;
    if (ok)
        ok = broker_listing_add(listing, file, err);
    else
        copies_drop(&http->copies);
    http->is_steady = self.verdict == SAME_VERSION;
    arena_free(&self.first.base.arena);
    arena_free(&self.arena);
    return ok;
}

static bool add_by_probe(struct http *http, const char *url, struct broker_listing *listing,
                         struct lade_error *err)
{
    struct http_call call = http_call_for(http, url, http->base.settings->cancel);
    struct file_entry file;
    bool ok = probe(&call, &file, err);

    if (ok) {
        file.size = file.version ? file.size : SIZE_UNKNOWN;
        ok = broker_listing_add(listing, file, err);
    }
    arena_free(&call.base.arena);
    return ok;
}

static void warn_of_missing(struct http *http, const char *url)
{
    struct arena arena = { 0 };

    warnings_add(&http->base.warnings, NULL,
                 arena_printf(&arena, "the server has no file \"%s\", which is left out", url));
    arena_free(&arena);
}

bool http_list(struct broker *broker, struct broker_listing *listing, struct lade_error *err)
{
    struct http *http = (struct http *)broker;
    const struct glob_branch *paths = http->paths.items;

    copies_free(&http->copies);
    for (size_t i = 0; i < http->paths.count; i++) {
        if (i && text_equal(paths[i].prefix, paths[i - 1].prefix))
            continue;
        const char *url = arena_printf(&broker->arena, "%s%s", http->origin, paths[i].prefix.bytes);
        bool ok = http->is_steady ? add_by_probe(http, url, listing, err)
                                  : add_by_survey(http, url, listing, err);

        if (!ok && err->code != ERROR_NOT_FOUND)
            return false;
        if (!ok)
            warn_of_missing(http, url);
    }
    return true;
}

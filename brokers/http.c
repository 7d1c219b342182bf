/* Files on a web server. */
#include "brokers/glob.h"
#include "brokers/url.h"
#include "brokers/web/read_ahead.h"

/* What a path or query may hold as it is. A URL that is encoded already stays so. */
#define SPARED "%/:@!$&'()*+,;=?"

struct http {
    struct broker base;
    struct web_client client;
    struct remote_reader reader;
    struct url url;
    const char *origin, *user, *password;
    struct glob paths;
};

struct http_call {
    struct web_call base;
    const struct http *http;
    const char *url;
};

static bool prepare(struct web_call *call, struct lade_error *err)
{
    const struct http_call *self = (struct http_call *)call;
    const struct http *http = self->http;
    const char *path = web_encode(&call->arena, self->url + strlen(http->origin), SPARED);

    (void)err;
    call->request = (struct web_request){
        .url = arena_printf(&call->arena, "%s%s%s", http->origin, path, http->base.query),
        .user = http->user,
        .password = http->password,
        .follows_redirects = true,
    };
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
}

static struct http_call call_for(struct http *http, const char *url, const struct cancel *cancel)
{
    static const struct web_call_methods methods = { prepare, download_accept, explain };

    return (struct http_call){ { .methods = &methods, .client = &http->client, .cancel = cancel },
                               http,
                               url };
}

static bool fetch(struct broker *broker, struct download *download, struct lade_error *err)
{
    struct http_call call = call_for((struct http *)broker, download->file->url, download->cancel);

    call.base.download = download;
    bool ok = web_call_run(&call.base, err);

    arena_free(&call.base.arena);
    return ok;
}

static void read_login(struct http *self)
{
    const struct properties *properties = &self->base.settings->properties;
    struct text login = self->url.login;
    const char *colon = memchr(login.bytes, ':', login.length);
    size_t end = colon ? (size_t)(colon - login.bytes) : login.length;

    if (login.length) {
        self->user = url_decode(&self->base.arena, text_slice(login, 0, end), '+');
        self->password =
            url_decode(&self->base.arena, text_slice(login, end + !!colon, login.length), '+');
    } else {
        self->user = property_string(properties, "username");
        self->user = self->user && *self->user ? self->user : NULL;
        self->password = self->user ? property_string(properties, "password") : NULL;
    }
}

static bool read_paths(struct http *self, struct lade_error *err)
{
    struct arena *arena = &self->base.arena;

    if (!glob_compile(arena, self->base.path, &self->paths, err))
        return false;
    for (size_t i = 0; i < self->paths.count; i++) {
        if (!self->paths.items[i].is_plain) {
            error_set(err, ERROR_UNSUPPORTED, "a web server cannot list the files of \"%s\"",
                      broker_shown_url(arena, self->base.pattern));
            return error_hint(err, "Name them with braces, as in part-{01..12}.csv, and "
                                   "percent-encode a * or [ that is part of a name.");
        }
    }
    return true;
}

static bool open_http(struct broker *broker, struct lade_error *err)
{
    static const char *const keys[] = { WEB_CLIENT_KEYS("http"), NULL };
    static const char *const *const known[] = { keys, broker_login_keys, NULL };
    const struct properties *properties = &broker->settings->properties;
    struct http *self = (struct http *)broker;
    struct arena *arena = &broker->arena;

    self->url = url_split(broker->pattern);
    self->origin =
        arena_printf(arena, "%.*s://%.*s", TEXT_ARG(self->url.scheme), TEXT_ARG(self->url.host));
    broker->root = self->origin;
    broker->path = arena_text(arena, self->url.path).bytes;
    if (self->url.query.length)
        broker->query =
            web_encode(arena, arena_printf(arena, "?%.*s", TEXT_ARG(self->url.query)), SPARED "[]");
    self->reader = (struct remote_reader){ broker, &self->client, fetch, .has_ranges = true };
    read_login(self);
    return url_check_host(self->url.host, err) && read_paths(self, err) &&
           properties_check_known(properties, known, err) &&
           web_client_open(&self->client, "http", broker, properties, err);
}

static bool add_if_present(struct http *self, const char *url, struct broker_listing *listing,
                           struct lade_error *err)
{
    struct http_call call = call_for(self, url, self->base.settings->cancel);
    struct file_entry file = { .url = url };
    bool ok = download_probe(&call.base, &file, err);

    if (ok) {
        /* What has no version may be made anew for each request, and come in another size. */
        if (!file.version)
            file.size = SIZE_UNKNOWN;
        /* A weak tag does not promise the same bytes. */
        if (call.base.response.status != 206 || file.size == SIZE_UNKNOWN ||
            text_starts_with(text_of(file.version), TEXT("W/")))
            self->reader.has_ranges = false;
        ok = broker_listing_add(listing, file, err);
    } else {
        ok = err->code == ERROR_NOT_FOUND;
    }
    arena_free(&call.base.arena);
    return ok;
}

static bool list_http(struct broker *broker, struct broker_listing *listing, struct lade_error *err)
{
    struct http *self = (struct http *)broker;

    for (size_t i = 0; i < self->paths.count; i++) {
        const char *path = self->paths.items[i].prefix.bytes;

        if (!add_if_present(self, arena_printf(&broker->arena, "%s%s", self->origin, path), listing,
                            err))
            return false;
    }
    return true;
}

static void hint_http(struct broker *broker, struct lade_error *err)
{
    (void)broker;
    error_hint(err, "The server answered 404 Not Found. Check the URL.");
}

static bool read_http(struct broker *broker, const struct file_entry *file, struct stream **out,
                      struct lade_error *err)
{
    struct remote_reader reader = ((struct http *)broker)->reader;

    reader.has_ranges = reader.has_ranges && file->version && file->size != SIZE_UNKNOWN;
    return read_ahead_open(&reader, file, out, err);
}

const struct broker_methods http_broker = {
    .schemes = (const char *const[]){ "http", "https", NULL },
    .has_queries = true,
    .size = sizeof(struct http),
    .open = open_http,
    .list = list_http,
    .hint = hint_http,
    .read = read_http,
};

/* Files on a web server. */
#include "brokers/http/http.h"

static bool fetch(struct broker *broker, struct download *download, struct lade_error *err)
{
    struct http_call call =
        http_call_for((struct http *)broker, download->file->url, download->cancel);

    call.base.download = download;
    bool ok = http_call_run(&call, err);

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
        broker->query = web_encode(arena, arena_printf(arena, "?%.*s", TEXT_ARG(self->url.query)),
                                   URL_SPARED "[]");
    self->reader = (struct remote_reader){ broker, &self->client, fetch, .has_ranges = true };
    read_login(self);
    return url_check_host(self->url.host, err) && read_paths(self, err) &&
           properties_check_known(properties, known, err) &&
           web_client_open(&self->client, "http", broker, properties, err);
}

static void hint_http(struct broker *broker, struct lade_error *err)
{
    (void)broker;
    error_hint(err, "The server answered 404 Not Found. Check the URL.");
}

struct copying {
    struct download download; /* first, so that deliver_to_copy() finds the copies */
    struct copies copies;
};

static bool deliver_to_copy(struct download *download, struct text bytes, struct lade_error *err)
{
    return copies_add(&((struct copying *)download)->copies, bytes, err);
}

/* For a file that another broker has listed. Only the whole of it shows which version it is. */
static bool read_by_digest(struct broker *broker, const struct file_entry *file,
                           struct stream **out, struct lade_error *err)
{
    const struct cancel *cancel = broker->settings->cancel;
    struct file_entry sized = { file->url, .size = file->size };
    struct copying copying = { .download = download_of_whole(&sized, cancel, deliver_to_copy) };
    const char *version;
    bool ok = fetch(broker, &copying.download, err) &&
              copies_digest(&copying.copies, cancel, &broker->arena, &version, err);

    if (ok && strcmp(version, file->version) != 0)
        ok = error_file_changed(err, file->url);
    if (ok) {
        copies_keep(&copying.copies, file->url);
        *out = copies_into_stream(&copying.copies, file, cancel);
    }
    copies_free(&copying.copies);
    return ok;
}

static bool read_http(struct broker *broker, const struct file_entry *file, struct stream **out,
                      struct lade_error *err)
{
    struct http *self = (struct http *)broker;
    struct remote_reader reader = self->reader;
    struct stream *copy = copies_read(&self->copies, file, broker->settings->cancel);

    if (copy) {
        *out = copy;
        return true;
    }
    if (version_is_digest(file->version))
        return read_by_digest(broker, file, out, err);
    if (!download_version_is_strong(file->version) || file->size == SIZE_UNKNOWN ||
        atomic_load(&self->refuses_ranges))
        reader.has_ranges = false;
    return read_ahead_open(&reader, file, out, err);
}

static void close_http(struct broker *broker)
{
    copies_free(&((struct http *)broker)->copies);
}

const struct broker_methods http_broker = {
    .schemes = (const char *const[]){ "http", "https", NULL },
    .has_queries = true,
    .size = sizeof(struct http),
    .open = open_http,
    .list = http_list,
    .hint = hint_http,
    .read = read_http,
    .close = close_http,
};

/* The life of an exchange, as libmicrohttpd drives it. */
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/thread.h"
#include "server/http/routes.h"

/* For the headers, and then for each read of the body. */
#define CONNECTION_BYTES (512 * KiB)
/* Anyone may send this much, and no other body of the console is held in memory. */
#define LOGIN_BYTES (64 * KiB)
#define WATCH_MICROS (100 * MICROS_PER_MILLI)
#define CONTENT_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src "        \
    "'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

struct http_port {
    struct arena arena;
    struct server *server;
    struct MHD_Daemon *daemon;
    pthread_t watcher;
    bool is_watched;
    pthread_mutex_t lock;
    struct exchange *receiving; /* those whose push waits for more of its body */
};

static void set_receiving(struct http_port *port, struct exchange *exchange, bool is_receiving)
{
    struct exchange **link = &port->receiving;

    pthread_mutex_lock(&port->lock);
    while (*link && *link != exchange)
        link = &(*link)->next_receiving;
    *link = is_receiving ? exchange : exchange->next_receiving;
    exchange->is_receiving = is_receiving;
    pthread_mutex_unlock(&port->lock);
}

/* A silent client's thread is never called back, so it could not see a timeout or CANCEL LOAD. */
static void *watch_pushes(void *argument)
{
    struct http_port *port = argument;
    struct lade_error stopped;

    while (cancel_sleep(&port->server->stop, WATCH_MICROS, &stopped)) {
        pthread_mutex_lock(&port->lock);
        for (struct exchange *exchange = port->receiving; exchange;
             exchange = exchange->next_receiving)
            if (push_should_stop(exchange->push))
                shutdown(exchange->socket, SHUT_RDWR);
        pthread_mutex_unlock(&port->lock);
    }
    return NULL;
}

static struct MHD_Response *make_response(struct exchange *exchange)
{
    struct text reply = buffer_text(&exchange->reply);
    int file = exchange->reply_file;
    struct lade_error err;

    if (file < 0)
        return MHD_create_response_from_buffer(reply.length, exchange->reply.bytes,
                                               MHD_RESPMEM_PERSISTENT);
    if (write_fully(file, reply)) {
        exchange->reply_file = -1;
        return MHD_create_response_from_fd64((uint64_t)lseek(file, 0, SEEK_END), file);
    }
    error_errno(&err, "cannot put the result aside on disk");
    reply_error(exchange, &err);
    return make_response(exchange);
}

/* A browser would answer it with a dialog of its own, over the console's form. */
static bool asks_for_basic(const struct exchange *exchange)
{
    const char *accepted = exchange_header(exchange, "Accept");

    if (exchange->status != MHD_HTTP_UNAUTHORIZED)
        return false;
    return !exchange->is_console || !(exchange_header(exchange, "X-Lade-Request") ||
                                      (accepted && strstr(accepted, "text/html")));
}

static enum MHD_Result send_reply(struct exchange *exchange)
{
    struct MHD_Response *response = make_response(exchange);
    const char *const headers[][2] = {
        { "Content-Type", exchange->type },
        { "Cache-Control", exchange->etag ? "no-cache" : "no-store" },
        { "ETag", exchange->etag },
        { "X-Content-Type-Options", "nosniff" },
        { "Content-Security-Policy", CONTENT_POLICY },
        { "Referrer-Policy", "same-origin" },
        { "Content-Disposition", exchange->disposition },
        { "Set-Cookie", exchange->cookie },
        { "WWW-Authenticate",
          asks_for_basic(exchange) ? "Basic realm=\"lade\", charset=\"UTF-8\"" : NULL },
    };

    for (size_t i = 0; response && i < COUNT(headers); i++)
        if (headers[i][1])
            MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result =
        response ? MHD_queue_response(exchange->connection, exchange->status, response) : MHD_NO;

    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result begin(struct http_port *port, struct exchange *exchange, const char *method,
                             const char *path)
{
    struct MHD_Connection *connection = exchange->connection;
    struct address address = address_of(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    const char *length = exchange_header(exchange, "Content-Length");

    exchange->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    exchange->request = arena_printf(&exchange->arena, "%s %.512s", method, path);
    exchange->settings = settings_for_client(
        port->server, arena_string(&exchange->arena, address.string), &exchange->client);
    exchange->push_request.announced_bytes = length ? strtoull(length, NULL, 10) : 0;
    exchange_admit(exchange, method, path);
    if (!exchange->status && exchange->route->begin)
        exchange->route->begin(exchange);
    if (!exchange->status && exchange->push)
        set_receiving(port, exchange, true);
    /* A reply before the body ends the connection, so one that has no body is made to wait. */
    exchange->is_early = exchange->status && (exchange->push_request.announced_bytes ||
                                              exchange_header(exchange, "Transfer-Encoding"));
    return exchange->is_early ? send_reply(exchange) : MHD_YES;
}

/* No reply can be sent in the middle of a body, so after a failure the rest is passed over. */
static enum MHD_Result receive(struct exchange *exchange, struct text bytes)
{
    if (exchange->failure.code)
        return MHD_YES;
    if (exchange->push) {
        if (push_add(exchange->push, bytes, &exchange->failure))
            exchange->failure.code = 0;
    } else if (exchange->upload.descriptor >= 0) {
        if (body_add(&exchange->upload, bytes, &exchange->failure))
            exchange->failure.code = 0;
    } else if (exchange->is_console && exchange->body.length + bytes.length > LOGIN_BYTES) {
        error_set(&exchange->failure, ERROR_LIMIT, "the body is larger than the limit of %zu KiB",
                  LOGIN_BYTES / KiB);
    } else if (exchange->body.length + bytes.length <= MAX_STATEMENT_BYTES) {
        buffer_add(&exchange->body, bytes);
    } else {
        error_set(&exchange->failure, ERROR_LIMIT, "the body is larger than the limit of %zu MiB",
                  MAX_STATEMENT_BYTES / MiB);
    }
    return MHD_YES;
}

static void answer(struct http_port *port, struct exchange *exchange)
{
    if (exchange->is_receiving)
        set_receiving(port, exchange, false);
    else if (exchange->failure.code)
        reply_error(exchange, &exchange->failure);
    if (!exchange->status)
        exchange->route->answer(exchange);
    /* A client may take its time to read, and needs no database for that. */
    push_close(exchange->push);
    body_close(&exchange->upload);
    session_close(exchange->session);
    exchange->push = NULL;
    exchange->session = NULL;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *bytes, size_t *size, void **state)
{
    struct http_port *port = context;
    struct exchange *exchange = *state;
    struct text part = { bytes, *size };

    (void)version;
    *size = 0;
    if (!exchange) {
        *state = exchange = memory_new(sizeof *exchange);
        *exchange = (struct exchange){ .server = port->server,
                                       .connection = connection,
                                       .started = clock_steady(),
                                       .type = JSON_TYPE,
                                       .upload.descriptor = -1,
                                       .reply_file = -1 };
        return begin(port, exchange, method, path);
    }
    if (part.length)
        return receive(exchange, part);
    answer(port, exchange);
    return send_reply(exchange);
}

/* Only these parameters, so that no secret that a client puts into an address is logged. */
static const char *describe_object(struct exchange *exchange)
{
    static const char *const keys[] = {
        "kind", "database", "name", "id", "run", "clause", "source"
    };
    struct buffer object = { 0 };

    for (size_t i = 0; i < COUNT(keys); i++) {
        const char *value = exchange_parameter(exchange, keys[i]);

        if (!value)
            continue;
        buffer_printf(&object, "%s%s=", object.length ? "&" : "", keys[i]);
        buffer_add_percent_encoded(&object, (struct text){ value, strnlen(value, 512) }, "-_./:");
    }
    return buffer_finish(&object, &exchange->arena).bytes;
}

static void log_exchange(struct exchange *exchange)
{
    const struct route *route = exchange->route;
    const char *address = exchange->settings.address;
    const char *user = exchange->settings.user[1] ? exchange->settings.user : NULL;
    const char *outcome =
        arena_printf(&exchange->arena, "%u%s%s", exchange->status, exchange->outcome ? " " : "",
                     exchange->outcome ? exchange->outcome : "");
    const bool is_of_console = route && exchange->is_console && !route->is_page;
    const bool only_reads = route && strcmp(route->method, "GET") == 0 && !route->is_download;

    /* An open page asks every few seconds. */
    if (is_of_console && only_reads && !exchange->has_failed)
        return;
    if (is_of_console && !only_reads && !route->is_public && user)
        server_log_action(address, user, exchange->request, describe_object(exchange),
                          exchange->started, outcome);
    else
        server_log(exchange->server, "http", address, user, exchange->request, exchange->started,
                   outcome);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code)
{
    struct http_port *port = context;
    struct exchange *exchange = *state;

    (void)connection;
    if (!exchange)
        return;
    if (!exchange->status && !exchange->failure.code)
        error_set(&exchange->failure, ERROR_DATA,
                  code == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED
                      ? "the client was silent for longer than --idle-timeout"
                      : "the body ended early");
    answer(port, exchange);
    port->server->http_counts.requests++;
    port->server->http_counts.failures += exchange->has_failed;
    log_exchange(exchange);
    if (exchange->is_early && code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        socket_linger(exchange->socket, &port->server->stop);
    if (exchange->reply_file >= 0)
        close(exchange->reply_file);
    buffer_free(&exchange->body);
    buffer_free(&exchange->reply);
    arena_free(&exchange->arena);
    free(exchange);
    *state = NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code)
{
    struct http_port *port = context;
    struct server *server = port->server;

    (void)connection;
    if (code != MHD_CONNECTION_NOTIFY_STARTED)
        server->http_counts.connections--;
    else if (++server->http_counts.connections <= server->settings->most_connections)
        *state = server; /* any pointer says that it came within the limit */
}

static bool read_pem(const char *path, struct arena *arena, char **out, struct lade_error *err)
{
    FILE *file = fopen(path, "re");
    size_t room = 0;
    char *all = NULL;
    ssize_t length = file ? getdelim(&all, &room, '\0', file) : -1;
    bool ok = length > 0 || error_errno(err, "cannot read \"%s\"", path);

    *out = ok ? arena_copy(arena, all, (size_t)length + 1) : NULL;
    free(all);
    if (file)
        fclose(file);
    return ok;
}

bool http_start(struct server *server, int socket, struct lade_error *err)
{
    const struct server_settings *settings = server->settings;
    struct http_port *port = server->http = memory_new(sizeof *port);
    struct MHD_OptionItem tls[] = { { .option = MHD_OPTION_HTTPS_MEM_CERT },
                                    { .option = MHD_OPTION_HTTPS_MEM_KEY },
                                    { .option = MHD_OPTION_END } };
    char *certificate = NULL, *key = NULL;

    *port = (struct http_port){ .server = server, .lock = PTHREAD_MUTEX_INITIALIZER };
    if (settings->certificate &&
        !(read_pem(settings->certificate, &port->arena, &certificate, err) &&
          read_pem(settings->key, &port->arena, &key, err))) {
        close(socket);
        return false;
    }
    tls[0].ptr_value = certificate;
    tls[1].ptr_value = key;
    /* Those past the limit are let in, to be told so. */
    port->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            (key ? MHD_USE_TLS : 0),
        0, NULL, NULL, on_request, port, MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, port, MHD_OPTION_NOTIFY_CONNECTION,
        on_connection, port, MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES,
        MHD_OPTION_CONNECTION_LIMIT, 2 * settings->most_connections + 16,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)MIN(LOGIN_SECONDS, settings->session.idle_seconds),
        MHD_OPTION_ARRAY, key ? tls : tls + 2, MHD_OPTION_END);
    if (!port->daemon)
        return error_set(err, ERROR_REFUSED,
                         key ? "the certificate and the key are not a pair in PEM"
                             : "cannot start the HTTP port");
    return port->is_watched = thread_start(&port->watcher, watch_pushes, port, err);
}

void http_stop(struct http_port *port)
{
    if (!port)
        return;
    if (port->is_watched)
        pthread_join(port->watcher, NULL);
    if (port->daemon)
        MHD_stop_daemon(port->daemon);
    arena_free(&port->arena);
    free(port);
}

#include "server/http/routes.h"

#include <strings.h>

#define MAX_HEADER_BYTES (64 * KiB)

static const struct route routes[] = {
    { "PUT", "/api/*/*/_stream_load", end_stream_load, .begin = begin_stream_load },
    { "PUT", "/api/_http_stream", end_stream_load, .begin = begin_stream_load },
    { "PUT", "/api/*/_stream_load_2pc", .answer = decide_transaction },
    { "PUT", "/api/*/*/_stream_load_2pc", .answer = decide_transaction },
    { "GET", "/api/*/get_load_state", .answer = show_label_state },
    { "GET", "/api/_load_error_log", show_error_log, .is_public = true },
    { "GET", "/api/*/*/_schema", .answer = show_schema },
    { "GET", "/api/enable_light_schema_change/*/*", .answer = allow_schema_change },
    { "GET", "/api/backends", .answer = show_backends },
    { "GET", "/rest/v2/manager/node/backends", .answer = show_nodes },
    { "GET", "/rest/v2/manager/node/frontends", .answer = show_nodes },
    { "GET", "/api/bootstrap", show_health, .is_public = true },
    { "GET", "/api/health", show_health, .is_public = true },
    { "POST", "/api/query/default_cluster/*", .answer = run_query },
    { "POST", "/api/query/internal/*", .answer = run_query },
    { "GET", "/metrics", .answer = show_metrics },
    { "GET", "/", show_page, .is_page = true },
    { "GET", "/load", show_load_page, .is_page = true },
    { "GET", "/history", show_page, .is_page = true },
    { "GET", "/jobs", show_page, .is_page = true },
    { "GET", "/job", show_page, .is_page = true },
    { "GET", "/tables", show_page, .is_page = true },
    { "GET", "/table", show_page, .is_page = true },
    { "GET", "/stream", show_page, .is_page = true },
    { "GET", "/console/*", show_console_file, .is_public = true },
    { "POST", "/api/v1/login", log_in, .is_public = true },
    { "POST", "/api/v1/logout", log_out, .is_public = true },
    { "GET", "/api/v1/session", .answer = show_session },
    { "GET", "/api/v1/overview", .answer = show_view },
    { "GET", "/api/v1/totals", .answer = show_view },
    { "GET", "/api/v1/loads", .answer = show_view },
    { "GET", "/api/v1/load", .answer = show_view },
    { "GET", "/api/v1/jobs", .answer = show_view },
    { "GET", "/api/v1/job", .answer = show_view },
    { "GET", "/api/v1/run", .answer = show_view },
    { "GET", "/api/v1/stream", .answer = show_view },
    { "GET", "/api/v1/tables", .answer = show_view },
    { "GET", "/api/v1/table", .answer = show_view },
    { "POST", "/api/v1/job/run", .answer = start_job },
    { "POST", "/api/v1/job/pause", .answer = pause_job },
    { "POST", "/api/v1/job/resume", .answer = resume_job },
    { "POST", "/api/v1/stream/pause", .answer = pause_stream },
    { "POST", "/api/v1/stream/resume", .answer = resume_stream },
    { "POST", "/api/v1/run/cancel", .answer = cancel_run },
    { "POST", "/api/v1/load/cancel", .answer = cancel_load },
    { "GET", "/api/v1/rejects", .answer = show_rejects },
    { "GET", "/api/v1/rejects/file", download_rejects, .is_download = true },
    { "POST", "/api/v1/rejects/replay", end_replay, .begin = begin_replay },
};

static bool match_path(struct exchange *exchange, const char *pattern, const char *path)
{
    exchange->database = exchange->table = NULL;
    for (; *pattern; pattern++) {
        struct text name = { path, strcspn(path, "/") };

        if (*pattern == '*' && name.length)
            *(exchange->database ? &exchange->table : &exchange->database) =
                arena_text(&exchange->arena, name).bytes;
        else if (*pattern != *path)
            return false;
        path += *pattern == '*' ? name.length : 1;
    }
    return !*path || strcmp(path, "/") == 0;
}

static void refuse(struct exchange *exchange, unsigned status, const struct lade_error *err)
{
    reply_error(exchange, err);
    exchange->status = status;
}

static void choose_route(struct exchange *exchange, const char *method, const char *path)
{
    const char *other_method = NULL;
    struct lade_error err;

    for (size_t i = 0; i < COUNT(routes) && !exchange->route; i++) {
        if (!match_path(exchange, routes[i].path, path))
            continue;
        other_method = routes[i].method;
        if (strcmp(routes[i].method, strcmp(method, "HEAD") ? method : "GET") == 0)
            exchange->route = &routes[i];
    }
    /* By the route where there is one, since a database may be named "v1". */
    const struct text place = text_of(exchange->route ? exchange->route->path : path);

    exchange->is_console = text_starts_with(place, TEXT("/api/v1/")) ||
                           text_starts_with(place, TEXT("/console/")) ||
                           (exchange->route && exchange->route->is_page);
    if (exchange->route)
        return;
    error_set(&err, ERROR_NOT_FOUND,
              other_method ? "this path takes only %s" : "there is no such path", other_method);
    refuse(exchange, other_method ? MHD_HTTP_METHOD_NOT_ALLOWED : MHD_HTTP_NOT_FOUND, &err);
}

/* A proxy may have ended TLS, so https is the server's own even where it speaks only http. */
static bool is_own_origin(const struct exchange *exchange, const char *origin)
{
    const char *host = exchange_host(exchange);

    if (text_starts_with(text_of(origin), TEXT("https://")))
        return strcasecmp(origin + strlen("https://"), host) == 0;
    return !exchange->server->settings->certificate &&
           text_starts_with(text_of(origin), TEXT("http://")) &&
           strcasecmp(origin + strlen("http://"), host) == 0;
}

/*
 * A browser sends its login with any site's form. No form can set a header, and no other site's
 * script may without a leave that lade never gives. The older routes are for no page at all.
 */
static bool check_origin(const struct exchange *exchange, struct lade_error *err)
{
    const char *origin = exchange_header(exchange, "Origin");
    const char *mark = exchange_header(exchange, "X-Lade-Request");

    if (strcmp(exchange->route->method, "GET") == 0)
        return true;
    if (!exchange->is_console)
        return !origin || error_set(err, ERROR_DENIED, "Access denied: a web page may only read");
    if (!mark || strcmp(mark, "1") != 0) {
        error_set(err, ERROR_DENIED, "Access denied: the request may come from another site");
        return error_hint(err, "Send the header \"X-Lade-Request: 1\".");
    }
    if (!origin || is_own_origin(exchange, origin))
        return true;
    error_set(err, ERROR_DENIED, "Access denied: the request comes from another site");
    return error_hint(err, "A proxy must pass on the Host header as the browser sent it.");
}

void refuse_login(struct exchange *exchange, const struct lade_error *err)
{
    refuse(exchange, err->code == ERROR_DENIED ? MHD_HTTP_UNAUTHORIZED : status_for(err), err);
    if (exchange->route->is_page)
        reply_with_page(exchange, exchange->status);
}

void exchange_admit(struct exchange *exchange, const char *method, const char *path)
{
    const struct server *server = exchange->server;
    struct lade_error err;

    choose_route(exchange, method, path);
    /* Those that came within the limit go on working, however many others are turned away. */
    if (server->http_counts.connections > server->settings->most_connections &&
        !MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
             ->socket_context) {
        error_too_many_connections(server, &err);
        reply_error(exchange, &err);
        return;
    }
    if (MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
            ->header_size > MAX_HEADER_BYTES) {
        error_set(&err, ERROR_LIMIT, "the headers are larger than the limit of %zu KiB",
                  MAX_HEADER_BYTES / KiB);
        refuse(exchange, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE, &err);
        return;
    }
    if (!exchange->route)
        return;
    if (!check_origin(exchange, &err) ||
        !session_open(&exchange->settings, &exchange->session, &err))
        reply_error(exchange, &err);
    else if (!exchange->route->is_public && !exchange_identify(exchange, &err))
        refuse_login(exchange, &err);
}

#include "server/http/routes.h"

#include <openssl/crypto.h>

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
    { "GET", "/", .answer = show_overview_page },
    { "GET", "/load", .answer = show_report_page },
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
    if (exchange->route)
        return;
    error_set(&err, ERROR_NOT_FOUND,
              other_method ? "this path takes only %s" : "there is no such path", other_method);
    refuse(exchange, other_method ? MHD_HTTP_METHOD_NOT_ALLOWED : MHD_HTTP_NOT_FOUND, &err);
}

static bool test_password(const struct user *user, const void *password)
{
    struct arena arena = { 0 };
    struct user given;

    user_set_password(&given, text_of(password), &arena);
    bool is_right = CRYPTO_memcmp(given.sha256, user->sha256, strlen(given.sha256)) == 0;

    arena_free(&arena);
    return is_right;
}

static bool log_in(struct exchange *exchange, struct lade_error *err)
{
    char *password = NULL,
         *name = MHD_basic_auth_get_username_password(exchange->connection, &password);
    bool ok = (name || error_set(err, ERROR_DENIED, "no valid Basic authorization")) &&
              server_log_in(exchange->session, &exchange->settings, name, test_password, password,
                            &exchange->arena, err);

    exchange->server->http_counts.failed_logins += name && !ok;
    MHD_free(name);
    MHD_free(password);
    if (ok)
        MHD_set_connection_option(exchange->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                  (unsigned)exchange->settings.idle_seconds);
    return ok;
}

void exchange_admit(struct exchange *exchange, const char *method, const char *path)
{
    const struct server *server = exchange->server;
    struct lade_error err;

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
    choose_route(exchange, method, path);
    if (!exchange->route)
        return;
    /* A browser that has logged in would do it for any site's form. No page of lade's sends one. */
    if (strcmp(exchange->route->method, "GET") != 0 && exchange_header(exchange, "Origin")) {
        error_set(&err, ERROR_DENIED, "Access denied: a web page may only read");
        reply_error(exchange, &err);
    } else if (!session_open(&exchange->settings, &exchange->session, &err)) {
        reply_error(exchange, &err);
    } else if (!exchange->route->is_public && !log_in(exchange, &err)) {
        refuse(exchange, err.code == ERROR_DENIED ? MHD_HTTP_UNAUTHORIZED : status_for(&err), &err);
    }
}

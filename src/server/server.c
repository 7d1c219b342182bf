#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/files.h"
#include "server/cookies.h"
#include "server/serving.h"
#include "types/calendar.h"

/* Twice what a statement needs that is nested to the limit. */
#define SMALL_STACK_BYTES MiB

/*
 * Each connection has a thread, for which glibc reserves 8 MiB of stack.
 * That costs nothing, but under ulimit -v it would end the connections long before their limit.
 */
static void spare_address_space(void)
{
    pthread_attr_t attributes;
    struct rlimit limit;

    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

/*
 * glibc would spread the connections' threads over eight heaps for each processor. Each heap keeps
 * the most that it ever held, so their sum climbs for as long as the server runs.
 */
static void share_one_heap(void)
{
    mallopt(M_ARENA_MAX, 1);
}

bool server_start(const struct server_settings *settings, struct server **out,
                  struct lade_error *err)
{
    struct server *server = memory_new(sizeof *server);
    int socket;

    server->settings = settings;
    server->cookies = cookies_open();
    server->stop.parent = settings->session.cancel;
    /* A connection takes several, so the usual soft limit would be met before lade's own. */
    allow_many_descriptors();
    share_one_heap();
    spare_address_space();
    if ((settings->http &&
         !(server_listen(server, settings->http, settings->certificate ? "https" : "http", &socket,
                         err) &&
           http_start(server, socket, err))) ||
        (settings->mysql && !(server_listen(server, settings->mysql, "mysql", &socket, err) &&
                              mysql_start(server, socket, err)))) {
        server_stop(server);
        return false;
    }
    *out = server;
    return true;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    server->stop.requested = true;
    http_stop(server->http);
    mysql_stop(server->mysql);
    cookies_close(server->cookies);
    free(server);
}

struct session_settings settings_for_client(const struct server *server, const char *address,
                                            struct client *client)
{
    struct session_settings settings = server->settings->session;

    settings.user = "@";
    settings.mode = HOME_EXISTING;
    settings.queues = QUEUES_LOAD_LABEL;
    settings.cancel = &server->stop;
    settings.client = client;
    settings.address = address;
    return settings;
}

bool error_too_many_connections(const struct server *server, struct lade_error *err)
{
    error_set(err, ERROR_UNAVAILABLE, "Too many connections: the limit is %u",
              server->settings->most_connections);
    return error_hint(err, "Try again, or start the server with a greater --max-connections.");
}

const char *error_in_a_line(const struct lade_error *err, struct arena *arena)
{
    return arena_printf(arena, "%s%s%s%s%s%s", err->cause, err->place[0] ? " (" : "", err->place,
                        err->place[0] ? ")" : "", err->hint[0] ? ". " : "", err->hint);
}

void ignore_progress(struct client *client, const struct load_progress *progress)
{
    (void)client, (void)progress;
}

static void add_field(struct buffer *line, const char *key, const char *value)
{
    if (value) {
        buffer_printf(line, " %s=", key);
        buffer_add_json(line, text_of(value));
    }
}

static void print_line(const char *port, const char *address, const char *user, const char *request,
                       const char *object, int64_t started, const char *outcome)
{
    struct buffer line = { 0 };

    instant_print(&line, clock_now());
    buffer_printf(&line, " %s client=%s", port, address);
    add_field(&line, "user", user);
    add_field(&line, "request", request);
    add_field(&line, "object", object);
    buffer_printf(&line, " ms=%" PRId64, (clock_steady() - started) / MICROS_PER_MILLI);
    add_field(&line, "outcome", outcome);
    buffer_add_char(&line, '\n');
    fputs(buffer_string(&line), stderr);
    buffer_free(&line);
}

void server_log(const struct server *server, const char *port, const char *address,
                const char *user, const char *request, int64_t started, const char *outcome)
{
    if (!server->settings->is_quiet)
        print_line(port, address, user, request, NULL, started, outcome);
}

void server_log_action(const char *address, const char *user, const char *request,
                       const char *object, int64_t started, const char *outcome)
{
    print_line("http", address, user, request, object, started, outcome);
}

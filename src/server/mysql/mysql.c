/* Accepts connections to the MySQL port, and gives each a thread. */
#include <errno.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "server/mysql/conversation.h"

struct mysql_port {
    struct server *server;
    int socket;
    SSL_CTX *tls;
    pthread_t acceptor;
    bool is_accepting;
    uint32_t last_id;
    pthread_mutex_t lock;
    struct conversation *conversations; /* their sockets are open until they leave the list */
};

bool kill_conversation(struct client *client, int64_t connection, const char *owner, bool ends_it,
                       struct lade_error *err)
{
    struct mysql_port *port = ((struct conversation *)client)->server->mysql;
    bool found = false;

    pthread_mutex_lock(&port->lock);
    for (struct conversation *other = port->conversations; other; other = other->next) {
        if (!other->owner || other->settings.connection != connection ||
            (owner && strcmp(owner, other->owner) != 0))
            continue;
        found = other->cancel.requested = true;
        if (ends_it)
            shutdown(other->wire.socket, SHUT_RDWR);
    }
    pthread_mutex_unlock(&port->lock);
    return found || error_set(err, ERROR_NOT_FOUND, "you have no connection %" PRId64, connection);
}

void conversation_announce(struct conversation *self, const char *statement)
{
    struct mysql_port *port = self->server->mysql;
    const char *database = session_database(self->session);

    pthread_mutex_lock(&port->lock);
    self->owner = self->settings.user;
    self->since = clock_steady();
    snprintf(self->database, sizeof self->database, "%s", database ? database : "");
    snprintf(self->running, sizeof self->running, "%s", statement);
    pthread_mutex_unlock(&port->lock);
}

void list_conversations(struct client *client, const char *owner, struct arena *arena,
                        struct connections *out)
{
    struct mysql_port *port = ((struct conversation *)client)->server->mysql;

    pthread_mutex_lock(&port->lock);
    for (const struct conversation *other = port->conversations; other; other = other->next)
        if (other->owner && !other->is_over && (!owner || strcmp(owner, other->owner) == 0))
            *LIST_PUSH(arena, out) = (struct connection){
                .id = other->settings.connection,
                .seconds = (clock_steady() - other->since) / MICROS_PER_SECOND,
                .user = arena_string(arena, other->owner),
                .address = arena_string(arena, other->address.string),
                .database = other->database[0] ? arena_string(arena, other->database) : NULL,
                .statement = other->running[0] ? arena_string(arena, other->running) : NULL,
            };
    pthread_mutex_unlock(&port->lock);
}

static void refuse_login(struct conversation *self, int64_t started, const struct lade_error *err)
{
    self->server->mysql_counts.failed_logins += err->code == ERROR_DENIED;
    send_error_number(self, err->code == ERROR_DENIED ? 1045 : 1043,
                      err->code == ERROR_DENIED ? "28000" : "08S01",
                      error_in_a_line(err, &self->arena));
    server_log(self->server, "mysql", self->address.string, NULL, "login", started, err->cause);
}

static void *converse(void *argument)
{
    struct conversation *self = argument;
    struct mysql_port *port = self->server->mysql;
    int64_t started = clock_steady();
    struct lade_error err;
    const char *database;

    if (conversation_greet(self, port->tls, &database, &err)) {
        conversation_announce(self, "");
        conversation_serve(self, database);
    } else {
        refuse_login(self, started, &err);
    }
    prepared_close_all(self);
    session_close(self->session);
    wire_flush(&self->wire);
    wire_close(&self->wire);
    shutdown(self->wire.socket, SHUT_WR);
    if (!self->wire.is_broken)
        socket_linger(self->wire.socket, &self->server->stop);
    self->server->mysql_counts.connections--;
    pthread_mutex_lock(&port->lock);
    self->is_over = true;
    pthread_mutex_unlock(&port->lock);
    return NULL;
}

static void conversation_free(struct conversation *self)
{
    close(self->wire.socket);
    arena_free(&self->warnings_arena);
    arena_free(&self->arena);
    free(self);
}

static void reap(struct mysql_port *port)
{
    pthread_mutex_lock(&port->lock);
    for (struct conversation **link = &port->conversations, *self; (self = *link);) {
        if (!self->is_over) {
            link = &self->next;
            continue;
        }
        *link = self->next;
        pthread_join(self->thread, NULL);
        conversation_free(self);
    }
    pthread_mutex_unlock(&port->lock);
}

static void admit(struct mysql_port *port, int socket, const struct sockaddr *peer)
{
    struct conversation *self = memory_new(sizeof *self);
    struct server *server = port->server;
    struct lade_error err;

    *self = (struct conversation){ { .methods = &conversation_methods },
                                   .server = server,
                                   .wire = { socket, .cancel = &self->cancel },
                                   .address = address_of(peer),
                                   .cancel.parent = &server->stop };
    self->settings = settings_for_client(server, self->address.string, &self->client);
    self->settings.cancel = &self->cancel;
    self->settings.connection = ++port->last_id;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ true }, sizeof(int));
    wire_set_timeout(&self->wire, MIN(LOGIN_SECONDS, self->settings.idle_seconds));
    pthread_mutex_lock(&port->lock);
    bool ok = (++server->mysql_counts.connections <= server->settings->most_connections ||
               error_too_many_connections(server, &err)) &&
              thread_start(&self->thread, converse, self, &err);

    if (ok) {
        self->next = port->conversations;
        port->conversations = self;
    }
    pthread_mutex_unlock(&port->lock);
    if (ok)
        return;
    server->mysql_counts.connections--;
    send_error_number(self, 1040, "08004", error_in_a_line(&err, &self->arena));
    wire_flush(&self->wire);
    wire_close(&self->wire);
    conversation_free(self);
}

static void *accept_all(void *argument)
{
    struct mysql_port *port = argument;
    struct lade_error stopped;

    while (cancel_check(&port->server->stop, &stopped)) {
        struct sockaddr_in6 peer = { 0 };
        int socket = accept4(port->socket, (struct sockaddr *)&peer, &(socklen_t){ sizeof peer },
                             SOCK_CLOEXEC);

        reap(port);
        if (socket >= 0)
            admit(port, socket, (struct sockaddr *)&peer);
        else /* without descriptors the socket stays ready, so then it only sleeps */
            poll(&(struct pollfd){ port->socket, .events = POLLIN }, errno == EAGAIN,
                 CANCEL_POLL_MILLIS);
    }
    return NULL;
}

static bool set_up_tls(struct mysql_port *port, const struct server_settings *settings,
                       struct lade_error *err)
{
    port->tls = SSL_CTX_new(TLS_server_method());
    return (port->tls &&
            SSL_CTX_use_certificate_chain_file(port->tls, settings->certificate) == 1 &&
            SSL_CTX_use_PrivateKey_file(port->tls, settings->key, SSL_FILETYPE_PEM) == 1 &&
            SSL_CTX_check_private_key(port->tls) == 1) ||
           error_set(err, ERROR_REFUSED,
                     "\"%s\" and \"%s\" are not a certificate and its key in PEM",
                     settings->certificate, settings->key);
}

bool mysql_start(struct server *server, int socket, struct lade_error *err)
{
    struct mysql_port *port = server->mysql = memory_new(sizeof *port);

    *port = (struct mysql_port){ server, socket, .lock = PTHREAD_MUTEX_INITIALIZER };
    port->is_accepting =
        (!server->settings->certificate || set_up_tls(port, server->settings, err)) &&
        thread_start(&port->acceptor, accept_all, port, err);
    return port->is_accepting;
}

void mysql_stop(struct mysql_port *port)
{
    if (!port)
        return;
    if (port->is_accepting)
        pthread_join(port->acceptor, NULL);
    close(port->socket);
    for (struct conversation *self = port->conversations; self; self = self->next)
        shutdown(self->wire.socket, SHUT_RDWR);
    for (reap(port); port->conversations; reap(port))
        usleep(MICROS_PER_MILLI);
    SSL_CTX_free(port->tls);
    free(port);
}

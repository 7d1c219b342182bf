/* What the two ports share. */
#ifndef LADE_SERVING_H
#define LADE_SERVING_H
#include <netdb.h>

#include "server/server.h"

/* Until it has logged in, a client may be silent for only this long. */
#define LOGIN_SECONDS 10

/* For /metrics. */
struct port_counts {
    atomic_uint connections;
    _Atomic uint64_t requests, failures, failed_logins;
};

struct server {
    const struct server_settings *settings;
    struct cancel stop;
    struct http_port *http;
    struct mysql_port *mysql;
    struct cookies *cookies;
    struct port_counts http_counts, mysql_counts;
};

/* The settings of a client's session. Its user has no rights until it is replaced. */
struct session_settings settings_for_client(const struct server *server, const char *address,
                                            struct client *client);
bool error_too_many_connections(const struct server *server, struct lade_error *err);
/* Cause, place and hint on one line. */
const char *error_in_a_line(const struct lade_error *err, struct arena *arena);
/* For the methods of a client that has no use for them. */
void ignore_progress(struct client *client, const struct load_progress *progress);

/* One line on standard error. `user` and `outcome` may be NULL. */
void server_log(const struct server *server, const char *port, const char *address,
                const char *user, const char *request, int64_t started, const char *outcome);

/* The same, also if the server is quiet. `object` says what the action was on. */
void server_log_action(const char *address, const char *user, const char *request,
                       const char *object, int64_t started, const char *outcome);

/* sockets.c */
struct address {
    char string[NI_MAXHOST];
};

/* Without a port. */
struct address address_of(const struct sockaddr *peer);
/* Says on standard error where it listens, since port 0 stands for any. */
bool server_listen(const struct server *server, const char *place, const char *protocol,
                   int *socket, struct lade_error *err);
/* To close with input unread would reset the connection, and lose the reply. */
void socket_linger(int socket, const struct cancel *cancel);

/* login.c: proves that the client knows the user's password. */
typedef bool password_test(const struct user *user, const void *context);

/* Gives the session's user. After a failure the next try from there waits, longer each time. */
bool server_log_in(struct session *session, struct session_settings *settings, const char *name,
                   password_test *test, const void *context, struct arena *arena,
                   struct lade_error *err);

/* Both take over the socket. */
bool http_start(struct server *server, int socket, struct lade_error *err);
bool mysql_start(struct server *server, int socket, struct lade_error *err);
void http_stop(struct http_port *port);
void mysql_stop(struct mysql_port *port);
#endif

/* The HTTP and MySQL ports. Each connection has a thread, so a slow client delays no other. */
#ifndef LADE_SERVER_H
#define LADE_SERVER_H
#include "session/session.h"

/* It outlives the server. */
struct server_settings {
    const char *http, *mysql;        /* [HOST:]PORT, or NULL */
    const char *certificate, *key;   /* PEM files, with which both ports take only TLS */
    unsigned most_connections;       /* on each port */
    struct session_settings session; /* what the sessions have in common */
    bool is_quiet;
};

struct server;

/* Returns once the ports listen. */
bool server_start(const struct server_settings *settings, struct server **out,
                  struct lade_error *err);
/* Rolls back what still runs. */
void server_stop(struct server *server);
#endif

/* A second connection, which asks who blocks the first. It never waits, as a pool may be full. */
#ifndef LADE_POSTGRES_INFORMANT_H
#define LADE_POSTGRES_INFORMANT_H
#include "targets/postgres/dial.h"

/* It starts zeroed but for the first three. */
struct informant {
    const char *url;
    int64_t process;   /* on the server, that it asks about */
    int64_t heard_at;  /* when the silence began, or the latest answer came */
    char blocker[256]; /* empty if there is none */
    int64_t blocked_since;
    struct dial dial;
    PGconn *server;
};

/* Takes the next step, if one is due. */
void informant_poll(struct informant *informant);
void informant_close(struct informant *informant);
#endif

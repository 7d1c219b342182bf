/* Which route a request is for, and who sends it. */
#ifndef LADE_ROUTES_H
#define LADE_ROUTES_H
#include "server/http/exchange.h"

struct route {
    const char *method;
    const char *path;       /* the first "*" is a database, and the second a table */
    route_function *answer; /* once the body has come */
    route_function *begin;  /* optional: before that */
    bool is_public;
    bool is_download; /* it hands out rows, so it is logged as an action */
    bool is_page;     /* of the console: without a login it shows the form for one */
};

/* Gives the exchange a route and a session, or else its reply. */
void exchange_admit(struct exchange *exchange, const char *method, const char *path);
/* With status 401, if that is why it failed. */
void refuse_login(struct exchange *exchange, const struct lade_error *err);
/* identity.c: gives the session its user. */
bool exchange_identify(struct exchange *exchange, struct lade_error *err);
#endif

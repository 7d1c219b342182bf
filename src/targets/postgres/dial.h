/* The calls of libpq that block. */
#ifndef LADE_POSTGRES_DIAL_H
#define LADE_POSTGRES_DIAL_H
#include <libpq-fe.h>

#include "base/blocking_call.h"
#include "base/text.h"

/* A connection that is being made. It starts zeroed. */
struct dial {
    struct blocking_call *call;
    struct dialling *state;
};

bool dial_start(struct dial *dial, const char *url, bool is_replication, struct lade_error *err);
/* Waits, and ends the dial. *out does not block, and is for the caller to end with hang_up(). */
bool dial_finish(struct dial *dial, const struct cancel *cancel, PGconn **out,
                 struct lade_error *err);
void dial_abandon(struct dial *dial);
/* Asks the server to stop what it is doing for the connection, and closes that. Accepts NULL. */
void hang_up(PGconn *server);

/* Of a message of libpq's. */
struct text first_line(const char *message);
#endif

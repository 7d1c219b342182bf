/*
 * A login at an SFTP server, with a thread that sends requests and hands out the replies. Any
 * number of threads may have calls under way on it. Once it has failed, so does every call.
 */
#ifndef LADE_SFTP_CONNECTION_H
#define LADE_SFTP_CONNECTION_H
#include "base/cancel.h"
#include "brokers/sftp/packet.h"
#include "brokers/sftp/transport.h"

struct sftp_connection;

/* It starts zeroed, and must not move from sftp_call_start() to sftp_call_end(). */
struct sftp_call {
    struct sftp_reply reply; /* once it has been awaited */

    struct sftp_connection *connection;
    struct sftp_call *next; /* of those without a reply */
    uint32_t id;
    int64_t started_at;
    char *packet;
};

/*
 * Servers limit logins, so all who give the same one share a connection for as long as it works.
 * This does not wait for a new one to be made.
 */
bool sftp_connection_get(const struct sftp_login *login, struct sftp_connection **out,
                         struct lade_error *err);
struct sftp_connection *sftp_connection_hold(struct sftp_connection *connection);
/* Whether it has failed in a way that another connection may not. */
bool sftp_connection_is_lost(struct sftp_connection *connection);
void sftp_connection_release(struct sftp_connection *connection);

void sftp_call_start(struct sftp_call *call, struct sftp_connection *connection,
                     const struct sftp_request *request);
/* Any reply is a success. A server that stays silent for too long fails the connection. */
bool sftp_call_await(struct sftp_call *call, const struct cancel *cancel, struct lade_error *err);
/*
 * Frees the reply or gives up on it, and closes the handle that it brings. It leaves the call
 * zeroed, and accepts one that is.
 */
void sftp_call_end(struct sftp_call *call);
#endif

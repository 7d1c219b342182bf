/* MySQL's packets on a socket, with or without TLS. */
#ifndef LADE_MYSQL_WIRE_H
#define LADE_MYSQL_WIRE_H
#include <openssl/ssl.h>

#include "base/cancel.h"
#include "server/mysql/packets.h"

/* It starts zeroed but for its socket and cancel, which it borrows. After a failure it is broken
 * for good. */
struct wire {
    int socket;
    const struct cancel *cancel; /* breaks the wire if the client does not take what is sent */
    int64_t timeout_seconds;
    SSL *tls;
    uint8_t sequence;
    bool is_broken;
    struct buffer in;     /* the last payload that was read */
    struct buffer packet; /* the payload to send next */
    struct buffer out;
};

/* How long a read or a write may wait. */
void wire_set_timeout(struct wire *wire, int64_t seconds);
bool wire_start_tls(struct wire *wire, SSL_CTX *context, struct lade_error *err);
/* Sends what waits first. After ERROR_LIMIT it can still send, but no longer read. */
bool wire_read(struct wire *wire, size_t most_bytes, struct lade_error *err);
/* Empties the packet. It may only be buffered, so a failure may show later. */
void wire_send(struct wire *wire);
void wire_flush(struct wire *wire);
/* Fails if it is broken. */
bool wire_check(const struct wire *wire, struct lade_error *err);
void wire_close(struct wire *wire);
#endif

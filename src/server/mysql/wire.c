#include "server/mysql/wire.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/clock.h"
#include "base/memory.h"

#define SEND_BYTES (64 * KiB)
/* How long a client has, after a cancel, to take the packet that is under way. */
#define GRACE_MICROS (500 * MICROS_PER_MILLI)

void wire_set_timeout(struct wire *wire, int64_t seconds)
{
    const struct timeval timeout = { .tv_sec = seconds };
    /* A send wakes this often to look at the cancel. */
    const struct timeval tick = { .tv_usec = CANCEL_POLL_MILLIS * MICROS_PER_MILLI };

    setsockopt(wire->socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(wire->socket, SOL_SOCKET, SO_SNDTIMEO, &tick, sizeof tick);
    wire->timeout_seconds = seconds;
}

bool wire_check(const struct wire *wire, struct lade_error *err)
{
    return !wire->is_broken ||
           error_set(err, ERROR_IO, "the client went away, or was silent for too long");
}

bool wire_start_tls(struct wire *wire, SSL_CTX *context, struct lade_error *err)
{
    wire->tls = SSL_new(context);
    wire->is_broken =
        !wire->tls || !SSL_set_fd(wire->tls, wire->socket) || SSL_accept(wire->tls) != 1;
    return !wire->is_broken || error_set(err, ERROR_IO, "the TLS handshake failed");
}

static void receive(struct wire *wire, char *bytes, size_t size)
{
    while (size && !wire->is_broken) {
        ssize_t done = wire->tls ? SSL_read(wire->tls, bytes, (int)MIN(size, MiB))
                                 : recv(wire->socket, bytes, size, 0);

        wire->is_broken = done <= 0;
        bytes += MAX(done, 0);
        size -= (size_t)MAX(done, 0);
    }
}

/* Returns how many bytes went, which is 0 if the client takes none for now. */
static size_t send_some(struct wire *wire, struct text bytes)
{
    const int most = (int)MIN(bytes.length, SEND_BYTES);
    ssize_t done = wire->tls ? SSL_write(wire->tls, bytes.bytes, most)
                             : send(wire->socket, bytes.bytes, (size_t)most, MSG_NOSIGNAL);

    if (done > 0)
        return (size_t)done;
    wire->is_broken = wire->tls ? SSL_get_error(wire->tls, (int)done) != SSL_ERROR_WANT_WRITE
                                : errno != EAGAIN && errno != EINTR;
    return 0;
}

void wire_flush(struct wire *wire)
{
    struct text rest = buffer_text(&wire->out);
    int64_t progressed_at = clock_steady();
    struct grace grace;
    const struct cancel *cancel = grace_start(&grace, wire->cancel, GRACE_MICROS);
    struct lade_error stopped;

    while (rest.length && !wire->is_broken) {
        const size_t done = send_some(wire, rest);
        const int64_t now = clock_steady();

        rest = text_slice(rest, done, rest.length);
        if (done)
            progressed_at = now;
        if (rest.length && (!cancel_check(cancel, &stopped) ||
                            (now - progressed_at) / MICROS_PER_SECOND >= wire->timeout_seconds))
            wire->is_broken = true;
    }
    wire->out.length = 0;
}

void wire_send(struct wire *wire)
{
    struct text rest = buffer_text(&wire->packet);

    for (size_t length = FULL_PACKET; length == FULL_PACKET;
         rest = text_slice(rest, length, rest.length)) {
        length = MIN(rest.length, FULL_PACKET);
        put_integer(&wire->out, length, 3);
        put_integer(&wire->out, wire->sequence++, 1);
        buffer_add(&wire->out, text_slice(rest, 0, length));
        if (wire->out.length >= SEND_BYTES)
            wire_flush(wire);
    }
    wire->packet.length = 0;
}

bool wire_read(struct wire *wire, size_t most_bytes, struct lade_error *err)
{
    char head[PACKET_HEAD_BYTES] = { 0 };

    wire_flush(wire);
    wire->in.length = 0;
    for (size_t length = FULL_PACKET; length == FULL_PACKET; wire->in.length += length) {
        receive(wire, head, sizeof head);
        if (!wire_check(wire, err))
            return false;
        length = get_integer((struct text){ head, 3 });
        wire->sequence = (uint8_t)(head[3] + 1);
        if (wire->in.length + length > most_bytes)
            return error_set(err, ERROR_LIMIT, "Got a packet bigger than the limit of %zu bytes",
                             most_bytes);
        receive(wire, buffer_reserve(&wire->in, length + 1), length);
    }
    return wire_check(wire, err);
}

void wire_close(struct wire *wire)
{
    if (wire->tls && !wire->is_broken)
        SSL_shutdown(wire->tls);
    SSL_free(wire->tls);
    buffer_free(&wire->in);
    buffer_free(&wire->packet);
    buffer_free(&wire->out);
}

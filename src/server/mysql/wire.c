#include "server/mysql/wire.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/memory.h"

#define SEND_BYTES (64 * KiB)

void wire_set_timeout(struct wire *wire, int64_t seconds)
{
    const struct timeval timeout = { .tv_sec = seconds };

    setsockopt(wire->socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(wire->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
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

static void transfer(struct wire *wire, char *bytes, size_t size, bool sends)
{
    while (size && !wire->is_broken) {
        int most = (int)MIN(size, MiB);
        ssize_t done = wire->tls ? (sends ? SSL_write(wire->tls, bytes, most)
                                          : SSL_read(wire->tls, bytes, most))
                       : sends   ? send(wire->socket, bytes, size, MSG_NOSIGNAL)
                                 : recv(wire->socket, bytes, size, 0);

        wire->is_broken = done <= 0;
        bytes += MAX(done, 0);
        size -= (size_t)MAX(done, 0);
    }
}

void wire_flush(struct wire *wire)
{
    transfer(wire, wire->out.bytes, wire->out.length, true);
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
        transfer(wire, head, sizeof head, false);
        if (!wire_check(wire, err))
            return false;
        length = get_integer((struct text){ head, 3 });
        wire->sequence = (uint8_t)(head[3] + 1);
        if (wire->in.length + length > most_bytes)
            return error_set(err, ERROR_LIMIT, "Got a packet bigger than the limit of %zu bytes",
                             most_bytes);
        transfer(wire, buffer_reserve(&wire->in, length + 1), length, false);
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

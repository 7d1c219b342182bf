/* What both ports need of sockets: listening, naming the peer, and closing gently. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/serving.h"

#define LONGEST_LINGER_MICROS (60 * MICROS_PER_SECOND)

struct address address_of(const struct sockaddr *peer)
{
    static const char mapped[] = "::ffff:";
    struct address address = { "" };

    getnameinfo(
        peer, peer->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6),
        address.string, sizeof address.string, NULL, 0, NI_NUMERICHOST);
    if (text_starts_with(text_of(address.string), TEXT("::ffff:")) && strchr(address.string, '.'))
        memmove(address.string, address.string + strlen(mapped),
                sizeof address.string - strlen(mapped));
    return address;
}

static bool resolve(const char *place, struct addrinfo **out, struct lade_error *err)
{
    const char *colon = strrchr(place, ':'), *port = colon ? colon + 1 : place;
    struct text host = { place, colon ? (size_t)(colon - place) : 0 };
    struct addrinfo wanted = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
    struct arena arena = { 0 };

    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > UINT16_MAX) {
        error_set(err, ERROR_REFUSED, "\"%s\" does not end in the number of a port", place);
        return error_hint(err, "Write 8030 for this machine alone, or 0.0.0.0:8030 for all.");
    }
    if (text_starts_with(host, TEXT("[")) && text_ends_with(host, TEXT("]")))
        host = text_slice(host, 1, host.length - 1);
    int status =
        getaddrinfo(host.length ? arena_text(&arena, host).bytes : "127.0.0.1", port, &wanted, out);

    arena_free(&arena);
    return !status ||
           error_set(err, ERROR_REFUSED, "cannot listen on %s: %s", place, gai_strerror(status));
}

static void announce(int descriptor, const char *protocol)
{
    struct sockaddr_in6 own = {
        0
    }; /* an IPv4 address is shorter, and has its port in the same place */
    socklen_t size = sizeof own;

    getsockname(descriptor, (struct sockaddr *)&own, &size);
    fprintf(stderr,
            own.sin6_family == AF_INET ? "listening on %s://%s:%u\n"
                                       : "listening on %s://[%s]:%u\n",
            protocol, address_of((struct sockaddr *)&own).string, ntohs(own.sin6_port));
}

bool server_listen(const struct server *server, const char *place, const char *protocol, int *out,
                   struct lade_error *err)
{
    struct addrinfo *found;

    if (!resolve(place, &found, err))
        return false;
    *out = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok =
        (*out >= 0 &&
         setsockopt(*out, SOL_SOCKET, SO_REUSEADDR, &(int){ true }, sizeof(int)) == 0 &&
         bind(*out, found->ai_addr, found->ai_addrlen) == 0 && listen(*out, SOMAXCONN) == 0) ||
        error_errno(err, "cannot listen on %s", place);

    freeaddrinfo(found);
    if (ok && !server->settings->is_quiet)
        announce(*out, protocol);
    else if (!ok && *out >= 0)
        close(*out);
    return ok;
}

void socket_linger(int socket, const struct cancel *cancel)
{
    struct cancel limit = { .parent = cancel, .deadline = clock_steady() + LONGEST_LINGER_MICROS };
    struct lade_error enough;
    char discarded[64 * KiB];

    for (int64_t heard = clock_steady();
         cancel_check(&limit, &enough) &&
         clock_steady() - heard < LOGIN_SECONDS * MICROS_PER_SECOND;) {
        if (poll(&(struct pollfd){ socket, .events = POLLIN }, 1, CANCEL_POLL_MILLIS) <= 0)
            continue;
        if (recv(socket, discarded, sizeof discarded, MSG_DONTWAIT) <= 0)
            return;
        heard = clock_steady();
    }
}

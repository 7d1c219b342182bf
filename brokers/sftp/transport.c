#include "brokers/sftp/transport.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/memory.h"
#include "brokers/sftp/identity.h"

/* What the server may send unacknowledged, and after how much of it that is renewed. */
#define WINDOW_BYTES (4 * MiB)
#define RENEWAL_BYTES (256 * KiB)

/* OpenSSH leaves the second half of each list off by default too. */
#define LEGACY_KEY_EXCHANGES                                                                       \
    "curve25519-sha256,curve25519-sha256@libssh.org,ecdh-sha2-nistp256,ecdh-sha2-nistp384,"        \
    "ecdh-sha2-nistp521,diffie-hellman-group-exchange-sha256,diffie-hellman-group16-sha512,"       \
    "diffie-hellman-group14-sha256,"                                                               \
    "diffie-hellman-group14-sha1,diffie-hellman-group-exchange-sha1"
#define LEGACY_CIPHERS                                                                             \
    "aes128-gcm@openssh.com,aes256-gcm@openssh.com,aes128-ctr,aes192-ctr,aes256-ctr,"              \
    "chacha20-poly1305@openssh.com,"                                                               \
    "aes256-cbc,aes128-cbc"
#define LEGACY_MACS                                                                                \
    "hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com,hmac-sha2-256,hmac-sha2-512,"     \
    "hmac-sha1-etm@openssh.com,hmac-sha1"

static const struct {
    const char *type, *signatures;
} key_types[] = {
    { "ssh-ed25519", "ssh-ed25519" },
    { "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp256" },
    { "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp384" },
    { "ecdsa-sha2-nistp521", "ecdsa-sha2-nistp521" },
    { "ssh-rsa", "rsa-sha2-512,rsa-sha2-256" },
};

struct transport {
    const struct sftp_login *login;
    ssh_session session;
    ssh_channel channel;
    size_t since_renewal;
    pthread_mutex_t mutex; /* guards the two below against transport_interrupt() */
    int socket;            /* libssh has a duplicate, which it closes when it likes */
    bool is_interrupted;
};

bool transport_check_built(struct lade_error *err)
{
    (void)err;
    return true;
}

struct transport *transport_new(const struct sftp_login *login)
{
    struct transport *self = memory_new(sizeof *self);

    *self = (struct transport){ login, .mutex = PTHREAD_MUTEX_INITIALIZER, .socket = -1 };
    return self;
}

bool error_connection_lost(struct lade_error *err, ssh_session session,
                           const struct sftp_login *login)
{
    const char *reason = ssh_get_error(session);

    /* For a plain close, libssh quotes whatever errno happens to hold. */
    if (ssh_get_error_code(session) != SSH_FATAL || strstr(reason, "Socket error"))
        return error_set(err, ERROR_UNAVAILABLE, "%s closed the connection", login->address);
    return error_set(err, ERROR_UNAVAILABLE, "the connection to %s failed: %s", login->address,
                     text_preview(text_of(reason)).string);
}

/* False with errno set. */
static bool replace_socket(struct transport *self, int family)
{
    pthread_mutex_lock(&self->mutex);
    if (self->socket >= 0)
        close(self->socket);
    errno = ECANCELED;
    self->socket = self->is_interrupted ? -1 : socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    pthread_mutex_unlock(&self->mutex);
    return self->socket >= 0;
}

/* An interruption does nothing to a socket that has not begun to connect. */
static bool was_interrupted(struct transport *self)
{
    pthread_mutex_lock(&self->mutex);
    const bool is_interrupted = self->is_interrupted;

    pthread_mutex_unlock(&self->mutex);
    return is_interrupted;
}

static bool connect_to(struct transport *self, const struct addrinfo *address, int64_t millis)
{
    const struct timeval limit = { millis / 1000, millis % 1000 * 1000 };

    if (!replace_socket(self, address->ai_family))
        return false;
    setsockopt(self->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(self->socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    if (connect(self->socket, address->ai_addr, address->ai_addrlen) == 0)
        return !was_interrupted(self) && fcntl(self->socket, F_SETFL, O_NONBLOCK) == 0;
    errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
    return false;
}

/* libssh would try only the first of a host's addresses. */
static bool open_socket(struct transport *self, struct lade_error *err)
{
    const struct sftp_login *login = self->login;
    struct addrinfo *addresses;
    char port[16];
    bool ok = false;

    snprintf(port, sizeof port, "%u", login->port);
    const int failure = getaddrinfo(login->host, port,
                                    &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &addresses);

    if (failure)
        return error_set(err, failure == EAI_NONAME ? ERROR_IO : ERROR_UNAVAILABLE,
                         "cannot find the host \"%s\": %s", login->host, gai_strerror(failure));
    /* An address that is silent must leave time for the next. */
    const int64_t millis = login->connect_millis / (addresses->ai_next ? 3 : 1) + 1;

    for (const struct addrinfo *address = addresses; address && !ok; address = address->ai_next)
        ok = connect_to(self, address, millis);
    if (!ok) {
        error_errno(err, "cannot connect to %s", login->address);
        err->code = ERROR_UNAVAILABLE;
    }
    freeaddrinfo(addresses);
    return ok;
}

static bool set(struct transport *self, enum ssh_options_e option, const void *value)
{
    return ssh_options_set(self->session, option, value) == SSH_OK;
}

static bool allow_legacy(struct transport *self)
{
    return set(self, SSH_OPTIONS_KEY_EXCHANGE, LEGACY_KEY_EXCHANGES) &&
           set(self, SSH_OPTIONS_CIPHERS_C_S, LEGACY_CIPHERS) &&
           set(self, SSH_OPTIONS_CIPHERS_S_C, LEGACY_CIPHERS) &&
           set(self, SSH_OPTIONS_HMAC_C_S, LEGACY_MACS) &&
           set(self, SSH_OPTIONS_HMAC_S_C, LEGACY_MACS);
}

/* `passed_over` has a bit for each row of key_types that is not to be asked for. */
static const char *signatures_of(struct arena *arena, unsigned passed_over, bool allows_legacy)
{
    struct buffer list = { 0 };

    for (size_t i = 0; i < COUNT(key_types); i++) {
        if (passed_over & 1u << i)
            continue;
        buffer_printf(&list, "%s%s", list.length ? "," : "", key_types[i].signatures);
        if (allows_legacy && !strcmp(key_types[i].type, "ssh-rsa"))
            buffer_add_string(&list, ",ssh-rsa");
    }
    return buffer_finish(&list, arena).bytes;
}

/* libssh expands what follows a percent sign. */
static const char *escape_path(struct arena *arena, const char *path)
{
    struct buffer escaped = { 0 };

    for (; *path; path++)
        buffer_add(&escaped, *path == '%' ? TEXT("%%") : (struct text){ path, 1 });
    return buffer_finish(&escaped, arena).bytes;
}

/* No file of configuration is read, since one may name commands to run and other hosts. */
static bool configure(struct transport *self, unsigned passed_over)
{
    const struct sftp_login *login = self->login;
    struct arena arena = { 0 };
    const char *known = *login->host_keys ? "/dev/null" : escape_path(&arena, login->known_hosts);
    /* Whoever waits for the connection keeps the time, and interrupts it. */
    const long seconds = (long)(login->connect_millis / 1000 + 1);
    bool ok =
        set(self, SSH_OPTIONS_PROCESS_CONFIG, &(bool){ false }) &&
        set(self, SSH_OPTIONS_SSH_DIR, "/dev/null") && set(self, SSH_OPTIONS_PORT, &login->port) &&
        set(self, SSH_OPTIONS_USER, login->user) && set(self, SSH_OPTIONS_TIMEOUT, &seconds) &&
        set(self, SSH_OPTIONS_KNOWNHOSTS, known) &&
        set(self, SSH_OPTIONS_GLOBAL_KNOWNHOSTS, "/dev/null") &&
        set(self, SSH_OPTIONS_HOSTKEYS, signatures_of(&arena, passed_over, login->allows_legacy)) &&
        set(self, SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES,
            signatures_of(&arena, 0, login->allows_legacy)) &&
        (!login->allows_legacy || allow_legacy(self));

    arena_free(&arena);
    return ok;
}

/* Fails with ERROR_UNSUPPORTED if the two sides have no algorithm in common. */
static bool exchange_keys(struct transport *self, unsigned passed_over, struct lade_error *err)
{
    const struct sftp_login *login = self->login;

    ssh_free(self->session);
    self->session = ssh_new();
    if (!self->session || !configure(self, passed_over))
        return error_set(err, ERROR_REFUSED, "libssh cannot be set up for %s", login->address);
    /* libssh needs the name only for known_hosts, and refuses one with an underscore. */
    if (!set(self, SSH_OPTIONS_HOST, *login->host_keys ? "host" : login->host)) {
        error_set(err, ERROR_REFUSED, "libssh cannot look up \"%s\" in known_hosts", login->host);
        return error_hint(err, "Set \"sftp.host_key\".");
    }
    if (!open_socket(self, err))
        return false;
    const int duplicate = fcntl(self->socket, F_DUPFD_CLOEXEC, 0);

    if (duplicate < 0)
        return error_errno(err, "cannot connect to %s", login->address);
    set(self, SSH_OPTIONS_FD, &duplicate);
    if (ssh_connect(self->session) == SSH_OK)
        return true;
    const char *mismatch = strstr(ssh_get_error(self->session), "no match for method");

    if (!mismatch) {
        error_connection_lost(err, self->session, login);
        return error_hint(err, "See that this is the port of an SSH server, not of FTP or FTPS, "
                               "and that it lets this machine in.");
    }
    error_set(err, ERROR_UNSUPPORTED, "%s and lade have no algorithm in common: %s", login->address,
              text_preview(text_of(mismatch)).string);
    if (!login->allows_legacy)
        error_hint(err, "For an old server, set \"sftp.legacy_algorithms\" = \"true\".");
    return false;
}

static unsigned bit_of_type(const char *type)
{
    for (size_t i = 0; type && i < COUNT(key_types); i++)
        if (!strcmp(type, key_types[i].type))
            return 1u << i;
    return 0;
}

/* A server has a key of each of several types, and a fingerprint does not tell which it is of. */
static bool reach_trusted_host(struct transport *self, struct lade_error *err)
{
    const unsigned all = (1u << COUNT(key_types)) - 1;
    struct lade_error first_refusal = { 0 };
    unsigned passed_over = 0;
    const char *type;

    while (passed_over != all) {
        if (!exchange_keys(self, passed_over, err)) {
            if (passed_over && err->code == ERROR_UNSUPPORTED)
                break;
            return false;
        }
        if (host_key_check(self->session, self->login, &type, err))
            return true;
        if (!*self->login->host_keys || !(bit_of_type(type) & ~passed_over))
            return false;
        if (!passed_over)
            first_refusal = *err;
        passed_over |= bit_of_type(type);
    }
    *err = first_refusal;
    return false;
}

static bool start_sftp(struct transport *self, struct lade_error *err)
{
    self->channel = ssh_channel_new(self->session);
    if (!self->channel || ssh_channel_open_session(self->channel) != SSH_OK)
        return error_connection_lost(err, self->session, self->login);
    if (ssh_channel_request_subsystem(self->channel, "sftp") == SSH_OK) {
        ssh_set_blocking(self->session, 0);
        return true;
    }
    if (ssh_get_error_code(self->session) != SSH_REQUEST_DENIED || !ssh_is_connected(self->session))
        return error_connection_lost(err, self->session, self->login);
    error_set(err, ERROR_REFUSED, "%s accepted the login, but offers no SFTP",
              self->login->address);
    return error_hint(err, "Ask its owner to turn on the subsystem \"sftp\".");
}

bool transport_connect(struct transport *self, struct lade_error *err)
{
    ssh_key key = NULL;
    bool ok = login_read_key(self->login, &key, err) && reach_trusted_host(self, err) &&
              login_run(self->session, self->login, key, err) && start_sftp(self, err);

    ssh_key_free(key);
    return ok;
}

static int receive(struct transport *self, struct buffer *in)
{
    char *room = buffer_reserve(in, WINDOW_BYTES);
    int got;

    /* What the server's program writes to its standard error would pile up in libssh. */
    if (ssh_channel_poll(self->channel, true) > 0)
        ssh_channel_read_nonblocking(self->channel, room, WINDOW_BYTES, true);
    /* Only this call widens the window. libssh's own halves the speed from a distant server. */
    if (self->since_renewal >= RENEWAL_BYTES) {
        self->since_renewal = 0;
        got = ssh_channel_read_timeout(self->channel, room, WINDOW_BYTES, false, 0);
    } else {
        got = ssh_channel_read_nonblocking(self->channel, room, WINDOW_BYTES, false);
    }
    if (got <= 0)
        return got == SSH_AGAIN ? 0 : got;
    in->length += (size_t)got;
    self->since_renewal += (size_t)got;
    return got;
}

bool transport_exchange(struct transport *self, struct buffer *out, struct buffer *in, int wake,
                        struct lade_error *err)
{
    const int sent =
        out->length ? ssh_channel_write(self->channel, out->bytes, (uint32_t)out->length) : 0;

    if (sent > 0) {
        out->length -= (size_t)sent;
        memmove(out->bytes, out->bytes + sent, out->length);
    }
    const int got = receive(self, in);

    if (got > 0 || sent > 0)
        return true;
    if (got < 0 || sent == SSH_ERROR || !ssh_is_connected(self->session) ||
        ssh_channel_is_eof(self->channel) || ssh_channel_is_closed(self->channel))
        return error_connection_lost(err, self->session, self->login);
    const bool has_unsent = ssh_get_status(self->session) & SSH_WRITE_PENDING;
    struct pollfd awaited[] = {
        { .fd = self->socket, .events = has_unsent ? POLLIN | POLLOUT : POLLIN },
        { .fd = wake, .events = POLLIN },
    };

    /* With bytes held back, room for them may have come in just now. */
    poll(awaited, COUNT(awaited), out->length ? CANCEL_POLL_MILLIS : -1);
    return true;
}

void transport_interrupt(struct transport *self)
{
    pthread_mutex_lock(&self->mutex);
    self->is_interrupted = true;
    if (self->socket >= 0)
        shutdown(self->socket, SHUT_RDWR);
    pthread_mutex_unlock(&self->mutex);
}

void transport_free(struct transport *self)
{
    if (!self)
        return;
    /* Or libssh would wait to send a last word on the channel. */
    if (self->session)
        ssh_set_blocking(self->session, 0);
    ssh_free(self->session);
    if (self->socket >= 0)
        close(self->socket);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

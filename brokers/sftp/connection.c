#include "brokers/sftp/connection.h"

#include <inttypes.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/blocking_call.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

#define MAX_PACKET_BYTES (16 * MiB)
/* Only a thread that waits for a name server, or decrypts a key, takes longer to stop. */
#define STOP_MICROS (200 * MICROS_PER_MILLI)

struct sftp_connection {
    struct arena arena;
    struct sftp_login login;
    struct transport *transport;
    struct blocking_call *thread;
    int wake; /* an eventfd, which tells the thread of new requests */

    struct sftp_connection *next; /* these two are guarded by `shared.mutex` */
    size_t holders;

    pthread_mutex_t mutex; /* guards all below, and the calls without a reply */
    pthread_cond_t changed;
    struct buffer outbox;
    struct sftp_call *calls;
    uint32_t last_id;
    int64_t heard_at; /* or when the connection was begun */
    bool is_ready;    /* the server has named its version */
    bool has_failed;
    struct lade_error failure;
};

static struct {
    pthread_mutex_t mutex;
    struct sftp_connection *first;
} shared = { .mutex = PTHREAD_MUTEX_INITIALIZER };

/* Needs the mutex. The first failure is the one that counts. */
static void fail(struct sftp_connection *self, const struct lade_error *failure)
{
    if (self->has_failed)
        return;
    self->has_failed = true;
    self->failure = *failure;
    /* A key file that is missing must not pass for a missing file on the server. */
    if (failure->code == ERROR_NOT_FOUND)
        self->failure.code = ERROR_REFUSED;
    transport_interrupt(self->transport);
    eventfd_write(self->wake, 1);
    pthread_cond_broadcast(&self->changed);
}

/* Needs the mutex. Returns the request's id. */
static uint32_t enqueue(struct sftp_connection *self, const struct sftp_request *request)
{
    if (!self->outbox.length)
        eventfd_write(self->wake, 1);
    sftp_add_request(&self->outbox, ++self->last_id, request);
    return self->last_id;
}

/* Needs the mutex. NULL if nobody waits for that reply. */
static struct sftp_call *unlink_call(struct sftp_connection *self, uint32_t id)
{
    struct sftp_call **link = &self->calls;

    while (*link && (*link)->id != id)
        link = &(*link)->next;
    struct sftp_call *call = *link;

    if (call)
        *link = call->next;
    return call;
}

static bool error_not_sftp(const struct sftp_connection *self, struct text bytes,
                           struct lade_error *err)
{
    if (self->is_ready)
        return error_set(err, ERROR_IO, "%s sent a malformed SFTP packet", self->login.address);
    error_set(err, ERROR_IO, "%s does not answer in SFTP version 3, but with \"%s\"",
              self->login.address, text_preview(bytes).string);
    return error_hint(err, "If a login script prints that, ask the server's owner to silence it.");
}

static bool hand_out(struct sftp_connection *self, struct text packet, struct lade_error *err)
{
    struct sftp_reply reply;

    if (!sftp_parse_reply(packet, &reply) || (reply.type == FXP_VERSION) == self->is_ready)
        return error_not_sftp(self, packet, err);
    if (reply.type == FXP_VERSION) {
        if (reply.id != SFTP_VERSION)
            return error_not_sftp(self, packet, err);
        self->is_ready = true;
        return true;
    }
    struct sftp_call *call = unlink_call(self, reply.id);

    if (call) {
        call->packet = memcpy(memory_resize(NULL, packet.length), packet.bytes, packet.length);
        sftp_parse_reply((struct text){ call->packet, packet.length }, &call->reply);
        pthread_cond_broadcast(&self->changed);
    } else if (reply.type == FXP_HANDLE) {
        enqueue(self, &(struct sftp_request){ .type = FXP_CLOSE, .subject = reply.data });
    }
    return true;
}

/* Needs the mutex. It leaves in the buffer the start of a packet that is not whole yet. */
static bool hand_out_all(struct sftp_connection *self, struct buffer *in, struct lade_error *err)
{
    struct text rest = buffer_text(in);

    for (uint64_t size; (size = sftp_packet_size(rest));) {
        if (size > MAX_PACKET_BYTES)
            return error_not_sftp(self, rest, err);
        if (size > rest.length)
            break;
        if (!hand_out(self, text_slice(rest, 0, size), err))
            return false;
        rest = text_slice(rest, size, rest.length);
    }
    if (rest.length < in->length)
        memmove(in->bytes, rest.bytes, rest.length);
    in->length = rest.length;
    return true;
}

/* Returns only on a failure, which is also how it is stopped. */
static void serve(struct sftp_connection *self, struct lade_error *err)
{
    struct buffer in = { 0 }, out = { 0 };
    bool ok = true;

    sftp_add_request(&out, SFTP_VERSION, &(struct sftp_request){ .type = FXP_INIT });
    while (ok) {
        const size_t had = in.length;

        if (!transport_exchange(self->transport, &out, &in, self->wake, err))
            break;
        pthread_mutex_lock(&self->mutex);
        if (in.length > had)
            self->heard_at = clock_steady();
        ok = !self->has_failed && hand_out_all(self, &in, err);
        eventfd_read(self->wake, &(eventfd_t){ 0 });
        if (self->is_ready && self->outbox.length) {
            buffer_add(&out, buffer_text(&self->outbox));
            self->outbox.length = 0;
        }
        pthread_mutex_unlock(&self->mutex);
    }
    buffer_free(&in);
    buffer_free(&out);
}

static void run(void *context)
{
    struct sftp_connection *self = context;
    struct lade_error err;

    if (transport_connect(self->transport, &err))
        serve(self, &err);
    pthread_mutex_lock(&self->mutex);
    fail(self, &err);
    pthread_mutex_unlock(&self->mutex);
}

static void discard(void *context)
{
    struct sftp_connection *self = context;

    transport_free(self->transport);
    close(self->wake);
    buffer_free(&self->outbox);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->mutex);
    arena_free(&self->arena);
    free(self);
}

#define STRINGS_OF(login)                                                                          \
    {                                                                                              \
        &(login)->address, &(login)->host, &(login)->user, &(login)->password, &(login)->key_file, \
            &(login)->private_key, &(login)->passphrase, &(login)->host_keys,                      \
            &(login)->known_hosts                                                                  \
    }

static bool is_same_login(const struct sftp_login *a, const struct sftp_login *b)
{
    const char *const *of_a[] = STRINGS_OF(a), *const * of_b[] = STRINGS_OF(b);

    for (size_t i = 0; i < COUNT(of_a); i++)
        if (strcmp(*of_a[i], *of_b[i]) != 0)
            return false;
    return a->port == b->port && a->allows_legacy == b->allows_legacy &&
           a->connect_millis == b->connect_millis && a->silence_millis == b->silence_millis;
}

static bool start(const struct sftp_login *login, struct sftp_connection **out,
                  struct lade_error *err)
{
    const int wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (wake < 0)
        return error_errno(err, "cannot connect to %s", login->address);
    struct sftp_connection *self = memory_new(sizeof *self);
    const char **strings[] = STRINGS_OF(&self->login);

    self->login = *login;
    for (size_t i = 0; i < COUNT(strings); i++)
        *strings[i] = arena_string(&self->arena, *strings[i]);
    self->transport = transport_new(&self->login);
    self->wake = wake;
    self->heard_at = clock_steady();
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->changed, NULL);
    if (!blocking_call_start(run, discard, self, &self->thread, err))
        return false;
    self->next = shared.first;
    shared.first = *out = self;
    return true;
}

/* 0 while it works. */
static enum lade_code failure_of(struct sftp_connection *self)
{
    pthread_mutex_lock(&self->mutex);
    const enum lade_code code = self->has_failed ? self->failure.code : 0;

    pthread_mutex_unlock(&self->mutex);
    return code;
}

bool sftp_connection_get(const struct sftp_login *login, struct sftp_connection **out,
                         struct lade_error *err)
{
    pthread_mutex_lock(&shared.mutex);
    struct sftp_connection *found = shared.first;

    while (found && (!is_same_login(&found->login, login) || failure_of(found)))
        found = found->next;
    const bool ok = found || start(login, &found, err);

    if (ok) {
        found->holders++;
        *out = found;
    }
    pthread_mutex_unlock(&shared.mutex);
    return ok;
}

struct sftp_connection *sftp_connection_hold(struct sftp_connection *self)
{
    pthread_mutex_lock(&shared.mutex);
    self->holders++;
    pthread_mutex_unlock(&shared.mutex);
    return self;
}

bool sftp_connection_is_lost(struct sftp_connection *self)
{
    return failure_of(self) == ERROR_UNAVAILABLE;
}

void sftp_connection_release(struct sftp_connection *self)
{
    struct sftp_connection **link = &shared.first;
    struct lade_error closed;

    if (!self)
        return;
    pthread_mutex_lock(&shared.mutex);
    const bool is_last = --self->holders == 0;

    while (*link != self)
        link = &(*link)->next;
    if (is_last)
        *link = self->next;
    pthread_mutex_unlock(&shared.mutex);
    if (!is_last)
        return;
    error_set(&closed, ERROR_CANCELLED, "the connection is closed");
    pthread_mutex_lock(&self->mutex);
    fail(self, &closed);
    pthread_mutex_unlock(&self->mutex);
    blocking_call_await(self->thread, &(struct cancel){ .deadline = clock_steady() + STOP_MICROS },
                        &closed);
    blocking_call_end(self->thread);
}

void sftp_call_start(struct sftp_call *call, struct sftp_connection *self,
                     const struct sftp_request *request)
{
    pthread_mutex_lock(&self->mutex);
    *call = (struct sftp_call){ .connection = self, .next = self->calls };
    call->id = enqueue(self, request);
    call->started_at = clock_steady();
    self->calls = call;
    pthread_mutex_unlock(&self->mutex);
}

/* Needs the mutex. */
static void check_silence(struct sftp_connection *self, const struct sftp_call *call)
{
    const int64_t millis = self->is_ready ? self->login.silence_millis : self->login.connect_millis;
    const int64_t since = self->is_ready ? MAX(self->heard_at, call->started_at) : self->heard_at;
    struct lade_error silence;

    if (clock_steady() - since < millis * MICROS_PER_MILLI)
        return;
    error_set(&silence, ERROR_UNAVAILABLE,
              self->is_ready ? "%s was silent for %" PRId64 " ms"
                             : "%s did not let lade connect and log in within %" PRId64 " ms",
              self->login.address, millis);
    error_hint(&silence, "If it is only slow, raise \"sftp.connection.%stimeout\".",
               self->is_ready ? "request." : "");
    fail(self, &silence);
}

bool sftp_call_await(struct sftp_call *call, const struct cancel *cancel, struct lade_error *err)
{
    struct sftp_connection *self = call->connection;
    bool is_answered = false, has_failed = false;

    while (!is_answered && !has_failed && cancel_check(cancel, err)) {
        pthread_mutex_lock(&self->mutex);
        if (!call->packet && !self->has_failed)
            thread_wait_briefly(&self->changed, &self->mutex);
        is_answered = call->packet;
        if (!is_answered)
            check_silence(self, call);
        has_failed = !is_answered && self->has_failed;
        if (has_failed)
            *err = self->failure;
        pthread_mutex_unlock(&self->mutex);
    }
    return is_answered;
}

void sftp_call_end(struct sftp_call *call)
{
    struct sftp_connection *self = call->connection;

    if (!self)
        return;
    pthread_mutex_lock(&self->mutex);
    if (!call->packet)
        unlink_call(self, call->id);
    else if (call->reply.type == FXP_HANDLE)
        enqueue(self, &(struct sftp_request){ .type = FXP_CLOSE, .subject = call->reply.data });
    pthread_mutex_unlock(&self->mutex);
    free(call->packet);
    *call = (struct sftp_call){ 0 };
}

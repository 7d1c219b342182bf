#include "targets/postgres/log/walsender.h"

#include <endian.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"
#include "targets/postgres/log/position.h"
#include "types/calendar.h"

#define MOST_REPORT_MICROS MICROS_PER_SECOND
/* A server that has been silent for this long is asked for a reply, and then given up. */
#define PING_MICROS (5 * MICROS_PER_SECOND)
#define LEAST_SILENCE_MICROS (60 * MICROS_PER_SECOND)
#define MESSAGES_BETWEEN_CHORES 32
#define SMALL_READ_BYTES 2048
#define SMALL_READS_BEFORE_NAP 4
#define NAP_MILLIS 20
#define LOOPBACK_WINDOW_BYTES 65536

/* The session waits for other transactions, and holds one open while it exports a snapshot. */
static const char settings[] =
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN ('statement_timeout',"
    " 'lock_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout');" VALUE_STYLES(
        "SET") INTERVAL_STYLE("SET") INSTANT_STYLE("SET");

bool walsender_connect(struct link *link, const char *url, const struct cancel *cancel,
                       struct lade_error *err)
{
    *link =
        (struct link){ .url = url, .standing = cancel, .cancel = cancel, .is_replication = true };
    if (!link_run(link, settings, NONE, err))
        return false;
    if (link->is_pooled)
        return error_set(err, ERROR_UNSUPPORTED,
                         "PostgreSQL's log cannot be read through a pooler");
    /* A new connection would lack the settings. */
    link->in_transaction = true;
    return true;
}

/* Gives an error of the server's the code that it has for a reader of the log. */
static bool classify(const struct walsender *self, struct lade_error *err)
{
    /* The slot or the publication is gone, the slot is invalid, or a file of the log is gone. */
    static const char *const lost[] = { "42704", "55000", "58P01" };
    static const char object_in_use[] = "55006", invalid_text[] = "22021",
                      unmappable_text[] = "22P05";

    if (strcmp(self->link.state, object_in_use) == 0)
        err->code = ERROR_UNAVAILABLE;
    /* It stays in the log, whatever becomes of its row. */
    if (strcmp(self->link.state, invalid_text) == 0 ||
        strcmp(self->link.state, unmappable_text) == 0) {
        err->code = ERROR_NOT_FOUND;
        error_add_place(err, "a value in the log, which must first be corrected in its table");
    }
    for (size_t i = 0; i < COUNT(lost); i++) {
        if (strcmp(self->link.state, lost[i]) == 0) {
            err->code = ERROR_NOT_FOUND;
            err->hint[0] = '\0';
        }
    }
    return false;
}

static bool set_pace(struct walsender *self, struct lade_error *err)
{
    static const char sql[] = "SELECT setting FROM pg_settings WHERE name = 'wal_sender_timeout'";
    PGresult *row;

    if (!link_query(&self->link, sql, NONE, &row, err))
        return false;
    const int64_t timeout = cell_number(row, 0, 0) * MICROS_PER_MILLI;

    PQclear(row);
    self->report_micros = timeout ? MIN(timeout / 4, MOST_REPORT_MICROS) : MOST_REPORT_MICROS;
    /* While it decodes what it does not send, the server may answer only after half its timeout. */
    self->silence_micros = MAX(timeout, LEAST_SILENCE_MICROS);
    self->heard_at = self->reported_at = clock_steady();
    return true;
}

/* So that it closes during a nap. Over a network, a small window would limit the speed. */
static void narrow_window(const struct walsender *self)
{
    const struct text address = text_of(PQhostaddr(self->link.server));
    const int bytes = LOOPBACK_WINDOW_BYTES;

    if (text_starts_with(address, TEXT("127.")) || text_equal(address, TEXT("::1")))
        setsockopt(PQsocket(self->link.server), SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
}

bool walsender_start(struct walsender *self, const struct log_objects *objects, uint64_t lsn,
                     struct lade_error *err)
{
    struct buffer command = { 0 };

    if (!set_pace(self, err))
        return false;
    narrow_window(self);
    self->received = lsn;
    buffer_printf(&command,
                  "START_REPLICATION SLOT \"%s\" LOGICAL " LSN_FORMAT
                  " (proto_version '1', publication_names '\"%s\"')",
                  objects->slot.name, LSN_ARG(lsn), objects->publication.name);
    const bool ok = link_run(&self->link, buffer_string(&command), NONE, err);

    buffer_free(&command);
    return ok || classify(self, err);
}

/* The server ignores a `flushed` of 0. */
static bool send_status(struct walsender *self, uint64_t flushed, bool wants_reply,
                        struct lade_error *err)
{
    const uint64_t now = (uint64_t)(clock_now() - EPOCH_DAYS * MICROS_PER_DAY);
    /* What is written, flushed and applied; and the time. */
    const uint64_t numbers[] = { htobe64(self->received), htobe64(flushed), htobe64(flushed),
                                 htobe64(now) };
    char status[1 + sizeof numbers + 1] = { 'r' };

    memcpy(status + 1, numbers, sizeof numbers);
    status[sizeof status - 1] = wants_reply;
    self->reported_at = clock_steady();
    return link_copy_send(&self->link, (struct text){ status, sizeof status }, err);
}

bool walsender_report(struct walsender *self, struct lade_error *err)
{
    return send_status(self, self->acknowledged, false, err);
}

/*
 * A server that shuts down asks for replies until all is flushed, or, if it is told of no flush,
 * until all is received. So this one leaves the flush out, and the shutdown waits for no target.
 */
bool walsender_reply(struct walsender *self, struct lade_error *err)
{
    return send_status(self, 0, false, err);
}

static bool do_chores(struct walsender *self, struct lade_error *err)
{
    const int64_t now = clock_steady();

    if (!cancel_check(self->link.cancel, err))
        return false;
    if (self->has_heard)
        self->heard_at = now;
    self->has_heard = false;
    if (now - self->heard_at > self->silence_micros)
        return error_set(err, ERROR_UNAVAILABLE,
                         "PostgreSQL has not answered for %" PRId64 " seconds",
                         self->silence_micros / MICROS_PER_SECOND);
    if (now - self->reported_at < self->report_micros)
        return true;
    return send_status(self, self->acknowledged, now - self->heard_at > PING_MICROS, err);
}

bool walsender_keep_alive(struct walsender *self, struct lade_error *err)
{
    /* Whoever does not listen cannot blame the other for silence. */
    self->has_heard = true;
    return do_chores(self, err);
}

/*
 * The server sends each message by itself, which takes it longer than to decode it. Only while the
 * window is closed does it gather them into large packets. So a reader that gets only a trickle
 * takes a nap. False after a silence.
 */
static bool await_bytes(struct walsender *self)
{
    struct pollfd socket = { PQsocket(self->link.server), .events = POLLIN };
    int waiting = 0;

    if (self->small_reads >= SMALL_READS_BEFORE_NAP) {
        self->small_reads = 0;
        poll(NULL, 0, NAP_MILLIS);
    }
    if (poll(&socket, 1, LOG_SILENCE_MILLIS) <= 0)
        return false;
    ioctl(socket.fd, FIONREAD, &waiting);
    self->small_reads = waiting < SMALL_READ_BYTES ? self->small_reads + 1 : 0;
    return true;
}

bool walsender_receive(struct walsender *self, struct text *out, struct lade_error *err)
{
    struct copy_message taken;

    PQfreemem(self->message);
    self->message = NULL;
    *out = (struct text){ 0 };
    for (;;) {
        if (!link_copy_take(&self->link, &taken, err))
            return classify(self, err);
        if (taken.is_end)
            return error_set(err, ERROR_UNAVAILABLE, "PostgreSQL has ended the stream of its log");
        if (taken.length)
            break;
        if (!do_chores(self, err))
            return false;
        if (!await_bytes(self))
            return true;
        if (!link_copy_read(&self->link, err))
            return false;
        self->has_heard = true;
    }
    self->message = taken.bytes;
    self->has_heard = true;
    *out = (struct text){ taken.bytes, taken.length };
    return ++self->messages % MESSAGES_BETWEEN_CHORES != 0 || do_chores(self, err);
}

/* link_close() would first cancel the stream, which could overtake the latest acknowledgement. */
void walsender_close(struct walsender *self)
{
    PQfreemem(self->message);
    PQfinish(self->link.server);
    *self = (struct walsender){ 0 };
}

#include "targets/mysql/binlog/dump.h"

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mysqld_error.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "targets/change_log.h"
#include "targets/mysql/binlog/cursor.h"
#include "targets/mysql/binlog/server.h"

#define RUN_BYTES (128 * KiB)
#define COM_BINLOG_DUMP_GTID 30
#define MARIADB_SAME_REPLICA_ID 4052
/* The server sends a heartbeat each second, but none while it searches its files for the start. */
#define HEARTBEAT_NANOS "1000000000"
#define LONGEST_QUIET_MILLIS 20000
#define LONGEST_SEARCH_MILLIS 300000

/* The first event comes before any format description, and has the checksum that is named here. */
static const char settings[] =
    "SET @master_binlog_checksum = 'CRC32', @source_binlog_checksum = 'CRC32',"
    " @master_heartbeat_period = " HEARTBEAT_NANOS ", @source_heartbeat_period = " HEARTBEAT_NANOS
    ", @mariadb_slave_capability = 4";

struct dump {
    const struct cancel *cancel;
    struct my_link link;
    bool is_by_gtid, has_thread;
    int socket; /* a duplicate, since the library closes its own after a failure */
    pthread_t thread;

    /* The thread's own. It fills one buffer while the other is read. */
    struct cancel stop;
    struct buffer filling, handed_over;
    bool has_found_start;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    struct text offered;
    bool is_offered, has_ended;
    struct lade_error failure; /* once it has ended */

    /* The caller's own. */
    struct text run;
    bool has_checksum;
};

/* Returns once the caller has taken the events, and so is done with all earlier ones. */
static void offer(struct dump *self, struct text events)
{
    pthread_mutex_lock(&self->lock);
    self->offered = events;
    self->is_offered = true;
    pthread_cond_signal(&self->has_changed);
    while (self->is_offered && !self->stop.requested)
        pthread_cond_wait(&self->has_changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static void hand_over(struct dump *self)
{
    const struct buffer full = self->filling;

    if (!full.length)
        return;
    offer(self, buffer_text(&full));
    self->filling = self->handed_over;
    self->filling.length = 0;
    self->handed_over = full;
}

/* The link tests its token whenever it is about to wait for the server. */
static bool before_waiting(void *context, struct lade_error *err)
{
    struct dump *self = context;
    const int64_t limit = self->has_found_start ? LONGEST_QUIET_MILLIS : LONGEST_SEARCH_MILLIS;

    hand_over(self);
    if (self->link.quiet_millis < limit)
        return true;
    return error_set(err, ERROR_UNAVAILABLE,
                     "the source has sent no heartbeat for %" PRId64 " seconds", limit / 1000);
}

static bool explain_failure(struct dump *self, struct lade_error *err)
{
    struct my_link *link = &self->link;
    const unsigned code = mysql_errno(link->session);
    const char *message = mysql_error(link->session);

    if (link->was_stopped) {
        *err = link->stop;
        return false;
    }
    if (code == MARIADB_SAME_REPLICA_ID || strstr(message, "same server_uuid/server_id")) {
        error_set(err, ERROR_EXISTS, "another reader of the binary log has taken this server id");
        return error_hint(err, "This mirror may have been started twice. Otherwise give each "
                               "capture and each replica a \"server_id\" of its own.");
    }
    if (code == ER_MASTER_FATAL_ERROR_READING_BINLOG)
        return error_set(err, ERROR_NOT_FOUND,
                         "the binary log cannot be read from the position: %s", message);
    my_fail(link, NULL, err);
    if (my_is_denied(link) || code == ER_ACCESS_DENIED_ERROR)
        err->code = ERROR_DENIED;
    return false;
}

static bool read_packet(struct dump *self, struct text *event, struct lade_error *err)
{
    MYSQL *session = self->link.session;
    const unsigned long length = mysql_net_read_packet(session);

    if (length == packet_error)
        return explain_failure(self, err);
    if (session->net.read_pos[0] != 0)
        return error_set(err, ERROR_ABORTED, "the source has stopped sending its binary log");
    *event = (struct text){ (const char *)session->net.read_pos + 1, length - 1 };
    if (!event->length || event_size(*event) != event->length)
        return error_set(err, ERROR_IO, "the source has sent an event of the wrong length");
    return true;
}

static void *receive(void *argument)
{
    struct dump *self = argument;
    struct text event = { 0 };

    my_resume(&self->link);
    while (!self->stop.requested && read_packet(self, &event, &self->failure)) {
        self->has_found_start |= event_shows_progress(event);
        if (self->filling.length + event.length > RUN_BYTES)
            hand_over(self);
        if (event.length <= RUN_BYTES) {
            buffer_add(&self->filling, event);
            continue;
        }
        /* A large event is not copied, so the next read must wait until it has been used. */
        offer(self, event);
        offer(self, TEXT(""));
    }
    hand_over(self);
    pthread_mutex_lock(&self->lock);
    self->has_ended = true;
    pthread_cond_signal(&self->has_changed);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

struct dump *dump_new(const char *address, const struct cancel *cancel)
{
    struct dump *self = memory_new(sizeof *self);

    self->cancel = cancel;
    self->link = (struct my_link){ address, .standing = cancel };
    self->socket = -1;
    self->stop.test = before_waiting;
    self->stop.context = self;
    self->has_checksum = true;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_changed, NULL);
    return self;
}

struct my_link *dump_link(struct dump *self)
{
    return &self->link;
}

/* In strict mode MariaDB refuses a GTID that it has never had. */
static bool set_connect_state(struct my_link *link, const struct gtids *gtids,
                              struct lade_error *err)
{
    struct buffer sql = { 0 };

    buffer_add_string(&sql, "SET @slave_gtid_strict_mode = 1, @slave_connect_state = '");
    gtids_print(gtids, &sql);
    buffer_add_char(&sql, '\'');
    const bool ok = my_run(link, buffer_string(&sql), err);

    buffer_free(&sql);
    return ok;
}

static void write_dump(const struct dump_request *request, struct buffer *out)
{
    const struct binlog_coordinates *at = &request->start->at;

    add_little_endian(out, request->is_by_gtid ? FIRST_EVENT_OFFSET : at->offset, 4);
    add_little_endian(out, 0, 2);
    add_little_endian(out, request->replica_id, 4);
    buffer_add_string(out, request->is_by_gtid ? "" : at->file);
}

static void write_gtid_dump(const struct dump_request *request, struct buffer *out)
{
    enum { THROUGH_GTID = 0x04 };
    const struct binlog_coordinates *at = &request->start->at;
    struct buffer gtids = { 0 };

    gtids_encode(&request->start->gtids, &gtids);
    add_little_endian(out, THROUGH_GTID, 2);
    add_little_endian(out, request->replica_id, 4);
    add_little_endian(out, strlen(at->file), 4);
    buffer_add_string(out, at->file);
    add_little_endian(out, at->file[0] ? at->offset : FIRST_EVENT_OFFSET, 8);
    add_little_endian(out, gtids.length, 4);
    buffer_add(out, buffer_text(&gtids));
    buffer_free(&gtids);
}

static bool send_command(struct my_link *link, const struct dump_request *request,
                         struct lade_error *err)
{
    const bool has_gtids = request->is_by_gtid && !link->server.is_mariadb;
    struct buffer command = { 0 };

    if (has_gtids)
        write_gtid_dump(request, &command);
    else
        write_dump(request, &command);
    const int status = link->session->methods->db_command(
        link->session, has_gtids ? COM_BINLOG_DUMP_GTID : COM_BINLOG_DUMP, command.bytes,
        command.length, true, NULL);

    buffer_free(&command);
    return status == 0 || my_fail(link, NULL, err);
}

bool dump_start(struct dump *self, const struct dump_request *request, struct lade_error *err)
{
    struct my_link *link = &self->link;

    assert(!self->has_thread);
    if (!request->is_by_gtid && request->start->at.offset > UINT32_MAX)
        return error_set(err, ERROR_NOT_FOUND,
                         "without GTIDs a binary log cannot be read from beyond 4 GiB");
    if (!my_connect(link, err))
        return false;
    /* A new connection would lack the variables, and might lead to another server. */
    link->cancel = self->cancel;
    link->in_transaction = true;
    if (!my_run(link, settings, err))
        return false;
    if (request->is_by_gtid && link->server.is_mariadb &&
        !set_connect_state(link, &request->start->gtids, err))
        return false;
    if (!send_command(link, request, err))
        return false;
    link->cancel = &self->stop;
    self->is_by_gtid = request->is_by_gtid;
    self->socket = fcntl(mysql_get_socket(link->session), F_DUPFD_CLOEXEC, 0);
    self->has_thread = thread_start(&self->thread, receive, self, err);
    return self->has_thread;
}

/* MySQL ends a dump by GTID with the error of a lost log when its gtid_mode is switched off. */
static bool report_end(struct dump *self, struct lade_error *err)
{
    struct my_link link = { self->link.address, .standing = self->cancel };
    struct binlog_position now = { 0 };

    *err = self->failure;
    if (err->code == ERROR_NOT_FOUND && self->is_by_gtid && binlog_identify(&link, &now, err) &&
        !now.has_gtids)
        error_set(err, ERROR_ABORTED, "the source's gtid_mode is no longer ON");
    my_close(&link);
    return false;
}

/* Leaves the run empty if none comes in time. */
static bool take_run(struct dump *self, struct lade_error *err)
{
    const int64_t due = clock_steady() + LOG_SILENCE_MILLIS * MICROS_PER_MILLI;
    const struct timespec deadline = { due / MICROS_PER_SECOND, due % MICROS_PER_SECOND * 1000 };
    bool is_late = false;

    if (!cancel_check(self->cancel, err))
        return false;
    pthread_mutex_lock(&self->lock);
    while (!self->run.length && (self->is_offered || (!self->has_ended && !is_late))) {
        if (self->is_offered) {
            self->run = self->offered;
            self->is_offered = false;
            pthread_cond_signal(&self->has_changed);
        } else {
            is_late = pthread_cond_clockwait(&self->has_changed, &self->lock, CLOCK_MONOTONIC,
                                             &deadline) != 0;
        }
    }
    const bool has_ended = self->has_ended;

    pthread_mutex_unlock(&self->lock);
    return self->run.length || !has_ended || report_end(self, err);
}

bool dump_next(struct dump *self, struct event *out, bool *has_event, struct lade_error *err)
{
    if (!self->run.length && !take_run(self, err))
        return false;
    *has_event = self->run.length > 0;
    if (!*has_event)
        return true;
    const struct text bytes = text_slice(self->run, 0, event_size(self->run));

    self->run = text_slice(self->run, bytes.length, self->run.length);
    if (event_parse(bytes, &self->has_checksum, out))
        return true;
    return error_set(err, ERROR_DATA, "an event of the binary log does not match its checksum");
}

bool dump_await(struct dump *self, struct event *out, struct lade_error *err)
{
    for (bool has_event = false; !has_event;)
        if (!dump_next(self, out, &has_event, err))
            return false;
    return true;
}

void dump_close(struct dump *self)
{
    if (!self)
        return;
    if (self->has_thread) {
        pthread_mutex_lock(&self->lock);
        self->stop.requested = true;
        pthread_cond_signal(&self->has_changed);
        pthread_mutex_unlock(&self->lock);
        shutdown(self->socket, SHUT_RDWR);
        pthread_join(self->thread, NULL);
    }
    if (self->socket >= 0)
        close(self->socket);
    my_close(&self->link);
    buffer_free(&self->filling);
    buffer_free(&self->handed_over);
    pthread_cond_destroy(&self->has_changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

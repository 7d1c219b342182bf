/*
 * Makes events of a slot's stream. The server sends whole transactions in the order of their
 * commits, starting with the first whose commit record begins at or after the position.
 */
#include <assert.h>

#include "base/memory.h"
#include "targets/postgres/log/relations.h"
#include "targets/postgres/log/slot.h"
#include "targets/postgres/log/walsender.h"
#include "types/calendar.h"

struct reader {
    struct log_reader base;
    struct arena arena;
    struct walsender walsender;
    struct relations relations;
    struct wal_position position; /* of the latest LOG_COMMIT */
    int64_t committed_at;         /* of a transaction whose LOG_COMMIT is due */
    uint64_t snapshot_lsn;        /* 0 once the snapshot has ended, or if there is none */
    bool in_transaction;
    size_t truncations_left; /* in the message */
    struct pgoutput_message message;
};

/* The snapshot ends before a later transaction begins, so until then all changes are in it. */
static struct relation *find_wanted(const struct reader *self, Oid id)
{
    struct relation *relation = relations_get(&self->relations, id);

    return relation && self->snapshot_lsn && relation->table->is_copied ? NULL : relation;
}

static void give_truncation(struct reader *self, struct log_event *out)
{
    const size_t index = self->message.count - self->truncations_left--;
    const struct relation *relation = find_wanted(self, pgoutput_truncated(&self->message, index));

    if (relation)
        *out = (struct log_event){ .kind = LOG_TRUNCATE, .table = relation->index };
}

static bool is_commit_due(const struct reader *self)
{
    if (self->snapshot_lsn && self->walsender.received >= self->snapshot_lsn)
        return true;
    return self->walsender.received > self->position.lsn;
}

static void give_commit(struct reader *self, struct log_event *out)
{
    const bool ends_snapshot = self->snapshot_lsn && self->walsender.received >= self->snapshot_lsn;

    *out = (struct log_event){ .kind = LOG_COMMIT,
                               .committed_at = self->committed_at,
                               .ends_snapshot = ends_snapshot };
    self->position.lsn = ends_snapshot ? self->snapshot_lsn : self->walsender.received;
    self->committed_at = 0;
    if (ends_snapshot)
        self->snapshot_lsn = 0;
}

static bool refuse_message(struct lade_error *err)
{
    return error_set(err, ERROR_IO,
                     "PostgreSQL has sent a message of its log that is malformed or out of order");
}

/* Between transactions, all that committed before its LSN has been sent. */
static bool take_keepalive(struct reader *self, struct lade_error *err)
{
    if (!self->in_transaction)
        self->walsender.received = MAX(self->walsender.received, self->message.lsn);
    return !self->message.wants_reply || walsender_reply(&self->walsender, err);
}

static bool take_begin(struct reader *self, struct lade_error *err)
{
    if (self->in_transaction || self->message.lsn < self->position.lsn)
        return refuse_message(err);
    self->in_transaction = true;
    if (self->snapshot_lsn && self->message.lsn >= self->snapshot_lsn)
        self->walsender.received = self->snapshot_lsn;
    return true;
}

static bool take_commit(struct reader *self, struct lade_error *err)
{
    if (self->message.lsn <= self->position.lsn)
        return refuse_message(err);
    self->in_transaction = false;
    self->walsender.received = self->message.lsn;
    self->committed_at =
        (int64_t)((uint64_t)self->message.committed_at + EPOCH_DAYS * MICROS_PER_DAY);
    return true;
}

static void take_change(struct reader *self, struct log_event *out)
{
    struct relation *relation = find_wanted(self, self->message.relation);

    if (relation)
        relations_translate(&self->relations, relation, &self->message, out);
    relations_forget_latest(&self->relations);
}

/* Leaves *out as it is unless the message is a change of a row that is wanted. */
static bool take_message(struct reader *self, struct text bytes, struct log_event *out,
                         struct lade_error *err)
{
    if (!pgoutput_parse(bytes, &self->message))
        return refuse_message(err);
    if (self->message.kind == PGOUTPUT_KEEPALIVE)
        return take_keepalive(self, err);
    if (self->message.kind == PGOUTPUT_BEGIN)
        return take_begin(self, err);
    if (!self->in_transaction)
        return refuse_message(err);
    switch (self->message.kind) {
    case PGOUTPUT_COMMIT:
        return take_commit(self, err);
    case PGOUTPUT_RELATION:
        relations_describe(&self->relations, &self->message);
        return true;
    case PGOUTPUT_INSERT:
    case PGOUTPUT_UPDATE:
    case PGOUTPUT_DELETE:
        take_change(self, out);
        return true;
    case PGOUTPUT_TRUNCATE:
        self->truncations_left = self->message.count;
        relations_forget_latest(&self->relations);
        return true;
    default:
        return true;
    }
}

static bool next(struct log_reader *reader, struct log_event *out, struct lade_error *err)
{
    struct reader *self = (struct reader *)reader;

    *out = (struct log_event){ .kind = LOG_SILENCE };
    while (out->kind == LOG_SILENCE) {
        struct text bytes;

        if (self->truncations_left)
            give_truncation(self, out);
        else if (is_commit_due(self))
            give_commit(self, out);
        else if (!walsender_receive(&self->walsender, &bytes, err))
            return false;
        else if (!bytes.length)
            break;
        else if (!take_message(self, bytes, out, err))
            return false;
    }
    return true;
}

static const char *position(struct log_reader *reader, struct arena *arena)
{
    return wal_position_print(&((struct reader *)reader)->position, arena);
}

static bool acknowledge(struct log_reader *reader, const char *json, struct lade_error *err)
{
    struct reader *self = (struct reader *)reader;
    struct wal_position durable;

    if (!wal_position_parse(json, &durable, err))
        return false;
    assert(durable.lsn <= self->position.lsn);
    self->walsender.acknowledged = MAX(self->walsender.acknowledged, durable.lsn);
    return walsender_report(&self->walsender, err);
}

static bool keep_alive(struct log_reader *reader, struct lade_error *err)
{
    return walsender_keep_alive(&((struct reader *)reader)->walsender, err);
}

static bool decode(const struct log_reader *reader, size_t table, size_t column,
                   const struct text *cells, size_t count, struct arena *arena, struct column *out,
                   struct lade_error *err)
{
    const struct decoder *decoder = &((const struct reader *)reader)->relations.decoders[table];

    return decode_printed(decoder, column, cells, count, arena, out, err);
}

static void close_reader(struct log_reader *reader)
{
    struct reader *self = (struct reader *)reader;

    walsender_close(&self->walsender);
    relations_close(&self->relations);
    arena_free(&self->arena);
    free(self);
}

static bool take_positions(struct reader *self, const struct log_request *request,
                           struct lade_error *err)
{
    struct wal_position snapshot = { 0 };

    if (!wal_position_parse(request->start, &self->position, err))
        return false;
    if (request->snapshot && !wal_position_parse(request->snapshot->until, &snapshot, err))
        return false;
    self->snapshot_lsn = snapshot.lsn;
    return true;
}

/* The slot is compared with the position once it is held, when nobody else can move it. */
static bool start_stream(struct reader *self, struct link *link, const struct log_objects *objects,
                         const struct cancel *cancel, struct lade_error *err)
{
    struct walsender *walsender = &self->walsender;
    struct wal_position end;

    if (!slot_await_free(link, objects->slot.name, cancel, err))
        return false;
    if (!walsender_connect(&walsender->link, arena_string(&self->arena, link->url), cancel, err))
        return false;
    if (!wal_find_end(&walsender->link, &end, err))
        return false;
    if (!wal_check_history(&walsender->link, &self->position, &end, err))
        return false;
    assert(!self->snapshot_lsn || self->snapshot_lsn >= self->position.lsn);
    self->position.timeline = end.timeline;
    if (!walsender_start(walsender, objects, self->position.lsn, err))
        return false;
    return slot_check_start(link, objects->slot.name, self->position.lsn, err);
}

bool postgres_log_open(struct target *target, const struct log_request *request,
                       const struct cancel *cancel, struct log_reader **out, struct lade_error *err)
{
    static const struct log_reader_methods methods = {
        .next = next,
        .position = position,
        .acknowledge = acknowledge,
        .keep_alive = keep_alive,
        .decode = decode,
        .close = close_reader,
    };
    struct schema *schema = (struct schema *)target;
    struct reader *self = memory_new(sizeof *self);
    struct log_objects objects;

    self->base.methods = &methods;
    bool ok = log_objects_of(request->subscription, &objects, err);

    ok = ok && take_positions(self, request, err);
    ok = ok && relations_find(schema, request, objects.publication.name, &self->arena,
                              &self->relations, err);
    ok = ok && start_stream(self, &schema->link, &objects, cancel, err);
    if (!ok) {
        close_reader(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

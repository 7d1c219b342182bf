/* Follows the transactions of a dump, and gives what they do to the followed tables. */
#include "targets/mysql/binlog/reader.h"

#include <assert.h>
#include <inttypes.h>

#include "base/clock.h"
#include "targets/mysql/binlog/log.h"
#include "targets/mysql/binlog/start.h"

/* Among events that give nothing, so many pass between two looks at the clock. */
#define EVENTS_PER_LOOK 1024

bool reader_note_change(struct binlog_reader *self, size_t table)
{
    const struct source_transaction *transaction = &self->transaction;

    self->marks[table].changed_in = transaction->number;
    if (transaction->is_repeated || transaction->is_xa)
        return false;
    return !transaction->is_in_snapshot || !self->followed.tables[table].request->is_copied;
}

void reader_notify(struct binlog_reader *self, enum log_event_kind kind, size_t table,
                   const char *reason)
{
    struct table_marks *marks = &self->marks[table];

    if (!reader_note_change(self, table) || marks->gap_in == self->transaction.number)
        return;
    if (kind != LOG_TRUNCATE)
        marks->gap_in = self->transaction.number;
    *HEAP_LIST_PUSH(&self->notices) = (struct log_event){ kind, table, .reason = reason };
}

void reader_lose_all(struct binlog_reader *self, const char *reason)
{
    for (size_t i = 0; i < self->followed.table_count; i++)
        reader_notify(self, LOG_GAP, i, reason);
}

void reader_lose_changed(struct binlog_reader *self, const char *reason)
{
    for (size_t i = 0; i < self->followed.table_count; i++)
        if (self->marks[i].changed_in == self->transaction.number)
            reader_notify(self, LOG_GAP, i, reason);
}

bool reader_refuse_damaged(const struct event *event, struct lade_error *err)
{
    return error_set(err, ERROR_DATA, "the binary log has a damaged event of type %d", event->type);
}

/* Rows of it may have been given already, and they cannot be taken back. */
static void abandon_transaction(struct binlog_reader *self)
{
    if (self->transaction.state == BETWEEN_TRANSACTIONS)
        return;
    reader_lose_changed(self, "a crash of the source has cut off a transaction that changed it");
    self->transaction.state = BETWEEN_TRANSACTIONS;
}

/* `gtid` is NULL for an event that stands by itself. */
static void begin_transaction(struct binlog_reader *self, const struct gtid_event *gtid)
{
    struct source_transaction *transaction = &self->transaction;

    abandon_transaction(self);
    bindings_trim(&self->bindings);
    transaction->number++;
    transaction->has_gtid = gtid != NULL;
    transaction->gtid = gtid ? *gtid : (struct gtid_event){ .kind = GTID_ANONYMOUS };
    transaction->state = transaction->gtid.is_begin ? IN_BEGIN : IN_STATEMENT;
    transaction->is_xa = transaction->gtid.is_xa;
    transaction->is_repeated = progress_has_committed(&self->progress, &transaction->gtid);
    transaction->is_in_snapshot = progress_is_in_snapshot(&self->progress, &transaction->gtid);
}

static bool read_gtid(struct binlog_reader *self, const struct event *event, struct lade_error *err)
{
    struct gtid_event gtid;

    if (!event_parse_gtid(event, &gtid))
        return reader_refuse_damaged(event, err);
    begin_transaction(self, &gtid);
    return true;
}

static void read_incident(struct binlog_reader *self)
{
    if (self->transaction.state == BETWEEN_TRANSACTIONS)
        begin_transaction(self, NULL);
    reader_lose_all(self, "the server has noted that it failed to log some changes");
    self->owes_commit = self->transaction.state == IN_STATEMENT;
}

static bool read_payload(struct binlog_reader *self, const struct event *event,
                         struct lade_error *err)
{
    struct payload_event payload;

    if (self->is_in_payload || !event_parse_payload(event, &payload))
        return reader_refuse_damaged(event, err);
    payload_reader_start(&self->payload, &payload);
    self->is_in_payload = true;
    return true;
}

static bool refuse_unknown(const struct event *event, struct lade_error *err)
{
    error_set(err, ERROR_UNSUPPORTED, "the binary log has an event of the unknown type %d",
              event->type);
    return error_hint(err, "It may change rows, so it is not passed over. Try a newer lade.");
}

/* One of those that only a transaction has. */
static bool read_change(struct binlog_reader *self, const struct event *event,
                        struct lade_error *err)
{
    /* MariaDB logs a few statements without a GTID. */
    if (self->transaction.state == BETWEEN_TRANSACTIONS && event->type == EVENT_QUERY)
        begin_transaction(self, NULL);
    if (self->transaction.state == BETWEEN_TRANSACTIONS)
        return error_set(err, ERROR_DATA, "the binary log has a change outside any transaction");
    switch (event->type) {
    case EVENT_TABLE_MAP:
        return bindings_add(&self->bindings, &self->followed, event) ||
               reader_refuse_damaged(event, err);
    case EVENT_XID:
        self->owes_commit = true;
        return true;
    case EVENT_XA_PREPARE:
        return queries_read_xa_prepare(self, event, err);
    case EVENT_TRANSACTION_PAYLOAD:
        return read_payload(self, event, err);
    default:
        return event_has_rows(event) ? rows_start(self, event, err)
                                     : queries_read(self, event, err);
    }
}

static bool read_event(struct binlog_reader *self, const struct event *event,
                       struct lade_error *err)
{
    self->transaction.seconds = event->seconds;
    switch (event->type) {
    case EVENT_TABLE_MAP:
    case EVENT_XID:
    case EVENT_XA_PREPARE:
    case EVENT_TRANSACTION_PAYLOAD:
    case EVENT_QUERY:
    case EVENT_QUERY_COMPRESSED:
    case EVENT_EXECUTE_LOAD_QUERY:
        return read_change(self, event, err);
    case EVENT_INCIDENT:
        read_incident(self);
        return true;
    case EVENT_ROTATE:
        abandon_transaction(self);
        return true;
    case EVENT_FORMAT_DESCRIPTION:
    case EVENT_HEARTBEAT:
        self->owes_commit = self->transaction.state == BETWEEN_TRANSACTIONS;
        return true;
    /* The statement that these prepare for follows them. */
    case EVENT_INTVAR:
    case EVENT_RAND:
    case EVENT_USER_VAR:
    case EVENT_BEGIN_LOAD_QUERY:
    case EVENT_APPEND_BLOCK:
    /* These change no rows. */
    case EVENT_DELETE_FILE:
    case EVENT_STOP:
    case EVENT_IGNORABLE:
    case EVENT_ROWS_QUERY:
    case EVENT_PREVIOUS_GTIDS:
    case EVENT_TRANSACTION_CONTEXT:
    case EVENT_VIEW_CHANGE:
    case EVENT_ANNOTATE_ROWS:
    case EVENT_BINLOG_CHECKPOINT:
    case EVENT_GTID_LIST:
    case EVENT_START_ENCRYPTION:
        return true;
    default:
        if (event_has_rows(event))
            return read_change(self, event, err);
        if (event_is_gtid(event->type))
            return read_gtid(self, event, err);
        return event->flags & EVENT_MAY_BE_IGNORED || refuse_unknown(event, err);
    }
}

static bool read_from_payload(struct binlog_reader *self, struct lade_error *err)
{
    bool has_checksum = false;
    struct event event;
    struct text bytes;

    if (!payload_reader_next(&self->payload, &bytes) ||
        (bytes.length && !event_parse(bytes, &has_checksum, &event)))
        return error_set(err, ERROR_DATA, "the binary log has a damaged compressed transaction");
    self->is_in_payload = bytes.length > 0;
    return !self->is_in_payload || read_event(self, &event, err);
}

static bool read_from_dump(struct binlog_reader *self, bool *has_event, struct lade_error *err)
{
    struct event event;

    if (!dump_next(self->dump, &event, has_event, err))
        return false;
    if (!*has_event)
        return true;
    if (!progress_pass(&self->progress, &event, err) || !read_event(self, &event, err))
        return false;
    if (self->transaction.state == BETWEEN_TRANSACTIONS && progress_ends_snapshot(&self->progress))
        self->owes_commit = true;
    return true;
}

static void give_notice(struct binlog_reader *self, struct log_event *out)
{
    *out = self->notices.items[self->given_notices++];
    if (self->given_notices == self->notices.count)
        self->given_notices = self->notices.count = 0;
}

/* False if it has to wait for a later one. */
static bool give_commit(struct binlog_reader *self, struct log_event *out)
{
    struct source_transaction *transaction = &self->transaction;
    const bool has_gtid = transaction->state != BETWEEN_TRANSACTIONS && transaction->has_gtid;

    self->owes_commit = false;
    transaction->state = BETWEEN_TRANSACTIONS;
    if (!progress_commit(&self->progress, has_gtid ? &transaction->gtid : NULL,
                         transaction->seconds))
        return false;
    *out =
        (struct log_event){ LOG_COMMIT,
                            .committed_at = has_gtid ? transaction->seconds * MICROS_PER_SECOND : 0,
                            .ends_snapshot = progress_ends_snapshot(&self->progress) };
    if (out->ends_snapshot)
        self->progress.awaits_snapshot_end = false;
    return true;
}

static bool find_next(struct binlog_reader *self, struct log_event *out, struct lade_error *err)
{
    int64_t due = 0;
    bool has_event = true;

    for (size_t events = 1; has_event; events++) {
        if (self->notices.count) {
            give_notice(self, out);
            return true;
        }
        if (self->rows.images.rest.length)
            return rows_next(self, out, err);
        if (self->owes_commit && give_commit(self, out))
            return true;
        if (events == EVENTS_PER_LOOK)
            due = clock_steady() + LOG_SILENCE_MILLIS * MICROS_PER_MILLI;
        if (events % EVENTS_PER_LOOK == 0 && clock_steady() > due)
            break;
        const bool ok = self->is_in_payload ? read_from_payload(self, err)
                                            : read_from_dump(self, &has_event, err);

        if (!ok)
            return false;
    }
    *out = (struct log_event){ .kind = LOG_SILENCE };
    return cancel_check(self->cancel, err);
}

static bool next(struct log_reader *reader, struct log_event *out, struct lade_error *err)
{
    struct binlog_reader *self = (struct binlog_reader *)reader;
    const struct binlog_coordinates *read = &self->progress.read;

    if (find_next(self, out, err))
        return true;
    if (read->file[0] && (err->code == ERROR_DATA || err->code == ERROR_UNSUPPORTED))
        error_add_place(err, "binary log \"%s\", near position %" PRIu64, read->file, read->offset);
    return false;
}

static const char *position(struct log_reader *reader, struct arena *arena)
{
    return binlog_position_print(&((struct binlog_reader *)reader)->progress.committed, arena);
}

static bool decode(const struct log_reader *reader, size_t table, size_t column,
                   const struct text *cells, size_t count, struct arena *arena, struct column *out,
                   struct lade_error *err)
{
    const struct followed *followed = &((const struct binlog_reader *)reader)->followed;

    assert(table < followed->table_count && column < followed->tables[table].columns.count);
    return followed_decode(&followed->tables[table], column, cells, count, arena, out, err);
}

static void close_reader(struct log_reader *reader)
{
    struct binlog_reader *self = (struct binlog_reader *)reader;

    dump_close(self->dump);
    queries_free(self);
    rows_free(&self->rows);
    payload_reader_free(&self->payload);
    bindings_free(&self->bindings);
    progress_free(&self->progress);
    followed_free(&self->followed);
    free(self->notices.items);
    free(self);
}

static bool start_reading(struct binlog_reader *self, struct my_database *database,
                          const struct log_request *request, struct lade_error *err)
{
    struct binlog_position *start = &self->progress.committed;
    uint32_t replica_id;

    if (!binlog_replica_id(request->subscription, &replica_id, err) ||
        !binlog_position_parse(request->start, start, err) ||
        !followed_load(database, request, &self->followed, err))
        return false;
    self->marks = ARENA_ARRAY(&self->followed.arena, struct table_marks, request->table_count);
    rows_init(self);
    self->dump = dump_new(self->followed.address, self->cancel);
    if (!binlog_start_dump(self->dump, start, replica_id, err))
        return false;
    return !request->snapshot || progress_set_snapshot(&self->progress, request->snapshot, err);
}

bool binlog_open_reader(struct target *target, const struct log_request *request,
                        const struct cancel *cancel, struct log_reader **out,
                        struct lade_error *err)
{
    static const struct log_reader_methods methods = { next, position, .decode = decode,
                                                       .close = close_reader };
    struct binlog_reader *self = memory_new(sizeof *self);

    self->base.methods = &methods;
    self->cancel = cancel;
    if (!start_reading(self, (struct my_database *)target, request, err)) {
        close_reader(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

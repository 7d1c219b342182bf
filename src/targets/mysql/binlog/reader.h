/* A reader of the binary log, for the three files that make it up. */
#ifndef LADE_BINLOG_READER_H
#define LADE_BINLOG_READER_H
#include "targets/mysql/binlog/binding.h"
#include "targets/mysql/binlog/compression.h"
#include "targets/mysql/binlog/cursor.h"
#include "targets/mysql/binlog/dump.h"
#include "targets/mysql/binlog/progress.h"

struct source_transaction {
    enum { BETWEEN_TRANSACTIONS, IN_STATEMENT, IN_BEGIN } state;
    uint64_t number; /* counts those of this reader */
    struct gtid_event gtid;
    bool has_gtid;
    bool is_repeated;    /* it lies before the start */
    bool is_in_snapshot; /* so the tables that are copied have it */
    bool is_xa;          /* its rows are held back, since it may yet roll back */
    uint32_t seconds;    /* of its latest event */
};

/* The numbers of the latest transactions that changed a table, and that left a gap in it. */
struct table_marks {
    uint64_t changed_in, gap_in;
};

/* An XA transaction that has neither committed nor rolled back. */
struct prepared {
    struct prepared *next;
    char *xid;
    bool changes[]; /* for each table */
};

/* The event whose rows are being given. */
struct row_walk {
    const struct binding *binding;
    struct rows_event event;
    size_t old_count, new_count; /* of the columns in its images */
    struct cursor images;
    struct buffer inflated;
    struct buffer values; /* room for the texts of two images */
    /* For the old row and then the new one, of the widest table. */
    struct text *cells;
    struct buffer *rooms;
    size_t width;
};

struct binlog_reader {
    struct log_reader base;
    const struct cancel *cancel;
    struct followed followed;
    struct dump *dump;
    struct payload_reader payload;
    bool is_in_payload;
    struct progress progress;
    struct bindings bindings;
    struct source_transaction transaction;
    struct table_marks *marks;
    struct prepared *prepared;
    struct row_walk rows;
    /* What is given before the next event is read: the notices, then rows, then the commit. */
    struct {
        struct log_event *items;
        size_t count;
    } notices;
    size_t given_notices;
    bool owes_commit;
};

/* reader.c. The reason outlives the notice. Those that a snapshot makes needless are dropped. */
void reader_notify(struct binlog_reader *reader, enum log_event_kind kind, size_t table,
                   const char *reason);
/* Gaps in all tables, or in those that the transaction has changed. */
void reader_lose_all(struct binlog_reader *reader, const char *reason);
void reader_lose_changed(struct binlog_reader *reader, const char *reason);
/* Notes a change by the transaction, and tells whether that is to be given. */
bool reader_note_change(struct binlog_reader *reader, size_t table);
bool reader_refuse_damaged(const struct event *event, struct lade_error *err);

/* rows.c */
void rows_init(struct binlog_reader *reader);
void rows_free(struct row_walk *rows);
/* Leaves `images` empty if there is no row to give. */
bool rows_start(struct binlog_reader *reader, const struct event *event, struct lade_error *err);
bool rows_next(struct binlog_reader *reader, struct log_event *out, struct lade_error *err);

/* queries.c */
bool queries_read(struct binlog_reader *reader, const struct event *event, struct lade_error *err);
bool queries_read_xa_prepare(struct binlog_reader *reader, const struct event *event,
                             struct lade_error *err);
void queries_free(struct binlog_reader *reader);
#endif

/*
 * The log of a database's committed changes, in one form for all servers. A driver tells what the
 * log says, and where it says too little. It never guesses: its reader then copies the table anew.
 *
 * A position lies between two transactions. It is a JSON object of strings, which users see. It
 * also identifies the server's history, so that it cannot be taken for a position in another.
 */
#ifndef LADE_CHANGE_LOG_H
#define LADE_CHANGE_LOG_H
#include "targets/target.h"

/* One reader of the log, and what the server keeps for it. */
struct subscription {
    const char *id; /* 16 hexadecimal digits, unlike those of any other reader */
    /* The user's choices, such as "slot_name" or "server_id". Other keys are ignored. */
    struct properties properties;
};

/* Strings that change when a table's definition does, or when its rows may have without events. */
struct table_version {
    const char *name;
    const char *whole;         /* for all that is not about one column */
    struct properties columns; /* one for each, by name */
    /* Optional, by name too. An id never changes, and no other column of any table ever has it. */
    struct properties column_ids;
};

struct table_versions {
    struct table_version *items;
    size_t count;
};

/* How the log carries a table. */
struct log_traits {
    /* NOT NULL columns in which no two rows agree, even within a transaction. May be none. */
    struct names keys;
    bool has_whole_old_rows; /* or else an old row has only its keys, and there are some */
    struct names unsent;     /* columns that the log leaves out */
};

/* A snapshot has all that committed before `from`, and nothing that did after `until`. */
struct log_span {
    const char *from, *until;
};

/* A number is -1 if it is not known. */
struct log_extent {
    const char *end;    /* the newest position */
    int64_t lag_bytes;  /* from a position to there */
    int64_t kept_bytes; /* of the log, which the server has not discarded */
};

struct log_table {
    /* The columns that are read, whose values must become those that this scan would give. */
    struct scan_request scan;
    const struct log_traits *traits;
    bool is_copied; /* from the snapshot, so what that is sure to have of it is passed over */
};

/* It outlives the reader. */
struct log_request {
    const struct subscription *subscription;
    const char *start;
    const struct log_table *tables;
    size_t table_count;
    const struct log_span *snapshot; /* optional; it does not begin before `start` */
};

enum log_event_kind {
    LOG_SILENCE, /* nothing has come for LOG_SILENCE_MILLIS, in a transaction or between two */
    LOG_INSERT,
    LOG_UPDATE,
    LOG_DELETE,
    LOG_TRUNCATE,
    LOG_REDEFINITION, /* DDL has named the table, and may have changed its rows */
    /*
     * The table's rows have changed, and the log does not say how. So it is also for a row that
     * lacks a column which is read, or has it with another type. Further columns do not matter.
     */
    LOG_GAP,
    /* All events so far are committed, and the position has moved. There may have been none. */
    LOG_COMMIT,
};

#define LOG_SILENCE_MILLIS 20

/* A cell that is NULL has no bytes. Nor has one that the log leaves out, which has this length. */
#define ABSENT_CELL SIZE_MAX

/* It lasts until the next call of next(). */
struct log_event {
    enum log_event_kind kind;
    size_t table; /* among those of the request */
    /*
     * A cell for each column that is read, in a form of the driver's own. Two cells have the same
     * bytes exactly if they have the same value. An old row has at least its keys. An update has an
     * old row, at least, if a key has changed or old rows are whole. In its new row only a value
     * that is unchanged, and is not in the old row, may be absent.
     */
    const struct text *old_row, *new_row;
    const char *reason;   /* of a gap or a redefinition, worded like an error's cause */
    int64_t committed_at; /* of a commit, on the source's clock; 0 if it is not known */
    bool ends_snapshot;   /* it is the first commit at or after the snapshot's `until` */
};

/*
 * First member of each kind of reader. One thread at a time uses it, and it shares nothing with its
 * target. A failure that may pass, such as a lost connection, is ERROR_UNAVAILABLE or
 * ERROR_ABORTED.
 */
struct log_reader {
    const struct log_reader_methods *methods;
};

struct log_reader_methods {
    bool (*next)(struct log_reader *reader, struct log_event *out, struct lade_error *err);
    /* That of the latest LOG_COMMIT. */
    const char *(*position)(struct log_reader *reader, struct arena *arena);
    /* Optional: all before the position is durable elsewhere, so the server may discard it. */
    bool (*acknowledge)(struct log_reader *reader, const char *position, struct lade_error *err);
    /* Optional: in place of next(), many times a second, while no more events are wanted. */
    bool (*keep_alive)(struct log_reader *reader, struct lade_error *err);
    /*
     * Makes the values of cells, none of which is absent. `column` is a place in the table's scan.
     * The values may borrow from the cells. Any threads may call it at once, also beside next().
     */
    bool (*decode)(const struct log_reader *reader, size_t table, size_t column,
                   const struct text *cells, size_t count, struct arena *arena, struct column *out,
                   struct lade_error *err);
    void (*close)(struct log_reader *reader);
};

/* A refusal says what to ask an administrator for, with the SQL as the error's excerpt. */
struct log_methods {
    const char *const *property_names; /* of a subscription; it ends with NULL */
    /* Of the database or schema, without its server. */
    const char *(*name)(struct target *target, struct arena *arena);
    /*
     * Changes nothing. Fails unless the server's settings and the user's rights allow these tables
     * to be followed, without harm to those who write to them. Fills in one of `traits` for each.
     * The one exception: it takes a table out of the subscription if that has come to do such harm.
     */
    bool (*check)(struct target *target, const struct subscription *subscription,
                  const struct names *tables, struct arena *arena, struct log_traits *traits,
                  struct names *warnings, struct lade_error *err);
    /* Of all tables that are no views, by name. It is asked several times a second. */
    bool (*list_versions)(struct target *target, const struct subscription *subscription,
                          struct arena *arena, struct table_versions *out, struct lade_error *err);
    /*
     * Both optional, and both may be repeated. The first has the log carry exactly these tables,
     * which may change their versions. Only if `is_new` does it start to keep the log; otherwise a
     * log that is no longer kept is an error. The second removes all that the first has made.
     */
    bool (*subscribe)(struct target *target, const struct subscription *subscription,
                      const struct names *tables, bool is_new, struct lade_error *err);
    bool (*unsubscribe)(struct target *target, const struct subscription *subscription,
                        struct lade_error *err);
    /* For Doris's "latest", "earliest" or JSON. Fails unless the log can be read from there. */
    bool (*find_position)(struct target *target, const struct subscription *subscription,
                          const char *offset, struct arena *arena, const char **out,
                          struct lade_error *err);
    /*
     * The target's begin_snapshot(), at a known place in the log. It fails with ERROR_ABORTED if a
     * table is redefined meanwhile. If `is_exact`, no change to these tables lies within the span.
     */
    bool (*begin_snapshot)(struct target *target, const struct subscription *subscription,
                           const struct names *tables, bool is_exact, const struct cancel *cancel,
                           struct arena *arena, struct log_span *out, struct lade_error *err);
    /* `position` is NULL if there is none yet. */
    bool (*measure)(struct target *target, const struct subscription *subscription,
                    const char *position, struct arena *arena, struct log_extent *out,
                    struct lade_error *err);
    /* This or the first next() fails with ERROR_NOT_FOUND if the log no longer has the start. */
    bool (*open)(struct target *target, const struct log_request *request,
                 const struct cancel *cancel, struct log_reader **out, struct lade_error *err);
};

static inline bool cell_is_absent(struct text cell)
{
    return cell.length == ABSENT_CELL;
}

static inline void log_reader_close(struct log_reader *reader)
{
    if (reader)
        reader->methods->close(reader);
}
#endif

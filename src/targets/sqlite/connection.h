/* A connection to a target's file, with SQLite's failures put as lade's errors. */
#ifndef LADE_SQLITE_CONNECTION_H
#define LADE_SQLITE_CONNECTION_H
#include <sqlite3.h>

#include "targets/sql/dialect.h"
#include "targets/sql/driver.h"

#define OTHER_PROGRAM "another program that has locked the database file"

/* It must not move while it is open. */
struct connection {
    sqlite3 *db;
    bool is_read_only; /* so it neither recovers the file nor checkpoints its log */
    /* What it does when another program has locked the file. */
    enum { WAIT_A_WHILE, WAIT_UNTIL_CANCELLED, WAIT_NOT } patience;
    const struct cancel *cancel; /* stops any statement */
    int64_t waits_since;
    struct transfer *transfers; /* those of the open transaction */
    bool has_watched;           /* for orphans, so it may have temporary tables for that */
};

/* The target and its one transaction. */
struct sqlite_target {
    struct sql_target base;
    struct connection connection;
    const struct cancel *standing; /* heeded between transactions */
    struct txn txn;
    struct write_lock *lock;    /* held during the transaction */
    struct connection snapshot; /* open while there is one, in a transaction that has read */
};

static inline struct connection *connection_of_target(struct target *target)
{
    return &((struct sqlite_target *)target)->connection;
}

static inline struct connection *connection_of(struct txn *txn)
{
    return connection_of_target(txn->target);
}

/* Takes a connection that is zeroed but for its token and `is_read_only`. Close it even on failure.
 */
bool connection_open(struct connection *connection, const char *path, bool create,
                     struct lade_error *err);
void connection_close(struct connection *connection);
const char *connection_path(const struct connection *connection);
/* Sets the error from SQLite's last. Returns false. */
bool connection_fail(struct connection *connection, struct lade_error *err);
bool connection_has_table(struct connection *connection, const char *name, bool *out,
                          struct lade_error *err);

/* If not, the file keeps text as UTF-16, which has another order. */
bool connection_is_utf8(struct connection *connection, bool *out, struct lade_error *err);

/* The texts that ?1, ?2 and so on stand for. They must outlive the statement. */
#define WITH(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* `texts` is WITH(...) or NULL. The caller ends *out with sqlite3_finalize(). */
bool sql_prepare(struct connection *connection, const char *sql, const char *const *texts,
                 sqlite3_stmt **out, struct lade_error *err);
/* Steps a statement once, and tells whether it has a row. */
bool sql_step(struct connection *connection, sqlite3_stmt *statement, bool *found,
              struct lade_error *err);
/* Runs a prepared statement that has no result, and resets it. */
bool sql_apply(struct connection *connection, sqlite3_stmt *statement, struct lade_error *err);
bool sql_run(struct connection *connection, const char *sql, const char *const *texts,
             struct lade_error *err);
/* The first value of the first row. Leaves *out as it is if there is none. */
bool sql_integer(struct connection *connection, const char *sql, const char *const *texts,
                 int64_t *out, struct lade_error *err);
/* Appends the first value of each row. */
bool sql_strings(struct connection *connection, const char *sql, const char *const *texts,
                 struct arena *arena, struct names *out, struct lade_error *err);

/* Of the current row; NULL stays NULL. */
const char *sql_column_string(sqlite3_stmt *statement, int column, struct arena *arena);

/* schema.c. Names go in backticks, since SQLite takes an unknown one in double quotes for a string.
 */
extern const struct sql_dialect sqlite_dialect;

static inline void sql_add_name(struct buffer *sql, const char *name)
{
    buffer_add_quoted(sql, text_of(name), sqlite_dialect.quote);
}

static inline const char *sql_name(struct arena *arena, const char *name)
{
    return sql_quote(&sqlite_dialect, name, arena);
}
#endif

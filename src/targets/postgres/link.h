/*
 * A connection to the server. Every wait on it can be cancelled, and names a session that blocks
 * it. It may lead through a pooler, so nothing outlasts a transaction.
 */
#ifndef LADE_POSTGRES_LINK_H
#define LADE_POSTGRES_LINK_H
#include <libpq-fe.h>

#include "base/buffer.h"
#include "base/cancel.h"

/* The settings that decide how values are printed. `set` is "SET" or "SET LOCAL". */
#define VALUE_STYLES(set)                                                                          \
    " " set " DateStyle = ISO; " set " extra_float_digits = 3; " set " bytea_output = hex;"
#define INTERVAL_STYLE(set) " " set " IntervalStyle = postgres;"
#define INSTANT_STYLE(set) " " set " TimeZone = 'UTC';"

/* It starts zeroed but for the first two, and connects when it is used. */
struct link {
    const char *url;
    const struct cancel *standing; /* heeded between transactions */
    const struct cancel *cancel;   /* of the transaction */
    PGconn *server;
    bool is_replication; /* it also takes the commands of replication, but no parameters */
    bool is_pooled;  /* each transaction may get another session, as other clients have left it */
    int64_t process; /* of the session; 0 until the server has told it */
    int64_t sent_at; /* the latest statement */
    bool in_transaction; /* then a connection that is lost stays lost */
    /* Of the latest error that the server reported. */
    char state[6], constraint[64], column[64];
    bool blames_row;
};

/* The texts that $1, $2 and so on stand for; one may be NULL. */
struct parameters {
    const char *const *items;
    int count;
    bool is_alone; /* a second statement is refused, and rows are dropped as they come */
};

#define NONE ((struct parameters){ 0 })
#define ALONE ((struct parameters){ .is_alone = true })
#define PASS(...)                                                                                  \
    ((struct parameters){ (const char *[]){ __VA_ARGS__ },                                         \
                          .count =                                                                 \
                              sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(const char *) })

/*
 * Without parameters, the SQL may be several statements. *out, if wanted, is the result of the
 * last, for the caller to end with PQclear(). It may be the start of a COPY.
 */
bool link_query(struct link *link, const char *sql, struct parameters parameters, PGresult **out,
                struct lade_error *err);
bool link_run(struct link *link, const char *sql, struct parameters parameters,
              struct lade_error *err);
/* The first value of the first row; NULL if there is none. */
bool link_string(struct link *link, const char *sql, struct parameters parameters,
                 struct arena *arena, const char **out, struct lade_error *err);
/* Of a result; NULL is NULL. */
const char *cell_string(const PGresult *result, int row, int column);
int64_t cell_number(const PGresult *result, int row, int column);
/* Of an INSERT, a DELETE or a COPY. */
uint64_t rows_affected(PGresult *result);

bool link_copy_send(struct link *link, struct text bytes, struct lade_error *err);
/* *rows is how many of them the server counts as stored. */
bool link_copy_end(struct link *link, uint64_t *rows, struct lade_error *err);

/* What a COPY TO gives. If it is neither bytes nor the end, nothing has come for a moment. */
struct copy_message {
    char *bytes; /* for the caller to end with PQfreemem() */
    size_t length;
    bool is_end;
    uint64_t rows; /* at the end: how many the server has sent */
};

bool link_copy_receive(struct link *link, struct copy_message *out, struct lade_error *err);
/* The same, but it takes only what has been read already. */
bool link_copy_take(struct link *link, struct copy_message *out, struct lade_error *err);
/* Reads what the socket has, without a wait. */
bool link_copy_read(struct link *link, struct lade_error *err);
/* Whether the latest error is the fault of a row's values. */
bool link_blames_row(const struct link *link);

enum link_access { LINK_READS, LINK_WRITES };

/* Even one that fails to begin must be ended. */
bool link_begin(struct link *link, enum link_access access, const struct cancel *cancel,
                struct lade_error *err);
/* The same for reading one state. `first` is SQL that runs before that is fixed, or "". */
bool link_begin_snapshot(struct link *link, const char *first, const struct cancel *cancel,
                         struct lade_error *err);
/* Rolls back what is open, and stops what the server is still doing for it. */
void link_end(struct link *link);
void link_close(struct link *link);

/* The text of an array, from an empty buffer. NULL is NULL. */
void array_add(struct buffer *array, const char *element);
const char *array_finish(struct buffer *array, struct arena *arena);
#endif

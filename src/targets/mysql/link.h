/* A connection to the server. Every wait on it can be cancelled. */
#ifndef LADE_MYSQL_LINK_H
#define LADE_MYSQL_LINK_H
#include "base/buffer.h"
#include "base/names.h"
#include "targets/mysql/dial.h"

/* It starts zeroed but for the first two, and connects when it is used. */
struct my_link {
    const char *address;
    const struct cancel *standing; /* heeded between transactions */
    const struct cancel *cancel;   /* of the transaction */
    MYSQL *session;
    struct my_server server; /* once it has connected */
    bool in_transaction;     /* then a connection that is lost stays lost */
    int64_t sent_at;         /* the latest statement */
    int64_t quiet_millis;    /* waited in vain since the server last sent anything */
    /* Of the latest statement: the server's number for its error, or 0. */
    unsigned code;
    bool blames_row;  /* that error is the fault of a row's values */
    bool was_stopped; /* a cancel ended the wait, for this reason */
    struct lade_error stop;
};

/* All that a statement gave. */
struct my_result {
    struct text *cells; /* row after row. A NUL follows each, and NULL has no bytes */
    size_t rows, columns;
    uint64_t affected;
    unsigned warnings; /* notes too */
};

/* Connects, unless it has. */
bool my_connect(struct my_link *link, struct lade_error *err);
/* One statement. */
bool my_run(struct my_link *link, const char *sql, struct lade_error *err);
bool my_query(struct my_link *link, const char *sql, struct arena *arena, struct my_result *out,
              struct lade_error *err);
/* The same for SQL that may hold any bytes. Without an arena, the rows are passed over. */
bool my_query_text(struct my_link *link, struct text sql, struct arena *arena,
                   struct my_result *out, struct lade_error *err);
/* Adds the first value of each row to *out. */
bool my_list(struct my_link *link, const char *sql, struct arena *arena, struct names *out,
             struct lade_error *err);
/* NULL is NULL or 0, and so is a row past the last. */
const char *my_cell(const struct my_result *result, size_t row, size_t column);
int64_t my_cell_number(const struct my_result *result, size_t row, size_t column);

/*
 * For other calls of the library, on link->session. my_enter() readies the link for a statement.
 * my_resume() goes on with one, perhaps on another thread. my_fail() explains the call that has
 * failed, which was on `statement` unless that is NULL. It may close the link, and returns false.
 */
bool my_enter(struct my_link *link, struct lade_error *err);
void my_resume(struct my_link *link);
bool my_fail(struct my_link *link, MYSQL_STMT *statement, struct lade_error *err);
/* Whether the latest statement failed for want of a right. */
bool my_is_denied(const struct my_link *link);
bool my_refuse_without_database(struct lade_error *err);

enum my_access {
    MY_READS,  /* one snapshot, and nothing can be changed, from now on */
    MY_WRITES, /* each statement sees what others have committed */
};

/* A lock is waited for as long as the token's patience. Even one that fails must be ended. */
bool my_begin(struct my_link *link, enum my_access access, const struct cancel *cancel,
              struct lade_error *err);
/* Rolls back what is open. */
void my_end(struct my_link *link);
void my_close(struct my_link *link);
/* Closes it in the middle of a statement, and stops what the server is still doing for that. */
void my_abandon(struct my_link *link);

/* SQL for a name, and for a string of UTF-8. A NULL string is NULL. */
const char *my_name(struct arena *arena, const char *name);
const char *my_string(struct arena *arena, const char *string);
/* Any bytes between quotes. Those that are not UTF-8 need "_binary" before them. */
void my_add_string(struct buffer *sql, struct text text);
#endif

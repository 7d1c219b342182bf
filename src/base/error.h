/*
 * What went wrong, where, and what to do about it. The caller owns the error, each layer adds what
 * it knows, and only the outermost prints. A cause is lower case with no full stop; a hint is a
 * sentence. Every function here returns false, so that `return error_set(...)` fails the caller.
 */
#ifndef LADE_ERROR_H
#define LADE_ERROR_H
#include <stdbool.h>

enum lade_code {
    ERROR_SYNTAX = 1,
    ERROR_REFUSED,     /* the statement is well formed but wrong */
    ERROR_UNSUPPORTED, /* it is right, but lade or the target cannot run it */
    ERROR_NOT_FOUND,
    ERROR_EXISTS,
    ERROR_LABEL_USED,
    ERROR_DATA,    /* the input is damaged */
    ERROR_QUALITY, /* too many rows were filtered */
    ERROR_LIMIT,
    ERROR_IO,
    ERROR_CANCELLED,
    ERROR_TIMEOUT,
    ERROR_UNAVAILABLE, /* a server or a lock failed in a way that may pass */
    ERROR_ABORTED,     /* the target dropped the transaction, and may well take the next */
    ERROR_DENIED,      /* the user lacks a right, or could not log in */
};

struct lade_error {
    enum lade_code code;
    char cause[768], place[768], hint[512];
    char
        excerpt[2048]; /* lines of SQL: that of a syntax error with a caret below, or some to run */
};

/* A spot in a script. Lines and characters count from 1; `file` is NULL where there is none. */
struct location {
    const char *file;
    unsigned line, column;
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* These start the error afresh. error_errno() appends the text of errno to the cause. */
PRINTF_LIKE(3) bool error_set(struct lade_error *err, enum lade_code code, const char *format, ...);
PRINTF_LIKE(2) bool error_errno(struct lade_error *err, const char *format, ...);
/* An ERROR_REFUSED whose place is FILE:LINE:COLUMN. */
PRINTF_LIKE(3) bool error_at(struct lade_error *err, struct location at, const char *format, ...);

PRINTF_LIKE(2) bool error_hint(struct lade_error *err, const char *format, ...);
/* Places are listed from the innermost outward. */
PRINTF_LIKE(2) bool error_add_place(struct lade_error *err, const char *format, ...);
/* Whether the same work may succeed later, with nothing changed. */
bool error_is_transient(const struct lade_error *err);
/* Adds FILE:LINE:COLUMN, unless the error has a place in that script already. */
bool error_locate(struct lade_error *err, struct location at);
#endif

/*
 * A virtual table over rows in memory. One INSERT ... SELECT from it takes half the time of binding
 * and stepping an INSERT for each row.
 */
#ifndef LADE_SQLITE_FEED_H
#define LADE_SQLITE_FEED_H
#include "targets/sqlite/cell.h"
#include "targets/sqlite/connection.h"

/* It must not move while it is open. Set `rows` and `row_count` before each statement. */
struct feed {
    char name[40];
    size_t width;
    const struct cell *rows; /* one after another */
    size_t row_count;
};

bool feed_open(struct feed *feed, struct connection *connection, size_t width,
               struct lade_error *err);
/* After its statements have been finalized. Accepts a zeroed feed. */
void feed_close(struct feed *feed, struct connection *connection);
#endif

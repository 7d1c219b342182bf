/*
 * A virtual table over rows in memory. One INSERT ... SELECT from it takes half the time of binding
 * and stepping an INSERT for each row.
 */
#ifndef LADE_SQLITE_ROW_TABLE_H
#define LADE_SQLITE_ROW_TABLE_H
#include "targets/sqlite/cell.h"
#include "targets/sqlite/connection.h"

/* It must not move while it is open. Set `rows` and `row_count` before each statement. */
struct row_table {
    char name[40];
    size_t width;
    const struct cell *rows; /* one after another */
    size_t row_count;
};

bool row_table_open(struct row_table *source, struct connection *connection, size_t width,
                    struct lade_error *err);
/* After its statements have been finalized. Accepts a zeroed one. */
void row_table_close(struct row_table *source, struct connection *connection);
#endif

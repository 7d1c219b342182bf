/*
 * While a foreign key is broken, SQLite looks for the children of each new parent row. Without an
 * index that reads their whole table each time, so lade makes one, and drops it after the rows.
 */
#ifndef LADE_SQLITE_CHILD_INDEXES_H
#define LADE_SQLITE_CHILD_INDEXES_H
#include "targets/sqlite/connection.h"

/* Making an index costs about as much as this many readings of its table. */
#define ROWS_WITHOUT_INDEX 32

/* It starts zeroed. */
struct child_indexes {
    struct names missing; /* for each, a table and its columns, as CREATE INDEX has them */
    size_t slow_rows;
    bool are_made;
};

bool child_indexes_find(struct child_indexes *self, struct connection *connection,
                        const char *parent, struct arena *arena, struct lade_error *err);
/* If so, write at most ROWS_WITHOUT_INDEX rows between calls of child_indexes_consider(). */
bool child_indexes_are_pending(const struct child_indexes *self);
bool child_indexes_consider(struct child_indexes *self, struct connection *connection,
                            size_t rows_written, struct lade_error *err);
bool child_indexes_drop(const struct child_indexes *self, struct connection *connection,
                        struct lade_error *err);
#endif

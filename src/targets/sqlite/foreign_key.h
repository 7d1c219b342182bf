/* The foreign keys that a file declares. */
#ifndef LADE_SQLITE_FOREIGN_KEY_H
#define LADE_SQLITE_FOREIGN_KEY_H
#include "targets/sqlite/connection.h"

struct foreign_key {
    const char *child, *parent;
    struct names from, to;
};

/* For each key from or to table ?1: the child, the parent, its number, and if it is deferred. */
extern const char foreign_keys_sql[];

/* The row starts with the child, the parent and the key's number. */
bool foreign_key_describe(struct connection *connection, sqlite3_stmt *row, struct arena *arena,
                          struct foreign_key *out, struct lade_error *err);
/*
 * A query for the keys without a parent in `rows`: the child, or a table with its referring
 * columns. NULL if the key is ill defined.
 */
const char *foreign_key_dangling_sql(const struct foreign_key *key, const char *rows,
                                     struct arena *arena);
#endif

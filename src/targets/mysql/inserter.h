/* Inserts any number of lade's own rows, by statements of a size that the server takes. */
#ifndef LADE_MYSQL_INSERTER_H
#define LADE_MYSQL_INSERTER_H
#include "targets/mysql/link.h"

/* It starts zeroed but for the first two. */
struct my_inserter {
    struct my_link *link;
    const char *head; /* the statement, up to and with VALUES */
    struct buffer sql;
};

/* How long a statement with many rows should be. */
size_t my_statement_bytes(const struct my_link *link);
/* `values` are those of one row, with commas between them. */
bool my_inserter_add(struct my_inserter *inserter, struct text values, struct lade_error *err);
/* Sends the rest unless `ok` is false, and frees what it holds in any case. */
bool my_inserter_finish(struct my_inserter *inserter, bool ok, struct lade_error *err);
#endif

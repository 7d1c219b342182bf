/* Describes, creates and drops the plain indexes of a table. */
#ifndef LADE_SQLITE_INDEXES_H
#define LADE_SQLITE_INDEXES_H
#include "targets/sqlite/connection.h"

/* For a row `list` of pragma_index_list. */
#define HAS_EXPRESSION "EXISTS (SELECT 1 FROM pragma_index_info(list.name) WHERE cid < 0)"

bool sqlite_describe_indexes(struct connection *connection, struct table_def *table,
                             struct arena *arena, struct lade_error *err);
bool sqlite_create_indexes(struct connection *connection, const char *table,
                           const struct plain_indexes *indexes, struct lade_error *err);
bool sqlite_drop_indexes(struct connection *connection, const struct plain_indexes *indexes,
                         struct lade_error *err);
#endif

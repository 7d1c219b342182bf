/* Tables that lade did not create, described by looking at them. */
#ifndef LADE_SQLITE_FOREIGN_H
#define LADE_SQLITE_FOREIGN_H
#include "targets/sqlite/cell.h"
#include "targets/sqlite/connection.h"

/* The table exists, and `name` lives in the arena. */
bool foreign_describe(struct connection *connection, const char *name, struct arena *arena,
                      struct table_def **out, struct lade_error *err);
/* Of a column that is declared so. */
const struct type *foreign_type(const char *declared, struct arena *arena);
/* How a column that lade is to create or alter holds its values. */
enum storage storage_of_column(const struct column_def *column);
/* Fails if the column is no longer as described. */
bool foreign_storage(struct connection *connection, const struct table_def *table,
                     const struct column_def *column, enum storage *out, struct lade_error *err);
/*
 * SQLite finds a key by its stored form, and a time, say, has many. Fails if the least and greatest
 * values of the key column show that another program writes it differently.
 */
bool foreign_check_key_form(struct connection *connection, const struct table_def *table,
                            const struct column_def *column, enum storage storage,
                            struct lade_error *err);
#endif

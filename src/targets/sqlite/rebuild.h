/*
 * What SQLite's ALTER TABLE cannot do takes a copy of the table. The copy has the same rowids,
 * indexes and triggers, and no trigger or foreign key notices it.
 */
#ifndef LADE_SQLITE_REBUILD_H
#define LADE_SQLITE_REBUILD_H
#include "targets/sqlite/table_text.h"

/* `values` has for each column of `text` the SQL of its value in the old table, or NULL for itself.
 */
bool table_rebuild(struct connection *connection, const char *table, const struct table_text *text,
                   const char *const *values, struct arena *arena, struct lade_error *err);
#endif

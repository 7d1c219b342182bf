/*
 * The CREATE TABLE that lade keeps for a table. An ALTER TABLE commits by itself, so the definition
 * that it leads to is stored beforehand as pending, with the shape that the table has. A pending
 * definition holds from the moment that the table differs from that.
 */
#ifndef LADE_MYSQL_DEFINITIONS_H
#define LADE_MYSQL_DEFINITIONS_H
#include "targets/mysql/database.h"

/* *out is NULL for a table that lade did not create. */
bool my_find_definition(struct my_database *database, const char *table, struct arena *arena,
                        const char **out, struct lade_error *err);
/* NULL forgets it. */
bool my_store_definition(struct my_database *database, const char *table, const char *definition,
                         struct arena *arena, struct lade_error *err);
/* SQL for the name under which lade_tombstones has the deleted keys of a pending definition. */
const char *my_pending_tombstones(const char *table, struct arena *arena);
/* If `has_new_keys`, those are to replace the table's own. */
bool my_store_pending(struct my_database *database, const char *table, const char *definition,
                      bool has_new_keys, struct arena *arena, struct lade_error *err);
/* Makes the pending definition the table's own. */
bool my_adopt_pending(struct my_database *database, const char *table, struct arena *arena,
                      struct lade_error *err);
/* Does so if there is one that holds, and else forgets it. The ALTER TABLE must have ended. */
bool my_settle_pending(struct my_database *database, const char *table, struct lade_error *err);
#endif

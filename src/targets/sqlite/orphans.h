/*
 * SQLite keeps one count of deferred violations, and takes one off when a row that had no parent
 * before the transaction is mended or deleted. That hides a new orphan. So temporary triggers note
 * the references that may have lost their parent, and only those are tested at the end.
 */
#ifndef LADE_SQLITE_ORPHANS_H
#define LADE_SQLITE_ORPHANS_H
#include "targets/sqlite/foreign_key.h"

/* These go around changes to a table. After a failure, the rollback takes the triggers away. */
bool orphans_watch(struct connection *connection, const char *table, struct arena *arena,
                   struct names *triggers, struct lade_error *err);
bool orphans_unwatch(struct connection *connection, const struct names *triggers,
                     struct lade_error *err);
/* If there is a new orphan, sets its foreign key and a query for its values. If not, *sql is NULL.
 */
bool orphans_find(struct connection *connection, struct arena *arena, struct foreign_key *key,
                  const char **sql, struct lade_error *err);
bool orphans_forget(struct connection *connection, struct lade_error *err);
#endif

/* Foreign keys that SQLite tests at the commit: the deferred ones, and those that lade defers. */
#ifndef LADE_SQLITE_DEFERRED_H
#define LADE_SQLITE_DEFERRED_H
#include "targets/deferred.h"
#include "targets/sqlite/connection.h"

extern const struct deferred_methods sqlite_deferred_methods;

bool foreign_keys_defer_all(struct txn *txn, struct lade_error *err);
bool foreign_keys_are_broken(const struct connection *connection);
/*
 * What is one statement to the user is many to SQLite, so a table that refers to itself is changed
 * between these two. SQLite can only defer all keys at once. They stay so while any is broken.
 */
bool foreign_keys_defer_for(struct connection *connection, const char *table, bool *must_resume,
                            struct lade_error *err);
bool foreign_keys_resume(struct connection *connection, struct lade_error *err);
#endif

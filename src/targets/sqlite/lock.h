/*
 * The lock under which lade's processes and threads write to a database and checkpoint it. SQLite
 * has one lock for each, and before 3.51.3 a checkpoint could race with a writer.
 */
#ifndef LADE_SQLITE_LOCK_H
#define LADE_SQLITE_LOCK_H
#include "base/cancel.h"

struct write_lock;

/* Waits its turn. */
bool write_lock_take(const char *database, const struct cancel *cancel, struct write_lock **out,
                     struct lade_error *err);
void write_lock_release(struct write_lock *lock);
#endif

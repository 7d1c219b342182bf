/*
 * A load writes its rows twice, to the log and then to the database, and waits for the disk after
 * each. Those waits are short if the disk was told to start while SQLite was still writing.
 */
#ifndef LADE_SQLITE_WRITEBACK_H
#define LADE_SQLITE_WRITEBACK_H
#include <stdbool.h>

/* Once, before any use of SQLite. */
void writeback_install(void);
/* For what SQLite writes on this thread. Temporary files had better stay in memory. */
void writeback_hasten(bool on);
#endif

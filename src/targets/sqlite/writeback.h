/*
 * A load writes its rows twice, to the WAL and then to the database, and waits for the disk after
 * each. Those waits are short if the disk was told to start while SQLite was still writing. This
 * shim VFS passes every call on to SQLite's own VFS, and adds only such hints to the kernel.
 */
#ifndef LADE_SQLITE_WRITEBACK_H
#define LADE_SQLITE_WRITEBACK_H

/* Makes it the default VFS. Call it once, before any use of SQLite. */
void writeback_install(void);
#endif

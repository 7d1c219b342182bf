/*
 * A load writes its rows twice, to the log and then to the database, and waits for the disk after
 * each. Those waits are short if the disk was told to start while SQLite was still writing.
 */
#ifndef LADE_SQLITE_WRITEBACK_H
#define LADE_SQLITE_WRITEBACK_H

enum writeback_stage {
    WRITEBACK_OFF, /* temporary files had better stay in memory */
    WRITEBACK_TRANSACTION,
    WRITEBACK_CHECKPOINT, /* what is read of the log also leaves the cache, for its copy to use */
};

/* Once, before any use of SQLite. */
void writeback_install(void);
/* For what SQLite does on this thread. */
void writeback_enter(enum writeback_stage stage);
#endif

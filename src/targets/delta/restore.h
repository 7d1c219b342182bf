/*
 * Another program's RESTORE takes a table's files back, but not its `txn` actions. So lade sets its
 * labels, ledger and positions back to the same version as it reads the log, and its next commit
 * writes them down.
 */
#ifndef LADE_DELTA_RESTORE_H
#define LADE_DELTA_RESTORE_H
#include "targets/delta/log.h"

/* Looks for a RESTORE among the entries that the checkpoint of that version has spared reading. */
bool restore_look_back(struct store *store, struct snapshot *snapshot, int64_t checkpoint,
                       struct lade_error *err);
/* Sets the records back, if there has been a RESTORE since lade last wrote any. */
bool restore_follow(struct store *store, struct snapshot *snapshot, struct lade_error *err);
/* For a RESTORE that could not be followed, until lade next writes records; otherwise NULL. */
const char *restore_warning(const struct snapshot *snapshot, struct arena *arena);
#endif

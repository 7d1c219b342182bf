/* A snapshot as one Parquet file, which spares readers the log before it. */
#ifndef LADE_DELTA_CHECKPOINT_H
#define LADE_DELTA_CHECKPOINT_H
#include "targets/delta/log.h"

/* Applies the actions of one part, as those of the snapshot's version. */
bool checkpoint_read(struct store *store, const struct file_entry *part, struct snapshot *snapshot,
                     struct lade_error *err);
/* Leaves out the removals from before `kept_since`, in milliseconds. */
bool checkpoint_write(struct store *store, const struct snapshot *snapshot, int64_t kept_since,
                      struct lade_error *err);
#endif

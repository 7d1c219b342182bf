/* A table's _delta_log. */
#ifndef LADE_DELTA_LOG_H
#define LADE_DELTA_LOG_H
#include "targets/delta/snapshot.h"
#include "targets/delta/store.h"

/* Brings the snapshot up to the table's latest version. After a failure it is empty. */
bool log_refresh(struct store *store, struct snapshot *snapshot, struct lade_error *err);
/* Fills an empty snapshot with the table as it was. Fails with ERROR_DATA if the log no longer
 * tells. */
bool log_read_version(struct store *store, int64_t version, struct snapshot *snapshot,
                      struct lade_error *err);
/* Fills an empty snapshot with the actions of one entry. Its version stays -1 if that is gone. */
bool log_read_entry(struct store *store, int64_t version, struct snapshot *snapshot,
                    struct lade_error *err);
/* Of a file in the log, such as that with the suffix ".json". */
const char *log_path(const struct snapshot *snapshot, int64_t version, const char *suffix,
                     struct arena *arena);
const char *log_pointer_path(const struct snapshot *snapshot, struct arena *arena);
#endif

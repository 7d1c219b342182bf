/* How far a reader has come in the log, and where that is in relation to a snapshot. */
#ifndef LADE_BINLOG_PROGRESS_H
#define LADE_BINLOG_PROGRESS_H
#include "targets/change_log.h"
#include "targets/mysql/binlog/event.h"
#include "targets/mysql/binlog/position.h"

/* It starts zeroed, but for `committed`. */
struct progress {
    struct binlog_position committed;
    struct binlog_coordinates read; /* after the latest event */
    uint64_t heard_offset;          /* in that file, according to a heartbeat */
    bool knows_gtids;               /* those of `committed` are all that came before */

    bool has_snapshot, awaits_snapshot_end;
    struct binlog_position from, until;
    struct gtids awaited; /* of MariaDB: those of `from` that have not committed yet */
};

/* Fails with ERROR_ABORTED if the snapshot cannot be placed after the committed position. */
bool progress_set_snapshot(struct progress *progress, const struct log_span *snapshot,
                           struct lade_error *err);
void progress_free(struct progress *progress);

/* For each event that the server sends. */
bool progress_pass(struct progress *progress, const struct event *event, struct lade_error *err);
/* Both of a transaction whose first event was the latest. */
bool progress_has_committed(const struct progress *progress, const struct gtid_event *gtid);
bool progress_is_in_snapshot(const struct progress *progress, const struct gtid_event *gtid);
/* Whether a commit would now be the first at or after the end of the snapshot. */
bool progress_ends_snapshot(const struct progress *progress);
/* `gtid` is NULL between transactions. False if no reader could start here. */
bool progress_commit(struct progress *progress, const struct gtid_event *gtid, uint32_t seconds);
#endif

#include "targets/mysql/binlog/progress.h"

static bool is_same_gtid(const struct domain_gtid *a, const struct domain_gtid *b)
{
    return a && a->server_id == b->server_id && a->sequence == b->sequence;
}

bool progress_set_snapshot(struct progress *self, const struct log_span *snapshot,
                           struct lade_error *err)
{
    const struct binlog_position *start = &self->committed;
    const struct gtids *from = &self->from.gtids;

    if (!binlog_position_parse(snapshot->from, &self->from, err) ||
        !binlog_position_parse(snapshot->until, &self->until, err))
        return false;
    if (!is_same_server(&self->from.server, &start->server))
        return error_set(err, ERROR_ABORTED, "the snapshot and the log are of different servers");
    /* The server sends a transaction as soon as it is logged, and only then commits it. */
    if (start->has_gtids && self->from.has_gtids && !gtids_cover(from, &start->gtids))
        return error_set(err, ERROR_ABORTED, "the snapshot lacks a transaction that was applied");
    for (size_t i = 0; i < from->domains.count; i++) {
        const struct domain_gtid *last = &from->domains.items[i];

        if (!is_same_gtid(gtids_find_domain(&start->gtids, last->domain), last))
            gtids_set_domain(&self->awaited, last);
    }
    self->has_snapshot = self->awaits_snapshot_end = true;
    return true;
}

void progress_free(struct progress *self)
{
    gtids_free(&self->committed.gtids);
    gtids_free(&self->from.gtids);
    gtids_free(&self->until.gtids);
    gtids_free(&self->awaited);
}

static bool rotate(struct progress *self, const struct event *event, struct lade_error *err)
{
    const struct binlog_coordinates before = self->read;
    struct rotate_event next;

    if (!event_parse_rotate(event, &next) || !binlog_set_file(&self->read, next.file))
        return error_set(err, ERROR_DATA, "the binary log names no next file");
    /* Only a file that has been read from has a date. */
    if (before.file_created && (strcmp(self->read.file, before.file) == 0 ||
                                binlog_compare_files(self->read.file, before.file) < 0))
        return error_set(err, ERROR_NOT_FOUND, "the server's binary log has been reset");
    self->read.offset = next.offset;
    self->heard_offset = 0;
    return true;
}

bool progress_pass(struct progress *self, const struct event *event, struct lade_error *err)
{
    struct binlog_coordinates *read = &self->read;

    if (event->type == EVENT_ROTATE)
        return rotate(self, event, err);
    /* That may be inside a transaction which the server passes over, so it is no position. */
    if (event->type == EVENT_HEARTBEAT) {
        self->heard_offset = event->end;
        return true;
    }
    if (event->type == EVENT_FORMAT_DESCRIPTION) {
        read->file_created = event->seconds;
        if (read->offset > FIRST_EVENT_OFFSET)
            return true;
    }
    /* The header has only 32 bits of the offset. */
    if (event->end)
        read->offset += (uint32_t)(event->end - (uint32_t)read->offset);
    if (event->type != EVENT_PREVIOUS_GTIDS)
        return true;
    self->knows_gtids = true;
    return gtids_decode(&self->committed.gtids, event->body) ||
           error_set(err, ERROR_DATA, "the binary log has a damaged list of GTIDs");
}

bool progress_has_committed(const struct progress *self, const struct gtid_event *gtid)
{
    return gtid->kind == GTID_OF_MYSQL && gtids_have_range(&self->committed.gtids, &gtid->range);
}

bool progress_is_in_snapshot(const struct progress *self, const struct gtid_event *gtid)
{
    const struct binlog_position *from = &self->from;

    if (!self->has_snapshot)
        return false;
    if (binlog_compare_files(self->read.file, from->at.file) < 0)
        return true;
    if (gtid->kind == GTID_OF_MARIADB)
        return gtids_find_domain(&self->awaited, gtid->in_domain.domain) &&
               !binlog_is_before(&from->at, &self->read);
    if (gtid->kind == GTID_OF_MYSQL && from->has_gtids)
        return gtids_have_range(&from->gtids, &gtid->range);
    return strcmp(self->read.file, from->at.file) == 0 && self->read.offset <= from->at.offset;
}

/* A snapshot of MySQL may have a transaction a moment before the server's GTIDs do. */
bool progress_ends_snapshot(const struct progress *self)
{
    if (!self->awaits_snapshot_end || !self->read.file_created)
        return false;
    if (self->from.gtids.domains.count && gtids_are_empty(&self->awaited))
        return true;
    struct binlog_coordinates reached = self->read;

    reached.offset = MAX(reached.offset, self->heard_offset);
    return !binlog_is_before(&reached, &self->until.at);
}

static void add_gtid(struct progress *self, const struct gtid_event *gtid)
{
    struct binlog_position *position = &self->committed;

    self->knows_gtids |= position->has_gtids;
    position->has_gtids = self->knows_gtids && gtid->kind != GTID_ANONYMOUS;
    if (gtid->kind == GTID_OF_MYSQL)
        gtids_add_range(&position->gtids, &gtid->range);
    if (gtid->kind != GTID_OF_MARIADB)
        return;
    struct domain_gtid *awaited = gtids_find_domain(&self->awaited, gtid->in_domain.domain);

    gtids_set_domain(&position->gtids, &gtid->in_domain);
    if (is_same_gtid(awaited, &gtid->in_domain))
        *awaited = self->awaited.domains.items[--self->awaited.domains.count];
}

bool progress_commit(struct progress *self, const struct gtid_event *gtid, uint32_t seconds)
{
    struct binlog_position *position = &self->committed;

    if (gtid) {
        add_gtid(self, gtid);
        position->seconds = seconds;
    }
    /* A file that has grown so large is about to end. */
    if (!position->has_gtids && self->read.offset > UINT32_MAX)
        return false;
    /* MariaDB searches for GTIDs from the start of a file. */
    if (strcmp(self->read.file, position->at.file) != 0 || self->read.offset >= position->at.offset)
        position->at = self->read;
    return true;
}

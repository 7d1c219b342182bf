/* Takes a snapshot at a known place in the log, and locks tables only if nothing else will do. */
#include <mysqld_error.h>
#include <stdio.h>

#include "base/clock.h"
#include "targets/mysql/binlog/log.h"
#include "targets/mysql/binlog/server.h"
#include "targets/mysql/binlog/start.h"
#include "targets/mysql/database.h"

#define PAUSE_MICROS (20 * MICROS_PER_MILLI)
/* Those who queued behind a lock that was not granted get this long to catch up. */
#define PAUSE_AFTER_LOCK_MICROS MICROS_PER_SECOND
#define PATIENCE_MICROS (4 * MICROS_PER_SECOND)

struct attempt {
    struct my_database *database;
    const struct names *tables;
    const struct cancel *cancel;
    struct arena *arena;
    bool wants_exact;
    struct binlog_position from, until;
    struct my_link locker;
    enum { LOCK_TABLES, LOCK_SERVER, LOCK_DENIED } lock;
};

/* Ends an earlier attempt. The looks at the log go to the very server that takes the snapshot. */
static struct my_link *renew_link(struct attempt *self)
{
    struct my_link *link = &self->database->snapshot.link;

    my_end_snapshot(&self->database->base.base);
    *link = (struct my_link){ self->database->link.address, .standing = self->cancel };
    return link;
}

static bool read_snapshot_place(struct attempt *self, struct binlog_coordinates *out,
                                struct lade_error *err)
{
    static const char sql[] = "SHOW SESSION STATUS WHERE variable_name IN"
                              " ('Binlog_snapshot_file', 'Binlog_snapshot_position')";
    struct my_result rows;

    if (!my_query(&self->database->snapshot.link, sql, self->arena, &rows, err))
        return false;
    for (size_t row = 0; row < rows.rows; row++) {
        if (text_is(text_of(my_cell(&rows, row, 0)), "Binlog_snapshot_file"))
            binlog_set_file(out, text_of(my_cell(&rows, row, 1)));
        else
            out->offset = (uint64_t)my_cell_number(&rows, row, 1);
    }
    return true;
}

/* The server tells the snapshot's coordinates. Its GTIDs follow from some that were read before. */
static bool start_in_mariadb(struct attempt *self, struct lade_error *err)
{
    const int64_t deadline = clock_steady() + PATIENCE_MICROS;
    struct my_link *link = renew_link(self);
    struct binlog_coordinates place = { 0 };

    if (!binlog_read_end(link, &self->from, err) || !binlog_read_end(link, &self->until, err))
        return false;
    for (;;) {
        if (!my_start_snapshot(self->database, self->cancel, err) ||
            !read_snapshot_place(self, &place, err))
            return false;
        if (!binlog_is_before(&place, &self->until.at))
            return binlog_advance(link->address, self->cancel, &self->from, &place, err);
        my_end(link);
        if (clock_steady() > deadline)
            return error_set(err, ERROR_UNAVAILABLE,
                             "a transaction that the source has logged does not commit");
        if (!cancel_sleep(self->cancel, PAUSE_MICROS, err))
            return false;
    }
}

/* *will_do tells whether the span is good enough even if the tables were not locked. */
static bool start_between_looks(struct attempt *self, bool *will_do, struct lade_error *err)
{
    struct my_link *link = renew_link(self);
    bool is_at_end;

    if (!binlog_read_committed(link, &self->from, &is_at_end, err))
        return false;
    if (!my_start_snapshot(self->database, self->cancel, err))
        return false;
    if (!binlog_read_end(link, &self->until, err))
        return false;
    if (self->wants_exact)
        *will_do = is_at_end && !binlog_is_before(&self->from.at, &self->until.at);
    else
        *will_do = is_at_end || self->from.has_gtids;
    return true;
}

static const char *lock_statement(const struct attempt *self)
{
    struct names locks = { 0 };

    if (self->lock == LOCK_SERVER)
        return "FLUSH TABLES WITH READ LOCK";
    for (size_t i = 0; i < self->tables->count; i++) {
        const char *name = my_name(self->arena, self->tables->items[i]);
        const char *lock = arena_printf(self->arena, "%s READ", name);

        *LIST_PUSH(self->arena, &locks) = lock;
    }
    return arena_printf(self->arena, "LOCK TABLES %s", sql_join(&locks, ", ", self->arena));
}

/* Writers may queue behind a lock that is waited for, so the wait is short. */
static bool try_lock(struct attempt *self, bool *is_locked, struct lade_error *err)
{
    struct my_link *link = &self->locker;

    *is_locked = false;
    for (; self->lock != LOCK_DENIED; self->lock++) {
        if (!my_run(link, "SET lock_wait_timeout = 1", err))
            return false;
        *is_locked = my_run(link, lock_statement(self), err);
        if (*is_locked)
            return true;
        if (link->code == ER_LOCK_WAIT_TIMEOUT || link->code == ER_LOCK_DEADLOCK)
            return cancel_sleep(self->cancel, PAUSE_AFTER_LOCK_MICROS, err);
        if (!my_is_denied(link) && link->code != ER_ACCESS_DENIED_ERROR)
            return false;
    }
    return cancel_sleep(self->cancel, PAUSE_MICROS, err);
}

static bool give_up(struct attempt *self, struct lade_error *err)
{
    const char *account;

    if (self->lock != LOCK_DENIED)
        return error_set(err, ERROR_UNAVAILABLE,
                         "open transactions have kept the tables from being locked for a snapshot");
    if (!binlog_name_account(&self->locker, self->arena, &account, err))
        return false;
    error_set(err, ERROR_DENIED,
              "the server is never idle, and the user may not lock the tables for the moment that "
              "it takes to place a snapshot in the log");
    snprintf(err->excerpt, sizeof err->excerpt, "GRANT LOCK TABLES ON %s.* TO %s;",
             my_name(self->arena, self->database->name), account);
    return error_hint(err, "Ask an administrator to run this.");
}

static bool start_in_mysql(struct attempt *self, struct lade_error *err)
{
    const int64_t deadline = clock_steady() + PATIENCE_MICROS;

    for (bool is_locked = false, will_do;;) {
        if (!start_between_looks(self, &will_do, err))
            return false;
        /* This fails if the session was lost, and the lock with it. */
        if (is_locked) {
            self->locker.cancel = self->cancel;
            self->locker.in_transaction = true;
            return my_run(&self->locker, "UNLOCK TABLES", err);
        }
        if (will_do)
            return true;
        if (clock_steady() > deadline)
            return give_up(self, err);
        if (!try_lock(self, &is_locked, err))
            return false;
    }
}

bool binlog_begin_snapshot(struct target *target, const struct subscription *subscription,
                           const struct names *tables, bool is_exact, const struct cancel *cancel,
                           struct arena *arena, struct log_span *out, struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;
    const char *address = database->link.address;
    const bool is_mariadb = database->link.server.is_mariadb;
    struct attempt self = { database, tables,   cancel,
                            arena,    is_exact, .locker = { address, .standing = cancel } };
    bool ok = is_mariadb ? start_in_mariadb(&self, err) : start_in_mysql(&self, err);

    (void)subscription;
    /* Only now, since a reader would queue behind DDL that waits for the lock. */
    my_close(&self.locker);
    ok = ok && my_hold_in_snapshot(database, tables, err);
    ok = ok && binlog_date_file(address, cancel, &self.from.at, err);
    if (ok) {
        out->from = binlog_position_print(&self.from, arena);
        out->until = is_mariadb ? out->from : binlog_position_print(&self.until, arena);
    } else {
        my_end_snapshot(target);
    }
    gtids_free(&self.from.gtids);
    gtids_free(&self.until.gtids);
    return ok;
}

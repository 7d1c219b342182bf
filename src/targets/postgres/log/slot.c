#include "targets/postgres/log/slot.h"

#include <stdio.h>

#include "base/clock.h"

#define RELEASE_MICROS (2 * MICROS_PER_SECOND)
#define LOOK_MICROS (10 * MICROS_PER_MILLI)
#define FIRST_VERSION_WITH_FAILOVER 170000

bool slot_find(struct link *link, const char *name, struct slot *out, struct lade_error *err)
{
    /* Only newer servers have the column invalidation_reason. */
    static const char sql[] =
        "SELECT database = current_database() AND plugin = 'pgoutput' AND NOT two_phase,"
        " wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL,"
        " restart_lsn, confirmed_flush_lsn, active_pid,"
        " concat('PostgreSQL session ', active_pid, (SELECT ' (' || concat_ws(', ', 'user ' || "
        "usename,"
        " nullif(application_name, ''), 'from ' || host(client_addr)) || ')'"
        " FROM pg_stat_activity WHERE pid = active_pid))"
        " FROM pg_replication_slots s WHERE slot_name = $1";
    PGresult *row;

    if (!link_query(link, sql, PASS(name), &row, err))
        return false;
    *out = (struct slot){ .exists = PQntuples(row) > 0,
                          .is_suitable = cell_number(row, 0, 0),
                          .is_lost = cell_number(row, 0, 1),
                          .restart_lsn = cell_lsn(row, 0, 2),
                          .confirmed_lsn = cell_lsn(row, 0, 3),
                          .process = cell_number(row, 0, 4) };
    if (out->process)
        snprintf(out->holder, sizeof out->holder, "%s", cell_string(row, 0, 5));
    PQclear(row);
    return true;
}

static bool find_kept(struct link *link, const char *name, struct slot *out, struct lade_error *err)
{
    if (!slot_find(link, name, out, err))
        return false;
    if (!out->is_suitable)
        return error_set(
            err, ERROR_NOT_FOUND,
            "the replication slot \"%s\" is gone, and with it the changes that it kept", name);
    if (out->is_lost)
        return error_set(err, ERROR_NOT_FOUND,
                         "the server has invalidated the replication slot \"%s\", and discarded "
                         "the changes that it kept",
                         name);
    return true;
}

bool slot_check_kept(struct link *link, const char *name, struct lade_error *err)
{
    struct slot slot;

    return find_kept(link, name, &slot, err);
}

/* Asked for an earlier start, the server would begin at the slot's own position without a word. */
bool slot_check_start(struct link *link, const char *name, uint64_t lsn, struct lade_error *err)
{
    struct slot slot;

    if (!find_kept(link, name, &slot, err))
        return false;
    if (slot.confirmed_lsn <= lsn)
        return true;
    return error_set(err, ERROR_NOT_FOUND,
                     "the replication slot \"%s\" is at " LSN_FORMAT
                     ", and no longer has the changes since " LSN_FORMAT,
                     name, LSN_ARG(slot.confirmed_lsn), LSN_ARG(lsn));
}

bool slot_await_free(struct link *link, const char *name, const struct cancel *cancel,
                     struct lade_error *err)
{
    const int64_t deadline = clock_steady() + RELEASE_MICROS;
    struct slot slot;

    do {
        if (!slot_find(link, name, &slot, err))
            return false;
        if (!slot.process)
            return true;
        if (!cancel_sleep(cancel, LOOK_MICROS, err))
            return false;
    } while (clock_steady() < deadline);
    error_set(err, ERROR_UNAVAILABLE, "the replication slot \"%s\" is in use by %s", name,
              slot.holder);
    return error_hint(
        err, "Stop that reader. If it has died, the server lets go after wal_sender_timeout.");
}

/* With `failover`, a standby that synchronises slots has this one too. */
static bool create(struct link *link, const char *name, struct lade_error *err)
{
    if (!link_begin(link, LINK_READS, link->standing, err))
        return false;
    if (!link_run(link, "SET LOCAL statement_timeout = 0", NONE, err))
        return false;
    return link_run(
        link,
        PQserverVersion(link->server) >= FIRST_VERSION_WITH_FAILOVER
            ? "SELECT pg_create_logical_replication_slot($1, 'pgoutput', failover => true)"
            : "SELECT pg_create_logical_replication_slot($1, 'pgoutput')",
        PASS(name), err);
}

bool slot_create(struct link *link, const char *name, struct lade_error *err)
{
    struct slot slot;

    /* One that a killed process was still making is about to vanish. */
    if (!slot_await_free(link, name, link->standing, err))
        return false;
    if (!slot_find(link, name, &slot, err))
        return false;
    if (slot.is_suitable && !slot.is_lost)
        return true;
    if (!slot_drop(link, name, err))
        return false;
    const bool ok = create(link, name, err);

    /* A slot is no part of the transaction, so it stays. */
    link_end(link);
    return ok || error_add_place(err, "creating the replication slot \"%s\"", name);
}

bool slot_drop(struct link *link, const char *name, struct lade_error *err)
{
    static const char sql[] = "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots"
                              " WHERE slot_name = $1 AND database = current_database()";

    return slot_await_free(link, name, link->standing, err) && link_run(link, sql, PASS(name), err);
}

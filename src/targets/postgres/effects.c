#include "targets/postgres/effects.h"

#include <stdio.h>

/* SQL's state for a statement that touched no row. The server never raises it as an error. */
#define NO_DATA "02000"
#define VARIES (-1)

static bool read_writes(struct link *link, int64_t *out, struct lade_error *err)
{
    static const char sql[] =
        "SELECT sum(pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid)"
        " + pg_stat_get_xact_tuples_deleted(oid)) FROM pg_class WHERE relkind = 'r'"
        " AND relnamespace != 'pg_catalog'::regnamespace AND NOT starts_with(relname, 'lade_')";
    PGresult *row;

    if (!link_query(link, sql, NONE, &row, err))
        return false;
    *out = cell_number(row, 0, 0);
    PQclear(row);
    return true;
}

static bool savepoint(struct bisection *bisection, enum savepoint_step step, struct lade_error *err)
{
    static const char *const statements[] = {
        [SAVEPOINT_SET] = "SAVEPOINT lade_range",
        [SAVEPOINT_RELEASE] = "RELEASE lade_range",
        [SAVEPOINT_ROLL_BACK] = "ROLLBACK TO lade_range; RELEASE lade_range",
    };
    struct link_bisection *self = (struct link_bisection *)bisection;

    if (!link_run(self->link, statements[step], NONE, err))
        return false;
    if (step != SAVEPOINT_SET || self->meter.state == METER_OFF)
        return true;
    return read_writes(self->link, &self->meter.before, err);
}

static bool blames_row(struct bisection *bisection, struct row_fault *out)
{
    const struct link *link = ((struct link_bisection *)bisection)->link;

    if (!link_blames_row(link))
        return false;
    snprintf(out->state, sizeof out->state, "%s", link->state);
    snprintf(out->constraint, sizeof out->constraint, "%s", link->constraint);
    snprintf(out->column, sizeof out->column, "%s", link->column);
    return true;
}

static bool needs_baseline(const struct bisection *bisection)
{
    return ((const struct link_bisection *)bisection)->meter.state == METER_NEEDS_BASELINE;
}

static bool set_baseline(struct bisection *bisection, struct lade_error *err)
{
    struct link_bisection *self = (struct link_bisection *)bisection;
    int64_t after;

    if (!read_writes(self->link, &after, err))
        return false;
    self->meter.baseline = after - self->meter.before;
    self->meter.state = METER_ON;
    return true;
}

/* The statistics may be turned off, and they leave out what goes to a foreign table. */
static bool find_blind_spot(struct link *link, bool *found, struct lade_error *err)
{
    static const char sql[] =
        "SELECT NOT current_setting('track_counts')::boolean OR EXISTS (SELECT FROM "
        "pg_foreign_table)"
        " AND EXISTS (SELECT FROM pg_locks JOIN pg_foreign_table ON ftrelid = relation"
        " WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock')";
    PGresult *row;

    if (!link_query(link, sql, NONE, &row, err))
        return false;
    *found = cell_number(row, 0, 0);
    PQclear(row);
    return true;
}

static bool blame_row(struct link *link, struct lade_error *err)
{
    snprintf(link->state, sizeof link->state, NO_DATA);
    link->constraint[0] = link->column[0] = '\0';
    link->blames_row = true;
    return error_set(err, ERROR_DATA,
                     "the table refused the row: a trigger, rule or policy ignored it");
}

bool fault_is_no_effect(const struct row_fault *fault)
{
    return strcmp(fault->state, NO_DATA) == 0;
}

static void learn(struct effect_meter *meter, int64_t writes, int64_t rows)
{
    bool agrees = writes % rows == 0 && (!meter->per_row || meter->per_row == writes / rows);

    meter->per_row = agrees ? writes / rows : VARIES;
}

/*
 * Several rows that fall short pass together only if they wrote just what as many good rows would
 * have. So a trigger that routes every row does not make lade send them one by one.
 */
static bool check_effect(struct bisection *bisection, struct effect effect, struct lade_error *err)
{
    struct link *link = ((struct link_bisection *)bisection)->link;
    struct effect_meter *meter = &((struct link_bisection *)bisection)->meter;
    const int64_t rows = (int64_t)effect.expected;
    bool is_counted = effect.counted >= effect.expected;
    int64_t after;

    if (!rows || (is_counted && meter->state != METER_ON))
        return true;
    if (!is_counted && effect.may_be_routed) {
        bool is_blind;

        if (!find_blind_spot(link, &is_blind, err))
            return false;
        if (is_blind)
            return true;
    }
    if (meter->state != METER_ON) {
        meter->state = METER_NEEDS_BASELINE;
        return blame_row(link, err);
    }
    if (!read_writes(link, &after, err))
        return false;
    const int64_t writes = after - meter->before - meter->baseline;

    if (is_counted || (rows == 1 && writes > 0)) {
        learn(meter, writes, rows);
        return true;
    }
    return (meter->per_row > 0 && writes == rows * meter->per_row) || blame_row(link, err);
}

struct link_bisection link_bisection_new(struct link *link)
{
    static const struct bisect_driver driver = { savepoint, blames_row, check_effect,
                                                 needs_baseline, set_baseline };

    return (struct link_bisection){ .base = { .driver = &driver, .cancel = link->cancel },
                                    .link = link };
}

/*
 * The driver of the search for a refused row, which also asks whether each row took effect. The
 * server does not count a row that a trigger, rule or policy ignored, but neither one that a
 * trigger or rule stored elsewhere. Its statistics of the transaction tell them apart: a row took
 * effect if any table was written to for it. An audit row passes that test too, as does a write
 * that was rolled back, so the load warns of such rows.
 */
#ifndef LADE_POSTGRES_EFFECTS_H
#define LADE_POSTGRES_EFFECTS_H
#include "targets/postgres/link.h"
#include "targets/sql/bisect.h"

/* It starts zeroed, and costs nothing until a statement has fallen short. */
struct effect_meter {
    enum { METER_OFF, METER_NEEDS_BASELINE, METER_ON } state;
    int64_t before;   /* the reading before the current statement */
    int64_t baseline; /* what a statement without rows writes, by its statement triggers */
    int64_t per_row; /* what each row that took effect has written; 0 if unknown, -1 if it varies */
};

struct link_bisection {
    struct bisection base;
    struct link *link;
    struct effect_meter meter;
};

/* In the link's open transaction. The caller sets the callbacks. */
struct link_bisection link_bisection_new(struct link *link);
/* Whether the row was refused because it took no effect. */
bool fault_is_no_effect(const struct row_fault *fault);
#endif

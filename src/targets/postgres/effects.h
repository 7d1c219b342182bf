/*
 * Whether each row of a statement took effect. The server does not count a row that a trigger, rule
 * or policy ignored, but neither one that a trigger or rule stored elsewhere. Its statistics of the
 * transaction tell them apart: a row took effect if any table was written to for it. An audit
 * row passes that test too, as does a write that was rolled back, so the load warns of such rows.
 */
#ifndef LADE_POSTGRES_EFFECTS_H
#define LADE_POSTGRES_EFFECTS_H
#include "targets/postgres/link.h"

/* How many rows a statement was to change, and how many the server counted. */
struct effect {
    uint64_t expected, counted;
    bool may_be_routed; /* if that cannot be measured, it is assumed */
};

/* It starts zeroed, and costs nothing until a statement has fallen short. */
struct effect_meter {
    enum { METER_OFF, METER_NEEDS_BASELINE, METER_ON } state;
    int64_t before;   /* the reading before the current statement */
    int64_t baseline; /* what a statement without rows writes, by its statement triggers */
    int64_t per_row; /* what each row that took effect has written; 0 if unknown, -1 if it varies */
};

bool meter_start(struct effect_meter *meter, struct link *link, struct lade_error *err);
/* After a statement without rows, in the state METER_NEEDS_BASELINE. */
bool meter_set_baseline(struct effect_meter *meter, struct link *link, struct lade_error *err);
/* Fails, and blames a row, unless all of them are known to have taken effect. */
bool meter_judge(struct effect_meter *meter, struct link *link, struct effect effect,
                 struct lade_error *err);
/* Whether the link's latest error is such a failure. */
bool meter_has_blamed(const struct link *link);
#endif

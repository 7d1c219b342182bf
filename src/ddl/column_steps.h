/* From the old and new definitions of a table to the steps that lead its real columns there. */
#ifndef LADE_COLUMN_STEPS_H
#define LADE_COLUMN_STEPS_H
#include "catalog/planner.h"

struct step_planning {
    const struct planner *planner;
    const struct target *target;
    const struct table_ref *table;
    bool adopts_columns; /* an ADD may take over a column that another program has added */
    struct names *warnings;
};

/*
 * Fills in the steps of a change that has its definitions and sources. A step that another program
 * has taken already is left out, with a warning.
 */
bool plan_column_steps(const struct step_planning *planning, struct schema_change *change,
                       struct lade_error *err);
#endif

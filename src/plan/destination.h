/* What a clause asks of its table as a whole: whether it may be loaded, and in which partitions. */
#ifndef LADE_DESTINATION_H
#define LADE_DESTINATION_H
#include "plan/load_plan.h"

/* Whether the user may load the table, and its target can. */
bool destination_check(const struct planner *planner, const struct load_plan *load,
                       struct clause_plan *clause, struct lade_error *err);
/* Needs the clause's columns. Plans which partitions take rows, and which are emptied first. */
bool destination_plan(const struct planner *planner, const struct ast_data *rules,
                      const struct load_plan *load, struct clause_plan *clause,
                      struct lade_error *err);
#endif

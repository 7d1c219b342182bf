/* UNION, EXCEPT and INTERSECT. */
#ifndef LADE_COMPOUND_H
#define LADE_COMPOUND_H
#include "query/plan/steps.h"

/* The rows of the query's operands, combined. `destinations` are as for plan_select_into(). */
bool compound_plan(const struct planner *planner, const struct ast_select *select,
                   const struct fields *destinations, const struct step **out,
                   struct lade_error *err);
const char *set_operator_name(enum set_operator how);
#endif

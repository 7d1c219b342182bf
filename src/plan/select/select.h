/* SELECT to a plan that src/query runs. */
#ifndef LADE_SELECT_H
#define LADE_SELECT_H
#include "plan/planner.h"

struct query_plan;

bool plan_select(const struct planner *planner, const struct ast_select *select,
                 const struct query_plan **out, struct lade_error *err);
const struct fields *query_plan_columns(const struct query_plan *plan);
/* Appends a line for each step, for EXPLAIN. */
void query_plan_describe(const struct query_plan *plan, struct buffer *out);
#endif

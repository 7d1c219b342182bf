/* SELECT to a plan that src/query runs. */
#ifndef LADE_SELECT_H
#define LADE_SELECT_H
#include "catalog/planner.h"

/*
 * The only column of files that are not there. Nobody knows what columns they would have had, so
 * any name that means nothing else means this one.
 */
#define NO_FILE_COLUMN "__dummy_col"

struct query_plan;

bool plan_select(const struct planner *planner, const struct ast_select *select,
                 const struct query_plan **out, struct lade_error *err);
/*
 * The same for INSERT. The `*` of files that are not there has as many columns as are missing, and
 * a result keeps the bytes or the instant that its destination can hold.
 */
bool plan_select_into(const struct planner *planner, const struct ast_select *select,
                      const struct fields *destinations, const struct query_plan **out,
                      struct lade_error *err);
const struct fields *query_plan_columns(const struct query_plan *plan);
/* Appends the database of each look at the history of loads: NULL for one at all of them. */
void query_plan_list_histories(const struct query_plan *plan, struct arena *arena,
                               struct names *out);
/* Appends what the user should know before it runs. */
void query_plan_list_warnings(const struct query_plan *plan, struct arena *arena,
                              struct names *out);
/* Appends a line for each step, for EXPLAIN. */
void query_plan_describe(const struct query_plan *plan, struct buffer *out);
#endif

/* Functions that stand in FROM where a table can. A new one is a function and a row. */
#ifndef LADE_TABLE_FUNCTIONS_H
#define LADE_TABLE_FUNCTIONS_H
#include "query/plan/steps.h"

/* Makes the step that yields the rows: with step_rows(), if they are few and at hand. */
typedef bool table_function(const struct planner *planner, const struct ast_from *call,
                            const struct step **out, struct lade_error *err);

/* Whichever the call names. */
table_function plan_table_function;
#endif

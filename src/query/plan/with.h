/* The names that WITH gives to queries. */
#ifndef LADE_WITH_H
#define LADE_WITH_H
#include "query/plan/steps.h"

/* *out is a planner that also knows these names. Each query sees the names before its own. */
bool with_plan(const struct planner *planner, const struct ast_with *with,
               const struct planner **out, struct lade_error *err);
/* The rows of the query with that name, or NULL. */
const struct step *with_find(const struct planner *planner, const struct ast_name *name);
#endif

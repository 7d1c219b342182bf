/* SCHEMATA, TABLES and COLUMNS, from which connectors learn what there is. */
#ifndef LADE_INFORMATION_SCHEMA_H
#define LADE_INFORMATION_SCHEMA_H
#include "query/plan/steps.h"

bool is_information_schema(const struct ast_name *table);
/* The rows are those that the user may see, as they are now. */
bool plan_information_schema(const struct planner *planner, const struct ast_name *table,
                             const struct step **out, struct lade_error *err);
#endif

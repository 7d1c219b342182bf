/* From an input's fields to a table's columns: the row rules that all loads share. */
#ifndef LADE_MAPPING_H
#define LADE_MAPPING_H
#include "plan/load_plan.h"

/* A field of this name marks the rows that delete their key, with 1. */
#define DELETE_SIGN "__DORIS_DELETE_SIGN__"

/*
 * Needs the clause's input and table, and plans the rest. A field feeds the column of its name.
 * Of `rules`, all but the parts about files count. If the planner has a list of subqueries, such as
 * those of the input, the clause takes it over.
 */
bool plan_mapping(const struct planner *planner, const struct ast_data *rules,
                  struct load_plan *load, struct clause_plan *clause, struct lade_error *err);
#endif

/* How a clause's rows meet those that its table has: the rules of the table models. */
#ifndef LADE_PLAN_MERGE_H
#define LADE_PLAN_MERGE_H
#include "plan/load_plan.h"

/* Refuses clauses and options that the table's model cannot honour. */
bool merge_check_request(const struct ast_data *rules, const struct load_options *options,
                         const struct table_def *table, struct lade_error *err);
/* Fills clause->write, once the columns are planned. */
bool merge_plan_write(struct arena *arena, const struct ast_data *rules,
                      const struct load_plan *load, struct clause_plan *clause,
                      struct lade_error *err);
#endif

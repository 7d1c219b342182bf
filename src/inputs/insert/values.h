/* The rows of VALUES. The plan keeps their text, and each is bound again when the load needs it. */
#ifndef LADE_INSERT_VALUES_H
#define LADE_INSERT_VALUES_H
#include "plan/load_plan.h"

/* Checks every row against the input's fields, and sets its `values` and `value_rows`. */
bool values_plan(const struct planner *planner, const struct statement *statement,
                 struct clause_plan *clause, struct lade_error *err);
struct source *values_open(const struct input_plan *input, const struct cancel *cancel);

bool insert_check_width(const struct fields *fields, size_t given, struct location at,
                        struct lade_error *err);
#endif

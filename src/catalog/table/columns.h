/* The rules for one column of a table. */
#ifndef LADE_TABLE_COLUMNS_H
#define LADE_TABLE_COLUMNS_H
#include "catalog/planner.h"

/* Needs the table's model settled and its keys marked. */
bool column_define(const struct planner *planner, struct table_def *table, size_t index,
                   struct lade_error *err);
/* Text as a value of the column, with nothing lost. `role` names it in the error: "default". */
bool column_read_constant(const struct planner *planner, const struct column_def *column,
                          const char *role, struct text text, struct location at, struct value *out,
                          struct lade_error *err);
#endif

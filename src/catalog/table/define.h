/* The rules of CREATE TABLE. */
#ifndef LADE_DEFINE_H
#define LADE_DEFINE_H
#include "catalog/planner.h"

#define SEQUENCE_COLUMN "__DORIS_SEQUENCE_COL__"
#define SEQUENCE_BY_COLUMN "function_column.sequence_col"
#define SEQUENCE_BY_TYPE "function_column.sequence_type"

/*
 * Refuses a definition that breaks a rule, and completes one that does not: it settles the model,
 * marks the keys, adds hidden columns, and gives every partition a name and both its bounds.
 * A completed definition comes through unchanged.
 */
bool table_define(const struct planner *planner, struct table_def *table, struct lade_error *err);
/* The same for one that is not to be stored, and so need not print as SQL. */
bool table_complete(const struct planner *planner, struct table_def *table, struct lade_error *err);
/* The completed definition of what print_table() wrote. */
bool table_from_sql(const struct planner *planner, const char *sql, struct table_def **out,
                    struct lade_error *err);
/* The index of its sequence column, of either kind, or NOT_FOUND. */
size_t table_sequence_column(const struct table_def *table);
/* The column's DEFAULT in its own type, as of the planner's clock; NULL if it has none. */
bool column_default(const struct planner *planner, const struct column_def *column,
                    struct value *out, struct lade_error *err);
/* The same as a source field would have it. */
bool column_default_text(const struct planner *planner, const struct column_def *column,
                         struct value *out, struct lade_error *err);
/* Whether a load that lists no columns feeds this one. */
bool column_is_listed_by_default(const struct column_def *column);
#endif

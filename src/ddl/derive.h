/* Definitions that come from another table, or from a query. Both are completed. */
#ifndef LADE_DERIVE_H
#define LADE_DERIVE_H
#include "catalog/planner.h"

/* For CREATE TABLE LIKE. The copy shares nothing with the original. */
bool table_copy(const struct planner *planner, const struct table_def *original, const char *name,
                struct location at, struct table_def **out, struct lade_error *err);
/* For ALTER TABLE: the same under its own name, with the types that its columns have declared. */
bool table_draft(const struct planner *planner, const struct table_def *original,
                 struct location at, struct table_def **out, struct lade_error *err);
/* For CREATE TABLE AS SELECT: gives the statement's table the columns of the query. */
bool table_define_from_query(const struct planner *planner, struct table_def *table,
                             const struct fields *results, struct lade_error *err);
#endif

/*
 * Schema drift: where a table that lade created no longer is as its stored definition says,
 * because another program has changed it or made it anew.
 */
#ifndef LADE_DRIFT_H
#define LADE_DRIFT_H
#include "catalog/planner.h"

/* Completes *out, which has its database, with the definition that statements are to go by. */
bool drift_reconcile(const struct planner *planner, const struct target *target,
                     const struct stored_table *stored, struct table_ref *out,
                     struct lade_error *err);
/* The real table's column of exactly that name, or NULL. */
const struct column_def *drift_real_column(const struct table_def *real, const char *name);
/* Whether the real column has the type that lade would declare for `type`. */
bool drift_type_matches(const struct target *target, const struct column_def *real,
                        const struct type *type);
/* The column's type in the target's words. NULL if the target goes by lade's. */
const char *column_declaration(const struct target *target, const struct column_def *column,
                               struct arena *arena);
/* Whether another program added this column of the real table. */
bool drift_column_was_added(const struct table_ref *table, const char *name);
/* The first such column that has values of its own, or NULL. */
const char *drift_find_added(const struct table_ref *table);
/* Whether the stored definition has this column, and the real table does not. */
bool drift_column_was_removed(const struct table_ref *table, const char *name);
/* Gives the error the hint for a removed column. Returns false. */
bool drift_refuse_removed(const struct table_ref *table, const char *name, struct lade_error *err);
#endif

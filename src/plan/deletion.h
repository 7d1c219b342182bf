/* Which stored rows to delete: those of some partitions, those that meet a condition, or both. */
#ifndef LADE_DELETION_H
#define LADE_DELETION_H
#include "catalog/table/partitions.h"

struct deletion {
    struct scan_request scan;
    const struct expr *condition; /* on the scan's columns; NULL for every row */
};

/* `where` may be NULL, and the clause may name no partitions. */
bool plan_deletion(const struct planner *planner, const struct table_def *table,
                   const struct ast_partitions *partitions, const struct ast_expr *where,
                   struct location at, struct deletion *out, struct lade_error *err);
#endif

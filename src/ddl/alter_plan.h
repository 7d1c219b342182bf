/* The plan that changes a table's definition: by itself, or in the transaction of a load. */
#ifndef LADE_ALTER_PLAN_H
#define LADE_ALTER_PLAN_H
#include "plan/deletion.h"

struct rebuild_plan;

struct alter_plan {
    struct table_ref before;
    struct table_ref after; /* what a load in the same transaction writes to */
    struct schema_change change;
    const struct rebuild_plan *rebuild; /* if the change empties the table */
    const struct deletion *deletion;    /* of the partitions that it drops, or NULL */
    struct names warnings;
};

/* Who asks for the change. Only the user may have lade take over another program's column. */
enum alter_cause { ALTER_BY_USER, ALTER_BY_LOAD };

bool plan_alter(const struct planner *planner, const struct table_ref *table,
                const struct ast_alterations *alterations, enum alter_cause cause,
                struct alter_plan **out, struct lade_error *err);
/* Prints the columns that a load adds and modifies, as ALTER TABLE. */
void alter_plan_describe(const struct alter_plan *plan, struct buffer *out);
#endif

/* The plan that changes a table's definition: by itself, or in the transaction of a load. */
#ifndef LADE_ALTER_PLAN_H
#define LADE_ALTER_PLAN_H
#include "ddl/alter_rules.h"
#include "plan/deletion.h"

struct rebuild_plan;

struct alter_plan {
    struct table_ref before;
    struct table_ref after; /* what a load in the same transaction writes to */
    struct schema_change change;
    const struct rebuild_plan *rebuild; /* if the change empties the table */
    const struct deletion *deletion;    /* of the partitions that it drops, or NULL */
    struct plain_indexes new_indexes;   /* for txn_add_indexes() */
    /* A change of type that MODIFY COLUMN would not make fails if it alters a stored value. */
    bool must_keep_values;
    /* The transaction has deleted the rows that might not convert, which a scan would still see. */
    bool skips_trial;
    struct names warnings;
};

bool plan_alter(const struct planner *planner, const struct table_ref *table,
                const struct ast_alterations *alterations, enum alter_cause cause,
                struct alter_plan **out, struct lade_error *err);
/* Prints its type, in the database's own words if it has such, and its NOT NULL. */
void column_describe_type(const struct column_def *column, struct buffer *out);
/* Prints the columns and indexes that a load changes, as ALTER TABLE. */
void alter_plan_describe(const struct alter_plan *plan, struct buffer *out);
#endif

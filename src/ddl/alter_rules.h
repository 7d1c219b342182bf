/* The rules of ALTER TABLE. They make a new definition, and leave the rows to the caller. */
#ifndef LADE_ALTER_H
#define LADE_ALTER_H
#include "catalog/table/partitions.h"

/* One statement changes columns or partitions, never both. */
struct altered_table {
    const struct table_def *table; /* completed */
    /*
     * For each of its columns, hidden ones too: the old column to cast from, or NOT_FOUND for one
     * that starts with its default.
     */
    const size_t *sources;
    struct ast_partitions dropped; /* of the old table: their rows go */
};

/*
 * Who asks for the change. Only the user may have lade take over another program's column, and only
 * a SYNC may change a type as its source has.
 */
enum alter_cause { ALTER_BY_USER, ALTER_BY_LOAD, ALTER_BY_SYNC };

bool table_alter(const struct planner *planner, const struct table_def *table,
                 const struct ast_alterations *alterations, enum alter_cause cause,
                 struct altered_table *out, struct lade_error *err);
/* Whether MODIFY COLUMN may make this change. */
bool type_can_become(const struct type *from, const struct type *to);
/* Whether a SYNC may, if the stored values allow it. */
bool type_can_follow(const struct type *from, const struct type *to);
#endif

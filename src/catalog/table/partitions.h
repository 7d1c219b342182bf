/* Partitions store nothing: they are a check on each row. */
#ifndef LADE_PARTITIONS_H
#define LADE_PARTITIONS_H
#include "catalog/planner.h"

/* Some of a table's partitions. Immutable, so any thread may use it. */
struct partition_set;

/*
 * Those that the clause names, or all if it names none. *out is NULL if that admits every row: the
 * table has no partitions, or makes them as rows need them.
 */
bool partition_set_make(const struct planner *planner, const struct table_def *table,
                        const struct ast_partitions *clause, struct location at,
                        const struct partition_set **out, struct lade_error *err);
/* `columns` are the table's, though only the partition columns are read. */
void partition_set_test(const struct partition_set *set, const struct column *columns, size_t rows,
                        bool *inside);
/* The same test as a condition on the table's columns, for a query or a DELETE. Never NULL. */
const struct ast_expr *partition_set_condition(const struct partition_set *set,
                                               const char *qualifier, struct arena *arena);
#endif

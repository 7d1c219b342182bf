/* The rules of PARTITION BY. */
#ifndef LADE_TABLE_PARTITIONING_H
#define LADE_TABLE_PARTITIONING_H
#include "catalog/planner.h"

#define MAX_PARTITION_COLUMNS 32

/* Leaves each partition with a name and whole bounds, and ranges in rising order. */
bool partitioning_define(const struct planner *planner, struct table_def *table,
                         struct lade_error *err);
/* The index of the partition, whatever the case of `name`, or NOT_FOUND. */
size_t partitions_find(const struct partition_defs *partitions, const char *name);
#endif

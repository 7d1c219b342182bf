/* Ranges that follow from a rule, and are named after where they start. */
#ifndef LADE_TABLE_SERIES_H
#define LADE_TABLE_SERIES_H
#include "catalog/table/bounds.h"

#define MAX_PARTITIONS 10000

/* Appends the partitions of FROM ... TO ... INTERVAL, but stops once there are too many. */
bool series_expand(const struct planner *planner, const struct partition_key *key,
                   const struct partition_def *series, struct partition_defs *out,
                   struct lade_error *err);
/* Whether it is a unit of time that suits the type. */
bool series_has_unit(const struct type *type, const char *unit);
/*
 * The partition that Doris would have made under this name as rows arrived, such as
 * p20240301000000, or NULL if the name is none of those.
 */
const struct partition_def *series_find_automatic(const struct partition_key *key, const char *name,
                                                  struct arena *arena);
/* Where the table makes such partitions, moves a value of its key to the start of its own. */
void series_start_period(const struct partition_key *key, struct value *value);
/* The partition that starts there. False if the table makes none of that kind, or for NULL. */
bool series_describe_period(const struct partition_key *key, const struct value *start,
                            struct arena *arena, struct partition_def *out);
#endif

/* What the merge rules make of two values, for a driver that merges row by row, with no stage. */
#ifndef LADE_SQL_MERGE_RULES_H
#define LADE_SQL_MERGE_RULES_H
#include "types/table.h"
#include "types/value.h"

/* Whether a type from BOOLEAN to BIGINT can hold it. */
bool integer_fits(const struct type *type, int64_t integer);

/* *out may borrow from either value. False if a SUM leaves the range of its type. */
bool value_merge(enum merge_rule rule, const struct type *type, const struct value *stored,
                 const struct value *incoming, struct value *out);
#endif

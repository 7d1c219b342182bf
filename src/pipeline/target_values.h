/* Where a target's column holds more, or less, than lade's type for it. */
#ifndef LADE_TARGET_VALUES_H
#define LADE_TARGET_VALUES_H
#include "plan/load_plan.h"

/*
 * Takes the column's values as they were cast from `raw`, and returns them as the target will have
 * them. Text in the target's own form converts after all, or becomes verbatim; what the target
 * cannot store is NULL with a fault; and what it will round has FAULT_ROUNDED.
 */
struct column fit_values_to_target(const struct clause_plan *clause, const struct column_def *def,
                                   const struct cast_context *context, const struct column *raw,
                                   struct column values);

/* Whether a row of the result goes to the target as its verbatim text, in place of its value. */
static inline bool is_written_verbatim(const struct column_def *def, const struct column *values,
                                       size_t row)
{
    return (def->native || def->as_stored) && column_verbatim(values, row).bytes;
}
#endif

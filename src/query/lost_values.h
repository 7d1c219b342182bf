/* Notices values that a scan or a file could not give as they are. */
#ifndef LADE_LOST_VALUES_H
#define LADE_LOST_VALUES_H
#include "base/warnings.h"
#include "types/source.h"

/* Both take over the source. */

/* For a SELECT: warns once for each such column. With `only_nulls`, rounding is let pass. */
struct source *lost_values_warn(struct source *rows, bool only_nulls, struct warnings *warnings);
/*
 * For a load, which counts such values as they arrive. It fails at a verbatim value in a column
 * that decides which rows arrive. It takes over `decides`, which has a flag for each column.
 */
struct source *lost_values_guard(struct source *rows, bool *decides);
/* A source gives 0000-00-00 as a NULL that was rounded. It is altered, and costs no load its row.
 */
bool is_zero_date(const struct column *column, size_t row);
/*
 * For strict mode: the first fault of at least `least`, which FAULT_NONE turns off. It looks at all
 * rows, or at those that are `wanted`.
 */
enum fault lost_values_find(const struct column *values, const bool *wanted, enum fault least);
/* The hint for such a fault. Returns false. */
bool lost_values_hint(enum fault fault, struct lade_error *err);
#endif

/* From Arrow's arrays to columns. */
#ifndef LADE_ARROW_DECODE_H
#define LADE_ARROW_DECODE_H
#include "formats/arrow/shape.h"
#include "types/column.h"

/* What arrow_decode() marks a row with if a string in it is not UTF-8. */
#define FAULT_NOT_UTF8 FAULT_INVALID_ARGUMENT

/*
 * Text points into the array's data, which must be padded like a block. What lade's types cannot
 * hold, such as NaN or the year 10000, is NULL with a fault.
 */
struct column arrow_decode(const struct shape *shape, const struct arrow_array *array,
                           struct arena *arena);
#endif

/* From columns to Arrow's arrays. Thread-safe. */
#ifndef LADE_ARROW_ENCODE_H
#define LADE_ARROW_ENCODE_H
#include "formats/arrow/shape.h"
#include "types/column.h"

/* Why Parquet cannot hold a nested value, to follow its name; NULL if it can. */
const char *arrow_objection(const struct shape *shape, const struct value *value);
/*
 * The body of an ARROW_ROWS, in the arena. `row` is the shape of a struct, with a member for each
 * column. Its fields are of the kinds that arrow_field_of_type() gives, or binary.
 */
struct text arrow_encode_rows(const struct shape *row, const struct column *columns, size_t rows,
                              struct arena *arena);
#endif

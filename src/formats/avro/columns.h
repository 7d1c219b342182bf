/* The columns of an Avro schema, as Arrow's fields. They then get the types that Parquet's do. */
#ifndef LADE_AVRO_COLUMNS_H
#define LADE_AVRO_COLUMNS_H
#include "formats/arrow/wire.h"
#include "formats/avro/schema.h"

/* The record whose fields are the columns. Any other schema is the one column "value". */
const struct avro_type *avro_row_type(const struct avro_type *schema, struct arena *arena);
/* A struct with a child for each field. One that no type can hold says why in its format. */
struct arrow_field avro_columns(const struct avro_type *row, struct arena *arena);
#endif

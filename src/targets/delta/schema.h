/* A table's schemaString, to and from Arrow's fields. */
#ifndef LADE_DELTA_SCHEMA_H
#define LADE_DELTA_SCHEMA_H
#include "formats/arrow/shape.h"
#include "types/table.h"

/* Of a column that is NULL in every row, and in no file. */
#define VOID_FORMAT "n"

/* Gives the struct of all columns. Fails on a type that lade lacks, such as variant. */
bool schema_read(struct text json, struct arena *arena, struct arrow_field *out,
                 struct lade_error *err);
struct arrow_field schema_of_table(const struct table_def *table, struct arena *arena);
/* `table` is optional, and gives the columns their comments. */
struct text schema_print(const struct arrow_field *row, const struct table_def *table,
                         struct arena *arena);
/* Whether any field, however deep, has this format. */
bool schema_holds(const struct arrow_field *field, const char *format);
#endif

/* The formats that keep typed columns: Parquet, ORC and Arrow. */
#ifndef LADE_ARROW_READER_H
#define LADE_ARROW_READER_H
#include "formats/format.h"

extern const struct format parquet_format, orc_format, arrow_format;

/*
 * For the files of a table, whose own schema says what the fields are: each is NULL where the file
 * lacks it. The fields outlive the source and its batches, and the source borrows the stream.
 */
bool parquet_open_rows(const struct fields *fields, const struct stored_file *file,
                       struct source **out, struct lade_error *err);
#endif

/* A Parquet file while it is written. */
#ifndef LADE_ARROW_PARQUET_FILE_H
#define LADE_ARROW_PARQUET_FILE_H
#include "base/stream.h"
#include "formats/arrow/helper.h"
#include "formats/arrow/wire.h"

/* It starts zeroed. */
struct parquet_file {
    struct helper *helper;
    struct output *output;
    uint64_t size; /* so far */
};

/* The codec that Arrow knows by that name, or by Parquet's or Doris's; NULL for none. */
const char *parquet_find_codec(const char *name);
/* `row` is the struct of all columns. The output is borrowed, and the caller commits it. */
bool parquet_file_start(struct parquet_file *file, const struct arrow_field *row, const char *codec,
                        struct output *output, const struct cancel *cancel, struct lade_error *err);
/* Takes what arrow_encode_rows() gives. */
bool parquet_file_add(struct parquet_file *file, struct text rows, struct lade_error *err);
bool parquet_file_finish(struct parquet_file *file, struct lade_error *err);
/* Leaves it zeroed. */
void parquet_file_close(struct parquet_file *file);
#endif

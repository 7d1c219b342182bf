/* Writes rows of one partition to data files, and adds each that is whole to the transaction. */
#ifndef LADE_DELTA_FILES_H
#define LADE_DELTA_FILES_H
#include "formats/arrow/parquet_file.h"
#include "targets/delta/database.h"
#include "targets/delta/statistics.h"

struct encoded_rows {
    struct text rows;
    struct statistics statistics;
};

/* It starts with its first three members set, and the rest zeroed. */
struct file_writer {
    struct delta_txn *txn;
    const struct metadata *metadata;
    struct text partition_values; /* the object that the log gets */
    /* Of the file being written. */
    const char *path;
    struct output *output;
    struct parquet_file file;
    struct statistics statistics;
    uint64_t row_bytes;
};

bool files_check_writable(const struct metadata *metadata, struct lade_error *err);
/* From the stored columns. Thread-safe. */
const struct encoded_rows *file_rows_encode(const struct metadata *metadata,
                                            const struct column *columns, size_t rows,
                                            struct arena *arena);
bool file_writer_add(struct file_writer *writer, const struct encoded_rows *rows,
                     struct lade_error *err);
/* Without rows there is no file. */
bool file_writer_finish(struct file_writer *writer, struct lade_error *err);
/* Abandons the file being written. */
void file_writer_close(struct file_writer *writer);
#endif

/* A Parquet, ORC or Arrow file while the helper reads it. */
#ifndef LADE_ARROW_FILE_H
#define LADE_ARROW_FILE_H
#include "formats/arrow/helper.h"
#include "formats/arrow/wire.h"
#include "formats/format.h"

struct arrow_file {
    const char *format;
    struct stored_file stored;
    struct helper *helper;
    struct arrow_field columns; /* the struct of them all */
};

/* Reads its footer. The columns live in the arena. It must be closed even after a failure. */
bool arrow_file_open(struct arrow_file *file, const char *format, const struct stored_file *stored,
                     struct arena *arena, struct lade_error *err);
/* Asks for the columns whose `wanted` is set. They come in the file's order. */
bool arrow_file_scan(struct arrow_file *file, const bool *wanted, size_t most_rows,
                     size_t max_record_bytes, struct lade_error *err);
/* The body of the next ARROW_ROWS, which the caller releases; NULL at the end. */
bool arrow_file_next(struct arrow_file *file, struct block **out, struct lade_error *err);
/* For one that is not scanned, so that its helper can serve again. */
void arrow_file_skip(struct arrow_file *file);
void arrow_file_close(struct arrow_file *file);
#endif

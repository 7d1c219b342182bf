/* Turns whole CSV records into batches. */
#ifndef LADE_CSV_ROWS_H
#define LADE_CSV_ROWS_H
#include "formats/csv/dialect.h"

struct csv_rows {
    const struct csv_dialect *dialect;
    struct block *block; /* borrowed */
    struct text rest;    /* within the block: records that all end, and within the limit */
    uint64_t line;       /* on which `rest` starts */
    uint64_t last_line;  /* no record starts after it */
    bool is_utf8;        /* every field is known to be valid */
};

/* An empty batch for the next of them. *room is for its rows and rejects together. */
struct batch *csv_start_batch(const struct csv_rows *rows, size_t *room);
/* Takes a batch's worth of records from `rest`, which must not be empty. */
struct batch *csv_take_batch(struct csv_rows *rows);
#endif

/*
 * Finds records and fields 64 bytes at a time. A scan starts at a record, and takes whole records
 * for as long as they are regular: no stray enclose mark, no escape in use, no separators that
 * overlap, no great length. The record that stops it is left to csv_read_record().
 */
#ifndef LADE_CSV_SCANNER_H
#define LADE_CSV_SCANNER_H
#include "formats/csv/dialect.h"

#define CSV_WINDOW 64
#define CSV_INDEX_FIELDS 8192
#define CSV_INDEX_RECORDS 256

/* A run of whole records. */
struct csv_extent {
    size_t length;
    uint64_t lines;
};

/* Counts from the start of a scan to the end of a record. */
struct csv_tally {
    uint32_t fields, lines, doubled_marks;
};

/* The arrays have room for the window that crosses their limit. */
struct csv_index {
    size_t record_count;
    struct csv_tally tallies[CSV_INDEX_RECORDS + CSV_WINDOW];
    uint32_t ends[CSV_INDEX_FIELDS + CSV_WINDOW]; /* where the separator after each field starts */
};

/* The text must be padded like a block. */
struct csv_scanner {
    const char *name;
    struct csv_extent (*measure)(const struct csv_dialect *dialect, struct text text);
    void (*index)(const struct csv_dialect *dialect, struct text text, struct csv_index *index);
};

/* Those that this processor runs, from the fastest to the portable one; then NULL. */
const struct csv_scanner *csv_scanner(size_t rank);
#endif

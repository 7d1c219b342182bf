/* The first records of a file, as one separator splits them. */
#ifndef LADE_CSV_SAMPLE_H
#define LADE_CSV_SAMPLE_H
#include "formats/csv/head.h"

#define CSV_SAMPLED_RECORDS 200

enum cell_kind {
    CELL_EMPTY,
    CELL_NULL_WORD, /* NaN, n/a and the like */
    CELL_NUMBER,
    CELL_FIGURES, /* digits and punctuation: a date, a time or a code */
    CELL_WORDS,
    CELL_KINDS,
};

struct sampled_cell {
    struct text text;
    enum cell_kind kind;
    uint32_t pattern; /* a bit for each class of character that it holds */
};

struct sampled_record {
    size_t start;
    uint64_t line;
    struct text raw;
    struct sampled_cell *cells;
    size_t width, filled;
    size_t extent; /* up to its last cell that is filled */
    bool is_comment, precedes_gap;
};

/* Records that are blank or malformed are left out. */
struct csv_sample {
    struct csv_header cursor;
    struct sampled_record *records;
    size_t count, malformed;
    size_t width;  /* the commonest that is more than 1, else 1 */
    size_t rows;   /* how many records have that width */
    size_t extent; /* as far as any of those is filled */
};

struct csv_sample csv_sample_take(const struct csv_head *head, struct csv_header start,
                                  struct arena *arena);
/* For a field as it is written. */
struct sampled_cell csv_sample_cell(const struct csv_dialect *dialect, struct text field,
                                    struct arena *arena);
/* The kind of nine in ten values of a column, from that record on; else CELL_EMPTY. */
enum cell_kind csv_sample_kind(const struct csv_sample *sample, size_t from, size_t column);
/* As prose has after its commas. */
bool csv_has_spaced_separator(const struct csv_dialect *dialect, struct text raw);
/* Whether it has a digit, or a mark as in addresses and paths. Most names of columns have none. */
bool csv_pattern_is_coded(uint32_t pattern);
#endif

/* Parses a stretch of a sheet's XML into rows of cells, as they are stored. */
#ifndef LADE_XLSX_CELLS_H
#define LADE_XLSX_CELLS_H
#include "base/arena.h"
#include "base/error.h"
#include "formats/xlsx/range.h"

enum stored_type {
    STORED_NUMBER,
    STORED_SHARED, /* the number of a shared string */
    STORED_TEXT,
    STORED_BOOLEAN,
    STORED_DATE, /* in ISO 8601 */
    STORED_ERROR,
    STORED_FORMULA, /* that was never computed */
};

struct stored_cell {
    struct text text;
    uint32_t style;
    uint16_t column;
    uint8_t type; /* enum stored_type */
    bool is_computed : 1;
    bool is_total : 1; /* its formula adds up its own column */
};

/* Its cells go from left to right. Those that have only a style are left out. */
struct stored_row {
    uint32_t number; /* 0 for the one after the row before */
    uint32_t count;
    struct stored_cell *cells;
};

struct stored_rows {
    struct stored_row *items;
    size_t count;
};

/* It starts zeroed. */
struct stretch {
    struct arena arena; /* holds all that is below */
    struct stored_rows rows;
    struct {
        struct range *items;
        size_t count;
    } merges;
    size_t used;           /* up to the last place that is within no row and no tag */
    struct text open_tags; /* there: the XML that a parser needs in order to go on from it */
};

/* `open_tags` are those that the stretch before it left, and `part` is for messages. */
bool stretch_parse(const char *part, struct text open_tags, struct text bytes, bool is_last,
                   struct stretch *out, struct lade_error *err);
struct stored_row stored_row_copy(const struct stored_row *row, struct arena *arena);
#endif

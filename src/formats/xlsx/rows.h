/* Turns a sheet's stored rows into batches of the fields that were asked for. */
#ifndef LADE_XLSX_ROWS_H
#define LADE_XLSX_ROWS_H
#include "formats/csv/layout.h"
#include "formats/xlsx/head.h"

#define NO_POSITION UINT16_MAX

/* Where one sheet has each field. A position is a field's number in a row written as CSV. */
struct sheet_layout {
    const struct xlsx_options *options;
    const struct csv_layout *csv;
    size_t width;                      /* in positions */
    uint16_t *positions;               /* of each column of the sheet, or NO_POSITION */
    size_t *fields;                    /* at each position, or NOT_FOUND */
    const char *const *column_letters; /* of each field; NULL for one that the sheet lacks */
};

struct sheet_layout sheet_layout_make(const struct xlsx_options *options,
                                      const struct sheet_head *head, const struct csv_layout *csv,
                                      struct arena *arena);
/* Takes rows off the front, as many as make a batch. */
bool sheet_take_batch(const struct sheet_layout *layout, struct value_printer *printer,
                      struct stored_rows *rows, struct batch **out, struct lade_error *err);
#endif

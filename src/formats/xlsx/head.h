/*
 * The top of a sheet as CSV, with a line for each row. The rules of csv_by_name then tell its
 * titles from its header.
 */
#ifndef LADE_XLSX_HEAD_H
#define LADE_XLSX_HEAD_H
#include "formats/xlsx/options.h"

/* It starts zeroed. */
struct sheet_head {
    struct arena arena;
    struct buffer csv; /* empty if the sheet has no value where the options look */
    /* The sheet's column that each field of a line is. Margins around the table have none. */
    struct {
        uint32_t *items;
        size_t count;
    } columns;
    const struct csv_dialect *dialect; /* of `csv`, for whoever guesses at its shape */
    struct text open_tags;             /* between two rows of the XML, if it has many */
};

/* The caller frees the head in any case. */
bool sheet_head_read(struct package *package, const struct workbook *workbook,
                     const struct xlsx_options *options, struct sheet_head *out,
                     struct lade_error *err);
void sheet_head_free(struct sheet_head *head);

/* Appends a cell to a line of CSV. Returns whether it needed quotes. */
bool sheet_add_csv_field(struct buffer *line, struct text text, struct text null_text);
#endif

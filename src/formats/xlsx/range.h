/* Cells as a spreadsheet names them: C7, or A3:F100. */
#ifndef LADE_XLSX_RANGE_H
#define LADE_XLSX_RANGE_H
#include <stdint.h>

#include "base/text.h"

#define SHEET_COLUMNS 16384
#define NO_LAST_ROW UINT32_MAX

/* Both ends belong to it. Columns count from 0, and rows from 1. */
struct range {
    uint32_t first_column, last_column;
    uint32_t first_row, last_row;
};

#define WHOLE_SHEET ((struct range){ 0, SHEET_COLUMNS - 1, 1, NO_LAST_ROW })

struct column_letters {
    char string[4];
};

struct column_letters column_letters(uint32_t column);
/* Cuts the letters off the start of the text. False if there are none, or no such column. */
bool take_column_letters(struct text *text, uint32_t *column);
/* Takes A3:F100, A3:F, A:F and 3:100. A lone A3 reaches to the ends of the sheet. */
bool range_parse(struct text text, struct range *out);

static inline bool range_has_column(const struct range *range, uint32_t column)
{
    return column >= range->first_column && column <= range->last_column;
}
#endif

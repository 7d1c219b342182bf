/* A stored cell as text: numbers in plain digits, and dates and times as SQL writes them. */
#ifndef LADE_XLSX_VALUES_H
#define LADE_XLSX_VALUES_H
#include "formats/xlsx/cells.h"
#include "formats/xlsx/workbook.h"

/* How a field needs its values written, so that the load reads them as they are. */
struct value_spelling {
    bool has_decimal_comma; /* the statement says so of the text cells beside them */
    bool doubts_points;     /* the load would ask if 1.204 is a thousand and more */
    bool wants_numbers;     /* so TRUE is 1 */
};

/* For one thread. It starts zeroed, but for the workbook. */
struct value_printer {
    const struct workbook *workbook;
    struct string_cache strings;
    struct buffer room;
};

/* The text lasts until the printer is next used. It fails only for a damaged file. */
bool cell_print(struct value_printer *printer, const struct stored_cell *cell,
                struct value_spelling spelling, struct text *out, struct lade_error *err);
/* Whether none of the row's cells in those columns has more than blanks. */
bool row_is_blank(struct value_printer *printer, const struct stored_row *row,
                  const struct range *range, bool *out, struct lade_error *err);
void value_printer_free(struct value_printer *printer);
#endif

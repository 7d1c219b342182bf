/*
 * Only the end of a sheet shows which rows were its last. So each chunk holds back those that may
 * be, and the next takes them over.
 */
#ifndef LADE_XLSX_FOOTER_H
#define LADE_XLSX_FOOTER_H
#include "formats/xlsx/options.h"

/* It starts zeroed. */
struct held_rows {
    struct arena arena;
    struct stored_rows rows;
};

/*
 * Cuts off the last rows that are not blank, as many as the footer has or else one, and copies them
 * to `held`. Blank rows among and after them are dropped.
 */
bool footer_hold_back(const struct xlsx_options *options, struct value_printer *printer,
                      struct stored_rows *rows, struct held_rows *held, struct lade_error *err);
/* At the end of a sheet whose footer is unstated: fails if the last row is one of totals. */
bool footer_check_totals(const struct xlsx_options *options, struct value_printer *printer,
                         const struct stored_row *last, struct lade_error *err);
#endif

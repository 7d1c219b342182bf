/* One sheet of a workbook, and all that gives its cells their values. It never changes. */
#ifndef LADE_XLSX_WORKBOOK_H
#define LADE_XLSX_WORKBOOK_H
#include "formats/xlsx/strings.h"
#include "formats/xlsx/styles.h"

/* What day 0 is. */
enum epoch {
    EPOCH_1900,     /* 31 December 1899, with a 29 February 1900 that never was */
    EPOCH_1904,     /* 1 January 1904 */
    EPOCH_1900_CALC /* 30 December 1899: LibreOffice agrees with Excel only from March 1900 */
};

struct workbook {
    struct arena arena;
    const char *sheet_name, *sheet_part;
    enum epoch epoch;
    bool asks_for_computing; /* its writer does not vouch for the values of its formulas */
    struct styles styles;
    struct shared_strings *strings; /* or NULL */
};

/*
 * `sheet` is a name or a number, or NULL for the only one that holds data. The caller frees the
 * workbook in any case.
 */
bool workbook_read(struct package *package, const char *sheet, size_t longest_row,
                   struct workbook *out, struct lade_error *err);
void workbook_free(struct workbook *workbook);
#endif

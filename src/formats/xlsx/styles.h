/* A cell holds a date only as a number. Its style's number format says that it is one. */
#ifndef LADE_XLSX_STYLES_H
#define LADE_XLSX_STYLES_H
#include "formats/xlsx/package.h"

enum number_kind { SHOWS_NUMBER, SHOWS_DATE, SHOWS_DATETIME, SHOWS_TIME, SHOWS_DURATION };

struct number_format {
    uint8_t kind;         /* enum number_kind */
    uint8_t least_digits; /* of a format that is only zeros, as for postal codes; else 0 */
};

/* The number format of each style, by the index that cells give. */
struct styles {
    struct number_format *items;
    size_t count;
};

/* For a code such as "yyyy-mm-dd" or "#,##0.00". */
struct number_format number_format_of_code(const char *code);
bool styles_read(struct package *package, const char *part, struct arena *arena, struct styles *out,
                 struct lade_error *err);
#endif

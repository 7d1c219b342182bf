/* Delimited text, as doc/csv.md describes it. */
#ifndef LADE_CSV_FORMAT_H
#define LADE_CSV_FORMAT_H
#include "formats/format.h"

extern const struct format csv_format, csv_with_names_format, csv_with_names_and_types_format,
    csv_by_name_format;
#endif

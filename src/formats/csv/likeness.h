/* Whether a line looks like the rows below it, or like the names of their columns. */
#ifndef LADE_CSV_LIKENESS_H
#define LADE_CSV_LIKENESS_H
#include "formats/csv/sample.h"

enum likeness {
    LIKE_A_ROW,
    LIKE_EITHER,   /* nothing tells, or its cells disagree */
    LIKE_A_HEADER, /* some cell stands out from its column, and none fits in */
};

enum likeness csv_likeness(const struct csv_sample *sample, size_t record);
/* Whether all that makes it like a header could also stand in a row. */
bool csv_is_thin_header(const struct csv_sample *sample, size_t record);
#endif

/* Fields load by position. This notices a head of a file which suggests that they should not. */
#ifndef LADE_CSV_HEADER_H
#define LADE_CSV_HEADER_H
#include "formats/csv/dialect.h"

/* Adds a warning if the header is in another order than the fields, or would load as a row. */
void csv_review_header(const struct csv_dialect *dialect, struct text head, bool is_final,
                       struct buffer *warning);
#endif

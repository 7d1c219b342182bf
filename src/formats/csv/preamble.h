/* The lines above a header or a first row, which are passed over. */
#ifndef LADE_CSV_PREAMBLE_H
#define LADE_CSV_PREAMBLE_H
#include "formats/csv/sample.h"

/* The first that is not blank, apart from those that the dialect skips. It may be empty. */
struct text csv_preamble_start(const struct csv_head *head, const struct csv_dialect *dialect,
                               const struct csv_header *first);
/* The line of the first that would pass for one of the rows below the header, or 0. */
uint64_t csv_preamble_find_row(const struct csv_head *head, const struct csv_header *header);
/* Where there is no header, the rows start with the first record that is as wide as they are. */
size_t csv_preamble_end(const struct csv_sample *sample, size_t first);
/* Whether the records above that one are more than remarks, and titles that a gap sets apart. */
bool csv_preamble_may_be_data(const struct csv_sample *sample, size_t first);
#endif

/* Cuts lines into fields by their widths. */
#ifndef LADE_FIXED_ROWS_H
#define LADE_FIXED_ROWS_H
#include "formats/csv/rows.h"

/* As csv_take_batch(), where the dialect is the first member of struct fixed_options. */
struct batch *fixed_take_batch(struct csv_rows *input);
#endif

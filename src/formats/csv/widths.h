/* How the rows of a file's head differ in width from its header, and how that can be read. */
#ifndef LADE_CSV_WIDTHS_H
#define LADE_CSV_WIDTHS_H
#include "formats/csv/guess.h"

/*
 * Completes a shape whose first line is that record of the sample. Rows that might have a value in
 * the wrong column get no reading, and so are refused when they are read.
 */
void csv_measure_rows(const struct csv_head *head, const struct csv_sample *sample, size_t first,
                      struct csv_shape *shape);
#endif

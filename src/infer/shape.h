/* Where the header and the rows of CSV files are, stated as properties of csv_by_name. */
#ifndef LADE_INFER_SHAPE_H
#define LADE_INFER_SHAPE_H
#include "infer/inference.h"

/*
 * States the shape, and lists the columns of all files. The list stays empty if the files do not
 * show the columns of the table that exists, which then have to be searched for by name.
 */
bool shape_settle(struct inference *inference, struct names *out, struct lade_error *err);
/* For an error that a reading of the files has met. True if they are worth reading again. */
bool shape_mend(struct inference *inference, struct lade_error *err);
/* Whether the record is one that csv_by_name passes over by default. */
bool shape_is_blank_row(const struct inference *inference, struct text raw);
/* Follows the reading, which has counted the rows without a value. */
void shape_settle_blank_rows(struct inference *inference);
/* Comes after all other offers. */
void shape_offer(struct inference *inference);
#endif

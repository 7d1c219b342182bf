/* What the user is told of typed columns that lade cannot take as they are. */
#ifndef LADE_INFER_REMARKS_H
#define LADE_INFER_REMARKS_H
#include "infer/inference.h"

/*
 * Pins the unit of each column of durations, and notes what is left out. A column that any file
 * has in a type that lade cannot read is removed from the fields.
 */
void remarks_settle(struct inference *inference, const struct column_remarks *remarks,
                    struct fields *fields);
#endif

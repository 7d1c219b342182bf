/* Many writers count every time in nanoseconds, so only the values tell whether those are used. */
#ifndef LADE_INFER_NANOSECONDS_H
#define LADE_INFER_NANOSECONDS_H
#include "infer/inference.h"

/* Reads the columns that have that unit, and makes text of those that microseconds would round. */
bool nanoseconds_keep(struct inference *inference, const struct column_remarks *remarks,
                      struct fields *fields, struct lade_error *err);
#endif

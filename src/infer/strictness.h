/* Has an inferred LOAD hold later files to the first rule, by the property "strict_spelling". */
#ifndef LADE_INFER_STRICTNESS_H
#define LADE_INFER_STRICTNESS_H
#include "infer/inference.h"

/* False for a table that a person has made, and where the user lets the column be respelt. */
bool strictness_holds_for(const struct inference *inference, const struct inferred_column *column);
/* The format that the user has stated for the column or its files, or NULL. */
const char *strictness_date_format(const struct inference *inference,
                                   const struct inferred_column *column);
/* Whether the column has dates, and the user has said that they are written as 20260131 is. */
bool strictness_reads_compact_dates(const struct inference *inference,
                                    const struct inferred_column *column);
/*
 * Needs the columns' types, and comes before spellings_state(). It states the property, and notes
 * where a code loses its spelling in a column that is not held to it.
 */
void strictness_state(struct inference *inference);
#endif

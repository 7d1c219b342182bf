/* Finds the one way in which the files write numbers, and dates, and states it in properties. */
#ifndef LADE_INFER_SPELLINGS_H
#define LADE_INFER_SPELLINGS_H
#include "infer/inference.h"

/* Where a question is left, that is the spelling of SQL, which takes none of the doubtful values.
 */
struct verdict {
    unsigned style, dates; /* among number_styles, and among the date spellings */
    bool doubts_points;
};

struct verdict spellings_settle(struct inference *inference);
/* Whether all its values are such, as the verdict reads them. */
bool holds_numbers(const struct inferred_column *column, struct verdict verdict);
bool holds_dates(const struct inferred_column *column, struct verdict verdict);
#endif

/* What became of the rows that were read: read = loaded + filtered + unselected. */
#ifndef LADE_COUNTS_H
#define LADE_COUNTS_H
#include <stdint.h>

struct row_counts {
    uint64_t loaded, filtered, unselected;
    uint64_t altered; /* values, in the loaded rows */
};
#endif

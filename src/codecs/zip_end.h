/* The record that ends a zip, from which one can tell where the zip starts and what it holds. */
#ifndef LADE_ZIP_END_H
#define LADE_ZIP_END_H
#include <stdint.h>

#include "base/text.h"

#define ZIP_END_BYTES 22
/* That record, the longest comment after it, and the two records that Zip64 puts before it. */
#define ZIP_TAIL_BYTES (ZIP_END_BYTES + UINT16_MAX + 76)

struct zip_end {
    uint16_t count;        /* of members; UINT16_MAX if it does not tell */
    uint64_t bytes_before; /* that the zip's own offsets do not count; wraps if some are missing */
    bool is_followed;      /* by more than padding */
};

/* Finds the last one in the tail of a file of that size. */
bool zip_end_find(struct text tail, uint64_t size, struct zip_end *out);
#endif

/* Sorts any number of records in little memory. Those with equal keys keep their order. */
#ifndef LADE_SORTER_H
#define LADE_SORTER_H
#include "base/error.h"
#include "base/text.h"

/* Of a longer key, only so many bytes count. */
#define SORTER_KEY_BYTES 256

struct sorter;

/* Records go to a scratch file, in sorted runs of at most `most_bytes`. */
struct sorter *sorter_new(size_t most_bytes);
bool sorter_add(struct sorter *sorter, struct text key, struct text record, struct lade_error *err);
/* Nothing can be added after this. *out lasts until the next call, and has no bytes at the end. */
bool sorter_next(struct sorter *sorter, struct text *out, struct lade_error *err);
void sorter_free(struct sorter *sorter);
#endif

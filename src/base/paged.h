/*
 * Memory for long lists that are gone through in order, such as a load's files. A large region is
 * mapped from a scratch file, and only the parts in use stay with the process.
 */
#ifndef LADE_PAGED_H
#define LADE_PAGED_H
#include <stddef.h>

#include "base/error.h"

struct paged {
    void *bytes; /* zeroed at first */
    size_t size;
    struct paged *next; /* among those that are mapped */
};

bool paged_open(size_t size, struct paged **out, struct lade_error *err);
/* Tells that so many items have been visited. Now and then it gives all pages back to the kernel.
 */
void paged_pass(size_t items);
void paged_close(struct paged *region);
#endif

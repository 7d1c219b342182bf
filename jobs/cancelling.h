/* Stops a load that waits in the queue, or runs in any process. */
#ifndef LADE_CANCELLING_H
#define LADE_CANCELLING_H
#include "catalog/catalog.h"

/*
 * Returns once the load has ended, and fails if it finished first or does not stop. With `force`,
 * the process of one that does not stop is killed.
 */
bool load_cancel(struct catalog *catalog, int64_t id, bool force, const struct cancel *cancel,
                 struct lade_error *err);
#endif

/* How a full SYNC replaces its destination's rows, so that it loses nothing of other people's. */
#ifndef LADE_SYNC_REPLACING_H
#define LADE_SYNC_REPLACING_H
#include "inputs/sync/sync.h"

/* Sets the load's options: to overwrite the table, or to update its rows by key. */
bool sync_choose_replacing(const struct sync *sync, struct load_plan *load, struct lade_error *err);
#endif

/* What makes the destination of a SYNC fit its source. */
#ifndef LADE_SYNC_SCHEMA_H
#define LADE_SYNC_SCHEMA_H
#include "inputs/sync/sync.h"

/* Plans to create or alter the destination, and leaves the sync with the table that comes of it. */
bool sync_plan_schema(struct sync *sync, struct lade_error *err);
/* follow.c: its part for a destination that exists. */
bool sync_plan_following(struct sync *sync, struct lade_error *err);
#endif

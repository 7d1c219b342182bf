/* Another table as the input of a load: SYNC. */
#ifndef LADE_SYNC_INPUT_H
#define LADE_SYNC_INPUT_H
#include "load/input.h"

extern const struct input_methods sync_input;

/* The plan includes creating or altering the destination. */
bool plan_sync(const struct planner *planner, const struct statement *statement,
               struct load_plan **out, struct lade_error *err);
#endif

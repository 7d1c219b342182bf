/* The rows of a VALUES list, as a feed. */
#ifndef LADE_INSERT_VALUES_H
#define LADE_INSERT_VALUES_H
#include "feed/feed.h"
#include "plan/load_plan.h"

struct feed *feed_of_values(const struct input_plan *input);
#endif

/* A load's statement again, for a local file that holds its rejected rows corrected. */
#ifndef LADE_PLAN_REPLAY_H
#define LADE_PLAN_REPLAY_H
#include "plan/load_plan.h"

struct replay {
    const char *statement;
    size_t clause;
    const char *format; /* that the original was read in */
    const struct original *original;
    const char *path;
};

/* The planner gives the label. The plan never overwrites, and leaves new files alone. */
bool plan_replay(const struct planner *planner, const struct replay *replay, struct load_plan **out,
                 struct lade_error *err);
#endif

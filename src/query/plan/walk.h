/* Visits the steps of a plan, each before those that feed it. */
#ifndef LADE_PLAN_WALK_H
#define LADE_PLAN_WALK_H
#include "query/plan/steps.h"

struct visit {
    const struct step *step;
    int depth;
    bool is_repeat; /* a WITH query that was visited before: the steps below it are left out */
};

typedef void step_visitor(void *context, struct visit visit);

void walk_plan(const struct query_plan *plan, step_visitor *visitor, void *context);
#endif

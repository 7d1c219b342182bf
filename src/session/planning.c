/* A load's timeout also covers its planning, which may wait for a target or read files. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "session/statements.h"

struct planning planning_start(struct session *session, const struct properties *properties,
                               const char *key)
{
    const struct planning planning = { session, clock_steady(), load_timeout_of(properties, key) };

    session->cancel.deadline = planning.since + planning.seconds * MICROS_PER_SECOND;
    return planning;
}

bool planning_end(struct planning planning, struct load_plan *plan, struct lade_error *err)
{
    const bool is_late = clock_steady() >= planning.session->cancel.deadline;

    planning.session->cancel.deadline = 0;
    if (plan) {
        plan->planning_micros = clock_steady() - planning.since;
        return true;
    }
    if (is_late && err->code == ERROR_TIMEOUT) {
        snprintf(err->cause, sizeof err->cause,
                 "the load could not start within its timeout of %" PRId64 " s", planning.seconds);
        error_hint(err, "Nothing was loaded. Try again, or raise the timeout.");
    }
    return false;
}

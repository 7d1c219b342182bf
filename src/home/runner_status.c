#include "home/runner_status.h"

#include "base/clock.h"

void runner_enter_state(struct runner_status *status, enum runner_state state, const char *reason)
{
    status->state = state;
    status->reason = reason;
    status->changed_at = clock_now();
    status->resumes_at = 0;
}

bool runner_is_held(const struct home *home, const struct runner_status *status)
{
    return status->attempt && lease_is_held(home, status->attempt, NULL);
}

enum runner_state runner_state_now(const struct home *home, const struct runner_status *status)
{
    if (status->state == RUNNER_RUNNING && !runner_is_held(home, status))
        return RUNNER_PENDING;
    return status->state;
}

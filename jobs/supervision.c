#include "jobs/supervision.h"

#include <assert.h>

#include "base/clock.h"
#include "base/memory.h"
#include "jobs/notify.h"
#include "jobs/scheduler.h"

/* A runner that dies at once is not started faster than this. */
#define RESTART_MICROS (250 * MICROS_PER_MILLI)
#define FIRST_PAUSE_SECONDS 2
#define LONGEST_PAUSE_SECONDS 300
/* So many faults in a row take about ten minutes. They are then notified, and each time they
 * double. */
#define FAULTS_WORTH_TELLING 9
#define STOP_POLL_MICROS (10 * MICROS_PER_MILLI)

/* A pause that is longer than any means that the clock has gone back. */
static bool pause_is_over(const struct runner_status *status)
{
    int64_t left = status->resumes_at - clock_now();

    return status->resumes_at && (left <= 0 || left > LONGEST_PAUSE_SECONDS * MICROS_PER_SECOND);
}

bool runner_is_due(const struct home *home, const struct runner_status *status)
{
    bool is_due = status->state == RUNNER_PENDING ||
                  (status->state == RUNNER_RUNNING &&
                   llabs(clock_now() - status->changed_at) > RESTART_MICROS) ||
                  (status->state == RUNNER_PAUSED && pause_is_over(status));

    return is_due && !runner_is_held(home, status);
}

bool runner_take_lease(struct runner_claim *claim, struct runner_status *status,
                       struct lade_error *err)
{
    assert(!claim->lease);
    if (status->attempt)
        lease_remove(claim->home, status->attempt);
    status->attempt = claim->attempt;
    return lease_take(claim->home, claim->attempt, &claim->lease, err);
}

bool runner_inherit_lease(const struct home *home, const struct runner_status *status,
                          struct cancel *cancel, struct lease **out, struct lade_error *err)
{
    if (!status->attempt)
        return error_set(err, ERROR_NOT_FOUND, "the job is not to be run");
    if (!lease_inherit(home, status->attempt, WORKER_LEASE_DESCRIPTOR, out, err))
        return false;
    cancel->from_outside = lease_cancellation(*out);
    cancel->shown_deadline = lease_deadline(*out);
    return true;
}

bool runner_is_current(const struct runner_status *status, const char *attempt)
{
    return status->state == RUNNER_RUNNING && strcmp(status->attempt, attempt) == 0;
}

void runner_pause(struct runner_status *status, const struct lade_error *failure,
                  const char *reason)
{
    const int64_t seconds =
        MIN(FIRST_PAUSE_SECONDS << MIN(status->faults, 16), LONGEST_PAUSE_SECONDS);

    runner_enter_state(status, RUNNER_PAUSED, reason);
    if (!error_is_transient(failure) && failure->code != ERROR_IO)
        return;
    status->resumes_at = clock_now() + seconds * MICROS_PER_SECOND;
    status->faults++;
}

static bool is_worth_telling(const struct runner_status *status, const struct lade_error *failure)
{
    if (failure->code == ERROR_CANCELLED || status->state < RUNNER_PAUSED)
        return false;
    int64_t told_at = FAULTS_WORTH_TELLING;

    while (told_at < status->faults)
        told_at *= 2;
    return !status->resumes_at || status->faults == told_at;
}

static bool send_alert(struct home *home, const struct properties *properties,
                       const struct alert *alert, const struct cancel *cancel,
                       struct lade_error *err)
{
    struct home_settings settings;
    struct arena arena = { 0 };
    const bool ok = home_read_settings(home, &arena, &settings, err) &&
                    settings_apply(&settings, properties, err) &&
                    notify(&settings, alert, cancel, NULL, err);

    arena_free(&arena);
    return ok;
}

bool runner_notify(struct home *home, const char *job, const struct properties *properties,
                   const struct runner_status *status, const struct lade_error *failure,
                   const struct cancel *cancel, struct lade_error *err)
{
    const struct task task = { .job_name = job };
    const struct alert alert = { &task, failure, MAX(status->faults, 1) };

    return !is_worth_telling(status, failure) || send_alert(home, properties, &alert, cancel, err);
}

bool runner_notify_recovery(struct home *home, const char *job, const struct properties *properties,
                            int64_t faults, const struct cancel *cancel, struct lade_error *err)
{
    const struct task task = { .job_name = job };
    const struct alert alert = { &task, NULL, faults };

    return faults < FAULTS_WORTH_TELLING || send_alert(home, properties, &alert, cancel, err);
}

bool runner_stop(const struct home *home, const struct runner_status *status,
                 const struct cancel *cancel, struct lade_error *err)
{
    const int64_t since = clock_steady();

    while (!home_is_dry_run(home) && runner_is_held(home, status)) {
        if (!lease_cancel(home, status->attempt, err))
            return false;
        if (!cancel_check_wait(cancel, since, "the job's runner to stop", err))
            return false;
        if (!cancel_sleep(cancel, STOP_POLL_MICROS, err))
            return false;
    }
    return true;
}

/*
 * A password changes first at its server, and then in the home. A job that logs in between the two
 * pauses, and would stay so although its login has been put right.
 */
#include "base/memory.h"
#include "session/definitions.h"

/* The home has only the words of the server that refused. */
static bool is_paused_by_login(const struct runner_status *status)
{
    static const char *const marks[] = { "authentication failed", "AuthenticationFailed",
                                         "Access denied for user", "InvalidAccessKeyId",
                                         "SignatureDoesNotMatch" };

    if (status->state != RUNNER_PAUSED || status->resumes_at || !status->reason)
        return false;
    for (size_t i = 0; i < COUNT(marks); i++)
        if (strcasestr(status->reason, marks[i]))
            return true;
    return false;
}

static bool resume_stream(struct streaming_job *job, void *context, struct lade_error *err)
{
    (void)context, (void)err;
    runner_enter_state(&job->status, RUNNER_PENDING, NULL);
    return true;
}

static bool resume_routine(struct routine *routine, void *context, struct lade_error *err)
{
    (void)context, (void)err;
    runner_enter_state(&routine->status, RUNNER_PENDING, NULL);
    return true;
}

bool logins_retry(struct home *home, struct arena *arena, struct names *resumed,
                  struct lade_error *err)
{
    struct streaming_jobs streams;
    struct routines routines;

    if (!home_list_streaming_jobs(home, 0, arena, &streams, err) ||
        !home_list_routines(home, &(struct routine_search){ 0 }, arena, &routines, err))
        return false;
    for (size_t i = 0; i < streams.count; i++) {
        const struct streaming_job *job = &streams.items[i];

        if (!is_paused_by_login(&job->status) ||
            text_starts_with(text_of(job->status.reason), TEXT("DROP JOB")))
            continue;
        if (!home_change_streaming_job(home, job->job.id, resume_stream, NULL, arena, NULL, err))
            return false;
        *LIST_PUSH(arena, resumed) = job->job.name;
    }
    for (size_t i = 0; i < routines.count; i++) {
        const struct routine *routine = &routines.items[i];

        if (!is_paused_by_login(&routine->status))
            continue;
        if (!home_change_routine(home, routine->id, resume_routine, NULL, arena, NULL, err))
            return false;
        *LIST_PUSH(arena, resumed) = routine->name;
    }
    return true;
}

bool command_retry_logins(const struct command *command, struct lade_error *err)
{
    struct names resumed = { 0 };

    if (!logins_retry(command->session->home, command->planner->arena, &resumed, err))
        return false;
    for (size_t i = 0; i < resumed.count; i++)
        command_warn(command, "job \"%s\" had paused because a login was refused, and tries again",
                     resumed.items[i]);
    return true;
}

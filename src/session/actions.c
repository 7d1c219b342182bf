/* Each action builds the syntax tree of its statement, and so has that statement's rights. */
#include "session/actions.h"

#include <assert.h>
#include <inttypes.h>

#include "load/recovery.h"
#include "session/statements.h"

bool session_is_admin(struct session *session, bool *out, struct lade_error *err)
{
    struct call call;

    if (!call_start(&call, session, NULL, "/", err))
        return call_end(&call, false);
    *out = rights_hold(call.planner.rights, PRIVILEGE_ADMIN, NULL, NULL);
    return call_end(&call, true);
}

bool command_find_load_by_id(const struct command *command, int64_t id, struct history_entry *out,
                             struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct history_search search = { .id = id, .rights = planner->rights };
    struct history_entries found;

    recover_orphans_briefly(planner->catalog, NULL, planner->cancel);
    if (!history_list(command->session->home, &search, planner->arena, &found, err))
        return false;
    if (!found.count)
        return error_set(err, ERROR_NOT_FOUND, "the history has no load %" PRId64, id);
    *out = found.items[0];
    return true;
}

bool session_check_load(struct session *session, int64_t id, const char *label,
                        struct lade_error *err)
{
    struct history_entry load;
    struct call call;

    if (!call_start(&call, session, NULL, "/", err))
        return call_end(&call, false);
    if (id)
        return call_end(&call, command_find_load_by_id(&call.command, id, &load, err));
    /* What it refuses is a label that several databases have, of which the page offers a choice. */
    return call_end(&call, command_find_load(&call.command, label, &load, err) ||
                               err->code == ERROR_REFUSED);
}

static bool run_built(struct session *session, const struct statement *statement,
                      struct lade_error *err)
{
    return session_run_statement(session, statement, "/", err);
}

bool session_run_job(struct session *session, const char *name, int64_t run, struct lade_error *err)
{
    assert(session->settings->queues != QUEUES_NOTHING);
    const struct statement statement = { STATEMENT_RUN_JOB, .name.name = name,
                                         .job = { .task = run, .is_new_run = !run } };

    return run_built(session, &statement, err);
}

bool session_steer_job(struct session *session, const char *name, bool pauses,
                       struct lade_error *err)
{
    const struct statement statement = { pauses ? STATEMENT_PAUSE_JOB : STATEMENT_RESUME_JOB,
                                         .name.name = name };

    return run_built(session, &statement, err);
}

bool session_steer_streaming_job(struct session *session, const char *name, bool pauses,
                                 struct lade_error *err)
{
    struct arena arena = { 0 };
    struct job job;
    bool ok = home_find_job(session->home, name, &arena, &job, err);

    if (ok && !job.is_streaming)
        ok = error_set(err, ERROR_NOT_FOUND, "there is no streaming job named \"%s\"", job.name);
    arena_free(&arena);
    return ok && session_steer_job(session, name, pauses, err);
}

bool session_steer_routine(struct session *session, const char *database, const char *name,
                           bool pauses, struct lade_error *err)
{
    const struct statement statement = { pauses ? STATEMENT_PAUSE_ROUTINE
                                                : STATEMENT_RESUME_ROUTINE,
                                         .name = { .database = database, .name = name } };

    return run_built(session, &statement, err);
}

bool session_cancel_run(struct session *session, int64_t id, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct tasks found;
    bool ok = queue_list(session->home, &(struct task_search){ .id = id }, &arena, &found, err);

    if (ok && !(found.count && found.items->job))
        ok = error_set(err, ERROR_NOT_FOUND, "there is no run %" PRId64, id);
    if (ok)
        ok = run_built(session,
                       &(struct statement){ STATEMENT_CANCEL_TASK,
                                            .name.name = found.items->job_name, .job.task = id },
                       err);
    arena_free(&arena);
    return ok;
}

static bool cancel_load(const struct command *command, int64_t id, struct lade_error *err)
{
    struct history_entry load;

    if (!command_find_load_by_id(command, id, &load, err))
        return false;
    if (load.state > LOAD_PREPARED)
        return error_set(err, ERROR_REFUSED, "load \"%s\" has ended already", load.label);
    return command_cancel_load(command, &load, err);
}

bool session_cancel_load(struct session *session, int64_t id, struct lade_error *err)
{
    struct call call;

    return call_end(&call, call_start(&call, session, NULL, "/", err) &&
                               cancel_load(&call.command, id, err));
}

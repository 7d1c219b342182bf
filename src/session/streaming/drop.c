/* Dropping a streaming job, or what it needs. A subscription must never be forgotten silently. */
#include "catalog/external.h"
#include "home/registry.h"
#include "jobs/streaming/claim.h"
#include "session/streaming/definition.h"

static void warn(const struct command *command, const char *warning)
{
    client_of(command)->methods->show_warning(client_of(command), warning);
}

static bool unsubscribe(const struct command *command, struct streaming_definition *definition,
                        struct lade_error *err)
{
    struct streaming_plan plan;
    bool was_there;

    if (definition->job.kind == STREAMING_FILES || is_dry_run(command))
        return true;
    if (!script_find(command->session->home, definition->job.job.script, command->planner->arena,
                     &definition->script, err))
        return false;
    if (!definition_plan(command, definition, &plan, err))
        return false;
    /* It removes only what the job has made, so it needs none of the rights that the owner had. */
    plan.planner.rights = NULL;
    if (!streaming_open_source(&plan, err))
        return false;
    return capture_drop(&plan.planner, &plan.capture, &was_there, err);
}

static bool leave_subscription(const struct command *command, const struct streaming_job *job,
                               struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    const char *cause = arena_string(arena, err->cause), *id;

    if (err->code == ERROR_CANCELLED)
        return false;
    if (!rights_check_admin(command->planner->rights, "leave a job's slot in its source", err))
        return false;
    if (!home_find_subscription(command->session->home, capture_key_of_job(job->job.name, arena),
                                arena, &id, err))
        return false;
    warn(command,
         arena_printf(arena,
                      "the job is dropped, but database \"%s\" may still have its position: %s",
                      job->database, cause));
    if (id)
        warn(command,
             arena_printf(
                 arena,
                 "the source \"%s\" may still have the replication slot and the publication "
                 "lade_%s. A slot keeps the log for ever: remove it there, or create this "
                 "job again and drop it",
                 job->source_name, id));
    return true;
}

static bool note_reason(struct streaming_job *job, void *reason, struct lade_error *err)
{
    (void)err;
    if (job->status.state == RUNNER_PAUSED && job->is_created)
        job->status.reason = *(const char **)reason;
    return true;
}

static bool keep_job(const struct command *command, const struct streaming_job *job,
                     struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    const char *reason =
        arena_printf(arena, "DROP JOB failed: %s", streaming_describe_failure(err, arena));
    struct lade_error is_paused_anyway;

    home_change_streaming_job(command->session->home, job->job.id, note_reason, &reason, arena,
                              NULL, &is_paused_anyway);
    error_add_place(err, "job \"%s\"", job->job.name);
    return error_hint(err, "The job stays, paused, so that its slot is not forgotten. Try again "
                           "when the source and the target answer, or use DROP JOB ... FORCE.");
}

static bool drop_held(const struct command *command, struct streaming_definition *definition,
                      struct lade_error *err)
{
    const struct streaming_job *job = &definition->job;

    if (!unsubscribe(command, definition, err)) {
        if (!command->statement->force)
            return keep_job(command, job, err);
        if (!leave_subscription(command, job, err))
            return false;
    }
    return home_remove_job(command->session->home, &job->job, err);
}

bool command_drop_streaming_job(const struct command *command, const struct job *job,
                                struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct streaming_definition definition = { .job.job = *job };
    struct lease *lease = NULL;

    if (!streaming_hold(command->session->home, &definition.job, "paused by DROP JOB",
                        planner->cancel, planner->arena, &lease, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    const bool ok = drop_held(command, &definition, err);

    lease_release(lease);
    return ok;
}

static bool depends_on(const struct streaming_job *job, enum statement_kind kind, const char *name)
{
    if (job->kind == STREAMING_FILES)
        return false;
    if (kind == STATEMENT_DROP_USER)
        return strcmp(job->job.user, name) == 0;
    if (kind == STATEMENT_DROP_CATALOG)
        return external_owns(name, job->source_name);
    return strcmp(job->source_name, name) == 0 || strcmp(job->database, name) == 0;
}

bool command_guard_captures(const struct command *command, const char *name, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct arena *arena = command->planner->arena;
    struct streaming_jobs all;

    if (!home_list_streaming_jobs(command->session->home, 0, arena, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        const char *job = all.items[i].job.name;

        if (!depends_on(&all.items[i], statement->kind, name))
            continue;
        if (statement->kind == STATEMENT_DROP_DATABASE && !statement->force) {
            error_set(err, ERROR_REFUSED, "the streaming job \"%s\" uses database \"%s\"", job,
                      name);
            return error_hint(err, "DROP JOB first, which removes its slot, or add FORCE. ALTER "
                                   "DATABASE gives it another URL or password.");
        }
        warn(command, arena_printf(arena,
                                   "the streaming job \"%s\" cannot run without \"%s\", and its "
                                   "source may keep its log until DROP JOB has removed its slot",
                                   job, name));
    }
    return true;
}

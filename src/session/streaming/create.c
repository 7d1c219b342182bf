/* CREATE JOB ... ON STREAMING */
#include "catalog/label.h"
#include "jobs/definition.h"
#include "session/streaming/definition.h"

/* Short enough to be whole in every label that starts with it. */
#define LONGEST_NAME_IN_LABEL 60

/* Labels that start with it are this job's, and not those of an earlier one of its name. */
static const char *make_label_stem(const char *job, struct arena *arena)
{
    const char *start = arena_printf(arena, "%.*s", LONGEST_NAME_IN_LABEL, job);

    return label_join(arena, start, label_hash(arena, label_generate(arena, "")));
}

static bool define_work(const struct command *command, struct streaming_definition *self,
                        struct lade_error *err)
{
    const struct ast_job *written = &command->statement->job;
    const struct ast_name *mirrored = &written->mirror.database;
    const struct ast_name destination =
        written->body ? written->body->name
                      : (struct ast_name){ mirrored->name, .at = mirrored->at };
    struct streaming_job *job = &self->job;
    const struct ast_from *call;
    struct target *target;

    if (!planner_find_database(command->planner, &destination, &job->database, &target, err))
        return false;
    self->script = command_keep_plainly(command, job->database, TEXT(""), command->statement->at);
    if (written->body) {
        definition_take_insert(command, self);
        return streaming_find_call(written->body, &call, &job->kind, err);
    }
    job->kind = STREAMING_MIRROR;
    job->source_type = written->mirror.type;
    definition_take_mirror(command, self);
    return true;
}

static bool define(const struct command *command, struct streaming_definition *out,
                   struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct planner *planner = command->planner;
    struct streaming_orders orders;

    *out = (struct streaming_definition){ 0 };
    out->job.job = (struct job){ .name = statement->name.name,
                                 .user = planner->user,
                                 .strategy = "",
                                 .schedule = { .zone = "", .starts_at = planner->environment.now },
                                 .comment = statement->job.comment,
                                 .created_at = planner->environment.now };
    if (!job_check_name(&statement->name, err))
        return false;
    if (!define_work(command, out, err))
        return false;
    if (!definition_take_properties(command, out, &orders, err))
        return false;
    return definition_take_orders(&orders, &out->job, planner->arena, err);
}

static bool mark_created(struct streaming_job *job, void *context, struct lade_error *err)
{
    (void)context, (void)err;
    job->is_created = true;
    runner_enter_state(&job->status, RUNNER_PENDING, NULL);
    return true;
}

static bool add_ready_job(struct home *home, struct streaming_definition *self,
                          struct lade_error *err)
{
    mark_created(&self->job, NULL, err);
    return home_add_streaming_job(home, &self->job, &self->script, err);
}

/*
 * The home has the job before the source has anything of it. So of two that want one name only one
 * subscribes, and after a kill DROP JOB can remove what is there.
 */
static bool add_and_subscribe(const struct command *command, struct streaming_definition *self,
                              const struct streaming_plan *plan, bool *is_taken,
                              struct lade_error *err)
{
    struct home *home = command->session->home;
    struct streaming_job *job = &self->job;
    struct lade_error trouble;

    runner_enter_state(&job->status, RUNNER_PAUSED,
                       "its CREATE JOB has not ended. If that was killed, drop the job and create "
                       "it again.");
    if (!home_add_streaming_job(home, job, &self->script, err)) {
        *is_taken = err->code == ERROR_EXISTS;
        return false;
    }
    if (capture_create(&plan->planner, &plan->capture, capture_client_for(command), err))
        return home_change_streaming_job(home, job->job.id, mark_created, NULL,
                                         command->planner->arena, NULL, err);
    if (!home_remove_job(home, &job->job, &trouble))
        client_of(command)->methods->show_error(client_of(command), &trouble);
    return false;
}

static bool create_capture(const struct command *command, struct streaming_definition *self,
                           struct streaming_plan *plan, struct lade_error *err)
{
    struct home *home = command->session->home;
    struct lease *lease = NULL;
    bool is_taken = false;

    if (!streaming_check_rights(plan, plan->planner.rights, err))
        return false;
    if (!streaming_open_source(plan, err))
        return false;
    self->job.source_name = plan->capture.source;
    if (is_dry_run(command))
        return capture_check(&plan->planner, &plan->capture, capture_client_for(command), err) &&
               add_ready_job(home, self, err);

    self->job.status.attempt = label_generate(command->planner->arena, "");
    if (!lease_take(home, self->job.status.attempt, &lease, err))
        return false;
    const bool ok = add_and_subscribe(command, self, plan, &is_taken, err);

    lease_release(lease);
    return ok || (is_taken && command->statement->optional);
}

bool command_create_streaming_job(const struct command *command, struct lade_error *err)
{
    struct streaming_definition definition;
    struct streaming_job *job = &definition.job;
    struct streaming_plan plan;

    if (!define(command, &definition, err))
        return false;
    if (job->kind == STREAMING_FILES)
        job->source_name = make_label_stem(job->job.name, command->planner->arena);
    if (!definition_plan(command, &definition, &plan, err))
        return false;
    if (job->kind != STREAMING_FILES)
        return create_capture(command, &definition, &plan, err);
    if (!definition_check_files(command, &plan, err))
        return false;
    return add_ready_job(command->session->home, &definition, err) ||
           command_excuses(command, ERROR_EXISTS, err);
}

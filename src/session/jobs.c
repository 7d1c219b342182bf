/* The statements about jobs. They go on in scheduled/ or streaming/, by the kind of job. */
#include <inttypes.h>

#include "home/followers.h"
#include "home/parent_runs.h"
#include "home/settings.h"
#include "jobs/definition.h"
#include "session/definitions.h"

bool command_check_notifying(const struct command *command, struct lade_error *err)
{
    const struct properties *properties = &command->statement->properties;

    if (!property_find(properties, "notify_command") && !property_find(properties, "notify_url"))
        return true;
    return rights_check_admin(command->planner->rights, "name a command or a URL to notify", err);
}

/*
 * The same command, with the properties that the job is to store. A "notify_url" that keeps its
 * references is a template there, which KEEP_ENV marks. A NULL value takes that mark away.
 */
static bool keep_references(const struct command *given, struct command *out,
                            struct lade_error *err)
{
    struct arena *arena = given->planner->arena;
    const struct properties *written = &given->statement->properties;
    const struct property *url = property_find(written, "notify_url");
    struct properties templates, checked = { 0 }, stored = { 0 };
    struct job old;

    *out = *given;
    if (!url && property_find(written, KEEP_ENV))
        return error_at(err, property_find(written, KEEP_ENV)->at,
                        "a job's \"" KEEP_ENV "\" is only for its \"notify_url\"");
    if (!url)
        return true;
    *LIST_PUSH(arena, &checked) = *url;
    if (!settings_apply(&(struct home_settings){ 0 }, &checked, err))
        return false;
    if (home_find_job(given->session->home, given->statement->name.name, arena, &old, err) &&
        property_find(&old.properties, KEEP_ENV))
        *LIST_PUSH(arena, &stored) = *property_find(&old.properties, "notify_url");
    if (!command_read_templates(given, &stored, &templates, err))
        return false;
    struct statement *statement = arena_copy(arena, given->statement, sizeof *statement);
    struct property template = *property_find(&templates, "notify_url");
    const bool keeps = templates_have_references(&(struct properties){ &template, 1 });

    statement->properties = (struct properties){ 0 };
    properties_append(&statement->properties, written, arena);
    properties_set(&statement->properties, (struct property){ .key = KEEP_ENV }, arena);
    properties_set(&statement->properties, keeps ? template : *url, arena);
    *LIST_PUSH(arena, &statement->properties) =
        (struct property){ KEEP_ENV, keeps ? "true" : NULL, url->at };
    out->statement = statement;
    return true;
}

static bool look_for_job(const struct command *command, struct job *out, bool *exists,
                         struct lade_error *err)
{
    *exists = command_find_job(command, out, err);
    return *exists || err->code == ERROR_NOT_FOUND;
}

static bool compare(const struct command *command, const struct job *old, struct names *differences,
                    struct lade_error *err)
{
    if (old->is_streaming != command->statement->job.is_streaming) {
        *LIST_PUSH(command->planner->arena, differences) = "whether it is a streaming job";
        return true;
    }
    return old->is_streaming ? command_compare_streaming_job(command, old, differences, err)
                             : command_compare_scheduled_job(command, old, differences, err);
}

bool command_compare_job(const struct command *command, bool *exists, struct names *differences,
                         struct lade_error *err)
{
    struct command kept;
    struct job old;

    if (!look_for_job(command, &old, exists, err) || !keep_references(command, &kept, err))
        return false;
    return !*exists || compare(&kept, &old, differences, err);
}

static const char *list_in_words(const struct names *names, const char *quote, struct arena *arena)
{
    struct buffer list = { 0 };

    for (size_t i = 0; i < names->count; i++)
        buffer_printf(&list, "%s%s%s%s",
                      !i                     ? ""
                      : i + 1 < names->count ? ", "
                                             : " and ",
                      quote, names->items[i], quote);
    return buffer_finish(&list, arena).bytes;
}

/* IF NOT EXISTS has always passed over a job, whatever it said of it. */
static void warn_if_different(const struct command *command, const struct job *old)
{
    struct arena *arena = command->planner->arena;
    struct client *client = client_of(command);
    struct names differences = { 0 };
    struct lade_error trouble;

    if (!rights_own(command->planner->rights, old->user))
        *LIST_PUSH(arena, &differences) = "the user";
    else if (!compare(command, old, &differences, &trouble))
        *LIST_PUSH(arena, &differences) = trouble.cause;
    if (differences.count)
        client->methods->show_warning(
            client, arena_printf(arena,
                                 "job \"%s\" exists and stays as it is, though it differs: %s. "
                                 "CREATE OR REPLACE JOB changes it",
                                 old->name, list_in_words(&differences, "", arena)));
}

static bool refuse_other_kind(const struct job *old, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "job \"%s\" %s, and cannot become the other kind", old->name,
              old->is_streaming ? "is a streaming job" : "has a schedule");
    return error_hint(err, "Create a job under another name, and then drop this one.");
}

static bool create_job(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const bool is_streaming = statement->job.is_streaming;
    bool exists = false;
    struct job old;

    if (!command_check_notifying(command, err))
        return false;
    if (statement->optional && !statement->explain &&
        home_find_job(command->session->home, statement->name.name, command->planner->arena, &old,
                      err)) {
        warn_if_different(command, &old);
        return true;
    }
    if (statement->replaces && !look_for_job(command, &old, &exists, err))
        return false;
    if (exists && old.is_streaming != is_streaming)
        return refuse_other_kind(&old, err);
    if (!is_streaming)
        return command_define_scheduled_job(command, exists ? &old : NULL, err);
    return exists ? command_replace_streaming_job(command, &old, err)
                  : command_create_streaming_job(command, err);
}

static bool alter_job(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct ast_job *written = &statement->job;
    struct job old;

    if (!command_find_job(command, &old, err))
        return false;
    if (old.is_streaming ? written->has_schedule : written->mirror.type != NULL)
        return refuse_other_kind(&old, err);
    if (old.is_streaming)
        return command_alter_streaming_job(command, &old, err);
    if (!written->has_schedule && !written->comment && !written->body &&
        !statement->properties.count)
        return error_set(err, ERROR_REFUSED, "the ALTER JOB changes nothing");
    return command_check_notifying(command, err) &&
           command_define_scheduled_job(command, &old, err);
}

bool run_create_job(const struct command *command, struct lade_error *err)
{
    struct command kept;

    return keep_references(command, &kept, err) && create_job(&kept, err);
}

bool run_alter_job(const struct command *command, struct lade_error *err)
{
    struct command kept;

    return keep_references(command, &kept, err) && alter_job(&kept, err);
}

bool command_find_job(const struct command *command, struct job *out, struct lade_error *err)
{
    return home_find_job(command->session->home, command->statement->name.name,
                         command->planner->arena, out, err) &&
           (rights_own(command->planner->rights, out->user) ||
            rights_check_admin(command->planner->rights, "touch another user's job", err));
}

bool command_find_scheduled_job(const struct command *command, struct job *out,
                                struct lade_error *err)
{
    if (!command_find_job(command, out, err))
        return false;
    if (!out->is_streaming)
        return true;
    error_set(err, ERROR_REFUSED, "job \"%s\" is a streaming job, which has no single runs",
              out->name);
    return error_hint(err, "\"lade serve\" runs it. PAUSE JOB stops it, and RESUME JOB goes on.");
}

/* Earlier runs would read what the parents' later runs have left, so they need asking for. */
static bool pass_over_paused_runs(const struct command *command, const struct job *job,
                                  struct lade_error *err)
{
    const struct zone *zone = schedule_zone(&job->schedule);
    const struct task task = { .job = job->id, .script = job->script };
    struct arena *arena = command->planner->arena;
    struct passed_runs passed;
    int policy;

    if (!job_read_missed_runs(&job->properties, &policy, err))
        return false;
    if (!job->parents.count || !job->is_paused || policy == MISSED_ALL || is_dry_run(command))
        return true;
    if (!parent_runs_queue_latest(command->session->home, task, &passed, err))
        return false;
    if (passed.count)
        command_warn(command,
                     "job \"%s\" makes up only the last run of its pause, and not the %" PRId64
                     " from %s to %s. RUN JOB with that range does, on the tables as they are now",
                     job->name, passed.count, zone_print(zone, passed.first, arena),
                     zone_print(zone, passed.last, arena));
    return true;
}

bool run_pause_or_resume_job(const struct command *command, struct lade_error *err)
{
    struct job job;

    if (!command_find_job(command, &job, err))
        return false;
    if (job.is_streaming)
        return command_steer_streaming_job(command, job.id, err);
    if (command->statement->kind == STATEMENT_PAUSE_JOB)
        job.is_paused = true;
    else if (!pass_over_paused_runs(command, &job, err))
        return false;
    else
        job_resume(&job, command->planner->environment.now);
    return home_update_job(command->session->home, &job, err);
}

static bool check_unfollowed(const struct command *command, const struct job *job,
                             struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct names followers = { 0 };

    if (!followers_list(command->session->home, job->name, arena, &followers, err))
        return false;
    if (!followers.count || command->statement->force)
        return true;
    error_set(err, ERROR_REFUSED, "job \"%s\" is followed by %s, which would never run again",
              job->name, list_in_words(&followers, "\"", arena));
    return error_hint(err, "CREATE OR REPLACE JOB changes a job in place. With FORCE it is "
                           "dropped, and they wait for a new job of its name.");
}

bool run_drop_job(const struct command *command, struct lade_error *err)
{
    struct job job;

    if (!command_find_job(command, &job, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    if (job.is_streaming)
        return command_drop_streaming_job(command, &job, err);
    return check_unfollowed(command, &job, err) &&
           home_remove_job(command->session->home, &job, err);
}

bool run_cancel_task(const struct command *command, struct lade_error *err)
{
    struct home *home = command->session->home;
    int64_t id = command->statement->job.task;
    struct tasks found;
    struct job job;

    if (!command_find_scheduled_job(command, &job, err) ||
        !queue_list(home, &(struct task_search){ id, job.id, .is_open = true },
                    command->planner->arena, &found, err))
        return false;
    if (!found.count)
        return error_set(err, ERROR_NOT_FOUND,
                         "job \"%s\" has no task %" PRId64 " that waits or runs", job.name, id);
    return queue_cancel(home, id, err);
}

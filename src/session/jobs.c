/* The statements that make and change jobs. Those for streaming jobs go on in streaming/. */
#include <inttypes.h>

#include "inputs/sync/input.h"
#include "jobs/schedule.h"
#include "session/show/listing.h"

#define RUNS_EXPLAINED 10

static bool show_next_runs(const struct command *command, const struct job *job,
                           struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("DueTime", "DueTimeUTC", NULL));
    const struct zone *zone = zone_find(text_of(job->schedule.zone));
    struct arena *arena = command->planner->arena;
    int64_t due = job->next_due;

    for (int i = 0; due && i < RUNS_EXPLAINED; i++, due = schedule_next(&job->schedule, due))
        listing_add_row(&listing, CELLS(zone_print(zone, due, arena),
                                        zone_print(zone_find(TEXT("UTC")), due, arena)));
    return listing_show(&listing, err);
}

/* Planning it only shows now what would fail at every run. */
static bool keep_body(const struct command *command, struct kept_script *out,
                      struct lade_error *err)
{
    const struct ast_job *job = &command->statement->job;
    const struct statement *body = job->body;
    struct load_plan *plan;
    struct target *target;

    if (body->kind == STATEMENT_CALL) {
        *out = command_keep_plainly(command, body->name.name, job->written, body->at);
        return command_find_executor(command, body, &target, err);
    }
    const bool is_planned = body->kind == STATEMENT_SYNC
                                ? plan_sync(command->planner, body, &plan, err) &&
                                      command_create_destination(command, plan, err)
                                : plan_any_load(command->planner, body, &plan, err);

    return is_planned && command_keep(command, plan, job->written, body->at, out, err);
}

bool command_check_notifying(const struct command *command, struct lade_error *err)
{
    const struct properties *properties = &command->statement->properties;

    if (!property_find(properties, "notify_command") && !property_find(properties, "notify_url"))
        return true;
    return rights_check_admin(command->planner->rights, "name a command or a URL to notify", err);
}

bool run_create_job(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct planner *planner = command->planner;
    struct home *home = command->session->home;
    struct kept_script script;
    struct job job;

    if (!command_check_notifying(command, err))
        return false;
    /* By now its start may well have passed. */
    if (statement->optional && !statement->explain &&
        home_find_job(home, statement->name.name, planner->arena, &job, err))
        return true;
    if (statement->job.is_streaming)
        return command_create_streaming_job(command, err);
    if (!job_define(statement, planner->environment.now, planner->environment.zone, planner->arena,
                    &job, err))
        return false;
    if (statement->explain)
        return show_next_runs(command, &job, err);
    if (!keep_body(command, &script, err))
        return false;
    script.parameters = command->session->settings->parameters;
    script.zone = job.schedule.zone;
    return home_add_job(home, &job, &script, err) || command_excuses(command, ERROR_EXISTS, err);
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

bool run_pause_or_resume_job(const struct command *command, struct lade_error *err)
{
    struct job job;

    if (!command_find_job(command, &job, err))
        return false;
    if (job.is_streaming)
        return command_steer_streaming_job(command, job.id, err);
    if (command->statement->kind == STATEMENT_PAUSE_JOB)
        job.is_paused = true;
    else
        job_resume(&job, command->planner->environment.now);
    return home_update_job(command->session->home, &job, err);
}

bool run_drop_job(const struct command *command, struct lade_error *err)
{
    struct job job;

    if (!command_find_job(command, &job, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    if (job.is_streaming)
        return command_drop_streaming_job(command, &job, err);
    return home_remove_job(command->session->home, &job, err);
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

/* CREATE JOB, CREATE OR REPLACE JOB and ALTER JOB, for a job with a schedule. */
#include "jobs/definition.h"
#include "session/scheduled/scheduled.h"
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

static bool define(const struct command *command, const struct job *old, struct job *out,
                   bool *keeps_schedule, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct names *parents = &command->statement->job.parents;
    struct job_request request = { command->statement, old, planner->environment.now,
                                   planner->environment.zone, planner->arena };
    struct lade_error found_by_check_parents;
    struct job parent;

    /* So that ${date} is the same day in both. */
    if (parents->count && home_find_job(command->session->home, parents->items[0], planner->arena,
                                        &parent, &found_by_check_parents))
        request.zone = schedule_zone(&parent.schedule);
    return job_define(&request, out, keeps_schedule, err);
}

/* A job that names itself is left to the search for a cycle. */
static bool check_parents(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct planner *planner = command->planner;

    for (size_t i = 0; i < statement->job.parents.count; i++) {
        const char *name = statement->job.parents.items[i];
        struct job parent;

        if (strcmp(name, statement->name.name) == 0)
            continue;
        if (!home_find_job(command->session->home, name, planner->arena, &parent, err))
            return error_locate(err, statement->job.schedule_at);
        if (!rights_own(planner->rights, parent.user) &&
            !rights_check_admin(planner->rights, "follow another user's job", err))
            return false;
        if (parent.is_streaming) {
            error_at(err, statement->job.schedule_at,
                     "job \"%s\" is a streaming job, which has no single runs to follow", name);
            return error_hint(err, "Use EVERY or CRON.");
        }
    }
    return true;
}

static struct properties overlay(const struct properties *below, const struct properties *above,
                                 struct arena *arena)
{
    struct properties all = { 0 };

    properties_append(&all, below, arena);
    for (size_t i = 0; i < above->count; i++)
        properties_set(&all, above->items[i], arena);
    return all;
}

/* A body that ALTER JOB gives keeps the job's variables, such as its strict mode. */
static bool make_script(const struct command *command, const struct job *old,
                        struct kept_script *out, struct lade_error *err)
{
    struct planner planner = *command->planner;
    struct kept_script was;

    if (!old)
        return body_keep(command, NULL, out, err);
    if (!script_find(command->session->home, old->script, planner.arena, &was, err))
        return false;
    if (command->statement->kind != STATEMENT_ALTER_JOB)
        return body_keep(command, was.folder, out, err);
    *out = was;
    if (!command->statement->job.body)
        return true;
    planner.variables = overlay(&was.variables, &planner.variables, planner.arena);
    return body_keep(&(struct command){ command->session, command->statement, &planner },
                     was.folder, out, err);
}

bool command_define_scheduled_job(const struct command *command, const struct job *old,
                                  struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct home *home = command->session->home;
    struct kept_script script;
    bool keeps_schedule;
    struct job job;

    if (!define(command, old, &job, &keeps_schedule, err))
        return false;
    if (!check_parents(command, err))
        return false;
    if (statement->explain)
        return show_next_runs(command, &job, err);
    if (!make_script(command, old, &script, err))
        return false;
    script.zone = job.schedule.zone;
    if (old)
        return home_redefine_job(home, &job, keeps_schedule, &script, err);
    return home_add_job(home, &job, &script, err) || command_excuses(command, ERROR_EXISTS, err);
}

bool command_compare_scheduled_job(const struct command *command, const struct job *old,
                                   struct names *differences, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct kept_script old_script, script = body_describe(command);
    bool keeps_schedule;
    struct job job;

    if (!define(command, old, &job, &keeps_schedule, err))
        return false;
    if (!script_find(command->session->home, old->script, arena, &old_script, err))
        return false;
    script.zone = job.schedule.zone;
    if (strcmp(old->strategy, job.strategy) != 0) {
        const char *difference =
            arena_printf(arena, "the schedule (%s, and not %s)", old->strategy, job.strategy);

        *LIST_PUSH(arena, differences) = difference;
    }
    jobs_list_differences(old, &old_script, &job, &script, arena, differences);
    return true;
}

/* Keeps a statement for later, and runs one that was kept. */
#include <inttypes.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "grammar/parser.h"
#include "jobs/outcome.h"
#include "jobs/scheduler.h"
#include "session/scheduled/scheduled.h"

static bool check_lasting(const struct load_plan *plan, struct lade_error *err)
{
    for (size_t i = 0; i < plan->clauses.count; i++) {
        const struct file_set *files = plan->clauses.items[i].input.files;

        for (size_t p = 0; files && p < files->patterns.count; p++) {
            const char *path = files->patterns.items[p];

            if (!strcmp(path, "-") || !strcmp(path, "/dev/stdin") ||
                text_starts_with(text_of(path), TEXT("/dev/fd/"))) {
                error_at(err, files->request.at,
                         "a load that runs later cannot read this process's input");
                return error_hint(err, "Save it to a file, or use \"lade run\".");
            }
        }
    }
    return true;
}

struct kept_script command_keep_plainly(const struct command *command, const char *database,
                                        struct text sql, struct location at)
{
    const struct planner *planner = command->planner;

    return (struct kept_script){ .sql = arena_text(planner->arena, sql).bytes,
                                 .at = at,
                                 .folder = planner->folder,
                                 .database = planner->database,
                                 .user = planner->user,
                                 .zone = zone_name(planner->environment.zone),
                                 .variables = planner->variables,
                                 .lane = database,
                                 .writer = database,
                                 .priority = PRIORITY_NORMAL };
}

bool command_keep(const struct command *command, const struct load_plan *plan, struct text sql,
                  struct location at, struct kept_script *out, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const char *table = plan->clauses.count ? plan->clauses.items->table.def->name : "";
    const char *lane = arena_printf(planner->arena, "%s.%s", plan->database, table);
    struct target *target;

    if (!check_lasting(plan, err) ||
        !catalog_target(planner->catalog, plan->database, &target, err))
        return false;
    *out = command_keep_plainly(command, plan->database, sql, at);
    out->lane = lane;
    out->writer = target->abilities & ABILITY_PARALLEL_WRITES ? lane : plan->database;
    out->priority = plan->options.priority;
    return true;
}

/* A submitted statement was kept with its variables expanded. */
static bool run_script(struct session *session, struct task *task, const struct kept_script *kept,
                       struct lade_error *err)
{
    const struct zone *zone = zone_find(text_of(kept->zone));
    const struct rights *rights;
    struct script script;

    session->task = task;
    session->variables = kept->variables;
    session->zone = zone ? zone : session->zone;
    if (!rights_read(session->home, kept->user, &session->arena, &rights, err))
        return false;

    const struct script_variables variables = { kept->parameters, task->due_at, session->zone,
                                                .hides_environment = rights != NULL };

    if (!parse_script_at(&session->arena, kept->at, text_of(kept->sql),
                         task->job ? &variables : NULL, &script, err))
        return false;
    if (task->job_name)
        return steps_run(session, task, &script, kept->folder, err);
    return session_run_statement(session, script.items, kept->folder, err);
}

/* For a job's run that has failed outside its steps, as for want of a variable. */
static void record_failure(struct session *session, struct task *task,
                           const struct lade_error *failure)
{
    struct arena *arena = &session->arena;
    const struct load_settings settings = session_load_settings(session);
    struct lade_error seen_at_the_end;
    struct job job;

    if (!task->label)
        task->label = label_join(arena, task->job_name, label_stamp(arena, task->due_at));
    if (!queue_begin_step(session->home, task, &seen_at_the_end))
        return;
    if (!home_find_job(session->home, task->job_name, arena, &job, &seen_at_the_end))
        return;
    const struct rowless_run run = { .kind = "JOB",
                                     .database = session->database ? session->database
                                                 : session->history_database
                                                     ? session->history_database
                                                     : "",
                                     .label = task->label,
                                     .user = session->settings->user,
                                     .statement = job.shown_sql,
                                     .zone = session->zone,
                                     .started_at = clock_now() };

    rowless_record(&run, failure, &settings);
}

static bool run_and_record(struct session *session, struct task *task,
                           const struct kept_script *kept, struct lade_error *err)
{
    const struct client *client = session->settings->client;
    const uint64_t failures_shown = client->failures_shown;

    if (run_script(session, task, kept, err))
        return true;
    if (task->job_name && client->failures_shown == failures_shown)
        record_failure(session, task, err);
    if (task->job_name && !strstr(err->place, task->label))
        error_add_place(err, "load \"%s\"", task->label);
    return false;
}

/* In a session of its own, as the user who wrote it. It ends the lease. */
static bool run_task(const struct session_settings *outer, struct home *home, struct task *task,
                     struct lease *lease, bool is_attended, struct lade_error *err)
{
    struct cancel cancel = { .parent = outer->cancel,
                             .from_outside = lease_cancellation(lease),
                             .shown_deadline = lease_deadline(lease) };
    struct session_settings settings = *outer;
    struct session *session = NULL;
    struct kept_script kept = { 0 };
    struct arena arena = { 0 };
    struct lade_error trouble;
    const struct cancel *heeded = home_heed(home, outer->cancel);
    bool ok = script_find(home, task->script, &arena, &kept, err);

    settings.user = kept.user;
    settings.database = kept.database;
    settings.cancel = &cancel;
    /* An earlier try may have committed. */
    settings.skip_loaded = true;
    ok = ok && session_open(&settings, &session, err) && run_and_record(session, task, &kept, err);
    if (!ok && task->job_name)
        error_add_place(err, "job \"%s\"", task->job_name);
    if (!task_conclude(home, task,
                       &(struct task_run){ ok ? NULL : err, .is_attended = is_attended }, &trouble))
        outer->client->methods->show_error(outer->client, &trouble);
    else if (!ok && task->state == TASK_PENDING && task->not_before > clock_now())
        error_hint(err, "It will be tried again after %s.",
                   zone_print(zone_local(), task->not_before, &arena));
    session_close(session);
    home_heed(home, heeded);
    lease_release(lease);
    arena_free(&arena);
    return ok;
}

bool session_work(const struct session_settings *settings, int64_t id, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct home *home = NULL;
    struct lease *lease;
    struct tasks found;
    bool ok = home_open(settings->home, settings->mode, &home, err) &&
              queue_list(home, &(struct task_search){ .id = id }, &arena, &found, err) &&
              ((found.count == 1 && found.items->state == TASK_RUNNING) ||
               error_set(err, ERROR_NOT_FOUND, "task %" PRId64 " is not to be run", id)) &&
              lease_inherit(home, found.items->attempt, WORKER_LEASE_DESCRIPTOR, &lease, err) &&
              run_task(settings, home, found.items, lease, false, err);

    home_close(home);
    arena_free(&arena);
    return ok;
}

bool task_run_attended(struct session *session, struct task *task, struct lease *lease,
                       struct lade_error *err)
{
    return run_task(session->settings, session->home, task, lease, true, err);
}

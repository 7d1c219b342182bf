/* Keeps a statement for later, and runs one that was kept. */
#include <inttypes.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "grammar/parser.h"
#include "jobs/outcome.h"
#include "jobs/schedule.h"
#include "jobs/scheduler.h"
#include "session/show/listing.h"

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

static bool label_run(struct session *session, struct task *task, const struct statement *body,
                      struct lade_error *err)
{
    const char *stem = body->load.label.name ? body->load.label.name : body->insert.label;

    task->label = label_join(&session->arena, stem ? stem : task->job_name,
                             label_stamp(&session->arena, task->due_at));
    return queue_name_label(session->home, task, err);
}

/* A submitted statement was kept with its variables expanded. */
static bool run_script(struct session *session, struct task *task, const struct kept_script *kept,
                       struct lade_error *err)
{
    const struct zone *zone = zone_find(text_of(kept->zone));
    const struct rights *rights;
    struct script script;

    if (!rights_read(session->home, kept->user, &session->arena, &rights, err))
        return false;
    session->task = task;
    session->variables = kept->variables;
    session->zone = zone ? zone : session->zone;

    const struct script_variables variables = { kept->parameters, task->due_at, session->zone,
                                                .hides_environment = rights != NULL };

    return parse_script_at(&session->arena, kept->at, text_of(kept->sql),
                           task->job ? &variables : NULL, &script, err) &&
           (!task->job || label_run(session, task, script.items, err)) &&
           session_run_statement(session, script.items, kept->folder, err);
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
    ok = ok && session_open(&settings, &session, err) && run_script(session, task, &kept, err);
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

static bool run_here(const struct command *command, struct task *task, struct lade_error *err)
{
    const struct cancel *cancel = command->planner->cancel;
    struct home *home = command->session->home;
    struct lease *lease = NULL;

    task->attempt = label_generate(command->planner->arena, "");
    for (int64_t since = clock_steady(); queue_claim_new(home, task, &lease, err);) {
        if (task->id)
            return run_task(command->session->settings, home, task, lease, true, err);
        if (!cancel_check_wait(cancel, since, "another run of the job", err) ||
            !cancel_sleep(cancel, CANCEL_POLL_MILLIS * MICROS_PER_MILLI, err))
            break;
    }
    return false;
}

bool run_job(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct planner *planner = command->planner;
    int64_t now = planner->environment.now;
    bool queues = command->session->settings->queues != QUEUES_NOTHING;
    struct instants runs = { 0 };
    struct job job;

    if (!command_find_scheduled_job(command, &job, err))
        return false;
    if (!statement->job.starts)
        *LIST_PUSH(planner->arena, &runs) = now - now % MICROS_PER_SECOND;
    else if (!job_list_past_runs(&job, &statement->job, now, planner->arena, &runs, err))
        return false;
    for (size_t i = 0; i < runs.count && !is_dry_run(command); i++) {
        struct task task = {
            .job = job.id, .script = job.script, .job_name = job.name, .due_at = runs.items[i]
        };

        if (queues ? !queue_add(command->session->home, &task, err)
                   : !run_here(command, &task, err))
            return false;
    }
    return !(queues || is_dry_run(command)) ||
           listing_show_count(command, "queued_runs", runs.count, err);
}

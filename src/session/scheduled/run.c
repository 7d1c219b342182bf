/* RUN JOB: now or for times past, here or in the queue, and on through the jobs that follow. */
#include <inttypes.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "home/followers.h"
#include "home/parent_runs.h"
#include "jobs/backfill.h"
#include "jobs/definition.h"
#include "jobs/outcome.h"
#include "session/actions.h"
#include "session/show/listing.h"

/* *has_run stays false if the task cannot start now. */
static bool try_to_run(const struct command *command, struct task task, bool *has_run,
                       struct lade_error *err)
{
    struct home *home = command->session->home;
    struct lease *lease = NULL;

    task.attempt = label_generate(command->planner->arena, "");
    if (!tasks_recover_job(home, task.job, command->planner->cancel, err))
        return false;
    if (!queue_claim_now(home, &task, &lease, err))
        return false;
    if (!task.id)
        return true;
    *has_run = true;
    return task_run_attended(command->session, &task, lease, err);
}

static bool wait_for(const struct command *command, int64_t since, const char *what,
                     struct lade_error *err)
{
    const struct cancel *cancel = command->planner->cancel;

    return cancel_check_wait(cancel, since, what, err) &&
           cancel_sleep(cancel, CANCEL_POLL_MILLIS * MICROS_PER_MILLI, err);
}

/* *failure keeps the first of those that ran. Those of other users are left to a scheduler. */
static bool run_next_followers(const struct command *command, const struct job *job, bool *is_over,
                               bool *has_run, struct lade_error *failure, struct lade_error *err)
{
    struct client *client = client_of(command);
    struct arena arena = { 0 };
    struct tasks open;
    bool ok = followers_list_tasks(command->session->home, job->name, &arena, &open, err);

    *is_over = true;
    for (size_t i = 0; ok && !*has_run && i < open.count; i++) {
        if (!rights_own(command->planner->rights, open.items[i].user))
            continue;
        *is_over = false;
        ok = try_to_run(command, open.items[i], has_run, err);
        if (ok || !*has_run || err->code == ERROR_CANCELLED)
            continue;
        if (failure->code)
            client->methods->show_error(client, err);
        else
            *failure = *err;
        ok = true;
    }
    arena_free(&arena);
    return ok;
}

/* One that fails does not stop those beside it. */
static bool run_followers(const struct command *command, const struct job *job,
                          struct lade_error *err)
{
    struct lade_error failure = { 0 };
    int64_t since = clock_steady();

    for (bool is_over = false; !is_over;) {
        bool has_run = false;

        if (!run_next_followers(command, job, &is_over, &has_run, &failure, err))
            return false;
        if (has_run)
            since = clock_steady();
        else if (!is_over && !wait_for(command, since, "a job that follows this one", err))
            return false;
    }
    if (failure.code)
        *err = failure;
    return !failure.code;
}

static bool run_here(const struct command *command, const struct task *task, struct lade_error *err)
{
    bool has_run = false;

    for (const int64_t since = clock_steady(); try_to_run(command, *task, &has_run, err);) {
        if (has_run)
            return true;
        if (!wait_for(command, since, "another run of the job", err))
            break;
    }
    return false;
}

/* A new run does those steps again, which the user may not expect. */
static bool warn_of_unfinished_run(const struct command *command, const struct job *job,
                                   int64_t due_at, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct client *client = client_of(command);
    struct tasks tasks;

    if (!queue_list(command->session->home, &(struct task_search){ .job = job->id }, arena, &tasks,
                    err))
        return false;
    const struct task *last = tasks.count ? &tasks.items[tasks.count - 1] : NULL;

    if (!last || last->state == TASK_SUCCESS || last->step < 2 || last->due_at == due_at)
        return true;
    const char *due = zone_print(schedule_zone(&job->schedule), last->due_at, arena);

    client->methods->show_warning(
        client, arena_printf(arena,
                             "this is a new run of all steps, though the last one stopped at step "
                             "%d. RUN JOB `%s` FROM '%s' TO '%s' goes on with that one",
                             (int)last->step, job->name, due, due));
    return true;
}

/* By its id, since a time in words is ambiguous in the hour that a zone repeats. */
static bool find_time_of_run(const struct command *command, const struct job *job, int64_t id,
                             struct instants *out, struct lade_error *err)
{
    struct home *home = command->session->home;
    struct arena *arena = command->planner->arena;
    struct tasks found;

    if (!queue_list(home, &(struct task_search){ .id = id, .job = job->id }, arena, &found, err))
        return false;
    if (!found.count)
        return error_set(err, ERROR_NOT_FOUND, "job \"%s\" has no run %" PRId64, job->name, id);
    const struct task *task = found.items;

    if (task->state != TASK_FAILED && task->state != TASK_CANCELED) {
        error_set(err, ERROR_REFUSED, "run %" PRId64 " of job \"%s\" has not failed", id,
                  job->name);
        return error_hint(err, "Only a run that failed or was cancelled can be tried again.");
    }
    return backfill_list_times(home, job, task->due_at, task->due_at, arena, out, err);
}

/* Its labels are made of its second, so it would pass for another run that has the same. */
static bool await_free_second(const struct command *command, const struct job *job, int64_t *out,
                              struct lade_error *err)
{
    const struct task_search search = { .job = job->id, .latest = 100 };
    const int64_t now = command->planner->environment.now;
    struct tasks tasks;

    if (!queue_list(command->session->home, &search, command->planner->arena, &tasks, err))
        return false;
    for (size_t i = 0; i < tasks.count; i++)
        if (tasks.items[i].due_at == *out)
            *out += MICROS_PER_SECOND;
    return *out <= now || cancel_sleep(command->planner->cancel, *out - now, err);
}

static bool check_not_passed(const struct command *command, int64_t id, struct lade_error *err)
{
    struct home *home = command->session->home;
    struct arena *arena = command->planner->arena;
    const struct task *failed = NULL, *later = NULL;
    struct kept_script script;
    struct tasks tasks;
    struct job job;

    if (!command_find_scheduled_job(command, &job, err) ||
        !script_find(home, job.script, arena, &script, err) ||
        !queue_list(home, &(struct task_search){ .job = job.id }, arena, &tasks, err))
        return false;
    for (size_t i = 0; i < tasks.count; i++) {
        const struct task *task = &tasks.items[i];

        if (task->id == id && (task->state == TASK_FAILED || task->state == TASK_CANCELED))
            failed = task;
        else if (failed && task->state == TASK_SUCCESS && task->due_at != failed->due_at)
            later = task;
    }
    /* With a date, each run has an input of its own. */
    if (!later || strstr(script.sql, "${date"))
        return true;
    error_set(err, ERROR_REFUSED, "a later run of job \"%s\", run %" PRId64 ", has succeeded",
              job.name, later->id);
    return error_hint(err, "It may have loaded the same input, so going on can double rows. To go "
                           "on all the same, confirm that (confirm=1).");
}

bool session_check_not_passed(struct session *session, const char *name, int64_t run,
                              struct lade_error *err)
{
    const struct statement statement = { STATEMENT_RUN_JOB, .name.name = name, .job.task = run };
    struct call call;

    return call_end(&call, call_start(&call, session, &statement, "/", err) &&
                               check_not_passed(&call.command, run, err));
}

static bool list_times(const struct command *command, const struct job *job, struct instants *out,
                       struct lade_error *err)
{
    const struct ast_job *range = &command->statement->job;
    const int64_t now = command->planner->environment.now;
    struct arena *arena = command->planner->arena;
    int64_t from, to;

    if (range->task)
        return find_time_of_run(command, job, range->task, out, err);
    if (range->starts)
        return job_read_range(job, range, now, &from, &to, err) &&
               backfill_list_times(command->session->home, job, from, to, arena, out, err);
    *LIST_PUSH(arena, out) = now - now % MICROS_PER_SECOND;
    if (range->is_new_run && !await_free_second(command, job, out->items, err))
        return false;
    return warn_of_unfinished_run(command, job, out->items[0], err);
}

bool run_job(const struct command *command, struct lade_error *err)
{
    const bool queues = command->session->settings->queues != QUEUES_NOTHING;
    struct home *home = command->session->home;
    struct instants times = { 0 };
    struct job job;

    if (!command_find_scheduled_job(command, &job, err))
        return false;
    if (!list_times(command, &job, &times, err))
        return false;
    if (is_dry_run(command))
        return listing_show_count(command, "queued_runs", times.count, err);
    /* They may still need what the job's last run has left. */
    if (!queues && !run_followers(command, &job, err))
        return false;

    for (size_t i = 0; i < times.count; i++) {
        struct task task = { .job = job.id,
                             .script = job.script,
                             .job_name = job.name,
                             .is_by_hand = true,
                             .due_at = times.items[i] };
        const bool ok = queues
                            ? parent_runs_note_run(home, &task, err) && queue_add(home, &task, err)
                            : run_here(command, &task, err) && run_followers(command, &job, err);

        if (!ok)
            return false;
    }
    return !queues || listing_show_count(command, "queued_runs", times.count, err);
}

#include "jobs/outcome.h"

#include "base/clock.h"
#include "catalog/label.h"
#include "home/jobs.h"
#include "jobs/notify.h"
#include "load/recovery.h"

#define LONGEST_PAUSE_SECONDS 3600

static bool read_settings(struct home *home, const struct task *task, struct arena *arena,
                          struct home_settings *out, struct lade_error *err)
{
    struct job job = { 0 };

    return home_read_settings(home, arena, out, err) &&
           (!task->job_name || home_find_job(home, task->job_name, arena, &job, err) ||
            err->code == ERROR_NOT_FOUND) &&
           settings_apply(out, &job.properties, err);
}

static int64_t pause_after(int64_t earlier_failures, const struct home_settings *settings)
{
    int64_t pause = settings->retry_delay << MIN(earlier_failures, 20);

    return MIN(pause, MAX(settings->retry_delay, LONGEST_PAUSE_SECONDS)) * MICROS_PER_SECOND;
}

static enum task_state decide(struct task *task, const struct task_run *run,
                              const struct home_settings *settings)
{
    if (!run->failure)
        return TASK_SUCCESS;
    /* One that was stopped with its scheduler goes on later. The queue knows if a user stopped it.
     */
    if (run->failure->code == ERROR_CANCELLED || task->is_cancelled)
        return run->is_attended ? TASK_CANCELED : TASK_PENDING;
    if (run->is_attended || !error_is_transient(run->failure) ||
        task->failures >= settings->max_retries)
        return TASK_FAILED;
    if (!run->has_died)
        task->not_before = clock_now() + pause_after(task->failures, settings);
    task->failures++;
    return TASK_PENDING;
}

static bool has_load_in_doubt(struct home *home, const struct task *task, struct arena *arena,
                              bool *out, struct lade_error *err)
{
    struct history_entries loads;

    *out = false;
    if (!history_list(home, &(struct history_search){ .task = task->id }, arena, &loads, err))
        return false;
    for (size_t i = 0; i < loads.count; i++)
        *out |= loads.items[i].state == LOAD_LOADING;
    return true;
}

/* At the 1st failure in a row, the 3rd, the 7th and so on. One that did not get through is
 * repeated. */
static bool alert_failure(struct home *home, const struct home_settings *settings,
                          const struct task *task, const struct lade_error *failure,
                          struct lade_error *err)
{
    struct failing_streak streak = { .failures = 1 };
    struct lade_error repeated_at_worst;
    bool is_sent;

    if (task->job_name && !home_count_failure(home, task->job_name, &streak, err))
        return false;
    if (streak.failures <= 2 * streak.alerted_at)
        return true;
    const bool ok = notify(settings, &(struct alert){ task, failure, streak.failures },
                           home_cancel(home), &is_sent, err);

    streak.alerted_at = streak.failures;
    if (is_sent && task->job_name)
        home_store_streak(home, task->job_name, &streak, &repeated_at_worst);
    return ok;
}

static bool alert_recovery(struct home *home, const struct home_settings *settings,
                           const struct task *task, struct lade_error *err)
{
    struct failing_streak streak;

    if (!home_read_streak(home, task->job_name, &streak, err))
        return false;
    if (!streak.failures)
        return true;
    if (!home_store_streak(home, task->job_name, &(struct failing_streak){ 0 }, err))
        return false;
    return !streak.alerted_at || notify(settings, &(struct alert){ task, NULL, streak.failures },
                                        home_cancel(home), NULL, err);
}

bool task_conclude(struct home *home, struct task *task, const struct task_run *run,
                   struct lade_error *err)
{
    struct arena arena = { 0 };
    struct home_settings settings;
    bool was_running = false, is_in_doubt = false;
    bool ok = read_settings(home, task, &arena, &settings, err);

    /* The task then stays open, until recovery has learnt how its load ended. */
    if (ok && run->failure)
        ok = has_load_in_doubt(home, task, &arena, &is_in_doubt, err);
    if (ok && !is_in_doubt) {
        task->state = decide(task, run, &settings);
        task->error = run->failure ? run->failure->cause : NULL;
        ok = queue_end(home, task, run->failure ? load_error_type(run->failure) : NULL,
                       &was_running, err);
    }
    if (ok && was_running && task->state == TASK_FAILED && !run->is_attended)
        ok = alert_failure(home, &settings, task, run->failure, err);
    else if (ok && was_running && task->state == TASK_SUCCESS && task->job_name)
        ok = alert_recovery(home, &settings, task, err);
    arena_free(&arena);
    return ok;
}

static void explain_death(enum lade_code verdict, struct lade_error *out)
{
    if (verdict == ERROR_TIMEOUT)
        error_set(out, verdict, "its process was killed, as it did not stop at the timeout");
    else if (verdict == ERROR_CANCELLED)
        error_set(out, verdict, "its process was killed, as it did not stop when it was told to");
    else
        error_set(out, ERROR_UNAVAILABLE, "its process ended before the commit");
}

static bool recover(struct home *home, struct task *task, const struct cancel *cancel,
                    struct arena *arena, struct lade_error *err)
{
    struct catalog *catalog = catalog_open(home);
    struct lade_error death;
    struct task_run run = { &death, .has_died = true };
    struct history_entries loads;
    bool is_step_done = false;

    recover_orphans_briefly(catalog, NULL, cancel);
    catalog_close(catalog);
    if (!history_list(home, &(struct history_search){ .task = task->id }, arena, &loads, err))
        return false;
    explain_death(lease_verdict(home, task->attempt), &death);
    for (const struct history_entry *load = loads.items; loads.count--; load++) {
        if (load->state == LOAD_LOADING)
            return true;
        is_step_done |=
            load->state == LOAD_FINISHED && task->label && strcmp(load->label, task->label) == 0;
    }
    if (is_step_done && task->step == task->steps)
        run.failure = NULL;
    /* It died before it could name itself, and an alert needs a label. */
    if (task->job_name && !task->label) {
        task->label = label_join(arena, task->job_name, label_stamp(arena, task->due_at));
        if (!queue_begin_step(home, task, err))
            return false;
    }
    return task_conclude(home, task, &run, err);
}

/* A wait that is longer than the task's pause means that the clock has gone back. */
static bool limit_wait(struct home *home, const struct task *task, struct arena *arena,
                       struct lade_error *err)
{
    struct home_settings settings;

    if (!read_settings(home, task, arena, &settings, err))
        return false;
    if (task->not_before <= clock_now() + pause_after(MAX(task->failures - 1, 0), &settings))
        return true;
    return queue_end_wait(home, task, err);
}

bool tasks_recover(struct home *home, const struct cancel *cancel, unsigned *failures,
                   struct lade_error *err)
{
    struct arena arena = { 0 };
    struct tasks open;
    bool ok = queue_list(home, &(struct task_search){ .is_open = true }, &arena, &open, err);

    for (struct task *task = open.items; ok && open.count--; task++) {
        if (task->state == TASK_RUNNING && !lease_is_held(home, task->attempt, NULL)) {
            ok = recover(home, task, cancel, &arena, err);
            *failures += task->state == TASK_FAILED;
        } else if (task->state == TASK_PENDING && task->not_before > clock_now()) {
            ok = limit_wait(home, task, &arena, err);
        }
    }
    arena_free(&arena);
    return ok;
}

bool tasks_recover_job(struct home *home, int64_t job, const struct cancel *cancel,
                       struct lade_error *err)
{
    struct arena arena = { 0 };
    struct tasks open;
    bool ok =
        queue_list(home, &(struct task_search){ .job = job, .is_open = true }, &arena, &open, err);

    for (struct task *task = open.items; ok && open.count--; task++)
        if (task->state == TASK_RUNNING && !lease_is_held(home, task->attempt, NULL))
            ok = recover(home, task, cancel, &arena, err);
    arena_free(&arena);
    return ok;
}

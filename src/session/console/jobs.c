/* Scheduled jobs, and their runs. */
#include <inttypes.h>

#include "base/clock.h"
#include "catalog/templates.h"
#include "home/parent_runs.h"

#include "session/console/view.h"
#include "types/calendar.h"

#define RECENT_RUNS 20
#define GAP_MICROS (7 * MICROS_PER_DAY)
#define MOST_LOADS_OF_A_RUN 200

/* One whose process has died waits for a scheduler, which decides what becomes of it. */
static enum task_state state_now(const struct view *view, const struct task *run)
{
    const bool is_orphan =
        run->state == TASK_RUNNING && !lease_is_held(view->home, run->attempt, NULL);

    return is_orphan ? TASK_PENDING : run->state;
}

static const char *word_of_run(const struct view *view, const struct task *run)
{
    static const char *const words[] = { "queued", "running",   "succeeded",
                                         "failed", "cancelled", "running" };

    return words[state_now(view, run)];
}

/* Returns whether the runs in hand go back to the last success. */
static bool count_failures(struct seen_job *seen)
{
    seen->failure = NULL;
    seen->failures_in_a_row = 0;
    for (size_t i = 0; i < seen->runs.count; i++) {
        const struct task *run = &seen->runs.items[i];

        if (run->state != TASK_FAILED || run->ended_at < seen->job.succeeded_at)
            continue;
        seen->failure = run;
        seen->failures_in_a_row++;
    }
    return seen->runs.count < RECENT_RUNS ||
           (seen->runs.items->ended_at && seen->runs.items->ended_at <= seen->job.succeeded_at);
}

/* How long a run has been due without starting. */
static int64_t measure_lateness(const struct view *view, const struct seen_job *seen)
{
    int64_t due = seen->job.next_due && !seen->job.is_paused ? seen->job.next_due : view->now;

    for (size_t i = 0; i < seen->runs.count; i++) {
        const struct task *run = &seen->runs.items[i];

        if (run->state == TASK_PENDING)
            due = MIN(due, MAX(run->created_at, run->not_before));
    }
    return MAX(view->now - due, 0) / MICROS_PER_SECOND;
}

bool job_is_late(const struct seen_job *job)
{
    return job->late_seconds > JOB_OVERDUE_SECONDS;
}

static const char *word_of_job(const struct view *view, const struct seen_job *seen)
{
    const bool is_over = strcmp(job_status(&seen->job), "FINISHED") == 0;

    for (size_t i = 0; i < seen->runs.count; i++)
        if (state_now(view, &seen->runs.items[i]) == TASK_RUNNING)
            return "running";
    if (job_is_late(seen))
        return "late";
    if (seen->job.is_busy)
        return "queued";
    if (seen->job.is_paused && !is_over)
        return "paused";
    if (seen->failure)
        return "failed";
    if (seen->lost_parent)
        return "blocked";
    return is_over ? "finished" : "idle";
}

/* The job may have been replaced since, so only the run's loads tell what it has read. */
static bool veil_run(const struct view *view, struct task *run, struct lade_error *err)
{
    const struct history_search search = { .task = run->id, .among = NEWEST_LOADS, .limit = 1 };
    struct history_entries loads;

    if (!run->error || rights_own(view->rights, run->user) ||
        rights_hold(view->rights, PRIVILEGE_SELECT, NULL, NULL))
        return true;
    if (!history_list(view->home, &search, view->arena, &loads, err))
        return false;
    if (loads.count && loads.items->error &&
        history_may_quote(view->rights, loads.items, view->arena))
        return true;
    run->error = run->state == TASK_CANCELED ? NULL : HIDDEN_CAUSE;
    return true;
}

static bool list_runs(const struct view *view, const struct job *job, int64_t latest,
                      struct tasks *out, struct lade_error *err)
{
    if (!queue_list(view->home, &(struct task_search){ .job = job->id, .latest = latest },
                    view->arena, out, err))
        return false;
    for (size_t i = 0; i < out->count; i++)
        if (!veil_run(view, &out->items[i], err))
            return false;
    return true;
}

/* A run by hand is due when it is asked for, and so loads that day for a daily job. */
static bool is_same_period(const struct job *job, int64_t one, int64_t other)
{
    return one == other ||
           (job->period >= 23 * 3600 && date_of_datetime(zone_to_wall(zone_local(), one)) ==
                                            date_of_datetime(zone_to_wall(zone_local(), other)));
}

/* Failures since the last success are the job's present trouble, and no gap yet. */
static bool is_gap(const struct view *view, const struct seen_job *seen, const struct task *run)
{
    if (run->state != TASK_FAILED || run->ended_at >= seen->job.succeeded_at ||
        run->ended_at < view->now - GAP_MICROS)
        return false;
    for (size_t i = 0; i < seen->runs.count; i++) {
        const struct task *other = &seen->runs.items[i];
        const bool stands_in =
            other->state == TASK_SUCCESS || (other->state == TASK_FAILED && other->id > run->id);

        if (stands_in && is_same_period(&seen->job, run->due_at, other->due_at))
            return false;
    }
    return true;
}

static void find_gaps(const struct view *view, struct seen_job *seen)
{
    for (size_t i = 0; i < seen->runs.count; i++) {
        if (!is_gap(view, seen, &seen->runs.items[i]))
            continue;
        seen->gap = &seen->runs.items[i];
        seen->gaps++;
    }
}

static const char *find_lost_parent(const struct job *job, const struct jobs *all)
{
    for (size_t p = 0; p < job->parents.count; p++) {
        size_t i = 0;

        while (i < all->count && strcmp(all->items[i].name, job->parents.items[p]) != 0)
            i++;
        if (i == all->count)
            return job->parents.items[p];
    }
    return NULL;
}

static bool assess(const struct view *view, struct seen_job *seen, struct lade_error *err)
{
    const bool may_have_gaps = seen->body.names_date && seen->job.failed;

    if (!list_runs(view, &seen->job, RECENT_RUNS, &seen->runs, err))
        return false;
    if (!count_failures(seen) || may_have_gaps) {
        if (!list_runs(view, &seen->job, 0, &seen->runs, err))
            return false;
        count_failures(seen);
    }
    if (may_have_gaps)
        find_gaps(view, seen);
    seen->late_seconds = measure_lateness(view, seen);
    seen->word = word_of_job(view, seen);
    return true;
}

bool view_list_jobs(const struct view *view, struct seen_jobs *out, struct lade_error *err)
{
    struct jobs all;

    *out = (struct seen_jobs){ 0 };
    if (!home_list_jobs(view->home, 0, view->arena, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        const struct job *job = &all.items[i];
        struct seen_job seen = { .job = *job, .lost_parent = find_lost_parent(job, &all) };

        if (job->is_streaming)
            continue;
        if (!view_read_body(view, job, &seen.body, err))
            return false;
        if (!rights_own(view->rights, job->user) && !seen.body.is_readable)
            continue;
        if (!assess(view, &seen, err))
            return false;
        *LIST_PUSH(view->arena, out) = seen;
    }
    return true;
}

static bool is_made_up(const struct seen_job *seen, const struct task *run)
{
    for (size_t i = 0; i < seen->runs.count; i++) {
        const struct task *other = &seen->runs.items[i];

        if (other->id > run->id && other->due_at == run->due_at && other->state <= TASK_SUCCESS)
            return true;
    }
    return false;
}

static void emit_run_members(struct view *view, const struct seen_job *seen, const struct task *run)
{
    const bool is_owner = rights_own(view->rights, seen->job.user);
    const bool is_open = run->state <= TASK_RUNNING;

    emit_id(view, "id", run->id);
    emit_instant(view, "due_at", run->due_at);
    emit_instant(view, "started_at", run->started_at);
    emit_instant(view, "ended_at", run->ended_at);
    emit_string(view, "state", task_state_name(state_now(view, run)));
    emit_string(view, "word", word_of_run(view, run));
    emit_string(view, "label", run->label);
    emit_id(view, "step", run->step);
    emit_id(view, "steps", run->steps);
    emit_string(view, "error", run->error);
    emit_instant(view, "next_try_at", run->state == TASK_PENDING ? run->not_before : 0);
    emit_number(view, "loaded_rows", task_figure(run, "LoadedRows"));
    emit_number(view, "filtered_rows", task_figure(run, "FilteredRows"));
    emit_open(view, "can", '{');
    emit_bool(view, "cancel", is_owner && is_open);
    emit_bool(view, "retry", is_owner && run->state > TASK_SUCCESS && !is_made_up(seen, run));
    emit_close(view, '}');
}

static void emit_run(struct view *view, const char *key, const struct seen_job *seen,
                     const struct task *run)
{
    emit_open(view, key, '{');
    emit_run_members(view, seen, run);
    emit_close(view, '}');
}

static bool follows(const struct seen_job *follower, const struct seen_job *parent)
{
    return names_have_exactly(&follower->job.parents, parent->job.name);
}

static bool emit_relatives(struct view *view, const struct seen_jobs *all,
                           const struct seen_job *seen, struct lade_error *err)
{
    const struct job *job = &seen->job;
    struct names awaited = { 0 };

    if (job->parents.count && !job->is_paused && !job->is_busy &&
        !parent_runs_list_awaited(view->home, job->id, view->arena, &awaited, err))
        return false;
    emit_names(view, "parents", &job->parents);
    emit_names(view, "awaits", &awaited);
    emit_open(view, "followers", '[');
    for (size_t i = 0; i < all->count; i++)
        if (follows(&all->items[i], seen))
            emit_string(view, NULL, all->items[i].job.name);
    emit_close(view, ']');
    return true;
}

static bool emit_job_members(struct view *view, const struct seen_jobs *all,
                             const struct seen_job *seen, struct lade_error *err)
{
    const struct job *job = &seen->job;
    const struct tasks *runs = &seen->runs;
    const bool is_owner = rights_own(view->rights, job->user);
    const bool is_over = strcmp(job_status(job), "FINISHED") == 0;

    emit_string(view, "name", job->name);
    emit_string(view, "owner", identity_name(job->user, view->arena));
    emit_string(view, "comment", job->comment);
    emit_string(view, "schedule", job->strategy);
    emit_table_names(view, &seen->body.tables);
    emit_string(view, "state", job_status(job));
    emit_string(view, "word", seen->word);
    emit_instant(view, "next_run_at", job->is_paused ? 0 : job->next_due);
    emit_number(view, "late_seconds", job_is_late(seen) ? seen->late_seconds : -1);
    emit_instant(view, "last_success_at", job->succeeded_at);
    emit_number(view, "failures_in_a_row", seen->failures_in_a_row);
    if (runs->count)
        emit_run(view, "last_run", seen, &runs->items[runs->count - 1]);
    else
        emit_null(view, "last_run");
    emit_open(view, "recent", '[');
    for (size_t i = runs->count - MIN(runs->count, RECENT_RUNS); i < runs->count; i++)
        emit_string(view, NULL, word_of_run(view, &runs->items[i]));
    emit_close(view, ']');
    emit_open(view, "can", '{');
    emit_bool(view, "run", is_owner);
    emit_bool(view, "pause", is_owner && !is_over && !job->is_paused);
    emit_bool(view, "resume", is_owner && !is_over && job->is_paused);
    emit_close(view, '}');
    return emit_relatives(view, all, seen, err);
}

bool view_jobs(struct view *view, struct lade_error *err)
{
    struct seen_streams streams;
    struct seen_jobs jobs;

    if (!view_list_jobs(view, &jobs, err) || !view_list_streams(view, &streams, err))
        return false;
    emit_open(view, "jobs", '[');
    for (size_t i = 0; i < jobs.count; i++) {
        emit_open(view, NULL, '{');
        if (!emit_job_members(view, &jobs, &jobs.items[i], err))
            return false;
        emit_close(view, '}');
    }
    emit_close(view, ']');
    emit_open(view, "streams", '[');
    for (size_t i = 0; i < streams.count; i++) {
        emit_open(view, NULL, '{');
        if (!emit_stream_members(view, &streams.items[i], err))
            return false;
        emit_close(view, '}');
    }
    emit_close(view, ']');
    return true;
}

bool refuse_unseen(const char *what, const char *name, struct lade_error *err)
{
    error_set(err, ERROR_NOT_FOUND, "there is no %s \"%s\" that you may see", what,
              text_preview(text_of(name)).string);
    return error_hint(
        err, "You see what is yours, and what loads only databases that you may read whole.");
}

bool emit_job_definition(struct view *view, struct job job, struct lade_error *err)
{
    const struct properties all = job.properties;
    const char *sql;

    if (!rights_own(view->rights, job.user)) {
        job.properties = (struct properties){ 0 };
        for (size_t i = 0; i < all.count; i++)
            if (!text_starts_with(text_of(all.items[i].key), TEXT("notify_")) &&
                strcmp(all.items[i].key, KEEP_ENV) != 0)
                *LIST_PUSH(view->arena, &job.properties) = all.items[i];
    }
    if (!command_print_create_job(view->command, job, &sql, err))
        return false;
    emit_string(view, "definition", sql);
    return true;
}

static void emit_steps(struct view *view, const struct job_body *body)
{
    emit_open(view, "steps", '[');
    for (size_t i = 0; i < body->steps.count; i++) {
        const struct job_step *step = &body->steps.items[i];

        emit_open(view, NULL, '{');
        emit_number(view, "number", (int64_t)i + 1);
        emit_string(view, "kind", step->kind);
        emit_string(view, "database", step->database);
        emit_string(view, "table", step->table);
        emit_string(view, "sql", step->sql);
        emit_close(view, '}');
    }
    emit_close(view, ']');
}

static void emit_graph(struct view *view, const struct seen_jobs *all, const struct seen_job *start)
{
    bool *is_reached = ARENA_ARRAY(view->arena, bool, all->count);
    size_t *reached = ARENA_ARRAY(view->arena, size_t, all->count), count = 1;

    reached[0] = (size_t)(start - all->items);
    is_reached[reached[0]] = true;
    for (size_t next = 0; next < count; next++) {
        const struct seen_job *job = &all->items[reached[next]];

        for (size_t i = 0; i < all->count; i++) {
            if (is_reached[i] || !(follows(job, &all->items[i]) || follows(&all->items[i], job)))
                continue;
            is_reached[i] = true;
            reached[count++] = i;
        }
    }
    emit_open(view, "graph", '[');
    for (size_t i = 0; i < all->count; i++) {
        if (!is_reached[i])
            continue;
        emit_open(view, NULL, '{');
        emit_string(view, "name", all->items[i].job.name);
        emit_names(view, "parents", &all->items[i].job.parents);
        emit_string(view, "word", all->items[i].word);
        emit_close(view, '}');
    }
    emit_close(view, ']');
}

static struct seen_job *find_job(const struct seen_jobs *all, const char *name)
{
    for (size_t i = 0; name && i < all->count; i++)
        if (strcmp(all->items[i].job.name, name) == 0)
            return &all->items[i];
    return NULL;
}

bool view_job(struct view *view, struct lade_error *err)
{
    struct seen_jobs all;
    const char *name;

    if (!view_require(view, "name", &name, err) || !view_list_jobs(view, &all, err))
        return false;
    struct seen_job *seen = find_job(&all, name);

    if (!seen)
        return refuse_unseen("scheduled job", name, err);
    if (!list_runs(view, &seen->job, 0, &seen->runs, err))
        return false;
    if (!emit_job_members(view, &all, seen, err) || !emit_job_definition(view, seen->job, err))
        return false;
    emit_steps(view, &seen->body);
    emit_graph(view, &all, seen);
    emit_open(view, "runs", '[');
    for (size_t i = seen->runs.count; i-- > 0;)
        emit_run(view, NULL, seen, &seen->runs.items[i]);
    emit_close(view, ']');
    return true;
}

static bool emit_loads_of_run(struct view *view, const struct task *run, struct lade_error *err)
{
    const struct history_search search = { .task = run->id,
                                           .limit = MOST_LOADS_OF_A_RUN,
                                           .rights = view->rights };
    struct history_entries loads;

    if (!history_list(view->home, &search, view->arena, &loads, err))
        return false;
    for (const struct history_entry *load = loads.items; loads.count--; load++) {
        emit_open(view, NULL, '{');
        emit_load_members(view, load);
        emit_number(view, "step", MAX(load->step, 1));
        emit_close(view, '}');
    }
    return true;
}

bool view_run(struct view *view, struct lade_error *err)
{
    struct task_search search = { 0 };
    struct seen_jobs all;
    struct tasks found;
    const char *id;

    if (!view_require(view, "id", &id, err) ||
        !view_number(view, "id", 1, INT64_MAX, &search.id, err))
        return false;
    if (!queue_list(view->home, &search, view->arena, &found, err) ||
        !view_list_jobs(view, &all, err))
        return false;
    struct seen_job *seen = find_job(&all, found.count ? found.items->job_name : NULL);

    if (!seen)
        return refuse_unseen("run", id, err);
    if (!list_runs(view, &seen->job, 0, &seen->runs, err) || !veil_run(view, found.items, err))
        return false;
    emit_run_members(view, seen, found.items);
    emit_string(view, "job", seen->job.name);
    emit_open(view, "loads", '[');
    for (size_t i = 0; i < seen->runs.count; i++) {
        const struct task *run = &seen->runs.items[i];

        if (run->due_at == found.items->due_at && run->id <= search.id &&
            !emit_loads_of_run(view, run, err))
            return false;
    }
    emit_close(view, ']');
    return true;
}

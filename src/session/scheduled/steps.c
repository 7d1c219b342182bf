/*
 * Each step that changes a database commits a label there, so the targets know how far a run has
 * come, whatever the home has lost. A run goes on after the last step that has committed.
 */
#include <assert.h>
#include <inttypes.h>

#include "catalog/label.h"
#include "load/recovery.h"
#include "load/rowless.h"
#include "session/scheduled/scheduled.h"

struct step {
    const struct statement *statement;
    struct rowless_run run;
    struct target *target;      /* NULL if it commits no label */
    struct label_record record; /* zeroed unless it has committed */
};

struct steps {
    struct session *session;
    const struct task *task;
    struct step *items;
    size_t count;
};

const char *step_own_label(const struct statement *step)
{
    return step->load.label.name ? step->load.label.name : step->insert.label;
}

/* The number is 0 for the only step of a body. */
static const char *numbered_label(const struct steps *steps, int64_t number)
{
    struct arena *arena = &steps->session->arena;
    const char *stamp = label_stamp(arena, steps->task->due_at);

    return label_join(arena, steps->task->job_name,
                      number ? arena_printf(arena, "%s_%" PRId64, stamp, number) : stamp);
}

static void describe_step(struct steps *steps, size_t index, const struct statement *statement)
{
    struct arena *arena = &steps->session->arena;
    const char *own = step_own_label(statement);
    const char *label = own ? label_join(arena, own, label_stamp(arena, steps->task->due_at))
                            : numbered_label(steps, steps->count > 1 ? (int64_t)index + 1 : 0);

    steps->items[index] =
        (struct step){ statement,
                       .run = session_describe_run(steps->session, statement, label, arena) };
}

static bool refuse_changed_job(const char *label, struct lade_error *err)
{
    error_set(
        err, ERROR_LABEL_USED,
        "Label [%s] has already been used, by a step that the job no longer has in that place",
        label);
    return error_hint(err, "To go on with this run, put the steps that committed back as they "
                           "were. A run for a new time does all the steps.");
}

static bool find_record(struct steps *steps, struct step *step, struct lade_error *err)
{
    struct session *session = steps->session;

    if (!session_find_label_keeper(session, step->statement, &step->target, err))
        return false;
    if (!step->target)
        return true;
    recover_for_label(session->catalog, step->run.database, step->run.label, &session->cancel);
    if (!step->target->records->find_label(step->target, step->run.label, &session->arena,
                                           &step->record, err))
        return false;
    if (step->record.label && strcmp(step->record.digest, step->run.digest) != 0)
        return refuse_changed_job(step->run.label, err);
    return true;
}

static bool has_step(const struct steps *steps, const struct target *target, const char *label)
{
    for (const struct step *step = steps->items; step < steps->items + steps->count; step++)
        if (step->target == target && strcmp(step->run.label, label) == 0)
            return true;
    return false;
}

/* A step that has moved has another label now, and must not load the same rows under that. */
static bool check_none_moved(struct steps *steps, struct target *target, const struct job *job,
                             struct lade_error *err)
{
    const int64_t first = job->fewest_steps > 1, last = job->most_steps > 1 ? job->most_steps : 0;

    for (int64_t number = first; number <= last; number++) {
        const char *label = numbered_label(steps, number);
        struct label_record record = { 0 };

        if (has_step(steps, target, label))
            continue;
        if (!target->records->find_label(target, label, &steps->session->arena, &record, err))
            return false;
        if (record.label)
            return refuse_changed_job(label, err);
    }
    return true;
}

static bool find_records(struct steps *steps, struct lade_error *err)
{
    struct session *session = steps->session;
    struct job job;

    if (!home_find_job(session->home, steps->task->job_name, &session->arena, &job, err))
        return false;
    /* A load looks for its label itself, and then finishes what a kill has left of "after_load". */
    if (job.most_steps == 1 && statement_is_load(steps->items->statement))
        return true;
    for (struct step *step = steps->items; step < steps->items + steps->count; step++)
        if (!find_record(steps, step, err))
            return error_locate(err, step->statement->at);
    for (size_t i = 0; i < steps->count; i++) {
        const struct step *step = &steps->items[i];
        bool is_new_target = true;

        for (size_t earlier = 0; earlier < i; earlier++)
            is_new_target &= steps->items[earlier].target != step->target;
        if (step->target && is_new_target && !check_none_moved(steps, step->target, &job, err))
            return false;
    }
    return true;
}

/* Only the history knows of a step that commits no label. */
static bool has_finished(const struct steps *steps, const struct step *step, bool *out,
                         struct lade_error *err)
{
    const struct history_search search = { step->run.database, step->run.label,
                                           .state = load_state_name(LOAD_FINISHED) };
    struct history_entries loads;

    *out = false;
    if (!history_list(steps->session->home, &search, &steps->session->arena, &loads, err))
        return false;
    for (size_t i = 0; i < loads.count; i++)
        *out |= strcmp(loads.items[i].statement, step->run.statement) == 0;
    return true;
}

static bool count_done(struct steps *steps, size_t *done, struct lade_error *err)
{
    if (!find_records(steps, err))
        return false;
    *done = steps->count;
    while (*done && !steps->items[*done - 1].record.label)
        --*done;
    for (bool is_done = true; is_done && *done < steps->count && !steps->items[*done].target;
         *done += is_done) {
        if (statement_is_load(steps->items[*done].statement))
            break;
        if (!has_finished(steps, &steps->items[*done], &is_done, err))
            return false;
    }
    return true;
}

/* Such a load commits no label of its own if no file is new, or each file has one. */
static bool may_lack_label(const struct statement *step)
{
    const struct properties *properties = &step->load.properties;

    return property_find(properties, "skip_loaded_files") ||
           property_find(properties, "after_load") ||
           property_find(properties, "commit_per_file") || step->kind == STATEMENT_SYNC;
}

static void show_done(const struct steps *steps, size_t index)
{
    const struct load_settings settings = session_load_settings(steps->session);
    struct client *client = steps->session->settings->client;
    const struct step *step = &steps->items[index];

    if (step->record.label || !step->target)
        rowless_show_skipped(&step->run, &step->record.counts, &settings);
    else if (!may_lack_label(step->statement))
        client->methods->show_warning(
            client, arena_printf(&steps->session->arena,
                                 "step %zu is left out: it has no commit for this time, but a "
                                 "later step has",
                                 index + 1));
}

static bool begin_step(const struct steps *steps, struct task *task, size_t index,
                       struct lade_error *err)
{
    const int64_t number = (int64_t)index + 1;

    /* Each step has its own tries. */
    if (task->step && number > task->step)
        task->failures = 0;
    task->label = steps->items[index].run.label;
    task->step = number;
    task->steps = (int64_t)steps->count;
    return queue_begin_step(steps->session->home, task, err);
}

static bool locate_failure(const struct steps *steps, size_t index, struct lade_error *err)
{
    const struct lade_error failure = *err;
    const char *due = zone_print(steps->session->zone, steps->task->due_at, &steps->session->arena);

    if (steps->count == 1)
        return false;
    error_add_place(err, "step %zu of %zu", index + 1, steps->count);
    return error_hint(err, "%s%sRUN JOB `%s` FROM '%s' TO '%s' goes on at this step.", failure.hint,
                      failure.hint[0] ? " " : "", steps->task->job_name, due, due);
}

bool steps_run(struct session *session, struct task *task, const struct script *script,
               const char *folder, struct lade_error *err)
{
    struct steps steps = { session, task, ARENA_ARRAY(&session->arena, struct step, script->count),
                           script->count };
    size_t done;

    assert(task->job_name && script->count);
    for (size_t i = 0; i < steps.count; i++)
        describe_step(&steps, i, &script->items[i]);
    if (steps.count == 1)
        task->label = steps.items->run.label;
    if (!count_done(&steps, &done, err))
        return false;
    for (size_t i = 0; i < done; i++)
        show_done(&steps, i);
    if (done == steps.count)
        return begin_step(&steps, task, done - 1, err);

    for (size_t i = done; i < steps.count; i++) {
        if (!begin_step(&steps, task, i, err))
            return false;
        if (!session_run_statement(session, steps.items[i].statement, folder, err))
            return locate_failure(&steps, i, err);
        /* The next step gets connections on which the database's own SQL has set nothing. */
        if (steps.items[i].statement->kind == STATEMENT_CALL)
            session_reconnect(session);
    }
    return true;
}

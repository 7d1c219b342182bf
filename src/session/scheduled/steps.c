/* Runs the steps of a job in order, each under a label of its own. */
#include <assert.h>
#include <inttypes.h>

#include "catalog/label.h"
#include "session/scheduled/scheduled.h"

const char *steps_numbered_label(const struct steps *steps, int64_t number, int64_t due_at)
{
    struct arena *arena = &steps->session->arena;
    const char *stamp = label_stamp(arena, due_at);

    return label_join(arena, steps->task->job_name,
                      number ? arena_printf(arena, "%s_%" PRId64, stamp, number) : stamp);
}

const char *steps_label(const struct steps *steps, size_t index, int64_t due_at)
{
    const char *own = step_own_label(steps->items[index].statement);
    struct arena *arena = &steps->session->arena;

    if (own)
        return label_join(arena, own, label_stamp(arena, due_at));
    return steps_numbered_label(steps, steps->count > 1 ? (int64_t)index + 1 : 0, due_at);
}

static void describe_steps(struct steps *steps, const struct script *script)
{
    struct session *session = steps->session;

    for (size_t i = 0; !session->database && !session->history_database && i < script->count; i++)
        if (*statement_database(&script->items[i], NULL))
            session->history_database = statement_database(&script->items[i], NULL);
    steps->items = ARENA_ARRAY(&session->arena, struct step, script->count);
    steps->count = script->count;
    for (size_t i = 0; i < steps->count; i++) {
        struct step *step = &steps->items[i];

        step->statement = &script->items[i];
        step->run = session_describe_run(
            session, step->statement, steps_label(steps, i, steps->task->due_at), &session->arena);
    }
}

static void show_done(const struct steps *steps, const struct step *step)
{
    const struct load_settings settings = session_load_settings(steps->session);

    if (step->record.label || !step->target)
        rowless_show_skipped(&step->run, &step->record.counts, &settings);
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
    struct steps steps = { session, .task = task };
    size_t done;

    assert(task->job_name && script->count);
    describe_steps(&steps, script);
    if (steps.count == 1)
        task->label = steps.items->run.label;
    if (!home_find_job(session->home, task->job_name, &session->arena, &steps.job, err))
        return false;
    if (!steps_count_done(&steps, &done, err))
        return false;
    if (!steps_warn_of_parents(&steps, done, err))
        return false;
    for (size_t i = 0; i < done; i++)
        show_done(&steps, &steps.items[i]);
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

/*
 * A stage is a table that each run of a job empties and fills. It holds the rows of one time only,
 * so steps that run for another time must not take them for their own.
 */
#include "grammar/parser.h"
#include "session/scheduled/scheduled.h"

static bool is_read_from(const struct steps *steps, size_t first, const char *table)
{
    for (size_t i = first; i < steps->count; i++)
        if (step_may_read_table(steps->items[i].statement, table))
            return true;
    return false;
}

/* *out is the label under which another run of the job has done the step since, or NULL. */
static bool find_later_run(const struct steps *steps, size_t index, const struct tasks *runs,
                           const char **out, struct lade_error *err)
{
    const struct step *step = &steps->items[index];

    for (size_t i = runs->count; !*out && i--;) {
        const struct task *run = &runs->items[i];
        struct label_record record = { 0 };

        if (run->due_at == steps->task->due_at ||
            (run->ended_at && run->ended_at < step->record.finished_at))
            continue;
        if (!step->target->records->find_label(step->target, steps_label(steps, index, run->due_at),
                                               &steps->session->arena, &record, err))
            return false;
        if (record.label && record.finished_at > step->record.finished_at)
            *out = record.label;
    }
    return true;
}

static bool has_emptied(const struct steps *steps, const struct history_entry *load,
                        const char *table)
{
    struct lade_error is_no_statement;
    struct arena arena = { 0 };
    struct script script;

    for (size_t i = 0; i < steps->count; i++)
        if (strcmp(steps->items[i].run.label, load->label) == 0)
            return false;
    const bool empties =
        parse_script(&arena, NULL, text_of(load->statement), NULL, &script, &is_no_statement) &&
        script.count == 1 && step_empties_table(script.items, table);

    arena_free(&arena);
    return empties;
}

/* The same for the step of another job, or a load, which only the history knows of. */
static bool find_later_load(const struct steps *steps, const struct step *step, const char *table,
                            const char **out, struct lade_error *err)
{
    struct history_search search = { step->run.database, .among = ENDED_LOADS,
                                     .ended_after = step->record.finished_at,
                                     .state = load_state_name(LOAD_FINISHED), .table = table };
    struct history_entries loads;

    if (!history_list(steps->session->home, &search, &steps->session->arena, &loads, err))
        return false;
    for (size_t i = 0; !*out && i < loads.count; i++)
        if (has_emptied(steps, &loads.items[i], table))
            *out = loads.items[i].label;
    return true;
}

static bool check_stage(const struct steps *steps, size_t done, size_t emptying, const char *table,
                        const struct tasks *runs, struct lade_error *err)
{
    const char *later = NULL;

    if (!find_later_run(steps, emptying, runs, &later, err))
        return false;
    if (!later && !find_later_load(steps, &steps->items[emptying], table, &later, err))
        return false;
    if (!later)
        return true;
    error_set(err, ERROR_REFUSED,
              "the run cannot go on at step %zu, as load \"%s\" has since emptied table \"%s\"",
              done + 1, later, table);
    return steps_offer_to_redo(steps, emptying, err);
}

bool steps_check_stages(const struct steps *steps, size_t done, const struct tasks *runs,
                        struct lade_error *err)
{
    for (size_t emptying = 0; emptying < done; emptying++) {
        const struct step *step = &steps->items[emptying];

        for (size_t filling = emptying; step->record.label && filling < done; filling++) {
            const char *table = steps->items[filling].run.table;

            if (!table || !step_empties_table(step->statement, table) ||
                !is_read_from(steps, done, table))
                continue;
            if (!check_stage(steps, done, emptying, table, runs, err))
                return false;
        }
    }
    return true;
}

static bool job_empties_table(const struct ast_job *job, const char *table)
{
    for (size_t i = 0; i < job->steps.count; i++)
        if (step_empties_table(&job->steps.items[i], table))
            return true;
    return false;
}

/* A table that the parent empties at each run, and that the steps from `first` on may read. */
static const char *find_shared_stage(const struct steps *steps, size_t first,
                                     const struct job *parent)
{
    struct arena *arena = &steps->session->arena;
    const char *sql = arena_printf(arena, "ALTER JOB j DO %s", parent->shown_sql);
    struct lade_error only_a_warning_is_lost;
    struct script script;

    if (!parse_script(arena, NULL, text_of(sql), NULL, &script, &only_a_warning_is_lost))
        return NULL;
    for (size_t i = 0; i < script.items->job.steps.count; i++) {
        const struct statement *step = &script.items->job.steps.items[i];
        const char *table = step_table(step);

        if (table && job_empties_table(&script.items->job, table) &&
            is_read_from(steps, first, table))
            return table;
    }
    return NULL;
}

/* Its latest run that did more than skip its steps, or NULL. */
static bool find_latest_work(const struct steps *steps, const struct job *job,
                             const struct task **out, struct lade_error *err)
{
    struct session *session = steps->session;
    struct tasks runs;

    *out = NULL;
    if (!queue_list(session->home, &(struct task_search){ .job = job->id }, &session->arena, &runs,
                    err))
        return false;
    for (const struct task *run = runs.items; runs.count--; run++)
        if (run->statistic && !strstr(run->statistic, "\"LoadedRows\":0,") &&
            (!*out || run->ended_at > (*out)->ended_at))
            *out = run;
    return true;
}

static const char *describe_mismatch(const struct steps *steps, size_t done,
                                     const struct job *parent, const struct task *work)
{
    struct arena *arena = &steps->session->arena;
    int64_t finished_at = 0;

    for (size_t i = 0; i < done; i++)
        finished_at = MAX(finished_at, steps->items[i].record.finished_at);
    if (done == steps->count && finished_at && work->due_at == steps->task->due_at &&
        work->started_at > finished_at)
        return arena_printf(arena,
                            "job \"%s\" has finished for this time before job \"%s\" was done "
                            "again, and is skipped. To do it again too, free its labels",
                            steps->job.name, parent->name);
    const char *stage =
        work->due_at > steps->task->due_at ? find_shared_stage(steps, done, parent) : NULL;

    if (!stage)
        return NULL;
    return arena_printf(
        arena, "job \"%s\" runs for %s, but job \"%s\" last filled table \"%s\" for %s",
        steps->job.name, zone_print(steps->session->zone, steps->task->due_at, arena), parent->name,
        stage, zone_print(steps->session->zone, work->due_at, arena));
}

bool steps_warn_of_parents(const struct steps *steps, size_t done, struct lade_error *err)
{
    struct session *session = steps->session;
    struct client *client = session->settings->client;

    for (size_t i = 0; i < steps->job.parents.count; i++) {
        const struct task *work;
        struct job parent;

        if (!home_find_job(session->home, steps->job.parents.items[i], &session->arena, &parent,
                           err)) {
            if (err->code != ERROR_NOT_FOUND)
                return false;
            continue;
        }
        if (!find_latest_work(steps, &parent, &work, err))
            return false;
        const char *mismatch = work ? describe_mismatch(steps, done, &parent, work) : NULL;

        if (mismatch)
            client->methods->show_warning(client, mismatch);
    }
    return true;
}

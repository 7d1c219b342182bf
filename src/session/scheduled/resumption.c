/*
 * Where a run goes on. Each step that changes a database commits a label there, so the targets know
 * how far a run has come, whatever the home has lost.
 */
#include <stdio.h>

#include "grammar/print.h"
#include "load/recovery.h"
#include "session/scheduled/scheduled.h"

static bool find_label(const struct steps *steps, struct target *target, const char *label,
                       struct label_record *out, struct lade_error *err)
{
    *out = (struct label_record){ 0 };
    return target->records->find_label(target, label, &steps->session->arena, out, err);
}

static bool refuse_changed_job(const char *label, struct lade_error *err)
{
    error_set(err, ERROR_LABEL_USED,
              "Label [%s] has already been used, by a step that has since changed or moved, or by "
              "another job",
              label);
    return error_hint(err, "To go on with this run, put the steps that committed back as they "
                           "were. Two jobs need labels of their own.");
}

static bool find_record(const struct steps *steps, struct step *step, struct lade_error *err)
{
    struct session *session = steps->session;

    if (!session_find_label_keeper(session, step->statement, &step->target, err))
        return false;
    if (!step->target)
        return true;
    recover_for_label(session->catalog, step->run.database, step->run.label, &session->cancel);
    if (!find_label(steps, step->target, step->run.label, &step->record, err))
        return false;
    if (step->record.label && strcmp(step->record.digest, step->run.digest) != 0)
        return refuse_changed_job(step->run.label, err);
    return true;
}

/* The label of a file that commits by itself starts with that of its step. */
static bool has_step(const struct steps *steps, const char *database, const char *label)
{
    for (const struct step *step = steps->items; step < steps->items + steps->count; step++) {
        const bool has_parts = property_find(&step->statement->load.properties, "commit_per_file");

        if (step->statement->kind != STATEMENT_ASSERT &&
            strcmp(step->run.database, database) == 0 &&
            (has_parts ? text_starts_with(text_of(label), text_of(step->run.label))
                       : strcmp(step->run.label, label) == 0))
            return true;
    }
    return false;
}

/* A step that has moved has another number now, and must not load the same rows under that. */
static bool check_numbers(const struct steps *steps, const struct step *step,
                          struct lade_error *err)
{
    const struct job *job = &steps->job;
    const int64_t first = job->fewest_steps > 1, last = job->most_steps > 1 ? job->most_steps : 0;

    for (const struct step *earlier = steps->items; earlier < step; earlier++)
        if (earlier->target == step->target)
            return true;
    for (int64_t number = first; step->target && number <= last; number++) {
        const char *label = steps_numbered_label(steps, number, steps->task->due_at);
        struct label_record record;

        if (has_step(steps, step->run.database, label))
            continue;
        if (!find_label(steps, step->target, label, &record, err))
            return false;
        if (record.label)
            return refuse_changed_job(label, err);
    }
    return true;
}

/* The same for a step whose own label has changed. Only the history has the old one. */
static bool check_renamed(const struct steps *steps, const struct tasks *runs,
                          struct lade_error *err)
{
    struct session *session = steps->session;

    for (const struct task *run = runs->items; run < runs->items + runs->count; run++) {
        const struct history_search search = { .task = run->id,
                                               .state = load_state_name(LOAD_FINISHED) };
        struct history_entries loads;

        if (run->due_at != steps->task->due_at)
            continue;
        if (!history_list(session->home, &search, &session->arena, &loads, err))
            return false;
        for (const struct history_entry *load = loads.items; loads.count--; load++)
            if (load->table && !has_step(steps, load->database, load->label))
                return refuse_changed_job(load->label, err);
    }
    return true;
}

static bool find_records(struct steps *steps, const struct tasks *runs, struct lade_error *err)
{
    /* A load looks for its label itself, and then finishes what a kill has left of "after_load". */
    if (steps->job.most_steps == 1 && steps->items->statement->load.data.count)
        return check_renamed(steps, runs, err);
    for (struct step *step = steps->items; step < steps->items + steps->count; step++)
        if (!find_record(steps, step, err))
            return error_locate(err, step->statement->at);
    for (size_t i = 0; i < steps->count; i++)
        if (!check_numbers(steps, &steps->items[i], err))
            return false;
    return check_renamed(steps, runs, err);
}

/* Only the history knows of a step that commits no label. */
static bool has_finished(const struct steps *steps, const struct step *step, bool *out,
                         struct lade_error *err)
{
    const struct history_search search = { step->run.database, step->run.label,
                                           .state = load_state_name(LOAD_FINISHED) };
    struct history_entries loads;

    *out = false;
    if (step->target || statement_is_load(step->statement))
        return true;
    if (!history_list(steps->session->home, &search, &steps->session->arena, &loads, err))
        return false;
    for (size_t i = 0; i < loads.count; i++)
        *out |= strcmp(loads.items[i].statement, step->run.statement) == 0;
    return true;
}

bool steps_offer_to_redo(const struct steps *steps, size_t first, struct lade_error *err)
{
    struct buffer sql = { 0 };

    for (const struct step *step = &steps->items[first]; step < steps->items + steps->count;
         step++) {
        if (!step->record.label)
            continue;
        buffer_printf(&sql, "CLEAN LABEL `%s` FROM ", step->run.label);
        print_word(&sql, step->run.database);
        buffer_add_string(&sql, ";\n");
    }
    snprintf(err->excerpt, sizeof err->excerpt, "%s", buffer_string(&sql));
    buffer_free(&sql);
    return error_hint(err,
                      "The statements above have the run start again at step %zu. First remove "
                      "the rows that those steps added to tables that the job does not empty, and "
                      "bring back any file that \"after_load\" has taken.",
                      first + 1);
}

/* A load of new files and a SYNC commit no label if they find nothing. */
static bool check_no_gap(const struct steps *steps, size_t done, struct lade_error *err)
{
    for (size_t i = 0; i < done; i++) {
        const struct step *step = &steps->items[i];

        if (!step->target || step->record.label || step_takes_files_once(step->statement) ||
            property_find(&step->statement->load.properties, "commit_per_file") ||
            step->statement->kind == STATEMENT_SYNC)
            continue;
        error_set(err, ERROR_REFUSED,
                  "step %zu has no commit for this time, as it was undone or is new, but a later "
                  "step has",
                  i + 1);
        return steps_offer_to_redo(steps, i, err);
    }
    return true;
}

bool steps_count_done(struct steps *steps, size_t *done, struct lade_error *err)
{
    struct session *session = steps->session;
    struct tasks runs;

    if (!queue_list(session->home, &(struct task_search){ .job = steps->job.id }, &session->arena,
                    &runs, err))
        return false;
    if (!find_records(steps, &runs, err))
        return false;
    *done = steps->count;
    while (*done && !steps->items[*done - 1].record.label)
        --*done;
    for (bool is_done = true; is_done && *done < steps->count; *done += is_done)
        if (!has_finished(steps, &steps->items[*done], &is_done, err))
            return false;
    return check_no_gap(steps, *done, err) && steps_check_stages(steps, *done, &runs, err);
}

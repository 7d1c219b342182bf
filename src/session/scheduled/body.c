/* Plans the steps of a job as it is made, so that a mistake need not wait for the night. */
#include "inputs/sync/input.h"
#include "query/plan/subqueries.h"
#include "session/definitions.h"
#include "session/scheduled/scheduled.h"

static bool plan_removal(struct planner planner, const struct statement *step,
                         struct lade_error *err)
{
    struct deletion deletion;
    struct table_ref table;

    if (!planner_find_table(&planner, &step->name, &table, err))
        return false;
    if (!rights_check(planner.rights, PRIVILEGE_LOAD, table.database, table.def->name, err))
        return false;
    planner_allow_subqueries(&planner);
    return plan_removal_of_rows(&planner, step, &table, &deletion, err);
}

/* *plan stays NULL for a step that is no load. */
static bool plan_step(const struct command *command, const struct statement *step,
                      struct load_plan **plan, struct lade_error *err)
{
    struct target *target;

    switch (step->kind) {
    case STATEMENT_CALL:
        return command_find_executor(command, step, &target, err);
    case STATEMENT_ASSERT:
        return command_plan_assert(command, step, err);
    case STATEMENT_DELETE:
    case STATEMENT_TRUNCATE_TABLE:
        return plan_removal(*command->planner, step, err);
    case STATEMENT_SYNC:
        return plan_sync(command->planner, step, plan, err) &&
               command_create_destination(command, *plan, err);
    default:
        return plan_any_load(command->planner, step, plan, err);
    }
}

static bool check_labels_differ(const struct command *command, struct lade_error *err)
{
    const struct ast_job *job = &command->statement->job;
    const char *current = command->planner->database;

    for (const struct statement *step = job->steps.items;
         step < job->steps.items + job->steps.count; step++) {
        const char *label = step_own_label(step);

        for (const struct statement *earlier = job->steps.items; label && earlier < step;
             earlier++) {
            const char *other = step_own_label(earlier);

            if (!other || strcmp(label, other) != 0 ||
                strcmp(statement_database(step, current), statement_database(earlier, current)) !=
                    0)
                continue;
            error_at(err, step->at, "two steps have the label \"%s\"", label);
            return error_hint(err, "Give each its own, since a label commits only once.");
        }
    }
    return true;
}

static void warn_of_stage(const struct command *command, size_t emptying, size_t loading)
{
    const struct ast_job *job = &command->statement->job;
    const struct statement *removal = &job->steps.items[emptying];
    const struct statement *load = &job->steps.items[loading];
    const char *table = step_table(load);
    const char *const advice = "End the job with DELETE FROM that table WHERE TRUE instead";
    bool is_read_later = false;

    if (!step_takes_files_once(load) || !step_empties_table(removal, table))
        return;
    for (size_t i = loading + 1; i < job->steps.count; i++)
        is_read_later |= step_may_read_table(&job->steps.items[i], table);
    if (removal->kind == STATEMENT_TRUNCATE_TABLE && !removal->partitions.names.count &&
        !property_find(&load->load.properties, "after_load"))
        command_warn(command,
                     "the TRUNCATE of step %zu makes table \"%s\" forget its files, so step %zu "
                     "loads them all again at each run. %s",
                     emptying + 1, table, loading + 1, advice);
    else if (emptying <= loading && is_read_later)
        command_warn(
            command,
            "step %zu takes each file once, so if a later step fails, step %zu of the next "
            "run removes its rows from table \"%s\" for good. %s",
            loading + 1, emptying + 1, table, advice);
}

static bool check_folder(const struct command *command, const char *old_folder,
                         const struct load_plan *plan, struct lade_error *err)
{
    const bool takes_once = plan->options.ledger.skips_loaded || plan->options.ledger.after_load;

    for (size_t i = 0; i < plan->clauses.count; i++) {
        const struct clause_plan *clause = &plan->clauses.items[i];
        const struct file_set *files = clause->input.files;

        for (size_t j = 0; files && j < files->patterns.count; j++) {
            const char *pattern = files->patterns.items[j];

            if (!broker_is_local(pattern, &files->storage))
                continue;
            if (!command_check_folder_move(command, old_folder, pattern,
                                           takes_once ? &clause->table : NULL, err))
                return false;
        }
    }
    return true;
}

struct kept_script body_describe(const struct command *command)
{
    const struct ast_job *job = &command->statement->job;
    const char *database = statement_database(job->body, command->planner->database);
    struct kept_script script =
        command_keep_plainly(command, database, job->written, job->body->at);

    script.parameters = command->session->settings->parameters;
    return script;
}

/* The job takes its turn in the queue as its first load would. */
bool body_keep(const struct command *command, const char *old_folder, struct kept_script *out,
               struct lade_error *err)
{
    const struct ast_job *job = &command->statement->job;
    bool follows_unknown_change = false, has_load = false;

    *out = body_describe(command);
    if (!check_labels_differ(command, err))
        return false;
    for (size_t emptying = 0; emptying < job->steps.count; emptying++)
        for (size_t loading = 0; loading < job->steps.count; loading++)
            warn_of_stage(command, emptying, loading);
    for (size_t i = 0; i < job->steps.count; i++) {
        const struct statement *step = &job->steps.items[i];
        struct load_plan *plan = NULL;
        struct kept_script kept;

        if (!plan_step(command, step, &plan, err)) {
            /* An earlier step may make its table. */
            if (!follows_unknown_change || err->code != ERROR_NOT_FOUND)
                return error_locate(err, step->at);
            command_warn(command, "step %zu of job \"%s\" cannot be checked before it runs: %s",
                         i + 1, command->statement->name.name, err->cause);
            plan = NULL;
        }
        follows_unknown_change |= step->kind == STATEMENT_CALL || step->sync.is_database;
        if (!plan)
            continue;
        if (!check_folder(command, old_folder, plan, err))
            return error_locate(err, step->at);
        if (!command_keep(command, plan, job->written, job->body->at, &kept, err))
            return false;
        if (!has_load) {
            out->lane = kept.lane;
            out->writer = kept.writer;
            out->priority = kept.priority;
        }
        has_load = true;
    }
    return true;
}

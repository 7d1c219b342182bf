/*
 * A database that is to lead to another place. Its labels, ledgers and positions are in the place
 * that it leaves, so a place without them would take the same rows a second time.
 */
#include "catalog/external.h"
#include "home/history.h"
#include "session/definitions.h"

static bool may_run(const struct runner_status *status)
{
    return status->state < RUNNER_PAUSED || (status->state == RUNNER_PAUSED && status->resumes_at);
}

static bool refuse_running(const char *job, const char *name, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "\"%s\" cannot move to another place while job \"%s\" uses it",
              name, job);
    return error_hint(err, "Pause the job first. A change of the login alone needs no pause.");
}

static bool check_no_stream(const struct command *command, struct lade_error *err)
{
    const char *name = command->statement->name.name;
    struct streaming_jobs all;

    if (!home_list_streaming_jobs(command->session->home, 0, command->planner->arena, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        const struct streaming_job *job = &all.items[i];
        const bool reads_it = job->kind != STREAMING_FILES && external_owns(name, job->source_name);

        if (may_run(&job->status) && (reads_it || strcmp(job->database, name) == 0))
            return refuse_running(job->job.name, name, err);
    }
    return true;
}

static bool check_no_routine(const struct command *command, struct lade_error *err)
{
    const struct routine_search search = { .database = command->statement->name.name };
    struct routines all;

    if (!home_list_routines(command->session->home, &search, command->planner->arena, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++)
        if (may_run(&all.items[i].status))
            return refuse_running(all.items[i].name, search.database, err);
    return true;
}

/* Of an open load that has died, only the place that it wrote to knows whether it committed. */
static bool check_no_open_load(const struct command *command, struct lade_error *err)
{
    const struct history_search search = { command->statement->name.name, .among = OPEN_LOADS };
    struct history_entries open = { 0 };

    if (!history_list(command->session->home, &search, command->planner->arena, &open, err))
        return false;
    for (size_t i = 0; i < open.count; i++) {
        if (open.items[i].state == LOAD_PENDING)
            continue;
        error_set(err, ERROR_REFUSED,
                  "\"%s\" cannot move to another place while load \"%s\" is open", search.database,
                  open.items[i].label);
        return error_hint(err,
                          "Wait until \"lade status\" shows that it has ended, or CANCEL LOAD.");
    }
    return true;
}

bool command_check_source_move(const struct command *command, const char *noun,
                               struct lade_error *err)
{
    if (!check_no_stream(command, err))
        return false;
    command_warn(
        command,
        "%s \"%s\" now leads to another place. Syncs and mirrors go on from their marks and "
        "positions, which is right only if it holds the same data",
        noun, command->statement->name.name);
    return true;
}

static bool has_label(const struct command *command, const char *binding, const char *label,
                      bool *out, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct label_record record = { 0 };
    struct target *target;

    if (!catalog_probe(planner->catalog, command->statement->name.name, binding, &target, err))
        return false;
    const bool ok = target->records->find_label(target, label, planner->arena, &record, err);

    target_close(target);
    *out = record.label != NULL;
    return ok;
}

static bool check_target_move(const struct command *command, const char *wanted,
                              struct lade_error *err)
{
    const char *name = command->statement->name.name;
    const struct history_search search = { name, .among = NEWEST_LOADS, .limit = 1,
                                           .state = load_state_name(LOAD_FINISHED) };
    struct history_entries last = { 0 };
    bool is_there;

    if (!check_no_stream(command, err) || !check_no_routine(command, err))
        return false;
    if (!history_list(command->session->home, &search, command->planner->arena, &last, err))
        return false;
    if (!last.count) {
        command_warn(
            command,
            "database \"%s\" now leads to another place. Its tables and labels are not moved",
            name);
        return true;
    }
    if (!has_label(command, wanted, last.items->label, &is_there, err))
        return false;
    if (is_there) {
        command_warn(command,
                     "database \"%s\" now leads to another place, which has its last load \"%s\"",
                     name, last.items->label);
        return true;
    }
    error_set(err, ERROR_REFUSED,
              "database \"%s\" would lead to another place, which lacks its last load \"%s\"", name,
              last.items->label);
    return error_hint(err, "Copy all of it there first, with the lade_ tables. Or start afresh "
                           "there after DROP DATABASE, which leaves the tables where they are.");
}

static bool is_source(const char *binding, struct arena *arena)
{
    const struct properties templates = binding_templates(binding, arena);

    return property_find(&templates, "source");
}

bool command_check_move(const struct command *command, const char *stored, const char *wanted,
                        struct lade_error *err)
{
    const char *name = command->statement->name.name;
    struct arena *arena = command->planner->arena;

    if (!stored) {
        error_set(err, ERROR_REFUSED,
                  "database \"%s\" lives in the home, and its rows would stay behind", name);
        return error_hint(err,
                          "Create a database of another name, and copy them with SYNC DATABASE.");
    }
    if (!wanted) {
        error_set(err, ERROR_REFUSED,
                  "database \"%s\" is bound to a URL, and the statement has none", name);
        return error_hint(err, "Give it its URL. Or DROP DATABASE first, which only unbinds it.");
    }
    if (strcmp(binding_place(stored, arena), binding_place(wanted, arena)) == 0)
        return true;
    if (!check_no_open_load(command, err))
        return false;
    if (is_source(stored, arena) || is_source(wanted, arena))
        return command_check_source_move(command, "database", err);
    return check_target_move(command, wanted, err);
}

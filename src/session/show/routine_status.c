/* The SHOW forms of Routine Load, with the columns that Doris gives them. */
#include "inputs/kafka/routine.h"
#include "inputs/kafka/status.h"
#include "session/show/listing.h"

/* The reports of its latest batches that had rejects. */
static bool list_reports(const struct command *command, const struct routine *routine,
                         const char **out, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct history_search search = { routine->database,
                                     .among = TROUBLED_LOADS,
                                     .ended_after = routine->created_at,
                                     .limit = 3,
                                     .label_part = arena_printf(arena, "%s_", routine->name),
                                     .rights = command->planner->rights };
    struct history_entries loads = { 0 };
    struct buffer paths = { 0 };
    bool ok = !routine->figures[FIGURE_FILTERED] ||
              history_list(command->session->home, &search, arena, &loads, err);

    for (size_t i = 0; i < loads.count; i++)
        if (loads.items[i].counts.filtered && strcmp(loads.items[i].table, routine->table) == 0)
            buffer_printf(
                &paths, "%s%s", paths.length ? ", " : "",
                history_file(command->session->home, loads.items + i, REPORT_SUFFIX, arena));
    *out = buffer_finish(&paths, arena).bytes;
    return ok;
}

static const char *time_cell(const struct command *command, int64_t instant)
{
    return zone_print(command->planner->environment.zone, instant, command->planner->arena);
}

static bool add_routine(struct listing *listing, const struct routine *routine,
                        struct lade_error *err)
{
    const struct command *command = listing->command;
    struct arena *arena = command->planner->arena;
    enum runner_state state = runner_state_now(command->session->home, &routine->status);
    struct routine_status status;
    const char *reports;

    if (!routine_status_read(routine, state == RUNNER_RUNNING, arena, &status, err) ||
        !list_reports(command, routine, &reports, err))
        return false;
    listing_add_row(
        listing, CELLS(arena_digits(arena, routine->id), routine->name,
                       time_cell(command, routine->created_at),
                       time_cell(command, state == RUNNER_PAUSED ? routine->status.changed_at : 0),
                       time_cell(command, state > RUNNER_PAUSED ? routine->status.changed_at : 0),
                       routine->database, routine->table, "false", routine_state_name(state),
                       "KAFKA", state == RUNNER_RUNNING ? "1" : "0", status.job, status.source,
                       status.client, status.statistic, status.progress, status.lag,
                       routine->status.reason ? routine->status.reason : "", reports,
                       routine->status.resumes_at
                           ? arena_printf(arena, "it resumes by itself at %s",
                                          time_cell(command, routine->status.resumes_at))
                           : "",
                       identity_name(routine->user, arena), status.comment));
    return true;
}

bool run_show_routines(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(
        command,
        CELLS("#Id", "Name", "CreateTime", "PauseTime", "EndTime", "DbName", "TableName",
              "IsMultiTable", "State", "DataSourceType", "#CurrentTaskNum", "JobProperties",
              "DataSourceProperties", "CustomProperties", "Statistic", "Progress", "Lag",
              "ReasonOfStateChanged", "ErrorLogUrls", "OtherMsg", "User", "Comment", NULL));
    struct routines found;
    bool ok = command_find_routines(command, command->statement->all, &found, err);

    listing.matched_column = 1;
    for (size_t i = 0; ok && i < found.count; i++)
        ok = add_routine(&listing, found.items + i, err);
    return ok && listing_show(&listing, err);
}

/* Its one task is its runner. */
bool run_show_routine_task(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(
        command, CELLS("TaskId", "#TxnId", "TxnStatus", "#JobId", "CreateTime", "ExecuteStartTime",
                       "#Timeout", "#BeId", "DataSourceProperties", NULL));
    struct arena *arena = command->planner->arena;
    struct routines found;
    struct activity runner;

    if (!command_find_routines(command, false, &found, err))
        return false;
    const struct routine *routine = found.items;

    if (routine->status.state == RUNNER_RUNNING &&
        lease_is_held(command->session->home, routine->status.attempt, &runner))
        listing_add_row(&listing,
                        CELLS(routine->status.attempt, "-1", NULL, arena_digits(arena, routine->id),
                              time_cell(command, routine->status.changed_at),
                              time_cell(command, routine->status.changed_at), NULL,
                              arena_digits(arena, runner.process),
                              routine_print_offsets(routine, arena)));
    return listing_show(&listing, err);
}

bool run_show_create_routine(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("#JobId", "JobName", "CreateStmt", NULL));
    struct arena *arena = command->planner->arena;
    struct routines found;

    if (!command_find_routines(command, command->statement->all, &found, err))
        return false;
    for (const struct routine *routine = found.items; found.count--; routine++) {
        const char *sql;

        if (!routine_print_create(routine, arena, &sql, err))
            return false;
        listing_add_row(&listing, CELLS(arena_digits(arena, routine->id), routine->name, sql));
    }
    return listing_show(&listing, err);
}

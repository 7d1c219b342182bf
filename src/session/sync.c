/* SYNC TABLE: first its destination's columns, and then the rows. */
#include "grammar/parser.h"
#include "plan/sync/schema.h"
#include "session/listing.h"

static bool change_schema(const struct command *command, const char *sql, struct lade_error *err)
{
    struct script script;

    return parse_script_at(command->planner->arena, (struct location){ 0 }, text_of(sql), NULL,
                           &script, err) &&
           (session_run_statement(command->session, script.items, command->planner->folder, err) ||
            error_add_place(err, "in %s", text_preview(text_of(sql)).string));
}

bool command_plan_sync(const struct command *command, const struct statement *statement,
                       struct load_plan **out, struct lade_error *err)
{
    const char *sql;

    return plan_sync_schema(command->planner, statement, &sql, err) &&
           (!sql || change_schema(command, sql, err)) &&
           plan_sync(command->planner, statement, out, err);
}

bool run_sync(const struct command *command, struct lade_error *err)
{
    const char *sql = NULL;
    struct load_plan *plan;

    if (command->statement->explain &&
        !plan_sync_schema(command->planner, command->statement, &sql, err))
        return false;
    if (sql)
        return listing_show_names(command, "Explain String", &(struct names){ &sql, 1 }, err);
    return command_plan_sync(command, command->statement, &plan, err) &&
           command_load(command, plan, err);
}

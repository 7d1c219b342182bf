/* CALL EXECUTE_STMT: a statement in a database's own SQL. */
#include "session/statements.h"
#include "targets/read_only.h"

bool command_find_executor(const struct command *command, const struct statement *statement,
                           struct target **out, struct lade_error *err)
{
    if (!planner_find_engine(command->planner, statement->name.name, out, err) ||
        !target_check_writable(*out, err))
        return false;
    return (*out)->methods->execute ||
           error_set(err, ERROR_UNSUPPORTED, "a %s target has no SQL of its own", (*out)->kind);
}

bool run_execute(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct client *client = client_of(command);
    struct target *target;

    if (!command_find_executor(command, statement, &target, err))
        return false;
    if (is_dry_run(command))
        client->methods->show_warning(client, "a check does not run the SQL of EXECUTE_STMT, so "
                                              "later statements do not see what it would do");
    command->session->has_written = true;
    return target->methods->execute(target, statement->native_sql, command->planner->cancel, err) ||
           error_add_place(err, "database \"%s\"", statement->name.name);
}

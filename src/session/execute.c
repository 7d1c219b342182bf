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

static bool execute_within(void *context, struct txn *txn, bool *must_run_alone,
                           struct lade_error *err)
{
    const struct command *command = context;

    return txn->methods->execute(txn, command->statement->native_sql, must_run_alone, err);
}

static bool execute_alone(void *context, struct target *target, struct lade_error *err)
{
    const struct command *command = context;

    return target->methods->execute(target, command->statement->native_sql,
                                    command->planner->cancel, err);
}

static bool execute(struct command command, struct target *engine, struct lade_error *err)
{
    const struct rowless_work work = { execute_within, execute_alone, &command };
    struct target *keeper = NULL;

    if (command.session->task &&
        !session_find_label_keeper(command.session, command.statement, &keeper, err))
        return false;
    return keeper ? command_commit_step(&command, &work, err)
                  : execute_alone(&command, engine, err);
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
    return execute(*command, target, err) ||
           error_add_place(err, "database \"%s\"", statement->name.name);
}

/* Creating, emptying and dropping tables. */
#include "load/change.h"
#include "plan/table/define.h"
#include "session/statements.h"

bool run_create_table(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct table_change change = { .after = statement->table };
    struct target *target;

    if (statement->like.name || statement->select)
        return error_set(err, ERROR_UNSUPPORTED, "CREATE TABLE LIKE and AS SELECT do not run yet");
    statement->table->name = statement->name.name;
    return planner_find_database(command->planner, &statement->name, &change.before.database,
                                 &target, err) &&
           table_define(command->planner, statement->table, err) &&
           (table_change_commit(command->planner, &change, err) ||
            command_excuses(command, ERROR_EXISTS, err));
}

bool run_drop_table(const struct command *command, struct lade_error *err)
{
    struct table_change change = { 0 };

    if (!planner_find_table(command->planner, &command->statement->name, &change.before, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    return table_change_commit(command->planner, &change, err);
}

bool run_truncate_table(const struct command *command, struct lade_error *err)
{
    struct table_change change = { .removes_all_rows = true };

    if (command->statement->partitions.names.count)
        return error_set(err, ERROR_UNSUPPORTED, "TRUNCATE of a partition does not run yet");
    if (!planner_find_table(command->planner, &command->statement->name, &change.before, err))
        return false;
    change.after = change.before.def;
    return table_change_commit(command->planner, &change, err);
}

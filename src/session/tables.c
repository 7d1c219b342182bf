/* Creating, changing, emptying and dropping tables. */
#include <inttypes.h>

#include "load/change.h"
#include "plan/table/define.h"
#include "session/listing.h"

static bool commit(const struct command *command, const struct table_change *change,
                   struct lade_error *err)
{
    uint64_t deleted = 0;

    return table_change_commit(command->planner, change, &deleted, err);
}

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
           (commit(command, &change, err) || command_excuses(command, ERROR_EXISTS, err));
}

bool run_drop_table(const struct command *command, struct lade_error *err)
{
    struct table_change change = { 0 };

    if (!planner_find_table(command->planner, &command->statement->name, &change.before, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    return commit(command, &change, err);
}

/* DELETE, and TRUNCATE, which has no WHERE. */
bool run_delete(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct deletion deletion;
    struct table_change change = { .deletion = &deletion };
    uint64_t deleted = 0;

    if (statement->kind == STATEMENT_DELETE && !statement->where) {
        error_at(err, statement->at, "DELETE needs a WHERE");
        return error_hint(err, "TRUNCATE TABLE removes every row.");
    }
    if (!planner_find_table(command->planner, &statement->name, &change.before, err))
        return false;
    change.after = change.before.def;
    if (!plan_deletion(command->planner, change.after, &statement->partitions, statement->where,
                       statement->at, &deletion, err) ||
        !table_change_commit(command->planner, &change, &deleted, err))
        return false;
    const char *count = arena_printf(command->planner->arena, "%" PRIu64, deleted);

    return !statement->where ||
           listing_show_names(command, "deleted_rows", &(struct names){ &count, 1 }, err);
}

/* Creating, changing, emptying and dropping tables. */
#include "load/change.h"
#include "plan/table/define.h"
#include "plan/table/derive.h"
#include "session/listing.h"

static bool commit(const struct command *command, const struct table_change *change,
                   struct lade_error *err)
{
    uint64_t deleted = 0;

    return table_change_commit(command->planner, change, &deleted, err);
}

static bool define_table(const struct command *command, struct table_def **out,
                         struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct table_ref original;

    if (!statement->like.name)
        return table_define(command->planner, *out = statement->table, err);
    return planner_find_table(command->planner, &statement->like, &original, err) &&
           table_copy(command->planner, original.def, statement->name.name, statement->name.at, out,
                      err);
}

static bool create_table(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct table_change change = { 0 };
    struct target *target;
    struct table_def *table;
    struct load_plan *load;

    /* The look before the lock spares IF NOT EXISTS a wait behind a long load. */
    if (!planner_find_database(command->planner, &statement->name, &change.before.database, &target,
                               err) ||
        !table_check_absent(target, statement->name.name, err))
        return false;
    if (statement->select)
        return plan_create_as_select(command->planner, statement, &load, err) &&
               command_load(command, load, err);
    if (!define_table(command, &table, err))
        return false;
    change.after = table;
    return target_check_abilities(target, abilities_for_table(table), err) &&
           commit(command, &change, err);
}

bool run_create_table(const struct command *command, struct lade_error *err)
{
    return create_table(command, err) || command_excuses(command, ERROR_EXISTS, err);
}

/* Whether all that changes is that there are new last columns, which are NULL in the old rows. */
static bool only_adds_nulls(const struct table_def *old, const struct altered_table *altered)
{
    for (size_t i = 0; i < altered->table->columns.count; i++) {
        const struct column_def *now = &altered->table->columns.items[i];
        const struct column_def *was = i < old->columns.count ? &old->columns.items[i] : NULL;

        if (was ? altered->sources[i] != i || strcmp(was->name, now->name) != 0 ||
                      !type_equal(was->type, now->type) || was->not_null != now->not_null
                : altered->sources[i] != NOT_FOUND || now->not_null ||
                      now->default_kind > DEFAULT_NULL || now->generated || now->auto_increment)
            return false;
    }
    return altered->table->columns.count > old->columns.count;
}

bool run_alter_table(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct planner *planner = command->planner;
    struct table_change change = { 0 };
    struct altered_table altered;
    struct rebuild_plan rebuild = { 0 };
    struct deletion deletion = { 0 };
    struct target *target;

    if (!planner_find_table(planner, &statement->name, &change.before, err) ||
        !table_alter(planner, change.before.def, &statement->alterations, &altered, err) ||
        !catalog_target(planner->catalog, change.before.database, &target, err) ||
        !target_check_abilities(target, abilities_for_table(altered.table), err))
        return false;
    if (target->abilities & ABILITY_ABSENT_IS_NULL && only_adds_nulls(change.before.def, &altered))
        altered.rewrites_rows = false;
    change.after = altered.table;
    change.rebuild = altered.rewrites_rows ? &rebuild : NULL;
    change.deletion = altered.dropped.names.count ? &deletion : NULL;
    return (!change.rebuild || plan_rebuild(planner, &change.before, &altered, &rebuild, err)) &&
           (!change.deletion || plan_deletion(planner, change.before.def, &altered.dropped, NULL,
                                              statement->at, &deletion, err)) &&
           commit(command, &change, err);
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
    command->session->has_written = true;
    change.after = change.before.def;
    change.clears_ledger = !statement->where && !statement->partitions.names.count;
    if (!plan_deletion(command->planner, change.after, &statement->partitions, statement->where,
                       statement->at, &deletion, err) ||
        !table_change_commit(command->planner, &change, &deleted, err))
        return false;
    return !statement->where || listing_show_count(command, "deleted_rows", deleted, err);
}

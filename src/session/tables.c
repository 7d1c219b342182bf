/* Creating, changing, emptying and dropping tables. */
#include "catalog/table/define.h"
#include "ddl/change.h"
#include "ddl/derive.h"
#include "inputs/insert/input.h"
#include "query/subqueries.h"
#include "session/definitions.h"
#include "session/show/listing.h"
#include "targets/read_only.h"

bool command_create_table(const struct command *command, const struct table_ref *table,
                          struct lade_error *err)
{
    const struct table_change change = { TABLE_CREATE, .table = *table };
    struct change_outcome outcome;

    return table_change_commit(command->planner, &change, &outcome, err);
}

bool command_alter_table(const struct command *command, const struct alter_plan *plan,
                         struct lade_error *err)
{
    const struct table_change change = { TABLE_ALTER, plan->before, .alter = plan };
    struct change_outcome outcome;

    if (!table_change_commit(command->planner, &change, &outcome, err))
        return false;
    command_show_warnings(command, &plan->warnings);
    command_show_warnings(command, &outcome.alter.warnings);
    return true;
}

bool command_define_table(const struct command *command, struct table_def **out,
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
    struct table_ref created = { 0 };
    struct target *target;
    struct table_def *table;
    struct load_plan *load;

    /* The look before the lock spares IF NOT EXISTS a wait behind a long load. */
    if (!planner_find_database(command->planner, &statement->name, &created.database, &target,
                               err) ||
        !table_check_absent(target, statement->name.name, err))
        return false;
    if (statement->select)
        return plan_create_as_select(command->planner, statement, &load, err) &&
               command_load(command, load, err);
    if (!command_define_table(command, &table, err))
        return false;
    created.def = table;
    return target_check_abilities(target, abilities_for_table(table), err) &&
           command_create_table(command, &created, err);
}

bool run_create_table(const struct command *command, struct lade_error *err)
{
    return create_table(command, err) ||
           command_excuse_existing(command, "table", command_compare_table,
                                   "ALTER TABLE changes it, and \"lade apply\" adds columns.", err);
}

bool run_alter_table(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct table_ref table;
    struct alter_plan *plan;
    struct target *target;

    return planner_find_table(command->planner, &statement->name, &table, err) &&
           catalog_target(command->planner->catalog, table.database, &target, err) &&
           target_check_writable(target, err) &&
           plan_alter(command->planner, &table, &statement->alterations, ALTER_BY_USER, &plan,
                      err) &&
           command_alter_table(command, plan, err);
}

bool run_drop_table(const struct command *command, struct lade_error *err)
{
    struct table_change change = { .kind = TABLE_DROP };
    struct change_outcome outcome;

    if (!planner_find_table(command->planner, &command->statement->name, &change.table, err))
        return command_excuses(command, ERROR_NOT_FOUND, err);
    if (change.table.def->is_view) {
        error_set(err, ERROR_REFUSED, "\"%s\" is a view, and no table", change.table.def->name);
        return error_hint(err, "Drop it with the target's own tools.");
    }
    return table_change_commit(command->planner, &change, &outcome, err);
}

bool plan_removal_of_rows(const struct planner *planner, const struct statement *statement,
                          const struct table_ref *table, struct deletion *out,
                          struct lade_error *err)
{
    if (statement->kind == STATEMENT_DELETE && !statement->where) {
        error_at(err, statement->at, "DELETE needs a WHERE");
        return error_hint(err, "TRUNCATE TABLE removes every row.");
    }
    return plan_deletion(planner, table->def, &statement->partitions, statement->where,
                         statement->at, out, err);
}

struct removal_step {
    const struct planner *planner;
    const struct table_change *change;
    struct change_outcome *outcome;
};

static bool remove_rows(void *context, struct txn *txn, bool *must_run_alone,
                        struct lade_error *err)
{
    const struct removal_step *step = context;

    *must_run_alone = false;
    return txn_change_table(step->planner, txn, step->change, step->outcome, err);
}

/* A repeat of a job's run must not remove what its later steps have loaded, so it has a label. */
static bool commit_removal(const struct command *command, const struct table_change *change,
                           struct change_outcome *out, struct lade_error *err)
{
    struct removal_step step = { command->planner, change, out };
    const struct rowless_work work = { remove_rows, .context = &step };

    if (!command->session->task)
        return table_change_commit(command->planner, change, out, err);
    return command_commit_step(command, &work, err);
}

/* The subqueries of its WHERE run first, and see the table as it was. */
static bool commit_deletion(const struct command *command, struct subqueries *subqueries,
                            const struct table_change *change, struct change_outcome *out,
                            struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct warnings warnings = { 0 };
    const struct query_settings settings = { planner->catalog, planner->cancel, &warnings,
                                             .use = QUERY_DECIDES };
    bool ok = subqueries_run(subqueries, command, &settings, SUBQUERY_MEMORY_BYTES, err);

    if (ok)
        ok = commit_removal(command, change, out, err);
    ok = subqueries_finish(subqueries, command, &warnings, err) && ok;
    command_show_warnings(command, &warnings.lines);
    warnings_free(&warnings);
    return ok;
}

/* DELETE, and TRUNCATE, which has no WHERE. */
bool run_delete(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct planner planner = *command->planner;
    struct deletion deletion;
    struct table_change change = { statement->where ? TABLE_DELETE : TABLE_TRUNCATE,
                                   .deletion = &deletion };
    struct change_outcome outcome;

    if (!planner_find_table(command->planner, &statement->name, &change.table, err))
        return false;
    planner_allow_subqueries(&planner);
    planner_enter_table(&planner, change.table.def);
    if (!plan_removal_of_rows(&planner, statement, &change.table, &deletion, err))
        return false;
    command->session->has_written = true;
    change.clears_ledger = !statement->where && !statement->partitions.names.count;
    if (!commit_deletion(command, planner.subqueries, &change, &outcome, err))
        return false;
    return !statement->where || listing_show_count(command, "deleted_rows", outcome.deleted, err);
}

/* SYNC TABLE and SYNC DATABASE, whose load also creates or alters the destinations. */
#include "grammar/print.h"
#include "inputs/sync/input.h"
#include "session/show/listing.h"

/*
 * The statements after a CREATE JOB, or after a SYNC TABLE that is only queued, may need the table.
 * Those of a whole database are left to the run, which fills them before it indexes them.
 */
bool command_create_destination(const struct command *command, const struct load_plan *plan,
                                struct lade_error *err)
{
    const struct sync_job *job = plan->input_data;
    const struct clause_plan *clause = plan->clauses.items;

    if (job->source_database || !clause->creates_table)
        return true;
    return command_create_table(command, &clause->table, err) || err->code == ERROR_EXISTS;
}

/* On one line, as the listing has it. A SYNC gives a table no more than this. */
static void describe_creation(const struct table_ref *table, struct buffer *sql)
{
    const struct column_defs *columns = &table->def->columns;

    buffer_add_string(sql, "CREATE TABLE IF NOT EXISTS ");
    print_name(sql, table->database);
    buffer_add_char(sql, '.');
    print_name(sql, table->def->name);
    for (size_t i = 0; i < columns->count; i++) {
        buffer_add_string(sql, i ? ", " : " (");
        print_name(sql, columns->items[i].name);
        buffer_add_char(sql, ' ');
        column_describe_type(&columns->items[i], sql);
    }
    buffer_add_string(sql, table->def->keys.count ? ") UNIQUE KEY " : ")");
    if (table->def->keys.count)
        print_names(sql, &table->def->keys);
}

static bool explain_change(const struct command *command, const struct clause_plan *clause,
                           struct lade_error *err)
{
    struct buffer sql = { 0 };

    if (clause->alter)
        alter_plan_describe(clause->alter, &sql);
    else
        describe_creation(&clause->table, &sql);
    const char *line = buffer_finish(&sql, command->planner->arena).bytes;

    return listing_show_names(command, "Explain String", &(struct names){ &line, 1 }, err);
}

bool run_sync(const struct command *command, struct lade_error *err)
{
    const struct planning planning =
        planning_start(command->session, &command->statement->properties, "timeout");
    struct load_plan *plan;
    const bool ok = plan_sync(command->planner, command->statement, &plan, err);

    if (!planning_end(planning, ok ? plan : NULL, err))
        return false;
    const struct clause_plan *clause = plan->clauses.items;

    if (command->statement->explain && !command->statement->sync.is_database &&
        (clause->creates_table || clause->alter))
        return explain_change(command, clause, err);
    if (command_queues(command, plan) && !command_create_destination(command, plan, err))
        return false;
    return command_load(command, plan, err);
}

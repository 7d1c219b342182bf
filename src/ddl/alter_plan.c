#include "ddl/alter_plan.h"

#include "catalog/table/drift.h"
#include "ddl/column_steps.h"
#include "ddl/rebuild_plan.h"
#include "grammar/print.h"

/* Without one of its key columns, rows of an AGGREGATE table must merge. */
static bool merges_rows(const struct schema_change *change)
{
    for (size_t i = 0; change->before->model != MODEL_DUPLICATE && i < change->steps.count; i++)
        if (change->steps.items[i].action == COLUMN_DROP && change->steps.items[i].before->is_key)
            return true;
    return false;
}

static bool only_adds_nulls(const struct schema_change *change)
{
    for (size_t i = 0; i < change->steps.count; i++)
        if (change->steps.items[i].action != COLUMN_ADD || change->steps.items[i].fill.valid)
            return false;
    return !change->reorders;
}

/* Only lade's own columns would be carried over, with the types that it gave them. */
static bool check_rows_are_own(const struct alter_plan *plan, struct arena *arena,
                               struct lade_error *err)
{
    const struct table_ref *table = &plan->before;

    for (size_t i = 0; table->real && i < table->real->columns.count; i++) {
        const char *name = table->real->columns.items[i].name;
        size_t index = table_find_column(table->def, name);

        if (table->def->foreign || index == NOT_FOUND || table->def->columns.items[index].declared)
            return error_rows_in_use(err, &plan->change,
                                     arena_printf(arena, "another program's column \"%s\"", name));
    }
    return true;
}

/*
 * A copy's columns have types of the database's own, which lade gave them and may change. In any
 * other table, such a type is another program's.
 */
static const struct table_def *table_before(const struct table_ref *table, enum alter_cause cause)
{
    if (!table->defined || table->def->foreign)
        return table->defined ? table->defined : table->def;
    return cause == ALTER_BY_SYNC || table_was_copied(table->def) ? table->def : table->defined;
}

/* As a load sees it afterwards: columns that another program retyped keep their real types. */
static struct table_ref table_after(const struct alter_plan *plan, struct arena *arena)
{
    const struct schema_change *change = &plan->change;
    const struct table_def *real = plan->before.def;
    struct table_def *def = table_with_own_columns(change->after, arena);
    struct table_ref after = plan->before;

    for (size_t i = 0; !real->foreign && change->before != real && i < def->columns.count; i++)
        if (change->sources[i] != NOT_FOUND && real->columns.items[change->sources[i]].declared)
            column_take_type(&def->columns.items[i], &real->columns.items[change->sources[i]]);
    after.def = def;
    after.defined = change->after;
    after.definition = change->definition;
    return after;
}

static bool plan_rows(const struct planner *planner, const struct target *target,
                      const struct altered_table *altered, struct location at,
                      struct alter_plan *plan, struct lade_error *err)
{
    struct schema_change *change = &plan->change;

    change->empties =
        target->abilities & ABILITY_ALTER_IN_PLACE ? merges_rows(change) : !only_adds_nulls(change);
    if (change->empties) {
        struct rebuild_plan *rebuild = ARENA_NEW(planner->arena, struct rebuild_plan);

        plan->rebuild = rebuild;
        return check_rows_are_own(plan, planner->arena, err) &&
               plan_rebuild(planner, &plan->before, altered, rebuild, err);
    }
    if (altered->dropped.names.count) {
        struct deletion *deletion = ARENA_NEW(planner->arena, struct deletion);

        plan->deletion = deletion;
        return plan_deletion(planner, plan->before.def, &altered->dropped, NULL, at, deletion, err);
    }
    return true;
}

bool plan_alter(const struct planner *planner, const struct table_ref *table,
                const struct ast_alterations *alterations, enum alter_cause cause,
                struct alter_plan **out, struct lade_error *err)
{
    struct alter_plan *plan = *out = ARENA_NEW(planner->arena, struct alter_plan);
    const struct table_def *before = table_before(table, cause);
    struct altered_table altered;
    struct buffer definition = { 0 };
    struct target *target;

    if (!rights_check(planner->rights, PRIVILEGE_ALTER, table->database, before->name, err) ||
        !table_alter(planner, before, alterations, cause, &altered, err) ||
        !catalog_target(planner->catalog, table->database, &target, err) ||
        !target_check_abilities(target, abilities_for_table(altered.table), err))
        return false;
    print_table(&definition, altered.table);
    plan->before = *table;
    plan->change =
        (struct schema_change){ .before = before,
                                .after = altered.table,
                                .definition = buffer_finish(&definition, planner->arena).bytes,
                                .sources = altered.sources,
                                .zone = planner->environment.zone };
    plan->after = table_after(plan, planner->arena);

    const struct step_planning planning = { planner, target, table, cause == ALTER_BY_USER,
                                            &plan->warnings };

    return plan_column_steps(&planning, &plan->change, err) &&
           plan_rows(planner, target, &altered, altered.table->at, plan, err);
}

static void describe_indexes(const char *verb, const struct plain_indexes *indexes,
                             const char **separator, struct buffer *out)
{
    for (size_t i = 0; i < indexes->count; i++, *separator = ",") {
        buffer_printf(out, "%s %s %sINDEX ", *separator, verb,
                      indexes->items[i].is_unique ? "UNIQUE " : "");
        print_name(out, indexes->items[i].name);
        buffer_add_char(out, ' ');
        print_names(out, &indexes->items[i].columns);
    }
}

void column_describe_type(const struct column_def *column, struct buffer *out)
{
    if (column->declared)
        buffer_add_string(out, column->declared);
    else
        type_print(out, column->type);
    buffer_add_string(out, column->not_null ? " NOT NULL" : "");
}

void alter_plan_describe(const struct alter_plan *plan, struct buffer *out)
{
    const char *separator = "";

    buffer_add_string(out, "ALTER TABLE ");
    print_name(out, plan->before.database);
    buffer_add_char(out, '.');
    print_name(out, plan->change.before->name);
    describe_indexes("DROP", &plan->change.dropped_indexes, &separator, out);
    for (size_t i = 0; i < plan->change.steps.count; i++, separator = ",") {
        const struct column_change *step = &plan->change.steps.items[i];

        buffer_printf(out, "%s %s COLUMN ", separator,
                      step->action == COLUMN_ADD ? "ADD" : "MODIFY");
        print_name(out, step->name);
        buffer_add_char(out, ' ');
        column_describe_type(step->after, out);
    }
    describe_indexes("ADD", &plan->new_indexes, &separator, out);
}

#include "plan/destination.h"

#include "plan/merge.h"

static bool check_abilities(const struct planner *planner, const struct load_plan *load,
                            struct clause_plan *clause, struct lade_error *err)
{
    const struct table_def *table = clause->table.def;
    unsigned needed = abilities_for_table(table);
    struct target *target;

    if (strcmp(table->name, load->clauses.items[0].table.def->name) != 0)
        needed |= ABILITY_MANY_TABLES;
    if (clause->table.refusal) {
        *err = *clause->table.refusal;
        return error_add_place(err, "table \"%s\"", table->name);
    }
    if (!catalog_target(planner->catalog, clause->table.database, &target, err))
        return false;
    clause->drops_nan = !(target->abilities & ABILITY_NAN);
    clause->drops_infinity = !(target->abilities & ABILITY_INFINITY);
    clause->read_native_text = target->read_native_text;
    return target_check_abilities(target, needed, err);
}

bool destination_check(const struct planner *planner, const struct load_plan *load,
                       struct clause_plan *clause, struct lade_error *err)
{
    const struct table_ref *table = &clause->table;

    return rights_check(planner->rights, PRIVILEGE_LOAD, table->database, table->def->name, err) &&
           check_abilities(planner, load, clause, err);
}

static bool plan_partitions(const struct planner *planner, const struct ast_data *rules,
                            struct clause_plan *clause, struct lade_error *err)
{
    const struct table_def *table = clause->table.def;
    const struct names *names = &table->partitioning.columns;

    if (!partition_set_make(planner, table, &rules->partitions, rules->at, &clause->partitions,
                            err))
        return false;
    for (size_t i = 0; clause->partitions && i < names->count; i++)
        if (clause->columns[table_find_column(table, names->items[i])].slot == NOT_FOUND)
            return error_at(err, rules->at, "nothing feeds the partition column \"%s\"",
                            names->items[i]);
    return true;
}

static bool plan_overwrite(const struct planner *planner, const struct ast_data *rules,
                           struct clause_plan *clause, struct lade_error *err)
{
    const struct table_def *table = clause->table.def;

    if (rules->partitions.automatic && table->partitioning.kind != PARTITION_NONE)
        return partition_map_make(planner, table, &clause->overwritten_where_loaded, err);
    struct deletion *deletion = ARENA_NEW(planner->arena, struct deletion);

    clause->overwritten = deletion;
    return plan_deletion(planner, table, &rules->partitions, NULL, rules->at, deletion, err);
}

bool destination_plan(const struct planner *planner, const struct ast_data *rules,
                      const struct load_plan *load, struct clause_plan *clause,
                      struct lade_error *err)
{
    if (!plan_partitions(planner, rules, clause, err))
        return false;
    if (load->options.overwrite)
        return plan_overwrite(planner, rules, clause, err);
    return !rules->partitions.automatic ||
           error_at(err, rules->at, "PARTITION (*) belongs to INSERT OVERWRITE");
}

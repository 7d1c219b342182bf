/* INSERT to a plan: its input's fields are named after the columns that they feed. */
#include "catalog/label.h"
#include "catalog/table/define.h"
#include "ddl/derive.h"
#include "inputs/insert/input.h"
#include "inputs/insert/values.h"
#include "plan/load_plan.h"
#include "plan/mapping.h"

static bool list_fields(struct arena *arena, const struct statement *statement,
                        const struct table_def *table, struct fields *out, struct lade_error *err)
{
    const struct names *listed = &statement->insert.columns;

    for (size_t i = 0; i < listed->count; i++) {
        size_t index = table_find_column(table, listed->items[i]);
        bool is_sign = text_is(text_of(listed->items[i]), DELETE_SIGN);

        if (index == NOT_FOUND && !is_sign)
            return table_refuse_column(table, listed->items[i], statement->name.at, err);
        if (names_find(listed, listed->items[i]) != i)
            return error_at(err, statement->name.at, "column \"%s\" is listed twice",
                            listed->items[i]);
        *LIST_PUSH(arena, out) =
            (struct field){ listed->items[i],
                            is_sign ? type_of(TYPE_BOOLEAN) : table->columns.items[index].type };
    }
    for (size_t i = 0; !listed->count && i < table->columns.count; i++)
        if (column_is_listed_by_default(&table->columns.items[i]))
            *LIST_PUSH(arena, out) =
                (struct field){ table->columns.items[i].name, table->columns.items[i].type };
    return true;
}

/* The planner for the load's query, which is as strict as the load. */
static const struct planner *query_planner(const struct planner *planner,
                                           const struct load_plan *load)
{
    static const enum fault least_refused[] = {
        [STRICT_OFF] = FAULT_NONE,
        [STRICT_ON] = FAULT_SYNTAX,
        [STRICT_ALL] = FAULT_ROUNDED,
    };
    struct planner *strict = arena_copy(planner->arena, planner, sizeof *planner);

    strict->least_refused = least_refused[load->options.strictness];
    return strict;
}

static bool plan_query(const struct planner *planner, const struct ast_select *select,
                       struct input_plan *input, struct lade_error *err)
{
    if (!plan_select_into(planner, select, &input->fields, &input->query, err))
        return false;
    const struct fields *results = query_plan_columns(input->query);

    if (!insert_check_width(&input->fields, results->count, select->at, err))
        return false;
    for (size_t i = 0; i < results->count; i++)
        input->fields.items[i].type = results->items[i].type;
    return true;
}

static bool plan_input(const struct planner *planner, const struct statement *statement,
                       struct clause_plan *clause, struct lade_error *err)
{
    const struct ast_insert *insert = &statement->insert;

    if (!list_fields(planner->arena, statement, clause->table.def, &clause->input.fields, err))
        return false;
    if (insert->query)
        return plan_query(planner, insert->query, &clause->input, err);
    return values_plan(planner, statement, clause, err);
}

/* A plan with one clause, which is empty. */
static bool start_plan(const struct planner *planner, const struct statement *statement,
                       struct load_plan **out, struct lade_error *err)
{
    const char *label = planner->label ? planner->label : statement->insert.label;
    struct load_plan *load = *out = ARENA_NEW(planner->arena, struct load_plan);

    *load = (struct load_plan){
        .input = &insert_input,
        .label = label ? label : label_generate(planner->arena, "insert_"),
        .user = planner->user,
        .statement = arena_text(planner->arena, statement->shown).bytes,
        .digest = statement_digest(planner->arena, statement),
        .environment = planner->environment,
        .clauses = { ARENA_NEW(planner->arena, struct clause_plan), 1 },
    };
    return label_check(load->label, statement->at, err) &&
           load_options_of_variables(&planner->variables, planner->environment.zone, &load->options,
                                     err);
}

/* Needs the clause's table and input. */
static bool finish_plan(const struct planner *planner, const struct statement *statement,
                        struct load_plan *load, struct lade_error *err)
{
    const struct ast_insert *insert = &statement->insert;
    const struct ast_data rules = { .at = statement->at, .partitions = insert->partitions };
    struct clause_plan *clause = load->clauses.items;
    const struct table_def *table = clause->table.def;

    load->database = clause->table.database;
    load->options.overwrite = insert->overwrite;
    /* The variables outlast a statement, so they apply only where they can. */
    load->options.partial_columns &= table->model == MODEL_UNIQUE && !insert->overwrite;
    if (table->model != MODEL_UNIQUE && !table->foreign)
        load->options.on_conflict = CONFLICT_BY_TABLE;
    if (insert->overwrite && insert->partitions.names.count)
        load->options.max_filter_ratio = (struct number){ 0 };
    return plan_mapping(planner, &rules, load, clause, err);
}

static const struct planner *with_subqueries(const struct planner *outer)
{
    struct planner *planner = arena_copy(outer->arena, outer, sizeof *outer);

    planner_allow_subqueries(planner);
    return planner;
}

bool plan_insert(const struct planner *outer, const struct statement *statement,
                 struct load_plan **out, struct lade_error *err)
{
    const struct planner *planner = with_subqueries(outer);

    if (!start_plan(planner, statement, out, err))
        return false;
    struct clause_plan *clause = (*out)->clauses.items;

    return planner_find_table(planner, &statement->name, &clause->table, err) &&
           plan_input(query_planner(planner, *out), statement, clause, err) &&
           finish_plan(planner, statement, *out, err);
}

bool plan_create_as_select(const struct planner *outer, const struct statement *statement,
                           struct load_plan **out, struct lade_error *err)
{
    const struct planner *planner = with_subqueries(outer);
    struct table_def *table = statement->table;
    struct target *target;

    if (!start_plan(planner, statement, out, err))
        return false;
    struct clause_plan *clause = (*out)->clauses.items;

    if (!planner_find_database(planner, &statement->name, &clause->table.database, &target, err) ||
        !plan_select(query_planner(planner, *out), statement->select, &clause->input.query, err))
        return false;
    const struct fields *results = query_plan_columns(clause->input.query);

    if (!table_define_from_query(planner, table, results, err))
        return false;
    clause->table.def = table;
    clause->creates_table = true;
    for (size_t i = 0; i < results->count; i++)
        *LIST_PUSH(planner->arena, &clause->input.fields) =
            (struct field){ table->columns.items[i].name, results->items[i].type };
    return finish_plan(planner, statement, *out, err);
}

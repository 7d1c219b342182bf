/* INSERT to a plan: its input's fields are named after the columns that they feed. */
#include "catalog/label.h"
#include "catalog/table/define.h"
#include "ddl/derive.h"
#include "grammar/print.h"
#include "inputs/insert/input.h"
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

static bool check_width(const struct fields *fields, size_t given, struct location at,
                        struct lade_error *err)
{
    if (given == fields->count)
        return true;
    error_at(err, at, "the number of values (%zu) is not the number of columns (%zu)", given,
             fields->count);
    return error_hint(err, "List the columns that get values after the table's name.");
}

static bool plan_query(const struct planner *planner, const struct ast_select *select,
                       struct input_plan *input, struct lade_error *err)
{
    if (!plan_select_into(planner, select, &input->fields, &input->query, err))
        return false;
    const struct fields *results = query_plan_columns(input->query);

    if (!check_width(&input->fields, results->count, select->at, err))
        return false;
    for (size_t i = 0; i < results->count; i++)
        input->fields.items[i].type = results->items[i].type;
    return true;
}

static bool bind_value(const struct planner *planner, const struct table_def *table,
                       const struct field *field, const struct ast_expr *tree,
                       const struct expr **out, struct lade_error *err)
{
    struct binder binder = planner_binder(planner);
    size_t index = table_find_column(table, field->name);
    struct value value = { 0 };

    if (tree->kind != AST_DEFAULT)
        return expr_bind(&binder, tree, out, err);
    if (index != NOT_FOUND) {
        const struct column_def *column = &table->columns.items[index];

        if (column->default_kind == DEFAULT_BY_TARGET) {
            error_at(err, tree->at, "only the target knows the DEFAULT of \"%s\"", field->name);
            return error_hint(err, "Leave the column out of the column list instead.");
        }
        if (!column_default(planner, column, &value, err))
            return false;
    }
    *out = expr_constant(&binder, field->type, &value);
    return true;
}

static bool plan_row(const struct planner *planner, const struct ast_exprs *trees,
                     struct clause_plan *clause, struct lade_error *err)
{
    const struct fields *fields = &clause->input.fields;
    struct values_row *row = LIST_PUSH(planner->arena, &clause->input.values);
    struct binder binder = planner_binder(planner);
    struct buffer written = { 0 };

    row->values = ARENA_ARRAY(planner->arena, const struct expr *, fields->count);
    row->given = ARENA_ARRAY(planner->arena, const struct expr *, fields->count);
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i];

        if (!bind_value(planner, clause->table.def, field, trees->items[i], &row->given[i], err))
            return false;
        if (!expr_cast(&binder, row->given[i], field->type, trees->items[i]->at, &row->values[i],
                       err))
            return false;
    }
    row->strings = ARENA_ARRAY(planner->arena, struct text, fields->count);
    for (size_t i = 0; i < fields->count; i++) {
        if (trees->items[i]->kind == AST_STRING)
            row->strings[i] = trees->items[i]->text;
        buffer_add_string(&written, i ? ", " : "(");
        print_expression(&written, trees->items[i]);
    }
    buffer_add_char(&written, ')');
    row->written = buffer_finish(&written, planner->arena);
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
    for (size_t i = 0; i < insert->rows.count; i++) {
        const struct ast_exprs *row = &insert->rows.items[i];
        struct location at = row->count ? row->items[0]->at : statement->at;

        if (!check_width(&clause->input.fields, row->count, at, err) ||
            !plan_row(planner, row, clause, err))
            return false;
    }
    return true;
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

bool plan_insert(const struct planner *planner, const struct statement *statement,
                 struct load_plan **out, struct lade_error *err)
{
    if (!start_plan(planner, statement, out, err))
        return false;
    struct clause_plan *clause = (*out)->clauses.items;

    return planner_find_table(planner, &statement->name, &clause->table, err) &&
           plan_input(planner, statement, clause, err) &&
           finish_plan(planner, statement, *out, err);
}

bool plan_create_as_select(const struct planner *planner, const struct statement *statement,
                           struct load_plan **out, struct lade_error *err)
{
    struct table_def *table = statement->table;
    struct target *target;

    if (!start_plan(planner, statement, out, err))
        return false;
    struct clause_plan *clause = (*out)->clauses.items;

    if (!planner_find_database(planner, &statement->name, &clause->table.database, &target, err) ||
        !plan_select(planner, statement->select, &clause->input.query, err))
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

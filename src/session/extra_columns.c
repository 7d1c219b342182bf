/*
 * "extra_columns"="add": a LOAD gives its table the columns that only its files have. That of
 * `lade load` comes with their types, and with wider ones for the columns that need them.
 */
#include <strings.h>

#include "ddl/derive.h"
#include "formats/heading.h"
#include "infer/schemas.h"
#include "infer/widening.h"
#include "inputs/files/input.h"
#include "plan/named_fields.h"
#include "session/statements.h"

/* A CSV header gives its names in the form of heading_key(); other formats, as they are. */
static void add_known(const struct clause_plan *clause, const char *name, struct arena *arena,
                      struct names *known)
{
    if (clause->input.files->format->goes_by_name)
        name = heading_key(arena, text_of(name));
    *LIST_PUSH(arena, known) = name;
}

/* Later files may well have wider numbers. */
static const struct type *column_type_for(struct arena *arena, const struct type *type)
{
    if (type_is_integer(type))
        return type_of(MAX(type->kind, TYPE_BIGINT));
    return type_is_real(type) ? type_of(TYPE_DOUBLE) : storable_type(arena, type);
}

/* Those of CSV and JSON are text, since a job guesses nothing. */
static bool list_file_fields(const struct planner *planner, const struct file_set *files,
                             struct fields *out, struct lade_error *err)
{
    struct names names;

    if (files->format->is_typed)
        return inspect_every_typed_file(files, schemas_merge, planner->cancel, planner->arena, out,
                                        err);
    if (!inspect_every_file(files, planner->cancel, planner->arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        *LIST_PUSH(planner->arena, out) = (struct field){ names.items[i], type_of(TYPE_STRING) };
    return true;
}

static bool is_added(const struct ast_alterations *additions, const char *name)
{
    for (size_t i = 0; i < additions->count; i++)
        if (strcasecmp(additions->items[i].column.name, name) == 0)
            return true;
    return false;
}

static void warn_of_empty_name(const struct command *command, const struct table_def *table)
{
    const char *warning = arena_printf(
        command->planner->arena,
        "the extra key or column \"\" is not loaded, as a column of \"%s\" needs a name",
        table->name);

    client_of(command)->methods->show_warning(client_of(command), warning);
}

static bool find_additions(const struct command *command, const struct clause_plan *clause,
                           struct location at, struct ast_alterations *additions,
                           struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct table_def *table = clause->table.def;
    struct arena *arena = planner->arena;
    struct names known = { 0 };
    struct fields found = { 0 };

    if (!list_file_fields(planner, clause->input.files, &found, err))
        return false;
    for (size_t i = 0; i < table->columns.count; i++)
        add_known(clause, table->columns.items[i].name, arena, &known);
    for (size_t i = 0; i < clause->input.fields.count; i++)
        add_known(clause, clause->input.fields.items[i].name, arena, &known);
    for (size_t i = 0; i < found.count; i++) {
        const struct column_def column = { found.items[i].name,
                                           column_type_for(arena, found.items[i].type),
                                           .merge = table->model == MODEL_AGGREGATE ? MERGE_REPLACE
                                                                                    : MERGE_KEEP,
                                           .comment = ADDED_COLUMN_COMMENT, .at = at };

        if (names_find(&known, column.name) != NOT_FOUND || is_added(additions, column.name))
            continue;
        if (!*column.name)
            warn_of_empty_name(command, table);
        else
            *LIST_PUSH(arena, additions) =
                (struct ast_alteration){ ALTER_ADD_COLUMN, at, .column = column };
    }
    return true;
}

/* Somebody may have altered the table since `lade load` looked at it. */
static bool take_inferred_changes(const struct command *command, const struct table_def *table,
                                  struct ast_alterations *out, struct lade_error *err)
{
    const struct ast_alterations *changes = &command->statement->alterations;

    for (size_t i = 0; i < changes->count; i++) {
        const struct column_def *column = &changes->items[i].column;
        const size_t index = table_find_column(table, column->name);

        if (index != NOT_FOUND &&
            !widening_loses_nothing(table->columns.items[index].type, column->type)) {
            error_set(err, ERROR_ABORTED, "column \"%s\" was changed while the files were read",
                      column->name);
            return error_hint(err, "Run the command again.");
        }
        *LIST_PUSH(command->planner->arena, out) = changes->items[i];
    }
    return true;
}

/* For all the clauses that load the same table as this one. *out is NULL if it lacks no column. */
static bool plan_additions(const struct command *command, const struct load_plan *plan,
                           size_t first, struct alter_plan **out, struct lade_error *err)
{
    const struct ast_data *data = command->statement->load.data.items;
    const struct table_ref *table = &plan->clauses.items[first].table;
    struct ast_alterations additions = { 0 };

    *out = NULL;
    if (!take_inferred_changes(command, table->def, &additions, err))
        return false;
    for (size_t i = 0; i < plan->clauses.count; i++) {
        const struct clause_plan *clause = &plan->clauses.items[i];

        if (strcmp(clause->table.def->name, table->def->name) != 0)
            continue;
        if (i < first)
            return true;
        if (clause_adds_columns(&data[i]) &&
            !find_additions(command, clause, data[i].at, &additions, err))
            return false;
    }
    return !additions.count ||
           plan_alter(command->planner, table, &additions, ALTER_BY_LOAD, out, err);
}

static bool widens(const struct alter_plan *alter)
{
    return alter->change.steps.count && alter->change.steps.items[0].action == COLUMN_RETYPE;
}

static void announce(const struct command *command, const struct alter_plan *alter)
{
    struct buffer warning = { 0 };

    buffer_printf(&warning, "for the %s, the load includes ",
                  widens(alter) ? "wider values" : "extra columns");
    alter_plan_describe(alter, &warning);
    client_of(command)->methods->show_warning(client_of(command), buffer_string(&warning));
    buffer_free(&warning);
}

static bool asks_for_columns(const struct statement *statement)
{
    for (size_t i = 0; i < statement->load.data.count; i++)
        if (clause_adds_columns(&statement->load.data.items[i]))
            return true;
    return statement->alterations.count > 0;
}

bool command_add_extra_columns(const struct command *command, struct load_plan **plan,
                               struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct planner planner = *command->planner;
    struct label_record used = { 0 };
    struct target *target;
    bool has_changed = false;

    if (statement->explain || !asks_for_columns(statement) || command_queues(command, *plan))
        return true;
    if (!catalog_target(planner.catalog, (*plan)->database, &target, err) ||
        !target->records->find_label(target, (*plan)->label, planner.arena, &used, err))
        return false;
    for (size_t i = 0; !used.label && i < (*plan)->clauses.count; i++) {
        struct alter_plan *alter;

        if (!plan_additions(command, *plan, i, &alter, err))
            return false;
        if (!alter)
            continue;
        announce(command, alter);
        has_changed = true;
        /* Spark's tasks plan for themselves, against the table as it is committed. */
        if (!(*plan)->spark)
            *LIST_PUSH(planner.arena, &planner.alters) = alter;
        else if (!command_alter_table(command, alter, err))
            return false;
    }
    return !has_changed || plan_load(&planner, statement, plan, err);
}

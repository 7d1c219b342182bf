/* "extra_columns"="add": a LOAD first gives its table the columns that only the headers have. */
#include "formats/heading.h"
#include "grammar/parser.h"
#include "grammar/print.h"
#include "plan/named_fields.h"
#include "session/statements.h"

static void add_key(struct arena *arena, struct names *keys, const char *name)
{
    const char *key = heading_key(arena, text_of(name));

    *LIST_PUSH(arena, keys) = key;
}

/* They are text, since a job guesses nothing. */
static void write_alter(const struct clause_plan *clause, const struct names *headings,
                        struct arena *arena, struct buffer *sql)
{
    const struct table_def *table = clause->table.def;
    struct names known = { 0 };

    for (size_t i = 0; i < table->columns.count; i++)
        add_key(arena, &known, table->columns.items[i].name);
    for (size_t i = 0; i < clause->input.fields.count; i++)
        add_key(arena, &known, clause->input.fields.items[i].name);
    for (size_t i = 0; i < headings->count; i++) {
        if (names_find(&known, headings->items[i]) != NOT_FOUND)
            continue;
        if (sql->length) {
            buffer_add_char(sql, ',');
        } else {
            buffer_add_string(sql, "ALTER TABLE ");
            print_name(sql, clause->table.database);
            buffer_add_char(sql, '.');
            print_name(sql, table->name);
        }
        buffer_add_string(sql, " ADD COLUMN ");
        print_name(sql, headings->items[i]);
        buffer_printf(sql, " STRING%s COMMENT \"" ADDED_COLUMN_COMMENT "\"",
                      table->model == MODEL_AGGREGATE ? " REPLACE" : "");
    }
}

static bool add_columns(const struct command *command, const struct clause_plan *clause,
                        struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct buffer text = { 0 };
    struct names headings;
    struct script script;

    if (!inspect_every_file(clause->input.files, planner->cancel, planner->arena, &headings, err))
        return false;
    write_alter(clause, &headings, planner->arena, &text);

    struct text sql = buffer_finish(&text, planner->arena);

    if (!sql.length)
        return true;
    if (!parse_script_at(planner->arena, (struct location){ 0 }, sql, NULL, &script, err) ||
        !session_run_statement(command->session, script.items, planner->folder, err))
        return error_add_place(err, "in %s", text_preview(sql).string);
    client_of(command)->methods->show_warning(
        client_of(command),
        arena_printf(planner->arena, "for the extra columns, it ran %s", sql.bytes));
    return true;
}

bool command_add_extra_columns(const struct command *command, struct load_plan **plan,
                               struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct planner *planner = command->planner;

    if (statement->explain || command_queues(command, *plan))
        return true;
    for (size_t i = 0; i < statement->load.data.count; i++) {
        struct label_record used = { 0 };
        struct target *target;

        if (!clause_adds_columns(&statement->load.data.items[i]))
            continue;
        if (!catalog_target(planner->catalog, (*plan)->database, &target, err) ||
            !target->methods->find_label(target, (*plan)->label, planner->arena, &used, err))
            return false;
        if (!used.label && (!add_columns(command, &(*plan)->clauses.items[i], err) ||
                            !plan_load(planner, statement, plan, err)))
            return false;
    }
    return true;
}

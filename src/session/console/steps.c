/* The steps and tables of a job, from its text alone, so that no target is opened. */
#include <strings.h>

#include "grammar/parser.h"
#include "jobs/schedule.h"
#include "session/console/view.h"
#include "session/scheduled/scheduled.h"

bool table_names_have(const struct table_names *tables, const char *database, const char *name)
{
    for (size_t i = 0; i < tables->count; i++)
        if (strcmp(tables->items[i].database, database) == 0 &&
            strcasecmp(tables->items[i].name, name) == 0)
            return true;
    return false;
}

void table_names_add(struct table_names *tables, const char *database, const char *name,
                     struct arena *arena)
{
    if (name && !table_names_have(tables, database, name))
        *LIST_PUSH(arena, tables) = (struct ast_name){ database, .name = name };
}

void emit_table_names(struct view *view, const struct table_names *tables)
{
    emit_open(view, "tables", '[');
    for (size_t i = 0; i < tables->count; i++) {
        emit_open(view, NULL, '{');
        emit_string(view, "database", tables->items[i].database);
        emit_string(view, "name", tables->items[i].name);
        emit_close(view, '}');
    }
    emit_close(view, ']');
}

static const char *kind_of(const struct statement *step)
{
    switch (step->kind) {
    case STATEMENT_INSERT:
        return "INSERT";
    case STATEMENT_SYNC:
        return "SYNC";
    case STATEMENT_DELETE:
        return "DELETE";
    case STATEMENT_TRUNCATE_TABLE:
        return "TRUNCATE";
    case STATEMENT_ASSERT:
        return "ASSERT";
    case STATEMENT_CALL:
        return "EXECUTE_STMT";
    default:
        return "LOAD";
    }
}

static void add_step(const struct view *view, const struct statement *step, const char *current,
                     bool shows_sql, struct job_body *body)
{
    const char *database = statement_database(step, current);

    *LIST_PUSH(view->arena, &body->steps) =
        (struct job_step){ kind_of(step), *database ? database : NULL, step_table(step),
                           shows_sql ? arena_text(view->arena, step->shown).bytes : NULL };
    table_names_add(&body->tables, database, step_table(step), view->arena);
    for (size_t i = 0; i < step->load.data.count; i++)
        table_names_add(&body->tables, database, step->load.data.items[i].table.name, view->arena);
}

static bool may_read_databases(const struct view *view, const struct job_body *body)
{
    bool has_database = false;

    for (size_t i = 0; i < body->steps.count; i++) {
        const char *database = body->steps.items[i].database;

        if (database && !rights_hold(view->rights, PRIVILEGE_SELECT, database, NULL))
            return false;
        has_database |= database != NULL;
    }
    return has_database;
}

/*
 * The text without secrets will do, unless a variable stands for a name. Then the variables are
 * expanded as for a run, and the steps' SQL is left out, as it would show their values.
 */
bool view_read_body(const struct view *view, const struct job *job, struct job_body *out,
                    struct lade_error *err)
{
    const char *shown = arena_printf(view->arena, "ALTER JOB j DO %s", job->shown_sql);
    struct lade_error shown_by_its_runs;
    struct script script, steps = { 0 };
    struct kept_script kept;

    *out = (struct job_body){ 0 };
    /* It may have been dropped just now. */
    if (!script_find(view->home, job->script, view->arena, &kept, err))
        return err->code == ERROR_CANCELLED;
    const struct script_variables variables = { kept.parameters, view->now,
                                                schedule_zone(&job->schedule),
                                                .hides_environment = true };
    const bool is_plain =
        parse_script(view->arena, NULL, text_of(shown), NULL, &script, &shown_by_its_runs);

    if (is_plain)
        steps = (struct script){ script.items->job.steps.items, script.items->job.steps.count };
    else if (parse_script_at(view->arena, kept.at, text_of(kept.sql), &variables, &script,
                             &shown_by_its_runs))
        steps = script;
    for (size_t i = 0; i < steps.count; i++)
        add_step(view, &steps.items[i], kept.database, is_plain, out);
    out->is_readable = may_read_databases(view, out);
    return true;
}

/* The steps and tables of a job, from its text alone, so that no target is opened. */
#include <strings.h>

#include "grammar/parser.h"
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
                     struct job_body *body)
{
    const char *database = statement_database(step, current);

    *LIST_PUSH(view->arena, &body->steps) =
        (struct job_step){ kind_of(step), *database ? database : NULL, step_table(step),
                           arena_text(view->arena, step->shown).bytes };
    table_names_add(&body->tables, database, step_table(step), view->arena);
    for (size_t i = 0; i < step->load.data.count; i++)
        table_names_add(&body->tables, database, step->load.data.items[i].table.name, view->arena);
}

static bool may_read_databases(const struct view *view, const struct job *job, const char *current,
                               const struct job_body *body)
{
    bool has_database = false;

    for (size_t i = 0; i < body->steps.count; i++) {
        const char *database = body->steps.items[i].database;

        /* It loads nothing, and what it reads decides only who sees its error. */
        if (strcmp(body->steps.items[i].kind, "ASSERT") == 0)
            continue;
        if (database && !rights_hold(view->rights, PRIVILEGE_SELECT, database, NULL))
            return false;
        has_database |= database != NULL;
    }
    if (has_database)
        return true;
    /* One that only asserts is for those who may read what it does. */
    return body->steps.count && strcasestr(job->shown_sql, "FROM") &&
           rights_cover_text(view->rights, job->shown_sql, current, view->arena);
}

/* A text that no longer parses has no steps, and so is for its owner alone. Its runs say why. */
bool view_read_body(const struct view *view, const struct job *job, struct job_body *out,
                    struct lade_error *err)
{
    const char *sql = arena_printf(view->arena, "ALTER JOB j DO %s", job->shown_sql);
    struct lade_error shown_by_its_runs;
    struct kept_script kept;
    struct script script;

    *out = (struct job_body){ 0 };
    /* It may have been dropped just now. */
    if (!script_find(view->home, job->script, view->arena, &kept, err))
        return err->code == ERROR_CANCELLED;
    if (!parse_script(view->arena, NULL, text_of(sql), NULL, &script, &shown_by_its_runs))
        return true;
    for (size_t i = 0; i < script.items->job.steps.count; i++)
        add_step(view, &script.items->job.steps.items[i], kept.database, out);
    out->is_readable = may_read_databases(view, job, kept.database, out);
    out->names_date = strstr(kept.sql, "${date") != NULL;
    return true;
}

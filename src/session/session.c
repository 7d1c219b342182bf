#include "base/clock.h"
#include "home/registry.h"
#include "home/settings.h"
#include "pipeline/feed.h"
#include "session/statements.h"

static statement_function *const runners[] = {
    [STATEMENT_LOAD] = run_load,
    [STATEMENT_LOAD_DATA] = run_load,
    [STATEMENT_INSERT] = run_load,
    [STATEMENT_SYNC] = run_sync,
    [STATEMENT_SELECT] = run_select,
    [STATEMENT_CREATE_DATABASE] = run_create_database,
    [STATEMENT_DROP_DATABASE] = run_drop_database,
    [STATEMENT_USE] = run_use,
    [STATEMENT_CREATE_TABLE] = run_create_table,
    [STATEMENT_ALTER_TABLE] = run_alter_table,
    [STATEMENT_DROP_TABLE] = run_drop_table,
    [STATEMENT_TRUNCATE_TABLE] = run_delete,
    [STATEMENT_DELETE] = run_delete,
    [STATEMENT_DESCRIBE] = run_describe,
    [STATEMENT_DESCRIBE_FUNCTION] = run_describe_function,
    [STATEMENT_SHOW_DATABASES] = run_show_databases,
    [STATEMENT_SHOW_TABLES] = run_show_tables,
    [STATEMENT_SHOW_CREATE_TABLE] = run_show_create_table,
    [STATEMENT_SHOW_PARTITIONS] = run_show_partitions,
    [STATEMENT_CREATE_RESOURCE] = run_create_resource,
    [STATEMENT_DROP_RESOURCE] = run_drop_resource,
    [STATEMENT_SHOW_RESOURCES] = run_show_resources,
    [STATEMENT_CREATE_FUNCTION] = run_create_function,
    [STATEMENT_DROP_FUNCTION] = run_drop_function,
    [STATEMENT_SHOW_FUNCTIONS] = run_show_functions,
    [STATEMENT_SET] = run_set,
    [STATEMENT_SHOW_VARIABLES] = run_show_variables,
    [STATEMENT_SHOW_LOAD] = run_show_load,
    [STATEMENT_SHOW_LOAD_WARNINGS] = run_show_load_warnings,
    [STATEMENT_SHOW_CREATE_LOAD] = run_show_create_load,
    [STATEMENT_CANCEL_LOAD] = run_cancel_load,
    [STATEMENT_CLEAN_LABEL] = run_clean_label,
    [STATEMENT_SHOW_LOADED_FILES] = run_show_loaded_files,
    [STATEMENT_MARK_FILES] = run_edit_ledger,
    [STATEMENT_FORGET_FILES] = run_edit_ledger,
    [STATEMENT_CREATE_JOB] = run_create_job,
    [STATEMENT_PAUSE_JOB] = run_pause_or_resume_job,
    [STATEMENT_RESUME_JOB] = run_pause_or_resume_job,
    [STATEMENT_DROP_JOB] = run_drop_job,
    [STATEMENT_RUN_JOB] = run_job,
    [STATEMENT_CANCEL_TASK] = run_cancel_task,
};

bool session_open(const struct session_settings *settings, struct session **out,
                  struct lade_error *err)
{
    struct home *home;

    if (!home_open(settings->home, settings->mode, &home, err))
        return false;
    *out = memory_new(sizeof **out);
    **out = (struct session){ .settings = settings,
                              .home = home,
                              .catalog = catalog_open(home),
                              .database = settings->database,
                              .zone = zone_local(),
                              .cancel.parent = settings->cancel };
    return true;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    catalog_close(session->catalog);
    home_close(session->home);
    arena_free(&session->arena);
    free(session);
}

bool command_excuses(const struct command *command, enum lade_code code,
                     const struct lade_error *err)
{
    return command->statement->optional && err->code == code;
}

const char *session_database(const struct session *session)
{
    return session->database;
}

void session_list_names(struct session *session, const char *database, struct arena *arena,
                        struct names *out)
{
    struct names found = { 0 };
    struct lade_error ignored;
    struct target *target;

    if (!database)
        home_list_databases(session->home, arena, &found, &ignored);
    else if (catalog_target(session->catalog, database, &target, &ignored))
        target->methods->list_tables(target, arena, &found, &ignored);
    for (size_t i = 0; i < found.count; i++)
        *LIST_PUSH(arena, out) = found.items[i];
}

bool call_start(struct call *call, struct session *session, const struct statement *statement,
                const char *folder, struct lade_error *err)
{
    static const struct statement no_sql;
    struct home_settings settings;

    *call =
        (struct call){ .planner = { .arena = &call->arena,
                                    .catalog = session->catalog,
                                    .user = session->settings->user,
                                    .database = session->database,
                                    .folder = folder,
                                    .label = session->task ? session->task->label : NULL,
                                    .variables = session->variables,
                                    .environment = { clock_now(), session->zone },
                                    .cancel = &session->cancel,
                                    .threads = session->settings->threads,
                                    .inspect_files = inspect_files },
                       .command = { session, statement ? statement : &no_sql, &call->planner } };
    if (!cancel_check(&session->cancel, err) ||
        !home_read_settings(session->home, &call->arena, &settings, err))
        return false;
    session->cancel.patience = MAX(settings.lock_wait_timeout * MICROS_PER_SECOND, 1);
    return true;
}

bool call_end(struct call *call, bool ok)
{
    arena_free(&call->arena);
    return ok;
}

bool session_run_statement(struct session *session, const struct statement *statement,
                           const char *folder, struct lade_error *err)
{
    struct call call;
    bool ok = call_start(&call, session, statement, folder, err) &&
              runners[statement->kind](&call.command, err);

    return call_end(&call, ok) || error_locate(err, statement->at);
}

bool session_run(struct session *session, const struct script_files *scripts,
                 struct lade_error *err)
{
    /* Since the last time, another process may have dropped a database that is open here. */
    if (session->has_run) {
        catalog_close(session->catalog);
        session->catalog = catalog_open(session->home);
    }
    session->has_run = true;
    if (!guard_scripts(session, scripts, err))
        return false;
    for (size_t i = 0; i < scripts->count; i++) {
        const struct script_file *file = &scripts->items[i];

        for (size_t s = 0; s < file->script.count; s++)
            if (!session_run_statement(session, &file->script.items[s], file->folder, err))
                return false;
    }
    return true;
}

#include "base/clock.h"
#include "pipeline/feed.h"
#include "session/statements.h"

static statement_function *const runners[] = {
    [STATEMENT_LOAD] = run_load,
    [STATEMENT_LOAD_DATA] = run_load,
    [STATEMENT_INSERT] = run_load,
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
};

bool session_open(const struct session_settings *settings, struct session **out,
                  struct lade_error *err)
{
    struct home *home;

    if (!home_open(settings->home, settings->rehearse ? HOME_REHEARSE : HOME_CREATE, &home, err))
        return false;
    *out = memory_new(sizeof **out);
    **out = (struct session){ .settings = settings,
                              .home = home,
                              .catalog = catalog_open(home),
                              .database = settings->database,
                              .zone = zone_local() };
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

static bool run_statement(struct session *session, const struct statement *statement,
                          const char *folder, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct planner planner = { .arena = &arena,
                               .catalog = session->catalog,
                               .user = session->settings->user,
                               .database = session->database,
                               .folder = folder,
                               .variables = session->variables,
                               .environment = { clock_now(), session->zone },
                               .cancel = session->settings->cancel,
                               .threads = session->settings->threads,
                               .inspect_files = inspect_files };
    bool ok = cancel_check(planner.cancel, err) &&
              runners[statement->kind](&(struct command){ session, statement, &planner }, err);

    arena_free(&arena);
    return ok || error_locate(err, statement->at);
}

bool session_run(struct session *session, const struct script_files *scripts,
                 struct lade_error *err)
{
    if (!guard_scripts(session, scripts, err))
        return false;
    for (size_t i = 0; i < scripts->count; i++) {
        const struct script_file *file = &scripts->items[i];

        for (size_t s = 0; s < file->script.count; s++)
            if (!run_statement(session, &file->script.items[s], file->folder, err))
                return false;
    }
    return true;
}

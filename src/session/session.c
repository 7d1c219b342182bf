#include "base/budget.h"
#include "base/clock.h"
#include "home/registry.h"
#include "home/settings.h"
#include "load/recovery.h"
#include "session/definitions.h"
#include "session/held_inserts.h"

/* Where a statement needs its privilege. Other checks depend on what it names, and come as it runs.
 */
enum scope { AS_IT_RUNS, ON_TABLE, IN_DATABASE, ON_DATABASE, EVERYWHERE };

static const struct runner {
    statement_function *run;
    enum scope scope;
    enum privilege privilege;
} runners[] = {
    [STATEMENT_LOAD] = { run_load, .scope = AS_IT_RUNS },
    [STATEMENT_LOAD_DATA] = { run_load, .scope = AS_IT_RUNS },
    [STATEMENT_INSERT] = { run_load, .scope = AS_IT_RUNS },
    [STATEMENT_SYNC] = { run_sync, .scope = AS_IT_RUNS },
    [STATEMENT_SELECT] = { run_select, .scope = AS_IT_RUNS },
    [STATEMENT_CREATE_DATABASE] = { run_create_database, ON_DATABASE, PRIVILEGE_CREATE },
    [STATEMENT_ALTER_DATABASE] = { run_alter_database, ON_DATABASE, PRIVILEGE_ALTER },
    [STATEMENT_DROP_DATABASE] = { run_drop_database, ON_DATABASE, PRIVILEGE_DROP },
    [STATEMENT_USE] = { run_use, .scope = AS_IT_RUNS },
    [STATEMENT_CREATE_TABLE] = { run_create_table, ON_TABLE, PRIVILEGE_CREATE },
    [STATEMENT_ALTER_TABLE] = { run_alter_table, ON_TABLE, PRIVILEGE_ALTER },
    [STATEMENT_DROP_TABLE] = { run_drop_table, ON_TABLE, PRIVILEGE_DROP },
    [STATEMENT_TRUNCATE_TABLE] = { run_delete, ON_TABLE, PRIVILEGE_LOAD },
    [STATEMENT_VACUUM] = { run_vacuum, ON_TABLE, PRIVILEGE_DROP },
    [STATEMENT_DELETE] = { run_delete, ON_TABLE, PRIVILEGE_LOAD },
    [STATEMENT_DESCRIBE] = { run_describe, .scope = AS_IT_RUNS },
    [STATEMENT_DESCRIBE_FUNCTION] = { run_describe_function, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_DATABASES] = { run_show_databases, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_TABLES] = { run_show_tables, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_CREATE_TABLE] = { run_show_create_table, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_PARTITIONS] = { run_show_partitions, .scope = AS_IT_RUNS },
    [STATEMENT_CREATE_RESOURCE] = { run_create_resource, EVERYWHERE, PRIVILEGE_ADMIN },
    [STATEMENT_ALTER_RESOURCE] = { run_alter_resource, EVERYWHERE, PRIVILEGE_ADMIN },
    [STATEMENT_DROP_RESOURCE] = { run_drop_resource, EVERYWHERE, PRIVILEGE_ADMIN },
    [STATEMENT_SHOW_RESOURCES] = { run_show_resources, .scope = AS_IT_RUNS },
    [STATEMENT_CREATE_FUNCTION] = { run_create_function, IN_DATABASE, PRIVILEGE_CREATE },
    [STATEMENT_DROP_FUNCTION] = { run_drop_function, IN_DATABASE, PRIVILEGE_DROP },
    [STATEMENT_SHOW_FUNCTIONS] = { run_show_functions, .scope = AS_IT_RUNS },
    [STATEMENT_SET] = { run_set, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_VARIABLES] = { run_show_variables, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_LOAD] = { run_show_load, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_LOAD_WARNINGS] = { run_show_load_warnings, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_CREATE_LOAD] = { run_show_create_load, .scope = AS_IT_RUNS },
    [STATEMENT_CANCEL_LOAD] = { run_cancel_load, .scope = AS_IT_RUNS },
    [STATEMENT_CLEAN_LABEL] = { run_clean_label, IN_DATABASE, PRIVILEGE_DROP },
    [STATEMENT_SHOW_LOADED_FILES] = { run_show_loaded_files, .scope = AS_IT_RUNS },
    [STATEMENT_MARK_FILES] = { run_edit_ledger, ON_TABLE, PRIVILEGE_LOAD },
    [STATEMENT_FORGET_FILES] = { run_edit_ledger, ON_TABLE, PRIVILEGE_LOAD },
    [STATEMENT_CREATE_JOB] = { run_create_job, .scope = AS_IT_RUNS },
    [STATEMENT_ALTER_JOB] = { run_alter_job, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_CREATE_JOB] = { run_show_create_job, .scope = AS_IT_RUNS },
    [STATEMENT_PAUSE_JOB] = { run_pause_or_resume_job, .scope = AS_IT_RUNS },
    [STATEMENT_RESUME_JOB] = { run_pause_or_resume_job, .scope = AS_IT_RUNS },
    [STATEMENT_DROP_JOB] = { run_drop_job, .scope = AS_IT_RUNS },
    [STATEMENT_RUN_JOB] = { run_job, .scope = AS_IT_RUNS },
    [STATEMENT_CANCEL_TASK] = { run_cancel_task, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_STREAM_LOAD] = { run_show_load, .scope = AS_IT_RUNS },
    [STATEMENT_CREATE_USER] = { run_create_user, EVERYWHERE, PRIVILEGE_ADMIN },
    [STATEMENT_ALTER_USER] = { run_alter_user, .scope = AS_IT_RUNS },
    [STATEMENT_DROP_USER] = { run_drop_user, EVERYWHERE, PRIVILEGE_ADMIN },
    [STATEMENT_GRANT] = { run_grant_or_revoke, .scope = AS_IT_RUNS },
    [STATEMENT_REVOKE] = { run_grant_or_revoke, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_GRANTS] = { run_show_grants, .scope = AS_IT_RUNS },
    [STATEMENT_CREATE_ROUTINE] = { run_create_routine, .scope = AS_IT_RUNS },
    [STATEMENT_ALTER_ROUTINE] = { run_alter_routine, .scope = AS_IT_RUNS },
    [STATEMENT_PAUSE_ROUTINE] = { run_steer_routines, .scope = AS_IT_RUNS },
    [STATEMENT_RESUME_ROUTINE] = { run_steer_routines, .scope = AS_IT_RUNS },
    [STATEMENT_STOP_ROUTINE] = { run_steer_routines, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_ROUTINE] = { run_show_routines, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_ROUTINE_TASK] = { run_show_routine_task, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_CREATE_ROUTINE] = { run_show_create_routine, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_INDEX] = { run_show_index, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_COLLATION] = { run_show_collation, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_PROCESSLIST] = { run_show_processlist, .scope = AS_IT_RUNS },
    [STATEMENT_BEGIN] = { run_begin, .scope = AS_IT_RUNS },
    [STATEMENT_COMMIT] = { run_commit_or_rollback, .scope = AS_IT_RUNS },
    [STATEMENT_ROLLBACK] = { run_commit_or_rollback, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_WARNINGS] = { run_show_warnings, .scope = AS_IT_RUNS },
    [STATEMENT_KILL] = { run_kill, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_CREATE_DATABASE] = { run_show_create_database, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_CREATE_RESOURCE] = { run_show_create_resource, .scope = AS_IT_RUNS },
    [STATEMENT_CREATE_CATALOG] = { run_create_catalog, .scope = AS_IT_RUNS },
    [STATEMENT_ALTER_CATALOG] = { run_alter_catalog, EVERYWHERE, PRIVILEGE_ADMIN },
    [STATEMENT_DROP_CATALOG] = { run_drop_catalog, EVERYWHERE, PRIVILEGE_ADMIN },
    [STATEMENT_REFRESH_CATALOG] = { run_refresh_catalog, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_CATALOGS] = { run_show_catalogs, .scope = AS_IT_RUNS },
    [STATEMENT_SHOW_CREATE_CATALOG] = { run_show_create_catalog, .scope = AS_IT_RUNS },
    [STATEMENT_CALL] = { run_execute, .scope = AS_IT_RUNS },
    [STATEMENT_ASSERT] = { run_assert, .scope = AS_IT_RUNS },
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
    home_heed(home, &(*out)->cancel);
    return true;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    held_inserts_free(session->held);
    catalog_close(session->catalog);
    home_close(session->home);
    arena_free(&session->settings_arena);
    arena_free(&session->arena);
    free(session->used_database);
    free(session);
}

bool command_excuses(const struct command *command, enum lade_code code,
                     const struct lade_error *err)
{
    return command->statement->optional && err->code == code;
}

bool session_check_home(const struct session *session, struct lade_error *err)
{
    return home_check_exists(session->home, err);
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

/* The values of @@name, and of the functions that are about the session. */
static struct properties describe_session(const struct session *session, struct arena *arena)
{
    const struct session_settings *settings = session->settings;
    const char *name = identity_name(settings->user, arena);
    const char *host = settings->user[strlen(name)] ? settings->user + strlen(name) + 1 : "%";
    const char *const facts[][2] = {
        { "connection_id()", arena_digits(arena, settings->connection) },
        { "current_user()", arena_printf(arena, "'%s'@'%s'", name, host) },
        { "database()", session->database },
        { "schema()", session->database },
        { "user()", arena_printf(arena, "'%s'@'%s'", name,
                                 settings->address ? settings->address : "localhost") },
        { "version()", MYSQL_VERSION },
    };
    struct properties all = { 0 };

    session_list_variables(session, arena, &all);
    for (size_t i = 0; i < all.count; i++)
        all.items[i].key = arena_printf(arena, "@@%s", all.items[i].key);
    for (size_t i = 0; i < COUNT(facts); i++)
        *LIST_PUSH(arena, &all) = (struct property){ facts[i][0], .value = facts[i][1] };
    return all;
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
                                    .environment = { clock_now(), .zone = session->zone },
                                    .cancel = &session->cancel,
                                    .threads = session->settings->threads },
                       .command = { session, statement ? statement : &no_sql, &call->planner } };
    call->planner.environment.session = describe_session(session, &call->arena);
    if (!cancel_check(&session->cancel, err) ||
        !rights_read(session->home, session->settings->user, &call->arena, &call->planner.rights,
                     err) ||
        !home_read_settings(session->home, &call->arena, &settings, err))
        return false;
    session->cancel.patience = MAX(settings.lock_wait_timeout * MICROS_PER_SECOND, 1);
    budget_set_row_memory((size_t)settings.max_row_memory);
    return true;
}

bool call_end(struct call *call, bool ok)
{
    arena_free(&call->arena);
    return ok;
}

static bool check_privilege(const struct command *command, const struct runner *runner,
                            struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct ast_name *name = &command->statement->name;
    const char *database = name->database ? name->database : planner->database;

    switch (runner->scope) {
    case ON_TABLE:
        /* Without a database it fails anyway, and says why. */
        return !database ||
               rights_check(planner->rights, runner->privilege, database, name->name, err);
    case IN_DATABASE:
        return rights_check(planner->rights, runner->privilege, database, NULL, err);
    case ON_DATABASE:
        return rights_check(planner->rights, runner->privilege, name->name, NULL, err);
    case EVERYWHERE:
        return rights_check(planner->rights, runner->privilege, NULL, NULL, err);
    default:
        return true;
    }
}

bool session_run_statement(struct session *session, const struct statement *statement,
                           const char *folder, struct lade_error *err)
{
    const struct client *client = session->settings->client;
    const uint64_t loads_shown = client->loads_shown, failures_shown = client->failures_shown;
    struct call call;
    bool ok = call_start(&call, session, statement, folder, err) &&
              check_privilege(&call.command, &runners[statement->kind], err) &&
              statement_check_unmasked(statement, &call.arena, err) &&
              command_run_or_hold(&call.command, runners[statement->kind].run, err);

    if (!ok)
        error_locate(err, statement->at);
    if (ok ? client->loads_shown == loads_shown : client->failures_shown == failures_shown)
        command_record_outcome(&call.command, ok ? NULL : err);
    return call_end(&call, ok);
}

void session_reconnect(struct session *session)
{
    catalog_close(session->catalog);
    session->catalog = catalog_open(session->home);
}

void session_refresh(struct session *session)
{
    struct lade_error seen_at_its_next_write;

    if (session->settings->address && home_has_moved(session->home))
        home_reopen(session->home, &seen_at_its_next_write);
    if (session->has_run)
        session_reconnect(session);
    session->has_run = true;
}

struct script_run {
    struct session *session;
    const char *folder;
};

static bool run_next(void *context, const struct statement *statement, struct lade_error *err)
{
    const struct script_run *run = context;

    return session_run_statement(run->session, statement, run->folder, err);
}

bool session_run(struct session *session, const struct script_files *scripts,
                 struct lade_error *err)
{
    session_refresh(session);
    if (!guard_scripts(session, scripts, err))
        return false;
    for (size_t i = 0; i < scripts->count; i++) {
        const struct script_file *file = &scripts->items[i];
        struct script_run run = { session, file->folder };

        if (!script_visit(&file->script, &session->cancel, run_next, &run, err))
            return false;
    }
    return true;
}

/*
 * Whatever a load or a step of a job comes to, the history and the client learn of it. A load that
 * starts sees to that itself. These are the others.
 */
#include "base/clock.h"
#include "catalog/label.h"
#include "load/rowless.h"
#include "session/scheduled/scheduled.h"

bool statement_is_load(const struct statement *statement)
{
    return statement->kind == STATEMENT_LOAD || statement->kind == STATEMENT_LOAD_DATA ||
           statement->kind == STATEMENT_INSERT || statement->kind == STATEMENT_SYNC;
}

static bool names_only_database(const struct statement *statement)
{
    return statement->kind == STATEMENT_CALL || statement->sync.is_database;
}

static struct ast_name table_of(const struct statement *statement)
{
    return statement->load.data.count ? statement->load.data.items->table : statement->name;
}

const char *statement_database(const struct statement *statement, const char *current)
{
    if (names_only_database(statement))
        return statement->name.name;
    if (statement->load.label.database)
        return statement->load.label.database;
    if (table_of(statement).database)
        return table_of(statement).database;
    return current ? current : "";
}

static const char *kind_of(const struct statement *statement)
{
    switch (statement->kind) {
    case STATEMENT_INSERT:
    case STATEMENT_SYNC:
    case STATEMENT_CREATE_TABLE:
        return "INSERT";
    case STATEMENT_DELETE:
    case STATEMENT_TRUNCATE_TABLE:
        return "DELETE";
    case STATEMENT_ASSERT:
        return "ASSERT";
    case STATEMENT_CALL:
        return "EXECUTE_STMT";
    default:
        return "BROKER";
    }
}

struct rowless_run session_describe_run(const struct session *session,
                                        const struct statement *statement, const char *label,
                                        struct arena *arena)
{
    return (struct rowless_run){
        .kind = kind_of(statement),
        .database = statement_database(statement, session->database ? session->database
                                                                    : session->history_database),
        .label = label,
        .user = session->settings->user,
        .table = step_table(statement),
        .statement = arena_text(arena, statement->shown).bytes,
        .digest = statement_digest(arena, statement),
        .zone = session->zone,
        .started_at = clock_now(),
    };
}

struct load_settings session_load_settings(const struct session *session)
{
    struct load_settings settings = load_settings_for(session->settings);

    settings.catalog = session->catalog;
    settings.task = session->task ? session->task->id : 0;
    settings.cancel = &session->cancel;
    return settings;
}

bool session_find_label_keeper(struct session *session, const struct statement *step,
                               struct target **out, struct lade_error *err)
{
    const char *database = statement_database(step, session->database);
    struct lade_error is_no_database;
    struct target *engine;

    *out = NULL;
    if (step->kind == STATEMENT_ASSERT || !*database)
        return true;
    if (step->kind != STATEMENT_CALL)
        return catalog_target(session->catalog, database, out, err);
    if (!catalog_engine(session->catalog, database, &engine, err))
        return false;
    /* lade keeps no records on the server of a catalog. */
    if (!catalog_target(session->catalog, database, out, &is_no_database) || *out != engine)
        *out = NULL;
    return true;
}

bool command_commit_step(const struct command *command, const struct rowless_work *work,
                         struct lade_error *err)
{
    const struct session *session = command->session;
    const struct load_settings settings = session_load_settings(session);
    const struct rowless_run run = session_describe_run(
        session, command->statement, session->task->label, command->planner->arena);

    return rowless_commit(&run, work, &settings, err);
}

static const char *choose_label(const struct command *command)
{
    const struct statement *statement = command->statement;
    const char *own = step_own_label(statement);
    struct arena *arena = command->planner->arena;
    struct lade_error is_no_label;

    if (command->session->task)
        return command->session->task->label;
    if (own && label_check(own, statement->at, &is_no_label))
        return own;
    if (statement->kind == STATEMENT_SYNC)
        return label_for_now(arena, arena_printf(arena, "sync_%s", statement->name.name),
                             command->planner->environment.now);
    return label_generate(arena, statement->load.data.count ? "load_data_" : "insert_");
}

static bool belongs_in_history(const struct command *command, const struct lade_error *failure)
{
    const struct session *session = command->session;

    if (session->task)
        return true;
    /* The load that has the label is there, and whoever asks for the label means that one. */
    if (failure->code == ERROR_LABEL_USED)
        return false;
    /* A client's typing error is no failed load, and a user without rights leaves no trace. */
    return !session->settings->address ||
           (step_own_label(command->statement) && failure->code != ERROR_DENIED);
}

void command_record_outcome(const struct command *command, const struct lade_error *failure)
{
    const struct session *session = command->session;
    const struct statement *statement = command->statement;
    const bool loads_rows = statement_is_load(statement) ||
                            (statement->kind == STATEMENT_CREATE_TABLE && statement->select);

    if (!session->task && (!failure || !loads_rows || statement->explain))
        return;
    const struct load_settings settings = session_load_settings(session);
    struct rowless_run run =
        session_describe_run(session, statement, choose_label(command), command->planner->arena);

    run.started_at = command->planner->environment.now;
    if (belongs_in_history(command, failure))
        rowless_record(&run, failure, &settings);
    else
        rowless_show(&run, failure, &settings);
}

void session_record_failed_command(const struct session *session, const char *command,
                                   const char *database, const struct lade_error *failure)
{
    const struct load_settings settings = session_load_settings(session);
    struct arena arena = { 0 };
    const struct rowless_run run = { .kind = "COMMAND",
                                     .database = database ? database : "",
                                     .label = label_for_now(&arena, command, clock_now()),
                                     .user = session->settings->user,
                                     .statement = arena_printf(&arena, "lade %s", command),
                                     .zone = session->zone,
                                     .started_at = clock_now() };

    rowless_record(&run, failure, &settings);
    arena_free(&arena);
}

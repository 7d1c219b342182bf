/* Makes each object of an apply what its statement says, after the objects that it needs. */
#include <strings.h>

#include "catalog/functions.h"
#include "jobs/streaming/plan.h"
#include "session/apply/pass.h"
#include "session/scheduled/scheduled.h"

static bool add_columns(const struct command *command, struct lade_error *err)
{
    struct ast_alterations steps;
    struct alter_plan *plan;
    struct table_ref table;

    if (!command_find_new_columns(command, &table, &steps, err))
        return false;
    if (!steps.count || table.def->foreign)
        return true;
    return plan_alter(command->planner, &table, &steps, ALTER_BY_USER, &plan, err) &&
           command_alter_table(command, plan, err);
}

/* Its host stays, since the user's jobs belong to the name and the host together. */
static bool change_password(const struct command *command, struct lade_error *err)
{
    const char *password = command->statement->account.password;
    const struct statement alter = { STATEMENT_ALTER_USER, .name = command->statement->name,
                                     .account.password = password ? password : "" };

    return run_alter_user(&(struct command){ command->session, &alter, command->planner }, err);
}

static bool work_has_references(const struct statement *statement)
{
    for (size_t i = 0; i < statement->templates.count; i++)
        if (!text_starts_with(text_of(statement->templates.items[i].key), TEXT("notify_")))
            return true;
    return false;
}

static bool replace_job(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct statement *body = statement->job.body;

    if (property_find(&statement->templates, "notify_command"))
        command_warn(command,
                     "the home keeps the values of ${env:...} in the \"notify_command\" of job "
                     "\"%s\". Write $NAME, which the shell reads at each alert",
                     statement->name.name);
    if (statement->job.is_streaming &&
        (work_has_references(statement) || (body && work_has_references(body))))
        command_warn(
            command,
            "the home keeps the values of ${env:...} in the streaming job \"%s\". A resource "
            "or a source would keep only their names",
            statement->name.name);
    return run_create_job(command, err);
}

/* An apply leaves the source alone, since a slot could not be taken back if the apply failed. */
static bool create_job(const struct command *command, struct lade_error *err)
{
    const struct ast_job *job = &command->statement->job;
    enum streaming_kind kind = STREAMING_MIRROR;
    const struct ast_from *call = NULL;

    if (!replace_job(command, err))
        return false;
    if (!job->is_streaming)
        return true;
    if (job->body && !streaming_find_call(job->body, &call, &kind, err))
        return false;
    const char *offset = property_string(call ? &call->arguments : &job->mirror.source, "offset");

    if (kind != STREAMING_FILES && (!offset || text_is(text_trim(text_of(offset)), "latest")))
        command_warn(
            command,
            "job \"%s\" starts at the end that the log has when \"lade serve\" first runs it, "
            "and misses the changes until then",
            command->statement->name.name);
    return true;
}

static const struct kind {
    const char *noun;
    statement_comparer *compare;
    statement_function *create, *change; /* both get the statement with OR REPLACE */
} kinds[] = {
    [OBJECT_RESOURCE] = { "resource", command_compare_resource, run_create_resource,
                          run_create_resource },
    [OBJECT_CATALOG] = { "catalog", command_compare_catalog, run_create_catalog,
                         run_create_catalog },
    [OBJECT_DATABASE] = { "database", command_compare_database, run_create_database,
                          run_create_database },
    [OBJECT_USER] = { "user", command_compare_user, run_create_user, change_password },
    [OBJECT_FUNCTION] = { "function", command_compare_function, run_create_function,
                          run_create_function },
    [OBJECT_TABLE] = { "table", command_compare_table, run_create_table, add_columns },
    [OBJECT_JOB] = { "job", command_compare_job, create_job, replace_job },
};

static const char *table_name(const struct object *object, const struct ast_name *name,
                              struct arena *arena)
{
    const char *database = name->database ? name->database : object->database;

    return arena_printf(arena, "%s.%s", database ? database : "", name->name);
}

static bool has_name(const struct object *object, enum object_kind kind, const char *name)
{
    if (object->kind != kind || !object->name)
        return false;
    if (kind != OBJECT_TABLE)
        return strcmp(object->name, name) == 0;
    /* The name of a table ignores case, and that of its database does not. */
    return strcasecmp(object->name, name) == 0 &&
           strncmp(object->name, name, strcspn(name, ".")) == 0;
}

static const struct object *find_object(const struct pass *pass, enum object_kind kind,
                                        const char *name, bool is_done)
{
    for (size_t i = 0; i < pass->objects.count; i++)
        if (pass->objects.items[i].is_done == is_done &&
            has_name(&pass->objects.items[i], kind, name))
            return &pass->objects.items[i];
    return NULL;
}

static bool name_function(const struct command *command, struct object *object,
                          struct lade_error *err)
{
    const struct stored_function *function = &object->function;

    if (!function_identify(command->planner, command->statement, &object->function, err))
        return false;
    object->name =
        arena_printf(command->planner->arena, "%s%s%s(%s)", function->database,
                     *function->database ? "." : "", function->name, function->signature);
    return true;
}

/* Several files may define one object, if they agree. */
static bool check_agrees(const struct object *object, const struct object *first,
                         const char *differences, struct lade_error *err)
{
    const struct location at = first->statement->at;

    if (strcmp(differences, first->left) == 0)
        return true;
    error_at(err, object->statement->at, "%s \"%s\" is defined otherwise at %s:%u%s%s",
             kinds[object->kind].noun, object->name, at.file, at.line, *differences ? ": " : "",
             differences);
    return error_hint(err, "Make the two statements equal, or remove one.");
}

static void report_differences(struct pass *pass, struct object *object, const struct names *before,
                               const struct names *left)
{
    const char *noun = kinds[object->kind].noun;

    for (size_t i = 0; i < before->count; i++) {
        if (names_find(left, before->items[i]) != NOT_FOUND)
            continue;
        pass_report(pass, ACTION_CHANGE, noun, object->name, before->items[i]);
        object->is_changed = true;
    }
    for (size_t i = 0; i < left->count; i++)
        pass_report(pass, ACTION_LEAVE, noun, object->name, left->items[i]);
    object->left = differences_join(left, &pass->arena);
}

static bool names_what_has_changed(const struct pass *pass, const struct statement *job)
{
    for (size_t i = 0; i < pass->changed.count; i++) {
        const struct object *changed = pass->changed.items[i];

        if (changed->kind != OBJECT_TABLE && changed->kind != OBJECT_FUNCTION)
            continue;
        if (step_may_read_table(job, changed->statement->name.name))
            return true;
    }
    return false;
}

/* A job that is the same may no longer fit its tables and functions. */
static bool recheck_job(const struct pass *pass, const struct command *command,
                        struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct kept_script only_checked;

    if (!names_what_has_changed(pass, statement))
        return true;
    const bool fits = statement->job.is_streaming ? command_recheck_streaming_job(command, err)
                                                  : body_keep(command, NULL, &only_checked, err);

    return fits ||
           error_add_place(err, "job \"%s\", after this apply's changes", statement->name.name);
}

static bool reconcile(struct pass *pass, struct object *object, const struct command *command,
                      struct lade_error *err)
{
    const struct kind *kind = &kinds[object->kind];
    struct statement replacing = *object->statement;
    const struct command replace = { command->session, &replacing, command->planner };
    struct names before = { 0 }, left = { 0 };
    bool exists;

    replacing.replaces = true;
    replacing.optional = false;
    if (object->kind == OBJECT_FUNCTION && !name_function(command, object, err))
        return false;
    if (!kind->compare(command, &exists, &before, err))
        return false;
    const struct object *first = find_object(pass, object->kind, object->name, true);

    if (first)
        return check_agrees(object, first, differences_join(&before, &pass->arena), err);
    if (!exists) {
        if (!kind->create(&replace, err))
            return false;
        pass_report(pass, ACTION_CREATE, kind->noun, object->name, "");
        object->is_changed = true;
        return true;
    }
    if (!before.count)
        return object->kind != OBJECT_JOB || recheck_job(pass, command, err);
    if (!kind->change(&replace, err) || !kind->compare(command, &exists, &left, err))
        return false;
    report_differences(pass, object, &before, &left);
    pass->changes_login |= object->kind <= OBJECT_DATABASE;
    return true;
}

static bool apply_object(struct pass *pass, struct object *object, struct lade_error *err)
{
    struct session *session = pass->session;
    struct call call;

    session->database = object->database;
    session->variables = object->variables;
    session->zone = object->zone;
    bool ok = call_start(&call, session, object->statement, object->folder, err);

    /* A table's statement is completed in place, and may be needed again. */
    call.planner.arena = &pass->arena;
    object->is_done = call_end(&call, ok && reconcile(pass, object, &call.command, err));
    if (object->is_changed)
        *LIST_PUSH(&pass->arena, &pass->changed) = object;
    return object->is_done || error_locate(err, object->statement->at);
}

/* The object of the files that must be applied before this one, or NULL. */
static const struct object *find_awaited(struct pass *pass, const struct object *object)
{
    const struct statement *statement = object->statement;
    const struct object *awaited = NULL;

    if (statement->like.name)
        return find_object(pass, OBJECT_TABLE, table_name(object, &statement->like, &pass->arena),
                           false);
    for (size_t i = 0; !awaited && i < statement->job.parents.count; i++)
        awaited = find_object(pass, OBJECT_JOB, statement->job.parents.items[i], false);
    return awaited;
}

/* A function may call a later one, and a job may read the table that a later job's SYNC makes. */
static bool may_succeed_later(const struct object *object, const struct lade_error *failure)
{
    if (object->kind == OBJECT_FUNCTION)
        return failure->code == ERROR_NOT_FOUND || failure->code == ERROR_REFUSED;
    return object->kind == OBJECT_JOB && failure->code == ERROR_NOT_FOUND;
}

/* Whatever waits leads into a cycle, within as many steps as there are objects. */
static bool refuse_cycle(struct pass *pass, const struct object *waiting, struct lade_error *err)
{
    for (size_t i = 0; i < pass->objects.count; i++)
        waiting = find_awaited(pass, waiting);
    return error_at(err, waiting->statement->at,
                    "%s \"%s\" is in a cycle: it needs \"%s\", which needs it",
                    kinds[waiting->kind].noun, waiting->name, find_awaited(pass, waiting)->name);
}

/* In rounds, for as long as one of them gets further. */
static bool apply_kind(struct pass *pass, enum object_kind kind, struct lade_error *err)
{
    for (;;) {
        const struct object *waiting = NULL;
        struct lade_error first_failure = { 0 };
        bool has_progressed = false;

        for (size_t i = 0; i < pass->objects.count; i++) {
            struct object *object = &pass->objects.items[i];

            if (object->kind != kind || object->is_done)
                continue;
            if (find_awaited(pass, object))
                waiting = object;
            else if (apply_object(pass, object, err))
                has_progressed = true;
            else if (!may_succeed_later(object, err))
                return false;
            else if (!first_failure.code)
                first_failure = *err;
        }
        if (has_progressed)
            continue;
        if (!first_failure.code)
            return !waiting || refuse_cycle(pass, waiting, err);
        *err = first_failure;
        return false;
    }
}

static bool check_used_databases(struct pass *pass, struct lade_error *err)
{
    for (size_t i = 0; i < pass->used_databases.count; i++) {
        const struct ast_name *name = &pass->used_databases.items[i];
        const char *url;

        if (!catalog_target_url(pass->session->catalog, name->name, &url, err))
            return error_locate(err, name->at);
    }
    return true;
}

bool pass_reconcile(struct pass *pass, struct lade_error *err)
{
    for (size_t i = 0; i < pass->objects.count; i++) {
        struct object *object = &pass->objects.items[i];
        const struct ast_name *name = &object->statement->name;

        object->left = "";
        object->name =
            object->kind == OBJECT_TABLE ? table_name(object, name, &pass->arena) : name->name;
    }
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
        if (!apply_kind(pass, kind, err))
            return false;
        if (kind == OBJECT_DATABASE && !check_used_databases(pass, err))
            return false;
    }
    return true;
}

/* What the files of an apply define. Each file starts afresh, so their order does not matter. */
#include <unistd.h>

#include "base/files.h"
#include "home/settings.h"
#include "session/apply/pass.h"

static enum object_kind kind_of(const struct statement *statement)
{
    switch (statement->kind) {
    case STATEMENT_CREATE_RESOURCE:
        return OBJECT_RESOURCE;
    case STATEMENT_CREATE_CATALOG:
        return OBJECT_CATALOG;
    case STATEMENT_CREATE_DATABASE:
        return OBJECT_DATABASE;
    case STATEMENT_CREATE_USER:
        return OBJECT_USER;
    case STATEMENT_CREATE_FUNCTION:
        return OBJECT_FUNCTION;
    case STATEMENT_CREATE_TABLE:
        return OBJECT_TABLE;
    case STATEMENT_CREATE_JOB:
        return OBJECT_JOB;
    default:
        return OBJECT_KINDS;
    }
}

static bool refuse(const struct statement *statement, const char *what, struct lade_error *err)
{
    error_set(err, ERROR_UNSUPPORTED, "\"lade apply\" does not take %s", what);
    return error_locate(err, statement->at);
}

static bool check_is_definition(const struct statement *statement, struct arena *arena,
                                struct lade_error *err)
{
    struct lexer lexer = lexer_start(NULL, statement->shown);

    if (statement->kind == STATEMENT_CREATE_ROUTINE && !statement->explain) {
        refuse(statement, "CREATE ROUTINE LOAD", err);
        return error_hint(err, "Its start fixes its offsets in Kafka. Create it once with \"lade "
                               "run\"; the files may hold its table and its resource.");
    }
    if (statement->kind == STATEMENT_CREATE_TABLE && statement->select) {
        refuse(statement, "CREATE TABLE AS SELECT", err);
        return error_hint(err, "Write the table's columns, and fill it in a job.");
    }
    if (!statement->explain &&
        (kind_of(statement) != OBJECT_KINDS || statement->kind == STATEMENT_USE ||
         statement->kind == STATEMENT_SET))
        return true;
    refuse(statement, arena_text(arena, lexer_next(&lexer).text).bytes, err);
    return error_hint(err, "It takes CREATE, USE and SET. Put this statement in a job, or in a "
                           "script for \"lade run\".");
}

/* All SQL that comes from no file counts as one file of the current folder. */
static const char *path_of(const struct script_file *file, struct arena *arena)
{
    const char *name = script_name(&file->script), *slash = strrchr(name, '/');
    const char *path = path_within(arena, file->folder, slash ? slash + 1 : name);

    return access(path, F_OK) == 0 ? path : path_within(arena, file->folder, NO_FILE);
}

/* A setting cannot keep a reference. Only the text shows one, since the tree has its value. */
static void warn_of_stored_values(struct pass *pass, const struct script_file *file)
{
    struct lexer lexer = script_lexer(&file->script);
    const char *warning = NULL;
    bool is_first = true, is_set = false;

    for (struct token token; (token = lexer_next(&lexer)).text.length;) {
        const char *text = arena_text(&pass->arena, token.text).bytes;

        if (is_first) {
            is_set = text_is(token.text, "set");
            warning = NULL;
        }
        is_first = strcmp(text, ";") == 0;
        if (!is_set)
            continue;
        if (warning && strstr(text, "${env:"))
            pass->client.methods->show_warning(&pass->client, warning);
        else if (strcasestr(text, "notify_command"))
            warning = "the home keeps the values of ${env:...} in SET GLOBAL notify_command. "
                      "Write $NAME, which the shell reads at each alert";
        else if (strcasestr(text, "notify_url"))
            warning = "the home keeps the values of ${env:...} in SET GLOBAL notify_url. A job's "
                      "own \"notify_url\" would keep only their names";
    }
}

static bool collect_file(struct pass *pass, const struct script_file *file, struct lade_error *err)
{
    struct session *session = pass->session;
    const char *path = path_of(file, &pass->arena);
    struct script script;

    if (!script_parse(&file->script, &pass->arena, &script, err))
        return false;
    *LIST_PUSH(&pass->arena, &pass->files) = path;
    warn_of_stored_values(pass, file);
    session->database = pass->settings.database;
    session->variables = (struct properties){ 0 };
    session->zone = zone_local();

    for (size_t i = 0; i < script.count; i++) {
        const struct statement *statement = &script.items[i];
        struct object object = { kind_of(statement), statement,         path,
                                 file->folder,       session->database, .zone = session->zone };

        if (!check_is_definition(statement, &pass->arena, err))
            return false;
        if (!statement_check_unmasked(statement, &pass->arena, err))
            return false;
        if (statement->kind == STATEMENT_USE) {
            session->database = statement->name.name;
            *LIST_PUSH(&pass->arena, &pass->used_databases) = statement->name;
        } else if (statement->kind == STATEMENT_SET) {
            if (!session_run_statement(session, statement, file->folder, err))
                return false;
        } else {
            properties_append(&object.variables, &session->variables, &pass->arena);
            *LIST_PUSH(&pass->arena, &pass->objects) = object;
        }
    }
    return true;
}

static void note_setting(struct pass *pass, const struct property *before,
                         const struct property *after)
{
    const char *was = property_shown(before), *is = property_shown(after);

    if (strcmp(before->value, after->value) == 0)
        return;
    *LIST_PUSH(&pass->arena, &pass->changed_settings) = *after;
    pass_report(pass, ACTION_CHANGE, "setting", after->key,
                strcmp(was, is) == 0 ? "it has another secret"
                                     : arena_printf(&pass->arena, "\"%s\" -> \"%s\"", was, is));
}

bool pass_collect(struct pass *pass, const struct script_files *scripts, struct lade_error *err)
{
    struct properties before, after;

    if (!home_list_settings(pass->session->home, &pass->arena, &before, err))
        return false;
    for (size_t i = 0; i < scripts->count; i++)
        if (!collect_file(pass, &scripts->items[i], err))
            return false;
    if (!home_list_settings(pass->session->home, &pass->arena, &after, err))
        return false;
    for (size_t i = 0; i < after.count; i++)
        note_setting(pass, &before.items[i], &after.items[i]);
    return true;
}

/* Creating, dropping and listing functions. */
#include "catalog/functions.h"
#include "session/definitions.h"
#include "session/show/listing.h"

static bool check_scope(const struct command *command, struct lade_error *err)
{
    const struct ast_function *function = &command->statement->function;

    if (function->result)
        return rights_check_admin(command->planner->rights, "name code on the server", err);
    return !function->global ||
           rights_check_admin(command->planner->rights, "change GLOBAL functions", err);
}

static bool read_function(const struct command *command, struct stored_function *out,
                          struct lade_error *err)
{
    return function_identify(command->planner, command->statement, out, err) &&
           function_define(command->planner, command->statement, out, err);
}

bool command_compare_function(const struct command *command, bool *exists,
                              struct names *differences, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct stored_functions found = { 0 };
    struct stored_function wanted;

    *exists = false;
    if (!read_function(command, &wanted, err) ||
        !home_list_functions(command->session->home, wanted.database, wanted.name, arena, &found,
                             err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        if (strcmp(found.items[i].signature, wanted.signature) != 0)
            continue;
        *exists = true;
        if (strcmp(found.items[i].definition, wanted.definition) != 0)
            *LIST_PUSH(arena, differences) = "it has another definition";
    }
    return true;
}

/* To replace a function is also to drop it. */
static bool replace_function(const struct command *command, const struct stored_function *function,
                             struct lade_error *err)
{
    const char *database = *function->database ? function->database : NULL;

    return rights_check(command->planner->rights, PRIVILEGE_DROP, database, NULL, err) &&
           home_put_function(command->session->home, function, err);
}

bool run_create_function(const struct command *command, struct lade_error *err)
{
    struct stored_function function;

    if (!check_scope(command, err) || !read_function(command, &function, err))
        return false;
    if (home_add_function(command->session->home, &function, err))
        return true;
    if (command->statement->replaces && err->code == ERROR_EXISTS)
        return replace_function(command, &function, err);
    return command_excuse_existing(command, "function", command_compare_function,
                                   "CREATE OR REPLACE changes it.", err);
}

bool run_drop_function(const struct command *command, struct lade_error *err)
{
    struct stored_function function;

    return check_scope(command, err) &&
           function_identify(command->planner, command->statement, &function, err) &&
           (home_remove_function(command->session->home, &function, err) ||
            command_excuses(command, ERROR_NOT_FOUND, err));
}

static bool list_own(struct listing *listing, const char *database, struct lade_error *err)
{
    const struct command *command = listing->command;
    struct stored_functions found = { 0 };

    if (!home_list_functions(command->session->home, database, NULL, command->planner->arena,
                             &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++)
        listing_add_row(listing, CELLS(found.items[i].name, database[0] ? "database" : "global",
                                       found.items[i].signature, found.items[i].definition));
    return true;
}

static void list_builtin(struct listing *listing)
{
    struct arena *arena = listing->command->planner->arena;
    struct function_helps library = library_list(arena);

    for (size_t i = 0; i < library.count; i++) {
        const struct function_help *function = &library.items[i];
        const char *help = function->aliases[0] ? arena_printf(arena, "%s Also called: %s.",
                                                               function->help, function->aliases)
                                                : function->help;

        if (!function->is_operator)
            listing_add_row(listing, CELLS(function->name, "builtin", function->takes, help));
    }
}

/* Without GLOBAL or BUILTIN it lists all that a call could mean. */
bool run_show_functions(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct listing listing =
        listing_start(command, CELLS("Function Name", "Scope", "Arguments", "Description", NULL));
    bool has_database = statement->name.database || command->planner->database;
    struct stored_function scope;

    if (!statement->builtin && !statement->function.global && has_database &&
        !(function_identify(command->planner, statement, &scope, err) &&
          list_own(&listing, scope.database, err)))
        return false;
    if (!statement->builtin && !list_own(&listing, GLOBAL_FUNCTIONS, err))
        return false;
    if (!statement->function.global)
        list_builtin(&listing);
    return listing_show(&listing, err);
}

/* Creating, dropping and listing functions. */
#include "catalog/functions.h"
#include "session/show/listing.h"

static bool check_scope(const struct command *command, struct lade_error *err)
{
    const struct ast_function *function = &command->statement->function;

    if (function->result)
        return rights_check_admin(command->planner->rights, "name code on the server", err);
    return !function->global ||
           rights_check_admin(command->planner->rights, "change GLOBAL functions", err);
}

bool run_create_function(const struct command *command, struct lade_error *err)
{
    struct stored_function function;

    return check_scope(command, err) &&
           function_identify(command->planner, command->statement, &function, err) &&
           function_define(command->planner, command->statement, &function, err) &&
           (home_add_function(command->session->home, &function, err) ||
            command_excuses(command, ERROR_EXISTS, err));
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

#include "catalog/functions.h"

#include <ctype.h>

#include "base/files.h"
#include "grammar/parser.h"
#include "grammar/print.h"

bool function_identify(const struct planner *planner, const struct statement *statement,
                       struct stored_function *out, struct lade_error *err)
{
    const struct fields *parameters = &statement->function.parameters;
    struct buffer text = { 0 };
    struct target *target;

    *out = (struct stored_function){ .database = GLOBAL_FUNCTIONS };
    for (const char *c = statement->name.name; c && *c; c++)
        buffer_add_char(&text, (char)tolower((unsigned char)*c));
    out->name = buffer_finish(&text, planner->arena).bytes;
    for (size_t i = 0; i < parameters->count; i++) {
        buffer_add_string(&text, i ? ", " : "");
        type_print(&text, parameters->items[i].type);
    }
    out->signature = buffer_finish(&text, planner->arena).bytes;
    if (!statement->function.global)
        return planner_find_database(planner, &statement->name, &out->database, &target, err);
    return !statement->name.database ||
           error_at(err, statement->name.at, "a GLOBAL function belongs to no database");
}

static struct user_function function_of(const struct stored_function *stored,
                                        const struct statement *statement)
{
    const struct properties *properties = &statement->properties;

    return (struct user_function){ .database = stored->database[0] ? stored->database : NULL,
                                   .name = stored->name,
                                   .parameters = statement->function.parameters,
                                   .body = statement->function.body,
                                   .object_file = property_string(properties, "object_file"),
                                   .symbol = property_string(properties, "symbol"),
                                   .result = statement->function.result };
}

static bool locate_object(const struct planner *planner, const struct statement *statement,
                          struct user_function *function, struct lade_error *err)
{
    static const char *const known[] = { "object_file", "symbol", NULL };
    const char *path = function->object_file;

    if (!path || !function->symbol) {
        error_at(err, statement->at,
                 "a native function needs the properties \"object_file\" and \"symbol\"");
        return error_hint(err,
                          "Build it against lade_function.h. Java and RPC functions do not run.");
    }
    if (!properties_check_known(&statement->properties, (const char *const *[]){ known, NULL },
                                err))
        return false;
    if (text_starts_with(text_of(path), TEXT("file://"))) {
        path += strlen("file://");
    } else if (strstr(path, "://")) {
        error_at(err, statement->at, "\"object_file\" must be a file on this machine, not a URL");
        return error_hint(err, "Download it, and give its path.");
    }
    function->object_file = path_within(planner->arena, planner->folder, path);
    return true;
}

static void print_function(struct buffer *out, const struct user_function *function,
                           const char *signature)
{
    buffer_printf(out, "CREATE %s%sFUNCTION ", function->database ? "" : "GLOBAL ",
                  function->body ? "ALIAS " : "");
    print_name(out, function->name);
    buffer_printf(out, "(%s) ", signature);
    if (function->body) {
        buffer_add_string(out, "WITH PARAMETER(");
        for (size_t i = 0; i < function->parameters.count; i++) {
            buffer_add_string(out, i ? ", " : "");
            print_name(out, function->parameters.items[i].name);
        }
        buffer_add_string(out, ") AS ");
        print_expression(out, function->body);
        return;
    }
    struct property native[] = { { "object_file", .value = function->object_file },
                                 { "symbol", .value = function->symbol } };

    buffer_add_string(out, "RETURNS ");
    type_print(out, function->result);
    buffer_add_string(out, " PROPERTIES ");
    print_properties(out, &(struct properties){ native, COUNT(native) });
}

bool function_define(const struct planner *planner, const struct statement *statement,
                     struct stored_function *stored, struct lade_error *err)
{
    struct user_function function = function_of(stored, statement);
    struct binder binder = planner_binder(planner);
    struct buffer sql = { 0 };

    if ((!function.body && !locate_object(planner, statement, &function, err)) ||
        !user_function_check(&binder, &function, err))
        return false;
    print_function(&sql, &function, stored->signature);
    stored->definition = buffer_finish(&sql, planner->arena).bytes;
    return true;
}

bool functions_find(void *context, const char *database, const char *name,
                    struct user_functions *out, struct lade_error *err)
{
    const struct planner *planner = context;
    struct home *home = catalog_home(planner->catalog);
    struct stored_functions found = { 0 };

    if (!database)
        database = planner->database;
    else if (*database && (!planner->database || strcmp(database, planner->database) != 0) &&
             !rights_check(planner->rights, PRIVILEGE_SELECT, database, NULL, err))
        return false;
    if (database && !rights_see(planner->rights, database, NULL))
        database = NULL;
    if ((database && *database &&
         !home_list_functions(home, database, name, planner->arena, &found, err)) ||
        !home_list_functions(home, GLOBAL_FUNCTIONS, name, planner->arena, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        struct script script;

        if (!parse_script(planner->arena,
                          arena_printf(planner->arena, "<function %s>", found.items[i].name),
                          text_of(found.items[i].definition), NULL, &script, err))
            return false;
        *LIST_PUSH(planner->arena, out) = function_of(&found.items[i], &script.items[0]);
    }
    return true;
}

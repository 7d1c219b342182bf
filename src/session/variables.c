/* SET and SHOW VARIABLES. */
#include <strings.h>

#include "home/settings.h"
#include "session/listing.h"

/* A bare word is its own value, as in SET enable_insert_strict = off. */
static bool value_of(const struct planner *planner, const struct ast_expr *tree, const char **out,
                     struct lade_error *err)
{
    struct binder binder = planner_binder(planner);
    const struct expr *expr;

    if (tree->kind == AST_COLUMN) {
        *out = tree->name;
        return true;
    }
    if (!expr_bind(&binder, tree, &expr, err) ||
        !expr_cast(&binder, expr, type_of(TYPE_STRING), tree->at, &expr, err))
        return false;
    *out = arena_text(planner->arena, expr_evaluate(expr, NULL, 1, planner->arena).texts[0]).bytes;
    return true;
}

static const char *switch_position(const char *value)
{
    if (strcmp(value, "1") == 0 || strcasecmp(value, "on") == 0)
        return "true";
    return strcmp(value, "0") == 0 || strcasecmp(value, "off") == 0 ? "false" : value;
}

bool run_set(const struct command *command, struct lade_error *err)
{
    const struct ast_assignments *assignments = &command->statement->variables;
    struct session *session = command->session;
    struct properties variables = { 0 };
    struct load_options options;

    if (!command->statement->global)
        properties_append(&variables, &session->variables, command->planner->arena);
    for (size_t i = 0; i < assignments->count; i++) {
        struct property variable = { assignments->items[i].name, .at = assignments->items[i].at };

        if (!value_of(command->planner, assignments->items[i].value, &variable.value, err))
            return false;
        if (strncasecmp(variable.key, "enable_", strlen("enable_")) == 0)
            variable.value = switch_position(variable.value);
        const struct property *earlier = property_find(&variables, variable.key);

        if (earlier)
            variables.items[earlier - variables.items] = variable;
        else
            *LIST_PUSH(command->planner->arena, &variables) = variable;
    }
    if (command->statement->global)
        return home_change_settings(session->home, &variables, err);
    if (!load_options_of_variables(&variables, session->zone, &options, err))
        return false;
    session->zone = options.zone;
    session->variables = (struct properties){ 0 };
    properties_append(&session->variables, &variables, &session->arena);
    return true;
}

bool run_show_variables(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Variable_name", "Value", NULL));
    struct properties defaults = { 0 };

    if (!command->statement->global)
        variables_list_defaults(command->session->zone, command->planner->arena, &defaults);
    else if (!home_list_settings(command->session->home, command->planner->arena, &defaults, err))
        return false;
    for (size_t i = 0; i < defaults.count; i++) {
        const char *set = property_string(&command->session->variables, defaults.items[i].key);

        listing_add_row(
            &listing, CELLS(defaults.items[i].key, set ? set : property_shown(&defaults.items[i])));
    }
    return listing_show(&listing, err);
}

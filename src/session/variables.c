/* SET and SHOW VARIABLES. */
#include <strings.h>

#include "home/settings.h"
#include "session/client_variables.h"
#include "session/show/listing.h"
#include "types/slicer.h"

#define MAX_VARIABLE_BYTES (16 * KiB)

struct evaluation {
    const struct expr *expr;
    struct arena *arena;
    const char *value; /* cut one byte past the limit */
};

static bool evaluate(void *context, struct batch *slice, size_t first, struct lade_error *err)
{
    struct evaluation *self = context;
    struct column result = expr_evaluate(self->expr, NULL, 1, &slice->arena);

    (void)first, (void)err;
    if (!budget_holds())
        return true;
    struct text text = result.texts[0];

    text.length = MIN(text.length, MAX_VARIABLE_BYTES + 1);
    self->value = arena_text(self->arena, text).bytes;
    return true;
}

/* A bare word is its own value, as in SET enable_insert_strict = off. NULL is the default. */
static bool value_of(const struct planner *planner, const struct ast_expr *tree, const char **out,
                     struct lade_error *err)
{
    struct binder binder = planner_binder(planner);
    struct evaluation evaluation = { .arena = planner->arena };

    if (tree->kind == AST_COLUMN || tree->kind == AST_DEFAULT || tree->kind == AST_NULL) {
        *out = tree->name;
        return true;
    }
    struct batch *row = batch_new(0);

    batch_set_rows(row, 1);
    binder.arena = &row->arena;
    bool ok = expr_bind(&binder, tree, &evaluation.expr, err) &&
              expr_cast(&binder, evaluation.expr, type_of(TYPE_STRING), tree->at, &evaluation.expr,
                        err) &&
              compute_in_slices(row, planner->cancel, evaluate, &evaluation, err);

    batch_free(row);
    *out = evaluation.value;
    return ok;
}

static bool is_switch(const char *name)
{
    return strncasecmp(name, "enable_", strlen("enable_")) == 0 ||
           strcasecmp(name, "strict_mode") == 0;
}

static const char *switch_position(const char *value)
{
    if (strcmp(value, "1") == 0 || strcasecmp(value, "on") == 0)
        return "true";
    return strcmp(value, "0") == 0 || strcasecmp(value, "off") == 0 ? "false" : value;
}

static bool read_assignment(const struct command *command, const struct ast_assignment *assignment,
                            struct property *out, struct lade_error *err)
{
    *out = (struct property){ assignment->name, .at = assignment->at };
    if (!value_of(command->planner, assignment->value, &out->value, err))
        return false;
    if (out->value && strlen(out->value) > MAX_VARIABLE_BYTES) {
        error_set(err, ERROR_LIMIT, "the value of \"%s\" is longer than the limit of %zu KiB",
                  out->key, MAX_VARIABLE_BYTES / KiB);
        return error_locate(err, assignment->at);
    }
    if (out->value && is_switch(out->key))
        out->value = switch_position(out->value);
    return true;
}

static bool set_global(const struct command *command, struct lade_error *err)
{
    const struct ast_assignments *assignments = &command->statement->variables;
    struct properties settings = { 0 };

    if (!rights_check_admin(command->planner->rights, "SET GLOBAL", err))
        return false;
    for (size_t i = 0; i < assignments->count; i++) {
        struct property *setting = LIST_PUSH(command->planner->arena, &settings);

        if (!read_assignment(command, assignments->items + i, setting, err))
            return false;
        if (!setting->value)
            return error_at(err, setting->at, "\"%s\" needs a value", setting->key);
    }
    return home_change_settings(command->session->home, &settings, err);
}

bool run_set(const struct command *command, struct lade_error *err)
{
    const struct ast_assignments *assignments = &command->statement->variables;
    struct session *session = command->session;
    struct arena *arena = command->planner->arena;
    struct properties own = { 0 }, of_client = { 0 };
    struct load_options options;

    if (command->statement->global)
        return set_global(command, err);
    properties_append(&own, &session->variables, arena);
    properties_append(&of_client, &session->client_variables, arena);
    for (size_t i = 0; i < assignments->count; i++) {
        bool is_clients = is_client_variable(assignments->items[i].name);
        struct property variable;

        if (!read_assignment(command, assignments->items + i, &variable, err) ||
            (is_clients && !client_variable_check(&variable, err)))
            return false;
        properties_set(is_clients ? &of_client : &own, variable, arena);
    }
    if (!load_options_of_variables(&own, zone_local(), &options, err))
        return false;
    session->zone = options.zone;
    arena_free(&session->settings_arena);
    session->variables = session->client_variables = (struct properties){ 0 };
    properties_append(&session->variables, &own, &session->settings_arena);
    properties_append(&session->client_variables, &of_client, &session->settings_arena);
    return true;
}

bool session_autocommits(const struct session *session)
{
    const char *value = property_string(&session->client_variables, "autocommit");

    return !value || strcasecmp(switch_position(value), "false") != 0;
}

void session_list_variables(const struct session *session, struct arena *arena,
                            struct properties *out)
{
    variables_list_defaults(session->zone, arena, out);
    /* Nobody at a terminal has a use for these. */
    if (session->settings->address)
        client_variables_list(session, arena, out);
    for (size_t i = 0; i < out->count; i++) {
        const char *key = out->items[i].key,
                   *set = property_string(is_client_variable(key) ? &session->client_variables
                                                                  : &session->variables,
                                          key);

        if (set)
            out->items[i].value = arena_string(arena, set);
    }
}

bool run_show_variables(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Variable_name", "Value", NULL));
    struct properties all = { 0 };

    if (!command->statement->global)
        session_list_variables(command->session, command->planner->arena, &all);
    else if (!home_list_settings(command->session->home, command->planner->arena, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++)
        listing_add_row(&listing, CELLS(all.items[i].key, property_shown(&all.items[i])));
    return listing_show(&listing, err);
}

#include "session/streaming/definition.h"

#include <strings.h>

#include "grammar/print.h"
#include "inputs/insert/input.h"
#include "session/client_variables.h"

static bool take_variable(struct kept_script *script, struct property variable, struct arena *arena,
                          struct lade_error *err)
{
    variable.key += strlen(VARIABLE_PREFIX);
    if (is_client_variable(variable.key))
        return client_variable_check(&variable, err);
    properties_set(&script->variables, variable, arena);
    return true;
}

static struct properties copy_of(const struct properties *properties, struct arena *arena)
{
    struct properties copy = { 0 };

    properties_append(&copy, properties, arena);
    return copy;
}

static struct properties merged(const struct properties *old, const struct properties *changes,
                                struct arena *arena)
{
    struct properties all = copy_of(old, arena);

    for (size_t i = 0; i < changes->count; i++)
        properties_set(&all, changes->items[i], arena);
    return all;
}

bool definition_take_properties(const struct command *command, struct streaming_definition *self,
                                struct streaming_orders *orders, struct lade_error *err)
{
    const struct properties *given = &command->statement->properties;
    const struct zone *zone = zone_find(text_of(self->script.zone));
    struct properties *kept = &self->job.job.properties;
    struct arena *arena = command->planner->arena;
    struct load_options options;

    if (!command_check_notifying(command, err))
        return false;
    *orders = (struct streaming_orders){ property_find(given, "offset"),
                                         property_find(given, "recopy_tables") };
    *kept = merged(kept, given, arena);
    properties_set(kept, (struct property){ .key = "offset" }, arena);
    properties_set(kept, (struct property){ .key = "recopy_tables" }, arena);

    self->script.variables = copy_of(&self->script.variables, arena);
    for (size_t i = 0; i < given->count; i++)
        if (strncasecmp(given->items[i].key, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) == 0 &&
            !take_variable(&self->script, given->items[i], arena, err))
            return false;
    if (!load_options_of_variables(&self->script.variables, zone ? zone : zone_local(), &options,
                                   err))
        return false;
    self->script.zone = zone_name(options.zone);
    return true;
}

bool definition_take_orders(const struct streaming_orders *orders, struct streaming_job *job,
                            struct arena *arena, struct lade_error *err)
{
    if (orders->recopy)
        return error_at(err, orders->recopy->at, "\"recopy_tables\" is only for ALTER JOB");
    if (!orders->offset)
        return true;
    if (job->kind == STREAMING_FILES)
        return file_offset_parse(orders->offset, arena, &job->start_after, err);
    error_at(err, orders->offset->at, "the job's own \"offset\" is only for ALTER JOB");
    return error_hint(err, "Put it among the properties of the source.");
}

void definition_take_mirror(const struct command *command, struct streaming_definition *self)
{
    const struct ast_mirror *given = &command->statement->job.mirror;
    struct arena *arena = command->planner->arena;
    struct streaming_job *job = &self->job;
    struct buffer sql = { 0 };

    job->source = merged(&job->source, &given->source, arena);
    job->target = merged(&job->target, &given->target, arena);
    print_mirror(&sql,
                 &(struct ast_mirror){ job->source_type, job->source, job->target,
                                       .database.name = job->database },
                 arena);
    job->job.shown_sql = buffer_finish(&sql, arena).bytes;
}

void definition_take_insert(const struct command *command, struct streaming_definition *self)
{
    const struct statement *insert = command->statement->job.body;
    const struct planner *planner = command->planner;

    self->job.job.shown_sql = arena_text(planner->arena, insert->shown).bytes;
    self->script.sql = arena_text(planner->arena, insert->expanded).bytes;
    self->script.at = insert->at;
    if (planner->database)
        self->script.database = planner->database;
}

bool definition_plan(const struct command *command, const struct streaming_definition *self,
                     struct streaming_plan *out, struct lade_error *err)
{
    return streaming_plan(command->planner, &self->job, &self->script, out, err);
}

bool definition_check_files(const struct command *command, const struct streaming_plan *plan,
                            struct lade_error *err)
{
    struct load_plan *load;
    struct kept_script only_checked;

    if (!plan_insert(&plan->planner, plan->insert, &load, err))
        return false;
    query_plan_list_warnings(load->clauses.items->input.query, plan->planner.arena,
                             &load->warnings);
    command_show_warnings(command, &load->warnings);
    return command_keep(command, load, TEXT(""), plan->insert->at, &only_checked, err);
}

static void pass_warning(void *context, const char *warning)
{
    struct client *client = context;

    client->methods->show_warning(client, warning);
}

static bool ignore_status(void *context, const struct capture_status *status,
                          struct lade_error *err)
{
    (void)context, (void)status, (void)err;
    return true;
}

struct streaming_client streaming_client_for(const struct session_settings *session)
{
    return (struct streaming_client){ load_settings_for(session), pass_warning };
}

const struct capture_client *capture_client_for(const struct command *command)
{
    struct arena *arena = command->planner->arena;
    struct load_settings *loads = ARENA_NEW(arena, struct load_settings);
    struct capture_client *client = ARENA_NEW(arena, struct capture_client);

    *loads = load_settings_for(command->session->settings);
    loads->catalog = command->planner->catalog;
    loads->cancel = command->planner->cancel;
    *client = (struct capture_client){ loads, ignore_status, pass_warning, client_of(command) };
    return client;
}

#include "jobs/streaming/plan.h"

#include <assert.h>

#include "base/clock.h"
#include "brokers/options.h"
#include "grammar/parser.h"
#include "targets/jdbc_source.h"

/* Beside Doris's keys for a server, these never reach the capture. */
static const char *const own_keys[] = { "source", "type", "driver_url", "driver_class", NULL };

struct calls {
    const struct ast_from *last;
    size_t count;
    bool is_indirect; /* one is in a WITH query or an operand */
};

static void find_calls(const struct ast_select *select, const char *const *functions,
                       struct calls *found)
{
    const size_t before = found->count;

    for (size_t i = 0; i < select->with.count; i++)
        find_calls(select->with.items[i].query, functions, found);
    for (size_t i = 0; i < select->operands.count; i++)
        find_calls(select->operands.items[i].query, functions, found);
    found->is_indirect |= found->count > before;
    for (size_t i = 0; i < select->from.count; i++) {
        const struct ast_from *from = &select->from.items[i];

        if (from->subquery)
            find_calls(from->subquery, functions, found);
        else if (from->function && keys_hold(functions, from->function))
            *found = (struct calls){ from, found->count + 1, found->is_indirect };
    }
}

bool streaming_find_call(const struct statement *insert, const struct ast_from **call,
                         enum streaming_kind *kind, struct lade_error *err)
{
    const struct ast_select *query = insert->insert.query;
    struct calls found = { 0 };

    if (insert->insert.overwrite || insert->insert.label) {
        error_at(err, insert->at, "the INSERT of a streaming job has no OVERWRITE and no label");
        return error_hint(err, "Each of its batches adds to the table, under a label of its own.");
    }
    if (query)
        find_calls(query, (const char *[]){ STREAM_FUNCTION, NULL }, &found);
    *kind = found.count ? STREAMING_CHANGES : STREAMING_FILES;
    if (query && !found.count)
        find_calls(query, (const char *[]){ "s3", "hdfs", "local", NULL }, &found);
    *call = found.last;
    /* Each batch is a query of its own, which would bring the other operands' rows again. */
    if (found.count == 1 && found.is_indirect) {
        error_at(err, found.last->at,
                 "a streaming job cannot read %s() inside WITH, UNION, EXCEPT or INTERSECT",
                 found.last->function);
        return error_hint(err, "Name it in FROM, or in a subquery there.");
    }
    if (found.count == 1)
        return true;
    error_at(err, insert->at,
             "a streaming job selects from exactly one cdc_stream(), S3(), HDFS() or LOCAL()");
    return error_hint(err, "It may join that to tables. For any other INSERT use ON SCHEDULE.");
}

static bool plan_as_owner(const struct planner *base, const struct kept_script *script,
                          struct planner *out, struct lade_error *err)
{
    const struct zone *zone = zone_find(text_of(script->zone));

    *out = (struct planner){ .arena = base->arena,
                             .catalog = base->catalog,
                             .user = script->user,
                             .database = script->database,
                             .folder = script->folder,
                             .variables = script->variables,
                             .environment = { clock_now(), .zone = zone ? zone : zone_local() },
                             .cancel = base->cancel,
                             .threads = base->threads };
    return rights_read(catalog_home(base->catalog), script->user, base->arena, &out->rights, err);
}

static bool read_insert(struct streaming_plan *plan, const struct kept_script *script,
                        struct lade_error *err)
{
    enum streaming_kind kind;
    struct script parsed;

    if (!parse_script_at(plan->planner.arena, script->at, text_of(script->sql), NULL, &parsed, err))
        return false;
    plan->insert = parsed.items;
    if (!streaming_find_call(plan->insert, &plan->call, &kind, err))
        return false;
    assert(kind == plan->job->kind);
    plan->arguments = plan->call->arguments;
    plan->files = (struct arrival_request){ .insert = plan->insert,
                                            .call = plan->call,
                                            .label_stem = plan->job->source_name,
                                            .start_after = plan->job->start_after,
                                            .most_files = (size_t)plan->options.batch_files,
                                            .most_bytes = (uint64_t)plan->options.batch_bytes };
    return true;
}

bool streaming_plan(const struct planner *base, const struct streaming_job *job,
                    const struct kept_script *script, struct streaming_plan *out,
                    struct lade_error *err)
{
    *out = (struct streaming_plan){ .job = job };
    if (!plan_as_owner(base, script, &out->planner, err))
        return false;
    if (!streaming_read_options(job, &out->options, err))
        return false;
    if (job->kind != STREAMING_MIRROR)
        return read_insert(out, script, err);
    properties_append(&out->arguments, &job->source, base->arena);
    properties_append(&out->arguments, &job->target, base->arena);
    return true;
}

bool streaming_check_rights(const struct streaming_plan *plan, const struct rights *rights,
                            struct lade_error *err)
{
    const struct properties *arguments = &plan->arguments;
    const char *source = property_string(arguments, "source");
    const char *source_table = plan->insert ? property_string(arguments, "table") : NULL;
    const char *table = plan->insert ? plan->insert->name.name : NULL;

    if (!source)
        return rights_check_admin(rights, "stream from a server that is no \"source\"", err);
    /* With these one could use up another reader's log, or have it thrown out. */
    if ((property_find(arguments, "slot_name") || property_find(arguments, "publication_name") ||
         property_find(arguments, "server_id")) &&
        !rights_check_admin(rights, "name a slot, a publication or a server id", err))
        return false;
    return rights_check(rights, PRIVILEGE_SELECT, source, source_table, err) &&
           rights_check(rights, PRIVILEGE_LOAD, plan->job->database, table, err);
}

static bool find_type(const struct streaming_plan *plan, const char **out, struct lade_error *err)
{
    const struct property *type = property_find(&plan->arguments, "type");

    if (!plan->insert && type)
        return error_at(err, type->at, "a mirror has its \"type\" after FROM");
    if (plan->insert && !type) {
        error_at(err, plan->call->at, STREAM_FUNCTION "() needs the property \"type\"");
        return error_hint(err, "It is the word that a mirror has after FROM, such as \"mysql\".");
    }
    *out = type ? type->value : plan->job->source_type;
    return jdbc_source_check_type(*out, NULL, err);
}

static bool check_only_source(const struct properties *arguments, struct lade_error *err)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const struct property *property = &arguments->items[i];

        if (keys_hold(jdbc_source_keys, property->key)) {
            error_at(err, property->at, "\"%s\" cannot stand beside \"source\"", property->key);
            return error_hint(err, "The database that \"source\" names has its own URL and login.");
        }
    }
    return true;
}

static bool attach_server(const struct streaming_plan *plan, const char **name,
                          struct lade_error *err)
{
    struct arena *arena = plan->planner.arena;
    struct jdbc_source server;

    if (!property_find(&plan->arguments, "jdbc_url")) {
        error_set(err, ERROR_REFUSED, "the job names no source");
        return error_hint(err, "Give \"source\", the name of a database, or else \"jdbc_url\".");
    }
    if (!jdbc_source_read(&plan->arguments, plan->insert != NULL, arena, &server, err))
        return false;
    /* The suffix keeps it from hiding a target that "lade sync" has bound to the same place. */
    *name = plan->job->source_name ? plan->job->source_name
                                   : arena_printf(arena, "%s_source", server.name);
    return catalog_attach(plan->planner.catalog, *name, source_url(server.url, arena), err);
}

bool streaming_open_source(struct streaming_plan *plan, struct lade_error *err)
{
    const struct properties *arguments = &plan->arguments;
    const char *name = property_string(arguments, "source"), *type = NULL;
    struct target *source;

    assert(plan->job->kind != STREAMING_FILES);
    if (!find_type(plan, &type, err))
        return false;
    if (name ? !check_only_source(arguments, err) : !attach_server(plan, &name, err))
        return false;
    if (!catalog_target(plan->planner.catalog, name, &source, err))
        return false;
    if (!jdbc_source_check_type(type, source, err))
        return false;

    plan->capture = (struct capture_spec){ .name = plan->job->job.name,
                                           .source = name,
                                           .database = plan->job->database,
                                           .insert = plan->insert,
                                           .max_interval = plan->options.max_interval,
                                           .statement = plan->job->job.shown_sql };
    for (size_t i = 0; i < arguments->count; i++)
        if (!keys_hold(own_keys, arguments->items[i].key) &&
            !keys_hold(jdbc_source_keys, arguments->items[i].key))
            *LIST_PUSH(plan->planner.arena, &plan->capture.properties) = arguments->items[i];
    return true;
}

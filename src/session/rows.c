/* The statements that move rows: into a table, or out to the client. */
#include <inttypes.h>

#include "inputs/files/input.h"
#include "inputs/insert/input.h"
#include "inputs/sync/input.h"
#include "jobs/spark/spark.h"
#include "load/recovery.h"
#include "query/export.h"
#include "query/subqueries.h"
#include "session/client_variables.h"
#include "session/show/listing.h"

static void pass_progress(void *context, const struct load_progress *progress)
{
    struct client *client = context;

    client->methods->show_progress(client, progress);
}

static void pass_summary(void *context, const struct load_summary *summary)
{
    struct client *client = context;

    client->loads_shown++;
    client->failures_shown += summary->failure != NULL;
    client->methods->show_load(client, summary);
}

static void pass_failure(void *context, const struct lade_error *failure)
{
    struct client *client = context;

    client->methods->show_error(client, failure);
}

void command_show_warnings(const struct command *command, const struct names *warnings)
{
    struct client *client = client_of(command);

    for (size_t i = 0; i < warnings->count; i++)
        client->methods->show_warning(client, warnings->items[i]);
}

/* Gives its warnings, and corrects the history that it reads for loads whose process has died. */
static void prepare_query(const struct command *command, const struct query_plan *plan)
{
    const struct planner *planner = command->planner;
    struct names warnings = { 0 }, databases = { 0 };

    query_plan_list_histories(plan, planner->arena, &databases);
    for (size_t i = 0; i < databases.count; i++)
        recover_orphans_briefly(planner->catalog, databases.items[i], planner->cancel);

    query_plan_list_warnings(plan, command->planner->arena, &warnings);
    command_show_warnings(command, &warnings);
}

/* Frees the buffer. */
static bool show_explanation(const struct command *command, struct buffer *lines,
                             struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct names rows = { 0 };
    const char *line = buffer_finish(lines, arena).bytes;

    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *row = arena_text(arena, (struct text){ line, (size_t)(end - line) }).bytes;

        *LIST_PUSH(arena, &rows) = row;
    }
    return listing_show_names(command, "Explain String", &rows, err);
}

static void warn_of_untested(const struct command *command, const struct load_plan *plan)
{
    struct client *client = command->session->settings->client;

    for (size_t i = 0; i < plan->clauses.count; i++) {
        const struct write_request *write = &plan->clauses.items[i].write;
        const struct names *constraints = &write->table->target_constraints;
        struct buffer untested = { 0 };

        for (size_t c = 0; c < constraints->count; c++)
            buffer_printf(&untested, "; %s", constraints->items[c]);
        if (write->new_key_reason ||
            (write->on_conflict != CONFLICT_MERGE && write->table->keys.count))
            buffer_add_string(&untested, "; whether each key is new");
        if (write->table->model == MODEL_AGGREGATE)
            buffer_add_string(&untested, "; whether sums overflow");
        if (untested.length)
            client->methods->show_warning(
                client,
                arena_printf(command->planner->arena, "only a run can test this of \"%s\":%s",
                             write->table->name, buffer_string(&untested) + 1));
        buffer_free(&untested);
    }
}

bool command_queues(const struct command *command, const struct load_plan *plan)
{
    const struct session_settings *session = command->session->settings;

    /* Later statements may need the table that CREATE TABLE AS SELECT makes. */
    if ((plan->clauses.items->creates_table && plan->input != &sync_input) ||
        command->statement->explain || command->session->task)
        return false;
    return session->queues == QUEUES_EVERY_LOAD ||
           (session->queues == QUEUES_LOAD_LABEL && command->statement->kind == STATEMENT_LOAD);
}

struct load_settings load_settings_for(const struct session_settings *session)
{
    return (struct load_settings){ .threads = session->threads,
                                   .skip_loaded = session->skip_loaded,
                                   .cancel = session->cancel,
                                   .on_progress = pass_progress,
                                   .on_end = pass_summary,
                                   .on_failure = pass_failure,
                                   .context = session->client };
}

bool command_load(const struct command *command, const struct load_plan *plan,
                  struct lade_error *err)
{
    struct load_settings settings = session_load_settings(command->session);
    const struct statement *statement = command->statement;
    struct buffer lines = { 0 };
    struct kept_script kept;

    settings.cancel = command->planner->cancel;
    command_show_warnings(command, &plan->warnings);
    for (size_t i = 0; i < plan->clauses.count; i++)
        if (plan->clauses.items[i].input.query)
            prepare_query(command, plan->clauses.items[i].input.query);
    if (is_dry_run(command))
        warn_of_untested(command, plan);
    command->session->has_written |= !statement->explain;
    if (command_queues(command, plan)) {
        settings.queue_as = &kept;
        if (!command_keep(command, plan, statement->expanded, statement->at, &kept, err))
            return false;
    }
    if (!statement->explain && plan->spark && !is_dry_run(command))
        return spark_load(plan, &settings, err);
    if (!statement->explain)
        return load_run(plan, &settings, err);
    load_plan_describe(plan, &lines);
    return show_explanation(command, &lines, err);
}

bool plan_any_load(const struct planner *planner, const struct statement *statement,
                   struct load_plan **out, struct lade_error *err)
{
    return statement->kind == STATEMENT_INSERT ? plan_insert(planner, statement, out, err)
                                               : plan_load(planner, statement, out, err);
}

static bool load_from_client(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct client *client = client_of(command);
    struct planner planner = *command->planner;
    const struct ast_data *data = statement->load.data.items;
    struct body body;

    planner.body = &body;
    bool ok = body_open(home_path(command->session->home, planner.arena, "spool"),
                        command->session->settings->most_body_bytes, &body, err) &&
              rights_check(planner.rights, PRIVILEGE_LOAD,
                           data->table.database ? data->table.database : planner.database,
                           data->table.name, err) &&
              client->methods->fetch_file(client, data->paths.items[0], &body, err) &&
              run_load(&(struct command){ command->session, statement, &planner }, err);

    body_close(&body);
    return ok;
}

bool run_load(const struct command *command, struct lade_error *err)
{
    struct load_plan *plan;

    if (command->statement->load.is_local && !command->planner->body &&
        client_of(command)->methods->fetch_file)
        return load_from_client(command, err);
    const struct planning planning =
        command->statement->kind == STATEMENT_INSERT
            ? planning_start(command->session, &command->planner->variables, "insert_timeout")
            : planning_start(command->session, &command->statement->load.properties, "timeout");
    const bool ok = plan_any_load(command->planner, command->statement, &plan, err) &&
                    command_add_extra_columns(command, &plan, err);

    if (!planning_end(planning, ok ? plan : NULL, err))
        return false;
    plan->options.previews = command->session->settings->previews_loads;
    return command_load(command, plan, err);
}

static bool show_rows(const struct command *command, const struct fields *columns,
                      struct source *rows, struct lade_error *err)
{
    struct client *client = command->session->settings->client;
    const struct result result = { .columns = columns, .zone = command->planner->environment.zone };
    struct sink *sink = client->methods->open_rows(client, &result);
    bool ok = source_drain(rows, sink, err);

    sink_close(sink);
    return ok;
}

static bool export_rows(const struct command *command, const struct outfile *outfile,
                        struct source *rows, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct listing listing = listing_start(
        command, CELLS("FileNumber", "TotalRows", "FileSize", "URL", "LoadWith", NULL));
    struct export_summary summary;

    if (!export_run(outfile, rows, is_dry_run(command), arena, &summary, err))
        return false;
    command_show_warnings(command, &summary.warnings);
    listing_add_row(&listing, CELLS(arena_printf(arena, "%zu", summary.files),
                                    arena_printf(arena, "%" PRIu64, summary.rows),
                                    arena_printf(arena, "%" PRIu64, summary.bytes), summary.url,
                                    summary.load_with));
    return listing_show(&listing, err);
}

bool command_show_query(const struct command *command, const struct ast_select *select,
                        struct lade_error *err)
{
    struct planner own = *command->planner, *planner = &own;
    const struct statement *statement = command->statement;
    const struct outfile *outfile = NULL;
    const struct query_plan *plan;
    struct buffer lines = { 0 };
    struct warnings warnings = { 0 };
    struct query_settings settings = { command->session->catalog, planner->cancel, &warnings,
                                       .use = QUERY_IS_SHOWN };
    struct source *rows = NULL;

    planner_allow_subqueries(planner);
    if (!plan_select(planner, select, &plan, err) ||
        (statement->outfile.path &&
         !plan_outfile(planner, &statement->outfile, query_plan_columns(plan), &outfile, err)))
        return false;
    prepare_query(command, plan);
    if (statement->explain) {
        subqueries_describe(planner->subqueries, &lines);
        query_plan_describe(plan, &lines);
        return show_explanation(command, &lines, err);
    }
    bool ok = subqueries_run(planner->subqueries, command, &settings, SUBQUERY_MEMORY_BYTES, err) &&
              query_open(plan, &settings, &rows, err);

    if (ok && outfile)
        ok = export_rows(command, outfile, rows, err);
    else if (ok)
        ok = show_rows(command, query_plan_columns(plan), rows, err);
    source_close(rows);
    ok = subqueries_finish(planner->subqueries, command, &warnings, err) && ok;
    command_show_warnings(command, &warnings.lines);
    warnings_free(&warnings);
    return ok;
}

bool run_select(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct ast_select limited = session_limit_select(command->session, statement->select);

    return command_show_query(command, statement->outfile.path ? statement->select : &limited, err);
}

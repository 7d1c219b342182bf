/* The statements that move rows: into a table, or out to the client. */
#include "query/query.h"
#include "session/listing.h"

static void pass_progress(void *context, const struct load_progress *progress)
{
    struct client *client = context;

    client->methods->show_progress(client, progress);
}

static void pass_summary(void *context, const struct load_summary *summary)
{
    struct client *client = context;

    client->methods->show_load(client, summary);
}

/* Frees the buffer. */
static bool show_explanation(const struct call *call, struct buffer *lines, struct lade_error *err)
{
    struct arena *arena = call->planner->arena;
    struct names rows = { 0 };
    const char *line = buffer_finish(lines, arena).bytes;

    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *row = arena_text(arena, (struct text){ line, (size_t)(end - line) }).bytes;

        *LIST_PUSH(arena, &rows) = row;
    }
    return listing_show_names(call, "Explain String", &rows, err);
}

bool call_load(const struct call *call, const struct load_plan *plan, struct lade_error *err)
{
    const struct session_settings *session = call->session->settings;
    struct load_settings settings = { .catalog = call->session->catalog,
                                      .threads = session->threads,
                                      .skip_loaded = session->skip_loaded,
                                      .cancel = session->cancel,
                                      .on_progress = pass_progress,
                                      .on_end = pass_summary,
                                      .context = session->client };
    struct buffer lines = { 0 };

    for (size_t i = 0; i < plan->warnings.count; i++)
        session->client->methods->show_warning(session->client, plan->warnings.items[i]);
    if (!call->statement->explain)
        return load_run(plan, &settings, err);
    load_plan_describe(plan, &lines);
    return show_explanation(call, &lines, err);
}

bool run_load(const struct call *call, struct lade_error *err)
{
    bool is_insert = call->statement->kind == STATEMENT_INSERT;
    struct load_plan *plan;

    return (is_insert ? plan_insert : plan_load)(call->planner, call->statement, &plan, err) &&
           call_load(call, plan, err);
}

bool run_select(const struct call *call, struct lade_error *err)
{
    struct client *client = call->session->settings->client;
    const struct query_plan *plan;
    struct buffer lines = { 0 };
    struct source *rows;

    if (call->statement->outfile.path)
        return error_set(err, ERROR_UNSUPPORTED, "INTO OUTFILE does not run yet");
    if (!plan_select(call->planner, call->statement->select, &plan, err))
        return false;
    if (call->statement->explain) {
        query_plan_describe(plan, &lines);
        return show_explanation(call, &lines, err);
    }
    if (!query_open(plan, call->session->catalog, call->planner->cancel, &rows, err))
        return false;
    struct sink *sink = client->methods->open_rows(client, query_plan_columns(plan));
    bool ok = source_drain(rows, sink, err);

    sink_close(sink);
    source_close(rows);
    return ok;
}

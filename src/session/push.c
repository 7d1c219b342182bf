#include "session/push.h"

#include <inttypes.h>

#include "catalog/label.h"
#include "grammar/parser.h"
#include "home/status_tables.h"
#include "inputs/push/headers.h"
#include "inputs/push/input.h"
#include "load/two_phase.h"
#include "session/statements.h"

struct push {
    struct call call;
    const struct push_request *request;
    struct body body;
    struct load_settings settings;
    const struct statement *insert; /* of _http_stream, which is planned once its body has come */
    const char *database, *client;
    struct load *load;
    struct push_outcome outcome;
};

static void ignore_progress(void *context, const struct load_progress *progress)
{
    (void)context, (void)progress;
}

static void note_end(void *context, const struct load_summary *summary)
{
    struct push *push = context;
    struct push_outcome *outcome = &push->outcome;

    outcome->transaction = transaction_id(summary->entry);
    outcome->counts = summary->account->counts;
    for (size_t i = 0; i < summary->warnings.count; i++) {
        const char *warning = arena_string(&push->call.arena, summary->warnings.items[i]);

        *LIST_PUSH(&push->call.arena, &outcome->warnings) = warning;
    }
    if (outcome->counts.filtered) {
        outcome->error_log = error_log_path(summary->entry, &push->call.arena);
        outcome->first_reject =
            arena_string(&push->call.arena, summary->account->first_reject.cause);
    }
}

/* Clients match this text, and take the number from it. */
static bool name_holder(struct push *push, struct lade_error *err)
{
    static const char *const states[][2] = {
        [LOAD_PENDING] = { "PREPARE", "RUNNING" },
        [LOAD_LOADING] = { "PREPARE", "RUNNING" },
        [LOAD_PREPARED] = { "PRECOMMITTED", "PRECOMMITTED" },
        [LOAD_FINISHED] = { "VISIBLE", "FINISHED" },
        [LOAD_CANCELLED] = { "PREPARE", "RUNNING" }, /* it ran a moment ago, and a retry will do */
    };
    struct history_entry holder;

    if (err->code != ERROR_LABEL_USED || !transaction_find(&push->call.planner, push->database,
                                                           push->outcome.label, NULL, &holder, err))
        return false;
    push->outcome.holder_state = states[holder.state][1];
    return error_set(err, ERROR_LABEL_USED,
                     "Label [%s] has already been used, relate to txn [%" PRId64 "], status [%s].",
                     push->outcome.label, transaction_id(&holder), states[holder.state][0]);
}

static bool start_load(struct push *push, struct lade_error *err)
{
    const struct push_request *request = push->request;
    const struct planner *planner = &push->call.planner;
    const struct planning planning =
        planning_start(push->call.command.session, &request->headers, "timeout");
    struct load_plan *plan;
    const bool ok = push->insert
                        ? plan_http_stream(planner, push->insert, &request->headers, &plan, err)
                        : plan_stream_load(planner, &request->table, &request->headers, &plan, err);

    if (!planning_end(planning, ok ? plan : NULL, err))
        return false;
    push_input_attach(plan, push->client);
    push->database = plan->database;
    return load_begin(plan, &push->settings, &push->load, err) || name_holder(push, err);
}

static bool read_insert(struct push *push, struct lade_error *err)
{
    const char *sql = property_string(&push->request->headers, "sql");
    const struct planner *planner = &push->call.planner;
    struct script script = { 0 };

    if (sql && !parse_script(planner->arena, NULL, text_of(sql), NULL, &script, err))
        return false;
    push->insert = script.items;
    if (script.count != 1 || push->insert->kind != STATEMENT_INSERT || push->insert->explain ||
        !strcasestr(sql, "http_stream"))
        return error_set(err, ERROR_REFUSED,
                         "the header \"sql\" must hold one INSERT that selects from http_stream()");
    if (push->insert->insert.label)
        push->outcome.label = push->insert->insert.label;
    return true;
}

/* All that can be known before a plan that has to wait for its body. */
static bool check_table(const struct planner *planner, const struct ast_name *name,
                        struct lade_error *err)
{
    struct table_ref table;

    return planner_find_table(planner, name, &table, err) &&
           rights_check(planner->rights, PRIVILEGE_LOAD, table.database, table.def->name, err);
}

static bool read_phases(struct push *push, struct lade_error *err)
{
    static const char *const modes[] = { "off_mode", "sync_mode", "async_mode", NULL };
    const char *two_phase = property_string(&push->request->headers, "two_phase_commit");
    int mode = 0;

    if (!property_choice(&push->request->headers, "group_commit", modes, &mode, err))
        return false;
    push->outcome.is_grouped = mode != 0;
    push->outcome.is_two_phase = two_phase && strcmp(two_phase, "true") == 0;
    return !(mode && push->outcome.is_two_phase) ||
           error_set(err, ERROR_REFUSED, "two_phase_commit cannot go with group_commit");
}

/* As a UUID is written. By its version, 8, the history tells it from those that clients make. */
static const char *invent_label(struct arena *arena)
{
    const char *digits = label_generate(arena, "");

    return arena_printf(arena, "%.8s-%.4s-8%.3s-%.4s-%s", digits, digits + 8, digits + 13,
                        digits + 16, digits + 20);
}

static void ignore_end(void *context, const struct load_summary *summary)
{
    (void)context, (void)summary;
}

/* The person on call must find a push that could not start, too. Returns false. */
static bool record_refusal(struct push *push, const struct lade_error *failure)
{
    const struct planner *planner = &push->call.planner;
    const struct ast_name *table = push->insert ? &push->insert->name : &push->request->table;
    const struct load_settings settings = { planner->catalog, .cancel = planner->cancel,
                                            .on_end = ignore_end };
    struct lade_error is_no_label;
    const bool has_label = label_check(push->outcome.label, table->at, &is_no_label);
    const struct rowless_run run = {
        .kind = "STREAM",
        .database = table->database,
        .label = has_label ? push->outcome.label : invent_label(planner->arena),
        .user = planner->user,
        .table = table->name,
        .statement = "Stream Load",
        .zone = planner->environment.zone,
        .started_at = planner->environment.now,
    };

    /* A repeat of a label is no failure, and a user without rights leaves no trace. */
    if (failure->code != ERROR_LABEL_USED && table->database && table->name &&
        rights_hold(planner->rights, PRIVILEGE_LOAD, table->database, table->name))
        rowless_record(&run, failure, &settings);
    return false;
}

static bool prepare(struct push *push, struct session *session, struct lade_error *err)
{
    const struct push_request *request = push->request;

    if (!read_phases(push, err) || (!request->table.name && !read_insert(push, err)) ||
        !body_open(home_path(session->home, &push->call.arena, "spool"),
                   session->settings->most_body_bytes, &push->body, err) ||
        !body_check_size(&push->body, request->announced_bytes, err))
        return false;
    push->call.planner.body = &push->body;
    push->call.planner.label = push->outcome.label;
    push->settings = (struct load_settings){ .catalog = session->catalog,
                                             .threads = session->settings->threads,
                                             .only_prepares = push->outcome.is_two_phase,
                                             .cancel = &session->cancel,
                                             .on_progress = ignore_progress,
                                             .on_end = note_end,
                                             .context = push };
    if (push->insert || stream_load_needs_body(&request->headers))
        return check_table(&push->call.planner,
                           push->insert ? &push->insert->name : &request->table, err);
    return start_load(push, err);
}

bool push_begin(struct session *session, const struct push_request *request, struct push **out,
                struct lade_error *err)
{
    struct push *push = *out = memory_new(sizeof *push);
    const char *label = property_string(&request->headers, "label");
    bool ok = call_start(&push->call, session, NULL, "/", err);

    push->request = request;
    push->client = session->settings->address;
    push->body.descriptor = -1;
    push->outcome =
        (struct push_outcome){ label ? label : invent_label(&push->call.arena), .transaction = -1 };
    return ok && (prepare(push, session, err) || record_refusal(push, err));
}

bool push_add(struct push *push, struct text bytes, struct lade_error *err)
{
    push->outcome.bytes += bytes.length;
    if (push->load)
        load_show_arrival(push->load, push->outcome.bytes);
    return body_add(&push->body, bytes, err);
}

bool push_should_stop(const struct push *push)
{
    struct lade_error told_by_push_end;

    return push->load && !cancel_check(load_cancellation(push->load), &told_by_push_end);
}

bool push_end(struct push *push, bool is_whole, struct lade_error *err)
{
    /* Starting threads would take longer than the work. */
    if (push->body.size < 256 * KiB)
        push->settings.threads = 1;
    if (!push->load && !(is_whole && start_load(push, err)))
        return record_refusal(push, err);
    bool ok = load_end(push->load, is_whole, err);

    push->load = NULL;
    return ok || name_holder(push, err);
}

const struct push_outcome *push_outcome(const struct push *push)
{
    return &push->outcome;
}

void push_close(struct push *push)
{
    if (!push)
        return;
    body_close(&push->body);
    call_end(&push->call, true);
    free(push);
}

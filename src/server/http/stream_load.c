/* The replies of Stream Load. Clients match their keys and texts, so those are Doris's. */
#include <inttypes.h>

#include "base/clock.h"
#include "server/http/exchange.h"

#define NEXT_LINE ",\n    "

static const char *describe(const struct lade_error *err, struct arena *arena)
{
    static const char *const codes[] = {
        [ERROR_LABEL_USED] = "LABEL_ALREADY_EXISTS",
        [ERROR_DATA] = "DATA_QUALITY_ERROR",
        [ERROR_QUALITY] = "DATA_QUALITY_ERROR",
        [ERROR_LIMIT] = "EXCEEDED_LIMIT",
        [ERROR_IO] = "INTERNAL_ERROR",
        [ERROR_CANCELLED] = "CANCELLED",
        [ERROR_TIMEOUT] = "TIMEOUT",
        [ERROR_UNAVAILABLE] = "INTERNAL_ERROR",
        [ERROR_ABORTED] = "ABORTED",
        [ERROR_DENIED] = "NOT_AUTHORIZED",
    };

    return arena_printf(arena, "[%s]%s", codes[err->code] ? codes[err->code] : "ANALYSIS_ERROR",
                        error_in_a_line(err, arena));
}

static void add_number(struct exchange *exchange, const char *key, uint64_t number)
{
    buffer_printf(&exchange->reply, NEXT_LINE "\"%s\": %" PRIu64, key, number);
}

static void add_millis(struct exchange *exchange, const char *key, int64_t from, int64_t to)
{
    add_number(exchange, key, (uint64_t)((to - from) / MICROS_PER_MILLI));
}

/* The stages that lade does not have take no time. */
static void add_figures(struct exchange *exchange, const struct push_outcome *outcome,
                        bool has_failed)
{
    const struct row_counts *counts = &outcome->counts;
    int64_t now = clock_steady();

    add_number(exchange, "NumberTotalRows", counts->loaded + counts->filtered + counts->unselected);
    add_number(exchange, "NumberLoadedRows", has_failed ? 0 : counts->loaded);
    add_number(exchange, "NumberFilteredRows", counts->filtered);
    add_number(exchange, "NumberUnselectedRows", counts->unselected);
    add_number(exchange, "LoadBytes", outcome->bytes);
    add_millis(exchange, "LoadTimeMs", exchange->started, now);
    add_millis(exchange, "BeginTxnTimeMs", exchange->started, exchange->begun);
    add_number(exchange, "StreamLoadPutTimeMs", 0);
    add_millis(exchange, "ReadDataTimeMs", exchange->begun, exchange->received);
    add_millis(exchange, "WriteDataTimeMs", exchange->received, now);
    add_millis(exchange, "ReceiveDataTimeMs", exchange->begun, exchange->received);
    add_number(exchange, "CommitAndPublishTimeMs", 0);
}

static void add_warnings(struct exchange *exchange, const struct names *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        buffer_add_string(&exchange->reply, i ? ", " : NEXT_LINE "\"Warnings\": [");
        buffer_add_json(&exchange->reply, text_of(warnings->items[i]));
    }
    if (warnings->count)
        buffer_add_char(&exchange->reply, ']');
}

static void report(struct exchange *exchange, const struct lade_error *failure)
{
    const struct push_outcome *outcome = push_outcome(exchange->push);
    const char *comment = exchange_header(exchange, "comment");
    struct arena *arena = &exchange->arena;

    exchange->status = MHD_HTTP_OK;
    buffer_printf(&exchange->reply, "{\n    \"TxnId\": %" PRId64, outcome->transaction);
    reply_add_member(exchange, NEXT_LINE, "Label", outcome->label);
    reply_add_member(exchange, NEXT_LINE, "Comment", comment ? comment : "");
    if (outcome->is_grouped)
        buffer_add_string(&exchange->reply, NEXT_LINE "\"GroupCommit\": true");
    else
        reply_add_member(exchange, NEXT_LINE, "TwoPhaseCommit",
                         outcome->is_two_phase ? "true" : "false");
    reply_add_member(exchange, NEXT_LINE, "Status",
                     !failure                ? "Success"
                     : outcome->holder_state ? "Label Already Exists"
                                             : "Fail");
    if (outcome->holder_state)
        reply_add_member(exchange, NEXT_LINE, "ExistingJobStatus", outcome->holder_state);
    reply_add_member(exchange, NEXT_LINE, "Message", failure ? describe(failure, arena) : "OK");
    add_figures(exchange, outcome, failure);
    if (outcome->error_log) {
        reply_add_member(exchange, NEXT_LINE, "ErrorURL",
                         arena_printf(arena, "http%s://%s%s",
                                      exchange->server->settings->certificate ? "s" : "",
                                      exchange_host(exchange), outcome->error_log));
        reply_add_member(exchange, NEXT_LINE, "FirstErrorMsg", outcome->first_reject);
    }
    if (outcome->counts.altered)
        add_number(exchange, "NumberAlteredValues", outcome->counts.altered);
    add_warnings(exchange, &outcome->warnings);
    buffer_add_string(&exchange->reply, "\n}\n");
    exchange->has_failed = failure;
    exchange->outcome =
        arena_printf(arena, "%s: %s", outcome->label,
                     failure ? failure->cause
                             : arena_printf(arena, "%" PRIu64 " rows %s", outcome->counts.loaded,
                                            outcome->is_two_phase ? "prepared" : "loaded"));
}

static enum MHD_Result keep_header(void *context, enum MHD_ValueKind kind, const char *key,
                                   const char *value)
{
    struct exchange *exchange = context;

    (void)kind;
    if (value && *value)
        *LIST_PUSH(&exchange->arena, &exchange->push_request.headers) =
            (struct property){ arena_string(&exchange->arena, key),
                               .value = arena_string(&exchange->arena, value) };
    return MHD_YES;
}

void begin_stream_load(struct exchange *exchange)
{
    struct lade_error err;

    exchange->push_request.table = (struct ast_name){ exchange->database, .name = exchange->table };
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, keep_header, exchange);
    bool ok = push_begin(exchange->session, &exchange->push_request, &exchange->push, &err);

    exchange->received = exchange->begun = clock_steady();
    if (!ok)
        report(exchange, &err);
}

void end_stream_load(struct exchange *exchange)
{
    exchange->received = clock_steady();
    report(exchange, push_end(exchange->push, !exchange->failure.code, &exchange->failure)
                         ? NULL
                         : &exchange->failure);
}

void decide_transaction(struct exchange *exchange)
{
    const char *id = exchange_header(exchange, "txn_id"),
               *label = exchange_header(exchange, "label");
    const char *operation = exchange_header(exchange, "txn_operation");
    bool commits = operation && text_is(text_of(operation), "commit");
    struct lade_error err;
    int64_t decided = 0;
    bool ok =
        (commits || (operation && text_is(text_of(operation), "abort")) ||
         error_set(&err, ERROR_REFUSED, "txn_operation must be commit or abort")) &&
        (id || label || error_set(&err, ERROR_REFUSED, "the header txn_id or label is missing")) &&
        session_decide(exchange->session, exchange->database, label, id, commits, &decided, &err);

    exchange->status = MHD_HTTP_OK;
    exchange->has_failed = !ok;
    exchange->outcome =
        ok ? arena_printf(&exchange->arena, "transaction [%" PRId64 "] %s successfully.", decided,
                          commits ? "commit" : "abort")
           : describe(&err, &exchange->arena);
    reply_add_member(exchange, "{\n    ", "status", ok ? "Success" : "Fail");
    reply_add_member(exchange, NEXT_LINE, "msg", exchange->outcome);
    buffer_add_string(&exchange->reply, "\n}\n");
}

void show_label_state(struct exchange *exchange)
{
    const char *label = exchange_parameter(exchange, "label"), *state;
    struct lade_error err;

    if (!(label || error_set(&err, ERROR_REFUSED, "the parameter label is missing")) ||
        !session_find_label_state(exchange->session, exchange->database, label, &state, &err)) {
        reply_error(exchange, &err);
        return;
    }
    reply_start_data(exchange);
    buffer_printf(&exchange->reply, "\"%s\"", state);
    reply_end_data(exchange);
}

void show_error_log(struct exchange *exchange)
{
    const char *file = exchange_parameter(exchange, "file");
    struct lade_error err;

    exchange->status = MHD_HTTP_OK;
    if (session_print_error_log(exchange->session, file ? file : "", &exchange->reply, &err))
        exchange->type = TEXT_TYPE;
    else
        reply_error(exchange, &err);
}

/* The console's routes that run, pause, resume and cancel. */
#include "session/actions.h"

#include <assert.h>
#include <inttypes.h>

#include "server/http/exchange.h"

struct count_sink {
    struct sink base;
    struct exchange *exchange;
};

static bool note_count(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct exchange *exchange = ((struct count_sink *)sink)->exchange;

    (void)err;
    assert(batch->rows == 1 && type_is_string(batch->columns[0].type));
    exchange->count =
        strtoll(arena_text(&exchange->arena, batch->columns[0].texts[0]).bytes, NULL, 10);
    return true;
}

static void close_count(struct sink *sink)
{
    (void)sink;
}

static struct sink *open_count(struct client *client, const struct result *result)
{
    static const struct sink_methods methods = { .write = note_count, .close = close_count };
    struct exchange *exchange = (struct exchange *)client;
    struct count_sink *sink = ARENA_NEW(&exchange->arena, struct count_sink);

    assert(result->is_count);
    *sink = (struct count_sink){ { &methods }, exchange };
    return &sink->base;
}

static void note_warning(struct client *client, const char *warning)
{
    struct exchange *exchange = (struct exchange *)client;
    const char *copy = arena_string(&exchange->arena, warning);

    *LIST_PUSH(&exchange->arena, &exchange->warnings) = copy;
}

static void note_error(struct client *client, const struct lade_error *err)
{
    note_warning(client, err->cause);
}

static void note_load(struct client *client, const struct load_summary *summary)
{
    struct exchange *exchange = (struct exchange *)client;

    exchange->outcome = arena_string(&exchange->arena, summary->plan->label);
    for (size_t i = 0; i < summary->warnings.count; i++)
        note_warning(client, summary->warnings.items[i]);
}

void action_start(struct exchange *exchange)
{
    static const struct client_methods methods = { .open_rows = open_count,
                                                   .show_progress = ignore_progress,
                                                   .show_load = note_load,
                                                   .show_warning = note_warning,
                                                   .show_error = note_error };

    exchange->client.methods = &methods;
    buffer_add_char(&exchange->reply, '{');
}

void action_end(struct exchange *exchange, bool ok, const struct lade_error *err)
{
    struct buffer *out = &exchange->reply;

    if (!ok) {
        reply_error(exchange, err);
        return;
    }
    exchange->status = MHD_HTTP_OK;
    buffer_add_string(out, "\"warnings\": [");
    for (size_t i = 0; i < exchange->warnings.count; i++) {
        buffer_add_string(out, i ? ", " : "");
        buffer_add_json(out, text_of(exchange->warnings.items[i]));
    }
    buffer_add_string(out, "]}\n");
}

void start_job(struct exchange *exchange)
{
    struct lade_error err;
    const char *name;
    int64_t run, confirm;

    action_start(exchange);
    const bool ok =
        exchange_name(exchange, "name", &name, &err) &&
        exchange_number(exchange, "run", false, &run, &err) &&
        exchange_number(exchange, "confirm", false, &confirm, &err) &&
        (!run || confirm || session_check_not_passed(exchange->session, name, run, &err)) &&
        session_run_job(exchange->session, name, run, &err);

    buffer_printf(&exchange->reply, "\"queued_runs\": %" PRId64 ", ", exchange->count);
    action_end(exchange, ok, &err);
}

static void steer_job(struct exchange *exchange, bool pauses)
{
    struct lade_error err;
    const char *name;

    action_start(exchange);
    const bool ok = exchange_name(exchange, "name", &name, &err) &&
                    session_steer_job(exchange->session, name, pauses, &err);

    action_end(exchange, ok, &err);
}

void pause_job(struct exchange *exchange)
{
    steer_job(exchange, true);
}

void resume_job(struct exchange *exchange)
{
    steer_job(exchange, false);
}

static bool steer_stream(struct exchange *exchange, bool pauses, struct lade_error *err)
{
    const char *kind, *database, *name;

    if (!exchange_name(exchange, "kind", &kind, err) ||
        !exchange_name(exchange, "name", &name, err))
        return false;
    /* No two jobs have one name, but Routine Loads of different databases may. */
    if (strcmp(kind, "streaming") == 0)
        return session_steer_streaming_job(exchange->session, name, pauses, err);
    if (strcmp(kind, "kafka") != 0)
        return error_set(err, ERROR_REFUSED,
                         "the parameter \"kind\" must be \"streaming\" or \"kafka\"");
    return exchange_name(exchange, "database", &database, err) &&
           session_steer_routine(exchange->session, database, name, pauses, err);
}

void pause_stream(struct exchange *exchange)
{
    struct lade_error err;

    action_start(exchange);
    action_end(exchange, steer_stream(exchange, true, &err), &err);
}

void resume_stream(struct exchange *exchange)
{
    struct lade_error err;

    action_start(exchange);
    action_end(exchange, steer_stream(exchange, false, &err), &err);
}

static void cancel_by_id(struct exchange *exchange,
                         bool (*cancel)(struct session *session, int64_t id,
                                        struct lade_error *err))
{
    struct lade_error err;
    int64_t id;

    action_start(exchange);
    const bool ok =
        exchange_number(exchange, "id", true, &id, &err) && cancel(exchange->session, id, &err);

    action_end(exchange, ok, &err);
}

void cancel_run(struct exchange *exchange)
{
    cancel_by_id(exchange, session_cancel_run);
}

void cancel_load(struct exchange *exchange)
{
    cancel_by_id(exchange, session_cancel_load);
}

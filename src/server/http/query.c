/* One statement over HTTP. A large result waits on disk, since an error may yet replace it. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/files.h"
#include "server/http/exchange.h"
#include "types/json/json.h"

struct rows {
    struct sink base;
    struct exchange *exchange;
    const struct zone *zone;
    uint64_t count;
};

static bool put_aside(struct exchange *exchange, struct lade_error *err)
{
    if (!cancel_check(exchange->settings.cancel, err))
        return false;
    if (exchange->reply_file < 0 && !open_scratch_file(NULL, &exchange->reply_file, err))
        return false;
    bool ok = write_fully(exchange->reply_file, buffer_text(&exchange->reply)) ||
              error_errno(err, "cannot put the result aside on disk");

    exchange->reply.length = 0;
    return ok;
}

static bool write_rows(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct rows *self = (struct rows *)sink;
    struct exchange *exchange = self->exchange;
    struct buffer *out = &exchange->reply;

    for (size_t row = 0; row < batch->rows; row++) {
        buffer_add_string(out, self->count++ ? ",[" : "[");
        for (size_t i = 0; i < batch->column_count; i++) {
            struct value value = column_get(&batch->columns[i], row);

            buffer_add_string(out, i ? "," : "");
            value_print_json_in(out, self->zone, batch->columns[i].type, &value);
        }
        buffer_add_char(out, ']');
        if (out->length >= MiB && !put_aside(exchange, err))
            return false;
    }
    return true;
}

static void close_rows(struct sink *sink)
{
    buffer_add_char(&((struct rows *)sink)->exchange->reply, ']');
}

static struct sink *open_rows(struct client *client, const struct result *result)
{
    static const struct sink_methods methods = { .write = write_rows, .close = close_rows };
    struct exchange *exchange = (struct exchange *)client;
    struct rows *rows = ARENA_NEW(&exchange->arena, struct rows);

    *rows = (struct rows){ { &methods }, .exchange = exchange, .zone = result->zone };
    reply_start_data(exchange);
    buffer_add_string(&exchange->reply, "{\"type\":\"result_set\",\"meta\":[");
    for (size_t i = 0; i < result->columns->count; i++) {
        reply_add_member(exchange, i ? ",{" : "{", "name", result->columns->items[i].name);
        reply_add_member(exchange, ",", "type",
                         type_name(&exchange->arena, result->columns->items[i].type));
        buffer_add_char(&exchange->reply, '}');
    }
    buffer_add_string(&exchange->reply, "],\"data\":[");
    return &rows->base;
}

static void show_load(struct client *client, const struct load_summary *summary)
{
    struct exchange *exchange = (struct exchange *)client;

    exchange->outcome = arena_string(&exchange->arena, summary->plan->label);
}

static void show_warning(struct client *client, const char *warning)
{
    (void)client, (void)warning;
}

static void show_error(struct client *client, const struct lade_error *err)
{
    note_failure((struct exchange *)client, err);
}

static bool find_statement(struct exchange *exchange, struct text *out, struct lade_error *err)
{
    struct arena scratch = { 0 };
    const struct json_path *path;
    struct text json;
    bool ok = json_path_parse(&scratch, TEXT("$.stmt"), &path, err) &&
              json_compact(&scratch, buffer_finish(&exchange->body, &scratch), &json) &&
              json_find(&scratch, json, path, &json) && json_kind_of(json) == JSON_STRING;

    if (ok)
        *out = arena_text(&exchange->arena, json_unquote(&scratch, json));
    arena_free(&scratch);
    return ok ||
           error_set(err, ERROR_REFUSED, "the body must be JSON such as {\"stmt\": \"SELECT 1\"}");
}

static bool run_statement(void *context, const struct statement *statement, struct lade_error *err)
{
    struct exchange *exchange = context;
    struct statement use = { STATEMENT_USE, .name.name = exchange->database };

    /* Connectors name this one when they mean none. */
    return (text_is(text_of(exchange->database), "information_schema") ||
            session_run_statement(exchange->session, &use, "/", err)) &&
           session_run_statement(exchange->session, statement, "/", err);
}

static bool run(struct exchange *exchange, struct lade_error *err)
{
    struct checked_script script;
    struct text sql;

    if (!find_statement(exchange, &sql, err))
        return false;
    bool ok =
        session_parse(exchange->session, sql, &exchange->arena, &script, err) &&
        (script.count == 1 || error_set(err, ERROR_REFUSED, "\"stmt\" must hold one statement")) &&
        script_visit(&script, exchange->settings.cancel, run_statement, exchange, err);

    script_free(&script);
    return ok;
}

void run_query(struct exchange *exchange)
{
    static const struct client_methods methods = { open_rows, ignore_progress, show_load,
                                                   show_warning, .show_error = show_error };
    struct lade_error err;

    exchange->client.methods = &methods;
    if (!run(exchange, &err)) {
        reply_error(exchange, &err);
        return;
    }
    if (!exchange->status) {
        reply_start_data(exchange);
        buffer_add_string(&exchange->reply, "{\"type\":\"exec_status\",\"status\":{}");
    }
    buffer_printf(&exchange->reply, ",\"time\":%" PRId64 "}",
                  (clock_steady() - exchange->started) / MICROS_PER_MILLI);
    reply_end_data(exchange);
}

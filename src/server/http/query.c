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
    }
    if (out->length < MiB)
        return true;
    if (exchange->reply_file < 0 && !open_scratch_file(NULL, &exchange->reply_file, err))
        return false;
    bool ok = write_fully(exchange->reply_file, buffer_text(out)) ||
              error_errno(err, "cannot put the result aside on disk");

    out->length = 0;
    return ok;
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
    struct arena *arena = &exchange->arena;
    const struct json_path *path;

    if (!json_path_parse(arena, TEXT("$.stmt"), &path, err) ||
        !json_compact(arena, buffer_finish(&exchange->body, arena), out) ||
        !json_find(arena, *out, path, out) || json_kind_of(*out) != JSON_STRING)
        return error_set(err, ERROR_REFUSED,
                         "the body must be JSON such as {\"stmt\": \"SELECT 1\"}");
    *out = json_unquote(arena, *out);
    return true;
}

static bool run(struct exchange *exchange, struct lade_error *err)
{
    struct statement use = { STATEMENT_USE, .name.name = exchange->database };
    struct script script;
    struct text sql;

    if (!find_statement(exchange, &sql, err) ||
        !session_parse(exchange->session, sql, &exchange->arena, &script, err))
        return false;
    if (script.count != 1)
        return error_set(err, ERROR_REFUSED, "\"stmt\" must hold one statement");
    /* Connectors name this one when they mean none. */
    return (text_is(text_of(exchange->database), "information_schema") ||
            session_run_statement(exchange->session, &use, "/", err)) &&
           session_run_statement(exchange->session, script.items, "/", err);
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

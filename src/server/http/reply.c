/* What the routes share in reading a request and wording a reply. */
#include <unistd.h>

#include "server/http/exchange.h"

static const char *look_up(const struct exchange *exchange, enum MHD_ValueKind kind,
                           const char *name)
{
    const char *value = MHD_lookup_connection_value(exchange->connection, kind, name);

    return value && *value ? value : NULL;
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return look_up(exchange, MHD_HEADER_KIND, name);
}

const char *exchange_parameter(const struct exchange *exchange, const char *name)
{
    return look_up(exchange, MHD_GET_ARGUMENT_KIND, name);
}

bool exchange_name(const struct exchange *exchange, const char *name, const char **out,
                   struct lade_error *err)
{
    size_t length = 0;

    *out = NULL;
    MHD_lookup_connection_value_n(exchange->connection, MHD_GET_ARGUMENT_KIND, name, strlen(name),
                                  out, &length);
    if (!*out || !length)
        return error_set(err, ERROR_REFUSED, "the parameter \"%s\" is missing", name);
    /* Cut short there, it would name something else. */
    return strlen(*out) == length ||
           error_set(err, ERROR_REFUSED, "the parameter \"%s\" holds a NUL", name);
}

bool exchange_number(const struct exchange *exchange, const char *name, bool is_needed,
                     int64_t *out, struct lade_error *err)
{
    const char *digits;

    *out = 0;
    if (!is_needed && !exchange_parameter(exchange, name))
        return true;
    if (!exchange_name(exchange, name, &digits, err))
        return false;
    if (strlen(digits) <= 18 && !digits[strspn(digits, "0123456789")])
        *out = strtoll(digits, NULL, 10);
    return *out || error_set(err, ERROR_REFUSED,
                             "the parameter \"%s\" must be a number from 1 on, not \"%s\"", name,
                             text_preview(text_of(digits)).string);
}

const char *exchange_host(const struct exchange *exchange)
{
    const char *host = exchange_header(exchange, "Host");

    return host ? host : exchange->server->settings->http;
}

void reply_start_data(struct exchange *exchange)
{
    exchange->status = MHD_HTTP_OK;
    buffer_add_string(&exchange->reply, "{\"msg\":\"success\",\"code\":0,\"data\":");
}

void reply_end_data(struct exchange *exchange)
{
    buffer_add_string(&exchange->reply, ",\"count\":0}\n");
}

void reply_add_member(struct exchange *exchange, const char *lead, const char *key,
                      const char *value)
{
    buffer_printf(&exchange->reply, "%s\"%s\": ", lead, key);
    if (value)
        buffer_add_json(&exchange->reply, text_of(value));
    else
        buffer_add_string(&exchange->reply, "null");
}

unsigned status_for(const struct lade_error *err)
{
    switch (err->code) {
    case ERROR_DENIED:
        return MHD_HTTP_FORBIDDEN;
    case ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case ERROR_IO:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    default:
        return error_is_transient(err) ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_BAD_REQUEST;
    }
}

void note_failure(struct exchange *exchange, const struct lade_error *err)
{
    exchange->outcome = arena_string(&exchange->arena, err->cause);
    exchange->has_failed = true;
}

/* Those who load read other keys than those who ask. */
void reply_error(struct exchange *exchange, const struct lade_error *err)
{
    const char *message = error_in_a_line(err, &exchange->arena);

    if (exchange->reply_file >= 0)
        close(exchange->reply_file);
    exchange->reply_file = -1;
    exchange->reply.length = 0;
    exchange->status = status_for(err);
    note_failure(exchange, err);
    if (exchange->is_console) {
        reply_add_member(exchange, "{\"error\": {", "cause", err->cause);
        reply_add_member(exchange, ", ", "place", err->place[0] ? err->place : NULL);
        reply_add_member(exchange, ", ", "hint", err->hint[0] ? err->hint : NULL);
        buffer_add_string(&exchange->reply, "}}\n");
        return;
    }
    reply_add_member(exchange, "{", "msg", message);
    reply_add_member(exchange, ", \"code\": 1, ", "data", message);
    reply_add_member(exchange, ", \"count\": 0, \"Status\": \"Fail\", ", "Message", message);
    buffer_add_string(&exchange->reply, "}\n");
}

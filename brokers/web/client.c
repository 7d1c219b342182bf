#include "brokers/web/client.h"

#include <ctype.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/web/attempt.h"
#include "brokers/web/download.h"

#define DEFAULT_RETRIES 6
#define FIRST_PAUSE_MILLIS 100
#define LONGEST_PAUSE_MILLIS 10000

static const char *key_in(struct arena *arena, const struct web_client *client, const char *name)
{
    return arena_printf(arena, "%s.%s", client->family, name);
}

struct web_client web_client_with_defaults(const char *family)
{
    return (struct web_client){
        .family = family,
        .verifies_tls = true,
        .connect_millis = DEFAULT_CONNECT_MILLIS,
        .silence_millis = DEFAULT_SILENCE_MILLIS,
        .max_retries = DEFAULT_RETRIES,
        .max_connections = INT32_MAX,
    };
}

bool web_client_open(struct web_client *client, const char *family, struct broker *broker,
                     const struct properties *properties, struct lade_error *err)
{
    struct arena *arena = &broker->arena;

    *client = web_client_with_defaults(family);
    client->ca_file =
        broker_local_path(broker, property_string(properties, key_in(arena, client, "ca_file")));
    bool ok = property_bool(properties, key_in(arena, client, "verify_tls"), &client->verifies_tls,
                            err) &&
              property_integer(properties, key_in(arena, client, "max_retries"), 0, 100,
                               &client->max_retries, err) &&
              property_integer(properties, key_in(arena, client, "connection.maximum"), 1,
                               INT32_MAX, &client->max_connections, err) &&
              property_integer(properties, key_in(arena, client, "connection.timeout"), 1,
                               INT32_MAX, &client->connect_millis, err) &&
              property_integer(properties, key_in(arena, client, "connection.request.timeout"), 1,
                               INT32_MAX, &client->silence_millis, err);

    broker->foresight = (size_t)MIN(client->max_connections - 1, BROKER_PREFETCH_FILES);
    return ok;
}

bool web_call_was_repeated(const struct web_call *call)
{
    return call->attempt > 0 || call->sendings > 1;
}

void web_add_header(struct web_call *call, const char *name, const char *value)
{
    *LIST_PUSH(&call->arena, &call->request.headers) =
        (struct property){ .key = name, .value = value };
}

const char *web_header(const struct web_call *call, const char *name)
{
    return property_string(&call->response.headers, name);
}

const char *web_encode(struct arena *arena, const char *string, const char *spared)
{
    struct buffer encoded = { 0 };

    buffer_add_percent_encoded(&encoded, text_of(string), arena_printf(arena, "-._~%s", spared));
    return buffer_finish(&encoded, arena).bytes;
}

const char *web_lower_case(struct arena *arena, const char *name)
{
    char *lower = arena_copy(arena, name, strlen(name) + 1);

    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

/* Random within its upper half, so that clients throttled together do not return together. */
int64_t web_retry_pause(unsigned failures)
{
    int64_t millis = (int64_t)FIRST_PAUSE_MILLIS << MIN(failures - 1, 20);
    int64_t half = MIN(millis, LONGEST_PAUSE_MILLIS) * MICROS_PER_MILLI / 2;

    return half + clock_steady() % 1000 * half / 1000;
}

static int64_t pause_micros(const struct web_call *call, unsigned failures)
{
    const char *asked = web_header(call, "Retry-After");
    int64_t seconds = asked ? strtoll(asked, NULL, 10) : 0;

    return web_retry_pause(failures) + MIN(MAX(seconds, 0), 60) * MICROS_PER_SECOND;
}

bool web_call_run(struct web_call *call, struct lade_error *err)
{
    unsigned failures = 0;

    for (call->attempt = 0;; call->attempt++) {
        uint64_t reached = call->download ? call->download->offset : 0;

        if (web_attempt(call, err))
            return true;
        if (!call->may_retry)
            return false;
        /* An attempt that brought new bytes is not held against the server. */
        if (call->download && call->download->offset > reached)
            failures = 0;
        if (++failures > call->client->max_retries + call->spare_attempts)
            break;
        if (failures > call->spare_attempts &&
            !cancel_sleep(call->cancel, pause_micros(call, failures - call->spare_attempts), err))
            return false;
    }
    return error_out_of_retries(err, failures);
}

bool error_out_of_retries(struct lade_error *err, unsigned failures)
{
    size_t length = strlen(err->cause);

    err->code = ERROR_UNAVAILABLE;
    if (failures > 1)
        snprintf(err->cause + length, sizeof err->cause - length, " (tried %u times)", failures);
    return false;
}

/* The routes that the console reads. Each is named after its view. */
#include "server/http/routes.h"
#include "session/console/reading.h"

struct gathering {
    struct arena *arena;
    struct properties *parameters;
};

static enum MHD_Result gather(void *context, enum MHD_ValueKind kind, const char *key,
                              const char *value)
{
    const struct gathering *gathering = context;

    (void)kind;
    if (value && *value)
        *LIST_PUSH(gathering->arena, gathering->parameters) =
            (struct property){ key, .value = value };
    return MHD_YES;
}

void show_view(struct exchange *exchange)
{
    struct view_request request = { .name = strrchr(exchange->route->path, '/') + 1 };
    struct gathering gathering = { &exchange->arena, &request.parameters };
    struct lade_error err;
    bool is_choice;

    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, gather, &gathering);
    if (session_read_view(exchange->session, &request, &exchange->reply, &is_choice, &err))
        exchange->status = is_choice ? MHD_HTTP_MULTIPLE_CHOICES : MHD_HTTP_OK;
    else
        reply_error(exchange, &err);
}

/* The console's routes for rejected rows. Both files wait on disk, so memory stays flat. */
#include "session/console/rejects.h"

#include "server/http/exchange.h"

static bool read_choice(const struct exchange *exchange, struct part_choice *out,
                        struct lade_error *err)
{
    out->source = exchange_parameter(exchange, "source");
    return exchange_number(exchange, "id", true, &out->load, err) &&
           exchange_number(exchange, "confirm", false, &out->confirm, err) &&
           exchange_number(exchange, "clause", false, &out->clause, err);
}

void show_rejects(struct exchange *exchange)
{
    struct lade_error err;
    int64_t id;

    if (exchange_number(exchange, "id", true, &id, &err) &&
        console_print_rejects(exchange->session, id, &exchange->reply, &err))
        exchange->status = MHD_HTTP_OK;
    else
        reply_error(exchange, &err);
}

void download_rejects(struct exchange *exchange)
{
    struct part_choice choice;
    struct lade_error err;
    const char *name;

    if (!read_choice(exchange, &choice, &err) ||
        !console_export_rejects(exchange->session, &choice, &exchange->arena, &exchange->reply_file,
                                &name, &err)) {
        reply_error(exchange, &err);
        return;
    }
    exchange->status = MHD_HTTP_OK;
    exchange->type = "application/octet-stream";
    exchange->disposition = arena_printf(&exchange->arena, "attachment; filename=\"%s\"", name);
}

void begin_replay(struct exchange *exchange)
{
    struct part_choice choice;
    struct lade_error err;

    if (!read_choice(exchange, &choice, &err) ||
        !console_begin_replay(exchange->session, &choice, exchange->push_request.announced_bytes,
                              &exchange->upload, &err))
        reply_error(exchange, &err);
}

void end_replay(struct exchange *exchange)
{
    struct part_choice choice;
    struct lade_error err;

    action_start(exchange);
    const bool ok =
        read_choice(exchange, &choice, &err) &&
        console_replay(exchange->session, &choice, &exchange->upload, &exchange->reply, &err);

    buffer_add_string(&exchange->reply, ", ");
    action_end(exchange, ok, &err);
}

/* The commands of a client that has logged in. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/limits.h"
#include "server/mysql/conversation.h"

enum {
    COMMAND_QUIT = 0x01,
    COMMAND_USE = 0x02,
    COMMAND_QUERY = 0x03,
    COMMAND_LIST_FIELDS = 0x04,
    COMMAND_STATISTICS = 0x09,
    COMMAND_PING = 0x0E,
    COMMAND_PREPARE = 0x16,
    COMMAND_EXECUTE = 0x17,
    COMMAND_LONG_PARAMETER = 0x18,
    COMMAND_CLOSE_PREPARED = 0x19,
    COMMAND_RESET_PREPARED = 0x1A,
    COMMAND_SET_OPTION = 0x1B,
    COMMAND_RESET = 0x1F,
};

static void note_request(struct conversation *self, const char *request, int64_t started,
                         const struct lade_error *failure)
{
    self->server->mysql_counts.requests++;
    self->server->mysql_counts.failures += failure != NULL;
    server_log(self->server, "mysql", self->address.string, self->settings.user, request, started,
               failure ? failure->cause : self->answer.info);
}

static bool run_statement(struct conversation *self, const struct statement *statement,
                          bool more_follow)
{
    int64_t started = clock_steady();
    struct lade_error err;

    self->answer = (struct answer){ .is_binary = self->answer.is_binary };
    if (statement->kind != STATEMENT_SHOW_WARNINGS) {
        arena_free(&self->warnings_arena);
        self->warnings = (struct names){ 0 };
    }
    conversation_announce(self, text_preview(statement->shown).string);
    session_refresh(self->session);
    bool ok = session_run_statement(self->session, statement, "/", &err);

    conversation_announce(self, "");
    if (ok)
        send_answer(self, more_follow);
    else
        send_error(self, &err);
    note_request(self, text_preview(statement->shown).string, started, ok ? NULL : &err);
    return ok;
}

static bool use_database(struct conversation *self, const char *name, struct arena *arena)
{
    struct statement use = { STATEMENT_USE, .shown = text_of(arena_printf(arena, "USE %s", name)),
                             .name.name = name };

    return run_statement(self, &use, false);
}

/* Unless a client asks for several, text that its driver failed to quote cannot add a statement. */
static bool parse_query(struct conversation *self, struct text sql, struct arena *arena,
                        struct checked_script *out, struct lade_error *err)
{
    if (!session_parse(self->session, sql, arena, out, err))
        return false;
    if (out->count <= 1 || self->capabilities & CAN_MULTI_STATEMENTS)
        return true;
    error_set(err, ERROR_SYNTAX, "the client has not asked for several statements at a time");
    return error_hint(
        err, "Send them one by one, or connect with allowMultiQueries or MULTI_STATEMENTS.");
}

static void refuse(struct conversation *self, int64_t started, const struct lade_error *err)
{
    send_error(self, err);
    note_request(self, NULL, started, err);
}

struct query_run {
    struct conversation *conversation;
    size_t left;
    bool has_sent_error;
};

static bool run_next(void *context, const struct statement *statement, struct lade_error *err)
{
    struct query_run *run = context;

    (void)err;
    run->has_sent_error = !run_statement(run->conversation, statement, --run->left > 0);
    wire_flush(&run->conversation->wire);
    return !run->has_sent_error;
}

static void run_query(struct conversation *self, struct text sql, struct arena *arena)
{
    int64_t started = clock_steady();
    struct lade_error err;
    struct checked_script script;
    bool ok = parse_query(self, sql, arena, &script, &err);
    struct query_run run = { self, .left = script.count };

    ok = ok && script_visit(&script, &self->cancel, run_next, &run, &err);
    if (!ok && !run.has_sent_error)
        refuse(self, started, &err);
    else if (!script.count)
        send_answer(self, false);
    script_free(&script);
}

static void execute(struct conversation *self, struct text packet, struct arena *arena)
{
    struct lade_error err;
    struct text sql;

    self->answer.is_binary = true;
    if (prepared_fill(self, packet, arena, &sql, &err))
        run_query(self, sql, arena);
    else
        refuse(self, clock_steady(), &err);
}

/* For the completion of names. */
static void list_fields(struct conversation *self, const char *name, struct arena *arena)
{
    const struct table_def *table;
    struct lade_error err;

    if (!session_find_table(self->session, &(struct ast_name){ .name = name }, 0, arena, &table,
                            &err)) {
        send_error(self, &err);
        return;
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        put_column(&self->wire.packet,
                   &(struct field){ table->columns.items[i].name, table->columns.items[i].type });
        put_length(&self->wire.packet, 0); /* its default */
        wire_send(&self->wire);
    }
    send_end_of_list(self, false);
}

/* For a pool that hands the connection on. The database stays. */
static void reset(struct conversation *self, struct arena *arena)
{
    const char *database = arena_string(arena, session_database(self->session));
    struct session *fresh;
    struct lade_error err;

    if (!session_open(&self->settings, &fresh, &err)) {
        send_error(self, &err);
        return;
    }
    prepared_close_all(self);
    session_close(self->session);
    self->session = fresh;
    if (database)
        use_database(self, database, arena);
    else
        send_answer(self, false);
}

static void obey(struct conversation *self, int command, struct text argument, struct arena *arena)
{
    struct lade_error err;

    switch (command) {
    case COMMAND_QUIT:
        self->wire.is_broken = true;
        break;
    case COMMAND_USE:
        use_database(self, argument.bytes, arena);
        break;
    case COMMAND_QUERY:
        run_query(self, argument, arena);
        break;
    case COMMAND_LIST_FIELDS:
        list_fields(self, argument.bytes, arena);
        break;
    case COMMAND_STATISTICS: /* for the terminal client's "status" */
        buffer_printf(&self->wire.packet, "Threads: %u  Questions: %" PRIu64,
                      self->server->mysql_counts.connections, self->server->mysql_counts.requests);
        wire_send(&self->wire);
        break;
    case COMMAND_PING:
        send_answer(self, false);
        break;
    case COMMAND_SET_OPTION:
        self->capabilities = (self->capabilities & ~(unsigned)CAN_MULTI_STATEMENTS) |
                             (argument.bytes[0] ? 0 : CAN_MULTI_STATEMENTS);
        send_end_of_list(self, false);
        break;
    case COMMAND_RESET:
        reset(self, arena);
        break;
    case COMMAND_PREPARE:
        if (!prepared_add(self, argument, arena, &err))
            refuse(self, clock_steady(), &err);
        break;
    case COMMAND_EXECUTE:
        execute(self, argument, arena);
        break;
    case COMMAND_RESET_PREPARED:
        if (prepared_reset(self, argument, &err))
            send_answer(self, false);
        else
            send_error(self, &err);
        break;
    case COMMAND_LONG_PARAMETER: /* this and the next have no answer */
        prepared_take_part(self, argument);
        break;
    case COMMAND_CLOSE_PREPARED:
        prepared_close(self, argument);
        break;
    default:
        send_error_number(self, 1047, "08S01", "Unknown command");
    }
}

void conversation_serve(struct conversation *self, const char *database)
{
    struct wire *wire = &self->wire;
    struct lade_error err;

    if (database && !text_is(text_of(database), "information_schema"))
        self->must_end = !use_database(self, database, &self->arena);
    else
        send_answer(self, false);
    wire_set_timeout(wire, self->settings.idle_seconds);
    while (!self->must_end && !wire->is_broken) {
        struct arena arena = { 0 };

        self->answer = (struct answer){ 0 };
        if (!wire_read(wire, MAX_STATEMENT_BYTES + 1, &err)) {
            send_error_number(self, 1153, "08S01", err.cause);
            return;
        }
        /* A copy, since LOAD DATA LOCAL reads more packets. */
        struct text packet = buffer_finish(&wire->in, &arena);

        self->cancel.requested = false;
        obey(self, packet.bytes[0], text_slice(packet, MIN(1, packet.length), packet.length),
             &arena);
        arena_free(&arena);
    }
}

/* What a statement gives, as MySQL's clients take it. */
#include <inttypes.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "server/mysql/binary.h"
#include "server/mysql/conversation.h"

#define MOST_WARNINGS 64
/* Clients cut a longer one, some in the middle of a character. */
#define LONGEST_MESSAGE 511

enum { STATUS_IN_TRANSACTION = 0x1, STATUS_AUTOCOMMIT = 0x2, STATUS_MORE_RESULTS = 0x8 };

struct rows {
    struct sink base;
    struct conversation *conversation;
    const struct zone *zone;
    struct buffer cell;
};

static unsigned status_of(const struct conversation *self, bool more_follow)
{
    return (session_is_in_transaction(self->session) ? STATUS_IN_TRANSACTION : 0) |
           (session_autocommits(self->session) ? STATUS_AUTOCOMMIT : 0) |
           (more_follow ? STATUS_MORE_RESULTS : 0);
}

void send_end_of_list(struct conversation *self, bool more_follow)
{
    put_integer(&self->wire.packet, 0xFE, 1);
    put_integer(&self->wire.packet, self->warnings.count, 2);
    put_integer(&self->wire.packet, status_of(self, more_follow), 2);
    wire_send(&self->wire);
}

void send_columns(struct conversation *self, const struct fields *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        put_column(&self->wire.packet, &columns->items[i]);
        wire_send(&self->wire);
    }
    send_end_of_list(self, false);
}

void send_answer(struct conversation *self, bool more_follow)
{
    struct buffer *out = &self->wire.packet;

    if (self->answer.has_rows) {
        send_end_of_list(self, more_follow);
        return;
    }
    put_integer(out, 0, 1);
    put_length(out, self->answer.affected);
    put_length(out, 0); /* the last id */
    put_integer(out, status_of(self, more_follow), 2);
    put_integer(out, self->warnings.count, 2);
    if (self->answer.info)
        put_text(out, text_of(self->answer.info));
    wire_send(&self->wire);
}

void send_error_number(struct conversation *self, unsigned number, const char *state,
                       const char *message)
{
    size_t length = strnlen(message, LONGEST_MESSAGE);

    while (length && utf8_is_continuation(message[length]))
        length--;
    put_integer(&self->wire.packet, 0xFF, 1);
    put_integer(&self->wire.packet, number, 2);
    buffer_printf(&self->wire.packet, "#%s%.*s", state, (int)length, message);
    wire_send(&self->wire);
}

/* Libraries tell by the number whether a table or a database exists. The last row takes the rest.
 */
static const struct error_number {
    enum lade_code code;
    const char *start; /* of the cause */
    unsigned number;
    const char *state;
} error_numbers[] = {
    { ERROR_SYNTAX, "", 1064, "42000" },
    { ERROR_UNSUPPORTED, "", 1235, "42000" },
    { ERROR_CANCELLED, "", 1317, "70100" },
    { ERROR_DENIED, "", 1227, "42000" },
    { ERROR_NOT_FOUND, "there is no table ", 1146, "42S02" },
    { ERROR_NOT_FOUND, "there is no database ", 1049, "42000" },
    { ERROR_EXISTS, "table ", 1050, "42S01" },
    { ERROR_EXISTS, "database ", 1007, "HY000" },
    { 0, "", 1105, "HY000" },
};

void send_error(struct conversation *self, const struct lade_error *err)
{
    const struct error_number *kind = error_numbers;
    struct arena arena = { 0 };
    const char *message = error_in_a_line(err, &arena);

    if (err->code == ERROR_QUALITY && self->answer.info)
        message = arena_printf(&arena, "[DATA_QUALITY_ERROR]%s. %s", self->answer.info, message);
    while (kind->code && !(kind->code == err->code &&
                           text_starts_with(text_of(err->cause), text_of(kind->start))))
        kind++;
    send_error_number(self, kind->number, kind->state, message);
    arena_free(&arena);
}

static void put_text_row(struct buffer *out, const struct zone *zone, const struct batch *batch,
                         size_t row, struct buffer *scratch)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        struct value value = column_get(&batch->columns[i], row);

        if (value.valid)
            put_as_text(out, zone, batch->columns[i].type, &value, scratch);
        else
            put_integer(out, 0xFB, 1);
    }
}

static bool write_rows(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct rows *self = (struct rows *)sink;
    struct wire *wire = &self->conversation->wire;

    for (size_t row = 0; row < batch->rows; row++) {
        (self->conversation->answer.is_binary ? put_binary_row : put_text_row)(
            &wire->packet, self->zone, batch, row, &self->cell);
        wire_send(wire);
        if (!wire_check(wire, err) || !cancel_check(&self->conversation->cancel, err))
            return false;
    }
    return true;
}

static bool take_count(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct conversation *conversation = ((struct rows *)sink)->conversation;

    (void)err;
    conversation->answer.affected = strtoull(
        arena_text(&conversation->warnings_arena, batch->columns->texts[0]).bytes, NULL, 10);
    return true;
}

static void close_rows(struct sink *sink)
{
    buffer_free(&((struct rows *)sink)->cell);
    free(sink);
}

static struct sink *open_rows(struct client *client, const struct result *result)
{
    static const struct sink_methods of_rows = { .write = write_rows, .close = close_rows };
    static const struct sink_methods of_count = { .write = take_count, .close = close_rows };
    struct conversation *self = (struct conversation *)client;
    struct rows *rows = memory_new(sizeof *rows);

    *rows = (struct rows){ { result->is_count ? &of_count : &of_rows },
                           .conversation = self,
                           .zone = result->zone };
    if (result->is_count)
        return &rows->base;
    self->answer.has_rows = true;
    put_length(&self->wire.packet, result->columns->count);
    wire_send(&self->wire);
    send_columns(self, result->columns);
    return &rows->base;
}

static void show_warning(struct client *client, const char *warning)
{
    struct conversation *self = (struct conversation *)client;

    if (self->warnings.count < MOST_WARNINGS)
        *LIST_PUSH(&self->warnings_arena, &self->warnings) =
            arena_string(&self->warnings_arena, warning);
}

static void show_error(struct client *client, const struct lade_error *err)
{
    show_warning(client, error_in_a_line(err, &((struct conversation *)client)->warnings_arena));
}

static void warn_of_rows(struct conversation *self, const struct account *account)
{
    struct arena *arena = &self->warnings_arena;

    if (account->counts.filtered)
        show_warning(&self->client, arena_printf(arena, "%" PRIu64 " filtered; the first: %s",
                                                 account->counts.filtered,
                                                 error_in_a_line(&account->first_reject, arena)));
    for (size_t i = 0; i < account->columns.count; i++) {
        const struct alteration *altered = &account->columns.items[i].altered;

        show_warning(&self->client,
                     arena_printf(arena, "%" PRIu64 " %s %s; the first: %s", altered->count,
                                  altered->is_filter ? "could not be judged by" : "altered in",
                                  altered->subject, altered->reason));
    }
}

static void show_load(struct client *client, const struct load_summary *summary)
{
    struct conversation *self = (struct conversation *)client;
    const struct row_counts *counts = &summary->account->counts;
    struct arena *arena = &self->warnings_arena;
    const char *label = summary->plan->label;

    for (size_t i = 0; i < summary->warnings.count; i++)
        show_warning(client, summary->warnings.items[i]);
    if (summary->is_rowless)
        return;
    warn_of_rows(self, summary->account);
    self->answer.affected += counts->loaded;
    if (summary->failure)
        self->answer.info = arena_printf(arena, "too many filtered rows with load id %s", label);
    else if (summary->is_queued)
        self->answer.info = arena_printf(arena, "{'label':'%s', 'status':'PENDING'}", label);
    else if (summary->plan->input->counts_files)
        self->answer.info = arena_printf(
            arena, "Records: %" PRIu64 "  Deleted: 0  Skipped: %" PRIu64 "  Warnings: %zu",
            counts->loaded + counts->filtered, counts->filtered, self->warnings.count);
    else
        self->answer.info =
            arena_printf(arena, "{'label':'%s', 'status':'VISIBLE', 'txnId':'%" PRId64 "'}", label,
                         summary->entry ? summary->entry->id : 0);
}

/* An empty packet ends the file. */
static bool fetch_file(struct client *client, const char *path, struct body *body,
                       struct lade_error *err)
{
    struct conversation *self = (struct conversation *)client;
    struct wire *wire = &self->wire;

    if (!(self->capabilities & CAN_LOCAL_FILES)) {
        error_set(err, ERROR_REFUSED, "the client does not allow LOAD DATA LOCAL");
        return error_hint(err, "Connect with --local-infile, or allowLoadLocalInfile=true.");
    }
    put_integer(&wire->packet, 0xFB, 1);
    buffer_add_string(&wire->packet, path);
    wire_send(wire);
    while (wire_read(wire, DEFAULT_MAX_RECORD_BYTES, err) &&
           body_add(body, buffer_text(&wire->in), err) && cancel_check(&self->cancel, err))
        if (!wire->in.length)
            return true;
    self->must_end = true;
    return false;
}

static struct names recall_warnings(struct client *client)
{
    return ((struct conversation *)client)->warnings;
}

const struct client_methods conversation_methods = {
    open_rows,  ignore_progress, show_load,         show_warning,      show_error,
    fetch_file, recall_warnings, kill_conversation, list_conversations
};

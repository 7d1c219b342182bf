/* A prepared statement is kept as text. Each run writes its parameters into it as literals. */
#include "base/limits.h"
#include "grammar/lexer.h"
#include "grammar/print.h"
#include "server/mysql/binary.h"
#include "server/mysql/conversation.h"

/* Of one connection. */
#define MOST_PREPARED 1024
#define MOST_PREPARED_BYTES (4 * MAX_STATEMENT_BYTES)

struct parameter {
    size_t offset; /* of its "?" */
    unsigned type; /* a client gives it once, and again only when it changes */
    bool came_ahead;
    struct buffer sent_ahead;
};

struct prepared {
    struct arena arena;
    struct prepared *next;
    uint32_t id;
    struct text sql;
    struct {
        struct parameter *items;
        size_t count;
    } parameters;
    size_t bytes_ahead; /* of all its parameters */
    bool has_types, is_overfull;
};

static void forget_sent_ahead(struct prepared *self)
{
    for (size_t i = 0; i < self->parameters.count; i++) {
        buffer_free(&self->parameters.items[i].sent_ahead);
        self->parameters.items[i] = (struct parameter){ self->parameters.items[i].offset,
                                                        .type = self->parameters.items[i].type };
    }
    self->bytes_ahead = 0;
    self->is_overfull = false;
}

static void prepared_free(struct prepared *self)
{
    forget_sent_ahead(self);
    arena_free(&self->arena);
    free(self);
}

static struct prepared **find(struct conversation *conversation, struct unread *unread)
{
    struct prepared **link = &conversation->prepared.first;

    for (uint64_t id = take_integer(unread, 4); *link && (*link)->id != id;)
        link = &(*link)->next;
    return link;
}

static bool error_unknown(struct lade_error *err)
{
    return error_set(err, ERROR_NOT_FOUND, "there is no prepared statement with this id");
}

static void find_parameters(struct prepared *self)
{
    struct lexer lexer = lexer_start(NULL, self->sql);
    struct arena scratch = { 0 };

    /* One past the limit is enough for a refusal. */
    for (struct token token; self->parameters.count <= UINT16_MAX &&
                             (token = lexer_next(&lexer)).text.length && token.kind != TK_UNCLOSED;)
        if (text_equal(token.text, TEXT("?")))
            LIST_PUSH(&scratch, &self->parameters)->offset =
                (size_t)(token.text.bytes - self->sql.bytes);
    /* Without the sizes that the list outgrew. */
    self->parameters.items = arena_copy(&self->arena, self->parameters.items,
                                        self->parameters.count * sizeof *self->parameters.items);
    arena_free(&scratch);
}

/* The text that comes before the parameter, or after the last. */
static struct text text_before(const struct prepared *self, size_t i)
{
    return text_slice(self->sql, i ? self->parameters.items[i - 1].offset + 1 : 0,
                      i < self->parameters.count ? self->parameters.items[i].offset
                                                 : self->sql.length);
}

/* Drivers that find a statement refused here go on to prepare it themselves. */
static bool parse_with_zeros(struct conversation *conversation, const struct prepared *self,
                             struct arena *arena, struct checked_script *out,
                             struct lade_error *err)
{
    struct buffer sql = { 0 };

    for (size_t i = 0; i <= self->parameters.count; i++) {
        buffer_add_string(&sql, i ? " 0 " : "");
        buffer_add(&sql, text_before(self, i));
    }
    return session_parse(conversation->session, buffer_finish(&sql, arena), arena, out, err) &&
           (out->count == 1 || error_set(err, ERROR_SYNTAX, "prepare one statement at a time"));
}

/* A parameter takes many times the two bytes of its text. */
static size_t size_of(const struct prepared *self)
{
    return self->sql.length + self->parameters.count * sizeof *self->parameters.items;
}

static bool check_room(const struct conversation *conversation, const struct prepared *self,
                       struct lade_error *err)
{
    size_t count = 0, bytes = size_of(self);

    if (self->parameters.count > UINT16_MAX)
        return error_set(err, ERROR_LIMIT, "a statement has at most %d parameters", UINT16_MAX);
    for (const struct prepared *other = conversation->prepared.first; other; other = other->next) {
        count++;
        bytes += size_of(other);
    }
    if (count < MOST_PREPARED && bytes <= MOST_PREPARED_BYTES)
        return true;
    error_set(err, ERROR_LIMIT, "a connection keeps at most %d prepared statements, of %zu MiB",
              MOST_PREPARED, MOST_PREPARED_BYTES / MiB);
    return error_hint(err, "Close those that are no longer needed.");
}

/* The columns are told again with each result, since they can depend on the parameters. */
static void describe(struct conversation *conversation, const struct prepared *self,
                     struct fields columns)
{
    struct wire *wire = &conversation->wire;

    put_integer(&wire->packet, 0, 1);
    put_integer(&wire->packet, self->id, 4);
    put_integer(&wire->packet, columns.count, 2);
    put_integer(&wire->packet, self->parameters.count, 2);
    put_integer(&wire->packet, 0, 3); /* a filler, and no warnings */
    wire_send(wire);
    for (size_t i = 0; i < self->parameters.count; i++) {
        put_column(&wire->packet, &(struct field){ "?", type_of(TYPE_STRING) });
        wire_send(wire);
    }
    if (self->parameters.count)
        send_end_of_list(conversation, false);
    if (columns.count)
        send_columns(conversation, &columns);
}

struct preparation {
    struct conversation *conversation;
    const struct prepared *prepared;
    struct arena *arena;
};

static bool describe_statement(void *context, const struct statement *statement,
                               struct lade_error *err)
{
    const struct preparation *self = context;

    (void)err;
    describe(self->conversation, self->prepared,
             session_describe_results(self->conversation->session, statement, self->arena));
    return true;
}

bool prepared_add(struct conversation *conversation, struct text sql, struct arena *arena,
                  struct lade_error *err)
{
    struct prepared *self = memory_new(sizeof *self);
    struct preparation preparation = { conversation, self, arena };
    struct checked_script script = { 0 };

    self->id = conversation->prepared.last_id + 1;
    self->sql = arena_text(&self->arena, sql);
    find_parameters(self);
    bool ok = check_room(conversation, self, err) &&
              parse_with_zeros(conversation, self, arena, &script, err) &&
              script_visit(&script, &conversation->cancel, describe_statement, &preparation, err);

    script_free(&script);
    if (!ok) {
        prepared_free(self);
        return false;
    }
    conversation->prepared.last_id = self->id;
    self->next = conversation->prepared.first;
    conversation->prepared.first = self;
    return true;
}

static size_t count_bytes_ahead(const struct prepared *self)
{
    size_t bytes = 0;

    for (; self; self = self->next)
        bytes += self->bytes_ahead;
    return bytes;
}

void prepared_take_part(struct conversation *conversation, struct text packet)
{
    struct unread unread = { .rest = packet };
    struct prepared *self = *find(conversation, &unread);
    uint64_t index = take_integer(&unread, 2);

    if (!self || index >= self->parameters.count)
        return;
    self->is_overfull |=
        count_bytes_ahead(conversation->prepared.first) + unread.rest.length > MAX_STATEMENT_BYTES;
    self->parameters.items[index].came_ahead = true;
    if (self->is_overfull)
        return;
    buffer_add(&self->parameters.items[index].sent_ahead, unread.rest);
    self->bytes_ahead += unread.rest.length;
}

static bool write_sql(struct prepared *self, struct unread *unread, struct buffer *sql,
                      struct lade_error *err)
{
    size_t count = self->parameters.count;
    struct text nulls = take_bytes(unread, (count + 7) / 8);
    bool gives_types = count && take_integer(unread, 1);

    for (size_t i = 0; gives_types && i < count; i++)
        self->parameters.items[i].type = (unsigned)take_integer(unread, 2);
    self->has_types |= (gives_types && !unread->is_short) || !count;
    for (size_t i = 0; i < count && self->has_types && !unread->is_short; i++) {
        const struct parameter *parameter = &self->parameters.items[i];

        /* Without the blanks, a minus before a negative number would start a comment. */
        buffer_add(sql, text_before(self, i));
        buffer_add_char(sql, ' ');
        if (parameter->came_ahead)
            print_text_parameter(sql, parameter->type, buffer_text(&parameter->sent_ahead));
        else if ((uint8_t)nulls.bytes[i / 8] >> i % 8 & 1)
            buffer_add_string(sql, "NULL");
        else if (!take_parameter(unread, parameter->type, sql, err))
            return false;
        buffer_add_char(sql, ' ');
    }
    buffer_add(sql, text_before(self, count));
    if (self->is_overfull)
        return error_set(err, ERROR_LIMIT, "the parameters are longer than the limit of %zu MiB",
                         MAX_STATEMENT_BYTES / MiB);
    return (self->has_types && !unread->is_short) ||
           error_set(err, ERROR_DATA, "the packet lacks a parameter or its type");
}

bool prepared_fill(struct conversation *conversation, struct text packet, struct arena *arena,
                   struct text *out, struct lade_error *err)
{
    struct unread unread = { .rest = packet };
    struct prepared *self = *find(conversation, &unread);
    struct buffer sql = { 0 };

    if (!self)
        return error_unknown(err);
    /* Whether it wishes for a cursor, which a server need not open, and a count that is 1. */
    take_bytes(&unread, 5);
    bool ok = write_sql(self, &unread, &sql, err);

    *out = buffer_finish(&sql, arena);
    forget_sent_ahead(self);
    return ok;
}

bool prepared_reset(struct conversation *conversation, struct text packet, struct lade_error *err)
{
    struct prepared *self = *find(conversation, &(struct unread){ .rest = packet });

    if (self)
        forget_sent_ahead(self);
    return self || error_unknown(err);
}

static void unlink_and_free(struct prepared **link)
{
    struct prepared *self = *link;

    *link = self->next;
    prepared_free(self);
}

void prepared_close(struct conversation *conversation, struct text packet)
{
    struct prepared **link = find(conversation, &(struct unread){ .rest = packet });

    if (*link)
        unlink_and_free(link);
}

void prepared_close_all(struct conversation *conversation)
{
    while (conversation->prepared.first)
        unlink_and_free(&conversation->prepared.first);
}

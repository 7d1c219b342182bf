#include "targets/postgres/copier.h"

#include "base/thread.h"
#include "targets/postgres/sifting.h"

/* Each new COPY costs the server a little, since it starts with cold buffers. */
#define MOST_HELD_BYTES (48 * MiB)
#define NOT_UNIQUE "23505"
#define NOT_IN_ENCODING "22021"

/* Each ends where the next starts. */
struct held_row {
    size_t end, raw_end, input;
    uint64_t line;
};

static struct held_row held(const struct copier *copier, uint64_t number)
{
    struct held_row row = { 0 };

    if (number)
        memcpy(&row, copier->rows.bytes + (number - 1) * sizeof row, sizeof row);
    return row;
}

void copier_note_row(struct copier *copier, size_t end, size_t input, struct origin origin)
{
    buffer_add(&copier->raws, origin.raw);
    buffer_add(&copier->rows, (struct text){ (const char *)&(struct held_row){
                                                 end, copier->raws.length, input, origin.line },
                                             sizeof(struct held_row) });
}

static bool start_copy(struct copier *copier, struct lade_error *err)
{
    struct link *link = &copier->schema->link;

    /* A server on this machine sets the pace, and wakes the sender onto its own core. */
    thread_be_patient();
    return (link_run(link, copier->sql, NONE, err) ||
            hint_grants(copier->schema, copier->request->table->name, err)) &&
           link_copy_send(link, copy_header(copier->form), err);
}

static bool end_copy(struct copier *copier, struct lade_error *err)
{
    return link_copy_send(&copier->schema->link, copy_trailer(copier->form), err) &&
           link_copy_end(&copier->schema->link, err);
}

bool copier_send(struct copier *copier, struct lade_error *err)
{
    struct schema *schema = copier->schema;

    if (schema->copying != copier) {
        if (!schema_query(schema, SIFTING_SAVEPOINT, NONE, NULL, err) || !start_copy(copier, err))
            return false;
        schema->copying = copier;
    }
    if (!link_copy_send(&schema->link,
                        text_slice(buffer_text(&copier->bytes), copier->sent, copier->bytes.length),
                        err))
        return false;
    copier->sent = copier->bytes.length;
    return copier->bytes.length + copier->raws.length + copier->rows.length < MOST_HELD_BYTES ||
           copier_flush(copier, err);
}

static bool copy_again(void *context, uint64_t first, uint64_t end, struct lade_error *err)
{
    struct copier *copier = context;
    struct text bytes =
        text_slice(buffer_text(&copier->bytes), held(copier, first).end, held(copier, end).end);

    return start_copy(copier, err) && link_copy_send(&copier->schema->link, bytes, err) &&
           end_copy(copier, err);
}

bool reject_refused(const struct write_request *request, size_t input, struct origin origin,
                    const struct link *fault, struct lade_error *err)
{
    struct arena arena = { 0 };
    size_t column = table_find_column(request->table, fault->column);
    bool is_unstorable = strcmp(fault->state, NOT_IN_ENCODING) == 0;
    struct reject reject = {
        origin, column == NOT_FOUND ? NULL : request->table->columns.items[column].name,
        .reason =
            arena_printf(&arena, "the table refused the row: %s", strchr(err->cause, ':') + 2),
        .hint = is_unstorable
                    ? "PostgreSQL's text holds no NUL. Take it out with replace(), or use bytea."
                    : NULL
    };

    if (request->reject)
        request->reject(request->context, input, &reject);
    arena_free(&arena);
    return request->reject;
}

static bool refuse_row(void *context, uint64_t number, const struct link *fault,
                       struct lade_error *err)
{
    const struct copier *copier = context;
    const struct write_request *request = copier->request;
    struct held_row row = held(copier, number + 1);
    struct origin origin = { row.line, text_slice(buffer_text(&copier->raws),
                                                  held(copier, number).raw_end, row.raw_end) };

    if (!copier->key_constraint || !request->reject ||
        !strstr(copier->key_constraint, fault->constraint) || strcmp(fault->state, NOT_UNIQUE) != 0)
        return reject_refused(request, row.input, origin, fault, err);
    request->conflicts->rejected++;
    request->reject(request->context, row.input,
                    &(struct reject){ origin, request->table->keys.items[0],
                                      .reason = CONFLICT_REASON, .hint = CONFLICT_HINT });
    return true;
}

bool copier_flush(struct copier *copier, struct lade_error *err)
{
    struct link *link = &copier->schema->link;
    const struct sifting sifting = { link, copy_again, refuse_row, copier };

    if (copier->schema->copying != copier)
        return true;
    copier->schema->copying = NULL;
    bool is_whole = end_copy(copier, err);
    bool ok = settle_savepoint(link, is_whole, err) &&
              (is_whole || sift(&sifting, copier->rows.length / sizeof(struct held_row), err));

    copier->bytes.length = copier->raws.length = copier->rows.length = copier->sent = 0;
    return ok;
}

void copier_close(struct copier *copier)
{
    if (copier->schema->copying == copier)
        copier->schema->copying = NULL;
    buffer_free(&copier->bytes);
    buffer_free(&copier->raws);
    buffer_free(&copier->rows);
}

#include "targets/postgres/copier.h"

#include "base/thread.h"
#include "targets/postgres/refusal.h"

/* Each new COPY costs the server a little, since it starts with cold buffers. */
#define MOST_HELD_BYTES (48 * MiB)

static bool start_copy(struct copier *copier, struct lade_error *err)
{
    struct link *link = &copier->schema->link;

    /* A server on this machine sets the pace, and wakes the sender onto its own core. */
    thread_set_batch_priority();
    return (link_run(link, copier->sql, NONE, err) ||
            hint_grants(copier->schema, copier->request->table->name, err)) &&
           link_copy_send(link, copy_header(copier->form), err);
}

static bool end_copy(struct copier *copier, uint64_t *stored, struct lade_error *err)
{
    return link_copy_send(&copier->schema->link, copy_trailer(copier->form), err) &&
           link_copy_end(&copier->schema->link, stored, err);
}

static bool copy_again(void *context, uint64_t first, uint64_t end, struct effect *effect,
                       struct lade_error *err)
{
    struct copier *copier = context;
    const struct text bytes = held_rows_range(&copier->held, first, end);

    *effect = (struct effect){ .expected = end - first, .may_be_routed = true };
    return start_copy(copier, err) && link_copy_send(&copier->schema->link, bytes, err) &&
           end_copy(copier, &effect->counted, err);
}

static bool refuse_row(void *context, uint64_t number, const struct row_fault *fault,
                       struct lade_error *err)
{
    const struct copier *copier = context;
    const struct staged_row row = held_rows_origin(&copier->held, number);

    return reject_refused(copier->request, &copier->key_constraints, &row, fault, err);
}

/* This COPY lasts as long as the source takes, which is no concern of the server's time limit. */
static bool start_streaming(struct copier *copier, struct lade_error *err)
{
    struct schema *schema = copier->schema;
    struct bisection *bisection = &copier->bisection.base;
    const struct effect_meter meter = copier->bisection.meter; /* as earlier COPYs have left it */

    copier->bisection = link_bisection_new(&schema->link);
    copier->bisection.meter = meter;
    bisection->apply = copy_again;
    bisection->refuse = refuse_row;
    bisection->context = copier;
    bisection->counts = copier->request->conflicts;
    if (!schema_query(schema, "SET LOCAL statement_timeout = 0", NONE, NULL, err))
        return false;
    if (!bisect_begin_try(bisection, err) || !start_copy(copier, err))
        return false;
    schema->copying = copier;
    return true;
}

bool copier_send(struct copier *copier, struct lade_error *err)
{
    struct schema *schema = copier->schema;
    const struct text bytes = buffer_text(&copier->held.bytes);

    if (schema->copying != copier && !start_streaming(copier, err))
        return false;
    if (!link_copy_send(&schema->link, text_slice(bytes, copier->sent, bytes.length), err))
        return false;
    copier->sent = bytes.length;
    return held_rows_size(&copier->held) < MOST_HELD_BYTES || copier_flush(copier, err);
}

bool copier_flush(struct copier *copier, struct lade_error *err)
{
    struct effect effect = { .expected = held_rows_count(&copier->held), .may_be_routed = true };
    bool passed;

    if (copier->schema->copying != copier)
        return true;
    copier->schema->copying = NULL;
    bool is_applied = end_copy(copier, &effect.counted, err);

    if (!bisect_end_try(&copier->bisection.base, is_applied, effect, &passed, err))
        return false;
    if (!passed && !bisect(&copier->bisection.base, 0, effect.expected, err))
        return false;
    held_rows_clear(&copier->held);
    copier->sent = 0;
    return link_run(&copier->schema->link, "SET LOCAL statement_timeout TO DEFAULT", NONE, err);
}

void copier_close(struct copier *copier)
{
    if (copier->schema->copying == copier)
        copier->schema->copying = NULL;
    held_rows_free(&copier->held);
}

#include "load/spool.h"

#include "query/packing.h"
#include "query/spill.h"

/* Each batch is one row of the spill. */
struct spool {
    struct source base;
    struct arena arena;
    struct spill *spill;
};

static void pack_origin(struct buffer *out, const struct origin *origin)
{
    pack_integer(out, origin->line);
    pack_value(out, type_of(TYPE_STRING),
               &(struct value){ .text = origin->raw, .valid = origin->raw.bytes != NULL },
               FAULT_NONE);
}

static struct origin unpack_origin(const char **packed, struct arena *arena)
{
    uint64_t line = (uint64_t)unpack_integer(packed);
    struct value raw;

    unpack_value(packed, type_of(TYPE_STRING), arena, &raw);
    return (struct origin){ line, raw.text };
}

bool spool_append(struct spool *spool, const struct batch *batch, struct lade_error *err)
{
    struct buffer packed = { 0 };

    pack_integer(&packed, batch->rows);
    pack_integer(&packed, batch->input);
    pack_integer(&packed, batch->deletes != NULL);
    for (size_t row = 0; row < batch->rows; row++) {
        pack_origin(&packed, &batch->origins[row]);
        if (batch->deletes)
            pack_integer(&packed, batch->deletes[row]);
        for (size_t i = 0; i < batch->column_count; i++) {
            struct value value = column_get(&batch->columns[i], row);

            pack_value(&packed, batch->columns[i].type, &value, FAULT_NONE);
        }
    }
    bool ok = spill_add(spool->spill, TEXT(""), buffer_text(&packed), err);

    buffer_free(&packed);
    return ok;
}

static struct batch *unpack_batch(const struct fields *columns, const char *packed)
{
    size_t rows = (size_t)unpack_integer(&packed);
    struct batch *batch = batch_new_typed(columns, rows);

    batch_set_rows(batch, rows);
    batch->input = (size_t)unpack_integer(&packed);
    batch->origins = ARENA_ARRAY(&batch->arena, struct origin, rows);
    if (unpack_integer(&packed))
        batch->deletes = ARENA_ARRAY(&batch->arena, bool, rows);
    for (size_t row = 0; row < rows; row++) {
        batch->origins[row] = unpack_origin(&packed, &batch->arena);
        if (batch->deletes)
            batch->deletes[row] = unpack_integer(&packed);
        for (size_t i = 0; i < columns->count; i++) {
            struct value value;

            unpack_value(&packed, columns->items[i].type, &batch->arena, &value);
            column_set(&batch->columns[i], row, &value);
        }
    }
    return batch;
}

static bool next_batch(struct source *source, struct batch **out, struct lade_error *err)
{
    struct spilled spilled;

    if (!spill_read(((struct spool *)source)->spill, &spilled, err))
        return false;
    *out = spilled.found ? unpack_batch(&source->columns, spilled.row.bytes) : NULL;
    return true;
}

bool spool_drain(struct spool *spool, struct sink *sink, struct lade_error *err)
{
    return spill_seek_unmarked(spool->spill, err) && source_drain(&spool->base, sink, err);
}

bool spool_open(const struct write_request *request, const struct cancel *cancel,
                struct spool **out, struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_batch };
    struct spill *spill;

    if (!spill_open(cancel, &spill, err))
        return false;
    struct spool *spool = *out = memory_new(sizeof *spool);

    spool->base.methods = &methods;
    spool->spill = spill;
    for (size_t i = 0; i < request->column_count; i++) {
        const struct column_def *column = &request->table->columns.items[request->columns[i].index];

        *LIST_PUSH(&spool->arena, &spool->base.columns) =
            (struct field){ column->name, column->type };
    }
    return true;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    spill_close(spool->spill);
    arena_free(&spool->arena);
    free(spool);
}

#include "query/shared_rows.h"

#include <assert.h>

#include "query/runner.h"
#include "types/packing.h"

struct shared_rows {
    struct source *rows; /* until their end */
    const struct cancel *cancel;
    struct spill *spill; /* from the first row on */
    struct buffer packed;
    int64_t spilled;
    size_t readers;
};

struct reader {
    struct source base;
    struct shared_rows *shared;
    int64_t given;
};

static bool spill_batch(struct shared_rows *shared, const struct batch *batch,
                        struct lade_error *err)
{
    if (!shared->spill && !spill_open(shared->cancel, &shared->spill, err))
        return false;
    for (size_t row = 0; row < batch->rows; row++) {
        shared->packed.length = 0;
        pack_row(&shared->packed, batch->columns, batch->column_count, row);
        if (!spill_add(shared->spill, TEXT(""), buffer_text(&shared->packed), err))
            return false;
        shared->spilled++;
    }
    return true;
}

static bool spill_more(struct shared_rows *shared, struct lade_error *err)
{
    struct batch *batch = NULL;

    if (!shared->rows->methods->next(shared->rows, &batch, err))
        return false;
    if (!batch) {
        source_close(shared->rows);
        shared->rows = NULL;
        return true;
    }

    const bool ok = spill_batch(shared, batch, err);

    batch_free(batch);
    return ok;
}

static bool read_spilled(struct reader *reader, struct filling *filling, struct lade_error *err)
{
    struct shared_rows *shared = reader->shared;
    struct batch *batch = filling->batch;

    if (!spill_seek_after(shared->spill, reader->given, err))
        return false;
    while (reader->given < shared->spilled && filling_has_room(filling)) {
        struct spilled next;

        if (!spill_read(shared->spill, &next, err))
            return false;
        reader->given++;
        assert(next.found && next.number == reader->given);
        unpack_row(next.row.bytes, batch->columns, batch->column_count, filling->rows++,
                   &batch->arena);
    }
    return true;
}

static bool reader_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct reader *reader = (struct reader *)source;
    struct shared_rows *shared = reader->shared;

    *out = NULL;
    if (!cancel_check(shared->cancel, err))
        return false;
    while (reader->given == shared->spilled && shared->rows)
        if (!cancel_check(shared->cancel, err) || !spill_more(shared, err))
            return false;
    if (reader->given == shared->spilled)
        return true;

    struct filling filling = filling_start(&source->columns);

    return filling_finish(&filling, read_spilled(reader, &filling, err), out);
}

static void reader_close(struct source *source)
{
    struct shared_rows *shared = ((struct reader *)source)->shared;

    free(source);
    if (--shared->readers)
        return;
    source_close(shared->rows);
    spill_close(shared->spill);
    buffer_free(&shared->packed);
    free(shared);
}

static struct source *add_reader(struct shared_rows *shared, struct fields columns)
{
    static const struct source_methods methods = { .next = reader_next, .close = reader_close };
    struct reader *reader = memory_new(sizeof *reader);

    reader->base = (struct source){ &methods, columns };
    reader->shared = shared;
    shared->readers++;
    return &reader->base;
}

struct source *shared_rows_open(struct source *rows, struct fields columns,
                                const struct cancel *cancel)
{
    struct shared_rows *shared = memory_new(sizeof *shared);

    shared->rows = rows;
    shared->cancel = cancel;
    return add_reader(shared, columns);
}

struct source *shared_rows_reopen(struct source *reader)
{
    return add_reader(((struct reader *)reader)->shared, reader->columns);
}

#include "targets/sqlite/sink.h"

#include <assert.h>

#include "targets/sqlite/orphans.h"
#include "targets/sqlite/writer.h"

static struct row row_at(const struct batch *batch, size_t at)
{
    const struct encoded *encoded = batch->encoded;

    return (struct row){ batch, encoded->rows ? encoded->rows[at] : at,
                         &encoded->cells[at * batch->column_count] };
}

/* How many rows from `at` on need nothing but an INSERT, if their keys are new. */
static size_t count_plain_rows(const struct writer *writer, const struct batch *batch, size_t at)
{
    const struct encoded *encoded = batch->encoded;
    size_t left = encoded->count - at;

    if (writer->row_by_row || writer->has_tombstones)
        return 0;
    if (child_indexes_are_pending(&writer->child_indexes))
        left = MIN(left, ROWS_WITHOUT_INDEX);

    const bool *delete = batch->deletes ? memchr(&batch->deletes[at], 1, left) : NULL;

    return delete ? (size_t)(delete - &batch->deletes[at]) : left;
}

static bool apply_cells(struct writer *writer, const struct batch *batch, struct lade_error *err)
{
    const struct encoded *encoded = batch->encoded;
    bool replaying = false;

    /* Another sink on the table may have left some. */
    if (writer->tombstones.any &&
        !tombstones_exist(&writer->tombstones, &writer->has_tombstones, err))
        return false;
    writer->conflicts->merged += batch->rows - encoded->count;
    for (size_t at = 0; at < encoded->count; at++) {
        size_t plain = writer->expects_new && !replaying ? count_plain_rows(writer, batch, at) : 0;
        size_t inserted = 0;

        if (plain && !writer_insert_many(writer, row_at(batch, at).cells, plain, &inserted, err))
            return false;
        replaying |= writer->guarded && inserted < plain;
        at += inserted;
        if (!child_indexes_consider(&writer->child_indexes, writer->connection, inserted + 1, err))
            return false;
        if (at == encoded->count)
            break;

        struct row row = row_at(batch, at);

        if (!writer_apply_row(writer, &row, err))
            return false;
    }
    return true;
}

/* For a batch whose image SQLite could not be trusted to read. */
static bool apply_without_image(struct writer *writer, const struct batch *batch,
                                struct lade_error *err)
{
    struct arena arena = { 0 };
    struct encoded encoded = { 0 };
    struct batch as_cells = *batch;

    writer_encode_cells(writer, batch, &arena, &encoded);
    as_cells.encoded = &encoded;

    bool ok = apply_cells(writer, &as_cells, err);

    arena_free(&arena);
    return ok;
}

static bool apply_batch(struct writer *writer, const struct batch *batch, struct lade_error *err)
{
    const struct encoded *encoded = batch->encoded;
    bool copied;

    if (!encoded->image.count)
        return apply_cells(writer, batch, err);
    assert(encoded->image.rows == batch->rows);
    if (!transfer_rows(writer->transfer, &encoded->image, &copied, err))
        return false;
    if (copied)
        return true;
    return apply_without_image(writer, batch, err);
}

static bool write_batch(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct writer *writer = (struct writer *)sink;

    if (writer->sorter)
        return ordering_set_aside(writer, batch, err);
    if (!apply_batch(writer, batch, err))
        return false;
    ordering_consider(writer, batch->rows);
    return true;
}

static bool finish(struct sink *sink, struct lade_error *err)
{
    struct writer *writer = (struct writer *)sink;
    bool ok = true;

    for (bool has_more = writer->sorter; ok && has_more;) {
        struct batch *batch;

        ok = ordering_take_back(writer, &batch, err) && apply_batch(writer, batch, err) &&
             cancel_check(writer->connection->cancel, err);
        has_more = batch->rows;
        batch_free(batch);
    }
    if (!ok || !sums_finish(writer, err))
        return false;
    if (!orphans_unwatch(writer->connection, &writer->watchers, err))
        return false;
    return child_indexes_drop(&writer->child_indexes, writer->connection, err);
}

static void close_writer(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    sqlite3_stmt *statements[] = {
        writer->insert,    writer->lookup,  writer->update,   writer->delete,
        writer->savepoint, writer->release, writer->rollback,
    };

    for (size_t i = 0; i < COUNT(statements); i++)
        sqlite3_finalize(statements[i]);
    sorter_free(writer->sorter);
    sorter_free(writer->held_addends);
    tombstones_close(&writer->tombstones);
    row_table_close(&writer->source, writer->connection);
    arena_free(&writer->arena);
    free(writer);
}

static bool size_cache(struct writer *writer, struct lade_error *err)
{
    const struct table_def *table = writer->request->table;

    if (table->model == MODEL_DUPLICATE && !table->foreign)
        return true;
    return sql_run(
        writer->connection,
        arena_printf(&writer->arena, "PRAGMA cache_size = -%zu", KEYED_CACHE_BYTES / KiB), NULL,
        err);
}

/* Rejecting is the cheapest way to write such rows, and loses none in silence if a key is not. */
static const struct write_request *reject_if_keys_are_new(const struct write_request *request,
                                                          struct arena *arena)
{
    struct write_request *copy = arena_copy(arena, request, sizeof *request);

    if (request->keys_are_new)
        copy->on_conflict = CONFLICT_REJECT;
    return copy;
}

bool sqlite_write(struct txn *txn, const struct write_request *request, struct sink **out,
                  struct lade_error *err)
{
    static const struct sink_methods methods = {
        .encode = writer_encode,
        .write = write_batch,
        .finish = finish,
        .close = close_writer,
    };
    struct writer *writer = memory_new(sizeof *writer);

    writer->base.methods = &methods;
    writer->request = reject_if_keys_are_new(request, &writer->arena);
    writer->connection = connection_of(txn);
    writer->conflicts = request->conflicts ? request->conflicts : &writer->uncounted;
    writer->expects_new = true;
    bool ok = size_cache(writer, err) && writer_prepare(writer, err);

    if (ok && writer->guarded)
        ok = child_indexes_find(&writer->child_indexes, writer->connection, request->table->name,
                                &writer->arena, err);
    if (ok && writer->guarded)
        ok = orphans_watch(writer->connection, request->table->name, &writer->arena,
                           &writer->watchers, err);
    if (!ok) {
        close_writer(&writer->base);
        return false;
    }
    *out = &writer->base;
    return true;
}

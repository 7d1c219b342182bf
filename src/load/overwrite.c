/*
 * Which partitions receive rows is known only after the last row, and emptying them reads the whole
 * table. So the new rows wait in a spool, and the table is read once.
 */
#include "load/overwrite.h"

#include "ddl/referrers.h"
#include "pipeline/spool.h"

struct overwrite {
    struct sink base;
    struct sink *inner;
    struct txn *txn;
    const struct write_request *write;
    struct census census;
    struct spool *spool;
    const struct cancel *cancel;
};

static size_t place_among_written(const struct write_request *write, size_t index)
{
    size_t place = 0;

    while (write->columns[place].index != index)
        place++;
    return place;
}

static bool hold_back(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    struct overwrite *self = (struct overwrite *)sink;
    const struct scan_request *key = &self->census.map->scan;
    struct column columns[MAX_PARTITION_COLUMNS];

    for (size_t i = 0; i < key->column_count; i++)
        columns[i] = batch->columns[place_among_written(self->write, key->columns[i])];
    return census_add(&self->census, columns, batch->rows, err) &&
           spool_sink(self->spool)->methods->write(spool_sink(self->spool), batch, err);
}

static bool pick_replaced(void *context, struct batch *batch, bool *doomed, struct lade_error *err)
{
    (void)err;
    census_test(context, batch->columns, batch->rows, doomed);
    return true;
}

static bool replace_partitions(struct sink *sink, struct lade_error *err)
{
    struct overwrite *self = (struct overwrite *)sink;
    struct delete_request request = { self->census.map->scan, pick_replaced, &self->census };
    uint64_t deleted = 0;

    if (!check_unreferenced(self->txn, &request, REMOVE_FOR_OVERWRITE, NULL, self->cancel, err))
        return false;
    if (!self->txn->methods->delete_rows(self->txn, &request, &deleted, err))
        return false;
    if (!sink_finish(spool_sink(self->spool), err))
        return false;
    return spool_drain(self->spool, self->inner, self->cancel, err);
}

static void close_overwrite(struct sink *sink)
{
    struct overwrite *self = (struct overwrite *)sink;

    sink_close(self->inner);
    spool_close(self->spool);
    census_free(&self->census);
    free(self);
}

bool overwrite_wrap(struct txn *txn, const struct clause_plan *clause, const struct cancel *cancel,
                    struct sink **sink, struct lade_error *err)
{
    static const struct sink_methods methods = { .write = hold_back,
                                                 .finish = replace_partitions,
                                                 .close = close_overwrite };

    if (!clause->overwritten_where_loaded)
        return true;
    struct overwrite *self = memory_new(sizeof *self);

    *self = (struct overwrite){ { &methods },
                                *sink,
                                txn,
                                &clause->write,
                                .cancel = cancel,
                                .census = census_start(clause->overwritten_where_loaded) };
    *sink = &self->base;
    return spool_create(&clause->write, NULL, NULL, &self->spool, err);
}

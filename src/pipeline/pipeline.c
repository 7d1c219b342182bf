#include "pipeline/pipeline.h"

#include "base/budget.h"
#include "feed/workers.h"
#include "query/subqueries.h"

static void *prepare_batch(const void *context, const struct input *input, struct batch *batch)
{
    const struct pipeline *pipeline = context;
    struct tally *tally = transform_batch(pipeline->clause, pipeline->options, input, batch);

    if (!budget_holds())
        return NULL;
    if (batch->rows && pipeline->options->previews)
        tally->ranges = preview_measure(batch);
    if (pipeline->clause->assertions.count)
        tally->loaded_rows = loaded_rows_pack(pipeline->clause, batch);
    if (batch->rows)
        sink_encode(pipeline->sink, batch);
    return tally;
}

static bool deliver(const struct pipeline *pipeline, const struct delivery *delivery,
                    struct lade_error *err)
{
    size_t input =
        account_enter(pipeline->account, delivery->input, pipeline->clause->table.def->name);
    struct batch *batch = delivery->batch;
    const struct tally *tally = delivery->result;

    if (!batch)
        return true;
    batch->input = input;
    feed_note_remarks(pipeline->feed, delivery->input, batch);
    account_add_batch(pipeline->account, batch, tally);
    account_add_preview(pipeline->account, pipeline->clause, batch, tally);
    bool ok = ambiguous_keys_add(&pipeline->account->ambiguous_keys, &tally->ambiguities,
                                 delivery->input, err);

    if (ok && pipeline->clause->assertions.count)
        ok = account_add_loaded_rows(pipeline->account, batch, tally, err);
    if (ok && batch->rows && !pipeline->sink->methods->write(pipeline->sink, batch, err))
        ok = error_add_origin(err, delivery->input, 0);
    batch_free(batch);
    return ok;
}

bool pipeline_run(const struct pipeline *pipeline, struct lade_error *err)
{
    struct workers *workers = NULL;
    struct delivery delivery = { 0 };

    if (pipeline->clause->assertions.count)
        account_start_loaded_rows(pipeline->account, pipeline->clause);
    bool ok =
        workers_start(pipeline->feed, pipeline->threads, prepare_batch, pipeline, &workers, err);

    while (ok && !delivery.is_end)
        ok = workers_next(workers, &delivery, err) &&
             (!delivery.input || deliver(pipeline, &delivery, err)) &&
             pipeline->pulse(pipeline->context, err);
    ok = ok && ambiguous_keys_check(&pipeline->account->ambiguous_keys, &pipeline->feed->stop, err);
    workers_stop(workers);
    if (!subqueries_check(pipeline->clause->subqueries, err))
        return false;
    return ok && sink_finish(pipeline->sink, err);
}

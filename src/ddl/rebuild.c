#include "ddl/rebuild.h"

#include "pipeline/pipeline.h"
#include "pipeline/spool.h"

struct rebuild {
    const struct cancel *cancel;
    struct account account;
    struct lade_error refusal; /* of the first row that was not carried over */
};

static void note_reject(void *context, const struct input_account *input,
                        const struct reject *reject)
{
    struct rebuild *rebuild = context;

    if (rebuild->refusal.code)
        return;
    error_of_reject(&rebuild->refusal, input->input, reject);
    if (rebuild->account.conflicts.rejected)
        error_set(&rebuild->refusal, ERROR_DATA,
                  "two rows would have the same key, in which \"%s\" is %s", reject->column,
                  text_preview(reject->value).string);
    error_hint(&rebuild->refusal, "The table is as it was. Correct or delete such rows first.");
}

static bool pulse(void *context, struct lade_error *err)
{
    const struct rebuild *rebuild = context;

    if (!rebuild->refusal.code)
        return cancel_check(rebuild->cancel, err);
    *err = rebuild->refusal;
    return false;
}

static bool alter_and_open(struct txn *txn, const struct schema_change *change,
                           const struct write_request *request, struct sink **out,
                           struct lade_error *err)
{
    return txn->methods->alter_table(txn, change, err) &&
           txn->methods->write(txn, request, out, err);
}

/* The scan sees the rows as they were committed, whatever the transaction has done since. */
static bool copy_directly(struct txn *txn, const struct schema_change *change,
                          const struct write_request *request, struct pipeline *pipeline,
                          struct lade_error *err)
{
    bool ok =
        alter_and_open(txn, change, request, &pipeline->sink, err) && pipeline_run(pipeline, err);

    sink_close(pipeline->sink);
    return ok;
}

static bool copy_through_spool(struct txn *txn, const struct schema_change *change,
                               const struct write_request *request, struct pipeline *pipeline,
                               const struct cancel *cancel, struct lade_error *err)
{
    struct spool *spool = NULL;
    struct sink *sink = NULL;
    bool ok = spool_create(request, NULL, NULL, &spool, err);

    pipeline->sink = ok ? spool_sink(spool) : NULL;
    ok = ok && pipeline_run(pipeline, err);
    ok = ok && alter_and_open(txn, change, request, &sink, err);
    ok = ok && spool_drain(spool, sink, cancel, err);
    sink_close(sink);
    spool_close(spool);
    return ok;
}

/* A scan is one piece, so more than one worker would have nothing to do. */
bool txn_rebuild_table(struct txn *txn, const struct rebuild_plan *plan,
                       const struct schema_change *change, const struct cancel *cancel,
                       struct lade_error *err)
{
    struct rebuild rebuild = { cancel,
                               .account = { .on_reject = note_reject, .context = &rebuild } };
    struct write_request request = plan->clause.write;
    struct pipeline pipeline = { &plan->clause, &plan->options, .account = &rebuild.account,
                                 .threads = 1,  .pulse = pulse, .context = &rebuild };
    struct source *rows;

    if (!txn->target->methods->scan(txn->target, &plan->scan, cancel, &rows, err))
        return false;
    pipeline.feed = feed_of_source(
        arena_printf(&rebuild.account.arena, "table \"%s\"", plan->scan.table->name), rows);
    account_watch_write(&rebuild.account, &request);
    bool ok = txn->target->abilities & ABILITY_SCAN_DURING_ALTER
                  ? copy_directly(txn, change, &request, &pipeline, err)
                  : copy_through_spool(txn, change, &request, &pipeline, cancel, err);

    ok = ok && pulse(&rebuild, err);
    account_free(&rebuild.account);
    feed_free(pipeline.feed);
    return ok;
}

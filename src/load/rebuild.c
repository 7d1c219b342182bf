#include "load/rebuild.h"

#include "load/change.h"
#include "pipeline/pipeline.h"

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

/* A scan is one piece, so more than one worker would have nothing to do. */
static bool copy_rows(struct txn *txn, const struct rebuild_plan *plan, const struct cancel *cancel,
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
    bool ok = txn->methods->write(txn, &request, &pipeline.sink, err) &&
              pipeline_run(&pipeline, err) && pulse(&rebuild, err);

    sink_close(pipeline.sink);
    account_free(&rebuild.account);
    feed_free(pipeline.feed);
    return ok;
}

bool txn_rebuild_table(struct txn *txn, const struct rebuild_plan *plan,
                       const struct table_def *after, const struct cancel *cancel,
                       struct lade_error *err)
{
    const struct table_def *rebuilt = plan->clause.table.def;

    return txn_create_table(txn, after, rebuilt, err) && copy_rows(txn, plan, cancel, err) &&
           txn->methods->replace_table(txn, plan->scan.table, rebuilt, err);
}

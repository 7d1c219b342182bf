/* Commits a batch: its rows, in a load, together with the position that follows them. */
#include <stdio.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/changes/running.h"

/* A longer wait for the target fails, and is tried again, so that it shows in the job's state. */
#define PATIENCE_MICROS (10 * MICROS_PER_SECOND)
/* A snapshot keeps DDL waiting in the source, and the application's writes queue behind that. */
#define PATIENCE_WITH_SNAPSHOT_MICROS (2 * MICROS_PER_SECOND)

/* A plan never changes, but its batch learns how the load has gone. */
struct attachment {
    struct capture_batch *batch;
};

void batch_attach(struct capture_batch *self, struct load_plan *plan)
{
    plan->input_data =
        arena_copy(self->planner.arena, &(struct attachment){ self }, sizeof(struct attachment));
    plan->label = self->planner.label;
    plan->statement = self->capture->spec->statement;
}

struct capture_batch *batch_of(const struct load_plan *plan)
{
    return ((const struct attachment *)plan->input_data)->batch;
}

bool batch_claim(const struct load_plan *plan, struct txn *txn, struct lade_error *err)
{
    return state_claim(&batch_of(plan)->capture->state, txn, err);
}

/* The next pass tries again, from the position that the target then has. */
bool batch_can_read_again(const struct load *load)
{
    (void)load;
    return false;
}

/* After a commit, every table is true at its position. */
static void prepare_state(struct capture_batch *self)
{
    const struct pass *pass = &self->capture->pass;
    struct arena *arena = self->planner.arena;

    self->next = self->capture->state;
    self->next.position = self->position;
    self->next.wants_copy = false;
    if (!self->stale)
        return;
    self->next.tables = (struct properties){ 0 };
    for (size_t i = 0; i < pass->names.count; i++) {
        const char *printed = followed_table_print(&pass->tables[i], arena);

        *LIST_PUSH(arena, &self->next.tables) =
            (struct property){ pass->tables[i].name, .value = printed };
    }
}

bool batch_record(const struct load_plan *plan, struct txn *txn, const struct label_record *label,
                  uint64_t rows, struct lade_error *err)
{
    struct capture_batch *self = batch_of(plan);
    struct capture_state *next = &self->next;

    prepare_state(self);
    /* An unlisted load's label only has to tell whether its commit has happened. */
    if (next->label && !txn->target->records->forget_labels(txn, next->label, err))
        return false;
    next->label = plan->is_unlisted ? plan->label : NULL;
    next->batches++;
    next->rows += (int64_t)rows;
    next->altered += (int64_t)label->counts.altered;
    next->committed_at = clock_now();
    if (self->set)
        next->bytes += (int64_t)self->set->bytes;
    if (self->set && self->set->last_time)
        next->source_time = self->set->last_time;
    return state_write(next, txn, err);
}

static void pass_progress(void *context, const struct load_progress *progress)
{
    const struct capture_batch *self = context;
    const struct capture_client *client = self->capture->client;
    struct lade_error seen_after_the_load;
    char activity[256] = "copying";

    if (self->stale != STALE_COPIED) {
        capture_report(self->capture, NULL, &seen_after_the_load);
        return;
    }
    if (progress->table)
        snprintf(activity, sizeof activity, "copying \"%s\"", progress->table);
    capture_report(self->capture, activity, &seen_after_the_load);
    client->loads->on_progress(client->loads->context, progress);
}

static void pass_summary(void *context, const struct load_summary *summary)
{
    const struct capture_batch *self = context;
    const struct capture_client *client = self->capture->client;
    const struct account *account = summary->account;

    if (!summary->plan->is_unlisted) {
        client->loads->on_end(client->loads->context, summary);
        return;
    }
    if (summary->failure)
        return;
    capture_warn_of_all(self->capture, &summary->warnings);
    for (const struct column_account *column = account->columns.items;
         column < account->columns.items + account->columns.count; column++)
        capture_warn(self->capture, "values of \"%s\" in \"%s\" are altered: %s",
                     column->altered.subject, column->table, column->altered.reason);
}

static int64_t patience_for(const struct capture *capture)
{
    if (!capture->state.position)
        return 0;
    return capture->pass.has_snapshot ? PATIENCE_WITH_SNAPSHOT_MICROS : PATIENCE_MICROS;
}

static bool commit(struct capture_batch *self, struct lade_error *err)
{
    struct capture *capture = self->capture;
    struct load_plan *plan = NULL;

    if (!capture->kind->plan_batch(self, &plan, err))
        return false;
    if (!plan) {
        prepare_state(self);
        capture->state = self->next;
        return state_commit(&capture->state, capture->target, self->planner.cancel, err);
    }
    /* An ALTER JOB that moves the position has no client. */
    const char *job = capture->client ? capture->client->loads->job : NULL;
    const struct load_settings settings = { .catalog = self->planner.catalog,
                                            .threads = self->planner.threads,
                                            .job = job,
                                            .cancel = self->planner.cancel,
                                            .on_progress = pass_progress,
                                            .on_end = pass_summary,
                                            .context = self };

    if (!load_run(plan, &settings, err))
        return false;
    capture->state = self->next;
    state_settle(&capture->state);
    return true;
}

bool batch_commit(struct capture_batch *self, struct lade_error *err)
{
    struct capture *capture = self->capture;
    const struct cancel impatient = { .parent = capture->pass.planner.cancel,
                                      .patience = patience_for(capture) };
    struct arena arena = { 0 };

    self->planner = capture->pass.planner;
    self->planner.cancel = &impatient;
    self->planner.arena = &arena;
    self->planner.environment.now = clock_now();
    self->planner.label = label_for_now(&arena, capture->stem, self->planner.environment.now);
    self->failed_table = NOT_FOUND;
    capture->behind_since = self->set ? self->set->first_time : 0;
    bool ok = commit(self, err);

    /* The hint would name a setting that does not apply. */
    if (!ok && impatient.patience && err->code == ERROR_UNAVAILABLE)
        err->hint[0] = '\0';
    capture->behind_since = 0;
    arena_free(&arena);
    return ok;
}

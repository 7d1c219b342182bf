#include "inputs/files/batch.h"

#include <assert.h>

#include "inputs/insert/input.h"

/* A plan's input_data. */
struct file_batch {
    struct file_set files; /* with the choice */
    bool *is_whole;        /* no other load has taken any of them */
};

/* The query has a feed of its own on the same files, in the same order. This one is not read. */
struct batch_state {
    struct intake intake;
    struct feed *listing;
};

static struct load_plan *plan_for_intake(const struct table_ref *table,
                                         const struct file_set *files,
                                         const struct environment *environment, struct arena *arena)
{
    struct load_plan *plan = ARENA_NEW(arena, struct load_plan);

    plan->environment = *environment;
    plan->options.ledger = (struct ledger_options){ true, .on_changed = CHANGED_FAIL };
    *LIST_PUSH(arena, &plan->clauses) =
        (struct clause_plan){ .input.files = files, .table = *table };
    return plan;
}

struct intake file_batch_intake(const struct table_ref *table, const struct file_set *files,
                                const struct environment *environment, struct arena *arena)
{
    return (struct intake){ plan_for_intake(table, files, environment, arena), .arena = arena };
}

static bool open_batch(struct load *load, struct lade_error *err)
{
    const struct file_batch *batch = load->plan->input_data;
    const struct file_choice *choice = batch->files.choice;
    struct batch_state *state = ARENA_NEW(&load->arena, struct batch_state);
    struct load_plan *plan = plan_for_intake(&load->plan->clauses.items->table, &batch->files,
                                             &load->plan->environment, &load->arena);

    plan->label = load->plan->label;
    state->intake =
        (struct intake){ plan,          &state->listing, load->target,
                         &load->cancel, &load->arena,    .warnings = &load->summary.warnings };
    load->input_state = state;
    /* An earlier try may have counted some. */
    memset(choice->rows, 0, choice->count * sizeof *choice->rows);
    if (!feed_of_files(&batch->files, &load->cancel, &state->listing, err))
        return false;
    assert(state->listing->files->count == choice->count);
    return insert_open(load, err);
}

/* The query would read the files that were taken too, so the rest wait for the next listing. */
static bool is_overtaken(const struct load *load)
{
    const struct file_batch *batch = load->plan->input_data;
    const struct batch_state *state = load->input_state;

    *batch->is_whole = state->listing->files->count == batch->files.choice->count;
    return !*batch->is_whole;
}

static bool claim_batch(struct load *load, struct txn *txn, struct lade_error *err)
{
    struct batch_state *state = load->input_state;

    if (intake_claim(&state->intake, txn, err))
        return true;
    if (err->code == ERROR_DATA)
        error_hint(err, "MARK FILES ... LOADED accepts the change, and FORGET FILES has all its "
                        "rows loaded again. Then resume the job.");
    return false;
}

/* A query's rows do not know their files, so an entry has the rows that were read from its file. */
static bool record_batch(struct load *load, struct txn *txn, struct label_record *label,
                         struct lade_error *err)
{
    const struct file_batch *batch = load->plan->input_data;
    struct batch_state *state = load->input_state;
    const struct file_list *list = state->listing->files;
    struct input *inputs = ARENA_ARRAY(&load->arena, struct input, list->count);
    struct account read = { 0 };

    assert(*batch->is_whole);
    for (size_t i = 0; i < list->count; i++) {
        inputs[i].file = &list->items[i];
        *LIST_PUSH(&load->arena, &read.inputs) =
            (struct input_account){ &inputs[i], .counts.loaded = batch->files.choice->rows[i] };
    }
    return intake_record(&state->intake, txn, &read, &label->files, err);
}

static void close_batch(struct load *load)
{
    feed_free(((struct batch_state *)load->input_state)->listing);
}

static const struct input_methods batch_input = {
    .history_kind = "INSERT",
    .timeout_setting = "the job's property \"session.insert_timeout\"",
    .filter_setting = "set the job's property \"session.enable_insert_strict\" to false",
    .strict_failure = "Insert has filtered data in strict mode",
    .open = open_batch,
    .is_empty = is_overtaken,
    .claim = claim_batch,
    .record = record_batch,
    .close = close_batch,
};

bool file_batch_load(const struct planner *planner, const struct statement *insert,
                     const struct file_set *files, const struct load_settings *settings,
                     bool *is_loaded, struct lade_error *err)
{
    struct file_batch batch = { *files, is_loaded };
    struct load_plan *plan;

    assert(planner->file_choice && planner->file_choice->rows);
    batch.files.choice = planner->file_choice;
    *is_loaded = false;
    if (!plan_insert(planner, insert, &plan, err))
        return false;
    plan->input = &batch_input;
    plan->input_data = &batch;
    return load_run(plan, settings, err);
}

/* A mirror's batch as a load: a clause for each table that it copies, and then one for each part.
 */
#include "inputs/changes/mirror.h"
#include "inputs/insert/input.h"
#include "inputs/sync/watermark.h"
#include "plan/mapping.h"

struct clause_origin {
    size_t table;
    const struct part *part; /* NULL if the clause copies the table, or has no rows */
};

/* One for each clause of the batch's load. */
struct clause_origins {
    struct clause_origin *items;
    size_t count;
};

struct mirror_run {
    struct watermark *watermarks; /* one for each clause */
    size_t clause;                /* that is being written */
};

static struct mirror_run *run_of(const struct load *load)
{
    return load->input_state;
}

static const struct mirror_plans *plans_of(const struct capture_batch *batch)
{
    return batch->capture->pass.plans;
}

static const struct clause_origins *origins_of(const struct load *load)
{
    return batch_of(load->plan)->plans;
}

static bool is_first_of_table(const struct clause_origins *origins, size_t index)
{
    return !index || origins->items[index - 1].table != origins->items[index].table;
}

/* The input */

/* The first of the part's rows is 1. */
static void print_key(const struct load *load, size_t index, uint64_t line, struct buffer *out)
{
    const struct capture_batch *batch = batch_of(load->plan);
    const struct clause_plan *clause = &load->plan->clauses.items[index];
    const struct fields *fields = &clause->input.fields;
    struct source *rows = change_set_read(batch->set, origins_of(load)->items[index].part,
                                          gatherer_reader(batch->capture->pass.gatherer), fields);
    struct batch *chunk = NULL;
    struct lade_error unread;

    while (rows->methods->next(rows, &chunk, &unread) && chunk && line > chunk->rows) {
        line -= chunk->rows;
        batch_free(chunk);
        chunk = NULL;
    }
    for (size_t i = 0; chunk && i < fields->count; i++) {
        const struct value value = column_get(&chunk->columns[i], line - 1);

        if (names_find(&clause->table.def->keys, fields->items[i].name) == NOT_FOUND)
            continue;
        buffer_printf(out, "%s%s = ", out->length ? " and " : "", fields->items[i].name);
        value_print(out, fields->items[i].type, &value);
    }
    batch_free(chunk);
    source_close(rows);
}

/* Nobody could find a row in the source by its number among the changes. */
static void name_refused_row(void *context, const struct input_account *input,
                             const struct reject *reject)
{
    const struct load *load = context;
    struct capture *capture = batch_of(load->plan)->capture;
    struct buffer key = { 0 };

    if (capture->refused[0] || !reject->origin.line)
        return;
    print_key(load, run_of(load)->clause, reject->origin.line, &key);
    if (key.length)
        snprintf(capture->refused, sizeof capture->refused, "%s%s%sthe row of \"%s\" with %s (%s)",
                 reject->column ? "column \"" : "", reject->column ? reject->column : "",
                 reject->column ? "\" of " : "", input->table,
                 text_preview(buffer_text(&key)).string, reject->reason);
    buffer_free(&key);
}

static bool open_batch(struct load *load, struct lade_error *err)
{
    struct mirror_run *run = load->input_state = ARENA_NEW(&load->arena, struct mirror_run);

    (void)err;
    run->watermarks = ARENA_ARRAY(&load->arena, struct watermark, load->plan->clauses.count);
    if (load->plan->is_unlisted) {
        batch_of(load->plan)->capture->refused[0] = '\0';
        load->account.on_reject = name_refused_row;
        load->account.context = load;
    }
    return true;
}

static bool open_clause(struct load *load, size_t index, struct lade_error *err)
{
    const struct capture_batch *batch = batch_of(load->plan);
    const struct pass *pass = &batch->capture->pass;
    const struct clause_plan *clause = &load->plan->clauses.items[index];
    const struct clause_origin *origin = &origins_of(load)->items[index];
    const char *name =
        arena_printf(&load->arena, "%stable \"%s\"", clause->change ? "the changes of " : "",
                     pass->names.items[origin->table]);
    struct source *rows;

    run_of(load)->clause = index;
    if (clause->change)
        rows = change_set_read(batch->set, origin->part,
                               origin->part ? gatherer_reader(pass->gatherer) : NULL,
                               &clause->input.fields);
    else if (!insert_open_query(load, clause->input.query, &rows, err))
        return false;
    load->feeds[index] = feed_of_source(name, rows);
    return true;
}

/* Changes would count twice in a table that a SYNC has taken past them. */
static bool claim_table(struct load *load, struct txn *txn, size_t index, struct lade_error *err)
{
    struct capture_batch *batch = batch_of(load->plan);
    const size_t place = origins_of(load)->items[index].table;
    const struct followed_table *table = &batch->capture->pass.tables[place];
    struct watermark *watermark = run_of(load)->watermarks + index;

    watermark->plan = load->plan;
    watermark->record = &plans_of(batch)->job.records.items[place];
    if (!watermark_claim(watermark, txn, err))
        return false;
    if (table->is_stale || strcmp(table->stamp, mirror_stamp(&watermark->state, &load->arena)) == 0)
        return true;
    return error_set(err, ERROR_REFUSED, "another load has emptied or synced \"%s\"",
                     watermark->record->table);
}

static bool claim_batch(struct load *load, struct txn *txn, struct lade_error *err)
{
    if (!batch_claim(load->plan, txn, err))
        return false;
    for (size_t i = 0; i < load->plan->clauses.count; i++)
        if (is_first_of_table(origins_of(load), i) && !claim_table(load, txn, i, err))
            return false;
    return true;
}

/* As a SYNC would, so that the one can go on from the other. */
static bool record_table(struct load *load, struct txn *txn, size_t index, uint64_t rows,
                         struct lade_error *err)
{
    struct capture *capture = batch_of(load->plan)->capture;
    struct followed_table *table = &capture->pass.tables[origins_of(load)->items[index].table];
    struct watermark *watermark = run_of(load)->watermarks + index;
    struct sync_state state;

    if (!watermark_record(watermark, txn, rows, err))
        return false;
    if (!sync_state_read(txn->target, watermark->record->table, &load->arena, &state, err))
        return false;
    table->stamp = mirror_stamp(&state, &capture->pass.arena);
    return mirror_own_table(capture, txn, table->name, watermark->record->table, err);
}

static bool record_batch(struct load *load, struct txn *txn, struct label_record *label,
                         struct lade_error *err)
{
    const struct capture_batch *batch = batch_of(load->plan);
    uint64_t rows = batch->set ? batch->set->changes : 0;

    for (size_t i = 0; batch->stale == STALE_TAKEN_AS_THEY_ARE && i < load->plan->clauses.count;
         i++)
        if (!record_table(load, txn, i, 0, err))
            return false;
    for (size_t i = 0; i < load->account.changes.count; i++) {
        const struct change_counts *counts = &load->account.changes.items[i].counts;
        const uint64_t copied = counts->inserted + counts->updated + counts->unchanged;

        if (!record_table(load, txn, i, copied, err))
            return false;
        rows += copied;
    }
    return batch_record(load->plan, txn, label, rows, err);
}

static void close_batch(struct load *load)
{
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        if (load->table == load->plan->clauses.items[i].table.def->name)
            batch_of(load->plan)->failed_table = origins_of(load)->items[i].table;
        watermark_free(run_of(load)->watermarks + i);
    }
}

static const struct input_methods mirror_input = {
    .history_kind = "INSERT",
    .timeout_setting = "the property \"timeout\"",
    .filter_setting = "leave out their table or column; or correct them in the source, or drop "
                      "the copy's constraint that refuses them, and go on",
    .open = open_batch,
    .open_late = open_clause,
    .claim = claim_batch,
    .record = record_batch,
    .can_read_again = batch_can_read_again,
    .close = close_batch,
};

/* Planning */

static struct clause_plan *add_clause(struct capture_batch *batch, struct load_plan *load,
                                      size_t table, const struct part *part)
{
    struct clause_origins *origins = batch->plans;

    *LIST_PUSH(batch->planner.arena, origins) = (struct clause_origin){ table, part };
    return LIST_PUSH(batch->planner.arena, &load->clauses);
}

/* Without a part, it has every column and no rows. */
static bool add_changes(struct capture_batch *batch, struct load_plan *load, size_t table,
                        const struct part *part, struct lade_error *err)
{
    const struct pass *pass = &batch->capture->pass;
    const struct sync *sync = &plans_of(batch)->syncs[table];
    const struct clause_plan *copy = &plans_of(batch)->load->clauses.items[table];
    const struct fields *fields = &copy->input.fields;
    const enum part_kind kind = part ? part->kind : PART_INSERTS;
    const bool is_keyed = sync_is_keyed(sync);
    const struct ast_data rules = { .mode = kind == PART_DELETES && is_keyed ? LOAD_DELETE
                                                                             : LOAD_APPEND };
    struct clause_plan *clause = add_clause(batch, load, table, part);
    struct load_plan as_mapped = *load;

    clause->table =
        sync->alter && !pass->tables[table].is_stale ? sync->alter->before : sync->destination;
    clause->change = kind == PART_DELETES ? CHANGE_DELETES : CHANGE_WRITES;
    clause->reconciling.replaces_rows = pass->rules[table].replaces_rows;
    for (size_t i = 0; i < fields->count; i++)
        if (!part || part->has[i])
            *LIST_PUSH(batch->planner.arena, &clause->input.fields) = fields->items[i];

    /* Other columns keep their values. A strict partial update would take no new keys. */
    as_mapped.options.partial_columns = is_keyed && kind != PART_DELETES;
    as_mapped.options.strictness = STRICT_OFF;
    as_mapped.warnings = (struct names){ 0 };
    if (!plan_mapping(&batch->planner, &rules, &as_mapped, clause, err))
        return false;
    clause->write.keys_are_new = is_keyed && kind == PART_INSERTS;
    clause->write.keys_differ = kind == PART_UPSERTS && !copy->reconciling.is_shared;
    if (kind == PART_PATCHES)
        clause->write.new_key_reason = "the copy lacks the row, and the log some of its values";
    return true;
}

static bool add_truncation(struct capture_batch *batch, struct load_plan *load, size_t table,
                           struct lade_error *err)
{
    struct deletion *deletion = ARENA_NEW(batch->planner.arena, struct deletion);

    if (!add_changes(batch, load, table, NULL, err))
        return false;
    struct clause_plan *clause = &load->clauses.items[load->clauses.count - 1];

    clause->overwritten = deletion;
    return plan_deletion(&batch->planner, clause->table.def, &(struct ast_partitions){ 0 }, NULL,
                         (struct location){ 0 }, deletion, err);
}

static bool add_stale_table(struct capture_batch *batch, struct load_plan *load, size_t table,
                            struct lade_error *err)
{
    const struct clause_plan *copy = &plans_of(batch)->load->clauses.items[table];

    if (batch->stale == STALE_COPIED) {
        *add_clause(batch, load, table, NULL) = *copy;
        return true;
    }
    if (!add_changes(batch, load, table, NULL, err))
        return false;
    load->clauses.items[load->clauses.count - 1].creates_table = copy->creates_table;
    load->clauses.items[load->clauses.count - 1].alter = copy->alter;
    return true;
}

static bool add_changed_table(struct capture_batch *batch, struct load_plan *load, size_t table,
                              struct lade_error *err)
{
    const struct changed_table *changed = &batch->set->tables[table];

    if (changed->is_truncated && !add_truncation(batch, load, table, err))
        return false;
    for (const struct part *part = changed->parts; part; part = part->next_of_table)
        if (!add_changes(batch, load, table, part, err))
            return false;
    return true;
}

bool mirror_plan_batch(struct capture_batch *batch, struct load_plan **out, struct lade_error *err)
{
    const struct pass *pass = &batch->capture->pass;
    struct arena *arena = batch->planner.arena;
    struct load_plan *load = arena_copy(arena, plans_of(batch)->load, sizeof *load);

    batch->plans = ARENA_NEW(arena, struct clause_origins);
    batch_attach(batch, load);
    load->input = &mirror_input;
    load->clauses.items = NULL;
    load->clauses.count = 0;
    load->environment.now = batch->planner.environment.now;
    load->reconciles = batch->stale == STALE_COPIED;
    load->is_unlisted = !load->reconciles;
    for (size_t i = 0; i < pass->names.count; i++)
        if (pass->tables[i].is_stale && !add_stale_table(batch, load, i, err))
            return false;
    for (size_t i = 0; batch->set && i < pass->names.count; i++)
        if (!add_changed_table(batch, load, i, err))
            return false;
    *out = load->clauses.count ? load : NULL;
    return true;
}

#include "inputs/sync/input.h"

#include "inputs/insert/input.h"
#include "inputs/sync/watermark.h"

struct sync_run {
    const struct sync_job *job;
    struct watermark *watermarks; /* one for each record */
    struct target *snapshot_of;   /* or NULL */
};

static bool open_clause(struct load *load, size_t index, struct lade_error *err)
{
    const struct sync_run *run = load->input_state;
    const struct sync_job *job = run->job;
    const char *name = "the query";
    struct source *rows;

    if (!insert_open_query(load, load->plan->clauses.items[index].input.query, &rows, err))
        return false;
    if (job->records.items->mark && index == load->plan->clauses.count - 1)
        rows = watermark_watch(run->watermarks, rows);
    if (job->source_database)
        name = arena_printf(&load->arena, "table \"%s\"", job->source_tables.items[index]);
    load->feeds[index] = feed_of_source(name, rows);
    return true;
}

static bool open_source(struct load *load, struct lade_error *err)
{
    const struct sync_job *job = load->plan->input_data;
    struct sync_run *run = load->input_state = ARENA_NEW(&load->arena, struct sync_run);

    run->job = job;
    run->watermarks = ARENA_ARRAY(&load->arena, struct watermark, job->records.count);
    for (size_t i = 0; i < job->records.count; i++) {
        run->watermarks[i].plan = load->plan;
        run->watermarks[i].record = &job->records.items[i];
    }
    /* The tables of a database are opened in turn, within its snapshot. */
    for (size_t i = 0; !job->source_database && i < load->plan->clauses.count; i++)
        if (!open_clause(load, i, err))
            return false;
    return true;
}

static bool take_snapshot(struct load *load, struct lade_error *err)
{
    struct sync_run *run = load->input_state;
    struct target *source;

    if (!catalog_target(load->settings->catalog, run->job->source_database, &source, err))
        return false;
    if (!source->methods->begin_snapshot)
        return true;
    load_show_progress(load, "waiting for the source");
    if (!source->methods->begin_snapshot(source, &run->job->source_tables, &load->cancel, err))
        return false;
    run->snapshot_of = source;
    return true;
}

/* The snapshot comes last, so that a SYNC that has waited for another reads a later state. */
static bool claim_tables(struct load *load, struct txn *txn, struct lade_error *err)
{
    const struct sync_run *run = load->input_state;

    for (size_t i = 0; i < run->job->records.count; i++)
        if (!watermark_claim(&run->watermarks[i], txn, err))
            return false;
    return !run->job->source_database || take_snapshot(load, err);
}

static bool record_tables(struct load *load, struct txn *txn, struct label_record *label,
                          struct lade_error *err)
{
    const struct sync_run *run = load->input_state;

    for (size_t i = 0; i < run->job->records.count; i++) {
        uint64_t rows = label->counts.loaded;

        if (load->plan->reconciles) {
            const struct change_counts *counts = &load->account.changes.items[i].counts;

            rows = counts->inserted + counts->updated + counts->unchanged;
        }
        if (!watermark_record(&run->watermarks[i], txn, rows, err))
            return false;
    }
    return true;
}

static const char *warn_of_mark(struct load *load)
{
    const struct sync_run *run = load->input_state;

    if (!run || load->summary.failure)
        return NULL;
    return watermark_warning(run->watermarks, &load->arena);
}

static void close_source(struct load *load)
{
    const struct sync_run *run = load->input_state;

    if (run->snapshot_of)
        run->snapshot_of->methods->end_snapshot(run->snapshot_of);
    for (size_t i = 0; i < run->job->records.count; i++)
        watermark_free(&run->watermarks[i]);
}

const struct input_methods sync_input = {
    .history_kind = "INSERT",
    .timeout_setting = "the property \"timeout\"",
    .filter_setting = "set the property \"max_filter_ratio\"; the copy will then lack them",
    .open = open_source,
    .open_late = open_clause,
    .claim = claim_tables,
    .record = record_tables,
    .warning = warn_of_mark,
    .close = close_source,
};

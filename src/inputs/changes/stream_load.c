/* A stream's batch as a load: its INSERT, which reads the snapshot or the changes as its table. */
#include "inputs/changes/stream.h"
#include "inputs/insert/input.h"
#include "query/query.h"

/* The rows of a snapshot, none of which is a delete. */
struct signed_rows {
    struct source base;
    struct source *rows;
};

static bool next_raw(struct source *source, struct batch **out, struct lade_error *err)
{
    return source_next_raw(((struct signed_rows *)source)->rows, out, err);
}

static bool add_signs(const struct source *source, struct batch *batch, struct lade_error *err)
{
    if (!source_convert(((const struct signed_rows *)source)->rows, batch, err))
        return false;
    struct column *columns = ARENA_ARRAY(&batch->arena, struct column, source->columns.count);

    for (size_t i = 0; i < source->columns.count; i++)
        columns[i] = i < batch->column_count
                         ? batch->columns[i]
                         : column_repeat(&batch->arena, source->columns.items[i].type,
                                         &(struct value){ .valid = true }, batch->rows);
    batch->columns = columns;
    batch->column_count = source->columns.count;
    return true;
}

static void close_rows(struct source *source)
{
    source_close(((struct signed_rows *)source)->rows);
}

static bool open_snapshot(struct load *load, const struct fields *columns, struct source **out,
                          struct lade_error *err)
{
    static const struct source_methods methods = { source_next_converted, close_rows, next_raw,
                                                   .convert = add_signs };
    struct target *source = batch_of(load->plan)->capture->source;
    const struct scan_request request = stream_scan_without_sign(stream_scan_of(load->plan));
    struct signed_rows *self = ARENA_NEW(&load->arena, struct signed_rows);

    self->base = (struct source){ &methods, *columns };
    *out = &self->base;
    return source->methods->scan(source, arena_copy(&load->arena, &request, sizeof request),
                                 &load->cancel, &self->rows, err);
}

static bool open_table(void *context, struct source **out, struct lade_error *err)
{
    struct load *load = context;
    const struct capture_batch *batch = batch_of(load->plan);
    const struct scan_request *scan = stream_scan_of(load->plan);
    struct fields columns = { 0 };

    for (size_t i = 0; i < scan->column_count; i++) {
        const struct column_def *column = &scan->table->columns.items[scan->columns[i]];

        *LIST_PUSH(&load->arena, &columns) = (struct field){ column->name, column->type };
    }
    if (!batch->set)
        return open_snapshot(load, &columns, out, err);
    *out = change_set_read(batch->set, batch->set->tables->parts,
                           gatherer_reader(batch->capture->pass.gatherer), &columns);
    return true;
}

static bool open_batch(struct load *load, struct lade_error *err)
{
    const struct scan_stand_in table = { stream_scan_of(load->plan), open_table, load };
    const struct query_settings settings = { load->settings->catalog, &load->cancel,
                                             &load->input_warnings, QUERY_IS_LOADED,
                                             .stand_in = &table };
    struct source *rows;

    if (!query_open(load->plan->clauses.items->input.query, &settings, &rows, err))
        return false;
    load->feeds[0] =
        feed_of_source(batch_of(load->plan)->set ? "the changes" : "the snapshot", rows);
    return true;
}

static bool claim_batch(struct load *load, struct txn *txn, struct lade_error *err)
{
    return batch_claim(load->plan, txn, err);
}

static bool record_batch(struct load *load, struct txn *txn, struct label_record *label,
                         struct lade_error *err)
{
    const struct row_counts *counts = &label->counts;

    return batch_record(load->plan, txn, label,
                        counts->loaded + counts->filtered + counts->unselected, err);
}

static const struct input_methods stream_input = {
    .history_kind = "INSERT",
    .timeout_setting = "the job's property \"session.insert_timeout\"",
    .filter_setting = "ALTER the job with \"session.enable_insert_strict\" = \"false\"",
    .open = open_batch,
    .claim = claim_batch,
    .record = record_batch,
    .can_read_again = batch_can_read_again,
};

bool stream_plan_batch(struct capture_batch *batch, struct load_plan **out, struct lade_error *err)
{
    if (batch->set ? !batch->set->tables->parts : batch->stale != STALE_COPIED)
        return true;
    if (!plan_insert(&batch->planner, batch->capture->pass.plans, out, err))
        return false;
    (*out)->input = &stream_input;
    batch_attach(batch, *out);
    return true;
}

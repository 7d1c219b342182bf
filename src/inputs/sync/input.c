#include "inputs/sync/input.h"

#include "inputs/insert/input.h"
#include "inputs/sync/watermark.h"

static bool open_source(struct load *load, struct lade_error *err)
{
    struct watermark *watermark = load->input_state = ARENA_NEW(&load->arena, struct watermark);

    watermark->plan = load->plan;
    watermark->record = load->plan->input_data;
    for (size_t i = 0; i < load->plan->clauses.count; i++) {
        struct source *rows;

        if (!insert_open_query(load, load->plan->clauses.items[i].input.query, &rows, err))
            return false;
        if (watermark->record->mark)
            rows = watermark_watch(watermark, rows);
        load->feeds[i] = feed_of_source("the query", rows);
    }
    return true;
}

static bool claim_mark(struct load *load, struct txn *txn, struct lade_error *err)
{
    return watermark_claim(load->input_state, txn, err);
}

static bool record_mark(struct load *load, struct txn *txn, struct label_record *label,
                        struct lade_error *err)
{
    return watermark_record(load->input_state, txn, label->counts.loaded, err);
}

static const char *warn_of_mark(struct load *load)
{
    if (!load->input_state || load->summary.failure)
        return NULL;
    return watermark_warning(load->input_state, &load->arena);
}

static void close_source(struct load *load)
{
    watermark_free(load->input_state);
}

const struct input_methods sync_input = {
    .history_kind = "INSERT",
    HINTS_OF_PROPERTIES,
    .open = open_source,
    .claim = claim_mark,
    .record = record_mark,
    .warning = warn_of_mark,
    .close = close_source,
};

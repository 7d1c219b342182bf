/* A batch of messages as the input of a load. Its offsets commit with its rows. */
#include "base/clock.h"
#include "inputs/kafka/offsets.h"
#include "inputs/kafka/routine.h"
#include "load/running.h"

static bool open_messages(struct load *load, struct lade_error *err)
{
    const struct message_batch *batch = load->plan->input_data;

    (void)err;
    load->feeds[0] =
        feed_of_messages(batch->messages, load->plan->clauses.items->input.files, &load->cancel);
    return true;
}

static bool claim_offsets(struct load *load, struct txn *txn, struct lade_error *err)
{
    return offsets_move(load->plan->input_data, txn, err);
}

static bool record_figures(struct load *load, struct txn *txn, struct label_record *label,
                           struct lade_error *err)
{
    const int64_t elapsed = clock_steady() - load->clock_at_start;

    return offsets_count(load->plan->input_data, txn, &label->counts, elapsed, err);
}

const struct input_methods kafka_input = {
    .history_kind = "ROUTINE",
    HINTS_OF_PROPERTIES,
    .open = open_messages,
    .claim = claim_offsets,
    .record = record_figures,
};

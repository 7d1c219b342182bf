#include "inputs/push/input.h"

#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/files/input.h"
#include "inputs/insert/input.h"

/* A body up to this size shares its commit. */
#define SMALL_BODY_BYTES MiB

#define OF_ANY_PUSH                                                                                \
    .history_kind = "STREAM", .timeout_setting = "the header \"timeout\"",                         \
    .filter_setting = "raise \"max_filter_ratio\"", .describe = describe

static void describe(struct load *load, struct history_entry *entry)
{
    entry->client = load->plan->input_data;
    entry->error_key = label_generate(&load->arena, "");
    entry->expires_at = entry->started_at + load->plan->options.timeout_seconds * MICROS_PER_SECOND;
}

static bool open_body(struct load *load, struct lade_error *err)
{
    return feed_of_files(load->plan->clauses.items->input.files, &load->cancel, load->feeds, err);
}

static bool is_small(const struct load *load)
{
    return load->plan->clauses.items->input.files->body->size <= SMALL_BODY_BYTES;
}

static const struct input_methods body_input = {
    OF_ANY_PUSH,
    .counts_files = true,
    .open = open_body,
    .may_group = is_small,
    .can_read_again = files_can_read_again,
};

/* An INSERT that selects from http_stream(). */
static const struct input_methods query_input = { OF_ANY_PUSH, .open = insert_open };

void push_input_attach(struct load_plan *plan, const char *client)
{
    plan->input = plan->clauses.items->input.files ? &body_input : &query_input;
    plan->input_data = client;
}

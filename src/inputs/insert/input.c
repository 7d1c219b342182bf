#include "inputs/insert/input.h"

#include <assert.h>

#include "inputs/insert/values.h"
#include "query/query.h"

bool insert_open_query(struct load *load, const struct query_plan *query, struct source **out,
                       struct lade_error *err)
{
    const struct query_settings settings = {
        load->settings->catalog, &load->cancel, &load->input_warnings,
        .use = load->plan->options.overwrite ? QUERY_OVERWRITES : QUERY_IS_LOADED
    };

    return query_open(query, &settings, out, err);
}

bool insert_open(struct load *load, struct lade_error *err)
{
    const struct input_plan *input = &load->plan->clauses.items->input;
    struct source *rows;

    assert(load->plan->clauses.count == 1);
    if (!input->query) {
        load->feeds[0] = feed_of_source("VALUES", values_open(input, &load->cancel));
        return true;
    }
    if (!insert_open_query(load, input->query, &rows, err))
        return false;
    load->feeds[0] = feed_of_source("the query", rows);
    return true;
}

const struct input_methods insert_input = {
    .history_kind = "INSERT",
    .timeout_setting = "SET insert_timeout",
    .filter_setting = "SET enable_insert_strict = false",
    .strict_failure = "Insert has filtered data in strict mode",
    .open = insert_open,
};

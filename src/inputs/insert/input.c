#include "inputs/insert/input.h"

#include <assert.h>

#include "query/query.h"

struct values_source {
    struct source base;
    const struct input_plan *input;
    size_t done;
};

static void evaluate_row(const struct values_row *values, struct batch *batch, size_t row)
{
    struct arena scratch = { 0 };

    for (size_t i = 0; i < batch->column_count; i++) {
        struct column result = expr_evaluate(values->values[i], NULL, 1, &scratch);
        struct value value = column_get(&result, 0);

        value = value_copy(result.type, &value, &batch->arena);
        column_set(&batch->columns[i], row, &value);
        column_mark(&batch->arena, &batch->columns[i], row, column_fault(&result, 0));
        /* The target may yet take the string in a form of its own. */
        if (column_fault(&result, 0) && values->strings[i].length)
            column_set_verbatim(&batch->arena, &batch->columns[i], row, values->strings[i]);
    }
    arena_free(&scratch);
}

static bool next_values(struct source *source, struct batch **out, struct lade_error *err)
{
    struct values_source *self = (struct values_source *)source;
    size_t rows =
        MIN(self->input->values.count - self->done, batch_capacity(source->columns.count));

    (void)err;
    *out = NULL;
    if (rows == 0)
        return true;
    struct batch *batch = *out = batch_new_typed(&source->columns, rows);

    batch_set_rows(batch, rows);
    batch->origins = ARENA_ARRAY(&batch->arena, struct origin, rows);
    for (size_t row = 0; row < rows; row++) {
        const struct values_row *values = &self->input->values.items[self->done++];

        evaluate_row(values, batch, row);
        batch->origins[row] = (struct origin){ self->done, values->written };
    }
    return true;
}

static void close_values(struct source *source)
{
    free(source);
}

static struct feed *feed_of_values(const struct input_plan *input)
{
    static const struct source_methods methods = { next_values, close_values };
    struct values_source *self = memory_new(sizeof *self);

    *self = (struct values_source){ .base = { &methods, input->fields }, .input = input };
    return feed_of_source("VALUES", &self->base);
}

bool insert_open_query(struct load *load, const struct query_plan *query, struct source **out,
                       struct lade_error *err)
{
    const struct query_settings settings = { load->settings->catalog, &load->cancel,
                                             &load->input_warnings,
                                             load->plan->options.overwrite ? QUERY_OVERWRITES
                                                                           : QUERY_IS_LOADED };

    return query_open(query, &settings, out, err);
}

bool insert_open(struct load *load, struct lade_error *err)
{
    const struct input_plan *input = &load->plan->clauses.items->input;
    struct source *rows;

    assert(load->plan->clauses.count == 1);
    if (!input->query) {
        load->feeds[0] = feed_of_values(input);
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

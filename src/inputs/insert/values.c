/* The rows of INSERT ... VALUES. */
#include "inputs/insert/values.h"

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

struct feed *feed_of_values(const struct input_plan *input)
{
    static const struct source_methods methods = { next_values, close_values };
    struct values_source *self = memory_new(sizeof *self);

    *self = (struct values_source){ .base = { &methods, input->fields }, .input = input };
    return feed_of_source("VALUES", &self->base);
}

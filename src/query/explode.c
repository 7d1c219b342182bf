/* LATERAL VIEW explode(): each row once for each item of its array. */
#include "query/runner.h"

struct explode {
    struct runner runner;
    struct batch *input;
    struct column arrays; /* for each row of `input` */
    size_t row, item;     /* the next to give */
};

/* A value that did not convert is NULL, so no row is left to carry its fault. */
static void warn_of_lost_rows(const struct explode *explode, const struct term *term)
{
    const struct column *arrays = &explode->arrays;
    struct buffer warning = { 0 };
    struct lade_error loss;
    size_t row = 0;

    while (row < arrays->rows && (arrays->valid[row] || !column_fault(arrays, row)))
        row++;
    if (row == arrays->rows)
        return;
    term_refuse(term, fault_describe(column_fault(arrays, row)), &loss);
    buffer_printf(&warning, "%s; each such row is left out", loss.cause);
    warnings_add(explode->runner.warnings, NULL, buffer_string(&warning));
    buffer_free(&warning);
}

static bool compute_arrays(void *context, struct batch *slice, size_t first, struct lade_error *err)
{
    struct explode *explode = context;
    const struct term *term = explode->runner.step->terms.items;

    (void)first;
    if (!term_evaluate(term, slice, &explode->arrays, err))
        return false;
    if (!runner_check_strictly(&explode->runner, term, &explode->arrays, NULL, err))
        return false;
    warn_of_lost_rows(explode, term);
    return true;
}

/* An array's fault does not say which item has it. One that did not convert is NULL, though. */
static void set_item(struct explode *explode, struct batch *batch, struct column *items, size_t row)
{
    const struct value *item = &explode->arrays.lists[explode->row].items[explode->item];
    const enum fault fault = column_fault(&explode->arrays, explode->row);

    column_set(items, row, item);
    if (fault == FAULT_ROUNDED ? item->valid
                               : fault && (!item->valid || type_is_nested(items->type)))
        column_mark(&batch->arena, items, row, fault);
}

/* The batch shares its values with the input, so a long text is not copied for each item. */
static struct batch *give_items(struct explode *explode)
{
    const struct step *step = explode->runner.step;
    struct batch *input = explode->input;
    struct batch *batch = batch_slice(input, explode->row, 1);
    struct arena *arena = &batch->arena;
    const size_t capacity = batch_capacity(step->columns.count);
    struct column items = column_new(arena, type_of_item(explode->arrays.type, 0), capacity);
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, capacity);
    size_t count = 0;

    while (explode->row < input->rows && count < capacity) {
        if (explode->item == explode->arrays.lists[explode->row].count) {
            explode->row++;
            explode->item = 0;
            continue;
        }
        set_item(explode, batch, &items, count);
        rows[count++] = (uint32_t)explode->row;
        explode->item++;
    }
    batch->columns = ARENA_ARRAY(arena, struct column, input->column_count + 1);
    for (size_t i = 0; i < input->column_count; i++)
        batch->columns[i] =
            step->explode.is_spent[i]
                ? column_repeat(arena, input->columns[i].type, &(struct value){ 0 }, count)
                : column_gather(arena, &input->columns[i], rows, count);
    batch->columns[input->column_count] = items;
    batch->column_count = step->columns.count;
    batch->origins = NULL;
    batch->deletes = array_gather(arena, input->deletes, sizeof *input->deletes, rows, count);
    batch_set_rows(batch, count);
    return batch;
}

static bool explode_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct explode *explode = (struct explode *)source;
    struct runner *runner = &explode->runner;

    *out = NULL;
    if (!cancel_check(runner->cancel, err))
        return false;
    while (!explode->input || explode->row == explode->input->rows) {
        batch_free(explode->input);
        explode->row = 0;
        if (!runner_pull(runner, runner->input, compute_arrays, &explode->input, err))
            return false;
        if (!explode->input)
            return true;
    }
    *out = give_items(explode);
    return true;
}

static void explode_close(struct source *source)
{
    batch_free(((struct explode *)source)->input);
    runner_close(source);
}

const struct runner_kind explode_runner = {
    .methods = { .next = explode_next, .close = explode_close },
    .size = sizeof(struct explode),
};

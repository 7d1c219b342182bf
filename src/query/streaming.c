/* The steps that change each batch as it passes, and keep none. */
#include "query/runner.h"

struct counter {
    struct runner runner;
    uint64_t skipped, given;
};

static bool rows_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct counter *counter = (struct counter *)source;
    const struct step *step = counter->runner.step;
    struct filling filling = filling_start(&step->columns);
    struct batch *batch = filling.batch;

    (void)err;
    for (; counter->given < step->rows.count && filling_has_room(&filling); counter->given++) {
        for (size_t i = 0; i < batch->column_count; i++)
            column_set(&batch->columns[i], filling.rows,
                       &step->rows.values[counter->given * batch->column_count + i]);
        filling.rows++;
    }
    return filling_finish(&filling, true, out);
}

static bool numbers_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct counter *counter = (struct counter *)source;
    struct filling filling = filling_start(&source->columns);

    while (counter->given < counter->runner.step->rows.count && filling_has_room(&filling))
        column_set(filling.batch->columns, filling.rows++,
                   &(struct value){ .integer = (int64_t)counter->given++, .valid = true });
    return filling_finish(&filling, cancel_check(counter->runner.cancel, err), out);
}

static bool next_raw_of_input(struct source *source, struct batch **out, struct lade_error *err)
{
    struct runner *runner = (struct runner *)source;

    *out = NULL;
    return cancel_check(runner->cancel, err) && source_next_raw(runner->input, out, err);
}

static bool convert_input(const struct source *source, struct batch *batch, struct lade_error *err)
{
    return source_convert(((const struct runner *)source)->input, batch, err);
}

static bool filter_batch(const struct runner *runner, struct batch *batch, struct lade_error *err)
{
    bool *passed;

    if (!runner_test(runner, batch, &passed, err))
        return false;
    batch_keep(batch, passed);
    return true;
}

static bool filter_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct runner *runner = (struct runner *)source;

    if (!runner_pull(runner, runner->input, NULL, out, err))
        return false;
    if (!*out || filter_batch(runner, *out, err))
        return true;
    batch_free(*out);
    *out = NULL;
    return false;
}

static bool filter_convert(const struct source *source, struct batch *batch, struct lade_error *err)
{
    return convert_input(source, batch, err) &&
           filter_batch((const struct runner *)source, batch, err);
}

static bool project(const struct source *source, struct batch *slice, struct lade_error *err)
{
    const struct terms *values = &((const struct runner *)source)->step->terms;
    struct column *columns = ARENA_ARRAY(&slice->arena, struct column, values->count);

    text_order_see(((const struct runner *)source)->text_order, slice);
    for (size_t i = 0; i < values->count; i++)
        if (!term_evaluate(&values->items[i], slice, &columns[i], err))
            return false;
    slice->columns = columns;
    slice->column_count = values->count;
    /* The next step may copy the values, also those that share their bytes here. */
    size_t size = batch_values_size(slice);

    return budget_allows(size - MIN(size, slice->arena.size));
}

static bool project_slice(void *runner, struct batch *slice, size_t first, struct lade_error *err)
{
    (void)first;
    return project(runner, slice, err);
}

static bool project_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct runner *runner = (struct runner *)source;

    return runner_pull(runner, runner->input, project_slice, out, err);
}

static void limit_batch(struct runner *runner, struct batch *batch)
{
    struct counter *counter = (struct counter *)runner;
    size_t skip = MIN(batch->rows, runner->step->limit.offset - counter->skipped);
    size_t give = MIN(batch->rows - skip, runner->step->limit.count - counter->given);
    bool *keep = ARENA_ARRAY(&batch->arena, bool, batch->rows);

    memset(keep + skip, true, give);
    batch_keep(batch, keep);
    counter->skipped += skip;
    counter->given += give;
}

static bool limit_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct runner *runner = (struct runner *)source;

    *out = NULL;
    if (((const struct counter *)source)->given == runner->step->limit.count)
        return true;
    if (!runner_pull(runner, runner->input, NULL, out, err))
        return false;
    if (*out)
        limit_batch(runner, *out);
    return true;
}

const struct runner_kind rows_runner = {
    .methods = { .next = rows_next, .close = runner_close },
    .size = sizeof(struct counter),
};

const struct runner_kind numbers_runner = {
    .methods = { .next = numbers_next, .close = runner_close },
    .size = sizeof(struct counter),
};

const struct runner_kind filter_runner = {
    .methods = { .next = filter_next, .close = runner_close },
    .in_halves = { filter_next, runner_close, next_raw_of_input, .convert = filter_convert },
    .size = sizeof(struct runner),
};

const struct runner_kind project_runner = {
    .methods = { .next = project_next, .close = runner_close },
    .in_halves = { project_next, runner_close, next_raw_of_input, convert_input, project },
    .size = sizeof(struct runner),
};

const struct runner_kind limit_runner = {
    .methods = { .next = limit_next, .close = runner_close },
    .size = sizeof(struct counter),
};

#include "query/runner.h"

#include "grammar/print.h"
#include "query/lost_values.h"

#define MAX_FILLING_BYTES MiB

bool runner_pull(struct runner *runner, struct source *from, slice_function *compute,
                 struct batch **out, struct lade_error *err)
{
    *out = NULL;
    if (!compute)
        return cancel_check(runner->cancel, err) && from->methods->next(from, out, err);
    runner->slicer.cancel = runner->cancel;
    runner->slicer.compute = compute;
    runner->slicer.context = runner;
    return slicer_pull(&runner->slicer, from, out, err);
}

bool runner_drain(struct runner *runner, struct source **from, slice_function *compute,
                  bool (*take)(struct runner *, struct batch *, struct lade_error *),
                  struct lade_error *err)
{
    if (!runner->spill && !spill_open(runner->cancel, &runner->spill, err))
        return false;
    for (struct batch *batch; runner_pull(runner, *from, compute, &batch, err);) {
        if (!batch) {
            source_close(*from);
            *from = NULL;
            return true;
        }

        bool taken = take(runner, batch, err);

        batch_free(batch);
        if (!taken)
            break;
    }
    return false;
}

void runner_close(struct source *source)
{
    struct runner *runner = (struct runner *)source;

    slicer_clear(&runner->slicer);
    source_close(runner->input);
    source_close(runner->right);
    for (size_t i = 0; runner->operands && i < runner->step->set.operands.count; i++)
        source_close(runner->operands[i]);
    free(runner->operands);
    text_order_close(runner->text_order, runner->warnings);
    spill_close(runner->spill);
    buffer_free(&runner->key);
    buffer_free(&runner->row);
    free(runner);
}

bool term_refuse(const struct term *term, const char *what, struct lade_error *err)
{
    struct buffer sql = { 0 };

    print_expression(&sql, term->tree);
    error_set(err, ERROR_DATA, "a value of %s %s", text_preview(buffer_text(&sql)).string, what);
    buffer_free(&sql);
    return error_locate(err, term->tree->at);
}

static void warn_of_fault(const struct runner *runner, const struct term *term,
                          const struct column *values, const bool *wanted)
{
    const enum fault fault = lost_values_find(values, wanted, FAULT_SYNTAX);
    struct buffer sql = { 0 }, warning = { 0 };

    if (!fault)
        return;
    print_expression(&sql, term->tree);
    buffer_printf(
        &warning,
        "in a subquery, a value of %s %s, and counted as NULL, so the answer may be wrong",
        text_preview(buffer_text(&sql)).string, fault_describe(fault));
    warnings_add(runner->warnings, NULL, buffer_string(&warning));
    buffer_free(&warning);
    buffer_free(&sql);
}

bool runner_check_strictly(const struct runner *runner, const struct term *term,
                           const struct column *values, const bool *wanted, struct lade_error *err)
{
    const enum fault fault = lost_values_find(values, wanted, runner->least_refused);

    if (!fault && runner->warns_of_faults)
        warn_of_fault(runner, term, values, wanted);
    if (!fault)
        return true;
    term_refuse(term, fault_describe(fault), err);
    return lost_values_hint(fault, err);
}

/* Looks at all rows, or only at those that are `wanted`. */
static bool check_faults(const struct term *term, const struct column *column, const bool *wanted,
                         struct lade_error *err)
{
    for (size_t row = 0; column->faults && row < column->rows; row++)
        if (fault_is_fatal(column_fault(column, row)) && (!wanted || wanted[row]))
            return term_refuse(term, fault_describe(column_fault(column, row)), err);
    return true;
}

bool term_evaluate(const struct term *term, struct batch *batch, struct column *out,
                   struct lade_error *err)
{
    *out = expr_evaluate(term->expr, batch->columns, batch->rows, &batch->arena);
    return check_faults(term, out, NULL, err);
}

struct test {
    const struct runner *runner;
    bool *passed;
};

static bool test_slice(void *context, struct batch *slice, size_t first, struct lade_error *err)
{
    const struct test *test = context;
    bool *passed = memset(test->passed + first, true, slice->rows);
    const struct terms *conditions = &test->runner->step->terms;
    bool ok = true;

    text_order_see(test->runner->text_order, slice);
    for (size_t i = 0; ok && i < conditions->count; i++) {
        const struct term *term = &conditions->items[i];
        struct arena scratch = { 0 };
        struct column truth = expr_evaluate(term->expr, slice->columns, slice->rows, &scratch);

        ok = check_faults(term, &truth, passed, err) &&
             runner_check_strictly(test->runner, term, &truth, passed, err) && budget_allows(0);
        for (size_t row = 0; row < slice->rows; row++)
            passed[row] &= truth.integers[row] != 0;
        arena_free(&scratch);
    }
    return ok;
}

bool runner_test(const struct runner *runner, struct batch *batch, bool **out,
                 struct lade_error *err)
{
    struct test test = { runner, arena_alloc(&batch->arena, batch->rows) };

    *out = test.passed;
    return compute_in_slices(batch, runner->cancel, test_slice, &test, err);
}

struct filling filling_start(const struct fields *columns)
{
    size_t capacity = batch_capacity(columns->count);
    struct batch *batch = batch_new_typed(columns, capacity);

    batch_set_rows(batch, capacity);
    return (struct filling){ .batch = batch, .size_when_empty = batch->arena.size };
}

bool filling_has_room(const struct filling *filling)
{
    return filling->rows < filling->batch->rows &&
           filling->batch->arena.size - filling->size_when_empty < MAX_FILLING_BYTES;
}

bool filling_finish(struct filling *filling, bool ok, struct batch **out)
{
    *out = ok && filling->rows ? filling->batch : NULL;
    if (*out)
        batch_set_rows(*out, filling->rows);
    else
        batch_free(filling->batch);
    return ok;
}

#include "types/slicer.h"

#include <assert.h>

#define SHRINK_FACTOR 4
/* A slice that turns out too large is wasted work, so slices grow back slowly. */
#define SUCCESSES_BEFORE_GROWTH 8

void slicer_take(struct slicer *slicer, struct batch *whole)
{
    assert(!slicer->whole);
    slicer->whole = whole;
    slicer->next_row = 0;
    slicer->next_reject = 0;
}

void slicer_clear(struct slicer *slicer)
{
    batch_free(slicer->whole);
    slicer->whole = NULL;
}

/* The rejects that come before row `end` go with the rows before it, to keep the source's order. */
static size_t rejects_before(const struct slicer *slicer, size_t end)
{
    const struct batch *whole = slicer->whole;
    size_t count = slicer->next_reject;

    if (end == whole->rows || !whole->origins)
        return whole->rejects.count;
    while (count < whole->rejects.count &&
           origin_compare(&whole->rejects.items[count].origin, &whole->origins[end]) < 0)
        count++;
    return count;
}

static struct batch *cut_slice(const struct slicer *slicer, size_t rows)
{
    struct batch *whole = slicer->whole;
    struct batch *slice = batch_slice(whole, slicer->next_row, rows);
    size_t rejects_end = rejects_before(slicer, slicer->next_row + rows);

    for (size_t i = slicer->next_reject; i < rejects_end; i++)
        *LIST_PUSH(&slice->arena, &slice->rejects) = whole->rejects.items[i];
    for (size_t i = 0; slicer->next_row == 0 && i < whole->remarks.count; i++)
        *LIST_PUSH(&slice->arena, &slice->remarks) = whole->remarks.items[i];
    return slice;
}

/* Closes the budget. *out is NULL unless it succeeds. */
static bool compute_slice(struct slicer *slicer, struct batch *slice, struct budget *budget,
                          struct batch **out, struct lade_error *err)
{
    bool computed = slicer->compute(slicer->context, slice, slicer->next_row, err);
    /* Its error replaces that of the function, which may only be a result of giving up. */
    bool held = budget_close(budget, err);

    *out = computed && held ? slice : NULL;
    if (!*out)
        batch_free(slice);
    return *out != NULL;
}

/* The allowance goes by the row's own size, so that it does not depend on the rows around it. */
static bool compute_large_row(struct slicer *slicer, size_t rows, struct batch **out,
                              struct lade_error *err)
{
    const struct batch *whole = slicer->whole;

    assert(rows <= 1);
    if (slicer->before_large_row && !slicer->before_large_row(slicer->context, err))
        return false;
    struct batch *slice = cut_slice(slicer, rows);
    struct budget budget = { slicer->cancel, .bytes = 3 * batch_values_size(slice) };

    if (!budget_open_for_row(&budget, err)) {
        batch_free(slice);
        return false;
    }
    if (compute_slice(slicer, slice, &budget, out, err))
        return true;
    if (budget.state == BUDGET_SPENT && rows && whole->origins)
        slicer->large_line = whole->origins[slicer->next_row].line;
    return false;
}

static void advance(struct slicer *slicer, size_t rows)
{
    slicer->next_reject = rejects_before(slicer, slicer->next_row + rows);
    slicer->next_row += rows;
    if (slicer->next_row == slicer->whole->rows)
        slicer_clear(slicer);
    if (rows == slicer->most_rows && ++slicer->successes >= SUCCESSES_BEFORE_GROWTH) {
        slicer->most_rows *= 2;
        slicer->successes = 0;
    }
}

bool slicer_next(struct slicer *slicer, struct batch **out, struct lade_error *err)
{
    *out = NULL;
    while (slicer->whole) {
        size_t left = slicer->whole->rows - slicer->next_row;
        size_t rows = slicer->most_rows ? MIN(left, slicer->most_rows) : left;
        /* A long record may be converted once and encoded once. */
        struct budget budget = { slicer->cancel,
                                 .bytes = BATCH_BUDGET_BYTES + 2 * batch_size(slicer->whole) };
        struct batch *slice = cut_slice(slicer, rows);

        budget_open(&budget);
        if (!compute_slice(slicer, slice, &budget, out, err)) {
            if (budget.state != BUDGET_SPENT)
                return false;
            slicer->most_rows = MAX(rows / SHRINK_FACTOR, 1);
            slicer->successes = 0;
            if (rows > 1)
                continue;
            if (!compute_large_row(slicer, rows, out, err))
                return false;
        }
        advance(slicer, rows);
        break;
    }
    return true;
}

bool slicer_pull(struct slicer *slicer, struct source *source, struct batch **out,
                 struct lade_error *err)
{
    struct batch *whole = NULL;

    *out = NULL;
    if (!cancel_check(slicer->cancel, err))
        return false;
    if (!slicer->whole && !source->methods->next(source, &whole, err))
        return false;
    if (whole)
        slicer_take(slicer, whole);
    return slicer_next(slicer, out, err);
}

bool compute_in_slices(struct batch *batch, const struct cancel *cancel, slice_function *compute,
                       void *context, struct lade_error *err)
{
    struct slicer slicer = { cancel, compute, .context = context };
    struct batch *slice;
    bool ok;

    slicer_take(&slicer, batch_hold(batch));
    while ((ok = slicer_next(&slicer, &slice, err)) && slice)
        batch_free(slice);
    slicer_clear(&slicer);
    return ok;
}

/* ORDER BY. Under a LIMIT, rows that can no longer be among the first are never spilled. */
#include "query/runner.h"
#include "types/packing.h"

struct sort {
    struct runner runner;
    bool sorted;
    uint64_t spilled, spilled_at_cutoff;
    struct buffer cutoff; /* if not empty, enough rows have a key no greater */
};

/* Each new cutoff waits for the rows to double, so that all of them cost about one more sort. */
static bool lower_cutoff(struct sort *sort, struct lade_error *err)
{
    uint64_t wanted = sort->runner.step->sort.wanted;
    struct spilled last;

    if (sort->spilled / 2 < MAX(wanted, sort->spilled_at_cutoff))
        return true;
    if (!spill_seek_rank(sort->runner.spill, (int64_t)wanted, err) ||
        !spill_read(sort->runner.spill, &last, err))
        return false;
    sort->cutoff.length = 0;
    buffer_add(&sort->cutoff, last.key);
    sort->spilled_at_cutoff = sort->spilled;
    return true;
}

static struct text make_key(struct runner *runner, const struct batch *batch, size_t row)
{
    const struct sort_keys *keys = &runner->step->sort.keys;

    runner->key.length = 0;
    for (size_t i = 0; i < keys->count; i++) {
        const struct sort_key *key = &keys->items[i];
        const struct column *column = &batch->columns[key->column];
        struct value value = column_get(column, row);

        key_add(&runner->key, column->type, &value, key->descending, key->nulls_first);
    }
    return buffer_text(&runner->key);
}

static bool check_keys(const struct runner *runner, const struct batch *batch,
                       struct lade_error *err)
{
    const struct step *step = runner->step;

    text_order_see(runner->text_order, batch);
    for (size_t i = 0; i < step->sort.keys.count; i++)
        if (!runner_check_strictly(runner, &step->terms.items[i],
                                   &batch->columns[step->sort.keys.items[i].column], NULL, err))
            return false;
    return true;
}

static bool take_batch(struct runner *runner, struct batch *batch, struct lade_error *err)
{
    struct sort *sort = (struct sort *)runner;

    if (!check_keys(runner, batch, err))
        return false;
    for (size_t row = 0; row < batch->rows; row++) {
        struct text key = make_key(runner, batch, row);

        if (sort->cutoff.length && text_compare(key, buffer_text(&sort->cutoff)) >= 0)
            continue;
        runner->row.length = 0;
        pack_row(&runner->row, batch->columns, batch->column_count, row);
        if (!spill_add(runner->spill, key, buffer_text(&runner->row), err))
            return false;
        sort->spilled++;
    }
    return lower_cutoff(sort, err);
}

static bool sort_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct sort *sort = (struct sort *)source;
    struct runner *runner = &sort->runner;

    if (!sort->sorted && (!runner_drain(runner, &runner->input, NULL, take_batch, err) ||
                          !spill_seek_sorted(runner->spill, err)))
        return false;
    sort->sorted = true;

    struct filling filling = filling_start(&source->columns);
    struct batch *batch = filling.batch;
    struct spilled next;
    bool ok = true;

    while (filling_has_room(&filling) && (ok = spill_read(runner->spill, &next, err)) && next.found)
        unpack_row(next.row.bytes, batch->columns, batch->column_count, filling.rows++,
                   &batch->arena);
    return filling_finish(&filling, ok, out);
}

static void sort_close(struct source *source)
{
    buffer_free(&((struct sort *)source)->cutoff);
    runner_close(source);
}

const struct runner_kind sort_runner = {
    .methods = { .next = sort_next, .close = sort_close },
    .size = sizeof(struct sort),
};

/*
 * The right side is spilled under its keys, and each row of the left looks its own up. Without
 * keys all rows have the same, empty one. The pairs found are then tested for the rest of ON.
 */
#include "query/runner.h"
#include "types/packing.h"

struct join {
    struct runner runner;
    enum { SPILL_RIGHT, PULL_LEFT, PAIR, PAD_LEFT, PAD_RIGHT, DONE } phase;
    struct batch *left;
    struct column *keys; /* of the batch at hand: `left`, or one of the right */
    bool *matched;       /* for each row of `left` */
    size_t row;          /* of `left` */
    bool sought;         /* whether the spill is giving the partners of that row */
};

struct pair {
    size_t left;
    int64_t right;
};

static bool compute_keys(void *context, struct batch *slice, size_t first, struct lade_error *err)
{
    struct join *join = context;
    const struct step *step = join->runner.step;

    (void)first;
    join->keys = ARENA_ARRAY(&slice->arena, struct column, step->join.keys.count);
    for (size_t i = 0; i < step->join.keys.count; i++) {
        const struct join_key *key = &step->join.keys.items[i];
        const struct term *term = join->phase == SPILL_RIGHT ? &key->right : &key->left;

        if (!term_evaluate(term, slice, &join->keys[i], err))
            return false;
        if (!runner_check_strictly(&join->runner, term, &join->keys[i], NULL, err))
            return false;
    }
    return true;
}

/* Fills runner->key, and tells whether anything can match it. */
static bool make_key(struct runner *runner, const struct column *keys, size_t row)
{
    bool can_match = true;

    runner->key.length = 0;
    for (size_t i = 0; i < runner->step->join.keys.count; i++) {
        struct value value = column_get(&keys[i], row);

        can_match &= value.valid || runner->step->join.keys.items[i].nulls_match;
        key_add(&runner->key, keys[i].type, &value, false, true);
    }
    return can_match;
}

static bool spill_right(struct runner *runner, struct batch *batch, struct lade_error *err)
{
    const struct column *keys = ((struct join *)runner)->keys;

    for (size_t row = 0; row < batch->rows; row++) {
        if (!make_key(runner, keys, row) && !join_keeps_right(runner->step->join.kind))
            continue;
        runner->row.length = 0;
        pack_row(&runner->row, batch->columns, batch->column_count, row);
        if (!spill_add(runner->spill, buffer_text(&runner->key), buffer_text(&runner->row), err))
            return false;
    }
    return true;
}

static bool pull_left(struct join *join, struct lade_error *err)
{
    struct runner *runner = &join->runner;

    batch_free(join->left);
    if (!runner_pull(runner, runner->input, compute_keys, &join->left, err))
        return false;
    if (!join->left) {
        join->phase = join_keeps_right(runner->step->join.kind) ? PAD_RIGHT : DONE;
        return join->phase == DONE || spill_seek_unmarked(runner->spill, err);
    }
    join->phase = PAIR;
    join->row = 0;
    join->matched = ARENA_ARRAY(&join->left->arena, bool, join->left->rows);
    return true;
}

/* Adds the current row of the left, if any, beside a packed one of the right, if any. */
static void add_row(const struct join *join, const char *right, struct filling *filling)
{
    struct batch *batch = filling->batch;
    size_t split = join->runner.step->input->columns.count, row = filling->rows++;

    for (size_t i = 0; i < (right ? split : batch->column_count); i++) {
        struct value value = { 0 };

        if (i < split && join->left) {
            const struct column *from = &join->left->columns[i];

            value = column_get(from, join->row);
            value = value_copy(from->type, &value, &batch->arena);
            if (column_fault(from, join->row))
                column_mark(&batch->arena, &batch->columns[i], row, column_fault(from, join->row));
        }
        column_set(&batch->columns[i], row, &value);
    }
    if (right)
        unpack_row(right, batch->columns + split, batch->column_count - split, row, &batch->arena);
}

static bool find_pairs(struct join *join, struct filling *filling, struct pair *pairs,
                       struct lade_error *err)
{
    struct runner *runner = &join->runner;

    while (join->row < join->left->rows && filling_has_room(filling)) {
        struct spilled partner = { 0 };

        if (!join->sought && make_key(runner, join->keys, join->row)) {
            if (!spill_seek_key(runner->spill, buffer_text(&runner->key), err))
                return false;
            join->sought = true;
        }
        if (join->sought && !spill_read(runner->spill, &partner, err))
            return false;
        if (partner.found) {
            pairs[filling->rows] = (struct pair){ join->row, partner.number };
            add_row(join, partner.row.bytes, filling);
        } else {
            join->sought = false;
            join->row++;
        }
    }
    return true;
}

static bool test_pairs(struct join *join, struct batch *batch, const struct pair *pairs,
                       struct lade_error *err)
{
    const struct step *step = join->runner.step;
    bool *passed;

    if (!runner_test(&join->runner, batch, &passed, err))
        return false;
    for (size_t row = 0; row < batch->rows; row++) {
        if (!passed[row])
            continue;
        join->matched[pairs[row].left] = true;
        if (join_keeps_right(step->join.kind) &&
            !spill_mark(join->runner.spill, pairs[row].right, err))
            return false;
    }
    batch_keep(batch, passed);
    return true;
}

static bool pair_rows(struct join *join, struct batch **out, struct lade_error *err)
{
    struct filling filling = filling_start(&join->runner.source.columns);
    struct pair *pairs = ARENA_ARRAY(&filling.batch->arena, struct pair, filling.batch->rows);

    if (!filling_finish(&filling, find_pairs(join, &filling, pairs, err), out))
        return false;
    if (*out && !test_pairs(join, *out, pairs, err)) {
        batch_free(*out);
        *out = NULL;
        return false;
    }
    if (join->row == join->left->rows) {
        join->phase = join_keeps_left(join->runner.step->join.kind) ? PAD_LEFT : PULL_LEFT;
        join->row = 0;
    }
    return true;
}

static bool pad_left(struct join *join, struct batch **out)
{
    struct filling filling = filling_start(&join->runner.source.columns);

    for (; join->row < join->left->rows && filling_has_room(&filling); join->row++)
        if (!join->matched[join->row])
            add_row(join, NULL, &filling);
    if (join->row == join->left->rows)
        join->phase = PULL_LEFT;
    return filling_finish(&filling, true, out);
}

static bool pad_right(struct join *join, struct batch **out, struct lade_error *err)
{
    struct filling filling = filling_start(&join->runner.source.columns);
    struct spilled single;
    bool ok = true;

    while (filling_has_room(&filling) && (ok = spill_read(join->runner.spill, &single, err)) &&
           single.found)
        add_row(join, single.row.bytes, &filling);
    if (!filling.rows)
        join->phase = DONE;
    return filling_finish(&filling, ok, out);
}

static bool advance(struct join *join, struct batch **out, struct lade_error *err)
{
    switch (join->phase) {
    case SPILL_RIGHT:
        if (!runner_drain(&join->runner, &join->runner.right, compute_keys, spill_right, err))
            return false;
        join->phase = PULL_LEFT;
        return true;
    case PULL_LEFT:
        return pull_left(join, err);
    case PAIR:
        return pair_rows(join, out, err);
    case PAD_LEFT:
        return pad_left(join, out);
    default:
        return pad_right(join, out, err);
    }
}

static bool join_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct join *join = (struct join *)source;

    for (*out = NULL; !*out && join->phase != DONE;)
        if (!advance(join, out, err))
            return false;
    return true;
}

static void join_close(struct source *source)
{
    batch_free(((struct join *)source)->left);
    runner_close(source);
}

const struct runner_kind join_runner = {
    .methods = { .next = join_next, .close = join_close },
    .size = sizeof(struct join),
};

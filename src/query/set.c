/*
 * UNION, EXCEPT and INTERSECT. The operands that are compared go into one spill, each row under
 * its whole value as the key. Sorted, the spill has equal rows side by side, in the order of their
 * operands, so one pass applies all the operators. The operands of a final UNION ALL only pass.
 */
#include <assert.h>

#include "query/runner.h"
#include "types/packing.h"

struct set {
    struct runner runner;
    enum { SPILL, MERGE, APPEND } phase;
    size_t operand;        /* the one being read */
    size_t *intersections; /* for each compared operand and the end: the INTERSECTs before it */
    struct spilled next;   /* the next row to merge */
};

/* What is known of the rows that are equal to runner.key. The one to give is in runner.row. */
struct verdict {
    size_t operands_seen;
    bool is_kept;
    enum fault fault; /* the gravest in runner.row */
};

static bool refuse_loss(const struct set *set, size_t index, const struct column *from, size_t row,
                        struct arena *arena, struct lade_error *err)
{
    const struct field *to = &set->runner.source.columns.items[index];
    const struct value value = column_get(from, row);
    struct buffer shown = { 0 };

    value_print(&shown, from->type, &value);
    error_set(
        err, ERROR_DATA,
        "value \"%s\" of column \"%s\" does not fit the type that the operands have in common",
        text_preview(buffer_finish(&shown, arena)).string, to->name);
    return error_hint(err, "CAST the column to one type in all of them, such as DOUBLE or STRING.");
}

static bool cast_column(const struct set *set, struct batch *slice, size_t index,
                        struct column *out, struct lade_error *err)
{
    const struct cast_context context = { &slice->arena, set->runner.step->set.zone };
    const struct type *type = set->runner.source.columns.items[index].type;
    const struct column *from = &slice->columns[index];

    *out = *from;
    if (type_equal(from->type, type)) {
        out->type = type;
        return true;
    }
    *out = column_cast(&context, from, type);
    if (!budget_allows(0))
        return false;
    for (size_t row = 0; out->faults && row < out->rows; row++)
        if (out->faults[row])
            return refuse_loss(set, index, from, row, &slice->arena, err);
    out->faults = from->faults;
    return true;
}

static bool cast_slice(void *context, struct batch *slice, size_t first, struct lade_error *err)
{
    struct column *columns = ARENA_ARRAY(&slice->arena, struct column, slice->column_count);

    (void)first;
    for (size_t i = 0; i < slice->column_count; i++)
        if (!cast_column(context, slice, i, &columns[i], err))
            return false;
    slice->columns = columns;
    /* Each operand would number its rows from 1. */
    slice->origins = NULL;
    return true;
}

/* Closes the operand at once, since there may be many, each with threads or a spill of its own. */
static void end_operand(struct set *set)
{
    source_close(set->runner.operands[set->operand]);
    set->runner.operands[set->operand++] = NULL;
}

static bool spill_batch(struct runner *runner, struct batch *batch, struct lade_error *err)
{
    for (size_t i = 0; i < batch->column_count; i++)
        if (!runner_check_strictly(runner, &runner->step->terms.items[i], &batch->columns[i], NULL,
                                   err))
            return false;
    for (size_t row = 0; row < batch->rows; row++) {
        enum fault fault = FAULT_NONE;

        runner->key.length = runner->row.length = 0;
        for (size_t i = 0; i < batch->column_count; i++) {
            struct value value = column_get(&batch->columns[i], row);

            key_add(&runner->key, batch->columns[i].type, &value, false, true);
            fault = fault_graver(fault, column_fault(&batch->columns[i], row));
        }
        pack_integer(&runner->row, (int128)((struct set *)runner)->operand);
        pack_integer(&runner->row, fault);
        pack_row(&runner->row, batch->columns, batch->column_count, row);
        if (!spill_add(runner->spill, buffer_text(&runner->key), buffer_text(&runner->row), err))
            return false;
    }
    return true;
}

static bool spill_operands(struct set *set, struct lade_error *err)
{
    struct runner *runner = &set->runner;
    const struct step *step = runner->step;

    set->phase = step->set.compared ? MERGE : APPEND;
    if (!step->set.compared)
        return true;
    set->intersections = memory_new((step->set.compared + 1) * sizeof *set->intersections);
    for (size_t i = 0; i < step->set.compared; i++) {
        set->intersections[i + 1] =
            set->intersections[i] + (step->set.operands.items[i].how == SET_INTERSECT);
        if (!runner_drain(runner, &runner->operands[i], cast_slice, spill_batch, err))
            return false;
        set->operand++;
    }
    return spill_seek_sorted(runner->spill, err) && spill_read(runner->spill, &set->next, err);
}

/* The operands up to this one lack the row, which only an INTERSECT minds. */
static void skip_to(const struct set *set, struct verdict *verdict, size_t operand)
{
    assert(operand <= set->runner.step->set.compared);
    if (set->intersections[operand] > set->intersections[verdict->operands_seen])
        verdict->is_kept = false;
}

/* Of equal rows, one with a fault is kept, so that a load counts the value that it has lost. */
static void judge_next(struct set *set, struct verdict *verdict)
{
    const struct text row = set->next.row;
    const char *packed = row.bytes;
    const size_t operand = (size_t)unpack_integer(&packed);
    const enum fault fault = (enum fault)unpack_integer(&packed);
    const enum set_operator how = set->runner.step->set.operands.items[operand].how;

    skip_to(set, verdict, operand);
    verdict->operands_seen = operand + 1;
    if (how == SET_EXCEPT || (how == SET_INTERSECT && !verdict->is_kept)) {
        verdict->is_kept = false;
        return;
    }
    if (!verdict->is_kept || fault > verdict->fault) {
        set->runner.row.length = 0;
        buffer_add(&set->runner.row, text_slice(row, (size_t)(packed - row.bytes), row.length));
        verdict->fault = fault;
    }
    verdict->is_kept = true;
}

static bool merge_equal_rows(struct set *set, struct filling *filling, struct lade_error *err)
{
    struct runner *runner = &set->runner;
    struct batch *batch = filling->batch;
    struct verdict verdict = { 0 };

    runner->key.length = 0;
    buffer_add(&runner->key, set->next.key);
    do {
        judge_next(set, &verdict);
        if (!spill_read(runner->spill, &set->next, err))
            return false;
    } while (set->next.found && text_equal(set->next.key, buffer_text(&runner->key)));
    skip_to(set, &verdict, runner->step->set.compared);
    if (verdict.is_kept)
        unpack_row(runner->row.bytes, batch->columns, batch->column_count, filling->rows++,
                   &batch->arena);
    return true;
}

static bool merge(struct set *set, struct batch **out, struct lade_error *err)
{
    struct filling filling = filling_start(&set->runner.source.columns);
    bool ok = true;

    while (ok && set->next.found && filling_has_room(&filling))
        ok = cancel_check(set->runner.cancel, err) && merge_equal_rows(set, &filling, err);
    if (!set->next.found)
        set->phase = APPEND;
    return filling_finish(&filling, ok, out);
}

static bool set_next(struct source *source, struct batch **out, struct lade_error *err)
{
    struct set *set = (struct set *)source;
    struct runner *runner = &set->runner;

    *out = NULL;
    if (set->phase == SPILL && !spill_operands(set, err))
        return false;
    if (set->phase == MERGE && !merge(set, out, err))
        return false;
    while (!*out && set->operand < runner->step->set.operands.count) {
        assert(set->phase == APPEND);
        if (!runner_pull(runner, runner->operands[set->operand], cast_slice, out, err))
            return false;
        if (!*out)
            end_operand(set);
    }
    return true;
}

static void set_close(struct source *source)
{
    free(((struct set *)source)->intersections);
    runner_close(source);
}

const struct runner_kind set_runner = {
    .methods = { .next = set_next, .close = set_close },
    .size = sizeof(struct set),
};

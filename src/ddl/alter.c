#include "ddl/alter.h"

#include <inttypes.h>

#include "base/memory.h"
#include "ddl/change.h"
#include "ddl/rebuild.h"
#include "ddl/source_columns.h"
#include "types/cast.h"

/* The values of one column, on trial for its new type. */
struct trial {
    const struct schema_change *change;
    const struct column_change *step;
    bool must_keep_values;
    uint64_t altered;
    struct preview first_before, first_after;
};

static struct preview preview_of(const struct trial *trial, const struct type *type,
                                 const struct value *value)
{
    struct buffer printed = { 0 };

    value_print_in(&printed, trial->change->zone, type, value);
    struct preview preview = text_preview(buffer_text(&printed));

    buffer_free(&printed);
    return preview;
}

static bool refuse_value(const struct trial *trial, const struct value *value, const char *reason,
                         struct arena *arena, struct lade_error *err)
{
    const struct column_change *step = trial->step;

    error_set(err, ERROR_DATA, "value \"%s\" %s for %s column \"%s\"",
              preview_of(trial, step->before->type, value).string, reason,
              type_name(arena, step->after->type), step->name);
    error_add_place(err, "table \"%s\"", trial->change->before->name);
    return error_hint(err, "The table is as it was. Correct or delete such rows first.");
}

/* JSON and its text differ only in blanks and quotes. */
static bool comes_back(const struct trial *trial, const struct value *value,
                       const struct value *converted, struct arena *arena)
{
    const struct type *from = trial->step->before->type, *to = trial->step->after->type;
    const struct cast_context context = { arena, trial->change->zone };
    struct value back;

    if (type_is_json(from) || type_is_json(to))
        return converted->valid;
    /* A struct that gains members has no cast back, and keeps the values that it had. */
    if (nested_type_grows(from, to))
        return true;
    value_cast(&context, to, converted, from, &back);
    return value_compare(from, value, &back) == 0;
}

/* Text that has more digits than the type is refused. A number or a time is rounded, and counted.
 */
static bool try_value(struct trial *trial, const struct value *value, struct arena *arena,
                      struct lade_error *err)
{
    const struct column_def *before = trial->step->before, *after = trial->step->after;
    struct value converted;
    enum fault fault = retype_value(trial->change, trial->step, value, arena, &converted);

    if (fault > FAULT_ROUNDED || (fault == FAULT_ROUNDED && type_is_string(before->type)))
        return refuse_value(trial, value, fault_describe(fault), arena, err);
    if (!converted.valid && after->not_null)
        return refuse_value(trial, value, "becomes NULL, which is not allowed", arena, err);
    if (!value_fits_length(after->type, &converted, SIZE_MAX))
        return refuse_value(trial, value, "is too long", arena, err);
    if (comes_back(trial, value, &converted, arena))
        return true;
    if (trial->must_keep_values && !type_can_become(before->type, after->type))
        return refuse_value(trial, value, "would be altered", arena, err);
    if (!trial->altered++) {
        trial->first_before = preview_of(trial, before->type, value);
        trial->first_after = preview_of(trial, after->type, &converted);
    }
    return true;
}

static bool try_batch(struct trial *trial, struct batch *batch, struct lade_error *err)
{
    for (size_t row = 0; row < batch->rows; row++) {
        struct value value = column_get(batch->columns, row);

        if (value.valid && !try_value(trial, &value, &batch->arena, err))
            return false;
    }
    return true;
}

static bool try_column(struct target *target, struct trial *trial, const struct cancel *cancel,
                       struct lade_error *err)
{
    const struct table_def *table = trial->change->before;
    const size_t index = (size_t)(trial->step->before - table->columns.items);
    const struct scan_request request = { table, &index, .column_count = 1 };
    struct source *rows = NULL;
    struct batch *batch;
    bool ok = target->methods->scan(target, &request, cancel, &rows, err);

    while (ok && (ok = rows->methods->next(rows, &batch, err)) && batch) {
        ok = try_batch(trial, batch, err) && cancel_check(cancel, err);
        batch_free(batch);
    }
    source_close(rows);
    return ok;
}

/* So every target refuses and counts alike, and so does a dry run. */
static bool try_conversions(struct target *target, const struct alter_plan *plan,
                            const struct cancel *cancel, struct alter_outcome *outcome,
                            struct lade_error *err)
{
    const struct schema_change *change = &plan->change;

    for (size_t i = 0; i < change->steps.count; i++) {
        struct trial trial = { change, &change->steps.items[i],
                               .must_keep_values = plan->must_keep_values };

        if (!retype_converts(trial.step))
            continue;
        if (!try_column(target, &trial, cancel, err))
            return false;
        if (!trial.altered)
            continue;
        const char *warning = arena_printf(
            outcome->arena,
            "%" PRIu64
            " stored value%s altered in %s.%s by its new type; the first: \"%s\" became \"%s\"",
            trial.altered, plural(trial.altered), change->before->name, trial.step->name,
            trial.first_before.string, trial.first_after.string);

        *LIST_PUSH(outcome->arena, &outcome->warnings) = warning;
    }
    return true;
}

bool txn_alter_table(struct txn *txn, const struct alter_plan *plan, const struct cancel *cancel,
                     struct alter_outcome *outcome, struct lade_error *err)
{
    const struct schema_change *change = &plan->change;

    if (plan->deletion && !txn_clear(txn, plan->deletion, REMOVE_FOR_TRUNCATE, NULL, cancel, err))
        return false;
    if (!plan->skips_trial && !try_conversions(txn->target, plan, cancel, outcome, err))
        return false;
    if (!ledger_follow_columns(txn, change, err))
        return false;
    if (plan->rebuild)
        return txn_rebuild_table(txn, plan->rebuild, change, cancel, err);
    return txn->methods->alter_table(txn, change, err);
}

bool txn_add_indexes(struct txn *txn, const struct alter_plan *plan, struct lade_error *err)
{
    const struct table_def *table = plan->change.after;
    size_t *sources = memory_new(table->columns.count * sizeof *sources);
    const struct schema_change change = { table,
                                          table,
                                          plan->change.definition,
                                          sources,
                                          .added_indexes = plan->new_indexes,
                                          .zone = plan->change.zone };

    for (size_t i = 0; i < table->columns.count; i++)
        sources[i] = i;
    bool ok = !plan->new_indexes.count || txn->methods->alter_table(txn, &change, err);

    free(sources);
    return ok;
}

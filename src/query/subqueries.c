#include "query/subqueries.h"

#include <assert.h>

#include "query/lost_values.h"
#include "query/plan/steps.h"
#include "types/slicer.h"

#define MOST_COLUMNS_SHOWN 6

struct reading {
    struct subquery *subquery;
    const struct cancel *cancel;
    size_t most_bytes;
    bool has_row, has_enough;
    struct buffer key;
};

void describe_value(struct buffer *out, const struct column *column, size_t row,
                    const struct zone *zone)
{
    const struct value value = column_get(column, row);
    const char *quote = value.valid && !type_is_numeric(column->type) ? "\"" : "";
    struct buffer text = { 0 };

    if (value.valid && type_is_string(column->type))
        buffer_add(&text, text_slice(value.text, 0, MIN(value.text.length, KiB)));
    else
        value_print_in(&text, zone, column->type, &value);
    buffer_printf(out, "%s%s%s", quote, text_preview(buffer_text(&text)).string, quote);
    buffer_free(&text);
}

static void take_existence(struct reading *reading, const struct batch *batch)
{
    struct subquery *subquery = reading->subquery;
    struct buffer row = { 0 };

    for (size_t i = 0; i < MIN(batch->column_count, MOST_COLUMNS_SHOWN); i++) {
        buffer_add_string(&row, i ? ", " : "");
        describe_value(&row, &batch->columns[i], 0, subquery->zone);
    }
    if (batch->column_count > MOST_COLUMNS_SHOWN)
        buffer_add_string(&row, ", ...");
    subquery->answer.first_row = buffer_finish(&row, &subquery->arena).bytes;
    subquery->answer.value.integer = true;
    reading->has_enough = true;
}

static bool check_strictly(const struct subquery *subquery, const struct column *values,
                           struct lade_error *err)
{
    const enum fault fault = lost_values_find(values, NULL, subquery->query->least_refused);

    if (!fault)
        return true;
    error_set(err, ERROR_DATA, "a value of the subquery %s %s",
              text_preview(text_of(subquery->tree->name)).string, fault_describe(fault));
    return lost_values_hint(fault, err);
}

static bool take_value(struct reading *reading, const struct batch *batch, struct lade_error *err)
{
    struct subquery *subquery = reading->subquery;
    const struct value value = column_get(batch->columns, 0);

    /* A dry run may still see rows that the script has deleted. */
    reading->has_enough = subquery->outdated;
    if (!subquery->outdated && (reading->has_row || batch->rows > 1)) {
        error_set(err, ERROR_DATA, "the subquery %s gives more than one row",
                  text_preview(text_of(subquery->tree->name)).string);
        return error_hint(err, "Where one value is needed, narrow it with WHERE or use an "
                               "aggregate. To test against all its rows, use IN.");
    }
    /* A CHECK does not notice the fault of a value that is not NULL, as that of max() may be. */
    if (subquery->null_passes && !check_strictly(subquery, batch->columns, err))
        return false;
    subquery->answer.value = value_copy(subquery->answer.type, &value, &subquery->arena);
    subquery->answer.fault = column_fault(batch->columns, 0);
    return true;
}

/* A slice that is tried again adds the same keys again, which changes nothing. */
static bool take_members(void *context, struct batch *slice, size_t first, struct lade_error *err)
{
    struct reading *reading = context;
    struct subquery_answer *answer = &reading->subquery->answer;
    const struct column members =
        expr_evaluate(reading->subquery->member, slice->columns, slice->rows, &slice->arena);

    (void)first;
    if (!budget_holds())
        return true;
    if (!check_strictly(reading->subquery, &members, err))
        return false;
    for (size_t row = 0; row < members.rows; row++) {
        const struct value member = column_get(&members, row);

        if (member.valid &&
            !key_set_add(answer->members, subquery_key(answer->type, &member, &reading->key), err))
            return false;
        answer->has_null |= !member.valid;
        if (!member.valid && column_fault(&members, row) > FAULT_ROUNDED)
            answer->fault = fault_graver(answer->fault, column_fault(&members, row));
    }
    return true;
}

static bool take_batch(struct reading *reading, struct batch *batch, struct lade_error *err)
{
    struct subquery *subquery = reading->subquery;

    if (subquery->tree->kind == AST_SUBQUERY)
        return take_value(reading, batch, err);
    if (subquery->tree->kind == AST_EXISTS) {
        take_existence(reading, batch);
        return true;
    }
    if (!subquery->answer.members)
        subquery->answer.members = key_set_new(reading->most_bytes);
    return compute_in_slices(batch, reading->cancel, take_members, reading, err);
}

static bool read_rows(struct reading *reading, struct source *rows, struct lade_error *err)
{
    while (!reading->has_enough) {
        struct batch *batch;

        if (!cancel_check(reading->cancel, err) || !rows->methods->next(rows, &batch, err))
            return false;
        if (!batch)
            break;
        const bool ok = !batch->rows || take_batch(reading, batch, err);

        reading->has_row |= batch->rows > 0;
        batch_free(batch);
        if (!ok)
            return false;
    }
    return true;
}

static void warn(const struct subquery *subquery, struct warnings *warnings)
{
    const struct preview sql = text_preview(text_of(subquery->tree->name));
    struct arena arena = { 0 };
    struct names planned = { 0 };

    query_plan_list_warnings(subquery->query, &arena, &planned);
    for (size_t i = 0; i < planned.count; i++)
        warnings_add(warnings, NULL, planned.items[i]);
    if (subquery->null_passes && subquery->answer.has_null)
        warnings_add(
            warnings, NULL,
            arena_printf(&arena,
                         "the subquery %s gives a NULL%s, so IN is NULL for a value that "
                         "it lacks, and NULL passes a CHECK; leave such rows out of the "
                         "subquery",
                         sql.string,
                         subquery->answer.fault ? " for a value that does not convert" : ""));
    if (subquery->null_passes && subquery->tree->kind == AST_SUBQUERY &&
        subquery->answer.fault > FAULT_ROUNDED)
        warnings_add(warnings, NULL,
                     arena_printf(&arena, "a value of the subquery %s %s, and counted as NULL",
                                  sql.string, fault_describe(subquery->answer.fault)));
    arena_free(&arena);
}

static bool run_one(struct subquery *subquery, const struct query_settings *outer,
                    size_t most_bytes, struct lade_error *err)
{
    struct reading reading = { subquery, outer->cancel, .most_bytes = most_bytes };
    struct subquery_answer *answer = &subquery->answer;
    struct query_settings settings = *outer;
    struct source *rows = NULL;

    assert(!answer->is_known && !answer->members);
    /* If a missing file counted as empty, NOT IN would be true of every row. */
    if (outer->use != QUERY_IS_SHOWN && outer->use != QUERY_IS_ASSERTED)
        settings.use = QUERY_DECIDES;
    settings.outdated = &subquery->outdated;
    answer->value.valid = subquery->tree->kind == AST_EXISTS;
    bool ok = query_open(subquery->query, &settings, &rows, err) && read_rows(&reading, rows, err);

    source_close(rows);
    buffer_free(&reading.key);
    if (ok && answer->members)
        ok = key_set_finish(answer->members, outer->cancel, err);
    if (!ok)
        return error_locate(err, subquery->tree->at);
    warn(subquery, outer->warnings);
    answer->is_known = true;
    return true;
}

bool subqueries_run(struct subqueries *subqueries, const void *owner,
                    const struct query_settings *settings, size_t most_bytes,
                    struct lade_error *err)
{
    size_t sets = 0;

    if (!subqueries || subqueries->owner)
        return true;
    subqueries->owner = owner;
    for (size_t i = 0; i < subqueries->count; i++)
        sets += subqueries->items[i]->member != NULL;
    for (size_t i = 0; i < subqueries->count; i++)
        if (!run_one(subqueries->items[i], settings, most_bytes / MAX(sets, 1), err))
            return false;
    return true;
}

void subqueries_release(struct subqueries *subqueries, const void *owner)
{
    if (!subqueries || subqueries->owner != owner)
        return;
    for (size_t i = 0; i < subqueries->count; i++) {
        struct subquery *subquery = subqueries->items[i];

        key_set_free(subquery->answer.members);
        arena_free(&subquery->arena);
        subquery->answer = (struct subquery_answer){ .type = subquery->answer.type };
        subquery->outdated = NULL;
    }
    subqueries->owner = NULL;
}

bool subqueries_check(const struct subqueries *subqueries, struct lade_error *err)
{
    for (size_t i = 0; subqueries && i < subqueries->count; i++)
        if (!key_set_check(subqueries->items[i]->answer.members, err))
            return false;
    return true;
}

const char *subqueries_find_outdated(const struct subqueries *subqueries, size_t first, size_t end)
{
    for (size_t i = first; subqueries && i < MIN(end, subqueries->count); i++)
        if (subqueries->items[i]->outdated)
            return subqueries->items[i]->outdated;
    return NULL;
}

void subqueries_warn_of_outdated(const char *outdated, struct warnings *warnings)
{
    struct buffer warning = { 0 };

    if (!outdated)
        return;
    buffer_printf(&warning,
                  "a subquery reads \"%s\", which lacks the script's changes in a check, so a run "
                  "may end otherwise",
                  outdated);
    warnings_add(warnings, NULL, buffer_string(&warning));
    buffer_free(&warning);
}

bool subqueries_finish(struct subqueries *subqueries, const void *owner, struct warnings *warnings,
                       struct lade_error *err)
{
    const bool ok = subqueries_check(subqueries, err);

    subqueries_warn_of_outdated(subqueries_find_outdated(subqueries, 0, SIZE_MAX), warnings);
    subqueries_release(subqueries, owner);
    return ok;
}

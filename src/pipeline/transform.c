#include "pipeline/transform.h"

#include "base/budget.h"
#include "feed/field_rules.h"
#include "formats/extra_columns.h"
#include "pipeline/extra_members.h"
#include "pipeline/reasons.h"
#include "pipeline/target_values.h"
#include "query/lost_values.h"
#include "query/subqueries.h"
#include "types/json/json.h"
#include "types/prints_back.h"

struct work {
    const struct clause_plan *clause;
    const struct load_options *options;
    struct batch *batch;
    struct arena *arena;
    struct column *slots;
    bool *alive; /* for each row: neither filtered nor unselected so far */
    struct tally *tally;
};

static void revive_all(struct work *work)
{
    work->alive = memset(arena_alloc(work->arena, work->batch->rows), true, work->batch->rows);
}

static void reject_row(struct work *work, size_t row, struct reject reject)
{
    reject.origin = work->batch->origins[row];
    *LIST_PUSH(work->arena, &work->batch->rejects) = reject;
    work->alive[row] = false;
}

static void reject_value(struct work *work, const struct column_plan *column, size_t row,
                         struct reject reject)
{
    reject.field = column->field;
    reject_row(work, row, reject);
}

static struct cell cell_at(const struct work *work, const struct column_plan *column, size_t row)
{
    return (struct cell){ column->def,
                          &work->slots[column->raw_slot],
                          &work->slots[column->slot],
                          row,
                          work->clause->input.files,
                          column->field,
                          column->spelling };
}

static struct alteration *add_alteration(struct work *work, const char *subject, size_t row)
{
    struct alteration *alteration = LIST_PUSH(work->arena, &work->tally->alterations);

    alteration->subject = subject;
    alteration->line = work->batch->origins[row].line;
    return alteration;
}

/* A row that the condition cannot judge is pointed out, or filtered. */
static struct column judge_rows(struct work *work, const char *keyword, const struct expr *test)
{
    struct column verdict = expr_evaluate(test, work->slots, work->batch->rows, work->arena);
    struct alteration *unjudged = NULL;

    for (size_t row = 0; verdict.faults && row < verdict.rows; row++) {
        enum fault fault = column_fault(&verdict, row);

        if (!work->alive[row] || fault <= FAULT_ROUNDED ||
            (verdict.valid[row] && !fault_is_fatal(fault)))
            continue;
        if (fault_is_fatal(fault) || work->options->strictness == STRICT_ALL) {
            reject_row(work, row, reason_in_condition(work->arena, keyword, fault));
            continue;
        }
        if (!unjudged) {
            unjudged = add_alteration(work, keyword, row);
            unjudged->is_filter = true;
            unjudged->reason = reason_in_condition(work->arena, keyword, fault).reason;
        }
        unjudged->count++;
    }
    return verdict;
}

/* Whether the condition is true of each row. */
static bool *test_condition(struct work *work, const char *keyword, const struct expr *test)
{
    const struct column verdict = judge_rows(work, keyword, test);
    bool *passes = arena_alloc(work->arena, verdict.rows);

    for (size_t row = 0; row < verdict.rows; row++)
        passes[row] = verdict.integers[row] != 0;
    return passes;
}

static struct column *evaluate_operands(struct work *work, const struct operands *operands)
{
    struct column *values = ARENA_ARRAY(work->arena, struct column, operands->count + 1);

    for (size_t i = 0; i < operands->count; i++)
        values[i] =
            expr_evaluate(operands->items[i].value, work->slots, work->batch->rows, work->arena);
    return values;
}

static void apply_check(struct work *work, const struct check_plan *check)
{
    const struct column *operands = NULL;

    /* A dry run warns that it cannot tell. */
    if (subqueries_find_outdated(work->clause->subqueries, check->first_subquery,
                                 check->end_subquery))
        return;
    const struct column verdict = judge_rows(work, "CHECK", check->condition);

    for (size_t row = 0; row < verdict.rows; row++) {
        if (!work->alive[row] || !verdict.valid[row] || verdict.integers[row])
            continue;
        if (!operands)
            operands = evaluate_operands(work, &check->operands);
        if (!budget_allows(0))
            return;
        reject_row(work, row,
                   reason_of_check(work->arena, check, operands, row, work->options->zone));
    }
}

static void apply_filter(struct work *work, const char *keyword, const struct expr *filter)
{
    const bool *passes = test_condition(work, keyword, filter);
    bool *alive = work->alive;
    size_t unselected = 0;

    for (size_t row = 0, rows = work->batch->rows; row < rows; row++) {
        unselected += alive[row] & !passes[row];
        alive[row] &= passes[row];
    }
    work->tally->unselected += unselected;
}

/* Drops the rows that the preceding filter refused, from the fields that are still needed. */
static void narrow_fields(struct work *work)
{
    struct batch *batch = work->batch;
    size_t fields = work->clause->input.fields.count;

    batch->column_count = 0;
    batch->columns = ARENA_ARRAY(work->arena, struct column, fields);
    for (size_t i = 0; i < fields; i++)
        if (work->clause->fields_used[i])
            batch->columns[batch->column_count++] = work->slots[i];
    batch_keep(batch, work->alive);
    for (size_t i = 0, kept = 0; i < fields; i++)
        if (work->clause->fields_used[i])
            work->slots[i] = batch->columns[kept++];
    revive_all(work);
}

static void fit_to_target(struct work *work, const struct column_plan *column)
{
    struct cast_context context = { work->arena, work->options->zone };
    struct column *values = &work->slots[column->slot];

    *values = fit_values_to_target(work->clause, column->def, &context,
                                   &work->slots[column->raw_slot], *values);
}

/* A value that goes to the target verbatim is NULL only to lade. */
static enum fault stored_fault(const struct column_plan *column, const struct column *values,
                               size_t row)
{
    enum fault fault = column_fault(values, row);

    return fault > FAULT_ROUNDED && is_written_verbatim(column->def, values, row) ? FAULT_NONE
                                                                                  : fault;
}

static bool changes_the_input(const struct column_plan *column, enum fault fault)
{
    return fault > FAULT_ROUNDED || (fault == FAULT_ROUNDED && column->from_source);
}

/* A generated column asks for its type's digits, and a DATE column for a computed time's day. */
static bool is_altered(const struct column_plan *column, enum fault fault)
{
    bool asks_for_rounding = column->def->generated || column->def->type->kind == TYPE_DATE;

    return changes_the_input(column, fault) || (fault == FAULT_ROUNDED && !asks_for_rounding);
}

static bool costs_the_row(const struct work *work, const struct column_plan *column,
                          enum fault fault)
{
    if (work->options->strictness == STRICT_ALL)
        return changes_the_input(column, fault);
    return fault_is_fatal(fault) ||
           (work->options->strictness == STRICT_ON && column->direct && fault > FAULT_ROUNDED);
}

static bool is_allowed_nan(const struct work *work, const struct column_plan *column, size_t row)
{
    return work->options->nan_as_null && cell_is_lost_nan(work->arena, cell_at(work, column, row));
}

static bool takes_null(const struct column_def *def)
{
    return def->auto_increment || !(def->not_null || (def->native && def->native->refuses_null));
}

static void check_conversions(struct work *work, const struct column_plan *column)
{
    const struct column *values = &work->slots[column->slot];

    for (size_t row = 0; values->faults && row < values->rows; row++)
        if (work->alive[row] && costs_the_row(work, column, stored_fault(column, values, row)) &&
            !is_allowed_nan(work, column, row) &&
            !is_zero_date(&work->slots[column->raw_slot], row))
            reject_value(work, column, row,
                         reason_of_fault(work->arena, cell_at(work, column, row)));
    if (takes_null(column->def) || !memchr(values->valid, 0, values->rows))
        return;
    for (size_t row = 0; row < values->rows; row++)
        if (work->alive[row] && !values->valid[row] &&
            !is_written_verbatim(column->def, values, row))
            reject_value(work, column, row,
                         reason_of_null(work->arena, cell_at(work, column, row)));
}

/* Only a field as it was read has a spelling. What SET makes of it is the user's wish. */
static bool is_fed_by_field(const struct work *work, const struct column_plan *column)
{
    return work->clause->input.files && column->raw_slot < work->clause->input.fields.count;
}

/* The JSON reader gives true as 1, unless it is asked for the word. */
static bool hides_booleans(const struct file_set *files)
{
    struct lade_error reported_by_the_format;
    bool keeps_words = false;

    property_bool(&files->request.properties, "boolean_as_string", &keeps_words,
                  &reported_by_the_format);
    return files->format->has_json_records && !keeps_words;
}

static void check_spelling(struct work *work, const struct column_plan *column)
{
    const struct column *values = &work->slots[column->slot], *raw = &work->slots[column->raw_slot];
    const struct type *type = column->def->type;
    const bool is_key = column->def->is_key && work->clause->table.def->model != MODEL_DUPLICATE;

    if (!is_fed_by_field(work, column) || !cast_may_respell(raw->type, type) ||
        !load_keeps_spelling(work->options, column->def->name))
        return;
    if (type->kind == TYPE_BOOLEAN && hides_booleans(work->clause->input.files))
        return;
    for (size_t row = 0; row < values->rows; row++) {
        const struct value read = column_get(raw, row), stored = column_get(values, row);

        if (work->alive[row] && !value_prints_back(raw->type, &read, type, &stored, is_key))
            reject_value(work, column, row,
                         reason_of_spelling(work->arena, cell_at(work, column, row)));
    }
}

static void report_member(struct work *work, size_t row, const char *member,
                          enum extra_columns rule)
{
    const char *quoted = arena_printf(work->arena, "\"%s\"", member);
    struct buffer warning = { 0 };
    struct lade_error refusal;

    if (rule == EXTRA_FAIL) {
        extra_columns_refuse("the row", "member", quoted, 1, &refusal);
        reject_row(work, row,
                   (struct reject){ .reason = arena_string(work->arena, refusal.cause),
                                    .hint = arena_string(work->arena, refusal.hint) });
        return;
    }
    extra_members_warn(&warning, quoted, 1);
    const struct remark remark = { work->batch->origins[row].line,
                                   buffer_finish(&warning, work->arena).bytes };

    *LIST_PUSH(work->arena, &work->batch->remarks) = remark;
}

/* The cast to a STRUCT passes over the keys that it has no member for. */
static void check_members(struct work *work, const struct column_plan *column)
{
    const struct file_set *files = work->clause->input.files;
    const struct column *raw = &work->slots[column->raw_slot];
    struct names found = { 0 };
    struct text json;

    if (!is_fed_by_field(work, column) || !type_holds_struct(column->def->type) ||
        !type_is_string(raw->type))
        return;
    const enum extra_columns rule = extra_members_rule(&files->request);

    for (size_t row = 0; rule != EXTRA_IGNORE && row < raw->rows; row++) {
        if (!work->alive[row] || !raw->valid[row] ||
            !json_compact(work->arena, raw->texts[row], &json))
            continue;
        if (rule == EXTRA_FAIL)
            found = (struct names){ 0 };
        size_t told = found.count;

        extra_members_find(work->arena, json, column->def->type, column->def->name, &found);
        while (told < found.count && work->alive[row])
            report_member(work, row, found.items[told++], rule);
    }
}

static bool may_be_too_long(const struct column *values, size_t max_string_bytes)
{
    size_t longest = 0;

    if (!type_is_string(values->type) && !type_is_binary(values->type))
        return type_is_nested(values->type);
    for (size_t row = 0; row < values->rows; row++)
        longest = MAX(longest, values->texts[row].length);
    return longest > (values->type->length ? values->type->length : max_string_bytes);
}

static void check_lengths(struct work *work, const struct column_plan *column)
{
    const struct column *values = &work->slots[column->slot];
    size_t most = work->options->max_string_bytes;

    if (!may_be_too_long(values, most))
        return;
    for (size_t row = 0; row < values->rows; row++) {
        struct value value = column_get(values, row);

        if (work->alive[row] && !value_fits_length(values->type, &value, most))
            reject_value(work, column, row,
                         reason_of_length(work->arena, cell_at(work, column, row), most));
    }
}

static void check_partitions(struct work *work)
{
    const struct table_def *table = work->clause->table.def;
    const struct column_plan *plans = work->clause->columns;
    const struct column_plan *first =
        &plans[table_find_column(table, table->partitioning.columns.items[0])];
    struct column *columns = ARENA_ARRAY(work->arena, struct column, table->columns.count);
    bool *inside = arena_alloc(work->arena, work->batch->rows);

    for (size_t i = 0; i < table->columns.count; i++)
        if (plans[i].slot != NOT_FOUND)
            columns[i] = work->slots[plans[i].slot];
    partition_set_test(work->clause->partitions, columns, work->batch->rows, inside);
    for (size_t row = 0; row < work->batch->rows; row++)
        if (work->alive[row] && !inside[row])
            reject_value(work, first, row,
                         reason_of_partition(work->arena, cell_at(work, first, row)));
}

static void count_altered(struct work *work, const struct column_plan *column)
{
    const struct column *values = &work->slots[column->slot];
    struct alteration *altered = NULL;

    for (size_t row = 0; values->faults && row < values->rows; row++) {
        if (!work->alive[row] || !is_altered(column, stored_fault(column, values, row)))
            continue;
        if (!altered) {
            struct reject example = reason_of_fault(work->arena, cell_at(work, column, row));

            altered = add_alteration(work, column->def->name, row);
            altered->value = example.value;
            altered->reason = example.reason;
            altered->hint = example.hint;
        }
        altered->count++;
    }
}

static void for_each_written(struct work *work,
                             void (*visit)(struct work *, const struct column_plan *))
{
    const struct write_request *write = &work->clause->write;

    for (size_t i = 0; i < write->column_count; i++)
        visit(work, &work->clause->columns[write->columns[i].index]);
}

static void keep_written_columns(struct work *work)
{
    const struct write_request *write = &work->clause->write;
    struct batch *batch = work->batch;

    batch->column_count = write->column_count;
    batch->columns = ARENA_ARRAY(work->arena, struct column, write->column_count);
    for (size_t i = 0; i < write->column_count; i++) {
        const struct column_plan *column = &work->clause->columns[write->columns[i].index];

        batch->columns[i] = work->slots[column->slot];
        if (!column->def->native && !column->def->as_stored)
            batch->columns[i].verbatim = NULL;
    }
    batch_keep(batch, work->alive);
}

static void fill_fields(struct work *work, const struct input *input)
{
    const struct clause_plan *clause = work->clause;
    size_t fields = clause->input.fields.count;

    if (clause->input.files) {
        bool *wanted = arena_copy(work->arena, clause->fields_used, fields);

        if (clause->preceding_filter)
            expr_mark_inputs(clause->preceding_filter, wanted);
        batch_add_origin_columns(work->batch, clause->input.files, input, wanted);
        field_rules_apply(clause->input.files, work->batch);
    }
    work->slots = ARENA_ARRAY(work->arena, struct column, fields + clause->steps.count);
    memcpy(work->slots, work->batch->columns, fields * sizeof *work->slots);
}

static int compare_rejects(const void *a, const void *b)
{
    return origin_compare(&((const struct reject *)a)->origin, &((const struct reject *)b)->origin);
}

/* A typed row has no bytes of its own, so those that are kept get some. */
static void spell_out(const struct clause_plan *clause, const struct batch *read, size_t row,
                      struct origin *origin, struct arena *arena)
{
    origin->raw = typed_row_print(&clause->input.files->request.fields, read->columns, row, arena);
}

/* Into origins of its own, since a slice shares them with the whole. */
static void spell_out_rows(const struct clause_plan *clause, const struct batch *read,
                           struct batch *batch)
{
    batch->origins = arena_copy(&batch->arena, read->origins, read->rows * sizeof *read->origins);
    for (size_t row = 0; row < batch->rows; row++)
        spell_out(clause, read, row, &batch->origins[row], &batch->arena);
}

static void spell_out_rejects(const struct clause_plan *clause, const struct batch *read,
                              struct batch *batch)
{
    for (size_t i = 0, row = 0; i < batch->rejects.count; i++) {
        struct origin *origin = &batch->rejects.items[i].origin;

        while (!origin->raw.bytes && read->origins[row].line != origin->line)
            row++;
        if (!origin->raw.bytes)
            spell_out(clause, read, row, origin, &batch->arena);
    }
}

/* False if the budget has ended. A value that is written to many columns counts for each. */
static bool compute_steps(struct work *work)
{
    const struct clause_plan *clause = work->clause;
    size_t written = 0;

    for (size_t i = 0; i < clause->steps.count && budget_allows(0); i++)
        work->slots[clause->input.fields.count + i] =
            expr_evaluate(clause->steps.items[i], work->slots, work->batch->rows, work->arena);
    for (size_t i = 0; i < clause->write.column_count && budget_allows(0); i++)
        written +=
            column_values_size(&work->slots[clause->columns[clause->write.columns[i].index].slot]);
    /* What was computed for this batch has been counted already. */
    return budget_allows(written - MIN(written, work->arena->size));
}

struct tally *transform_batch(const struct clause_plan *clause, const struct load_options *options,
                              const struct input *input, struct batch *batch)
{
    struct work work = { clause, options, batch, &batch->arena,
                         .tally = ARENA_NEW(&batch->arena, struct tally) };
    const struct batch read = *batch;
    bool is_typed = input->format && input->format->is_typed;
    bool target_rejects =
        clause->write.on_conflict == CONFLICT_REJECT || clause->write.new_key_reason;

    if (is_typed && target_rejects && clause->table.def->keys.count)
        spell_out_rows(clause, &read, batch);
    fill_fields(&work, input);
    revive_all(&work);
    if (clause->preceding_filter) {
        apply_filter(&work, "PRECEDING FILTER", clause->preceding_filter);
        narrow_fields(&work);
    }
    if (!compute_steps(&work))
        return NULL;
    for_each_written(&work, fit_to_target);
    for_each_written(&work, check_conversions);
    if (clause->where)
        apply_filter(&work, "WHERE", clause->where);
    for (size_t i = 0; i < clause->checks.count; i++)
        apply_check(&work, &clause->checks.items[i]);
    if (options->strict_spelling)
        for_each_written(&work, check_spelling);
    for_each_written(&work, check_members);
    for_each_written(&work, check_lengths);
    if (clause->partitions)
        check_partitions(&work);
    if (clause->delete_on)
        batch->deletes = test_condition(&work, "DELETE ON", clause->delete_on);
    for_each_written(&work, count_altered);
    work.tally->ambiguities =
        ambiguities_find(clause, options->zone, work.slots, work.alive, batch);
    keep_written_columns(&work);
    if (batch->rejects.count > 1)
        qsort(batch->rejects.items, batch->rejects.count, sizeof(struct reject), compare_rejects);
    if (is_typed)
        spell_out_rejects(clause, &read, batch);
    return work.tally;
}

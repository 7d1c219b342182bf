/* A query's plan as EXPLAIN shows it: a line for each step, above the steps that feed it. */
#include <ctype.h>
#include <inttypes.h>

#include "grammar/print.h"
#include "query/plan/compound.h"
#include "query/plan/file_table.h"
#include "query/plan/walk.h"

static void print_terms(struct buffer *out, const struct terms *terms, const char *before,
                        const char *between)
{
    for (size_t i = 0; i < terms->count; i++) {
        buffer_add_string(out, i ? between : before);
        print_expression(out, terms->items[i].tree);
    }
}

static void describe_scan(struct buffer *out, const struct step *step)
{
    static const char *const symbols[] = {
        [COMPARE_EQ] = "=", [COMPARE_LT] = "<",  [COMPARE_LE] = "<=",
        [COMPARE_GT] = ">", [COMPARE_GE] = ">=",
    };
    const struct scan_request *request = &step->scan.request;

    buffer_printf(out, "scan %s.%s (", step->scan.database, request->table->name);
    for (size_t i = 0; i < step->columns.count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", step->columns.items[i].name);
    buffer_add_char(out, ')');
    for (size_t i = 0; i < request->condition_count; i++) {
        const struct scan_condition *condition = &request->conditions[i];
        const struct column_def *column = &request->table->columns.items[condition->column];
        struct buffer value = { 0 };

        value_print(&value, column->type, &condition->constant);
        buffer_printf(out, " %s %s %s %s", i ? "and" : "where", column->name,
                      symbols[condition->comparison], text_preview(buffer_text(&value)).string);
        buffer_free(&value);
    }
}

static void describe_files(struct buffer *out, const struct step *step)
{
    struct buffer lines = { 0 };

    file_set_describe(&step->files->files, &lines);
    for (size_t i = 0; i + 1 < lines.length; i++) {
        if (lines.bytes[i] == '\n')
            buffer_add_string(out, "; ");
        else
            buffer_add_char(out, lines.bytes[i]);
    }
    buffer_free(&lines);
}

static void describe_join(struct buffer *out, const struct step *step)
{
    static const char *const kinds[] = {
        [JOIN_CROSS] = "",       [JOIN_INNER] = "",     [JOIN_LEFT] = "left ",
        [JOIN_RIGHT] = "right ", [JOIN_FULL] = "full ",
    };

    buffer_printf(out, "%sjoin%s", kinds[step->join.kind],
                  step->join.keys.count ? "" : " every pair");
    for (size_t i = 0; i < step->join.keys.count; i++) {
        const struct join_key *key = &step->join.keys.items[i];

        buffer_add_string(out, i ? " and " : " by index on ");
        print_expression(out, key->left.tree);
        buffer_add_string(out, key->nulls_match ? " <=> " : " = ");
        print_expression(out, key->right.tree);
    }
    print_terms(out, &step->terms, " where ", " and ");
}

static void describe_group(struct buffer *out, const struct step *step)
{
    size_t keys = step->group.key_count;

    buffer_add_string(out, "group");
    for (size_t i = 0; i < step->group.aggregates.count; i++) {
        buffer_add_string(out, i == keys ? " for " : i ? ", " : " by ");
        print_expression(out, step->group.aggregates.items[i].argument.tree);
    }
}

static void describe_sort(struct buffer *out, const struct step *step)
{
    for (size_t i = 0; i < step->sort.keys.count; i++) {
        const struct sort_key *key = &step->sort.keys.items[i];

        buffer_printf(out, "%s%zu%s", i ? ", " : "sort by ", key->column + 1,
                      key->descending ? " desc" : "");
        if (key->nulls_first == key->descending)
            buffer_add_string(out, key->nulls_first ? " nulls first" : " nulls last");
    }
}

/* A run of one operator is named once. */
static void describe_set(struct buffer *out, const struct step *step)
{
    const struct set_operand *operands = step->set.operands.items;

    for (size_t i = 1; i < step->set.operands.count; i++) {
        if (i > 1 && operands[i].how == operands[i - 1].how)
            continue;
        if (i > 1)
            buffer_printf(out, ", from operand %zu ", i + 1);
        for (const char *name = set_operator_name(operands[i].how); *name; name++)
            buffer_add_char(out, (char)tolower(*name));
    }
}

static void describe_step(void *context, struct visit visit)
{
    const struct step *step = visit.step;
    struct buffer *out = context;

    buffer_printf(out, "%*s", 2 * visit.depth, "");
    switch (step->kind) {
    case STEP_ROWS:
        buffer_printf(out, "%zu row%s", step->rows.count, plural(step->rows.count));
        break;
    case STEP_NUMBERS:
        buffer_printf(out, "numbers below %zu", step->rows.count);
        break;
    case STEP_EXPLODE:
        print_terms(out, &step->terms, "explode ", "");
        break;
    case STEP_SET:
        describe_set(out, step);
        break;
    case STEP_WITH:
        buffer_printf(out, "with %s%s", step->with.name,
                      visit.is_repeat ? ", the same rows as above" : "");
        break;
    case STEP_STATUS:
        buffer_printf(out, "%s of the home", step->status.table);
        break;
    case STEP_FILES:
        describe_files(out, step);
        break;
    case STEP_SCAN:
        describe_scan(out, step);
        break;
    case STEP_NATIVE:
        buffer_printf(out, "query that %s runs", step->native.database);
        break;
    case STEP_FILTER:
        print_terms(out, &step->terms, "filter ", " and ");
        break;
    case STEP_PROJECT:
        buffer_add_string(out, "select");
        print_terms(out, &step->terms, " ", ", ");
        break;
    case STEP_JOIN:
        describe_join(out, step);
        break;
    case STEP_GROUP:
        describe_group(out, step);
        break;
    case STEP_SORT:
        describe_sort(out, step);
        break;
    case STEP_LIMIT:
        buffer_printf(out, "limit %" PRIu64 " offset %" PRIu64, step->limit.count,
                      step->limit.offset);
        break;
    }
    buffer_add_char(out, '\n');
}

void query_plan_describe(const struct query_plan *plan, struct buffer *out)
{
    walk_plan(plan, describe_step, out);
}

struct findings {
    struct arena *arena;
    struct names *names;
};

static void list_warning(void *context, struct visit visit)
{
    const struct step *step = visit.step;
    const struct findings *found = context;

    if (step->kind == STEP_ROWS && step->rows.missing_files)
        *LIST_PUSH(found->arena, found->names) = step->rows.missing_files;
}

void query_plan_list_warnings(const struct query_plan *plan, struct arena *arena, struct names *out)
{
    walk_plan(plan, list_warning, &(struct findings){ arena, out });
}

static void list_history(void *context, struct visit visit)
{
    const struct step *step = visit.step;
    const struct findings *found = context;

    if (step->kind == STEP_STATUS && strstr(step->status.table, "loads"))
        *LIST_PUSH(found->arena, found->names) = step->status.database;
}

void query_plan_list_histories(const struct query_plan *plan, struct arena *arena,
                               struct names *out)
{
    walk_plan(plan, list_history, &(struct findings){ arena, out });
}

/* A load's plan in words. */
#include "plan/load_plan.h"

static const char *const merge_words[] = {
    [MERGE_KEEP] = "",
    [MERGE_REPLACE] = "; replaces",
    [MERGE_REPLACE_IF_NOT_NULL] = "; replaces unless NULL",
    [MERGE_SUM] = "; adds",
    [MERGE_MIN] = "; the least stays",
    [MERGE_MAX] = "; the greatest stays",
};

static void describe_input(const struct input_plan *input, struct buffer *out)
{
    if (input->query) {
        query_plan_describe(input->query, out);
    } else if (!input->files) {
        buffer_printf(out, "values: %zu rows\n", input->value_rows);
    } else {
        const struct fields *fields = &input->files->request.fields;

        file_set_describe(input->files, out);
        for (size_t i = 0; i < fields->count; i++)
            buffer_printf(out, "%s%s", i ? ", " : "fields ", fields->items[i].name);
        for (size_t i = 0; i < input->files->path_columns.count; i++)
            buffer_printf(out, ", %s from the path", input->files->path_columns.items[i]);
        buffer_add_char(out, '\n');
    }
}

static void describe_clause(const struct clause_plan *clause, struct buffer *out)
{
    size_t filters_before = clause->preceding_filter != NULL;

    subqueries_describe(clause->subqueries, out);
    describe_input(&clause->input, out);
    if (filters_before)
        buffer_printf(out, "%s\n", clause->described.items[0]);
    for (size_t i = 0; i < clause->write.column_count; i++) {
        const struct write_column *written = &clause->write.columns[i];
        const struct column_plan *column = &clause->columns[written->index];

        buffer_printf(out, "%s %s ", column->def->is_key ? "key" : "column", column->def->name);
        type_print(out, column->def->type);
        buffer_printf(out, " = %s%s\n", column->how, merge_words[written->merge]);
    }
    for (size_t i = filters_before; i < clause->described.count; i++)
        buffer_printf(out, "%s\n", clause->described.items[i]);
    if (clause->partitions)
        buffer_add_string(out, "check partitions\n");
    for (size_t i = 0; i < clause->assertions.count; i++)
        buffer_printf(out, "assert %s\n", clause->assertions.items[i].written.shown);
    if (clause->overwritten_where_loaded)
        buffer_add_string(out, "replace the partitions that receive rows\n");
    else if (clause->overwritten)
        buffer_printf(out, "replace %s\n",
                      clause->overwritten->condition ? "those partitions" : "every row");
}

void load_plan_describe(const struct load_plan *plan, struct buffer *out)
{
    struct buffer lines = { 0 };

    buffer_printf(out, "load %s.%s as %s: ", plan->database, plan->label, plan->user);
    load_options_print(out, &plan->options);
    buffer_add_char(out, '\n');
    if (plan->spark)
        buffer_printf(out, "  on the Spark resource %s\n", plan->spark->resource);
    for (size_t i = 0; i < plan->clauses.count; i++) {
        const struct clause_plan *clause = &plan->clauses.items[i];

        buffer_printf(out, "  into table %s%s\n", clause->table.def->name,
                      clause->creates_table ? ", which it creates"
                      : clause->alter       ? ", which it alters"
                                            : "");
        lines.length = 0;
        describe_clause(clause, &lines);
        if (plan->reconciles)
            buffer_add_string(&lines,
                              "write the rows that differ, and delete those that are gone\n");
        for (size_t at = 0; at < lines.length; at++) {
            if (at == 0 || lines.bytes[at - 1] == '\n')
                buffer_add_string(out, "    ");
            buffer_add_char(out, lines.bytes[at]);
        }
    }
    buffer_free(&lines);
}

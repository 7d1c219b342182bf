#include "plan/merge.h"

#include "catalog/table/define.h"

static bool refuse_model(const struct ast_data *rules, const char *what, const char *model,
                         const struct table_def *table, struct lade_error *err)
{
    return error_at(err, rules->at, "%s needs %s table, and \"%s\" is not one", what, model,
                    table->name);
}

static const char *unique_only_part(const struct ast_data *rules,
                                    const struct load_options *options)
{
    if (rules->mode != LOAD_APPEND)
        return rules->mode == LOAD_MERGE ? "MERGE" : "DELETE";
    if (options->partial_columns)
        return "a partial update";
    return NULL;
}

bool merge_check_request(const struct ast_data *rules, const struct load_options *options,
                         const struct table_def *table, struct lade_error *err)
{
    const char *part = unique_only_part(rules, options);
    bool chooses_conflicts = options->on_conflict != CONFLICT_BY_TABLE;

    if ((rules->mode == LOAD_MERGE) != (rules->delete_on != NULL)) {
        error_at(err, rules->at, "MERGE and DELETE ON need each other");
        return error_hint(err, "Write MERGE DATA INFILE (...) ... DELETE ON condition.");
    }
    if (part && table->model != MODEL_UNIQUE)
        return refuse_model(rules, part, "a UNIQUE KEY", table, err);
    if (chooses_conflicts && table->model != MODEL_UNIQUE && !table->foreign)
        return refuse_model(rules, "\"on_conflict\"", "a UNIQUE KEY", table, err);
    if (part && chooses_conflicts && options->on_conflict != CONFLICT_MERGE)
        return error_at(err, rules->at, "%s changes stored keys, which \"on_conflict\" forbids",
                        part);
    if (rules->negative && table->model != MODEL_AGGREGATE)
        return refuse_model(rules, "NEGATIVE", "an AGGREGATE KEY", table, err);
    if (options->overwrite && options->partial_columns)
        return error_at(err, rules->at, "an overwrite cannot be a partial update");
    if (options->overwrite && rules->mode == LOAD_DELETE)
        return error_at(err, rules->at, "an overwrite cannot be a DELETE");
    if (rules->order_by && table_sequence_column(table) == NOT_FOUND) {
        error_at(err, rules->at, "ORDER BY feeds a sequence column, and \"%s\" has none",
                 table->name);
        return error_hint(err, "Give a UNIQUE KEY table the property "
                               "\"function_column.sequence_type\", or leave ORDER BY out.");
    }
    return true;
}

static enum merge_rule rule_for(const struct table_def *table, const struct column_plan *column,
                                bool partial)
{
    if (column->def->is_key || table->model == MODEL_DUPLICATE)
        return MERGE_KEEP;
    if (table->model == MODEL_AGGREGATE)
        return column->def->merge;
    return column->fed || !partial || column->def->on_update_now ? MERGE_REPLACE : MERGE_KEEP;
}

static bool check_fed(const struct ast_data *rules, const struct load_options *options,
                      const struct column_plan *column, bool is_sequence, struct lade_error *err)
{
    const struct column_def *def = column->def;

    if (column->fed)
        return true;
    if (def->is_key && (options->partial_columns || rules->mode == LOAD_DELETE)) {
        error_at(err, rules->at, "%s needs every key column, and \"%s\" is missing",
                 unique_only_part(rules, options), def->name);
        return error_hint(err, "Add it to the column list, or give it a value in SET.");
    }
    if (is_sequence && !options->partial_columns) {
        error_at(err, rules->at, "nothing feeds the sequence column \"%s\"", def->name);
        return error_hint(err, "Add it to the column list, or in a LOAD name the field that feeds "
                               "it with ORDER BY.");
    }
    if (column->slot == NOT_FOUND && def->default_kind != DEFAULT_BY_TARGET &&
        !options->partial_columns && rules->mode != LOAD_DELETE) {
        error_at(err, rules->at, "Column has no default value. column: %s", def->name);
        return error_hint(err, "It is NOT NULL: add it to the column list, give it a value in SET, "
                               "or give it a DEFAULT.");
    }
    return true;
}

/* A table that lade did not create keeps its rows, unless the load is about changing them. */
static enum on_conflict choose_conflict(const struct ast_data *rules,
                                        const struct load_options *options,
                                        const struct table_def *table)
{
    if (options->on_conflict != CONFLICT_BY_TABLE)
        return (enum on_conflict)options->on_conflict;
    return table->foreign && !unique_only_part(rules, options) ? CONFLICT_REJECT : CONFLICT_MERGE;
}

bool merge_plan_write(struct arena *arena, const struct ast_data *rules,
                      const struct load_plan *load, struct clause_plan *clause,
                      struct lade_error *err)
{
    const struct load_options *options = &load->options;
    const struct table_def *table = clause->table.def;
    size_t sequence = table_sequence_column(table);
    struct write_column *written = ARENA_ARRAY(arena, struct write_column, table->columns.count);
    struct write_request *write = &clause->write;

    *write = (struct write_request){ .table = table,
                                     .columns = written,
                                     .on_conflict = choose_conflict(rules, options, table),
                                     .sequence = NOT_FOUND,
                                     .deletes = clause->delete_on != NULL };
    if (options->partial_columns && options->strictness != STRICT_OFF)
        write->new_key_reason = "the key is new, and a partial update in strict mode adds no keys";
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_plan *column = &clause->columns[i];

        if (!check_fed(rules, options, column, i == sequence, err))
            return false;
        if (i == sequence && !column->fed)
            write->unfed_sequence = column->def;
        if (rules->mode == LOAD_DELETE && !column->def->is_key && i != sequence)
            continue;
        if (column->slot != NOT_FOUND) {
            if (i == sequence && column->fed)
                write->sequence = write->column_count;
            written[write->column_count++] =
                (struct write_column){ i, rule_for(table, column, options->partial_columns) };
        } else if (column->def->default_kind != DEFAULT_BY_TARGET) {
            write->new_key_reason = arena_printf(
                arena, "the key is new, and NOT NULL column \"%s\" has no value and no DEFAULT",
                column->def->name);
        }
    }
    return write->column_count > 0 ||
           error_at(err, rules->at, "nothing feeds any column of \"%s\"", table->name);
}

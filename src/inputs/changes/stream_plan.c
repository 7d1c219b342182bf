/* A stream's INSERT is planned with its source's table in the place of cdc_stream(). */
#include <strings.h>

#include "inputs/changes/stream.h"
#include "inputs/insert/input.h"
#include "plan/mapping.h"
#include "query/plan/steps.h"

static bool reads(const struct capture *self, const char *table, const char *column)
{
    const struct scan_request *scan = self->pass.logged ? &self->pass.logged->scan : NULL;

    if (!column)
        return strcasecmp(table, self->options.table) == 0;
    for (size_t i = 0; scan && i < scan->column_count; i++)
        if (strcasecmp(scan->table->columns.items[scan->columns[i]].name, column) == 0)
            return true;
    return !scan || !scan->table;
}

static bool choose(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct names all = { 0 };

    for (size_t i = 0; i < pass->versions.count; i++)
        *LIST_PUSH(&pass->arena, &all) = pass->versions.items[i].name;
    const size_t index = names_find(&all, self->options.table);

    if (index == NOT_FOUND) {
        error_set(err, ERROR_NOT_FOUND, "the source has no table \"%s\"", self->options.table);
        return error_suggest_among(err, self->options.table, &all);
    }
    *LIST_PUSH(&pass->arena, &pass->names) = all.items[index];
    return true;
}

/* It has the columns that the log has, and then the sign of a delete, if that is asked for. */
static bool describe_table(struct capture *self, const struct ast_name *name,
                           const struct table_def **out, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct table_ref found;

    if (!planner_find_table(&pass->planner, name, &found, err))
        return false;
    const struct column_defs *all = &found.def->columns;
    struct table_def *table = arena_copy(&pass->arena, found.def, sizeof *table);

    table->without_heirs = true;
    table->columns = (struct column_defs){ 0 };
    for (size_t i = 0; i < all->count; i++)
        if (names_find(&pass->traits->unsent, all->items[i].name) == NOT_FOUND)
            *LIST_PUSH(&pass->arena, &table->columns) = all->items[i];
    if (self->options.has_delete_sign)
        *LIST_PUSH(&pass->arena, &table->columns) =
            (struct column_def){ DELETE_SIGN, type_of(TYPE_TINYINT), .not_null = true };
    *out = table;
    return true;
}

/* Each batch is a query of its own, so no result may depend on two changes, or come without one. */
static bool check_rowwise(const struct ast_select *select, struct lade_error *err)
{
    bool keeps_other_rows = false;

    for (size_t i = 0; i < select->from.count; i++)
        keeps_other_rows |= join_keeps_right(select->from.items[i].join);
    if (!keeps_other_rows && !select->distinct && !select->group_by.count &&
        !select->order_by.count && !select->has_limit && !select->offset)
        return true;
    return error_at(err, select->at,
                    "a query of " STREAM_FUNCTION
                    "() takes no DISTINCT, GROUP BY, ORDER BY, LIMIT, RIGHT JOIN or FULL JOIN");
}

static bool put_table_first(const struct ast_select **select, struct ast_from table,
                            struct arena *arena, struct lade_error *err)
{
    struct ast_select *copy = arena_copy(arena, *select, sizeof *copy);

    if (!check_rowwise(copy, err))
        return false;
    *select = copy;
    copy->from.items =
        arena_copy(arena, copy->from.items, copy->from.count * sizeof *copy->from.items);
    struct ast_from *first = copy->from.items;

    if (copy->from.count && first->subquery)
        return put_table_first(&first->subquery, table, arena, err);
    if (!copy->from.count || !first->function || strcmp(first->function, STREAM_FUNCTION) != 0)
        return error_at(err, copy->at, STREAM_FUNCTION "() must be the first table in FROM");
    table.alias = first->alias;
    table.views = first->views;
    table.at = table.table.at = first->at;
    *first = table;
    return true;
}

const struct scan_request *stream_scan_of(const struct load_plan *plan)
{
    const struct step *step = plan->clauses.items->input.query->last;

    while (step->input)
        step = step->input;
    return &step->scan.request;
}

struct scan_request stream_scan_without_sign(const struct scan_request *scan)
{
    struct scan_request without = *scan;

    if (scan->column_count &&
        strcmp(scan->table->columns.items[scan->columns[scan->column_count - 1]].name,
               DELETE_SIGN) == 0)
        without.column_count--;
    without.condition_count = 0;
    return without;
}

static bool has_step(const struct load_plan *plan, enum step_kind kind)
{
    for (const struct step *step = plan->clauses.items->input.query->last; step; step = step->input)
        if (step->kind == kind)
            return true;
    return false;
}

/* The log reads the query's columns, and after them the keys that it lacks. */
static void plan_reading(struct capture *self, const struct load_plan *plan)
{
    struct pass *pass = &self->pass;
    const struct names *keys = &pass->traits->keys;
    const bool is_unique = plan->clauses.items->table.def->model == MODEL_UNIQUE;
    struct scan_request scan = stream_scan_without_sign(stream_scan_of(plan));
    const size_t used = scan.column_count;
    size_t *columns = ARENA_ARRAY(&pass->arena, size_t, used + keys->count);
    bool *is_key = ARENA_ARRAY(&pass->arena, bool, used + keys->count);
    bool *is_kept = ARENA_ARRAY(&pass->arena, bool, used + keys->count);

    for (size_t i = 0; i < used; i++) {
        columns[i] = scan.columns[i];
        is_kept[i] = true;
        is_key[i] = !keys->count;
    }
    for (size_t k = 0; k < keys->count; k++) {
        const size_t column = table_find_column(scan.table, keys->items[k]);
        size_t place = 0;

        while (place < scan.column_count && columns[place] != column)
            place++;
        columns[place] = column;
        is_key[place] = true;
        scan.column_count = MAX(scan.column_count, place + 1);
    }
    scan.columns = columns;
    pass->logged->scan = scan;
    *pass->rules =
        (struct change_rule){ FOLD_NOTHING, is_key, is_kept, .needs_exact_snapshot = !is_unique,
                              .skips_deletes = used == stream_scan_of(plan)->column_count };
}

/* Whether each column that must have a value gets one from the keys of an old row. */
static bool needs_only_keys(const struct capture *self, const struct load_plan *plan,
                            struct arena *arena)
{
    const struct clause_plan *clause = plan->clauses.items;
    const struct step *project = clause->input.query->last;
    const struct change_rule *rule = self->pass.rules;

    if (project->kind != STEP_PROJECT || project->input->kind != STEP_SCAN)
        return false;
    bool *is_needed = ARENA_ARRAY(arena, bool, project->input->columns.count);

    for (size_t i = 0; i < project->terms.count; i++) {
        const size_t index =
            table_find_column(clause->table.def, clause->input.fields.items[i].name);

        if (index == NOT_FOUND || clause->columns[index].def->not_null ||
            clause->columns[index].def->is_key)
            expr_mark_inputs(project->terms.items[i].expr, is_needed);
    }
    for (size_t i = 0; i + 1 < project->input->columns.count; i++)
        if (is_needed[i] && !rule->is_key[i])
            return false;
    return true;
}

static bool check_old_rows(struct capture *self, const struct load_plan *plan,
                           struct lade_error *err)
{
    const char *table = self->pass.names.items[0];
    const bool skips_deletes = self->pass.rules->skips_deletes;

    if (skips_deletes && offset_kind_of(self->options.offset) != OFFSET_SNAPSHOT &&
        !self->state.position)
        capture_warn(
            self, "deletes are passed over, unless \"include_delete_sign\" is set and " DELETE_SIGN
                  " is selected");
    if (self->pass.traits->has_whole_old_rows)
        return true;
    if (!self->state.position)
        capture_warn(self,
                     "without REPLICA IDENTITY FULL on \"%s\", the job pauses at an update that "
                     "leaves a large value unchanged",
                     table);
    if (skips_deletes || needs_only_keys(self, plan, &self->pass.arena))
        return true;
    error_set(
        err, ERROR_REFUSED,
        "the log has only the key of a row that is deleted from \"%s\", and the INSERT needs more",
        table);
    return error_hint(err, "Ask the table's owner for REPLICA IDENTITY FULL.");
}

static bool plan(struct capture *self, struct lade_error *err)
{
    struct pass *pass = &self->pass;
    struct statement *statement = pass->plans =
        arena_copy(&pass->arena, self->spec->insert, sizeof *statement);
    struct ast_from table = { .table = { self->spec->source, .name = pass->names.items[0] } };
    struct load_plan *load;

    if (statement->insert.overwrite || !statement->insert.query)
        return error_at(err, statement->at, "a streaming job runs INSERT INTO ... SELECT");
    if (!describe_table(self, &table.table, &table.read_as, err))
        return false;
    if (!put_table_first(&statement->insert.query, table, &pass->arena, err))
        return false;
    if (!plan_insert(&pass->planner, statement, &load, err))
        return false;
    if (has_step(load, STEP_GROUP))
        return error_at(err, statement->at, "a query of " STREAM_FUNCTION "() takes no aggregates");
    capture_warn_of_all(self, &load->warnings);
    plan_reading(self, load);
    return check_old_rows(self, load, err);
}

const struct capture_kind stream_kind = { choose, reads, plan, .plan_batch = stream_plan_batch };

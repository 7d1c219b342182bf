#include "plan/mapping.h"

#include <strings.h>

#include "catalog/table/define.h"
#include "catalog/table/drift.h"
#include "expr/library.h"
#include "formats/json/options.h"
#include "grammar/parser.h"
#include "grammar/print.h"
#include "plan/destination.h"
#include "plan/merge.h"
#include "plan/text_sources.h"
#include "plan/typed_fields.h"
#include "query/plan/grouping.h"

/* A name for a slot: a field, or the left side of an assignment. */
struct variable {
    const char *name;
    const struct expr *value;
    const struct ast_expr *assigned; /* NULL for a field */
    bool used;
};

/* Which names an expression may use. Where both have a name, the column wins. */
enum visibility { SEES_VARIABLES = 1, SEES_COLUMNS = 2 };

struct mapper {
    const struct planner *planner;
    const struct ast_data *rules;
    struct load_plan *load;
    struct clause_plan *clause;
    const struct table_def *table;
    struct binder binder;
    unsigned sees;
    bool saw_fed, saw_unfed; /* among the columns that the last expression named */
    struct {
        struct variable *items;
        size_t count;
    } variables;
    struct lade_error *mixture; /* of spellings in one cast, which has no way to fail; or NULL */
};

/* The latest of that name, so that an assignment hides the field. */
static struct variable *use_variable(struct mapper *mapper, const char *name)
{
    for (size_t i = mapper->variables.count; i-- > 0;) {
        if (strcasecmp(mapper->variables.items[i].name, name) == 0) {
            mapper->variables.items[i].used = true;
            return &mapper->variables.items[i];
        }
    }
    return NULL;
}

static bool refuse_name(struct mapper *mapper, const struct ast_expr *node, struct lade_error *err)
{
    struct suggestion near = { .typed = node->name };
    bool is_column = table_find_column(mapper->table, node->name) != NOT_FOUND;

    error_at(err, node->at, "unknown reference column \"%s\"", node->name);
    if (is_column)
        return error_hint(err, "The table has it, but nothing has fed it at this point.");
    /* PRECEDING FILTER would drop the rows that CHECK is meant to report. */
    if (mapper->binder.null_passes && use_variable(mapper, node->name))
        return error_hint(err, "CHECK sees the table's columns. Test the column that this field "
                               "feeds, or give it one.");
    if (!(mapper->sees & SEES_VARIABLES) && use_variable(mapper, node->name))
        return error_hint(err, "WHERE sees the table's columns. Use PRECEDING FILTER to test a "
                               "source field.");
    for (size_t i = 0; mapper->sees & SEES_COLUMNS && i < mapper->table->columns.count; i++)
        suggestion_offer(&near, mapper->table->columns.items[i].name);
    for (size_t i = 0; mapper->sees & SEES_VARIABLES && i < mapper->variables.count; i++)
        suggestion_offer(&near, mapper->variables.items[i].name);
    error_hint(err, "Name the source fields in the column list.");
    return error_suggest(err, &near);
}

/* WHERE sees no other field. But an item's index is in no file, and is seldom worth a column. */
static bool names_index(const struct mapper *mapper, const char *name)
{
    const struct file_set *files = mapper->clause->input.files;

    return files && json_explodes(&files->request.properties) && strcasecmp(name, INDEX_FIELD) == 0;
}

/* The CHECK would judge a default or a NULL that the row does not get. */
static bool refuse_unknown_value(const struct ast_expr *node, struct lade_error *err)
{
    error_at(err, node->at,
             "CHECK cannot see column \"%s\", whose values do not come from the load", node->name);
    return error_hint(
        err, "Feed that column too, or test the table with an ASSERT statement after the load.");
}

static bool resolve_name(struct binder *binder, const struct ast_expr *node,
                         const struct expr **out, struct lade_error *err)
{
    struct mapper *mapper = binder->scope;

    if (node->kind != AST_COLUMN)
        return true;
    if (node->table && strcasecmp(node->table, mapper->table->name) != 0)
        return error_at(err, node->at, "a load cannot read table \"%s\"", node->table);
    size_t index = table_find_column(mapper->table, node->name);

    if (mapper->sees & SEES_COLUMNS && index != NOT_FOUND) {
        const struct column_plan *column = &mapper->clause->columns[index];

        if (binder->null_passes && !column->is_known)
            return refuse_unknown_value(node, err);
        *(column->fed ? &mapper->saw_fed : &mapper->saw_unfed) = true;
        if (column->slot != NOT_FOUND) {
            *out = expr_input(binder, column->slot, column->def->type);
            return true;
        }
    }
    const bool may_be_variable = mapper->sees & SEES_VARIABLES || names_index(mapper, node->name);
    const struct variable *variable = may_be_variable ? use_variable(mapper, node->name) : NULL;

    if (!variable)
        return refuse_name(mapper, node, err);
    *out = variable->value;
    return true;
}

static const struct spelling *find_spelling(void *source, const struct expr *text,
                                            const struct type *to)
{
    struct mapper *mapper = source;
    const struct file_set *files = mapper->clause->input.files;
    const struct spelling *spelling = files->spelling;
    struct lade_error err;

    if (files->field_rules && !text_source_spelling(mapper->clause, text, to, &spelling, &err) &&
        !mapper->mixture)
        mapper->mixture = arena_copy(mapper->planner->arena, &err, sizeof err);
    return spelling;
}

static void follow_spellings(struct mapper *mapper)
{
    mapper->binder.find_spelling = mapper->clause->input.files ? find_spelling : NULL;
    mapper->binder.source = mapper;
}

static bool check_spellings(const struct mapper *mapper, struct lade_error *err)
{
    if (!mapper->mixture)
        return true;
    *err = *mapper->mixture;
    return error_locate(err, mapper->rules->at);
}

static const char *printed(struct mapper *mapper, const char *prefix, const struct ast_expr *tree)
{
    struct buffer text = { 0 };

    buffer_add_string(&text, prefix);
    print_expression(&text, tree);
    return buffer_finish(&text, mapper->planner->arena).bytes;
}

static size_t add_step(struct mapper *mapper, const struct expr *expr)
{
    struct clause_plan *clause = mapper->clause;

    *LIST_PUSH(mapper->planner->arena, &clause->steps) = expr;
    return clause->input.fields.count + clause->steps.count - 1;
}

/* The slot that holds the expression's value, which is a new step unless it is a slot itself. */
static size_t slot_of(struct mapper *mapper, const struct expr *expr)
{
    return expr_input_index(expr) != NOT_FOUND ? expr_input_index(expr) : add_step(mapper, expr);
}

static bool bind_filter(struct mapper *mapper, const char *clause_name, const struct ast_expr *tree,
                        unsigned sees, const struct expr **out, struct lade_error *err)
{
    if (!tree)
        return true;
    const char *line = printed(mapper, clause_name, tree);

    *LIST_PUSH(mapper->planner->arena, &mapper->clause->described) = line;
    mapper->sees = sees;
    return expr_bind_condition(&mapper->binder, tree, out, err);
}

static bool plan_check(struct mapper *mapper, const struct ast_assertion *written,
                       struct lade_error *err)
{
    struct clause_plan *clause = mapper->clause;
    struct arena *arena = mapper->planner->arena;
    struct check_plan check = { *written, .first_subquery = clause->subqueries->count };
    const char *line = arena_printf(arena, "check %s", written->shown);

    if (tree_has_aggregate(written->condition)) {
        error_at(err, written->at, "CHECK sees one row at a time, and takes no aggregate");
        return error_hint(err, "ASSERT tests aggregates of the loaded rows.");
    }
    if (!expr_bind_condition(&mapper->binder, written->condition, &check.condition, err) ||
        !operands_bind(&mapper->binder, written->condition, &check.operands, err))
        return false;
    check.end_subquery = clause->subqueries->count;
    if (check.operands.count && check.operands.items->tree->kind == AST_COLUMN) {
        const size_t index = table_find_column(mapper->table, check.operands.items->name);

        check.column = index == NOT_FOUND ? NULL : &clause->columns[index];
    }
    *LIST_PUSH(arena, &clause->checks) = check;
    *LIST_PUSH(arena, &clause->described) = line;
    return true;
}

static const struct planner *planner_of_checks(const struct planner *planner,
                                               const struct load_plan *load)
{
    struct planner *copy = arena_copy(planner->arena, planner, sizeof *planner);

    copy->least_refused = least_refused_in_checks(load->options.strictness);
    return copy;
}

static bool plan_checks(struct mapper *mapper, struct lade_error *err)
{
    const struct ast_assertions *checks = &mapper->rules->checks;

    mapper->sees = SEES_COLUMNS;
    mapper->binder.null_passes = true;
    mapper->binder.planner = planner_of_checks(mapper->planner, mapper->load);
    for (size_t i = 0; i < checks->count; i++)
        if (!plan_check(mapper, &checks->items[i], err))
            return false;
    mapper->binder.null_passes = false;
    mapper->binder.planner = mapper->planner;
    return true;
}

static void declare_fields(struct mapper *mapper)
{
    const struct fields *fields = &mapper->clause->input.fields;

    for (size_t i = 0; i < fields->count; i++)
        *LIST_PUSH(mapper->planner->arena, &mapper->variables) =
            (struct variable){ .name = fields->items[i].name,
                               .value = expr_input(&mapper->binder, i, fields->items[i].type) };
}

/* Forms such as replace_value() mean something only as the whole mapping of a table's column. */
static bool expand_load_form(struct mapper *mapper, const struct ast_assignment *assignment,
                             const struct ast_expr **out, struct lade_error *err)
{
    const struct planner *planner = mapper->planner;
    size_t index = table_find_column(mapper->table, assignment->name);
    struct ast_expr *fallback = NULL;
    struct value value;

    *out = assignment->value;
    if (index == NOT_FOUND)
        return true;
    if (!column_default_text(planner, &mapper->table->columns.items[index], &value, err))
        return false;
    if (value.valid) {
        fallback = ARENA_NEW(planner->arena, struct ast_expr);
        *fallback = (struct ast_expr){ AST_STRING, assignment->at, .text = value.text };
    }
    return load_form_rewrite(planner->arena, *out, assignment->name, fallback, out, err);
}

static bool assign(struct mapper *mapper, const struct ast_assignment *assignment,
                   struct lade_error *err)
{
    const struct ast_expr *tree;
    const struct expr *value;

    for (size_t i = mapper->clause->input.fields.count; i < mapper->variables.count; i++)
        if (strcasecmp(mapper->variables.items[i].name, assignment->name) == 0)
            return error_at(err, assignment->at, "\"%s\" is assigned twice", assignment->name);
    mapper->sees = SEES_VARIABLES;
    if (!expand_load_form(mapper, assignment, &tree, err) ||
        !expr_bind(&mapper->binder, tree, &value, err))
        return false;
    if (!expr_constant_value(value))
        value = expr_input_for(&mapper->binder, slot_of(mapper, value), value);
    *LIST_PUSH(mapper->planner->arena, &mapper->variables) =
        (struct variable){ .name = assignment->name, .value = value, .assigned = tree };
    return true;
}

static bool assign_all(struct mapper *mapper, const struct ast_assignments *assignments,
                       struct lade_error *err)
{
    for (size_t i = 0; i < assignments->count; i++)
        if (assignments->items[i].value && !assign(mapper, &assignments->items[i], err))
            return false;
    return true;
}

static bool cast_into(struct mapper *mapper, struct column_plan *column, const struct expr *value,
                      struct lade_error *err)
{
    const struct expr *raw, *cast;

    value = expr_lossless_for(value, column->def->type);
    column->raw_slot = slot_of(mapper, value);
    raw = expr_input(&mapper->binder, column->raw_slot, expr_type(value));
    if (clause_may_type_field(mapper->clause, column->raw_slot))
        cast = expr_cast_any(&mapper->binder, raw, column->def->type);
    else if (!expr_cast(&mapper->binder, expr_constant_value(value) ? value : raw,
                        column->def->type, mapper->rules->at, &cast, err))
        return error_add_place(err, "column \"%s\"", column->def->name);
    /* Values that the target would change are marked in the slot, so it cannot be shared. */
    if (column->def->storable || column->def->native || column->def->as_stored ||
        type_is_real(column->def->type))
        column->slot = add_step(mapper, cast);
    else
        column->slot = cast == value ? column->raw_slot : slot_of(mapper, cast);
    return true;
}

/* Binds the stored expression of a generated column to the columns planned so far. */
static bool bind_generated(struct mapper *mapper, const char *sql, const struct expr **out,
                           struct lade_error *err)
{
    const struct ast_expr *tree;

    mapper->sees = SEES_COLUMNS;
    return parse_expression(mapper->planner->arena, text_of(sql), &tree, err) &&
           expr_bind(&mapper->binder, tree, out, err);
}

/* `node`, with the column of that name as its one argument. */
static const struct ast_expr *apply_to_column(struct arena *arena, struct ast_expr node,
                                              const char *name)
{
    const struct ast_expr column = { .kind = AST_COLUMN, .name = name };

    *LIST_PUSH(arena, &node.args) = arena_copy(arena, &column, sizeof column);
    node.depth = 1;
    return arena_copy(arena, &node, sizeof node);
}

static bool negate(struct mapper *mapper, struct column_plan *column, struct lade_error *err)
{
    const struct ast_expr minus = { .kind = AST_CALL, .name = "-" };
    const struct ast_expr *tree = apply_to_column(mapper->planner->arena, minus, column->def->name);
    const struct expr *negated;
    size_t raw_slot = column->raw_slot;

    mapper->sees = SEES_COLUMNS;
    bool ok =
        expr_bind(&mapper->binder, tree, &negated, err) && cast_into(mapper, column, negated, err);

    column->raw_slot = raw_slot;
    column->how = arena_printf(mapper->planner->arena, "%s, negated", column->how);
    return ok;
}

static bool feed_column(struct mapper *mapper, struct column_plan *column,
                        const struct variable *variable, struct lade_error *err)
{
    const struct expr *instant = expr_lossless_for(variable->value, type_of(TYPE_TIMESTAMPTZ));

    column->instant = instant != variable->value && !expr_constant_value(instant) ? instant : NULL;
    if (mapper->clause->input.files) {
        column->field = text_source_name(mapper->clause, variable->value);
        column->spelling = find_spelling(mapper, variable->value, column->def->type);
    }
    column->fed = true;
    column->direct = !variable->assigned && strcasecmp(variable->name, column->def->name) == 0;
    column->from_source = type_is_string(expr_type(variable->value)) ||
                          expr_input_index(variable->value) < mapper->clause->input.fields.count;
    column->how = variable->assigned
                      ? printed(mapper, "", variable->assigned)
                      : arena_printf(mapper->planner->arena, "field %s", variable->name);
    return cast_into(mapper, column, variable->value, err) &&
           (!mapper->rules->negative || column->def->merge != MERGE_SUM ||
            negate(mapper, column, err));
}

/* A column that needs a value and has none keeps no slot; whether that will do, the model says. */
static bool fill_default(struct mapper *mapper, struct column_plan *column, struct lade_error *err)
{
    const struct column_def *def = column->def;
    struct value value;

    if (def->default_kind == DEFAULT_BY_TARGET ||
        (def->default_kind == DEFAULT_NONE && def->not_null && !def->auto_increment))
        return true;
    if (!column_default(mapper->planner, def, &value, err))
        return false;
    column->how = def->auto_increment ? "the next number" : value.valid ? "its default" : "NULL";
    column->slot = column->raw_slot =
        slot_of(mapper, expr_constant(&mapper->binder, def->type, &value));
    return true;
}

static bool generate(struct mapper *mapper, struct column_plan *column, struct lade_error *err)
{
    const struct expr *value;

    mapper->saw_fed = mapper->saw_unfed = false;
    if (!bind_generated(mapper, column->def->generated, &value, err)) {
        /* An input without a slot: only stored keys can be written, and they keep their value. */
        if (!mapper->saw_unfed)
            return false;
        value = NULL;
    }
    if (mapper->load->options.partial_columns && mapper->saw_fed && mapper->saw_unfed) {
        error_at(err, mapper->rules->at, "generated column \"%s\" would be left out of date",
                 column->def->name);
        return error_hint(err, "A partial update must feed all the columns in %s, or none.",
                          column->def->generated);
    }
    column->fed = mapper->saw_fed;
    column->how = column->def->generated;
    return !value || cast_into(mapper, column, value, err);
}

static bool find_feeder(struct mapper *mapper, size_t index, const struct variable **out,
                        struct lade_error *err)
{
    const struct column_def *def = &mapper->table->columns.items[index];
    const char *order_by = mapper->rules->order_by;

    *out = use_variable(mapper, def->name);
    if (*out && def->generated) {
        error_at(err, mapper->rules->at, "column \"%s\" is generated, and cannot be loaded",
                 def->name);
        return error_hint(err, "Leave it out, or give its field another name in the column list.");
    }
    if (!order_by || index != table_sequence_column(mapper->table))
        return true;
    if (*out && strcasecmp(order_by, def->name) != 0)
        return error_at(err, mapper->rules->at,
                        "ORDER BY names \"%s\", but the sequence column \"%s\" is fed already",
                        order_by, def->name);
    *out = use_variable(mapper, order_by);
    mapper->sees = SEES_VARIABLES;
    return *out ||
           refuse_name(mapper, &(struct ast_expr){ .name = order_by, .at = mapper->rules->at },
                       err);
}

static bool knows_value(const struct mapper *mapper, const struct column_plan *column)
{
    if (column->slot == NOT_FOUND)
        return false;
    if (column->fed)
        return true;
    if (column->def->auto_increment || mapper->rules->mode == LOAD_DELETE)
        return false;
    /* A partial update leaves the stored value in place. */
    return !mapper->load->options.partial_columns || column->def->on_update_now;
}

static bool plan_columns(struct mapper *mapper, struct lade_error *err)
{
    const struct column_defs *defs = &mapper->table->columns;
    struct column_plan *columns = mapper->clause->columns;
    const struct variable *feeder;

    for (size_t i = 0; i < defs->count; i++) {
        if (!find_feeder(mapper, i, &feeder, err))
            return false;
        if (feeder ? !feed_column(mapper, &columns[i], feeder, err)
                   : !defs->items[i].generated && !fill_default(mapper, &columns[i], err))
            return false;
    }
    /* A generated column means the same whatever file its row came from. */
    mapper->binder.find_spelling = NULL;
    for (size_t i = 0; i < defs->count; i++)
        if (defs->items[i].generated && defs->items[i].default_kind != DEFAULT_BY_TARGET &&
            !generate(mapper, &columns[i], err))
            return false;
    for (size_t i = 0; i < defs->count; i++)
        columns[i].is_known = knows_value(mapper, &columns[i]);
    follow_spellings(mapper);
    return true;
}

static bool plan_deletes(struct mapper *mapper, struct lade_error *err)
{
    const struct ast_expr always = { .kind = AST_BOOLEAN, .text = TEXT("1") };
    const struct ast_expr to_boolean = { .kind = AST_CAST, .type = type_of(TYPE_BOOLEAN) };
    const struct ast_expr *condition = mapper->rules->delete_on;
    struct arena *arena = mapper->planner->arena;

    if (mapper->rules->mode == LOAD_DELETE)
        condition = arena_copy(arena, &always, sizeof always);
    /* A copy of another database's table may have a column of that name. */
    if (table_find_column(mapper->table, DELETE_SIGN) == NOT_FOUND &&
        use_variable(mapper, DELETE_SIGN)) {
        if (mapper->table->model != MODEL_UNIQUE || mapper->rules->mode != LOAD_APPEND)
            return error_at(err, mapper->rules->at,
                            DELETE_SIGN " needs a UNIQUE KEY table, and neither MERGE nor DELETE");
        condition = apply_to_column(arena, to_boolean, DELETE_SIGN);
    }
    return bind_filter(mapper, "delete on ", condition, SEES_COLUMNS | SEES_VARIABLES,
                       &mapper->clause->delete_on, err);
}

/* The values for a column that another program has added or removed would vanish too. */
static bool check_drift(struct mapper *mapper, struct lade_error *err)
{
    const struct table_ref *table = &mapper->clause->table;
    struct arena *arena = mapper->planner->arena;
    struct names *warnings = &mapper->load->warnings;

    if (table->warning && names_find(warnings, table->warning) == NOT_FOUND)
        *LIST_PUSH(arena, warnings) = table->warning;
    if (mapper->load->options.overwrite && !mapper->load->spares_added_columns &&
        drift_find_added(table)) {
        const char *warning = arena_printf(arena,
                                           "the rows of \"%s\" that are replaced lose their values "
                                           "in \"%s\", which another program added",
                                           table->def->name, drift_find_added(table));

        *LIST_PUSH(arena, warnings) = warning;
    }
    for (size_t i = 0; i < mapper->variables.count; i++) {
        const struct variable *variable = &mapper->variables.items[i];

        if (variable->used)
            continue;
        if (drift_column_was_removed(table, variable->name))
            return drift_refuse_removed(table, variable->name, err);
        if (!drift_column_was_added(table, variable->name))
            continue;
        const char *warning =
            arena_printf(arena,
                         "\"%s\" is not loaded: another program added that column to \"%s\". To "
                         "load it, tell lade of it with ALTER TABLE ... ADD COLUMN",
                         variable->name, table->def->name);

        *LIST_PUSH(arena, warnings) = warning;
    }
    return true;
}

/* A name that is no column is legal, so a misspelt column's values would vanish unnoticed. */
static void warn_of_unused_names(struct mapper *mapper)
{
    struct arena *arena = mapper->planner->arena;

    for (size_t i = 0; i < mapper->variables.count; i++) {
        const struct variable *variable = &mapper->variables.items[i];
        struct suggestion near = { .typed = variable->name };

        if (variable->used || table_find_column(mapper->table, variable->name) != NOT_FOUND ||
            names_index(mapper, variable->name))
            continue;
        for (size_t c = 0; c < mapper->table->columns.count; c++)
            if (!mapper->clause->columns[c].fed)
                suggestion_offer(&near, mapper->table->columns.items[c].name);
        if (!near.nearest && !variable->assigned)
            continue;
        const char *warning = arena_printf(
            arena, "\"%s\" is not a column of \"%s\" and is never used%s", variable->name,
            mapper->table->name,
            near.nearest ? arena_printf(arena, "; nothing feeds column \"%s\"", near.nearest) : "");

        *LIST_PUSH(arena, &mapper->load->warnings) = warning;
    }
}

static void mark_fields_used(struct arena *arena, struct clause_plan *clause)
{
    bool *used = ARENA_ARRAY(arena, bool, clause->input.fields.count + clause->steps.count);

    for (size_t i = 0; i < clause->steps.count; i++)
        expr_mark_inputs(clause->steps.items[i], used);
    for (size_t i = 0; i < clause->table.def->columns.count; i++)
        if (clause->columns[i].slot != NOT_FOUND)
            used[clause->columns[i].slot] = used[clause->columns[i].raw_slot] = true;
    if (clause->where)
        expr_mark_inputs(clause->where, used);
    for (size_t i = 0; i < clause->checks.count; i++)
        expr_mark_inputs(clause->checks.items[i].condition, used);
    if (clause->delete_on)
        expr_mark_inputs(clause->delete_on, used);
    clause->fields_used = used;
}

static bool map_clause(const struct planner *planner, const struct ast_data *rules,
                       struct load_plan *load, struct clause_plan *clause, struct lade_error *err)
{
    const struct table_def *table = clause->table.def;
    struct mapper mapper = {
        planner, rules, load, clause, table, .binder = planner_binder(planner)
    };

    mapper.binder.resolve = resolve_name;
    mapper.binder.scope = &mapper;
    follow_spellings(&mapper);
    clause->columns = ARENA_ARRAY(planner->arena, struct column_plan, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++)
        clause->columns[i] = (struct column_plan){ .def = &table->columns.items[i], NOT_FOUND };
    declare_fields(&mapper);
    if (!destination_check(planner, load, clause, err) ||
        !merge_check_request(rules, &load->options, table, err) ||
        !bind_filter(&mapper, "preceding filter ", rules->preceding_filter, SEES_VARIABLES,
                     &clause->preceding_filter, err) ||
        !assign_all(&mapper, &rules->columns, err) || !assign_all(&mapper, &rules->set, err) ||
        !plan_columns(&mapper, err) ||
        !bind_filter(&mapper, "where ", rules->where, SEES_COLUMNS, &clause->where, err) ||
        !plan_checks(&mapper, err) || !plan_deletes(&mapper, err) ||
        !check_spellings(&mapper, err) ||
        !merge_plan_write(planner->arena, rules, load, clause, err) ||
        !destination_plan(planner, rules, load, clause, err) || !check_drift(&mapper, err))
        return false;
    warn_of_unused_names(&mapper);
    mark_fields_used(planner->arena, clause);
    return true;
}

bool plan_mapping(const struct planner *outer, const struct ast_data *rules, struct load_plan *load,
                  struct clause_plan *clause, struct lade_error *err)
{
    struct planner planner = *outer;

    if (!planner.subqueries)
        planner_allow_subqueries(&planner);
    clause->subqueries = planner.subqueries;
    struct visible_names *visible = planner_enter_table(&planner, clause->table.def);

    for (size_t i = 0; i < clause->input.fields.count; i++)
        *LIST_PUSH(planner.arena, &visible->columns) = clause->input.fields.items[i].name;
    if (!map_clause(&planner, rules, load, clause, err))
        return false;
    return !rules->assertions.count ||
           plan_clause_assertions(planner_of_checks(&planner, load), &rules->assertions, clause,
                                  &clause->assertions, err);
}

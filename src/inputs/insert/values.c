#include "inputs/insert/values.h"

#include <assert.h>

#include "base/budget.h"
#include "catalog/table/define.h"
#include "expr/library.h"
#include "grammar/print.h"
#include "grammar/rows.h"

/* A batch ends with the row that takes it past this. */
#define BATCH_BYTES MiB

struct function_lookup {
    const char *database, *name;
    struct user_functions found;
};

/* It holds all that binding asks of the catalog, which a load's threads may not use. */
struct values_plan {
    struct ast_rows rows;
    struct environment environment;
    const struct planner *planner; /* only to find the subqueries that it has planned */
    const struct expr **defaults;  /* for each field that a row gives as DEFAULT */
    struct {
        struct function_lookup *items;
        size_t count;
    } lookups;
};

/* While the rows are checked, which fills in the plan. */
struct checker {
    struct values_plan *values;
    struct binder binder; /* the planner's own */
};

struct bound_value {
    const struct expr *given, *cast;
    struct column result;
    struct given_value before_cast; /* only where the zone has rules */
};

struct values_source {
    struct source base;
    struct values_plan values;
    const struct cancel *cancel;
    struct row_reader *reader;
    size_t done;
};

static bool same_name(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static const struct function_lookup *find_lookup(const struct values_plan *values,
                                                 const char *database, const char *name)
{
    for (size_t i = 0; i < values->lookups.count; i++) {
        const struct function_lookup *lookup = &values->lookups.items[i];

        if (same_name(lookup->database, database) && same_name(lookup->name, name))
            return lookup;
    }
    return NULL;
}

static bool recall_functions(void *catalog, const char *database, const char *name,
                             struct user_functions *out, struct lade_error *err)
{
    const struct function_lookup *lookup = find_lookup(catalog, database, name);

    (void)err;
    assert(lookup);
    *out = lookup->found;
    return true;
}

static bool note_functions(void *catalog, const char *database, const char *name,
                           struct user_functions *out, struct lade_error *err)
{
    struct checker *checker = catalog;
    struct arena *arena = checker->binder.arena;

    if (find_lookup(checker->values, database, name))
        return recall_functions(checker->values, database, name, out, err);
    const struct function_lookup lookup = { arena_string(arena, database),
                                            .name = arena_string(arena, name) };

    if (!checker->binder.find_functions(checker->binder.catalog, lookup.database, lookup.name, out,
                                        err))
        return false;
    *LIST_PUSH(arena, &checker->values->lookups) =
        (struct function_lookup){ lookup.database, lookup.name, *out };
    return true;
}

static bool bind_value(struct binder *binder, const struct values_plan *values,
                       const struct fields *fields, size_t field, const struct ast_expr *tree,
                       struct bound_value *out, struct lade_error *err)
{
    if (tree->kind == AST_DEFAULT)
        out->given = values->defaults[field];
    else if (!expr_bind(binder, tree, &out->given, err))
        return false;
    return expr_cast(binder, out->given, fields->items[field].type, tree->at, &out->cast, err);
}

static bool plan_default(const struct planner *planner, const struct table_def *table,
                         const struct field *field, struct location at, const struct expr **out,
                         struct lade_error *err)
{
    struct binder binder = planner_binder(planner);
    size_t index = table_find_column(table, field->name);
    struct value value = { 0 };

    if (index != NOT_FOUND) {
        const struct column_def *column = &table->columns.items[index];

        if (column->default_kind == DEFAULT_BY_TARGET) {
            error_at(err, at, "only the target knows the DEFAULT of \"%s\"", field->name);
            return error_hint(err, "Leave the column out of the column list instead.");
        }
        if (!column_default(planner, column, &value, err))
            return false;
    }
    *out = expr_constant(&binder, field->type, &value);
    return true;
}

bool insert_check_width(const struct fields *fields, size_t given, struct location at,
                        struct lade_error *err)
{
    if (given == fields->count)
        return true;
    error_at(err, at, "the number of values (%zu) is not the number of columns (%zu)", given,
             fields->count);
    return error_hint(err, "List the columns that get values after the table's name.");
}

static bool check_row(const struct planner *planner, const struct clause_plan *clause,
                      struct checker *checker, const struct ast_exprs *row, struct arena *scratch,
                      struct lade_error *err)
{
    const struct fields *fields = &clause->input.fields;
    struct values_plan *values = checker->values;
    struct binder binder = checker->binder;

    binder.arena = scratch;
    binder.find_functions = note_functions;
    binder.catalog = checker;
    binder.find_subquery = subquery_find_by_text;
    if (!insert_check_width(fields, row->count, row->items[0]->at, err))
        return false;
    for (size_t i = 0; i < fields->count; i++) {
        const struct ast_expr *tree = row->items[i];
        struct bound_value bound;

        if (tree->kind == AST_DEFAULT && !values->defaults[i] &&
            !plan_default(planner, clause->table.def, &fields->items[i], tree->at,
                          &values->defaults[i], err))
            return false;
        if (!bind_value(&binder, values, fields, i, tree, &bound, err))
            return false;
    }
    return true;
}

bool values_plan(const struct planner *planner, const struct statement *statement,
                 struct clause_plan *clause, struct lade_error *err)
{
    struct values_plan *values = ARENA_NEW(planner->arena, struct values_plan);
    struct checker checker = { values, planner_binder(planner) };
    struct row_reader *reader = row_reader_open(&statement->insert.rows, planner->cancel);
    bool ok = true;

    values->rows = statement->insert.rows;
    values->environment = planner->environment;
    values->planner = checker.binder.planner;
    values->defaults = ARENA_ARRAY(planner->arena, const struct expr *, clause->input.fields.count);
    for (size_t i = 0; ok && i < values->rows.count; i++) {
        struct arena scratch = { 0 };
        struct ast_exprs row;

        ok = cancel_check(planner->cancel, err) && row_reader_next(reader, &scratch, &row, err) &&
             check_row(planner, clause, &checker, &row, &scratch, err);
        arena_free(&scratch);
    }
    row_reader_close(reader);
    clause->input.values = values;
    clause->input.value_rows = values->rows.count;
    return ok;
}

/* Only text and instants can name an offset. Their types must outlast the row. */
static struct given_value evaluate_given(const struct expr *given, struct arena *scratch)
{
    const struct expr *lossless = expr_lossless_for(given, type_of(TYPE_TIMESTAMPTZ));
    const struct type *type = expr_type(lossless);

    if (type_is_instant(type))
        type = type_timestamptz(type->scale, type->text_form);
    else if (type_layout(type) == LAYOUT_TEXT && !type_is_nested(type))
        type = type_of(type->kind);
    else
        return (struct given_value){ .type = type_of(TYPE_NULL) };
    struct column result = expr_evaluate(lossless, NULL, 1, scratch);

    return (struct given_value){ type, column_get(&result, 0) };
}

/* Under a budget. The results will be copied, so they count again. */
static void evaluate_row(const struct values_source *self, struct bound_value *row,
                         struct arena *scratch)
{
    size_t copied = 0;

    for (size_t i = 0; i < self->base.columns.count && budget_allows(0); i++) {
        row[i].result = expr_evaluate(row[i].cast, NULL, 1, scratch);
        if (!budget_allows(0))
            return;
        copied += column_values_size(&row[i].result);
        if (zone_has_rules(self->values.environment.zone))
            row[i].before_cast = evaluate_given(row[i].given, scratch);
    }
    budget_allows(copied);
}

/* Few rows may have a large budget at once, so each is first tried with a small one. */
static bool evaluate_bounded(const struct values_source *self, struct bound_value *row,
                             struct arena *scratch, struct lade_error *err)
{
    struct budget small = { self->cancel, .bytes = BATCH_BUDGET_BYTES }, large = small;

    budget_open(&small);
    evaluate_row(self, row, scratch);
    bool held = budget_close(&small, err);

    if (small.state != BUDGET_SPENT)
        return held;
    if (!budget_open_for_row(&large, err))
        return false;
    evaluate_row(self, row, scratch);
    return budget_close(&large, err);
}

static void store_value(const struct ast_expr *tree, const struct bound_value *bound,
                        struct batch *batch, size_t field, size_t row)
{
    const struct column *result = &bound->result;
    struct column *column = &batch->columns[field];
    struct value value = column_get(result, 0);
    struct given_value given = bound->before_cast;

    value = value_copy(result->type, &value, &batch->arena);
    column_set(column, row, &value);
    column_mark(&batch->arena, column, row, column_fault(result, 0));
    /* The target may yet take the string in a form of its own. */
    if (column_fault(result, 0) && tree->kind == AST_STRING && tree->text.length)
        column_set_verbatim(&batch->arena, column, row, arena_text(&batch->arena, tree->text));
    if (!batch->given.items)
        return;
    given.value = value_copy(given.type, &given.value, &batch->arena);
    batch->given.items[row * batch->column_count + field] = given;
}

static struct text print_row(const struct ast_exprs *trees, struct arena *arena)
{
    struct buffer written = { 0 };

    for (size_t i = 0; i < trees->count; i++) {
        buffer_add_string(&written, i ? ", " : "(");
        print_expression(&written, trees->items[i]);
    }
    buffer_add_char(&written, ')');
    return buffer_finish(&written, arena);
}

static bool read_row(struct values_source *self, struct batch *batch, size_t row,
                     struct arena *scratch, struct lade_error *err)
{
    const struct fields *fields = &self->base.columns;
    struct binder binder = { .arena = scratch,
                             .environment = self->values.environment,
                             .find_functions = recall_functions,
                             .catalog = &self->values,
                             .find_subquery = subquery_find_by_text,
                             .planner = self->values.planner,
                             .cancel = self->cancel };
    struct bound_value *bound = ARENA_ARRAY(scratch, struct bound_value, fields->count);
    struct ast_exprs trees;

    if (!row_reader_next(self->reader, scratch, &trees, err))
        return false;
    assert(trees.count == fields->count);
    for (size_t i = 0; i < fields->count; i++)
        if (!bind_value(&binder, &self->values, fields, i, trees.items[i], &bound[i], err))
            return false;
    if (!evaluate_bounded(self, bound, scratch, err))
        return error_add_place(err, "row %zu of VALUES", self->done + 1);
    for (size_t i = 0; i < fields->count; i++)
        store_value(trees.items[i], &bound[i], batch, i, row);
    batch->origins[row] = (struct origin){ ++self->done, print_row(&trees, &batch->arena) };
    return true;
}

static bool next_values(struct source *source, struct batch **out, struct lade_error *err)
{
    struct values_source *self = (struct values_source *)source;
    const size_t width = source->columns.count;
    const size_t most = MIN(self->values.rows.count - self->done, batch_capacity(width));
    size_t rows = 0;
    bool ok = true;

    *out = NULL;
    if (most == 0)
        return true;
    struct batch *batch = batch_new_typed(&source->columns, most);

    batch_set_rows(batch, most);
    batch->origins = ARENA_ARRAY(&batch->arena, struct origin, most);
    batch->given.first_line = self->done + 1;
    if (zone_has_rules(self->values.environment.zone))
        batch->given.items = ARENA_ARRAY(&batch->arena, struct given_value, most * width);
    for (size_t full = batch->arena.size + BATCH_BYTES;
         ok && rows < most && batch->arena.size < full; rows++) {
        struct arena scratch = { 0 };

        ok = read_row(self, batch, rows, &scratch, err);
        arena_free(&scratch);
    }
    if (!ok) {
        batch_free(batch);
        return false;
    }
    batch_set_rows(batch, rows);
    *out = batch;
    return true;
}

static void close_values(struct source *source)
{
    row_reader_close(((struct values_source *)source)->reader);
    free(source);
}

struct source *values_open(const struct input_plan *input, const struct cancel *cancel)
{
    static const struct source_methods methods = { .next = next_values, .close = close_values };
    struct values_source *self = memory_new(sizeof *self);

    *self = (struct values_source){ .base = { &methods, input->fields },
                                    .values = *input->values,
                                    .cancel = cancel,
                                    .reader = row_reader_open(&input->values->rows, cancel) };
    return &self->base;
}

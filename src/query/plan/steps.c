#include "query/plan/steps.h"

#define MAX_STEP_DEPTH 2000

struct step *step_new(struct arena *arena, enum step_kind kind, const struct step *input)
{
    struct step *step = ARENA_NEW(arena, struct step);

    step->kind = kind;
    step->input = input;
    if (input)
        step->columns = input->columns;
    return step;
}

struct step *step_rows(struct arena *arena, struct fields columns, const struct value *values,
                       size_t row_count)
{
    struct step *step = step_new(arena, STEP_ROWS, NULL);

    step->columns = columns;
    step->rows.values = values;
    step->rows.count = row_count;
    return step;
}

struct step *step_filter(struct arena *arena, const struct step *input, struct terms conditions)
{
    struct step *step = step_new(arena, STEP_FILTER, input);

    step->terms = conditions;
    return step;
}

struct step *step_project(struct arena *arena, const struct step *input, struct terms values)
{
    struct step *step = step_new(arena, STEP_PROJECT, NULL);

    step->input = input;
    step->terms = values;
    for (size_t i = 0; i < values.count; i++)
        *LIST_PUSH(arena, &step->columns) = (struct field){ "", expr_type(values.items[i].expr) };
    return step;
}

struct term step_column(struct binder *binder, const struct step *step, size_t column)
{
    const struct field *field = &step->columns.items[column];
    struct ast_expr *tree = ARENA_NEW(binder->arena, struct ast_expr);

    *tree = (struct ast_expr){ .kind = AST_COLUMN, .name = field->name };
    return (struct term){ expr_input(binder, column, field->type), tree };
}

const struct step *step_pad_missing_files(const struct planner *planner, const struct step *rows,
                                          size_t width)
{
    struct binder binder = planner_binder(planner);
    struct terms values = { 0 };

    if (rows->columns.count >= width)
        return rows;
    for (size_t i = 0; i < rows->columns.count; i++) {
        const bool is_missing = strcmp(rows->columns.items[i].name, NO_FILE_COLUMN) == 0;

        do
            *LIST_PUSH(binder.arena, &values) = step_column(&binder, rows, i);
        while (is_missing && values.count + rows->columns.count - i <= width);
    }

    struct step *project = step_project(binder.arena, rows, values);

    for (size_t i = 0; i < values.count; i++)
        project->columns.items[i].name = values.items[i].tree->name;
    return project;
}

const struct step *step_child(const struct step *step, size_t index)
{
    if (step->kind == STEP_SET)
        return index < step->set.operands.count ? step->set.operands.items[index].rows : NULL;
    if (step->kind == STEP_JOIN && index == 1)
        return step->join.right;
    return index == 0 ? step->input : NULL;
}

size_t step_depth(const struct step *step)
{
    const struct step *child;
    size_t deepest = 0;

    if (step->kind == STEP_WITH)
        return step->with.depth;
    for (size_t i = 0; (child = step_child(step, i)); i++) {
        const size_t depth = step_depth(child);

        deepest = MAX(deepest, depth);
    }
    return deepest + 1;
}

bool step_check_depth(const struct step *step, struct location at, struct lade_error *err)
{
    if (step_depth(step) <= MAX_STEP_DEPTH)
        return true;
    error_set(err, ERROR_LIMIT, "the query chains more than the limit of %d steps", MAX_STEP_DEPTH);
    error_hint(err, "Keep the rows of a part of it in a table.");
    return error_locate(err, at);
}

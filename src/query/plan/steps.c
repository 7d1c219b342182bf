#include "query/plan/steps.h"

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

const struct step *step_filter(struct arena *arena, const struct step *input,
                               struct terms conditions)
{
    if (!conditions.count)
        return input;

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

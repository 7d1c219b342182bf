/* Follows lost digits through an expression, so that a load can count the unwanted losses. */
#include <float.h>

#include "expr/node.h"

static struct column without_rounding(struct arena *arena, struct column column)
{
    if (!column.faults)
        return column;
    column.faults = arena_copy(arena, column.faults, column.rows);
    for (size_t row = 0; row < column.rows; row++)
        if (column.faults[row] == FAULT_ROUNDED)
            column.faults[row] = FAULT_NONE;
    return column;
}

static bool could_show_lost_digits(const struct type *result, const struct type *argument)
{
    if (result->kind == TYPE_BOOLEAN)
        return false;
    if (type_is_integer(result))
        return type_is_integer(argument);
    if (result->kind == TYPE_DATE)
        return argument->kind == TYPE_DATE;
    /* A NUMBER is rounded far below the last digit of a DOUBLE. */
    return !type_is_real(result) || argument->kind != TYPE_NUMBER;
}

void inherit_argument_faults(struct arena *arena, struct column *result,
                             const struct column *argument)
{
    struct column inherited = *argument;

    if (!could_show_lost_digits(result->type, argument->type))
        inherited = without_rounding(arena, inherited);
    column_inherit_faults(arena, result, &inherited);
}

static struct column evaluate_forgetting(const struct expr *expr, const struct frame *frame)
{
    return without_rounding(frame->arena, evaluate(expr->args.items[0], frame));
}

const struct expr *node_forget_rounding(struct binder *binder, const struct expr *expr)
{
    return node_fold(binder, node_new(binder, evaluate_forgetting, expr->type, &expr, 1));
}

static struct column evaluate_promotion(const struct expr *expr, const struct frame *frame)
{
    struct cast_context context = { .arena = frame->arena };
    struct column exact = evaluate(expr->args.items[0], frame);
    struct column reals = column_cast(&context, &exact, expr->type);

    for (size_t row = 0; row < exact.rows; row++) {
        struct value given = column_get(&exact, row), back = column_get(&reals, row);

        value_cast(&context, reals.type, &back, exact.type, &back);
        if (value_compare(exact.type, &given, &back) != 0)
            column_mark(frame->arena, &reals, row, FAULT_ROUNDED);
    }
    inherit_argument_faults(frame->arena, &reals, &exact);
    return reals;
}

const struct expr *node_promote_to_double(struct binder *binder, const struct expr *number)
{
    const struct type *from = number->type, *to = type_of(TYPE_DOUBLE);

    if (from->kind < TYPE_BIGINT || (from->kind == TYPE_DECIMAL && from->precision <= DBL_DIG))
        return node_convert(binder, number, to);
    return node_fold(binder, node_new(binder, evaluate_promotion, to, &number, 1));
}

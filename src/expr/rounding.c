/* Follows lost digits through an expression, so that a load can count the unwanted losses. */
#include <float.h>
#include <math.h>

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

/* A DOUBLE keeps every number of DBL_DIG digits. */
#define LEAST_LONG_DIGITS INT64_C(1000000000000000)

static bool is_short(const struct type *type, const struct value *given)
{
    struct value exact;

    value_cast(&(struct cast_context){ 0 }, type, given, type_of(TYPE_NUMBER), &exact);
    if (!exact.valid)
        return false;
    int128 digits = exact.number.digits < 0 ? -exact.number.digits : exact.number.digits;

    while (digits >= LEAST_LONG_DIGITS && digits % 10 == 0)
        digits /= 10;
    return digits < LEAST_LONG_DIGITS;
}

/* Below this size, no value of the type changes as a DOUBLE. */
static double safe_size(const struct type *type)
{
    if (type_is_integer(type))
        return ldexp(1, DBL_MANT_DIG);
    return type->kind == TYPE_DECIMAL ? pow(10, DBL_DIG - type->scale) : 0;
}

static struct column evaluate_promotion(const struct expr *expr, const struct frame *frame)
{
    struct cast_context context = { .arena = frame->arena };
    struct column exact = evaluate(expr->args.items[0], frame);
    struct column reals = column_cast(&context, &exact, expr->type);
    const double safe = safe_size(exact.type);

    for (size_t row = 0; row < exact.rows; row++) {
        if (fabs(reals.reals[row]) < safe || !exact.valid[row])
            continue;
        struct value given = column_get(&exact, row), back = column_get(&reals, row);

        if (is_short(exact.type, &given))
            continue;
        value_cast(&context, reals.type, &back, exact.type, &back);
        if (value_compare(exact.type, &given, &back) != 0)
            column_mark(frame->arena, &reals, row, FAULT_ROUNDED);
    }
    inherit_argument_faults(frame->arena, &reals, &exact);
    return reals;
}

bool double_may_round(const struct type *type)
{
    if (type->kind == TYPE_DECIMAL)
        return type->precision > DBL_DIG;
    return type->kind == TYPE_BIGINT || type->kind == TYPE_LARGEINT || type->kind == TYPE_NUMBER;
}

const struct expr *node_promote_to_double(struct binder *binder, const struct expr *number)
{
    return node_fold(binder,
                     node_new(binder, evaluate_promotion, type_of(TYPE_DOUBLE), &number, 1));
}

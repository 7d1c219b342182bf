/* Arithmetic and bit operators. No result wraps, and a decimal one that is rounded says so. */
#include <math.h>

#include "expr/function.h"
#include "expr/typing.h"
#include "types/number.h"

enum operation { ADD, SUBTRACT, MULTIPLY, DIVIDE, QUOTIENT, REMAINDER, AND, OR, XOR };

/* As in Doris: what a quotient adds to the dividend's scale, and the least a cut scale keeps. */
#define DIVISION_DIGITS 4
#define LEAST_CUT_SCALE 6

static enum operation operation_of(const struct expr *node)
{
    return (enum operation)node->function->variant;
}

static bool divides(enum operation operation)
{
    return operation >= DIVIDE && operation <= REMAINDER;
}

/* A sum or product has a wider type than its operands, so only a quotient can overflow. */
static inline enum fault integer_operation(enum operation operation, int64_t a, int64_t b,
                                           int64_t *out)
{
    if (divides(operation) && b == 0)
        return FAULT_ZERO_DIVISOR;
    switch (operation) {
    case ADD:
        *out = a + b;
        break;
    case SUBTRACT:
        *out = a - b;
        break;
    case MULTIPLY:
        *out = a * b;
        break;
    case QUOTIENT:
        if (a == INT64_MIN && b == -1)
            return FAULT_RANGE;
        *out = a / b;
        break;
    case REMAINDER:
        *out = b == -1 ? 0 : a % b;
        break;
    default:
        *out = operation == AND ? a & b : operation == OR ? a | b : a ^ b;
    }
    return FAULT_NONE;
}

static inline enum fault wide_operation(enum operation operation, int128 a, int128 b, int128 *out)
{
    bool overflows = false;

    if (divides(operation) && b == 0)
        return FAULT_ZERO_DIVISOR;
    switch (operation) {
    case ADD:
        overflows = __builtin_add_overflow(a, b, out);
        break;
    case SUBTRACT:
        overflows = __builtin_sub_overflow(a, b, out);
        break;
    case MULTIPLY:
        overflows = __builtin_mul_overflow(a, b, out);
        break;
    case QUOTIENT:
        if (b == -1)
            overflows = __builtin_sub_overflow(0, a, out);
        else
            *out = a / b;
        break;
    case REMAINDER:
        *out = b == -1 ? 0 : a % b;
        break;
    default:
        *out = operation == AND ? a & b : operation == OR ? a | b : a ^ b;
    }
    return overflows ? FAULT_RANGE : FAULT_NONE;
}

static inline enum fault real_operation(enum operation operation, double a, double b, double *out)
{
    if (divides(operation) && b == 0)
        return FAULT_ZERO_DIVISOR;
    *out = operation == ADD        ? a + b
           : operation == SUBTRACT ? a - b
           : operation == MULTIPLY ? a * b
           : operation == DIVIDE   ? a / b
                                   : fmod(a, b);
    /* NaN and the infinities pass through, but finite operands must not overflow into one. */
    return isfinite(*out) || !isfinite(a) || !isfinite(b) ? FAULT_NONE : FAULT_RANGE;
}

/* A quotient is rounded to `*scale` digits, if that is given. */
static inline enum fault number_operation(enum operation operation, struct number a,
                                          struct number b, const int *scale, struct number *out)
{
    switch (operation) {
    case ADD:
        return number_add(a, b, out);
    case SUBTRACT:
        return number_subtract(a, b, out);
    case MULTIPLY:
        return number_multiply(a, b, out);
    case DIVIDE:
        return scale ? number_divide_to_scale(a, b, *scale, ROUND_HALF_AWAY, out)
                     : number_divide(a, b, out);
    case QUOTIENT:
        return number_divide_to_scale(a, b, 0, ROUND_TOWARD_ZERO, out);
    default:
        return number_remainder(a, b, out);
    }
}

/* Whether the row has a value, after its operation ended with this fault. */
static inline bool survives(struct arena *arena, struct column *out, size_t row, enum fault fault)
{
    if (fault > FAULT_ROUNDED && out->valid[row])
        fail_row(arena, out, row, fault);
    return out->valid[row];
}

static void compute_integers(const struct expr *node, const struct column *args, struct column *out,
                             struct arena *arena)
{
    const int64_t *a = args[0].integers, *b = args[1].integers;
    enum operation operation = operation_of(node);

    for (size_t i = 0, rows = out->rows; i < rows; i++) {
        int64_t result = 0;
        enum fault fault = integer_operation(operation, a[i], b[i], &result);

        out->integers[i] = survives(arena, out, i, fault) ? result : 0;
    }
}

static void compute_wides(const struct expr *node, const struct column *args, struct column *out,
                          struct arena *arena)
{
    const int128 *a = args[0].wides, *b = args[1].wides;
    enum operation operation = operation_of(node);
    int128 bound = node->type->kind == TYPE_DECIMAL ? powers_of_ten[node->type->precision] : 0;

    for (size_t i = 0, rows = out->rows; i < rows; i++) {
        int128 result = 0;
        enum fault fault = wide_operation(operation, a[i], b[i], &result);

        if (bound && (result >= bound || result <= -bound))
            fault = FAULT_RANGE;
        out->wides[i] = survives(arena, out, i, fault) ? result : 0;
    }
}

static void compute_reals(const struct expr *node, const struct column *args, struct column *out,
                          struct arena *arena)
{
    const double *a = args[0].reals, *b = args[1].reals;
    enum operation operation = operation_of(node);

    for (size_t i = 0, rows = out->rows; i < rows; i++) {
        double result = 0;
        enum fault fault = real_operation(operation, a[i], b[i], &result);

        out->reals[i] = survives(arena, out, i, fault) ? result : 0;
    }
}

static void compute_numbers(const struct expr *node, const struct column *args, struct column *out,
                            struct arena *arena)
{
    const struct number *a = args[0].numbers, *b = args[1].numbers;
    enum operation operation = operation_of(node);

    for (size_t i = 0, rows = out->rows; i < rows; i++) {
        enum fault fault = number_operation(operation, a[i], b[i], node->data, &out->numbers[i]);

        if (!survives(arena, out, i, fault))
            out->numbers[i] = (struct number){ 0 };
        else if (fault && operation != QUOTIENT)
            column_mark(arena, out, i, fault);
    }
}

/* Gives the operands and the result one type. */
static void compute_as(struct call *call, const struct type *type)
{
    static batch_kernel *const kernels[] = {
        [LAYOUT_INTEGER] = compute_integers,
        [LAYOUT_WIDE] = compute_wides,
        [LAYOUT_NUMBER] = compute_numbers,
        [LAYOUT_REAL] = compute_reals,
    };

    call_convert_all(call, type);
    call->node->type = type;
    call_use_batch(call, kernels[type_layout(type)]);
}

/* Computes on 38 digits wherever the point is, and rounds to the result's type. */
static void compute_through_number(struct call *call, const struct type *result)
{
    compute_as(call, type_of(TYPE_NUMBER));
    call->node->data = &result->scale;
    call_compute_then_convert(call, type_of(TYPE_NUMBER), result);
}

/* The result prints like that DECIMAL, but is not rounded to its scale. */
static void compute_unrounded(struct call *call, const struct type *decimal)
{
    compute_as(call, type_of(TYPE_NUMBER));
    call->node->type = type_unrounded(call->binder->arena, decimal);
}

static bool has_unrounded_operand(const struct call *call)
{
    return call->args[0]->type->kind == TYPE_NUMBER || call->args[1]->type->kind == TYPE_NUMBER;
}

/* Past 38 digits the scale gives way, though never below that of an operand. */
static const struct type *fitted_decimal(const struct call *call, int whole, int scale)
{
    int kept = MAX(scale_of(call->args[0]->type), scale_of(call->args[1]->type));
    int room = MAX(MAX_DECIMAL_DIGITS - whole, MAX(kept, LEAST_CUT_SCALE));

    return decimal_type(call->binder->arena, whole, MIN(scale, room));
}

static void bind_decimal_product(struct call *call, const struct type *a, const struct type *b)
{
    int scale = scale_of(a) + scale_of(b);
    const struct type *result = fitted_decimal(call, whole_digits(a) + whole_digits(b), scale);

    if (result->scale < scale || has_unrounded_operand(call)) {
        compute_unrounded(call, result);
        return;
    }
    for (size_t i = 0; i < call->count; i++)
        if (call->args[i]->type->kind != TYPE_DECIMAL)
            call_convert(call, i, type_of(TYPE_LARGEINT));
    call->node->type = result;
    call_use_batch(call, compute_wides);
}

static void bind_decimal(struct call *call, enum operation operation)
{
    const struct type *a = call->args[0]->type, *b = call->args[1]->type;
    int whole = MAX(whole_digits(a), whole_digits(b)), scale = MAX(scale_of(a), scale_of(b));
    const struct type *sum = fitted_decimal(call, whole + (operation != REMAINDER), scale);

    if (operation == MULTIPLY)
        bind_decimal_product(call, a, b);
    else if (operation == DIVIDE)
        compute_through_number(call, fitted_decimal(call, whole_digits(a) + scale_of(b),
                                                    scale_of(a) + DIVISION_DIGITS));
    else if (has_unrounded_operand(call))
        compute_unrounded(call, sum);
    else if (whole + scale > MAX_DECIMAL_DIGITS)
        compute_through_number(call, sum);
    else
        compute_as(call, sum);
}

static enum type_kind integer_result(enum operation operation, enum type_kind widest)
{
    if (operation == DIVIDE)
        return TYPE_DOUBLE;
    if (operation == QUOTIENT)
        return MAX(widest, TYPE_BIGINT);
    return operation <= MULTIPLY && widest < TYPE_LARGEINT ? widest + 1 : widest;
}

static bool bind_arithmetic(struct call *call)
{
    enum operation operation = operation_of(call->node);
    enum type_kind widest = MAX(call->args[0]->type->kind, call->args[1]->type->kind);

    if (widest <= TYPE_LARGEINT)
        compute_as(call, type_of(integer_result(operation, widest)));
    else if (operation >= AND)
        compute_as(call, type_of(TYPE_LARGEINT));
    else if (operation == QUOTIENT)
        compute_through_number(call, type_of(TYPE_LARGEINT));
    else if (has_fixed_point(call->args[0]->type) && has_fixed_point(call->args[1]->type))
        bind_decimal(call, operation);
    else
        compute_as(call, type_of(widest == TYPE_NUMBER ? TYPE_NUMBER : TYPE_DOUBLE));
    return true;
}

static const struct expr *small_integer(struct call *call, int64_t integer)
{
    return expr_constant(call->binder, type_of(TYPE_TINYINT),
                         &(struct value){ .integer = integer, .valid = true });
}

static bool bind_minus(struct call *call)
{
    return call->count == 2
               ? bind_arithmetic(call)
               : call_other(call, "-", small_integer(call, 0), call->args[0], &call->result);
}

static bool bind_plus(struct call *call)
{
    if (call->count == 2)
        return bind_arithmetic(call);
    call->result = call->args[0];
    return true;
}

static bool bind_complement(struct call *call)
{
    return call_other(call, "^", call->args[0], small_integer(call, -1), &call->result);
}

static const struct function functions[] = {
    { "+", "number a, [number b]", VARIES, "The sum.", "'0.1' + 0.2", "0.3", bind_plus,
      .variant = ADD, .is_operator = true },
    { "-", "number a, [number b]", VARIES, "The difference, or the negation.", "2 - -5", "7",
      bind_minus, .variant = SUBTRACT, .is_operator = true },
    { "*", "number a, number b", VARIES, "The product.", "'0.29' * 100", "29", bind_arithmetic,
      .variant = MULTIPLY, .is_operator = true },
    { "/", "number a, number b", VARIES, "The quotient; a DOUBLE between integers.", "7 / 2", "3.5",
      bind_arithmetic, .variant = DIVIDE, .is_operator = true },
    { "div", "number a, number b", VARIES, "The quotient, cut toward zero.", "-7 DIV 2", "-3",
      bind_arithmetic, .variant = QUOTIENT, .is_operator = true },
    { "%", "number a, number b", VARIES, "The remainder, with the sign of a.", "-7 % 2", "-1",
      bind_arithmetic, .variant = REMAINDER, .is_operator = true },
    { "&", "number a, number b", VARIES, "Bitwise and.", "12 & 10", "8", bind_arithmetic,
      .variant = AND, .is_operator = true },
    { "|", "number a, number b", VARIES, "Bitwise or.", "12 | 10", "14", bind_arithmetic,
      .variant = OR, .is_operator = true },
    { "^", "number a, number b", VARIES, "Bitwise exclusive or.", "12 ^ 10", "6", bind_arithmetic,
      .variant = XOR, .is_operator = true },
    { "~", "number a", VARIES, "Bitwise not.", "~5", "-6", bind_complement, .is_operator = true },
};

const struct family arithmetic_family = { "Arithmetic", functions, COUNT(functions) };

/* Functions of numbers. Rounding is done on decimal digits, so it is exact for every type. */
#include <math.h>
#include <openssl/rand.h>

#include "expr/function.h"
#include "expr/typing.h"
#include "types/number.h"

/* More places, either way, than any DOUBLE has. */
#define FARTHEST_PLACE 10000

static const struct type *wider_integer(const struct type *type)
{
    return type_of(MIN(type->kind + 1, TYPE_LARGEINT));
}

static enum fault absolute(struct row *row, struct value *out)
{
    *out = row->args[0];
    switch (type_layout(row->node->type)) {
    case LAYOUT_INTEGER:
        out->integer = llabs(out->integer);
        break;
    case LAYOUT_REAL:
        out->real = fabs(out->real);
        break;
    case LAYOUT_NUMBER:
        out->number.digits *= out->number.digits < 0 ? -1 : 1;
        break;
    default:
        if (out->wide < 0 && __builtin_sub_overflow(0, row->args[0].wide, &out->wide))
            return FAULT_RANGE;
    }
    return FAULT_NONE;
}

static bool bind_absolute(struct call *call)
{
    if (type_is_integer(call->args[0]->type))
        call_convert(call, 0, wider_integer(call->args[0]->type));
    call->node->type = call->args[0]->type;
    return true;
}

static enum fault sign(struct row *row, struct value *out)
{
    int order = value_compare(row_type(row, 0), &row->args[0],
                              &(struct value){ .number = { 0 }, .valid = true });

    if (type_is_real(row_type(row, 0)) && isnan(row->args[0].real))
        return FAULT_RANGE;
    out->integer = (order > 0) - (order < 0);
    return FAULT_NONE;
}

static bool bind_negative(struct call *call)
{
    return call_other(call, "-", call->args[0], NULL, &call->result);
}

static bool bind_mod(struct call *call)
{
    return call_other(call, "%", call->args[0], call->args[1], &call->result);
}

/* The divisor is added only where the signs differ, so that no other sum rounds or overflows. */
static bool bind_pmod(struct call *call)
{
    struct binder *binder = call->binder;
    const struct expr *divisor = node_share(binder, call->args[1]), *rest, *signs[2], *parts[3];
    struct value minus_one = { .integer = -1, .valid = true };

    if (!call_other(call, "%", call->args[0], divisor, &rest))
        return false;
    parts[2] = rest = node_share(binder, rest);
    if (!call_other(call, "sign", rest, NULL, &signs[0]) ||
        !call_other(call, "sign", divisor, NULL, &signs[1]) ||
        !call_other(call, "*", signs[0], signs[1], &parts[0]) ||
        !call_other(call, "=", parts[0], expr_constant(binder, type_of(TYPE_TINYINT), &minus_one),
                    &parts[0]) ||
        !call_other(call, "+", rest, divisor, &parts[1]) ||
        !bind_builtin(binder, "if", parts, COUNT(parts), call->at, &call->result, call->err))
        return false;
    call->result = node_let(binder, divisor, node_let(binder, rest, call->result));
    return true;
}

static enum fault round_digits(const struct row *row, struct number number, struct number *out)
{
    int64_t places = row->count == 2 ? row->args[1].integer : 0;
    int scale = (int)MIN(MAX(places, -FARTHEST_PLACE), FARTHEST_PLACE);

    *out = number_round(number, scale, (enum rounding)row->variant);
    if (!out->digits)
        out->exponent = MIN(out->exponent, 0);
    return out->exponent > NUMBER_WHOLE_DIGITS ? FAULT_RANGE : FAULT_NONE;
}

static enum fault round_number(struct row *row, struct value *out)
{
    bool is_wide = row_type(row, 0)->kind == TYPE_LARGEINT;
    struct number number = is_wide ? (struct number){ row->args[0].wide, 0 } : row->args[0].number;

    return round_digits(row, number, &out->number);
}

static enum fault round_real(struct row *row, struct value *out)
{
    double real = row->args[0].real;
    bool is_float = row_type(row, 0)->kind == TYPE_FLOAT;
    struct number number;

    out->real = real;
    if (!isfinite(real))
        return FAULT_NONE;
    if (round_digits(row, is_float ? number_of_float((float)real) : number_of_real(real), &number))
        return FAULT_RANGE;
    out->real = number_to_real(number);
    return isfinite(out->real) ? FAULT_NONE : FAULT_RANGE;
}

/*
 * The digits before the point that the result may need. A carry adds one, and ceil(2.5, -2) is 100
 * however few digits 2.5 has. `places` is NULL if it differs from row to row.
 */
static int rounded_whole_digits(const struct call *call, const struct value *places)
{
    enum rounding rounding = (enum rounding)call->node->function->variant;
    int whole = whole_digits(call->args[0]->type);

    if (rounding != ROUND_FLOOR && rounding != ROUND_CEILING)
        return whole + 1;
    int64_t unit = places ? -MAX(places->integer, -FARTHEST_PLACE) : FARTHEST_PLACE;

    return (int)MAX(whole, unit) + 1;
}

static const struct type *rounded_integer_type(const struct type *type, int whole)
{
    const struct type *result = wider_integer(type);

    /* A type holds any number that has one digit fewer than its largest. */
    while (result->kind < TYPE_LARGEINT && whole_digits(result) <= whole)
        result = wider_integer(result);
    return result;
}

static const struct type *rounded_type(const struct call *call, const struct value *places)
{
    struct arena *arena = call->binder->arena;
    const struct type *type = call->args[0]->type;

    if (!has_fixed_point(type))
        return type;

    int whole = rounded_whole_digits(call, places);

    if (type_is_integer(type))
        return rounded_integer_type(type, whole);

    int scale = places ? (int)MIN(MAX(places->integer, 0), type->scale) : type->scale;
    const struct type *decimal = decimal_type(arena, whole, scale);
    bool may_keep_more = type->kind == TYPE_NUMBER && (!places || places->integer > scale);
    bool may_overflow = !places && whole + scale > MAX_DECIMAL_DIGITS;

    return may_keep_more || may_overflow ? type_unrounded(arena, decimal) : decimal;
}

static bool bind_rounding(struct call *call)
{
    static const struct value zero = { .valid = true };
    const struct type *type = call->args[0]->type;
    const struct value *places = call->count == 2 ? expr_constant_value(call->args[1]) : &zero;

    if (type_is_integer(type) && places && places->valid && places->integer >= 0) {
        call->result = call->args[0];
        return true;
    }
    if (type->kind != TYPE_DECIMAL || !places || places->integer <= type->scale)
        call->args[0] = node_forget_rounding(call->binder, call->args[0]);
    if (type_is_real(type)) {
        call->node->type = type_of(TYPE_DOUBLE);
        call_use_row(call, round_real);
        return true;
    }

    const struct type *result = rounded_type(call, places);

    /* As a NUMBER, it would have lost its 39th digit before it was rounded. */
    if (type->kind != TYPE_LARGEINT)
        call_convert(call, 0, type_of(TYPE_NUMBER));
    call_compute_then_convert(call, type_of(TYPE_NUMBER), result);
    return true;
}

/* NaN and the infinities pass through, but finite arguments must not lead to one. */
static enum fault give_real(const struct row *row, double real, struct value *out)
{
    bool are_finite = true;

    for (size_t i = 0; i < row->count; i++)
        are_finite &= isfinite(row->args[i].real) != 0;
    out->real = real;
    return isfinite(real) || !are_finite ? FAULT_NONE : FAULT_RANGE;
}

enum { SQRT, EXP, LN, LOG2, LOG10 };

static enum fault apply_real(struct row *row, struct value *out)
{
    static double (*const maps[])(double) = {
        [SQRT] = sqrt, [EXP] = exp, [LN] = log, [LOG2] = log2, [LOG10] = log10,
    };

    return give_real(row, maps[row->variant](row->args[0].real), out);
}

static enum fault power(struct row *row, struct value *out)
{
    return give_real(row, pow(row->args[0].real, row->args[1].real), out);
}

static enum fault logarithm(struct row *row, struct value *out)
{
    double first = row->args[0].real;

    if (first <= 0)
        return FAULT_RANGE;
    return give_real(row, row->count == 1 ? log(first) : log(row->args[1].real) / log(first), out);
}

static enum fault pi(struct row *row, struct value *out)
{
    return give_real(row, M_PI, out);
}

static void random_reals(const struct expr *node, const struct column *args, struct column *out,
                         struct arena *arena)
{
    uint64_t *bits = ARENA_ARRAY(arena, uint64_t, out->rows);
    bool is_random = RAND_bytes((unsigned char *)bits, (int)(out->rows * sizeof *bits)) == 1;

    (void)node, (void)args;
    for (size_t i = 0; i < out->rows; i++) {
        out->reals[i] = is_random ? (double)(bits[i] >> 11) * 0x1p-53 : 0;
        if (!is_random)
            fail_row(arena, out, i, FAULT_INVALID_ARGUMENT);
    }
}

static const struct function functions[] = {
    { "abs", "number x", VARIES, "Without its sign.", "abs(-4)", "4", bind_absolute,
      .row = absolute },
    { "sign", "number x", TYPE_TINYINT, "-1, 0 or 1.", "sign(-4)", "-1", .row = sign },
    { "negative", "number x", VARIES, "-x.", "negative(-4)", "4", .bind = bind_negative },
    { "round dround", "number x, [integer places]", VARIES,
      "Rounds half away from zero. Negative places round to tens, hundreds and so on.",
      "round(-2.5)", "-3", bind_rounding, round_number, .variant = ROUND_HALF_AWAY },
    { "round_bankers", "number x, [integer places]", VARIES, "Rounds half to even.",
      "round_bankers(2.5)", "2", bind_rounding, round_number, .variant = ROUND_HALF_EVEN },
    { "truncate", "number x, [integer places]", VARIES, "Rounds toward zero.", "truncate(1.99, 1)",
      "1.9", bind_rounding, round_number, .variant = ROUND_TOWARD_ZERO },
    { "floor dfloor", "number x, [integer places]", VARIES, "Rounds down.", "floor(-1.5)", "-2",
      bind_rounding, round_number, .variant = ROUND_FLOOR },
    { "ceil ceiling dceil", "number x, [integer places]", VARIES, "Rounds up.", "ceil(-1.5)", "-1",
      bind_rounding, round_number, .variant = ROUND_CEILING },
    { "mod fmod", "number a, number b", VARIES, "a % b.", "mod(-7, 3)", "-1", .bind = bind_mod },
    { "pmod", "number a, number b", VARIES, "The remainder with the sign of b.", "pmod(-7, 3)", "2",
      .bind = bind_pmod },
    { "pow power", "double a, double b", TYPE_DOUBLE, "a to the power b.", "pow(2, 5)", "32",
      .row = power },
    { "sqrt", "double x", TYPE_DOUBLE, "The square root.", "sqrt(9)", "3", .row = apply_real,
      .variant = SQRT },
    { "exp", "double x", TYPE_DOUBLE, "e to the power x.", "exp(0)", "1", .row = apply_real,
      .variant = EXP },
    { "ln", "double x", TYPE_DOUBLE, "The natural logarithm.", "ln(1)", "0", .row = apply_real,
      .variant = LN },
    { "log2", "double x", TYPE_DOUBLE, "The logarithm to base 2.", "log2(8)", "3",
      .row = apply_real, .variant = LOG2 },
    { "log10", "double x", TYPE_DOUBLE, "The logarithm to base 10.", "log10(1000)", "3",
      .row = apply_real, .variant = LOG10 },
    { "log", "double base, [double x]", TYPE_DOUBLE,
      "The logarithm of x to that base. With one argument it is ln().", "log(3, 9)", "2",
      .row = logarithm },
    { "pi", "", TYPE_DOUBLE, "The number pi.", "pi()", "3.141592653589793", .row = pi },
    { "rand random", "", TYPE_DOUBLE, "A random number from 0 up to 1 for each row.",
      "floor(rand())", "0", .batch = random_reals, .is_random = true },
};

const struct family number_family = { "Numbers", functions, COUNT(functions) };

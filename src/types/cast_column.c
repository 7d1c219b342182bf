/* From one type to another, a column at a time. */
#include "types/binary.h"
#include "types/calendar.h"
#include "types/convert.h"
#include "types/number.h"

void cast_row(const struct column_job *job, size_t row)
{
    struct value value = column_get(job->in, row);
    const struct type *to = job->out->type;
    enum fault fault = job->spelling && value.valid
                           ? value_parse_spelt(job->context, job->spelling, value.text, to, &value)
                           : value_cast(job->context, job->in->type, &value, to, &value);

    column_set(job->out, row, &value);
    column_mark(job->context->arena, job->out, row, fault);
}

static bool is_small_integer(const struct type *type)
{
    return type->kind >= TYPE_BOOLEAN && type->kind <= TYPE_BIGINT;
}

/* Whether every value of `from` is, bit for bit, the same value of `to`. */
static bool is_subset(const struct type *from, const struct type *to)
{
    if ((is_small_integer(from) && is_small_integer(to)) ||
        (type_is_real(from) && type_is_real(to)))
        return from->kind <= to->kind;
    if (from->kind == TYPE_DECIMAL && to->kind == TYPE_DECIMAL)
        return from->scale == to->scale && from->precision <= to->precision;
    if (type_has_time(from) && from->kind == to->kind)
        return from->scale <= to->scale;
    return (type_is_binary(from) && type_is_binary(to)) ||
           (type_is_string(from) && type_is_string(to)) ||
           (type_is_json(from) && type_is_json(to)) || type_equal(from, to);
}

static inline struct number number_at(const struct row_loop *loop, size_t row)
{
    if (loop->from.kind == TYPE_NUMBER)
        return loop->in.numbers[row];
    if (loop->from.kind == TYPE_DECIMAL)
        return (struct number){ loop->in.wides[row], -loop->from.scale };
    return (struct number){ loop->in.integers[row], 0 };
}

static inline bool to_integer(const struct row_loop *loop, size_t row)
{
    struct number number = number_at(loop, row);
    int128 integer = number.digits;
    int64_t largest = largest_integer(&loop->to);

    if (number.exponent && number_to_integer(number, &integer))
        return false;
    loop->out.integers[row] = (int64_t)integer;
    return integer <= largest && integer >= -largest;
}

static inline bool to_number(const struct row_loop *loop, size_t row)
{
    loop->out.numbers[row] = number_at(loop, row);
    return true;
}

static inline bool to_double(const struct row_loop *loop, size_t row)
{
    loop->out.reals[row] = number_to_real(number_at(loop, row));
    return __builtin_isfinite(loop->out.reals[row]);
}

/* Rounding is common here, so it has a loop that marks it and goes on. */
static bool to_decimals(const struct column_job *job)
{
    const struct row_loop loop = { *job->in, *job->out, *job->in->type, *job->out->type };

    for (size_t row = 0; row < loop.in.rows; row++) {
        enum fault fault = number_to_decimal(number_at(&loop, row), loop.to.precision,
                                             loop.to.scale, &loop.out.wides[row]);

        if (fault > FAULT_ROUNDED || !loop.in.valid[row])
            cast_row(job, row);
        else if (fault)
            column_mark(job->context->arena, job->out, row, fault);
    }
    return true;
}

static bool cast_exact_rows(const struct column_job *job)
{
    switch (job->out->type->kind) {
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INT:
    case TYPE_BIGINT:
        return cast_rows(job, to_integer);
    case TYPE_DECIMAL:
        return to_decimals(job);
    case TYPE_NUMBER:
        return cast_rows(job, to_number);
    case TYPE_DOUBLE:
        return cast_rows(job, to_double);
    default:
        return false;
    }
}

static inline bool to_midnight(const struct row_loop *loop, size_t row)
{
    loop->out.integers[row] = loop->in.integers[row] * MICROS_PER_DAY;
    return true;
}

static inline bool to_same_text(const struct row_loop *loop, size_t row)
{
    loop->out.texts[row] = loop->in.texts[row];
    return binary_is_plain_text(loop->in.texts[row]);
}

static bool cast_rows_quickly(const struct column_job *job)
{
    const struct type *from = job->in->type;

    if (type_is_string(from))
        return job->in->padded && cast_text_rows(job);
    if (type_is_binary(from))
        return from->text_form != TEXT_FORM_HEX && type_is_string(job->out->type) &&
               cast_rows(job, to_same_text);
    if (is_small_integer(from) || from->kind == TYPE_DECIMAL || from->kind == TYPE_NUMBER)
        return cast_exact_rows(job);
    return from->kind == TYPE_DATE && job->out->type->kind == TYPE_DATETIME &&
           cast_rows(job, to_midnight);
}

struct column column_cast(const struct cast_context *context, const struct column *column,
                          const struct type *to)
{
    return column_cast_spelt(context, NULL, column, to);
}

struct column column_cast_spelt(const struct cast_context *context, const struct spelling *spelling,
                                const struct column *column, const struct type *to)
{
    struct column out = *column;

    if (is_subset(column->type, to)) {
        out.type = to;
        out.faults = NULL;
        return out;
    }
    const struct column_job job = { context, column, &out,
                                    type_is_string(column->type) ? spelling : NULL };

    out = column_new(context->arena, to, column->rows);
    memset(out.valid, true, out.rows);
    if (!cast_rows_quickly(&job))
        for (size_t row = 0; row < out.rows; row++)
            cast_row(&job, row);
    return out;
}

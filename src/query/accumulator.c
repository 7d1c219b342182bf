#include "query/accumulator.h"

#include <math.h>

#include "base/limits.h"
#include "query/runner.h"
#include "types/number.h"
#include "types/packing.h"

static bool is_total(const struct aggregate *aggregate)
{
    return aggregate->kind == AGGREGATE_SUM || aggregate->kind == AGGREGATE_AVG;
}

static bool refuse_overflow(const struct aggregate *aggregate, struct lade_error *err)
{
    term_refuse(&aggregate->argument, fault_describe(FAULT_RANGE), err);
    if (!type_is_real(aggregate->gathered))
        error_hint(err, "For an approximate result, cast the argument to DOUBLE.");
    return false;
}

struct column accumulator_pair(const struct aggregate *aggregate, const struct column *rank,
                               const struct column *argument, struct arena *arena)
{
    struct column pairs = column_new(arena, aggregate->gathered, rank->rows);
    struct value *items = ARENA_ARRAY(arena, struct value, 2 * rank->rows);

    for (size_t row = 0; row < rank->rows; row++, items += 2) {
        items[0] = column_get(rank, row);
        items[1] = column_get(argument, row);

        const struct value pair = { .list = { items, 2 },
                                    .valid = items[0].valid && items[1].valid };

        column_set(&pairs, row, &pair);
        if (column_fault(rank, row) > FAULT_ROUNDED)
            column_mark(arena, &pairs, row, column_fault(rank, row));
    }
    column_inherit_faults(arena, &pairs, argument);
    return pairs;
}

struct accumulator accumulator_of_row(const struct aggregate *aggregate,
                                      const struct column *argument, size_t row)
{
    if (!aggregate->argument.expr)
        return (struct accumulator){ .count = 1 };
    return (struct accumulator){
        .value = column_get(argument, row),
        .count = argument->valid[row],
        .fault = column_fault(argument, row),
    };
}

static bool add(const struct aggregate *aggregate, struct accumulator *total,
                const struct accumulator *later, struct lade_error *err)
{
    struct value *sum = &total->value;
    const struct value *addend = &later->value;

    sum->valid = true;
    if (aggregate->gathered->kind == TYPE_NUMBER) {
        enum fault fault = number_add(sum->number, addend->number, &sum->number);

        total->fault = MAX(total->fault, fault);
        return fault <= FAULT_ROUNDED || refuse_overflow(aggregate, err);
    }
    if (aggregate->gathered->kind == TYPE_DOUBLE) {
        bool were_finite = isfinite(sum->real) && isfinite(addend->real);

        sum->real += addend->real;
        return isfinite(sum->real) || !were_finite || refuse_overflow(aggregate, err);
    }
    if (__builtin_add_overflow(sum->wide, addend->wide, &sum->wide))
        total->carry += addend->wide < 0 ? -1 : 1;
    total->carry += later->carry;
    return true;
}

/* Room doubles, so it follows from the length and need not be recorded. */
static size_t room_for(size_t length)
{
    return length <= 8 ? 8 : (size_t)2 << (63 - __builtin_clzll(length - 1));
}

static bool concatenate(const struct aggregate *aggregate, struct accumulator *list,
                        struct text item, struct arena *arena, struct lade_error *err)
{
    struct text separator = list->count ? aggregate->separator : TEXT("");
    size_t used = list->value.text.length, length = used + separator.length + item.length;

    if (length > MAX_COMPUTED_BYTES)
        return term_refuse(&aggregate->argument, fault_describe(FAULT_TOO_LARGE), err);
    if (!list->room || length > room_for(used)) {
        char *larger = arena_alloc(arena, room_for(length));

        list->room = list->room ? memcpy(larger, list->room, used) : larger;
    }
    if (separator.length)
        memcpy(list->room + used, separator.bytes, separator.length);
    if (item.length)
        memcpy(list->room + used + separator.length, item.bytes, item.length);
    list->value = (struct value){ .text = { list->room, length }, .valid = true };
    return true;
}

/* For the aggregates that choose one of their values. */
static bool replaces(const struct aggregate *aggregate, const struct value *later,
                     const struct value *held)
{
    if (!held->valid || aggregate->kind == AGGREGATE_ANY_VALUE)
        return !held->valid;

    const bool wants_least =
        aggregate->kind == AGGREGATE_MIN || aggregate->kind == AGGREGATE_MIN_BY;
    const int order = aggregate->rank.expr ? value_compare(expr_type(aggregate->rank.expr),
                                                           later->list.items, held->list.items)
                                           : value_compare(aggregate->gathered, later, held);

    return wants_least ? order < 0 : order > 0;
}

static void take_value(const struct aggregate *aggregate, struct accumulator *accumulator,
                       const struct accumulator *later, struct arena *arena)
{
    accumulator->value = value_copy(aggregate->gathered, &later->value, arena);
    if (accumulator->fault <= FAULT_ROUNDED)
        accumulator->fault = later->fault;
}

bool accumulator_merge(const struct aggregate *aggregate, struct accumulator *accumulator,
                       const struct accumulator *later, struct arena *arena, struct lade_error *err)
{
    bool ok = true;

    /* Lost digits matter only in a value that goes into the result. */
    if (later->fault > FAULT_ROUNDED || is_total(aggregate) ||
        aggregate->kind == AGGREGATE_GROUP_CONCAT)
        accumulator->fault = MAX(accumulator->fault, later->fault);
    if (!later->count)
        return true;
    if (is_total(aggregate))
        ok = add(aggregate, accumulator, later, err);
    else if (aggregate->kind == AGGREGATE_GROUP_CONCAT)
        ok = concatenate(aggregate, accumulator, later->value.text, arena, err);
    else if (aggregate->kind != AGGREGATE_COUNT &&
             replaces(aggregate, &later->value, &accumulator->value))
        take_value(aggregate, accumulator, later, arena);
    accumulator->count += later->count;
    return ok;
}

/* The average of a 192-bit sum, with `more_digits` after its point, rounded half away from zero. */
static int128 average_wide(struct accumulator *total, int more_digits)
{
    uint128 low = (uint128)total->value.wide, count = (uint128)total->count, quotient = 0;
    int64_t high = total->carry - (total->value.wide < 0);
    bool negative = high < 0;

    if (negative) {
        high = -high - (low != 0);
        low = -low;
    }

    uint128 remainder = (uint128)high, scale = (uint128)powers_of_ten[more_digits];

    for (int shift = 64; shift >= 0; shift -= 64) {
        remainder = remainder << 64 | (uint64_t)(low >> shift);
        quotient = quotient << 64 | remainder / count;
        remainder %= count;
    }
    if (remainder * scale % count)
        total->fault = MAX(total->fault, FAULT_ROUNDED);
    quotient = quotient * scale + (2 * remainder * scale + count) / (2 * count);
    return (int128)(negative ? -quotient : quotient);
}

static bool average_numbers(const struct type *result, struct accumulator *total)
{
    struct number count = { total->count, 0 }, average;
    enum fault fault = number_divide(total->value.number, count, &average);

    total->value.number = average;
    if (fault <= FAULT_ROUNDED && result->kind == TYPE_DECIMAL)
        fault = fault_graver(fault, number_to_decimal(average, result->precision, result->scale,
                                                      &total->value.wide));
    total->fault = MAX(total->fault, fault);
    return fault <= FAULT_ROUNDED;
}

static bool finish_average(const struct aggregate *aggregate, struct accumulator *total)
{
    struct value *value = &total->value;

    switch (aggregate->gathered->kind) {
    case TYPE_DOUBLE:
        value->real /= (double)total->count;
        return true;
    case TYPE_DECIMAL:
        value->wide = average_wide(total, aggregate->result->scale - aggregate->gathered->scale);
        return true;
    case TYPE_NUMBER:
        return average_numbers(aggregate->result, total);
    default:
        /* A long double holds any BIGINT, and leaves bits to spare for the rounding. */
        value->real = (double)((long double)value->wide / (long double)total->count);
        return true;
    }
}

static bool finish_sum(const struct aggregate *aggregate, struct accumulator *total)
{
    int128 sum = total->value.wide, too_long = powers_of_ten[MAX_DECIMAL_DIGITS];

    switch (aggregate->result->kind) {
    case TYPE_BIGINT:
        total->value.integer = (int64_t)sum;
        return sum == total->value.integer;
    case TYPE_DECIMAL:
        return !total->carry && sum > -too_long && sum < too_long;
    default:
        return !total->carry;
    }
}

bool accumulator_finish(const struct aggregate *aggregate, struct accumulator *accumulator,
                        struct lade_error *err)
{
    if (aggregate->kind == AGGREGATE_COUNT)
        accumulator->value = (struct value){ .integer = accumulator->count, .valid = true };
    if (aggregate->kind == AGGREGATE_COUNT && accumulator->fault == FAULT_ROUNDED)
        accumulator->fault = FAULT_NONE;
    if (aggregate->rank.expr && accumulator->value.valid)
        accumulator->value = accumulator->value.list.items[1];
    if (!is_total(aggregate) || !accumulator->count)
        return true;
    return (aggregate->kind == AGGREGATE_SUM ? finish_sum(aggregate, accumulator)
                                             : finish_average(aggregate, accumulator)) ||
           refuse_overflow(aggregate, err);
}

void accumulator_pack(const struct aggregate *aggregate, const struct accumulator *accumulator,
                      struct buffer *out)
{
    pack_value(out, aggregate->gathered, &accumulator->value, accumulator->fault);
    pack_integer(out, accumulator->count);
    if (is_total(aggregate))
        pack_integer(out, accumulator->carry);
}

struct accumulator accumulator_unpack(const struct aggregate *aggregate, const char **packed,
                                      struct arena *arena)
{
    struct accumulator accumulator = { 0 };

    accumulator.fault = unpack_value(packed, aggregate->gathered, arena, &accumulator.value);
    accumulator.count = (int64_t)unpack_integer(packed);
    if (is_total(aggregate))
        accumulator.carry = (int64_t)unpack_integer(packed);
    return accumulator;
}

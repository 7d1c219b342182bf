#include "targets/sql/merge_rules.h"

#include <math.h>

#include "types/number.h"

bool integer_fits(const struct type *type, int64_t integer)
{
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return integer == 0 || integer == 1;
    case TYPE_TINYINT:
        return integer == (int8_t)integer;
    case TYPE_SMALLINT:
        return integer == (int16_t)integer;
    case TYPE_INT:
        return integer == (int32_t)integer;
    default:
        return true;
    }
}

static bool add(const struct type *type, const struct value *a, const struct value *b,
                struct value *sum)
{
    __int128 wide;

    *sum = (struct value){ .valid = true };
    if (type_is_real(type)) {
        sum->real = type->kind == TYPE_FLOAT ? (float)(a->real + b->real) : a->real + b->real;
        return isfinite(sum->real) || !isfinite(a->real) || !isfinite(b->real);
    }
    if (type_layout(type) == LAYOUT_INTEGER)
        return !__builtin_add_overflow(a->integer, b->integer, &sum->integer) &&
               integer_fits(type, sum->integer);
    if (__builtin_add_overflow(a->wide, b->wide, &wide))
        return false;
    sum->wide = wide;
    return type->kind == TYPE_LARGEINT ||
           (wide < powers_of_ten[type->precision] && wide > -powers_of_ten[type->precision]);
}

bool value_merge(enum merge_rule rule, const struct type *type, const struct value *stored,
                 const struct value *incoming, struct value *out)
{
    bool take = rule == MERGE_REPLACE || (rule != MERGE_KEEP && incoming->valid);

    if (stored->valid && incoming->valid) {
        if (rule == MERGE_SUM)
            return add(type, stored, incoming, out);
        if (rule == MERGE_MIN)
            take = value_compare(type, incoming, stored) < 0;
        if (rule == MERGE_MAX)
            take = value_compare(type, incoming, stored) > 0;
    }
    *out = take ? *incoming : *stored;
    return true;
}

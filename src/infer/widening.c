#include "infer/widening.h"

#include <float.h>
#include <strings.h>

#include "infer/schemas.h"
#include "infer/typing.h"
#include "targets/schema_change.h"
#include "types/prints_back.h"

/* A DECIMAL gives up no more of its digits before the point than leaves these. */
#define LEAST_WHOLE_DIGITS 6

/* One that holds every value of both. */
static const struct type *type_for_both(struct arena *arena, const struct type *a,
                                        const struct type *b)
{
    struct field both = { "", a }, other = { "", b };

    schemas_merge(arena, &(struct fields){ &other, 1 }, &(struct fields){ &both, 1 });
    return both.type;
}

static bool has_room(const struct type *type, const struct evidence *evidence, struct digits digits)
{
    if (type_is_integer(type) && evidence_count(evidence, SEEN_EXPONENT))
        return false;
    if (type->kind == TYPE_BIGINT && evidence_count(evidence, SEEN_BEYOND_BIGINT))
        return false;
    return digits.whole <= whole_digits(type) && digits.unpadded_scale <= type->scale;
}

const struct type *widen_for_numbers(struct inference *inference,
                                     const struct inferred_column *column)
{
    struct arena *arena = inference->planner->arena;
    const struct evidence *evidence = &column->evidence;
    const struct digits digits =
        evidence->digits[number_styles[column->reading.style].decimal == ','];
    const struct type *stored = column->stored->type, *own = typing_own_type(inference, column);

    if (type_is_real(stored) && evidence_count(evidence, SEEN_BEYOND_DOUBLE))
        return typing_text_type(inference, column);
    if (type_is_real(stored))
        return digits.whole + digits.unpadded_scale > FLT_DIG ? type_of(TYPE_DOUBLE) : stored;
    if (has_room(stored, evidence, digits))
        return stored;
    if (!type_is_integer(own) && own->kind != TYPE_DECIMAL)
        return typing_text_type(inference, column);
    if (type_is_integer(stored) && type_is_integer(own))
        return own->kind > stored->kind ? own : typing_text_type(inference, column);

    const int scale = MAX(stored->scale, own->scale);
    const int whole =
        digits.whole <= whole_digits(stored) ? whole_digits(stored) : whole_digits(own);

    if (MAX(digits.whole, MIN(whole, LEAST_WHOLE_DIGITS)) + scale > MAX_DECIMAL_DIGITS)
        return typing_text_type(inference, column);
    /* At 38 digits, decimals are gained only at the cost of digits that no value may need. */
    return type_decimal(arena, MIN(whole + scale, MAX_DECIMAL_DIGITS), scale);
}

const struct type *widen_for_times(const struct inferred_column *column)
{
    const struct type *stored = column->stored->type;
    const int scale = column->evidence.time_scale;

    if (stored->kind == TYPE_DATE)
        return evidence_count(&column->evidence, SEEN_TIME) ? type_datetime(scale) : stored;
    return scale > stored->scale ? type_time_like(stored, scale) : stored;
}

static size_t find_member(const struct type *type, const char *name)
{
    for (size_t i = 0; i < type->members.count; i++)
        if (strcasecmp(type->members.items[i].name, name) == 0)
            return i;
    return NOT_FOUND;
}

/* Structs that share no name are read by the places of their members. */
static bool goes_by_name(const struct type *stored, const struct type *given)
{
    for (size_t i = 0; stored->kind == TYPE_STRUCT && i < given->members.count; i++)
        if (find_member(stored, given->members.items[i].name) != NOT_FOUND)
            return true;
    return false;
}

/* The member of `given` that feeds this one of `stored`, or NULL. */
static const struct type *feeder_of(const struct type *stored, const struct type *given,
                                    size_t member)
{
    const size_t place = goes_by_name(stored, given)
                             ? find_member(given, stored->members.items[member].name)
                             : member;

    return place < given->members.count ? given->members.items[place].type : NULL;
}

static const struct type *widen_members(struct arena *arena, const struct type *stored,
                                        const struct type *given, bool adds_members)
{
    const bool by_name = goes_by_name(stored, given);
    struct type *wider = ARENA_NEW(arena, struct type);

    wider->kind = stored->kind;
    for (size_t i = 0; i < stored->members.count; i++) {
        struct field member = stored->members.items[i];
        const struct type *feeder = feeder_of(stored, given, i);

        if (feeder) {
            const struct type *type = widen_for_type(arena, member.type, feeder, adds_members);

            member.type = nested_type_grows(member.type, type) ? type : member.type;
        }
        *LIST_PUSH(arena, &wider->members) = member;
    }
    for (size_t i = 0; by_name && adds_members && i < given->members.count; i++)
        if (find_member(stored, given->members.items[i].name) == NOT_FOUND)
            *LIST_PUSH(arena, &wider->members) = given->members.items[i];
    return type_equal(stored, wider) ? stored : wider;
}

const struct type *widen_for_type(struct arena *arena, const struct type *stored,
                                  const struct type *given, bool adds_members)
{
    if (type_is_nested(stored) && stored->kind == given->kind)
        return widen_members(arena, stored, given, adds_members);
    if (type_layout(stored) == LAYOUT_TEXT || (type_is_real(stored) && type_is_integer(given)))
        return stored;
    if (type_is_integer(stored) && type_is_real(given))
        return type_of(TYPE_DOUBLE);
    if (type_is_temporal(stored) && type_is_temporal(given) && type_has_time(given))
        return type_has_time(stored) && stored->scale >= given->scale
                   ? stored
                   : type_time_like(stored, given->scale);

    const struct type *both = type_for_both(arena, stored, given);

    if (type_equal(both, stored))
        return stored;
    return type_layout(both) == LAYOUT_TEXT && !type_is_nested(stored) ? type_of(TYPE_STRING)
                                                                       : both;
}

const struct type *widen_for_any_value(struct arena *arena, const struct type *stored,
                                       const struct type *given)
{
    if (type_is_real(stored) && type_is_integer(given) && cast_may_respell(given, stored))
        return type_of(given->kind < TYPE_BIGINT ? TYPE_DOUBLE : TYPE_STRING);
    if (!type_is_nested(stored) || stored->kind != given->kind)
        return cast_may_respell(given, stored) ? widen_for_type(arena, stored, given, false)
                                               : stored;
    struct type *wider = ARENA_NEW(arena, struct type);

    wider->kind = stored->kind;
    for (size_t i = 0; i < stored->members.count; i++) {
        struct field member = stored->members.items[i];
        const struct type *feeder = feeder_of(stored, given, i);

        if (feeder)
            member.type = widen_for_any_value(arena, member.type, feeder);
        *LIST_PUSH(arena, &wider->members) = member;
    }
    return wider;
}

bool zones_differ(const struct type *stored, const struct type *given)
{
    if (!type_is_nested(stored) || stored->kind != given->kind)
        return type_is_temporal(stored) && type_is_temporal(given) &&
               cast_changes_kind(given, stored);
    for (size_t i = 0; i < stored->members.count; i++) {
        const struct type *feeder = feeder_of(stored, given, i);

        if (feeder && zones_differ(stored->members.items[i].type, feeder))
            return true;
    }
    return false;
}

bool widening_loses_nothing(const struct type *from, const struct type *to)
{
    if (type_is_nested(from))
        return nested_type_grows(from, to);
    /* The ALTER refuses a stored value that has too many digits before the point. */
    if (to->kind == TYPE_DECIMAL && (type_is_integer(from) || from->kind == TYPE_DECIMAL))
        return to->scale >= from->scale;
    if (to->kind == TYPE_DOUBLE)
        return type_is_real(from) || (type_is_integer(from) && from->kind < TYPE_BIGINT);
    if (from->kind == TYPE_DECIMAL && from->scale)
        return false;
    return retype_is_widening(from, to);
}

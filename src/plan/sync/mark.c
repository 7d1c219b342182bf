#include "plan/sync/mark.h"

#include <math.h>

#include "base/clock.h"
#include "types/calendar.h"
#include "types/cast.h"

/* Kiribati's clocks are 14 hours ahead of UTC, and a source's clock may be a little fast. */
#define LATEST_ZONE_MICROS (14 * 3600 * MICROS_PER_SECOND)
#define CLOCK_SKEW_MICROS (300 * MICROS_PER_SECOND)
/* When more numbers than this lie beyond a gap, the sequence has really moved on. */
#define MOST_WILD_NUMBERS 16
#define LEAST_WILD_GAP 1000

struct mark *mark_new(const struct type *type, bool is_keyed, const struct zone *zone,
                      struct arena *arena)
{
    struct mark *mark = ARENA_NEW(arena, struct mark);

    mark->type = type;
    mark->is_keyed = is_keyed;
    mark->now = clock_now();
    mark->now_latest = mark->now + CLOCK_SKEW_MICROS;
    if (!type_is_instant(type)) {
        mark->now = zone_to_wall(zone, mark->now);
        mark->now_latest += LATEST_ZONE_MICROS;
    }
    if (type->kind == TYPE_DATE) {
        mark->now /= MICROS_PER_DAY;
        mark->now_latest /= MICROS_PER_DAY;
    }
    return mark;
}

/* SQLite keeps times as text. A value that is no time counts as long past. */
static int64_t time_of(const struct mark *mark, const struct value *value)
{
    struct value time = { 0 };

    if (!value->valid)
        return INT64_MIN;
    if (type_is_temporal(mark->type))
        return value->integer;
    if (!type_is_string(mark->type) || value->text.length < strlen("YYYY-MM-DD") ||
        value->text.bytes[4] != '-' || value->text.bytes[7] != '-')
        return INT64_MIN;
    value_parse(&(struct cast_context){ 0 }, value->text, type_datetime(MAX_DATETIME_SCALE), &time);
    return time.valid ? time.integer : INT64_MIN;
}

bool mark_is_in_future(const struct mark *mark, const struct value *value)
{
    return time_of(mark, value) > mark->now;
}

bool mark_is_in_far_future(const struct mark *mark, const struct value *value)
{
    return time_of(mark, value) > mark->now_latest;
}

/* How many outliers are below the value. */
static size_t rank_of(const struct mark *mark, const struct value *value)
{
    size_t low = 0, high = mark->outlier_count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (value_compare(mark->type, &mark->outliers[middle], value) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_at(const struct mark *mark, size_t rank, const struct value *value)
{
    return rank < mark->outlier_count &&
           value_compare(mark->type, &mark->outliers[rank], value) == 0;
}

bool mark_lists(const struct mark *mark, const struct value *value)
{
    return is_at(mark, rank_of(mark, value), value);
}

static void add_outlier(struct mark *mark, const struct value *value)
{
    size_t rank = rank_of(mark, value);
    struct value *place = &mark->outliers[rank];

    if (is_at(mark, rank, value))
        return;
    memmove(place + 1, place, (mark->outlier_count - rank) * sizeof *place);
    *place = *value;
    mark->outlier_count++;
}

static struct value take_lowest_outlier(struct mark *mark)
{
    struct value lowest = mark->outliers[0];

    mark->outlier_count--;
    memmove(mark->outliers, mark->outliers + 1, mark->outlier_count * sizeof lowest);
    return lowest;
}

static void raise_to(struct mark *mark, struct value value)
{
    if (value_compare(mark->type, &value, &mark->value) > 0)
        mark->value = value;
}

void mark_offer(struct mark *mark, const struct value *value)
{
    if (value_compare(mark->type, value, &mark->value) <= 0)
        return;
    if (type_is_numeric(mark->type)) {
        /* Which of the highest numbers are wild shows only when all have been seen. */
        add_outlier(mark, value);
        if (mark->outlier_count > MOST_WILD_NUMBERS)
            mark->value = take_lowest_outlier(mark);
        return;
    }
    if (!mark_is_in_future(mark, value)) {
        mark->value = *value;
        return;
    }
    add_outlier(mark, value);
    if (mark->outlier_count <= MOST_OUTLIERS)
        return;

    struct value lowest = take_lowest_outlier(mark);

    /* Without keys, a value that is neither listed nor under the mark would be taken again. */
    mark->has_overflowed = true;
    if (!mark->is_keyed)
        raise_to(mark, lowest);
}

static double real_of(const struct mark *mark, const struct value *value)
{
    struct value real;

    value_cast(&(struct cast_context){ 0 }, mark->type, value, type_of(TYPE_DOUBLE), &real);
    return real.valid ? real.real : INFINITY;
}

static bool is_outlier(const struct mark *mark, const struct value *value)
{
    if (value_compare(mark->type, value, &mark->value) <= 0)
        return false;
    if (!type_is_numeric(mark->type))
        return true;
    if (!mark->value.valid)
        return false;

    double below = real_of(mark, &mark->value);
    double gap = real_of(mark, value) - below;

    return isnan(gap) || gap > MAX(LEAST_WILD_GAP, fabs(below) / 2);
}

void mark_settle(struct mark *mark)
{
    while (mark->outlier_count && !is_outlier(mark, &mark->outliers[0]))
        raise_to(mark, take_lowest_outlier(mark));
}

void mark_copy_text(struct mark *mark, struct arena *arena)
{
    mark->value = value_copy(mark->type, &mark->value, arena);
    for (size_t i = 0; i < mark->outlier_count; i++)
        mark->outliers[i] = value_copy(mark->type, &mark->outliers[i], arena);
}

void mark_keep_text(struct mark *mark, struct arena *arena)
{
    struct arena kept = { 0 };

    mark_copy_text(mark, &kept);
    arena_free(arena);
    *arena = kept;
}

/* No number or time has a semicolon in it. */
const char *mark_print_outliers(const struct mark *mark, struct arena *arena)
{
    struct buffer printed = { 0 };

    for (size_t i = 0; i < mark->outlier_count; i++) {
        if (i)
            buffer_add_char(&printed, ';');
        value_print(&printed, mark->type, &mark->outliers[i]);
    }
    return buffer_finish(&printed, arena).bytes;
}

bool mark_parse(struct mark *mark, const char *value, const char *outliers, struct arena *arena)
{
    const struct cast_context context = { .arena = arena };

    if (*value && value_parse(&context, text_of(value), mark->type, &mark->value) != FAULT_NONE)
        return false;
    while (outliers && *outliers && mark->outlier_count < MOST_OUTLIERS) {
        struct text printed = { outliers, strcspn(outliers, ";") };
        struct value outlier;

        if (value_parse(&context, printed, mark->type, &outlier) != FAULT_NONE)
            return false;
        add_outlier(mark, &outlier);
        outliers += printed.length + (outliers[printed.length] == ';');
    }
    return true;
}

#include "inputs/sync/mark.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "types/calendar.h"
#include "types/cast.h"

/* Kiribati's clocks are 14 hours ahead of UTC, and a source's clock may be a little fast. */
#define LATEST_ZONE_MICROS (14 * 3600 * MICROS_PER_SECOND)
#define CLOCK_SKEW_MICROS (300 * MICROS_PER_SECOND)
/* When more values than this lie beyond a gap, the sequence has really moved on. */
#define MOST_WILD_VALUES 16
#define LEAST_WILD_GAP 1000
/* In 2001. From a lower number, the gap to the present is wild anyway. */
#define LEAST_EPOCH_SECONDS 1e9

struct mark *mark_new(const struct type *type, bool is_keyed, const struct zone *zone,
                      struct arena *arena)
{
    struct mark *mark = ARENA_NEW(arena, struct mark);

    mark->type = type;
    mark->is_keyed = is_keyed;
    mark->now = clock_now();
    mark->now_latest = mark->now + CLOCK_SKEW_MICROS;
    if (!type_is_instant(type) && !type_is_numeric(type)) {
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

bool mark_is_plain_text(const struct mark *mark, const struct value *value)
{
    return value->valid && type_is_string(mark->type) && time_of(mark, value) == INT64_MIN;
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

size_t mark_find(const struct mark *mark, const struct value *value)
{
    int order = value_compare(mark->type, value, &mark->value);

    if (!value->valid || order < 0)
        return NOT_FOUND;
    if (order == 0)
        return 0;
    size_t rank = rank_of(mark, value);

    return is_at(mark, rank, value) ? rank + 1 : NOT_FOUND;
}

const struct value *mark_value_at(const struct mark *mark, size_t place)
{
    return place ? &mark->outliers[place - 1] : &mark->value;
}

static void add_outlier(struct mark *mark, const struct value *value, struct tally tally)
{
    size_t rank = rank_of(mark, value), above = mark->outlier_count - rank;

    if (is_at(mark, rank, value))
        return;
    memmove(&mark->outliers[rank + 1], &mark->outliers[rank], above * sizeof *value);
    memmove(&mark->tallies[rank + 2], &mark->tallies[rank + 1], above * sizeof tally);
    mark->outliers[rank] = *value;
    mark->tallies[rank + 1] = tally;
    mark->outlier_count++;
}

static void drop_lowest_outlier(struct mark *mark)
{
    size_t left = --mark->outlier_count;

    memmove(&mark->outliers[0], &mark->outliers[1], left * sizeof *mark->outliers);
    memmove(&mark->tallies[1], &mark->tallies[2], left * sizeof *mark->tallies);
}

static void rise_to_lowest_outlier(struct mark *mark)
{
    if (value_compare(mark->type, &mark->outliers[0], &mark->value) > 0) {
        mark->value = mark->outliers[0];
        mark->tallies[0] = mark->tallies[1];
    }
    drop_lowest_outlier(mark);
}

/* Whether a word such as "unknown" would be a stray among times. */
static bool has_times(const struct mark *mark)
{
    return time_of(mark, &mark->value) != INT64_MIN ||
           (mark->outlier_count && time_of(mark, &mark->outliers[0]) != INT64_MIN);
}

bool mark_goes_by_plain_text(const struct mark *mark)
{
    return type_is_string(mark->type) && (mark->value.valid || mark->outlier_count) &&
           !has_times(mark);
}

void mark_offer(struct mark *mark, const struct value *value)
{
    if (value_compare(mark->type, value, &mark->value) <= 0)
        return;
    if (type_is_numeric(mark->type)) {
        /* Which of the highest numbers are wild shows only when all have been seen. */
        add_outlier(mark, value, (struct tally){ 0 });
        if (mark->outlier_count > MOST_WILD_VALUES)
            rise_to_lowest_outlier(mark);
        return;
    }
    int64_t time = time_of(mark, value);
    bool is_plain_text = type_is_string(mark->type) && time == INT64_MIN;

    if (time <= mark->now && !is_plain_text) {
        mark->value = *value;
        mark->tallies[0] = (struct tally){ 0 };
        return;
    }
    add_outlier(mark, value, (struct tally){ 0 });
    if (is_plain_text && mark->outlier_count > MOST_WILD_VALUES && !has_times(mark))
        rise_to_lowest_outlier(mark);
    if (mark->outlier_count <= MOST_OUTLIERS)
        return;
    /* Without keys, a value that is neither listed nor under the mark would be taken again. */
    mark->has_overflowed |= !is_plain_text;
    if (mark->is_keyed)
        drop_lowest_outlier(mark);
    else
        rise_to_lowest_outlier(mark);
}

static double real_of(const struct mark *mark, const struct value *value)
{
    struct value real;

    value_cast(&(struct cast_context){ 0 }, mark->type, value, type_of(TYPE_DOUBLE), &real);
    return real.valid ? real.real : INFINITY;
}

/* Whether, as seconds since 1970 or a finer unit, one is in the past and the other in the future.
 */
static bool spans_present(const struct mark *mark, double below, double above)
{
    double now = (double)mark->now / MICROS_PER_SECOND;

    for (int64_t per_second = 1; per_second <= 1000000000; per_second *= 1000) {
        double unit = (double)per_second;

        if (below >= LEAST_EPOCH_SECONDS * unit && below <= now * unit)
            return above > now * unit;
    }
    return false;
}

static bool is_outlier(const struct mark *mark, const struct value *value)
{
    if (value_compare(mark->type, value, &mark->value) <= 0)
        return false;
    if (mark_is_plain_text(mark, value))
        return !mark_is_plain_text(mark, &mark->value);
    if (!type_is_numeric(mark->type))
        return true;
    if (!mark->value.valid)
        return false;

    double below = real_of(mark, &mark->value);
    double gap = real_of(mark, value) - below;

    if (gap <= LEAST_WILD_GAP)
        return false;
    return isnan(gap) || gap > fabs(below) / 2 || spans_present(mark, below, below + gap);
}

void mark_settle(struct mark *mark)
{
    while (mark->outlier_count && !is_outlier(mark, &mark->outliers[0]))
        rise_to_lowest_outlier(mark);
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

/* "ROWS,CHECKSUM," for the mark, and then ";ROWS,CHECKSUM,VALUE" for each outlier. */
const char *mark_print_outliers(const struct mark *mark, struct arena *arena)
{
    struct buffer printed = { 0 };

    for (size_t i = 0; i <= mark->outlier_count; i++) {
        buffer_printf(&printed, "%s%" PRIu64 ",%" PRIu64 ",", i ? ";" : "", mark->tallies[i].rows,
                      mark->tallies[i].checksum);
        if (i)
            value_print(&printed, mark->type, mark_value_at(mark, i));
    }
    return buffer_finish(&printed, arena).bytes;
}

static uint64_t take_number(const char **at)
{
    char *end;
    uint64_t number = strtoull(*at, &end, 10);

    *at = end + (*end == ',');
    return number;
}

static struct tally take_tally(const char **at)
{
    uint64_t rows = take_number(at);

    return (struct tally){ rows, take_number(at) };
}

bool mark_parse(struct mark *mark, const char *value, const char *outliers, struct arena *arena)
{
    const struct cast_context context = { .arena = arena };

    if (*value && value_parse(&context, text_of(value), mark->type, &mark->value) != FAULT_NONE)
        return false;
    mark->tallies[0] = outliers ? take_tally(&outliers) : (struct tally){ .rows = UNKNOWN_ROWS };
    while (outliers && *outliers == ';' && mark->outlier_count < MOST_OUTLIERS) {
        outliers++;
        struct tally tally = take_tally(&outliers);
        struct text printed = { outliers, strcspn(outliers, ";") };
        struct value outlier;

        if (value_parse(&context, printed, mark->type, &outlier) != FAULT_NONE)
            return false;
        add_outlier(mark, &outlier, tally);
        outliers += printed.length;
    }
    return true;
}

#include "catalog/table/series.h"

#include <stdio.h>
#include <strings.h>

#include "base/memory.h"
#include "types/calendar.h"

#define END_OF_TIME ((LAST_DAY + 1) * MICROS_PER_DAY)
#define STAMP_DIGITS 14

static const struct unit {
    const char *name;
    int digits; /* of a stamp, that tell one of its periods from the next */
    int months;
    int64_t micros;
} units[] = {
    { "year", 4, 12, 0 },
    { "quarter", 6, 3, 0 },
    { "month", 6, 1, 0 },
    { "week", 8, 0, 7 * MICROS_PER_DAY },
    { "day", 8, 0, MICROS_PER_DAY },
    { "hour", 10, 0, 3600 * MICROS_PER_SECOND },
    { "minute", 12, 0, 60 * MICROS_PER_SECOND },
    { "second", 14, 0, MICROS_PER_SECOND },
};

static const struct unit *find_unit(const struct type *type, const char *name)
{
    for (const struct unit *unit = units; unit < units + COUNT(units); unit++)
        if (strcasecmp(name, unit->name) == 0 &&
            (type_has_time(type) || (type->kind == TYPE_DATE && unit->digits <= 8)))
            return unit;
    return NULL;
}

bool series_has_unit(const struct type *type, const char *unit)
{
    return find_unit(type, unit) != NULL;
}

/* A series runs along a line of integers: those of its column, or microseconds. */
static int128 position_of(const struct type *type, const struct value *value)
{
    if (type->kind == TYPE_LARGEINT)
        return value->wide;
    return type->kind == TYPE_DATE ? value->integer * MICROS_PER_DAY : value->integer;
}

static struct bounds bounds_at(const struct partition_key *key, int128 position,
                               struct arena *arena)
{
    const struct type *type = key_column(key, 0)->type;
    struct edge edge = { .value.valid = true };

    if (type_is_temporal(type) && position >= END_OF_TIME)
        edge = (struct edge){ .is_greatest = true };
    else if (type->kind == TYPE_LARGEINT)
        edge.value.wide = position;
    else
        edge.value.integer =
            (int64_t)(type->kind == TYPE_DATE ? position / MICROS_PER_DAY : position);
    return edges_write(key, &edge, arena);
}

/* Where `steps` of the unit lead from `start`, but no further than `end`. */
static int128 advance(const struct unit *unit, int128 start, int128 steps, int128 end)
{
    if (unit && unit->months) {
        int64_t datetime = (int64_t)start;

        return datetime_add_months(&datetime, steps * unit->months) ? MIN(datetime, end) : end;
    }

    int128 distance = steps * (unit ? unit->micros : 1);

    return (uint128)distance >= (uint128)end - (uint128)start ? end : start + distance;
}

static const char *write_stamp(int128 start, int digits, const char *prefix, struct arena *arena)
{
    const struct civil c = civil_of_datetime((int64_t)start);
    const char *stamp = arena_printf(arena, "%04d%02d%02d%02d%02d%02d", c.year, c.month, c.day,
                                     c.hour, c.minute, c.second);

    return arena_printf(arena, "%s%.*s", prefix, digits, stamp);
}

static const char *name_range(const struct unit *unit, int128 start,
                              const struct partition_def *range, struct arena *arena)
{
    if (unit)
        return write_stamp(start, unit->digits, "p_", arena);
    return arena_printf(arena, "p_%.*s_%.*s", TEXT_ARG(range->lower.items[0].text),
                        TEXT_ARG(range->upper.items[0].text));
}

static bool read_ends(const struct planner *planner, const struct partition_key *key,
                      const struct partition_def *series, int128 *start, int128 *end,
                      struct lade_error *err)
{
    const struct edge *from, *to;

    if (!edges_read(planner, key, &series->lower, series->at, &from, err) ||
        !edges_read(planner, key, &series->upper, series->at, &to, err))
        return false;
    if (!from->value.valid || !to->value.valid || edges_compare(key, from, to) >= 0)
        return error_at(err, series->at, "FROM and TO must be two values in rising order");
    *start = position_of(key_column(key, 0)->type, &from->value);
    *end = position_of(key_column(key, 0)->type, &to->value);
    return true;
}

bool series_expand(const struct planner *planner, const struct partition_key *key,
                   const struct partition_def *series, struct partition_defs *out,
                   struct lade_error *err)
{
    const struct type *type = key_column(key, 0)->type;
    const struct unit *unit =
        find_unit(type, series->interval_unit ? series->interval_unit : "day");
    int128 start = 0, end = 0;

    if (key->count != 1 || !(type_is_integer(type) || type_is_temporal(type)))
        return error_at(err, series->at,
                        "FROM ... TO needs one partition column, of an integer type or a date");
    if (series->interval_unit && !unit)
        return error_at(err, series->at, "\"%s\" is not a unit of %s column \"%s\"",
                        series->interval_unit, type_name(planner->arena, type),
                        key_column(key, 0)->name);
    if (!read_ends(planner, key, series, &start, &end, err))
        return false;
    for (int128 lower = start, steps = 0; lower < end && out->count <= MAX_PARTITIONS;) {
        /* Counted from the start, so that a series from the 31st does not stay on the 28th. */
        int128 upper = advance(unit, start, steps += series->interval, end);
        struct partition_def *range = LIST_PUSH(planner->arena, out);

        *range = (struct partition_def){ .lower = bounds_at(key, lower, planner->arena),
                                         .upper = bounds_at(key, upper, planner->arena),
                                         .properties = series->properties,
                                         .at = series->at };
        range->name = name_range(unit, lower, range, planner->arena);
        lower = upper;
    }
    return true;
}

/* How a table makes ranges as rows need them, and what Doris would name those. */
struct periods {
    const struct unit *unit; /* NULL if it makes none */
    const char *prefix;
    int digits;
};

static struct periods periods_of(const struct partition_key *key)
{
    const struct table_def *table = key->table;
    const struct partitioning *partitioning = &table->partitioning;

    if (!partitioning->automatic || partitioning->kind != PARTITION_RANGE || key->count != 1)
        return (struct periods){ 0 };
    const struct type *type = key_column(key, 0)->type;

    if (partitioning->truncated_to)
        return (struct periods){ find_unit(type, partitioning->truncated_to), "p", STAMP_DIGITS };
    const char *period = property_string(&table->properties, "dynamic_partition.time_unit");
    const char *prefix = property_string(&table->properties, "dynamic_partition.prefix");
    const struct unit *unit = period ? find_unit(type, period) : NULL;

    return (struct periods){ unit, prefix ? prefix : "p", unit ? unit->digits : 0 };
}

static int64_t start_of_period(const struct unit *unit, int64_t moment)
{
    if (unit->months) {
        const struct civil c = civil_of_datetime(moment);

        return civil_to_datetime(&(struct civil){
            .year = c.year, .month = c.month - (c.month - 1) % unit->months, .day = 1 });
    }
    /* Weeks start on Monday, and day 0 was a Thursday. */
    int64_t since = (moment + 3 * MICROS_PER_DAY) % unit->micros;

    return MAX(moment - (since < 0 ? since + unit->micros : since), FIRST_DAY * MICROS_PER_DAY);
}

static struct partition_def period_at(const struct partition_key *key, struct periods periods,
                                      int64_t start, struct arena *arena)
{
    return (struct partition_def){
        .name = write_stamp(start, periods.digits, periods.prefix, arena),
        .lower = bounds_at(key, start, arena),
        .upper = bounds_at(key, advance(periods.unit, start, 1, END_OF_TIME), arena),
    };
}

/* The start of a period, from the first digits of its stamp. */
static bool read_stamp(struct periods periods, const char *text, int64_t *start)
{
    const size_t digits = (size_t)periods.digits;
    char stamp[] = "00000101000000";
    struct civil c = { 0 };

    if (strlen(text) != digits || strspn(text, "0123456789") != digits)
        return false;
    memcpy(stamp, text, digits);
    sscanf(stamp, "%4d%2d%2d%2d%2d%2d", &c.year, &c.month, &c.day, &c.hour, &c.minute, &c.second);
    if (!civil_is_valid(&c))
        return false;
    *start = civil_to_datetime(&c);
    return *start == start_of_period(periods.unit, *start);
}

const struct partition_def *series_find_automatic(const struct partition_key *key, const char *name,
                                                  struct arena *arena)
{
    const struct periods periods = periods_of(key);
    int64_t start;

    if (!periods.unit || strncasecmp(name, periods.prefix, strlen(periods.prefix)) != 0 ||
        !read_stamp(periods, name + strlen(periods.prefix), &start))
        return NULL;

    const struct partition_def found = period_at(key, periods, start, arena);

    return arena_copy(arena, &found, sizeof found);
}

void series_start_period(const struct partition_key *key, struct value *value)
{
    const struct unit *unit = periods_of(key).unit;

    if (!unit || !value->valid)
        return;
    const struct type *type = key_column(key, 0)->type;
    int64_t start = start_of_period(unit, (int64_t)position_of(type, value));

    value->integer = type->kind == TYPE_DATE ? date_of_datetime(start) : start;
}

bool series_describe_period(const struct partition_key *key, const struct value *start,
                            struct arena *arena, struct partition_def *out)
{
    const struct periods periods = periods_of(key);

    if (!periods.unit || !start->valid)
        return false;
    *out = period_at(key, periods, (int64_t)position_of(key_column(key, 0)->type, start), arena);
    return true;
}

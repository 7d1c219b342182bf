/*
 * Arithmetic on dates and times. It runs on the wall clock, where every day has 24 hours, except
 * that for an instant the hours and smaller units are the time that really passes.
 */
#include "expr/function.h"
#include "expr/typing.h"
#include "types/week.h"

/* The variant of a shift is its unit, negated to subtract. */
enum { YEAR = 1, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND, MICROSECOND };

/* A unit is so many months, or else so many microseconds. */
static const struct unit {
    const char *name;
    int64_t months, micros;
    int scale; /* the digits of a second that it needs */
} units[] = {
    [YEAR] = { "year", .months = 12 },
    [QUARTER] = { "quarter", .months = 3 },
    [MONTH] = { "month", .months = 1 },
    [WEEK] = { "week", .micros = 7 * MICROS_PER_DAY },
    [DAY] = { "day", .micros = MICROS_PER_DAY },
    [HOUR] = { "hour", .micros = 3600 * MICROS_PER_SECOND },
    [MINUTE] = { "minute", .micros = 60 * MICROS_PER_SECOND },
    [SECOND] = { "second", .micros = MICROS_PER_SECOND },
    [MILLISECOND] = { "millisecond", .micros = MICROS_PER_MILLI, .scale = 3 },
    [MICROSECOND] = { "microsecond", .micros = 1, .scale = 6 },
};

bool compile_unit(struct arena *arena, struct text text, const void **out, struct lade_error *err)
{
    (void)arena;
    for (size_t i = YEAR; i < COUNT(units); i++) {
        *out = &units[i];
        if (text_is(text, units[i].name))
            return true;
    }
    error_set(err, ERROR_REFUSED, "unknown unit of time \"%s\"", text_preview(text).string);
    return error_hint(err, "Use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND "
                           "or MICROSECOND.");
}

static bool is_calendar_unit(const struct unit *unit)
{
    return unit <= &units[DAY];
}

/* False if that leads far out of the calendar. */
static bool add_to_time(int64_t *time, const struct unit *unit, int128 count)
{
    if (unit->months)
        return datetime_add_months(time, count * unit->months);
    int128 sum = *time + count * unit->micros;

    *time = (int64_t)sum;
    return sum > INT64_MIN / 2 && sum < INT64_MAX / 2;
}

static enum fault give_shifted(struct row *row, size_t index, const struct unit *unit, int128 count,
                               struct value *out)
{
    bool is_instant = type_is_instant(row_type(row, index));
    bool is_on_wall = !is_instant || is_calendar_unit(unit);
    int64_t time = is_on_wall ? row_time(row, index) : row_instant(row, index);

    if (!add_to_time(&time, unit, count))
        return FAULT_RANGE;
    if (is_instant && is_on_wall)
        time = zone_to_instant_from(row->node->environment.zone, time, row_instant(row, index));
    return give_time(row, time, out);
}

static enum fault shift(struct row *row, struct value *out)
{
    int128 count = row->args[1].integer;

    return give_shifted(row, 0, &units[abs(row->variant)], row->variant < 0 ? -count : count, out);
}

static const struct type *shifted_type(const struct type *type, const struct unit *unit)
{
    if (type->kind == TYPE_DATE && is_calendar_unit(unit))
        return type;
    return type_time_like(type, MAX(scale_of(type), unit->scale));
}

static bool bind_shift(struct call *call)
{
    call->node->type =
        shifted_type(call->args[0]->type, &units[abs(call->node->function->variant)]);
    return true;
}

static enum fault add_units(struct row *row, struct value *out)
{
    return give_shifted(row, 2, row->compiled[0], row->args[1].integer, out);
}

static bool bind_add_units(struct call *call)
{
    const struct unit *unit = call->node->plans[0].compiled;

    call->node->type = shifted_type(call->args[2]->type, unit ? unit : &units[MICROSECOND]);
    return true;
}

static enum fault days_between(struct row *row, struct value *out)
{
    out->integer = date_of_datetime(row_time(row, 0)) - date_of_datetime(row_time(row, 1));
    return FAULT_NONE;
}

static int64_t start_of_month(struct civil civil)
{
    return civil_to_datetime(&(struct civil){ .year = civil.year, .month = civil.month, .day = 1 });
}

static int64_t whole_months(int64_t earlier, int64_t later)
{
    struct civil from = civil_of_datetime(earlier), to = civil_of_datetime(later);

    return month_number(&to) - month_number(&from) -
           (later - start_of_month(to) < earlier - start_of_month(from));
}

static enum fault units_between(struct row *row, struct value *out)
{
    const struct unit *unit = row->compiled[0];
    bool has_instant = type_is_instant(row_type(row, 1)) || type_is_instant(row_type(row, 2));
    int64_t (*read)(const struct row *, size_t) =
        has_instant && !is_calendar_unit(unit) ? row_instant : row_time;
    int64_t from = read(row, 1), to = read(row, 2);

    if (unit->micros)
        out->integer = (to - from) / unit->micros;
    else
        out->integer =
            (from <= to ? whole_months(from, to) : -whole_months(to, from)) / unit->months;
    return FAULT_NONE;
}

static int64_t start_of_unit(int64_t time, const struct unit *unit)
{
    int64_t date = date_of_datetime(time);

    if (unit == &units[WEEK])
        return (date - weekday_of(date)) * MICROS_PER_DAY;
    if (unit->micros)
        return time - (time - date * MICROS_PER_DAY) % unit->micros;

    struct civil civil = civil_of_date(date);

    civil.month -= (civil.month - 1) % (int)unit->months;
    return start_of_month(civil);
}

/* The hour that repeats starts twice, but a day starts once. */
static enum fault truncate_time(struct row *row, struct value *out)
{
    const struct unit *unit = row->compiled[1];
    const struct zone *zone = row->node->environment.zone;
    int64_t start = start_of_unit(row_time(row, 0), unit);

    if (!type_is_instant(row->node->type))
        return give_time(row, start, out);
    if (is_calendar_unit(unit))
        return give_time(row, zone_to_instant(zone, start), out);
    return give_time(row, zone_to_instant_from(zone, start, row_instant(row, 0)), out);
}

static bool bind_truncate(struct call *call)
{
    call->node->type = shifted_type(call->args[0]->type, &units[DAY]);
    return true;
}

#define SHIFT(names, unit, help, example, result)                                                  \
    {                                                                                              \
        names, "time t, integer n", VARIES, help, example, result, bind_shift, shift,              \
            .variant = unit                                                                        \
    }

static const struct function functions[] = {
    SHIFT("days_add date_add adddate", DAY,
          "n days later. date_add() and + also take INTERVAL n unit.",
          "date_add('2024-01-31', INTERVAL 1 MONTH)", "2024-02-29"),
    SHIFT("days_sub date_sub subdate", -DAY,
          "n days earlier. date_sub() and - also take INTERVAL n unit.",
          "days_sub('2024-03-01', 1)", "2024-02-29"),
    SHIFT("years_add", YEAR, "n years later.", "years_add('2024-02-29', 1)", "2025-02-28"),
    SHIFT("years_sub", -YEAR, "n years earlier.", "years_sub('2024-02-29', 4)", "2020-02-29"),
    SHIFT("quarters_add", QUARTER, "n quarters later.", "quarters_add('2024-03-31', 1)",
          "2024-06-30"),
    SHIFT("quarters_sub", -QUARTER, "n quarters earlier.", "quarters_sub('2024-03-31', 1)",
          "2023-12-31"),
    SHIFT("months_add add_months", MONTH, "n months later, but not past the month's end.",
          "months_add('2024-01-31', 1)", "2024-02-29"),
    SHIFT("months_sub", -MONTH, "n months earlier.", "months_sub('2024-01-31', 2)", "2023-11-30"),
    SHIFT("weeks_add", WEEK, "n weeks later.", "weeks_add('2024-03-09', 1)", "2024-03-16"),
    SHIFT("weeks_sub", -WEEK, "n weeks earlier.", "weeks_sub('2024-03-09', 1)", "2024-03-02"),
    SHIFT("hours_add", HOUR, "n hours later.", "hours_add('2024-03-09', 1)", "2024-03-09 01:00:00"),
    SHIFT("hours_sub", -HOUR, "n hours earlier.", "hours_sub('2024-03-09', 1)",
          "2024-03-08 23:00:00"),
    SHIFT("minutes_add", MINUTE, "n minutes later.", "minutes_add('2024-03-09', 1)",
          "2024-03-09 00:01:00"),
    SHIFT("minutes_sub", -MINUTE, "n minutes earlier.", "minutes_sub('2024-03-09', 1)",
          "2024-03-08 23:59:00"),
    SHIFT("seconds_add", SECOND, "n seconds later.", "seconds_add('2024-03-09', 1)",
          "2024-03-09 00:00:01"),
    SHIFT("seconds_sub", -SECOND, "n seconds earlier.", "seconds_sub('2024-03-09', 1)",
          "2024-03-08 23:59:59"),
    SHIFT("milliseconds_add", MILLISECOND, "n milliseconds later.",
          "milliseconds_add('2024-03-09', 1)", "2024-03-09 00:00:00.001"),
    SHIFT("milliseconds_sub", -MILLISECOND, "n milliseconds earlier.",
          "milliseconds_sub('2024-03-09', 1)", "2024-03-08 23:59:59.999"),
    SHIFT("microseconds_add", MICROSECOND, "n microseconds later.",
          "microseconds_add('2024-03-09', 1)", "2024-03-09 00:00:00.000001"),
    SHIFT("microseconds_sub", -MICROSECOND, "n microseconds earlier.",
          "microseconds_sub('2024-03-09', 1)", "2024-03-08 23:59:59.999999"),
    { "timestampadd", "unit u, integer n, time t", VARIES, "n units later.",
      "timestampadd(WEEK, 1, '2024-03-09')", "2024-03-16", bind_add_units, .row = add_units },
    { "datediff", "time a, time b", TYPE_INT, "The date of a less that of b, in days.",
      "datediff('2024-03-09 07:05:01', '2024-03-01')", "8", .row = days_between },
    { "timestampdiff", "unit u, time a, time b", TYPE_BIGINT, "The whole units from a to b.",
      "timestampdiff(HOUR, '2024-03-09', '2024-03-09 07:05:01')", "7", .row = units_between },
    { "date_trunc", "time t, unit u", VARIES, "The start of its unit. A week starts on Monday.",
      "date_trunc('2024-03-09 07:05:01', 'month')", "2024-03-01 00:00:00", bind_truncate,
      .row = truncate_time },
};

const struct family date_shift_family = { "Date arithmetic", functions, COUNT(functions) };

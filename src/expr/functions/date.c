/* The clock, the parts of a time, and time zones. */
#include "expr/function.h"
#include "expr/typing.h"
#include "types/number.h"
#include "types/week.h"

enum { LOCAL, UTC };

static bool bind_now(struct call *call)
{
    const struct environment *environment = &call->binder->environment;
    const struct value *digits = call->count ? call_constant(call, 0) : NULL;

    if (call->count && (!digits || digits->integer < 0 || digits->integer > MAX_DATETIME_SCALE))
        return error_at(call->err, call->at, "the digits of a time must be a constant from 0 to 6");

    int scale = digits ? (int)digits->integer : 0;
    int64_t now = environment->now;

    now -= now % (int64_t)powers_of_ten[MAX_DATETIME_SCALE - scale];
    const struct value utc = { .integer = now, .valid = true };

    if (call->node->function->variant == UTC) {
        call->result = expr_constant(call->binder, type_datetime(scale), &utc);
        return true;
    }
    const struct expr *instant =
        expr_constant(call->binder, type_timestamptz(scale, TEXT_FORM_USUAL), &utc);

    call->result = node_with_lossless(
        call->binder, node_convert(call->binder, instant, type_datetime(scale)), instant);
    return true;
}

static bool bind_today(struct call *call)
{
    bind_now(call);
    call->result = node_convert(call->binder, call->result, type_of(TYPE_DATE));
    return true;
}

static bool bind_date(struct call *call)
{
    call->result = node_convert(call->binder, call->args[0], type_of(TYPE_DATE));
    return true;
}

static bool bind_timestamp(struct call *call)
{
    const struct expr *time = call->args[0];

    call->result = node_convert(call->binder, time, type_datetime(scale_of(time->type)));
    if (type_is_instant(time->type))
        call->result = node_with_lossless(call->binder, call->result, time);
    return true;
}

enum part {
    YEAR,
    QUARTER,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    MICROSECOND,
    DAY_OF_WEEK,
    WEEKDAY,
    DAY_OF_YEAR,
};

static enum fault part(struct row *row, struct value *out)
{
    int64_t time = row_time(row, 0), date = date_of_datetime(time);
    struct civil civil = civil_of_datetime(time);
    const int parts[] = {
        [YEAR] = civil.year,
        [QUARTER] = (civil.month + 2) / 3,
        [MONTH] = civil.month,
        [DAY] = civil.day,
        [HOUR] = civil.hour,
        [MINUTE] = civil.minute,
        [SECOND] = civil.second,
        [MICROSECOND] = civil.micro,
        [DAY_OF_WEEK] = (weekday_of(date) + 1) % 7 + 1,
        [WEEKDAY] = weekday_of(date),
    };

    out->integer = row->variant == DAY_OF_YEAR ? day_of_year(date) : parts[row->variant];
    return FAULT_NONE;
}

static enum fault week(struct row *row, struct value *out)
{
    int mode = row->count == 2 ? (int)(row->args[1].integer & 7) : row->variant;

    out->integer = week_of(date_of_datetime(row_time(row, 0)), mode).number;
    return FAULT_NONE;
}

static enum fault year_and_week(struct row *row, struct value *out)
{
    int mode = (row->count == 2 ? (int)(row->args[1].integer & 7) : 0) | WEEK_SUNDAY;
    struct week found = week_of(date_of_datetime(row_time(row, 0)), mode);

    out->integer = found.year * 100 + found.number;
    return found.year < 0 ? FAULT_RANGE : FAULT_NONE;
}

static enum fault day_name(struct row *row, struct value *out)
{
    out->text = text_of(day_names[weekday_of(date_of_datetime(row_time(row, 0)))]);
    return FAULT_NONE;
}

static enum fault month_name(struct row *row, struct value *out)
{
    out->text = text_of(month_names[civil_of_datetime(row_time(row, 0)).month - 1]);
    return FAULT_NONE;
}

static enum fault last_day(struct row *row, struct value *out)
{
    struct civil civil = civil_of_datetime(row_time(row, 0));

    civil.day = days_in_month(civil.year, civil.month);
    out->integer = civil_to_date(&civil);
    return FAULT_NONE;
}

/* A name that is no zone's is not refused: like a bad time, it makes the result NULL. */
bool compile_zone(struct arena *arena, struct text text, const void **out, struct lade_error *err)
{
    const struct zone *zone = zone_find(text);

    (void)err;
    *out = arena_copy(arena, &zone, sizeof zone);
    return true;
}

static enum fault convert_zone(struct row *row, struct value *out)
{
    const struct zone *const *from = row->compiled[1], *const *to = row->compiled[2];

    if (!*from || !*to)
        return FAULT_SYNTAX;
    int64_t instant = type_is_instant(row_type(row, 0)) ? row_instant(row, 0)
                                                        : zone_to_instant(*from, row_time(row, 0));

    return give_time(row, zone_to_wall(*to, instant), out);
}

static bool bind_convert_zone(struct call *call)
{
    call->node->type = type_datetime(scale_of(call->args[0]->type));
    return true;
}

static const struct function functions[] = {
    { "now current_timestamp localtime localtimestamp", "[integer digits]", TYPE_DATETIME,
      "The time at which the statement started, in its zone.", "now() = now()", "1", bind_now,
      .variant = LOCAL },
    { "utc_timestamp", "[integer digits]", TYPE_DATETIME, "The same in UTC.",
      "year(utc_timestamp()) > 2000", "1", bind_now, .variant = UTC },
    { "curdate current_date", "", TYPE_DATE, "The date of now().", "curdate() = date(now())", "1",
      bind_today, .variant = LOCAL },
    { "date to_date datev2 to_datev2", "time t", TYPE_DATE, "Without the time of day.",
      "date('2024-03-09 07:05:01')", "2024-03-09", .bind = bind_date },
    { "timestamp", "time t", TYPE_DATETIME, "With a time of day.", "timestamp('2024-03-09')",
      "2024-03-09 00:00:00", .bind = bind_timestamp },
    { "year", "time t", TYPE_SMALLINT, "The year.", "year('2024-03-09')", "2024", .row = part,
      .variant = YEAR },
    { "quarter", "time t", TYPE_TINYINT, "1 to 4.", "quarter('2024-03-09')", "1", .row = part,
      .variant = QUARTER },
    { "month", "time t", TYPE_TINYINT, "1 to 12.", "month('2024-03-09')", "3", .row = part,
      .variant = MONTH },
    { "day dayofmonth", "time t", TYPE_TINYINT, "1 to 31.", "day('2024-03-09')", "9", .row = part,
      .variant = DAY },
    { "hour", "time t", TYPE_TINYINT, "0 to 23.", "hour('2024-03-09 07:05:01')", "7", .row = part,
      .variant = HOUR },
    { "minute", "time t", TYPE_TINYINT, "0 to 59.", "minute('2024-03-09 07:05:01')", "5",
      .row = part, .variant = MINUTE },
    { "second", "time t", TYPE_TINYINT, "0 to 59.", "second('2024-03-09 07:05:01')", "1",
      .row = part, .variant = SECOND },
    { "microsecond", "time t", TYPE_INT, "0 to 999999.", "microsecond('2024-03-09 07:05:01.25')",
      "250000", .row = part, .variant = MICROSECOND },
    { "dayofweek", "time t", TYPE_TINYINT, "Sunday is 1.", "dayofweek('2024-03-09')", "7",
      .row = part, .variant = DAY_OF_WEEK },
    { "weekday", "time t", TYPE_TINYINT, "Monday is 0.", "weekday('2024-03-09')", "5", .row = part,
      .variant = WEEKDAY },
    { "dayofyear", "time t", TYPE_SMALLINT, "1 to 366.", "dayofyear('2024-03-09')", "69",
      .row = part, .variant = DAY_OF_YEAR },
    { "week", "time t, [integer mode]", TYPE_TINYINT, "The week's number, by default in mode 0.",
      "week('2024-03-09')", "9", .row = week, .variant = WEEK_SUNDAY_FROM_0 },
    { "weekofyear", "time t", TYPE_TINYINT, "The week's number in ISO 8601.",
      "weekofyear('2024-03-09')", "10", .row = week, .variant = WEEK_ISO },
    { "yearweek", "time t, [integer mode]", TYPE_INT, "The week's year and number, never 0.",
      "yearweek('2021-01-01')", "202052", .row = year_and_week },
    { "dayname", "time t", TYPE_STRING, "In English.", "dayname('2024-03-09')", "Saturday",
      .row = day_name },
    { "monthname", "time t", TYPE_STRING, "In English.", "monthname('2024-03-09')", "March",
      .row = month_name },
    { "last_day", "time t", TYPE_DATE, "The last day of its month.", "last_day('2024-02-09')",
      "2024-02-29", .row = last_day },
    { "convert_tz", "time t, zone from, zone to", TYPE_DATETIME,
      "The same instant on another zone's clock. For a TIMESTAMPTZ, from has no say.",
      "convert_tz('2024-03-09 07:05:01', 'UTC', '+02:00')", "2024-03-09 09:05:01",
      bind_convert_zone, .row = convert_zone },
};

const struct family date_family = { "Dates and times", functions, COUNT(functions) };

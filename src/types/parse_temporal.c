/*
 * The text of dates and times. All of it must be understood: a day-first date that no format
 * announces does not convert, rather than becoming some other moment.
 */
#include <ctype.h>
#include <strings.h>

#include "types/calendar.h"
#include "types/convert.h"
#include "types/number.h"
#include "types/week.h"

/* What is left of the text, and what has been read from it. */
struct reading {
    struct text rest;
    struct civil civil;
    struct text fraction;
    bool needs_century;
    bool zone_may_stand_apart; /* Doris refuses a blank before it, in the forms that it knows */
};

static char peek(const struct reading *reading)
{
    return reading->rest.length ? reading->rest.bytes[0] : '\0';
}

static struct text take(struct reading *reading, size_t length)
{
    struct text taken = text_slice(reading->rest, 0, length);

    reading->rest = text_slice(reading->rest, length, reading->rest.length);
    return taken;
}

static int take_number(struct reading *reading, size_t digits)
{
    int number = 0;

    while (digits--)
        number = number * 10 + take(reading, 1).bytes[0] - '0';
    return number;
}

static bool take_field(struct reading *reading, int *field)
{
    size_t digits = text_count_digits(reading->rest, 0);

    if (digits < 1 || digits > 2)
        return false;
    *field = take_number(reading, digits);
    return true;
}

static bool at_punctuation(const struct reading *reading)
{
    return ispunct((unsigned char)peek(reading));
}

static bool take_separated_field(struct reading *reading, int *field)
{
    if (!at_punctuation(reading))
        return false;
    take(reading, 1);
    return take_field(reading, field);
}

static void take_fraction(struct reading *reading)
{
    if (peek(reading) != '.' && peek(reading) != ',')
        return;
    take(reading, 1);
    reading->fraction = take(reading, text_count_digits(reading->rest, 0));
}

/* A sign may separate fields, as in 07-05-01, or start an offset, as in 07-05:00 and 07+05. */
static bool at_offset_after_hour(const struct reading *reading)
{
    struct text rest = reading->rest;

    return (peek(reading) == '+' ||
            (peek(reading) == '-' && memchr(rest.bytes, ':', rest.length))) &&
           zone_find(rest);
}

static bool take_clock(struct reading *reading)
{
    struct civil *civil = &reading->civil;
    size_t digits = text_count_digits(reading->rest, 0);

    if (digits == 4 || digits == 6) {
        civil->hour = take_number(reading, 2);
        civil->minute = take_number(reading, 2);
        civil->second = take_number(reading, digits - 4);
        if (digits == 6)
            take_fraction(reading);
        return true;
    }
    if (!take_field(reading, &civil->hour))
        return false;
    if (!at_punctuation(reading) || at_offset_after_hour(reading))
        return true;
    char separator = peek(reading);

    if (!take_separated_field(reading, &civil->minute))
        return false;
    char next = peek(reading);

    if (!at_punctuation(reading) || ((next == '+' || next == '-') && next != separator))
        return true;
    if (!take_separated_field(reading, &civil->second))
        return false;
    take_fraction(reading);
    return true;
}

static bool take_prefix(struct reading *reading, const char *prefix)
{
    size_t length = strlen(prefix);

    return length <= reading->rest.length &&
           text_is(text_slice(reading->rest, 0, length), prefix) && take(reading, length).bytes;
}

static void skip_any(struct reading *reading, const char *bytes)
{
    while (peek(reading) && strchr(bytes, peek(reading)))
        take(reading, 1);
}

/* Unicode's locale data has put a narrow space before AM and PM. */
static bool take_half_of_day(struct reading *reading)
{
    struct reading after = *reading;
    int *hour = &after.civil.hour;

    skip_any(&after, " ");
    take_prefix(&after, "\u202F");

    bool is_late = take_prefix(&after, "PM") || take_prefix(&after, "p.m.");

    if (!(is_late || take_prefix(&after, "AM") || take_prefix(&after, "a.m.")) ||
        isalpha((unsigned char)peek(&after)))
        return true;
    if (*hour < 1 || *hour > 12)
        return false;
    *hour = *hour % 12 + 12 * is_late;
    *reading = after;
    return reading->zone_may_stand_apart = true;
}

static bool take_time(struct reading *reading)
{
    return take_clock(reading) && take_half_of_day(reading);
}

/* Leaves only the zone. Twelve digits are refused: they may lack the century or the seconds. */
static bool take_year_first(struct reading *reading)
{
    struct civil *civil = &reading->civil;
    size_t digits = text_count_digits(reading->rest, 0);
    bool has_century = digits == 4 || digits == 8 || digits == 14;

    if (!has_century && (reading->needs_century || (digits != 2 && digits != 6)))
        return false;
    civil->year = take_number(reading, has_century ? 4 : 2);
    if (!has_century)
        civil->year += civil->year < 70 ? 2000 : 1900;
    if (digits > 4) {
        civil->month = take_number(reading, 2);
        civil->day = take_number(reading, 2);
    } else if (!take_separated_field(reading, &civil->month) ||
               !take_separated_field(reading, &civil->day)) {
        return false;
    }
    if (!reading->rest.length)
        return true;
    if (peek(reading) == 'T')
        take(reading, 1);
    else if (digits != 14 && is_blank(peek(reading)))
        reading->rest = text_trim(reading->rest);
    else if (digits != 14)
        return false;
    return take_time(reading);
}

/* An English name, whole or cut to three letters or more. *out counts from 1. */
static bool take_name(struct reading *reading, const char *const *names, int count, int *out)
{
    struct text rest = reading->rest;
    size_t length = 0;

    while (length < rest.length && isalpha((unsigned char)rest.bytes[length]))
        length++;
    for (int i = 0; length >= 3 && i < count; i++) {
        if (strncasecmp(names[i], rest.bytes, length) == 0) {
            take(reading, length);
            skip_any(reading, " .,-/");
            *out = i + 1;
            return true;
        }
    }
    return false;
}

static bool take_month(struct reading *reading)
{
    return take_name(reading, month_names, 12, &reading->civil.month);
}

static bool take_day(struct reading *reading)
{
    if (!take_field(reading, &reading->civil.day))
        return false;
    (void)(take_prefix(reading, "st") || take_prefix(reading, "nd") || take_prefix(reading, "rd") ||
           take_prefix(reading, "th"));
    return true;
}

/* With two digits, 03-Jan-05 reads two ways. */
static bool take_year(struct reading *reading)
{
    if (text_count_digits(reading->rest, 0) != 4)
        return false;
    reading->civil.year = take_number(reading, 4);
    return true;
}

static bool take_gap(struct reading *reading)
{
    skip_any(reading, " .,-/");
    return true;
}

static bool take_any_time(struct reading *reading)
{
    size_t length = reading->rest.length;

    skip_any(reading, " ,T");
    take_prefix(reading, "at ");
    return !length || (reading->rest.length < length && take_time(reading));
}

/* 31 Jan 2026, January 31st, 2026 or 2026-Jan-31, perhaps after the right day of the week. */
static bool take_named_month(struct reading *reading)
{
    int weekday = 0;
    bool has_date;

    take_name(reading, day_names, 7, &weekday);
    if (take_year(reading))
        has_date = take_gap(reading) && take_month(reading) && take_day(reading);
    else if (take_month(reading))
        has_date = take_day(reading) && take_gap(reading) && take_year(reading);
    else
        has_date =
            take_day(reading) && take_gap(reading) && take_month(reading) && take_year(reading);
    reading->zone_may_stand_apart = true;
    return has_date && (!weekday || weekday_of(civil_to_date(&reading->civil)) == weekday - 1) &&
           take_any_time(reading);
}

/* A stated format comes first, and what reads only one way still converts beside it. */
static bool take_date_and_time(const struct spelling *spelling, struct reading *reading)
{
    const struct date_format *format = spelling ? spelling->dates : NULL;

    reading->needs_century = reading->zone_may_stand_apart =
        format || (spelling && spelling->never_guesses);

    const struct reading start = *reading;

    if (format && date_format_take(&reading->rest, format, &reading->civil) &&
        (format->has_time || take_any_time(reading)))
        return true;
    *reading = start;
    if (!(spelling && spelling->reorders_dates) && take_year_first(reading))
        return true;
    *reading = start;
    return take_named_month(reading);
}

enum fault store_datetime(int64_t datetime, const struct type *to, struct value *out)
{
    int64_t date = date_of_datetime(datetime), time = datetime - date * MICROS_PER_DAY, lost = time;

    if (to->kind == TYPE_DATE) {
        out->integer = date;
    } else {
        int64_t unit = (int64_t)powers_of_ten[MAX_DATETIME_SCALE - to->scale];

        lost = time % unit;
        datetime += 2 * lost >= unit ? unit - lost : -lost;
        out->integer = datetime;
    }
    return !datetime_in_range(datetime) ? FAULT_RANGE : lost ? FAULT_ROUNDED : FAULT_NONE;
}

enum fault store_wall_time(const struct zone *zone, int64_t wall, const struct type *to,
                           struct value *out)
{
    if (!zone || !type_is_instant(to))
        return store_datetime(wall, to, out);
    int64_t instant = zone_to_instant(zone, wall);
    /* A skipped time becomes that of the jump, which only for the start of a day is no loss. */
    bool is_moved = wall % MICROS_PER_DAY && zone_to_wall(zone, instant) != wall;

    return fault_graver(is_moved ? FAULT_ROUNDED : FAULT_NONE, store_datetime(instant, to, out));
}

/* Only DATETIME(6) looks at the seventh digit: for others, that would be rounding twice. */
static enum fault add_fraction(struct text digits, const struct type *to, int64_t *datetime)
{
    enum fault fault = FAULT_NONE;

    for (size_t i = 0; i < digits.length; i++) {
        int digit = digits.bytes[i] - '0';

        if (i < MAX_DATETIME_SCALE)
            *datetime += digit * (int64_t)powers_of_ten[MAX_DATETIME_SCALE - 1 - i];
        else if (digit)
            fault = FAULT_ROUNDED;
        if (i == MAX_DATETIME_SCALE && to->scale == MAX_DATETIME_SCALE)
            *datetime += digit >= 5;
    }
    return fault;
}

/*
 * Before standard time an offset has seconds, as in +00:53:28, and may be wider than any zone's
 * now. Gives such an offset in seconds, and leaves UTC as the suffix.
 */
static int take_historic_offset(struct text *suffix)
{
    static const int limits[] = { 16, 60, 60 };
    int seconds = 0;

    if (suffix->length != strlen("+hh:mm:ss") || !is_one_of(suffix->bytes[0], "+-"))
        return 0;
    for (size_t i = 0; i < COUNT(limits); i++) {
        const char *pair = suffix->bytes + 1 + 3 * i;
        int part = 10 * (pair[0] - '0') + pair[1] - '0';

        if ((i && pair[-1] != ':') || !is_digit(pair[0]) || !is_digit(pair[1]) || part >= limits[i])
            return 0;
        seconds = 60 * seconds + part;
    }
    seconds *= suffix->bytes[0] == '-' ? -1 : 1;
    *suffix = TEXT("UTC");
    return seconds;
}

enum fault parse_temporal(const struct zone *zone, const struct spelling *spelling,
                          struct text text, const struct type *to, struct value *out)
{
    struct reading reading = { .rest = text };

    if (!take_date_and_time(spelling, &reading) || !civil_is_valid(&reading.civil))
        return FAULT_SYNTAX;
    if (reading.zone_may_stand_apart || type_is_instant(to))
        skip_any(&reading, " ");
    int64_t datetime = civil_to_datetime(&reading.civil);

    if (reading.rest.length) {
        int seconds = take_historic_offset(&reading.rest);
        const struct zone *suffix = zone_find(reading.rest);

        if (!suffix)
            return FAULT_SYNTAX;
        datetime = zone_to_instant(suffix, datetime) - seconds * MICROS_PER_SECOND;
    }
    enum fault fault = add_fraction(reading.fraction, to, &datetime);

    if (!reading.rest.length)
        return fault_graver(fault, store_wall_time(zone, datetime, to, out));
    if (zone && !type_is_instant(to))
        datetime = zone_to_wall(zone, datetime);
    return fault_graver(fault, store_datetime(datetime, to, out));
}

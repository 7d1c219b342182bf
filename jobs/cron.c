#include "jobs/cron.h"

#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "types/calendar.h"

#define MINUTE (60 * MICROS_PER_SECOND)
#define EVERY_HOUR ((UINT64_C(1) << 24) - 1)
/* The 29th of February can be eight years in coming. */
#define HORIZON (9 * 366 * MICROS_PER_DAY)

struct cron_field {
    const char *what;
    long least, most;
    const char *names; /* three letters each, from the least on */
};

static const struct cron_field fields[] = {
    { "minute", 0, 59, "" },
    { "hour", 0, 23, "" },
    { "day of the month", 1, 31, "" },
    { "month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec" },
    { "day of the week", 0, 7, "sunmontuewedthufrisat" },
};

/* -1 if there is none. */
static long read_number(const char **at, const struct cron_field *field)
{
    char *end;

    for (const char *name = field->names; *name; name += 3) {
        if (strncasecmp(*at, name, 3) == 0) {
            *at += 3;
            return field->least + (name - field->names) / 3;
        }
    }
    if (!is_digit(**at))
        return -1;
    long number = strtol(*at, &end, 10);

    *at = end;
    return number;
}

static bool skip(const char **at, char c)
{
    return **at == c && ++*at;
}

static bool read_field(const char **at, const struct cron_field *field, uint64_t *bits)
{
    do {
        bool is_all = skip(at, '*');
        long first = is_all ? field->least : read_number(at, field);
        long last = is_all || **at == '/' ? field->most
                    : skip(at, '-')       ? read_number(at, field)
                                          : first;
        long step = skip(at, '/') ? read_number(at, &fields[0]) : 1;

        /* As in MON-SUN. */
        if (field->most == 7 && first > 0 && last == 0)
            last = 7;
        if (first < field->least || last > field->most || first > last || step < 1 ||
            step > field->most + 1)
            return false;
        for (; first <= last; first += step)
            *bits |= UINT64_C(1) << first;
    } while (skip(at, ','));
    return !**at || is_blank(**at);
}

static const char *expand_macro(const char *line)
{
    static const char *const macros[][2] = {
        { "@hourly", "0 * * * *" },   { "@daily", "0 0 * * *" },   { "@midnight", "0 0 * * *" },
        { "@weekly", "0 0 * * 0" },   { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" },
        { "@annually", "0 0 1 1 *" },
    };

    for (size_t i = 0; i < COUNT(macros); i++)
        if (text_is(text_trim(text_of(line)), macros[i][0]))
            return macros[i][1];
    return line;
}

bool cron_parse(const char *line, struct cron *out, struct lade_error *err)
{
    uint64_t *const bits[] = { &out->minutes, &out->hours, &out->days, &out->months,
                               &out->weekdays };
    const char *at = expand_macro(line);
    size_t count = 0;

    *out = (struct cron){ .takes_either_day = true };
    for (; *(at += strspn(at, " \t")) && count < COUNT(fields); count++) {
        const struct cron_field *field = &fields[count];
        struct text written = { at, strcspn(at, " \t") };

        if (bits[count] == &out->days || bits[count] == &out->weekdays)
            out->takes_either_day &= *at != '*';
        if (!read_field(&at, field, bits[count])) {
            error_set(err, ERROR_REFUSED, "\"%s\" is no %s in a cron line",
                      text_preview(written).string, field->what);
            return error_hint(err,
                              "Write *, numbers from %ld to %ld, or ranges, with commas between "
                              "them and perhaps a /step.",
                              field->least, field->most);
        }
    }
    out->weekdays |= out->weekdays >> 7;
    if (count == COUNT(fields) && !*at)
        return true;
    error_set(err, ERROR_REFUSED, "the cron line \"%s\" does not have five fields",
              text_preview(text_of(line)).string);
    return error_hint(err, "They are minute, hour, day of the month, month and day of the week.");
}

static bool has(uint64_t bits, int64_t number)
{
    return bits >> number & 1;
}

static bool matches_hour(const struct cron *cron, int64_t wall)
{
    struct civil at = civil_of_datetime(wall);
    bool is_day = has(cron->days, at.day);
    bool is_weekday = has(cron->weekdays, (date_of_datetime(wall) % 7 + 11) % 7);

    return has(cron->hours, at.hour) && has(cron->months, at.month) &&
           (cron->takes_either_day ? is_day || is_weekday : is_day && is_weekday);
}

static bool matches(const struct cron *cron, int64_t wall)
{
    return has(cron->minutes, civil_of_datetime(wall).minute) && matches_hour(cron, wall);
}

static bool is_due(const struct cron *cron, const struct zone *zone, int64_t instant)
{
    int64_t wall = zone_to_wall(zone, instant);

    if (cron->hours == EVERY_HOUR)
        return matches(cron, wall);
    for (int64_t skipped = zone_to_wall(zone, instant - MINUTE) + MINUTE; skipped < wall;
         skipped += MINUTE)
        if (matches(cron, skipped))
            return true;
    return matches(cron, wall) && zone_to_instant(zone, wall) == instant;
}

int64_t cron_next(const struct cron *cron, const struct zone *zone, int64_t after)
{
    for (int64_t at = after - after % MINUTE + MINUTE; at < after + HORIZON; at += MINUTE) {
        if (is_due(cron, zone, at))
            return at;
        /* Clocks change on a quarter of the hour. */
        if (!matches_hour(cron, zone_to_wall(zone, at)))
            at += 14 * MINUTE - at % (15 * MINUTE);
    }
    return 0;
}

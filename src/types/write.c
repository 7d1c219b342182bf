#include "types/write.h"

#include "types/calendar.h"
#include "types/zone.h"

#define DECADE(tens)                                                                               \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
#define TEN_TO_THE_18 UINT64_C(1000000000000000000)
#define MOST_DIGITS 40

static char *write_pair(char *out, int pair)
{
    static const char pairs[] = DECADE("0") DECADE("1") DECADE("2") DECADE("3") DECADE("4")
        DECADE("5") DECADE("6") DECADE("7") DECADE("8") DECADE("9");

    memcpy(out, pairs + 2 * pair, 2);
    return out + 2;
}

/* Backward from `end`, over an array of zeros. Returns the first digit that counts. */
static char *spell(char *end, uint128 magnitude)
{
    while (magnitude > UINT64_MAX) {
        uint128 upper = magnitude / TEN_TO_THE_18;

        spell(end, magnitude - upper * TEN_TO_THE_18);
        magnitude = upper;
        end -= 18;
    }
    for (uint64_t rest = (uint64_t)magnitude; rest; rest /= 100)
        write_pair(end -= 2, (int)(rest % 100));
    return end + (magnitude && *end == '0');
}

char *write_decimal(char *out, int128 units, int scale)
{
    char digits[MOST_DIGITS], *end = digits + sizeof digits, *point = end - scale;

    memset(digits, '0', sizeof digits);
    const char *first = spell(end, units < 0 ? -(uint128)units : (uint128)units);

    if (first >= point)
        first = point - 1;
    *out = '-';
    out = mempcpy(out + (units < 0), first, (size_t)(point - first));
    if (!scale)
        return out;
    *out++ = '.';
    return mempcpy(out, point, (size_t)scale);
}

char *write_integer(char *out, int128 integer)
{
    return write_decimal(out, integer, 0);
}

static char *write_marked_pair(char *out, char mark, int pair)
{
    *out = mark;
    return write_pair(out + 1, pair);
}

static char *write_day(char *out, const struct civil *civil)
{
    out = write_pair(out, civil->year / 100);
    out = write_pair(out, civil->year % 100);
    out = write_marked_pair(out, '-', civil->month);
    return write_marked_pair(out, '-', civil->day);
}

char *write_date(char *out, int64_t date)
{
    struct civil civil = civil_of_date(date);

    return write_day(out, &civil);
}

char *write_datetime(char *out, int64_t datetime, int scale)
{
    struct civil civil = civil_of_datetime(datetime);

    out = write_day(out, &civil);
    out = write_marked_pair(out, ' ', civil.hour);
    out = write_marked_pair(out, ':', civil.minute);
    out = write_marked_pair(out, ':', civil.second);
    if (!scale)
        return out;
    write_marked_pair(out, '.', civil.micro / 10000);
    write_pair(out + 3, civil.micro / 100 % 100);
    write_pair(out + 5, civil.micro % 100);
    return out + 1 + scale;
}

/*
 * The text must read back as the same instant. So the seconds that offsets had before standard time
 * are left out of the clock too, and where the offset or the year would be too large, UTC serves.
 */
char *write_instant(char *out, int64_t instant, int scale, const struct zone *zone)
{
    const int64_t one_minute = 60 * MICROS_PER_SECOND;

    if (!zone) {
        out = write_datetime(out, instant, scale);
        *out = 'Z';
        return out + 1;
    }
    int minutes = (int)(zone_offset(zone, instant) / one_minute);

    if (abs(minutes) > MOST_OFFSET_MINUTES || !datetime_in_range(instant + minutes * one_minute))
        minutes = 0;
    out = write_datetime(out, instant + minutes * one_minute, scale);
    out = write_marked_pair(out, minutes < 0 ? '-' : '+', abs(minutes) / 60);
    return write_marked_pair(out, ':', abs(minutes) % 60);
}

#include "types/calendar.h"

bool civil_is_valid(const struct civil *civil)
{
    return civil->year >= 0 && civil->year <= 9999 && civil->month >= 1 && civil->month <= 12 &&
           civil->day >= 1 && civil->day <= days_in_month(civil->year, civil->month) &&
           civil->hour >= 0 && civil->hour < 24 && civil->minute >= 0 && civil->minute < 60 &&
           civil->second >= 0 && civil->second < 60 && civil->micro >= 0 &&
           civil->micro < MICROS_PER_SECOND;
}

int days_in_month(int year, int month)
{
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

    return month == 2 ? 28 + is_leap : 30 + ((month + month / 8) & 1);
}

int64_t civil_to_datetime(const struct civil *civil)
{
    int64_t seconds = civil->hour * 3600 + civil->minute * 60 + civil->second;

    return civil_to_date(civil) * MICROS_PER_DAY + seconds * MICROS_PER_SECOND + civil->micro;
}

struct civil civil_of_date(int64_t date)
{
    /* In quarters of a day, centuries and years each have one length. */
    uint32_t quarters = 4 * (uint32_t)(date + EPOCH_DAY) + 3;
    uint32_t century = quarters / DAYS_PER_CYCLE, in_century = quarters % DAYS_PER_CYCLE | 3;
    uint32_t year = 100 * century + in_century / 1461, day = in_century % 1461 / 4;
    uint32_t month = (5 * day + 2) / 153;
    bool is_early = month >= 10;

    return (struct civil){
        .year = (int)year + is_early - 400 * CYCLES_BEFORE_ZERO,
        .month = (int)month + 3 - 12 * is_early,
        .day = (int)(day - (153 * month + 2) / 5 + 1),
    };
}

struct civil civil_of_datetime(int64_t datetime)
{
    int64_t date = date_of_datetime(datetime), micros = datetime - date * MICROS_PER_DAY;
    int seconds = (int)(micros / MICROS_PER_SECOND);
    struct civil civil = civil_of_date(date);

    civil.hour = seconds / 3600;
    civil.minute = seconds / 60 % 60;
    civil.second = seconds % 60;
    civil.micro = (int)(micros % MICROS_PER_SECOND);
    return civil;
}

int64_t date_of_datetime(int64_t datetime)
{
    return datetime / MICROS_PER_DAY - (datetime % MICROS_PER_DAY < 0);
}

bool datetime_in_range(int64_t datetime)
{
    return datetime >= FIRST_DAY * MICROS_PER_DAY && datetime < (LAST_DAY + 1) * MICROS_PER_DAY;
}

void instant_print(struct buffer *out, int64_t instant)
{
    struct civil utc = civil_of_datetime(instant);

    buffer_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", utc.year, utc.month, utc.day,
                  utc.hour, utc.minute, utc.second, utc.micro / 1000);
}

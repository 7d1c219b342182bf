/* The proleptic Gregorian calendar, from 0000-01-01 to 9999-12-31. */
#ifndef LADE_CALENDAR_H
#define LADE_CALENDAR_H
#include <stdbool.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "types/value.h"

#define MICROS_PER_DAY (86400 * MICROS_PER_SECOND)
#define FIRST_DAY INT64_C(-719528)
#define LAST_DAY INT64_C(2932896)

/* A date and a time of day. Months and days count from 1. */
struct civil {
    int year, month, day, hour, minute, second, micro;
};

int days_in_month(int year, int month);
bool civil_is_valid(const struct civil *civil);

/*
 * Days are counted in years that start in March, which puts the leap day last, and from a whole
 * number of 400-year cycles before the year 0, so that nothing is negative even far out of range.
 */
#define DAYS_PER_CYCLE 146097
#define CYCLES_BEFORE_ZERO 1000
#define EPOCH_DAY (INT64_C(719468) + CYCLES_BEFORE_ZERO * DAYS_PER_CYCLE)

/* To and from the values of DATE and DATETIME. */
static inline int64_t civil_to_date(const struct civil *civil)
{
    uint32_t is_early = civil->month <= 2;
    uint32_t year = (uint32_t)civil->year + 400 * CYCLES_BEFORE_ZERO - is_early;
    uint32_t month = (uint32_t)civil->month + 12 * is_early - 3, century = year / 100;
    uint32_t first_of_month = year * 1461 / 4 - century + century / 4 + (979 * month + 18) / 32;

    return (int64_t)first_of_month + civil->day - 1 - EPOCH_DAY;
}

int64_t civil_to_datetime(const struct civil *civil);
struct civil civil_of_date(int64_t date);
struct civil civil_of_datetime(int64_t datetime);
/* Drops the time of day. */
int64_t date_of_datetime(int64_t datetime);
bool datetime_in_range(int64_t datetime);

/* Counted from January of the year 0. */
static inline int64_t month_number(const struct civil *civil)
{
    return civil->year * 12 + civil->month - 1;
}

/* A day that the new month lacks becomes its last. False if that month is outside the calendar. */
static inline bool datetime_add_months(int64_t *datetime, int128 months)
{
    struct civil civil = civil_of_datetime(*datetime);
    int128 month = month_number(&civil) + months;

    if (month < 0 || month >= 10000 * 12)
        return false;
    civil.year = (int)month / 12;
    civil.month = (int)month % 12 + 1;
    civil.day = MIN(civil.day, days_in_month(civil.year, civil.month));
    *datetime = civil_to_datetime(&civil);
    return true;
}

/* In UTC, to the millisecond: 2026-01-31T09:30:00.000Z. */
void instant_print(struct buffer *out, int64_t instant);
#endif

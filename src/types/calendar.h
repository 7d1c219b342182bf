/* The proleptic Gregorian calendar, from 0000-01-01 to 9999-12-31. */
#ifndef LADE_CALENDAR_H
#define LADE_CALENDAR_H
#include <stdbool.h>

#include "base/clock.h"

#define MICROS_PER_DAY (86400 * MICROS_PER_SECOND)
#define FIRST_DAY INT64_C(-719528)
#define LAST_DAY INT64_C(2932896)

/* A date and a time of day. Months and days count from 1. */
struct civil {
    int year, month, day, hour, minute, second, micro;
};

int days_in_month(int year, int month);
bool civil_is_valid(const struct civil *civil);

/* To and from the values of DATE and DATETIME. */
int64_t civil_to_date(const struct civil *civil);
int64_t civil_to_datetime(const struct civil *civil);
struct civil civil_of_date(int64_t date);
struct civil civil_of_datetime(int64_t datetime);
/* Drops the time of day. */
int64_t date_of_datetime(int64_t datetime);
bool datetime_in_range(int64_t datetime);
#endif

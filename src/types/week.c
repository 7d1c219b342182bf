#include "types/week.h"

#define MONDAY_FIRST 1
#define NO_WEEK_0 2
#define DAYS_IN_400_YEARS 146097

const char *const day_names[7] = { "Monday", "Tuesday",  "Wednesday", "Thursday",
                                   "Friday", "Saturday", "Sunday" };
const char *const month_names[12] = { "January",   "February", "March",    "April",
                                      "May",       "June",     "July",     "August",
                                      "September", "October",  "November", "December" };

int weekday_of(int64_t date)
{
    /* Day 0 was a Thursday. */
    return (int)((date % 7 + 7 + 3) % 7);
}

int64_t first_day_of(int year)
{
    /* The calendar repeats, so a year outside it has a twin inside. */
    int cycles = year < 0 ? 1 : year > 9999 ? -1 : 0;

    return civil_to_date(&(struct civil){ .year = year + 400 * cycles, .month = 1, .day = 1 }) -
           cycles * DAYS_IN_400_YEARS;
}

int day_of_year(int64_t date)
{
    return (int)(date - first_day_of(civil_of_date(date).year)) + 1;
}

int64_t first_week_of(int year, int mode)
{
    bool needs_four_days = mode == 1 || mode == 3 || mode == 4 || mode == 6;
    int64_t new_year = first_day_of(year);
    int days_before = (weekday_of(new_year) + !(mode & MONDAY_FIRST)) % 7;

    return new_year - days_before + (days_before > (needs_four_days ? 3 : 0) ? 7 : 0);
}

struct week week_of(int64_t date, int mode)
{
    int year = civil_of_date(date).year;

    if (mode & NO_WEEK_0)
        year += (date >= first_week_of(year + 1, mode)) - (date < first_week_of(year, mode));
    return (struct week){ year, (int)((date + 7 - first_week_of(year, mode)) / 7) };
}

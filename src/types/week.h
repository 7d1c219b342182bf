/* Days of the week, and the numbering of weeks, for the values of DATE. */
#ifndef LADE_WEEK_H
#define LADE_WEEK_H
#include "types/calendar.h"

/* Four of MySQL's modes 0 to 7, which doc/expressions.md lists. */
enum { WEEK_SUNDAY_FROM_0, WEEK_MONDAY_FROM_0, WEEK_SUNDAY, WEEK_ISO };

struct week {
    int year, number;
};

/* From Monday, and from January. */
extern const char *const day_names[7], *const month_names[12];

/* Monday is 0. */
int weekday_of(int64_t date);
/* January 1 is 1. */
int day_of_year(int64_t date);
/* The year may be one past either end of the calendar. */
int64_t first_day_of(int year);
/* The day on which week 1 starts. */
int64_t first_week_of(int year, int mode);
struct week week_of(int64_t date, int mode);
#endif

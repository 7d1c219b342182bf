/* Text to a time, by a format. */
#include <ctype.h>

#include "base/memory.h"
#include "types/date_format.h"
#include "types/week.h"

#define UNREAD (-1)

struct reading {
    struct text text;
    size_t at;
    struct civil civil;
    int day_of_year, weekday, week, week_mode, half_of_day;
    int hour_of_twelve;
    bool is_doubtful; /* digits were dropped, or %Y took some that may be no year */
};

/* Returns how many digits it read. */
static int read_number(struct reading *reading, int most_digits, int *out)
{
    int digits = 0;

    for (*out = 0; digits < most_digits && reading->at < reading->text.length &&
                   is_digit(reading->text.bytes[reading->at]);
         digits++)
        *out = *out * 10 + (reading->text.bytes[reading->at++] - '0');
    return digits;
}

static bool read_year(struct reading *reading, int most_digits)
{
    bool is_first = reading->at == 0;
    int *year = &reading->civil.year, digits = read_number(reading, most_digits, year);

    reading->is_doubtful |= digits < most_digits && (is_first || digits != 2);
    if (digits <= 2)
        *year += *year < 70 ? 2000 : 1900;
    return digits;
}

static bool read_fraction(struct reading *reading)
{
    int digits = read_number(reading, 6, &reading->civil.micro), beyond;

    for (int place = digits; place < 6; place++)
        reading->civil.micro *= 10;
    while (read_number(reading, 1, &beyond))
        reading->is_doubtful |= beyond != 0;
    return digits;
}

/* One of the names, whole or by its first three letters. *out is its index plus `first`. */
static bool read_name(struct reading *reading, const char *const *names, int count, int first,
                      int *out)
{
    struct text rest = text_slice(reading->text, reading->at, reading->text.length);

    for (int i = 0; i < count; i++) {
        size_t whole = strlen(names[i]), same = 0;

        while (same < MIN(whole, rest.length) &&
               (rest.bytes[same] | 0x20) == (names[i][same] | 0x20))
            same++;
        if (same >= MIN(whole, 3)) {
            reading->at += same == whole ? whole : 3;
            *out = i + first;
            return true;
        }
    }
    return false;
}

static bool read_half_of_day(struct reading *reading)
{
    static const char *const halves[] = { "AM", "PM" };

    return read_name(reading, halves, 2, 0, &reading->half_of_day);
}

static bool read_item(struct reading *reading, char letter)
{
    static const char *const suffixes[] = { "st", "nd", "rd", "th" };
    struct civil *civil = &reading->civil;
    int number;

    switch (letter) {
    case 'Y':
    case 'X':
    case 'x':
        return read_year(reading, 4);
    case 'y':
        return read_year(reading, 2);
    case 'm':
    case 'c':
        return read_number(reading, 2, &civil->month);
    case 'M':
    case 'b':
        return read_name(reading, month_names, 12, 1, &civil->month);
    case 'd':
    case 'e':
        return read_number(reading, 2, &civil->day);
    case 'D':
        return read_number(reading, 2, &civil->day) && read_name(reading, suffixes, 4, 0, &number);
    case 'j':
        return read_number(reading, 3, &reading->day_of_year);
    case 'W':
    case 'a':
        return read_name(reading, day_names, 7, 0, &reading->weekday);
    case 'w':
        if (!read_number(reading, 1, &number) || number > 6)
            return false;
        reading->weekday = (number + 6) % 7;
        return true;
    case 'H':
    case 'k':
        return read_number(reading, 2, &civil->hour);
    case 'h':
    case 'I':
    case 'l':
        return read_number(reading, 2, &reading->hour_of_twelve);
    case 'p':
        return read_half_of_day(reading);
    case 'i':
        return read_number(reading, 2, &civil->minute);
    case 's':
    case 'S':
        return read_number(reading, 2, &civil->second);
    case 'f':
        return read_fraction(reading);
    default:
        reading->week_mode = date_format_week_mode(letter);
        return read_number(reading, 2, &reading->week);
    }
}

/* The text may end before the format does, if only a time of day or its last parts are missing. */
static bool may_be_missing(const struct reading *reading, struct format_item item)
{
    return item.is_literal || is_one_of(item.letter, "HkhIlisSf") ||
           (item.letter == 'p' && reading->hour_of_twelve == UNREAD);
}

static bool read_items(struct reading *reading, const struct date_format *format)
{
    struct text text = reading->text;

    for (size_t i = 0; i < format->count; i++) {
        struct format_item item = format->items[i];

        while (reading->at < text.length && is_blank(text.bytes[reading->at]))
            reading->at++;
        if (reading->at == text.length) {
            if (!may_be_missing(reading, item))
                return false;
        } else if (!item.is_literal) {
            if (!read_item(reading, item.letter))
                return false;
        } else if (!is_blank(item.letter) && text.bytes[reading->at++] != item.letter) {
            return false;
        }
    }
    return true;
}

/* What follows the format is passed over, unless it changes the meaning of what was read. */
static bool may_stop(struct reading reading, const struct date_format *format)
{
    struct text text = reading.text;

    if (reading.at && reading.at < text.length && is_digit(text.bytes[reading.at - 1]) &&
        is_digit(text.bytes[reading.at]))
        return false;
    if (!format->has_time)
        return true;
    while (reading.at < text.length &&
           (is_digit(text.bytes[reading.at]) || is_one_of(text.bytes[reading.at], " \t:.")))
        reading.at++;
    return !read_half_of_day(&reading) ||
           (reading.at < text.length && isalpha((unsigned char)text.bytes[reading.at]));
}

static bool settle_hour(struct reading *reading)
{
    if (reading->hour_of_twelve == UNREAD)
        return reading->half_of_day == UNREAD;
    reading->civil.hour = reading->hour_of_twelve % 12 + (reading->half_of_day == 1 ? 12 : 0);
    return reading->hour_of_twelve >= 1 && reading->hour_of_twelve <= 12;
}

/* Turns a day of the year, or a week and a day of it, into a month and a day. */
static bool settle_date(struct reading *reading)
{
    struct civil *civil = &reading->civil;
    int mode = reading->week_mode;
    bool by_week = reading->week != UNREAD;
    int64_t date;

    if (!by_week && reading->day_of_year == UNREAD)
        return true;
    if (by_week && reading->weekday == UNREAD)
        return false;
    if (by_week)
        date = first_week_of(civil->year, mode) + 7 * (reading->week - 1) +
               (reading->weekday + (mode == WEEK_SUNDAY || mode == WEEK_SUNDAY_FROM_0)) % 7;
    else
        date = first_day_of(civil->year) + reading->day_of_year - 1;
    if (date < FIRST_DAY || date > LAST_DAY)
        return false;

    struct civil day = civil_of_date(date);

    if ((by_week ? week_of(date, mode).year : day.year) != civil->year)
        return false;
    civil->year = day.year;
    civil->month = day.month;
    civil->day = day.day;
    return true;
}

static bool read_start(struct text text, const struct date_format *format, struct reading *reading)
{
    *reading = (struct reading){
        .text = text,
        .civil = { .year = UNREAD, .month = 1, .day = 1 },
        .day_of_year = UNREAD,
        .weekday = UNREAD,
        .week = UNREAD,
        .half_of_day = UNREAD,
        .hour_of_twelve = UNREAD,
    };
    return read_items(reading, format) && may_stop(*reading, format) &&
           reading->civil.year != UNREAD && settle_hour(reading) && settle_date(reading) &&
           civil_is_valid(&reading->civil);
}

bool date_format_read(struct text text, const struct date_format *format, int64_t *datetime)
{
    struct reading reading;

    if (!read_start(text, format, &reading))
        return false;
    *datetime = civil_to_datetime(&reading.civil);
    return true;
}

bool date_format_take(struct text *text, const struct date_format *format, struct civil *out)
{
    struct reading reading;

    if (!read_start(*text, format, &reading) || reading.is_doubtful)
        return false;
    *text = text_slice(*text, reading.at, text->length);
    *out = reading.civil;
    return true;
}

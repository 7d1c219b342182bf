/* Compiles a format, and writes a time by it. */
#include "types/date_format.h"

#include "base/memory.h"
#include "types/week.h"

static void add_items(struct arena *arena, struct date_format *format, struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        bool is_escaped = text.bytes[i] == '%' && i + 1 < text.length;
        char letter = text.bytes[i += is_escaped];
        bool is_time = is_escaped && is_one_of(letter, "HkhIlpisSf");
        bool is_date = is_escaped && is_one_of(letter, "YymcMbdeDjWawUuVvXx");

        if (is_escaped && letter == 'T')
            add_items(arena, format, TEXT("%H:%i:%s"));
        else if (is_escaped && letter == 'r')
            add_items(arena, format, TEXT("%h:%i:%s %p"));
        else
            *LIST_PUSH(arena, format) = (struct format_item){ !is_time && !is_date, letter };
        format->has_time |= is_time;
        format->has_fraction |= is_time && letter == 'f';
    }
}

const struct date_format *date_format_compile(struct arena *arena, struct text text)
{
    static const char *const java_styles[][2] = {
        { "yyyyMMdd", "%Y%m%d" },
        { "yyyy-MM-dd", "%Y-%m-%d" },
        { "yyyy-MM-dd HH:mm:ss", "%Y-%m-%d %T" },
    };
    struct date_format *format = ARENA_NEW(arena, struct date_format);

    for (size_t i = 0; i < COUNT(java_styles); i++)
        if (text_equal(text, text_of(java_styles[i][0])))
            text = text_of(java_styles[i][1]);
    add_items(arena, format, text);
    return format;
}

bool date_format_has(const struct date_format *format, const char *letters)
{
    for (size_t i = 0; i < format->count; i++)
        if (!format->items[i].is_literal && is_one_of(format->items[i].letter, letters))
            return true;
    return false;
}

int date_format_week_mode(char letter)
{
    return letter == 'U'             ? WEEK_SUNDAY_FROM_0
           : letter == 'u'           ? WEEK_MONDAY_FROM_0
           : is_one_of(letter, "VX") ? WEEK_SUNDAY
                                     : WEEK_ISO;
}

static void add_number(struct buffer *out, int number, size_t width)
{
    char digits[8], *end = digits + sizeof digits, *at = end;

    do
        *--at = (char)('0' + number % 10);
    while ((number /= 10) || at > end - width);
    buffer_add(out, (struct text){ at, (size_t)(end - at) });
}

static const char *ordinal_suffix(int day)
{
    return day / 10 == 1   ? "th"
           : day % 10 == 1 ? "st"
           : day % 10 == 2 ? "nd"
           : day % 10 == 3 ? "rd"
                           : "th";
}

static void add_name(struct buffer *out, const char *name, bool whole)
{
    buffer_add(out, (struct text){ name, whole ? strlen(name) : 3 });
}

static void write_item(struct buffer *out, char letter, const struct civil *civil, int64_t date)
{
    switch (letter) {
    case 'Y':
        add_number(out, civil->year, 4);
        break;
    case 'y':
        add_number(out, civil->year % 100, 2);
        break;
    case 'm':
    case 'c':
        add_number(out, civil->month, letter == 'm' ? 2 : 1);
        break;
    case 'M':
    case 'b':
        add_name(out, month_names[civil->month - 1], letter == 'M');
        break;
    case 'd':
    case 'e':
    case 'D':
        add_number(out, civil->day, letter == 'd' ? 2 : 1);
        if (letter == 'D')
            buffer_add_string(out, ordinal_suffix(civil->day));
        break;
    case 'j':
        add_number(out, day_of_year(date), 3);
        break;
    case 'W':
    case 'a':
        add_name(out, day_names[weekday_of(date)], letter == 'W');
        break;
    case 'w':
        add_number(out, (weekday_of(date) + 1) % 7, 1);
        break;
    case 'H':
    case 'k':
        add_number(out, civil->hour, letter == 'H' ? 2 : 1);
        break;
    case 'h':
    case 'I':
    case 'l':
        add_number(out, (civil->hour + 11) % 12 + 1, letter == 'l' ? 1 : 2);
        break;
    case 'p':
        buffer_add_string(out, civil->hour < 12 ? "AM" : "PM");
        break;
    case 'i':
        add_number(out, civil->minute, 2);
        break;
    case 's':
    case 'S':
        add_number(out, civil->second, 2);
        break;
    case 'f':
        add_number(out, civil->micro, 6);
        break;
    case 'X':
    case 'x': {
        int year = week_of(date, date_format_week_mode(letter)).year;

        buffer_add_string(out, year < 0 ? "-" : "");
        add_number(out, abs(year), 4);
        break;
    }
    default:
        add_number(out, week_of(date, date_format_week_mode(letter)).number, 2);
    }
}

void date_format_write(struct buffer *out, const struct date_format *format, int64_t datetime,
                       size_t limit)
{
    struct civil civil = civil_of_datetime(datetime);
    int64_t date = date_of_datetime(datetime);

    for (size_t i = 0; i < format->count && out->length <= limit; i++) {
        if (format->items[i].is_literal)
            buffer_add_char(out, format->items[i].letter);
        else
            write_item(out, format->items[i].letter, &civil, date);
    }
}

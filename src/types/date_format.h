/* The formats of date_format(), str_to_date() and the property "date_format". */
#ifndef LADE_DATE_FORMAT_H
#define LADE_DATE_FORMAT_H
#include "base/buffer.h"
#include "types/calendar.h"

struct format_item {
    bool is_literal;
    char letter; /* a specifier, or one byte to copy */
};

struct date_format {
    struct format_item *items;
    size_t count;
    bool has_time, has_fraction;
};

const struct date_format *date_format_compile(struct arena *arena, struct text text);
/* Whether it has one of these specifiers. */
bool date_format_has(const struct date_format *format, const char *letters);
/* How a specifier of a week, or of its year, numbers the weeks: a mode of types/week.h. */
int date_format_week_mode(char letter);
/* Stops once the buffer holds more than `limit` bytes. */
void date_format_write(struct buffer *out, const struct date_format *format, int64_t datetime,
                       size_t limit);
/* False if the text does not fit the format, or names no real time. */
bool date_format_read(struct text text, const struct date_format *format, int64_t *datetime);
/* Likewise, but it drops no digit, and leaves in *text what follows the format. */
bool date_format_take(struct text *text, const struct date_format *format, struct civil *out);
#endif

/* The formats of date_format() and str_to_date(), as compile_format() makes them. */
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

/* Stops once the buffer holds more than `limit` bytes. */
void date_format_write(struct buffer *out, const struct date_format *format, int64_t datetime,
                       size_t limit);
/* False if the text does not fit the format, or names no real time. */
bool date_format_read(struct text text, const struct date_format *format, int64_t *datetime);
#endif

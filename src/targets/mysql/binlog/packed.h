/* The forms in which the servers store decimals and times, in rows and in binary JSON. */
#ifndef LADE_BINLOG_PACKED_H
#define LADE_BINLOG_PACKED_H
#include "types/calendar.h"

/* 0 if there is no such DECIMAL. */
size_t packed_decimal_size(int precision, int scale);
/* As the server prints it, with zeros in front if `fills_zeros`. False if it is damaged. */
bool packed_decimal_print(struct text bytes, int precision, int scale, bool fills_zeros,
                          struct buffer *out);

/* Of the bytes that follow the seconds of a TIMESTAMP. */
int64_t packed_micros(struct text fraction);
/*
 * A packed DATETIME or TIME is a signed number with the microseconds in its low 24 bits. A row
 * has `whole_bytes` for the rest of it, and then only as many bytes as its scale needs.
 */
int64_t packed_of_row(struct text bytes, size_t whole_bytes);
/* The date may be zero, or be none that the calendar has. */
struct civil packed_datetime(int64_t packed);
/* Without its sign. It has no date, and may have more than 23 hours. */
struct civil packed_time(int64_t packed);
#endif

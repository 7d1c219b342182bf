/*
 * Values as value_print() has them, straight into an array, for those who print millions. Each
 * function needs WRITE_ROOM bytes at `out`, may touch them all, and returns the end of its text.
 */
#ifndef LADE_WRITE_H
#define LADE_WRITE_H
#include "types/value.h"

#define WRITE_ROOM 48

char *write_integer(char *out, int128 integer);
/* With exactly `scale` digits after the point. */
char *write_decimal(char *out, int128 units, int scale);
/* Ten bytes. */
char *write_date(char *out, int64_t date);
char *write_datetime(char *out, int64_t datetime, int scale);
/* On the zone's clock, with its offset. Without a zone, in UTC with a Z. */
char *write_instant(char *out, int64_t instant, int scale, const struct zone *zone);
#endif

/* Time zones. They are immutable, shared by all threads, and last as long as the process. */
#ifndef LADE_ZONE_H
#define LADE_ZONE_H
#include <stdint.h>

#include "base/arena.h"

struct zone;

/* "UTC", "Z", "GMT", "+02:00" or "Europe/Oslo"; NULL for a name that is none. */
const struct zone *zone_find(struct text name);
/* The machine's, or that of the variable TZ. */
const struct zone *zone_local(void);
/* What zone_find() takes to give the same zone. */
const char *zone_name(const struct zone *zone);

/*
 * Between an instant and a wall clock's reading, both in microseconds since 1970. A reading that
 * occurs twice is the earlier instant, and one that the clock skips is the instant of the jump.
 */
int64_t zone_to_wall(const struct zone *zone, int64_t instant);
int64_t zone_to_instant(const struct zone *zone, int64_t wall);

/* An instant as "YYYY-MM-DD hh:mm:ss" on the zone's clocks. 0, which stands for none, gives NULL.
 */
const char *zone_print(const struct zone *zone, int64_t instant, struct arena *arena);
#endif

/* Time zones. They are immutable, shared by all threads, and last as long as the process. */
#ifndef LADE_ZONE_H
#define LADE_ZONE_H
#include <stdint.h>

#include "base/arena.h"

#define MOST_OFFSET_MINUTES (14 * 60)

struct zone;

/* "UTC", "Z", "GMT", "+02:00" or "Europe/Oslo"; NULL for a name that is none. */
const struct zone *zone_find(struct text name);
const struct zone *zone_utc(void);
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
/* How far the zone's clocks are ahead of UTC at that instant. */
int64_t zone_offset(const struct zone *zone, int64_t instant);
/*
 * For a reading that was computed from the instant `origin`. One that occurs twice keeps the offset
 * of the origin if it can, and one that the clock skips moves forward by the length of the jump.
 */
int64_t zone_to_instant_from(const struct zone *zone, int64_t wall, int64_t origin);
/* False for UTC and for a fixed offset. */
bool zone_has_rules(const struct zone *zone);
/* Whether the clocks show this reading twice, because they are set back. */
bool zone_repeats(const struct zone *zone, int64_t wall);

/* An instant as "YYYY-MM-DD hh:mm:ss" on the zone's clocks. 0, which stands for none, gives NULL.
 */
const char *zone_print(const struct zone *zone, int64_t instant, struct arena *arena);
#endif

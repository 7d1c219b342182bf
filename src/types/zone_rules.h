/* What the time zone database says of one zone, through cctz. Times are in seconds since 1970. */
#ifndef LADE_ZONE_RULES_H
#define LADE_ZONE_RULES_H
#include <stdbool.h>
#include <stdint.h>

struct zone_rules;

/* NULL if the file is none of the database's. cctz remembers each path for ever, even then. */
const struct zone_rules *zone_rules_load(const char *path);
int64_t zone_rules_to_wall(const struct zone_rules *rules, int64_t instant);
int64_t zone_rules_to_instant(const struct zone_rules *rules, int64_t wall);
bool zone_rules_repeats(const struct zone_rules *rules, int64_t wall);
#endif

#include <cctz/time_zone.h>

extern "C" {
#include "types/zone_rules.h"
}

struct zone_rules {
    cctz::time_zone zone;
};

static constexpr cctz::civil_second epoch(1970);

const zone_rules *zone_rules_load(const char *path)
{
    cctz::time_zone zone;

    return cctz::load_time_zone(path, &zone) ? new zone_rules{ zone } : nullptr;
}

int64_t zone_rules_to_wall(const zone_rules *rules, int64_t instant)
{
    cctz::time_point<cctz::seconds> point{ cctz::seconds(instant) };

    return instant + rules->zone.lookup(point).offset;
}

int64_t zone_rules_to_instant(const zone_rules *rules, int64_t wall)
{
    return cctz::convert(epoch + wall, rules->zone).time_since_epoch().count();
}

bool zone_rules_repeats(const zone_rules *rules, int64_t wall)
{
    return rules->zone.lookup(epoch + wall).kind == cctz::time_zone::civil_lookup::REPEATED;
}

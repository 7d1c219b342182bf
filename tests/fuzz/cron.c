/* The first line is a crontab's. Its times must advance, and fall on whole minutes that it names.
 */
#include "jobs/cron.h"

#include "tests/fuzz/fuzz.h"
#include "types/calendar.h"

/* The night before the clocks went forward in Oslo, in 2026. */
#define START (INT64_C(1774735200) * MICROS_PER_SECOND)

void fuzz(struct text input, struct arena *arena)
{
    const char *line = take_line(&input, arena).bytes;
    const struct zone *zone = zone_find(input.length ? TEXT("Europe/Oslo") : TEXT("UTC"));
    struct lade_error err;
    struct cron cron;
    int64_t after = START;

    if (!cron_parse(line, &cron, &err))
        return;
    for (int64_t count = 0, next; count < 4 && (next = cron_next(&cron, zone, after)); count++) {
        struct civil due = civil_of_datetime(zone_to_wall(zone, next));

        REQUIRE(next > after && due.second == 0 && cron.months >> due.month & 1);
        REQUIRE(input.length || (cron.minutes >> due.minute & cron.hours >> due.hour & 1));
        after = next;
    }
}

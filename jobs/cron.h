/* The five fields of a crontab line, and when they fall due. */
#ifndef LADE_CRON_H
#define LADE_CRON_H
#include "base/error.h"
#include "types/zone.h"

/* Bit n stands for the number n. */
struct cron {
    uint64_t minutes, hours, days, months, weekdays;
    bool takes_either_day; /* both kinds of day are restricted, and then one of them is enough */
};

bool cron_parse(const char *line, struct cron *out, struct lade_error *err);
/*
 * The first time after the instant, or 0 if there is none. A line that runs in every hour follows
 * real time. Any other runs once on a day when the clocks change: at the first of a time that comes
 * twice, and at the jump for one that is skipped.
 */
int64_t cron_next(const struct cron *cron, const struct zone *zone, int64_t after);
#endif

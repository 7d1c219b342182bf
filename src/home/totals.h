/* Sums over the loads that have ended. They outlast the history. */
#ifndef LADE_TOTALS_H
#define LADE_TOTALS_H
#include "base/counts.h"
#include "home/home.h"

struct total {
    int64_t hour; /* the instant of its start; 0 in a sum over all time */
    const char *database, *state;
    uint64_t loads, bytes;
    struct row_counts counts; /* but for the altered values */
};

struct totals {
    struct total *items;
    size_t count;
};

/* For each database and state: by the hour from `since` on, or for 0 over all time. */
bool home_list_totals(struct home *home, int64_t since, struct arena *arena, struct totals *out,
                      struct lade_error *err);
#endif

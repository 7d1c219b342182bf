/* The home's loads, jobs and tasks as tables, with the columns that Doris gives them. */
#ifndef LADE_STATUS_TABLES_H
#define LADE_STATUS_TABLES_H
#include "home/home.h"
#include "types/source.h"
#include "types/zone.h"

/* It outlives the source. */
struct status_request {
    const char *table; /* "loads", "jobs" or "tasks" */
    const char *home;
    const struct zone *zone;
    const char *database, *label; /* optional, for loads */
};

struct fields status_table_columns(const char *table, struct arena *arena);
/* The source has a handle of its own on the home, so any thread may drain it. */
bool status_table_open(const struct status_request *request, struct source **out,
                       struct lade_error *err);
#endif

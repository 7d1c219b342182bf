/* The home's loads, jobs and tasks as tables, with the columns that Doris gives them. */
#ifndef LADE_STATUS_TABLES_H
#define LADE_STATUS_TABLES_H
#include "home/history.h"
#include "types/source.h"
#include "types/zone.h"

/* It outlives the source. */
struct status_request {
    const char *table; /* "loads", "stream_loads", "jobs" or "tasks" */
    const char *home;
    const struct zone *zone;
    const char *database, *label; /* optional, for loads */
    const struct rights *rights;  /* rows that are not theirs to see are left out */
    bool is_dry_run;
};

/* Where the HTTP port serves the rejects of a Stream Load. */
const char *error_log_path(const struct history_entry *load, struct arena *arena);

struct fields status_table_columns(const char *table, struct arena *arena);
/* The source has a handle of its own on the home, so any thread may drain it. */
bool status_table_open(const struct status_request *request, struct source **out,
                       struct lade_error *err);
#endif

/* Other tables as the input of a load: SYNC. */
#ifndef LADE_SYNC_INPUT_H
#define LADE_SYNC_INPUT_H
#include "load/input.h"

/* What a SYNC found in the positions of a destination, and leaves there. */
struct sync_record {
    const char *table;
    const char *source_url, *columns; /* the types that were carried */
    /* The rest is for an incremental one. The mark's column is its last clause's last field. */
    const struct mark *mark;
    const char *mark_column, *mark_url, *outliers_url;
    const char *printed_mark, *printed_outliers; /* as the plan found them, or NULL */
    bool takes_all;
    struct value bound; /* otherwise only rows from here on */
};

/* A plan's input_data. */
struct sync_job {
    struct {
        struct sync_record *items;
        size_t count;
    } records;
    /* The rest is for SYNC DATABASE, which has a clause and a record for each of these tables. */
    const char *source_database;
    struct names source_tables;
};

extern const struct input_methods sync_input;

/* The plan includes creating or altering the destinations. */
bool plan_sync(const struct planner *planner, const struct statement *statement,
               struct load_plan **out, struct lade_error *err);
#endif

/* Another table as the input of a load: SYNC. */
#ifndef LADE_SYNC_INPUT_H
#define LADE_SYNC_INPUT_H
#include "load/input.h"

/* A plan's input_data: what the SYNC found in its destination's positions, and leaves there. */
struct sync_record {
    const char *source_url, *columns; /* the types that were carried */
    /* The rest is for an incremental one. The mark's column is its last clause's last field. */
    const struct mark *mark;
    const char *mark_column, *mark_url, *outliers_url;
    const char *printed_mark, *printed_outliers; /* as the plan found them, or NULL */
    bool takes_all;
    struct value bound; /* otherwise only rows from here on */
};

extern const struct input_methods sync_input;

/* The plan includes creating or altering the destination. */
bool plan_sync(const struct planner *planner, const struct statement *statement,
               struct load_plan **out, struct lade_error *err);
#endif

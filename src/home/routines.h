/* The jobs that CREATE ROUTINE LOAD has made. */
#ifndef LADE_HOME_ROUTINES_H
#define LADE_HOME_ROUTINES_H
#include "base/properties.h"
#include "home/history.h"
#include "home/runner_status.h"

/* Sums since the job was created. */
enum routine_figure {
    FIGURE_LOADED,
    FIGURE_FILTERED,
    FIGURE_UNSELECTED,
    FIGURE_BYTES,
    FIGURE_BATCHES,
    FIGURE_MILLIS,
    FIGURES_IN_TARGET, /* those above commit with the rows */
    FIGURE_ABORTED = FIGURES_IN_TARGET,
    FIGURE_ROWS_BEFORE_WINDOW,
    FIGURE_FILTERED_BEFORE_WINDOW,
    FIGURE_FILTERED_BEFORE_RESUME,
    FIGURES
};

extern const char *const figure_names[FIGURES];

struct routine {
    int64_t id;
    const char *database, *name, *table, *user;
    const char *key;        /* under which the target keeps its offsets */
    const char *definition; /* its CREATE statement without any properties */
    int64_t created_at;
    struct properties properties, source; /* those of the job, and of FROM KAFKA */
    struct runner_status status;
    /* Copies of what the target and Kafka know. The lists have a number for each partition. */
    int64_t figures[FIGURES];
    struct properties offsets, ends;
    int64_t succeeded_at; /* when its last batch finished, or 0. It is only read */
};

struct routines {
    struct routine *items;
    size_t count;
};

const char *routine_state_name(enum runner_state state);
/*
 * How many messages of the partition at this index are unread, or -1 if that is not known. Of a job
 * that does not run it is only known that they are at least as many as when it last did.
 */
int64_t routine_lag(const struct routine *routine, bool is_running, size_t index);
/* The same for all its partitions. */
int64_t routine_total_lag(const struct routine *routine, bool is_running);
int64_t routine_count_rows(const struct routine *routine);

/* Members that are NULL or 0 do not narrow the search. */
struct routine_search {
    const char *database, *name;
    int64_t id;
    bool with_ended;
    int64_t cancelled_after; /* adds those cancelled since, unless the name has been used again */
};

bool home_list_routines(struct home *home, const struct routine_search *search, struct arena *arena,
                        struct routines *out, struct lade_error *err);
/* Fails with ERROR_EXISTS while a job of that name has not ended. */
bool home_add_routine(struct home *home, struct routine *routine, struct lade_error *err);

/* It must not wait for anything. */
typedef bool routine_change(struct routine *routine, void *context, struct lade_error *err);

/* Reads the job afresh, changes it and stores it, in one transaction. */
bool home_change_routine(struct home *home, int64_t id, routine_change *change, void *context,
                         struct arena *arena, struct routine *out, struct lade_error *err);
#endif

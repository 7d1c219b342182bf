/* SQL on state.db, for the files of this folder. */
#ifndef LADE_STATE_H
#define LADE_STATE_H
#include <stdlib.h>

#include "base/names.h"
#include "base/properties.h"
#include "home/home.h"

/* A statement and the values of its ?1, ?2 and so on. A STRICT table makes numbers of them. */
#define SQL(...) ((const char *[]){ __VA_ARGS__ })

/* Partial indexes serve only a query that repeats their words. */
#define LOAD_IS_REPLAY "substr(label, -16, 8) = '_replay_'"
#define LOAD_IS_OPEN "state IN ('PENDING', 'LOADING', 'PREPARED')"
#define LOAD_IS_PUSHED "client IS NOT NULL"
#define LOAD_IS_TROUBLED "(state = 'CANCELLED' OR filtered > 0)"
#define TASK_IS_OPEN "state IN ('PENDING', 'RUNNING')"

/* The error of a load that was undone, and the kind of a Routine Load's batch. */
#define UNDONE "it was undone"
#define ROUTINE_KIND "ROUTINE"
#define QUARTER_MICROS "900000000"

/* For a WITH RECURSIVE: the names of the jobs that wait, as a job that follows them has a task
 * open. */
#define HELD_JOBS                                                                                  \
    "held(name) AS (SELECT parent FROM job_parents WHERE job IN (SELECT job FROM tasks "           \
    "WHERE " TASK_IS_OPEN ") UNION SELECT parent FROM held JOIN jobs USING (name)"                 \
    " JOIN job_parents ON job = jobs.id)"

/* To and from cells, where NULL stands for 0. */
static inline int64_t number_in(const char *cell)
{
    return cell ? strtoll(cell, NULL, 10) : 0;
}

static inline const char *cell_of(struct arena *arena, int64_t number)
{
    return number ? arena_digits(arena, number) : NULL;
}

/* Appends the cells of every row to one list, NULL for NULL. */
bool state_query(struct home *home, const char *const *sql, struct arena *arena,
                 struct names *cells, struct lade_error *err);
bool state_run(struct home *home, const char *const *sql, struct lade_error *err);
/* For rows of a key and a value. */
bool state_query_properties(struct home *home, const char *const *sql, struct arena *arena,
                            struct properties *out, struct lade_error *err);
/* Properties in one cell. */
const char *state_encode(struct arena *arena, const struct properties *properties);
bool state_decode(struct home *home, const char *json, struct arena *arena, struct properties *out,
                  struct lade_error *err);
/* Whether the last statement changed a row. */
bool state_changed(const struct home *home);

/* They nest, and the outermost decides. Even one that fails to begin must be ended. */
bool state_begin(struct home *home, struct lade_error *err);
/* Commits if `ok`, else rolls back and leaves the error as it is. */
bool state_end(struct home *home, bool ok, struct lade_error *err);
#endif

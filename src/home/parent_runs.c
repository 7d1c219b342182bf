#include "home/parent_runs.h"

#include <assert.h>

#include "base/memory.h"
#include "home/state.h"
#include "types/calendar.h"
#include "types/zone.h"

/* For a WITH RECURSIVE: the jobs that the one with the id follows, directly or not. */
#define ANCESTORS(id)                                                                              \
    "up(name) AS (SELECT parent FROM job_parents WHERE job = " id " UNION SELECT parent FROM up"   \
    " JOIN jobs USING (name) JOIN job_parents ON job = jobs.id)"
#define OF_SEVERAL_PARENTS "job IN (SELECT job FROM job_parents GROUP BY job HAVING count(*) > 1)"
/* A day on which the clocks change has only 23 hours. */
#define LEAST_DAILY_REACH (MICROS_PER_DAY * 23 / 48)
#define STALE_KEPT "1000"
#define RUNS_READ "2000"

/* clang-format off */
/* A job that has no period is taken to be daily. */
static const char note_success[] =
    "WITH RECURSIVE " ANCESTORS("(SELECT job FROM tasks WHERE id = ?1)") ","
    " entry AS (SELECT p.job, parent, due_at, ifnull(is_by_hand, FALSE) AS is_by_hand, 500000 *"
    "  coalesce(period, (SELECT max(period) FROM jobs WHERE name IN up), 86400) AS reach"
    "  FROM tasks JOIN jobs ON jobs.id = tasks.job JOIN job_parents AS p ON parent = name"
    "  WHERE tasks.id = ?1 AND tasks.state = 'SUCCESS')"
    " REPLACE INTO parent_runs SELECT job, parent, due_at, reach, CASE"
    "  WHEN NOT " OF_SEVERAL_PARENTS " THEN 'fresh'"
    "  WHEN EXISTS (SELECT 1 FROM job_parents AS p JOIN jobs ON name = p.parent"
    "   JOIN tasks ON tasks.job = jobs.id WHERE p.job = entry.job AND p.parent != entry.parent"
    "   AND tasks.state IN ('FAILED', 'CANCELED') AND abs(tasks.due_at - entry.due_at) <= reach)"
    "   THEN 'stale'"
    "  WHEN due_at <= (SELECT max(due_at) FROM tasks WHERE job = entry.job) THEN 'late'"
    "  ELSE 'fresh' END, is_by_hand FROM entry";

/* Whether a job that job ?1 follows has a run open that was due by ?2. */
static const char open_ancestor[] =
    "WITH RECURSIVE " ANCESTORS("?1") " SELECT 1 FROM tasks WHERE " TASK_IS_OPEN
    " AND due_at <= ?2 AND job IN (SELECT id FROM jobs WHERE name IN up) LIMIT 1";

/*
 * Whether a scheduled success at ?2 would go with one that a parent has over, from a RUN JOB or from
 * days on which the other did not run, while that parent's own run of this round is yet to come.
 */
static const char coming_run[] =
    "WITH kept AS (SELECT parent, max(due_at) AS due_at, max(reach) AS reach,"
    "  count(*) FILTER (WHERE standing = 'fresh') > 1 OR max(is_by_hand) AS has_surplus"
    "  FROM parent_runs WHERE job = ?1 AND due_at <= ?2 GROUP BY parent),"
    " coming AS (SELECT kept.*, min(ifnull(next_due, 9e18), ifnull((SELECT min(due_at) FROM tasks"
    "  WHERE job = jobs.id AND tasks." TASK_IS_OPEN "), 9e18)) - ?2 AS wait"
    "  FROM kept JOIN jobs ON name = parent WHERE state = 'RUNNING')"
    " SELECT 1 FROM coming WHERE has_surplus AND reach = (SELECT max(reach) FROM kept)"
    " AND wait BETWEEN 0 AND min(reach, ?2 - due_at - 1)"
    " AND EXISTS (SELECT 1 FROM parent_runs WHERE job = ?1 AND due_at = ?2 AND NOT is_by_hand)";
/* clang-format on */

/* Each takes the id of the task that has ended. */
static const char *const ending_steps[] = {
    note_success,

    /* What a parent did before it failed does not stand in for the run that failed. */
    "WITH run AS (SELECT name, due_at AS failed_at FROM tasks JOIN jobs ON jobs.id = job"
    " WHERE tasks.id = ?1 AND tasks.state != 'SUCCESS')"
    " DELETE FROM parent_runs WHERE job IN (SELECT job FROM job_parents JOIN run ON parent = name)"
    " AND " OF_SEVERAL_PARENTS " AND EXISTS (SELECT 1 FROM run WHERE name = parent"
    " AND failed_at - due_at BETWEEN 0 AND reach)",

    "WITH run AS (SELECT name, due_at AS failed_at FROM tasks JOIN jobs ON jobs.id = job"
    " WHERE tasks.id = ?1 AND tasks.state != 'SUCCESS')"
    " UPDATE parent_runs SET standing = 'stale' WHERE job IN (SELECT job FROM job_parents JOIN run"
    " ON parent = name) AND " OF_SEVERAL_PARENTS " AND standing != 'stale' AND EXISTS (SELECT 1"
    " FROM run WHERE iif(name = parent, due_at <= failed_at, abs(due_at - failed_at) <= reach))",
};

static bool has_followers(struct home *home, struct arena *arena, bool *out, struct lade_error *err)
{
    struct names found = { 0 };
    const bool ok = state_query(home, SQL("SELECT 1 FROM job_parents LIMIT 1"), arena, &found, err);

    *out = found.count > 0;
    return ok;
}

bool parent_runs_note_end(struct home *home, int64_t task, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool is_needed;
    bool ok = has_followers(home, &arena, &is_needed, err);

    for (size_t i = 0; ok && is_needed && i < COUNT(ending_steps); i++)
        ok = state_run(home, SQL(ending_steps[i], cell_of(&arena, task)), err);
    arena_free(&arena);
    return ok && (!is_needed || parent_runs_queue_ready(home, err));
}

/* A run that the follower is ready for. Its time is 0 if there is none. */
struct choice {
    int64_t since, due_at; /* the times of the first and the last of its successes */
    const char *standing;  /* if they go together by order */
};

/*
 * Each takes the follower's id, and the last time, standing and first time of a choice. They remove
 * the successes of that round, and all earlier ones of the standing.
 */
static const char *const using_steps[] = {
    "DELETE FROM parent_runs WHERE job = ?1 AND parent IN (SELECT parent FROM job_parents"
    " WHERE job = ?1) AND due_at <= ?2 AND (due_at + reach >= 0 + ?2 OR standing = ?3"
    " OR due_at >= ?4)",
    "UPDATE parent_runs SET standing = 'stale' WHERE job = ?1 AND parent IN (SELECT parent FROM"
    " job_parents WHERE job = ?1) AND due_at <= ?2 AND standing != 'stale'",
    "DELETE FROM parent_runs WHERE job = ?1 AND standing = 'stale' AND due_at <= (SELECT due_at"
    " FROM parent_runs WHERE job = ?1 AND standing = 'stale' ORDER BY due_at DESC LIMIT 1"
    " OFFSET " STALE_KEPT ")",
};

static bool use_up(struct home *home, const char *job, const struct choice *choice,
                   struct arena *arena, struct lade_error *err)
{
    const char *due_at = cell_of(arena, choice->due_at), *since = cell_of(arena, choice->since);

    for (size_t i = 0; i < COUNT(using_steps); i++)
        if (!state_run(home, SQL(using_steps[i], job, due_at, choice->standing, since), err))
            return false;
    return true;
}

bool parent_runs_note_run(struct home *home, const struct task *task, struct lade_error *err)
{
    static const char count[] = "SELECT 1 FROM job_parents WHERE job = ?1";
    struct arena arena = { 0 };
    const char *job = cell_of(&arena, task->job);
    struct names parents = { 0 };
    bool ok = state_query(home, SQL(count, job), &arena, &parents, err);

    /* With one parent, each success is a whole run that is still owed. */
    if (ok && parents.count > 1)
        ok = use_up(home, job, &(struct choice){ .due_at = task->due_at }, &arena, err);
    arena_free(&arena);
    return ok;
}

struct success {
    int64_t due_at, reach;
    const char *standing;
};

/* Those of one parent, by time. */
struct successes {
    struct success *items;
    size_t count;
};

struct parents {
    struct successes *items;
    size_t count;
    const struct zone *zone; /* the follower's */
};

static bool read_parents(struct home *home, const char *job, struct arena *arena,
                         struct parents *out, struct lade_error *err)
{
    static const char list[] = "SELECT due_at, reach, standing FROM parent_runs WHERE job = ?1"
                               " AND parent = ?2 ORDER BY due_at LIMIT " RUNS_READ;
    struct names names = { 0 }, zone = { 0 };

    if (!state_query(home, SQL("SELECT zone FROM jobs WHERE id = ?1", job), arena, &zone, err))
        return false;
    out->zone = zone.count ? zone_find(text_of(zone.items[0])) : NULL;
    if (!state_query(home, SQL("SELECT parent FROM job_parents WHERE job = ?1", job), arena, &names,
                     err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        struct successes runs = { 0 };
        struct names cells = { 0 };

        if (!state_query(home, SQL(list, job, names.items[i]), arena, &cells, err))
            return false;
        for (size_t c = 0; c < cells.count; c += 3)
            *LIST_PUSH(arena, &runs) =
                (struct success){ number_in(cells.items[c]), number_in(cells.items[c + 1]),
                                  cells.items[c + 2] };
        *LIST_PUSH(arena, out) = runs;
    }
    return true;
}

/* The list loses those that come before it, so the times that are asked for must ascend. */
static const struct success *find_nearest(struct successes *runs, int64_t time)
{
    assert(runs->count);
    while (runs->count > 1 &&
           llabs(runs->items[1].due_at - time) < llabs(runs->items[0].due_at - time)) {
        runs->items++;
        runs->count--;
    }
    return runs->items;
}

static int64_t start_of_day(const struct zone *zone, int64_t instant)
{
    const int64_t wall = zone_to_wall(zone, instant);

    return zone_to_instant(zone, wall - wall % MICROS_PER_DAY);
}

/* The parent that runs least often sets the rounds. With a zone, each is a day there. */
static struct choice choose_round(const struct parents *parents, const struct zone *zone,
                                  struct arena *arena)
{
    struct successes *lists =
        arena_copy(arena, parents->items, parents->count * sizeof *parents->items);
    struct successes anchors = lists[0];

    for (size_t i = 0; i < parents->count; i++) {
        if (zone && lists[i].items->reach < LEAST_DAILY_REACH)
            return (struct choice){ 0 };
        if (lists[i].items->reach > anchors.items->reach)
            anchors = lists[i];
    }
    for (const struct success *anchor = anchors.items; anchors.count--; anchor++) {
        const int64_t middle =
            zone ? start_of_day(zone, anchor->due_at) + MICROS_PER_DAY / 2 : anchor->due_at;
        struct choice round = { .since = INT64_MAX };
        int64_t limit = INT64_MAX;

        for (size_t i = 0; i < parents->count; i++) {
            const struct success *run = find_nearest(&lists[i], middle);

            round.since = MIN(round.since, run->due_at);
            round.due_at = MAX(round.due_at, run->due_at);
            limit = MIN(limit, run->due_at + run->reach);
        }
        if (zone ? start_of_day(zone, round.since) == start_of_day(zone, round.due_at)
                 : round.due_at <= limit)
            return round;
    }
    return (struct choice){ 0 };
}

static struct choice choose_by_order(const struct parents *parents, const char *standing)
{
    struct choice choice = { INT64_MAX, .standing = standing };

    for (const struct successes *runs = parents->items; runs < parents->items + parents->count;
         runs++) {
        size_t first = 0;

        while (first < runs->count && strcmp(runs->items[first].standing, standing) != 0)
            first++;
        if (first == runs->count)
            return (struct choice){ 0 };
        choice.since = MIN(choice.since, runs->items[first].due_at);
        choice.due_at = MAX(choice.due_at, runs->items[first].due_at);
    }
    return choice;
}

static struct choice choose(const struct parents *parents, struct arena *arena)
{
    struct choice choice = { 0 };

    for (size_t i = 0; i < parents->count; i++)
        if (!parents->items[i].count)
            return choice;
    if (!parents->count)
        return choice;
    /* A day may hold several successes of the only parent, and each is a run. */
    if (parents->count > 1)
        choice = choose_round(parents, parents->zone, arena);
    if (!choice.due_at)
        choice = choose_round(parents, NULL, arena);
    if (!choice.due_at)
        choice = choose_by_order(parents, "late");
    if (!choice.due_at)
        choice = choose_by_order(parents, "fresh");
    return choice;
}

/* A success that fits better may be about to come. */
static bool is_premature(struct home *home, const char *job, const struct choice *choice,
                         struct arena *arena, bool *out, struct lade_error *err)
{
    const char *time = cell_of(arena, choice->due_at);
    struct names found = { 0 };

    *out = false;
    if (choice->since == choice->due_at)
        return true;
    if (!state_query(home, SQL(open_ancestor, job, time), arena, &found, err))
        return false;
    if (!state_query(home, SQL(coming_run, job, time), arena, &found, err))
        return false;
    *out = found.count > 0;
    return true;
}

/* Uses up the successes that make the follower's next run. *due_at is 0 if it has none. */
static bool take_next_run(struct home *home, int64_t id, bool only_exact, int64_t *due_at,
                          struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *job = cell_of(&arena, id);
    struct parents parents = { 0 };
    bool ok = read_parents(home, job, &arena, &parents, err);
    const struct choice choice = ok ? choose(&parents, &arena) : (struct choice){ 0 };
    bool must_wait = !choice.due_at || (only_exact && choice.since != choice.due_at);

    if (ok && !must_wait)
        ok = is_premature(home, job, &choice, &arena, &must_wait, err);
    if (ok && !must_wait)
        ok = use_up(home, job, &choice, &arena, err);
    *due_at = must_wait ? 0 : choice.due_at;
    arena_free(&arena);
    return ok;
}

static bool queue_latest(struct home *home, struct task task, bool only_exact,
                         struct passed_runs *passed, struct lade_error *err)
{
    *passed = (struct passed_runs){ 0 };
    task.due_at = 0;
    for (int64_t next;; task.due_at = next) {
        if (!take_next_run(home, task.job, only_exact, &next, err))
            return false;
        if (!next)
            return !task.due_at || queue_add(home, &task, err);
        if (!task.due_at)
            continue;
        passed->first = passed->count++ ? passed->first : task.due_at;
        passed->last = task.due_at;
    }
}

bool parent_runs_queue_latest(struct home *home, struct task task, struct passed_runs *passed,
                              struct lade_error *err)
{
    const bool ok = state_begin(home, err) && queue_latest(home, task, false, passed, err);

    return state_end(home, ok, err);
}

static bool queue_each(struct home *home, bool only_exact, struct arena *arena,
                       struct lade_error *err)
{
    static const char free_followers[] =
        "SELECT id, script, EXISTS (SELECT 1 FROM json_each(properties) WHERE lower(key) ="
        " 'missed_runs' AND lower(value) = 'latest') FROM jobs WHERE id IN (SELECT job FROM"
        " job_parents) AND state = 'RUNNING' AND id NOT IN (SELECT job FROM job_parents AS p WHERE"
        " NOT EXISTS (SELECT 1 FROM parent_runs WHERE job = p.job AND parent = p.parent)) AND NOT"
        " EXISTS (SELECT 1 FROM tasks WHERE job = jobs.id AND tasks." TASK_IS_OPEN ") ORDER BY id";
    struct names cells = { 0 };

    if (!state_query(home, SQL(free_followers), arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 3) {
        struct task task = { .job = number_in(cells.items[i]),
                             .script = number_in(cells.items[i + 1]) };
        const bool takes_only_latest = number_in(cells.items[i + 2]);
        struct passed_runs passed;

        if (takes_only_latest) {
            if (!queue_latest(home, task, only_exact, &passed, err))
                return false;
            continue;
        }
        if (!take_next_run(home, task.job, only_exact, &task.due_at, err))
            return false;
        if (task.due_at && !queue_add(home, &task, err))
            return false;
    }
    return true;
}

/* The runs that need wait for nothing are queued first, since others may have to wait for them. */
bool parent_runs_queue_ready(struct home *home, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = state_begin(home, err);

    ok = ok && queue_each(home, true, &arena, err);
    ok = ok && queue_each(home, false, &arena, err);
    arena_free(&arena);
    return state_end(home, ok, err);
}

bool parent_runs_list_awaited(struct home *home, int64_t job, struct arena *arena,
                              struct names *out, struct lade_error *err)
{
    static const char list[] =
        "SELECT parent FROM job_parents AS p WHERE job = ?1 AND NOT EXISTS (SELECT 1 FROM"
        " parent_runs WHERE job = p.job AND parent = p.parent AND standing = 'fresh')"
        " ORDER BY rowid";

    return state_query(home, SQL(list, cell_of(arena, job)), arena, out, err);
}

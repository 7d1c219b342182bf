#include "home/parent_runs.h"

#include <assert.h>

#include "base/memory.h"
#include "home/state.h"

/* For a WITH RECURSIVE: the jobs that the one with the id follows, directly or not. */
#define ANCESTORS(id)                                                                              \
    "up(name) AS (SELECT parent FROM job_parents WHERE job = " id " UNION SELECT parent FROM up"   \
    " JOIN jobs USING (name) JOIN job_parents ON job = jobs.id)"
#define OF_SEVERAL_PARENTS "job IN (SELECT job FROM job_parents GROUP BY job HAVING count(*) > 1)"
#define STALE_KEPT "1000"
#define RUNS_READ "2000"

/* Each takes the id of the task that has ended. A job that has no period is taken to be daily. */
static const char *const ending_steps[] = {
    "WITH RECURSIVE " ANCESTORS(
        "(SELECT job FROM tasks WHERE id = ?1)") ","
                                                 " run AS (SELECT name, due_at, 500000 * "
                                                 "ifnull(period, ifnull((SELECT max(period) FROM "
                                                 "jobs"
                                                 " WHERE name IN up), 86400)) AS reach FROM tasks "
                                                 "JOIN jobs ON jobs.id = job"
                                                 " WHERE tasks.id = ?1 AND tasks.state = "
                                                 "'SUCCESS'),"
                                                 " entry AS (SELECT job, parent, due_at, reach, "
                                                 "(SELECT max(due_at) FROM tasks"
                                                 " WHERE job = p.job) AS latest FROM run JOIN "
                                                 "job_parents AS p ON parent = name)"
                                                 " REPLACE INTO parent_runs SELECT job, parent, "
                                                 "due_at, reach, CASE"
                                                 " WHEN NOT " OF_SEVERAL_PARENTS " THEN 'fresh'"
                                                 " WHEN abs(due_at - latest) <= reach THEN 'stale'"
                                                 " WHEN EXISTS (SELECT 1 FROM job_parents AS p "
                                                 "JOIN jobs ON name = p.parent JOIN tasks ON"
                                                 " tasks.job = jobs.id WHERE p.job = entry.job AND "
                                                 "p.parent != entry.parent AND tasks.state IN"
                                                 " ('FAILED', 'CANCELED') AND abs(tasks.due_at - "
                                                 "entry.due_at) <= reach) THEN 'stale'"
                                                 " WHEN due_at < latest THEN 'late' ELSE 'fresh' "
                                                 "END FROM entry",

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

/*
 * Each takes the follower's id, the time of its run, and a standing or NULL. They remove the
 * successes of that round, and all earlier ones of the standing.
 */
static const char *const using_steps[] = {
    "DELETE FROM parent_runs WHERE job = ?1 AND parent IN (SELECT parent FROM job_parents"
    " WHERE job = ?1) AND due_at <= ?2 AND (due_at + reach >= 0 + ?2 OR standing = ?3)",
    "UPDATE parent_runs SET standing = 'stale' WHERE job = ?1 AND parent IN (SELECT parent FROM"
    " job_parents WHERE job = ?1) AND due_at <= ?2 AND standing != 'stale'",
    "DELETE FROM parent_runs WHERE job = ?1 AND standing = 'stale' AND due_at <= (SELECT due_at"
    " FROM parent_runs WHERE job = ?1 AND standing = 'stale' ORDER BY due_at DESC LIMIT 1"
    " OFFSET " STALE_KEPT ")",
};

static bool use_up(struct home *home, const char *job, int64_t due_at, const char *standing,
                   struct arena *arena, struct lade_error *err)
{
    for (size_t i = 0; i < COUNT(using_steps); i++)
        if (!state_run(home, SQL(using_steps[i], job, cell_of(arena, due_at), standing), err))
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
        ok = use_up(home, job, task->due_at, NULL, &arena, err);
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
};

static bool read_parents(struct home *home, const char *job, struct arena *arena,
                         struct parents *out, struct lade_error *err)
{
    static const char list[] = "SELECT due_at, reach, standing FROM parent_runs WHERE job = ?1"
                               " AND parent = ?2 ORDER BY due_at LIMIT " RUNS_READ;
    struct names names = { 0 };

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

/* A run that the follower is ready for. Its time is 0 if there is none. */
struct choice {
    int64_t due_at;
    bool is_exact;        /* all its parents were due at that very time */
    const char *standing; /* if they go together by order */
};

/* The parent that runs least often sets the rounds. */
static struct choice choose_round(const struct parents *parents, struct arena *arena)
{
    struct successes *lists =
        arena_copy(arena, parents->items, parents->count * sizeof *parents->items);
    struct successes anchors = lists[0];

    for (size_t i = 1; i < parents->count; i++)
        if (lists[i].items->reach > anchors.items->reach)
            anchors = lists[i];
    for (const struct success *anchor = anchors.items; anchors.count--; anchor++) {
        int64_t earliest = INT64_MAX, latest = 0, limit = INT64_MAX;

        for (size_t i = 0; i < parents->count; i++) {
            const struct success *run = find_nearest(&lists[i], anchor->due_at);

            earliest = MIN(earliest, run->due_at);
            latest = MAX(latest, run->due_at);
            limit = MIN(limit, run->due_at + run->reach);
        }
        if (latest <= limit)
            return (struct choice){ latest, .is_exact = earliest == latest };
    }
    return (struct choice){ 0 };
}

static struct choice choose_by_order(const struct parents *parents, const char *standing)
{
    struct choice choice = { .standing = standing };

    for (const struct successes *runs = parents->items; runs < parents->items + parents->count;
         runs++) {
        size_t first = 0;

        while (first < runs->count && strcmp(runs->items[first].standing, standing) != 0)
            first++;
        if (first == runs->count)
            return (struct choice){ 0 };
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
    if (parents->count)
        choice = choose_round(parents, arena);
    if (!choice.due_at)
        choice = choose_by_order(parents, "late");
    if (!choice.due_at)
        choice = choose_by_order(parents, "fresh");
    return choice;
}

/* A run that was due by then, and is still open, may bring a success that fits better. */
static bool is_premature(struct home *home, const char *job, const struct choice *choice,
                         struct arena *arena, bool *out, struct lade_error *err)
{
    static const char open[] = "WITH RECURSIVE " ANCESTORS(
        "?1") " SELECT 1 FROM tasks WHERE " TASK_IS_OPEN
              " AND due_at <= ?2 AND job IN (SELECT id FROM jobs WHERE name IN up) LIMIT 1";
    struct names found = { 0 };
    const bool ok =
        choice->is_exact ||
        state_query(home, SQL(open, job, cell_of(arena, choice->due_at)), arena, &found, err);

    *out = found.count > 0;
    return ok;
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
    bool must_wait = !choice.due_at || (only_exact && !choice.is_exact);

    if (ok && !must_wait)
        ok = is_premature(home, job, &choice, &arena, &must_wait, err);
    if (ok && !must_wait)
        ok = use_up(home, job, choice.due_at, choice.standing, &arena, err);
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

#include "home/followers.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "home/state.h"

static bool refuse_cycle(struct home *home, const char *job, struct arena *arena,
                         struct lade_error *err)
{
    /* If the job is among its own ancestors: its name, and that of an ancestor that follows it. */
    static const char ancestors[] =
        "WITH RECURSIVE up(name, follower) AS (SELECT parent, jobs.name FROM job_parents JOIN jobs"
        " ON id = job WHERE job = ?1 UNION SELECT parent, up.name FROM up JOIN jobs USING (name)"
        " JOIN job_parents ON job = id)"
        " SELECT name, follower FROM up WHERE name = (SELECT name FROM jobs WHERE id = 0 + ?1)";
    struct names found = { 0 };

    if (!state_query(home, SQL(ancestors, job), arena, &found, err))
        return false;
    if (!found.count)
        return true;
    if (strcmp(found.items[0], found.items[1]) == 0)
        return error_set(err, ERROR_REFUSED,
                         "job \"%s\" cannot run after itself, which would be a cycle",
                         found.items[0]);
    error_set(err, ERROR_REFUSED,
              "the jobs would form a cycle: \"%s\" would wait for \"%s\", which runs after it",
              found.items[0], found.items[1]);
    return error_hint(err, "Give one of them a time: EVERY, CRON or AT.");
}

bool followers_set_parents(struct home *home, int64_t job, const struct names *parents,
                           struct lade_error *err)
{
    static const char forget[] =
        "DELETE FROM parent_runs WHERE job = ?1"
        " AND parent NOT IN (SELECT parent FROM job_parents WHERE job = ?1)";
    struct arena arena = { 0 };
    const char *id = cell_of(&arena, job);
    bool ok = state_begin(home, err) &&
              state_run(home, SQL("DELETE FROM job_parents WHERE job = ?1", id), err);

    for (size_t i = 0; ok && i < parents->count; i++)
        ok = state_run(home, SQL("INSERT INTO job_parents VALUES (?1, ?2)", id, parents->items[i]),
                       err);
    ok = ok && state_run(home, SQL(forget, id), err);
    ok = ok && refuse_cycle(home, id, &arena, err);
    arena_free(&arena);
    return state_end(home, ok, err);
}

bool followers_list(struct home *home, const char *parent, struct arena *arena, struct names *out,
                    struct lade_error *err)
{
    static const char list[] =
        "SELECT name FROM job_parents JOIN jobs ON id = job WHERE parent = ?1 ORDER BY name";

    return state_query(home, SQL(list, parent), arena, out, err);
}

bool followers_list_awaited(struct home *home, int64_t job, struct arena *arena, struct names *out,
                            struct lade_error *err)
{
    static const char list[] =
        "SELECT parent FROM job_parents AS p WHERE job = ?1 AND NOT EXISTS (SELECT 1 FROM"
        " parent_runs WHERE job = p.job AND parent = p.parent AND NOT is_stale) ORDER BY rowid";

    return state_query(home, SQL(list, cell_of(arena, job)), arena, out, err);
}

/* Each takes the task's id. */
static const char *const ending_steps[] = {
    "REPLACE INTO parent_runs SELECT job_parents.job, parent, due_at, FALSE FROM tasks JOIN jobs"
    " ON jobs.id = tasks.job JOIN job_parents ON parent = name"
    " WHERE tasks.id = ?1 AND tasks.state = 'SUCCESS'",
    /* What a parent did before it failed does not stand in for the run that failed. */
    "UPDATE parent_runs SET is_stale = TRUE FROM (SELECT job_parents.job AS follower, name, due_at"
    " AS failed_at FROM tasks JOIN jobs ON jobs.id = tasks.job JOIN job_parents ON parent = name"
    " WHERE tasks.id = ?1 AND tasks.state != 'SUCCESS')"
    " WHERE job = follower AND parent = name AND due_at <= failed_at AND NOT is_stale",
};

bool followers_note_end(struct home *home, int64_t task, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < COUNT(ending_steps); i++)
        ok = state_run(home, SQL(ending_steps[i], cell_of(&arena, task)), err);
    arena_free(&arena);
    return ok && followers_queue_ready(home, err);
}

bool followers_note_run(struct home *home, const struct task *task, struct lade_error *err)
{
    static const char mark[] =
        "UPDATE parent_runs SET is_stale = TRUE WHERE job = ?1 AND due_at <= ?2 AND NOT is_stale";
    struct arena arena = { 0 };
    const bool ok =
        state_run(home, SQL(mark, cell_of(&arena, task->job), cell_of(&arena, task->due_at)), err);

    arena_free(&arena);
    return ok;
}

/* The earliest time for which all the parents of job ?1 have succeeded. */
static const char common_time[] =
    "SELECT due_at FROM parent_runs AS first WHERE job = ?1 AND parent = (SELECT min(parent) FROM"
    " job_parents WHERE job = ?1) AND NOT EXISTS (SELECT 1 FROM job_parents AS p WHERE job = ?1 AND"
    " NOT EXISTS (SELECT 1 FROM parent_runs WHERE job = ?1 AND parent = p.parent"
    " AND due_at = first.due_at)) ORDER BY due_at LIMIT 1";

/*
 * The earliest time by which each has. There is none while a job that this one follows, directly or
 * not, has a run open that was due by then: a success that is about to be superseded does not
 * count.
 */
static const char latest_time[] =
    "WITH RECURSIVE up(name) AS (SELECT parent FROM job_parents WHERE job = ?1 UNION SELECT parent"
    " FROM up JOIN jobs USING (name) JOIN job_parents ON job = id),"
    " firsts(due_at) AS (SELECT (SELECT min(due_at) FROM parent_runs WHERE job = ?1 AND"
    " parent = p.parent AND NOT is_stale) FROM job_parents AS p WHERE job = ?1),"
    " latest(time) AS (SELECT max(due_at) FROM firsts HAVING count(due_at) = count(*))"
    " SELECT time FROM latest WHERE NOT EXISTS (SELECT 1 FROM tasks WHERE " TASK_IS_OPEN
    " AND due_at <= time AND job IN (SELECT id FROM jobs WHERE name IN up))";

/* Uses up the successes that make the follower's next run. *due_at stays as it is without one. */
static bool take_next_run(struct home *home, const char *job, const char *time, struct arena *arena,
                          int64_t *due_at, bool *found, struct lade_error *err)
{
    struct names times = { 0 };

    if (!state_query(home, SQL(time, job), arena, &times, err))
        return false;
    *found = times.count > 0;
    if (!*found)
        return true;
    *due_at = number_in(times.items[0]);
    return state_run(
        home,
        SQL("DELETE FROM parent_runs WHERE job = ?1 AND parent IN (SELECT parent FROM job_parents"
            " WHERE job = ?1) AND due_at <= ?2",
            job, times.items[0]),
        err);
}

static bool queue_by(struct home *home, const char *time, struct arena *arena,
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
    for (const char **cell = cells.items; cell < cells.items + cells.count; cell += 3) {
        struct task task = { .job = number_in(cell[0]), .script = number_in(cell[1]) };
        const bool takes_only_latest = number_in(cell[2]);
        bool found;

        do {
            if (!take_next_run(home, cell[0], time, arena, &task.due_at, &found, err))
                return false;
        } while (found && takes_only_latest);
        if (task.due_at && !queue_add(home, &task, err))
            return false;
    }
    return true;
}

/* Parents that were due at the same time belong together, whatever else they have done since. */
bool followers_queue_ready(struct home *home, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = state_begin(home, err);

    ok = ok && queue_by(home, common_time, &arena, err);
    ok = ok && queue_by(home, latest_time, &arena, err);
    arena_free(&arena);
    return state_end(home, ok, err);
}

bool followers_list_tasks(struct home *home, const char *job, struct arena *arena,
                          struct tasks *out, struct lade_error *err)
{
    static const char list[] =
        "WITH RECURSIVE " HELD_JOBS ", down(name) AS (SELECT ?1 UNION SELECT jobs.name FROM down"
        " JOIN job_parents ON parent = down.name JOIN jobs ON id = job)"
        " SELECT id FROM tasks WHERE " TASK_IS_OPEN " AND job IN (SELECT id FROM jobs"
        " WHERE name != ?1 AND name IN down AND name NOT IN held) ORDER BY id";
    struct names ids = { 0 };

    *out = (struct tasks){ 0 };
    if (!state_query(home, SQL(list, job), arena, &ids, err))
        return false;
    for (size_t i = 0; i < ids.count; i++) {
        const struct task_search search = { number_in(ids.items[i]), .is_open = true };
        struct tasks found;

        if (!queue_list(home, &search, arena, &found, err))
            return false;
        if (found.count)
            *LIST_PUSH(arena, out) = found.items[0];
    }
    return true;
}

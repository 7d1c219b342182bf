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

#include "home/jobs.h"

#include "base/memory.h"
#include "home/followers.h"
#include "home/parent_runs.h"
#include "home/state.h"

#define IS_BUSY "EXISTS (SELECT 1 FROM tasks WHERE job = jobs.id AND tasks." TASK_IS_OPEN ")"
#define SELECT_JOBS                                                                                \
    "SELECT id, script, name, (SELECT user FROM scripts WHERE id = script), state = "              \
    "'PAUSED', " IS_BUSY                                                                           \
    ", strategy, every, cron, zone, starts_at, ends_at, next_due, properties, shown_sql,"          \
    " comment, created_at, succeeded, failed, cancelled, id IN (SELECT job FROM streaming_jobs),"  \
    " fewest_steps, most_steps, id IN (SELECT job FROM job_parents), period, rescheduled_at"       \
    ", succeeded_at, filtered FROM jobs "
#define JOB_WIDTH 28

const char *job_status(const struct job *job)
{
    if (!job->next_due && !job->is_busy && !job->parents.count)
        return "FINISHED";
    return job->is_paused ? "PAUSED" : "RUNNING";
}

static bool read_jobs(struct home *home, const char *const *sql, struct arena *arena,
                      struct jobs *out, struct lade_error *err)
{
    struct names cells = { 0 };
    bool ok = state_query(home, sql, arena, &cells, err);

    *out = (struct jobs){ 0 };
    for (size_t i = 0; ok && i < cells.count; i += JOB_WIDTH) {
        const char **cell = cells.items + i;
        struct job *job = LIST_PUSH(arena, out);

        *job = (struct job){
            .id = number_in(cell[0]),
            .script = number_in(cell[1]),
            .name = cell[2],
            .user = cell[3],
            .is_paused = number_in(cell[4]),
            .is_busy = number_in(cell[5]),
            .strategy = cell[6],
            .schedule = { number_in(cell[7]), cell[8], cell[9], number_in(cell[10]),
                          number_in(cell[11]) },
            .next_due = number_in(cell[12]),
            .shown_sql = cell[14],
            .comment = cell[15],
            .created_at = number_in(cell[16]),
            .succeeded = number_in(cell[17]),
            .failed = number_in(cell[18]),
            .cancelled = number_in(cell[19]),
            .is_streaming = number_in(cell[20]),
            .fewest_steps = number_in(cell[21]),
            .most_steps = number_in(cell[22]),
            .period = number_in(cell[24]),
            .rescheduled_at = number_in(cell[25]),
            .succeeded_at = number_in(cell[26]),
            .filtered = number_in(cell[27]),
        };
        ok = state_decode(home, cell[13], arena, &job->properties, err);
        if (ok && number_in(cell[23]))
            ok = state_query(
                home, SQL("SELECT parent FROM job_parents WHERE job = ?1 ORDER BY rowid", cell[0]),
                arena, &job->parents, err);
    }
    return ok;
}

bool home_list_jobs(struct home *home, int64_t due_by, struct arena *arena, struct jobs *out,
                    struct lade_error *err)
{
    static const char list[] =
        SELECT_JOBS "WHERE ?1 IS NULL OR next_due <= ?1 AND state = 'RUNNING'"
                    " AND NOT " IS_BUSY " ORDER BY name";

    return read_jobs(home, SQL(list, cell_of(arena, due_by)), arena, out, err);
}

bool home_find_job(struct home *home, const char *name, struct arena *arena, struct job *out,
                   struct lade_error *err)
{
    struct names names = { 0 };
    struct jobs found;

    if (!read_jobs(home, SQL(SELECT_JOBS "WHERE name = ?1", name), arena, &found, err))
        return false;
    if (found.count) {
        *out = found.items[0];
        return true;
    }
    if (!state_query(home, SQL("SELECT name FROM jobs"), arena, &names, err))
        return false;
    error_set(err, ERROR_NOT_FOUND, "there is no job \"%s\"", name);
    error_hint(err, "\"lade status\" lists those that exist.");
    return error_suggest_among(err, name, &names);
}

static bool store_definition(struct home *home, const struct job *job, struct arena *arena,
                             struct lade_error *err)
{
    static const char store[] =
        "UPDATE jobs SET (strategy, every, cron, zone, starts_at, ends_at, next_due, properties,"
        " shown_sql, comment, fewest_steps, most_steps, period, rescheduled_at)"
        " = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?";
    const struct schedule *schedule = &job->schedule;

    if (!state_run(home,
                   SQL(store, job->strategy, cell_of(arena, schedule->every), schedule->cron,
                       schedule->zone, cell_of(arena, schedule->starts_at),
                       cell_of(arena, schedule->ends_at), cell_of(arena, job->next_due),
                       state_encode(arena, &job->properties), job->shown_sql, job->comment,
                       cell_of(arena, job->fewest_steps), cell_of(arena, job->most_steps),
                       cell_of(arena, job->period), cell_of(arena, job->rescheduled_at),
                       cell_of(arena, job->id)),
                   err))
        return false;
    if (!state_changed(home))
        return error_set(err, ERROR_NOT_FOUND, "job \"%s\" has been dropped", job->name);
    return followers_set_parents(home, job->id, &job->parents, err);
}

static bool add_job(struct home *home, struct job job, const struct kept_script *script,
                    struct arena *arena, struct lade_error *err)
{
    static const char add[] =
        "INSERT INTO jobs (name, script, created_at, state, strategy, zone, starts_at, properties,"
        " shown_sql) SELECT ?1, ?2, ?3, 'RUNNING', '', '', 0, '', ''"
        " WHERE ?1 NOT IN (SELECT name FROM jobs)";
    /* A dry run's table numbers no rows by itself. */
    static const char number[] = "UPDATE jobs SET id = ifnull(id, (SELECT ifnull(max(id), 0) + 1"
                                 " FROM jobs)) WHERE name = ?1 RETURNING id";
    struct names id = { 0 };

    if (!script_keep(home, script, &job.script, err))
        return false;
    if (!state_run(home,
                   SQL(add, job.name, cell_of(arena, job.script), cell_of(arena, job.created_at)),
                   err))
        return false;
    if (!state_changed(home))
        return error_set(err, ERROR_EXISTS, "job \"%s\" already exists", job.name);
    if (!state_query(home, SQL(number, job.name), arena, &id, err))
        return false;
    job.id = number_in(id.items[0]);
    return store_definition(home, &job, arena, err);
}

bool home_add_job(struct home *home, const struct job *job, const struct kept_script *script,
                  struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok = state_begin(home, err) && add_job(home, *job, script, &arena, err);

    arena_free(&arena);
    return state_end(home, ok, err);
}

static bool redefine_job(struct home *home, struct job job, bool keeps_schedule,
                         const struct kept_script *script, struct arena *arena,
                         struct lade_error *err)
{
    struct job stored;

    if (!home_find_job(home, job.name, arena, &stored, err))
        return false;
    /* A scheduler may have moved it on since the caller looked. */
    if (keeps_schedule)
        job.next_due = stored.next_due;
    job.fewest_steps = MIN(job.fewest_steps, stored.fewest_steps);
    job.most_steps = MAX(job.most_steps, stored.most_steps);
    if (!store_definition(home, &job, arena, err))
        return false;
    if (!script_replace(home, stored.script, script, err))
        return false;
    return parent_runs_queue_ready(home, err);
}

bool home_redefine_job(struct home *home, const struct job *job, bool keeps_schedule,
                       const struct kept_script *script, struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok =
        state_begin(home, err) && redefine_job(home, *job, keeps_schedule, script, &arena, err);

    arena_free(&arena);
    return state_end(home, ok, err);
}

bool home_update_job(struct home *home, const struct job *job, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = state_begin(home, err) &&
              state_run(home,
                        SQL("UPDATE jobs SET state = ?2, next_due = ?3 WHERE name = ?1", job->name,
                            job->is_paused ? "PAUSED" : "RUNNING", cell_of(&arena, job->next_due)),
                        err) &&
              parent_runs_queue_ready(home, err);

    arena_free(&arena);
    return state_end(home, ok, err);
}

static bool read_streak(struct home *home, const char *const *sql, struct failing_streak *out,
                        struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names cells = { 0 };
    const bool ok = state_query(home, sql, &arena, &cells, err);

    *out = (struct failing_streak){ 0 };
    if (cells.count)
        *out = (struct failing_streak){ number_in(cells.items[0]), number_in(cells.items[1]) };
    arena_free(&arena);
    return ok;
}

bool home_count_failure(struct home *home, const char *job, struct failing_streak *out,
                        struct lade_error *err)
{
    static const char count[] =
        "UPDATE jobs SET failing = failing + 1 WHERE name = ?1 RETURNING failing, alerted";

    return read_streak(home, SQL(count, job), out, err);
}

bool home_read_streak(struct home *home, const char *job, struct failing_streak *out,
                      struct lade_error *err)
{
    return read_streak(home, SQL("SELECT failing, alerted FROM jobs WHERE name = ?1", job), out,
                       err);
}

bool home_store_streak(struct home *home, const char *job, const struct failing_streak *streak,
                       struct lade_error *err)
{
    struct arena arena = { 0 };
    const bool ok = state_run(home,
                              SQL("UPDATE jobs SET (failing, alerted) = (?2, ?3) WHERE name = ?1",
                                  job, arena_digits(&arena, streak->failures),
                                  arena_digits(&arena, streak->alerted_at)),
                              err);

    arena_free(&arena);
    return ok;
}

bool home_advance_job(struct home *home, const struct job *job, int64_t due_at, int64_t next_due,
                      struct lade_error *err)
{
    static const char advance[] =
        "UPDATE jobs SET next_due = ?3 WHERE id = ?1 AND next_due = ?2 AND state = 'RUNNING'";
    struct task task = { .job = job->id, .script = job->script, .due_at = due_at };
    struct arena arena = { 0 };
    bool ok = state_begin(home, err) &&
              state_run(home,
                        SQL(advance, cell_of(&arena, job->id), cell_of(&arena, job->next_due),
                            cell_of(&arena, next_due)),
                        err) &&
              (!due_at || !state_changed(home) || queue_add(home, &task, err));

    arena_free(&arena);
    return state_end(home, ok, err);
}

bool home_reschedule_job(struct home *home, const struct job *job, int64_t stored_due,
                         struct lade_error *err)
{
    static const char move[] =
        "UPDATE jobs SET next_due = ?3, starts_at = ?4 WHERE id = ?1 AND next_due IS ?2";
    struct arena arena = { 0 };
    bool ok =
        state_run(home,
                  SQL(move, cell_of(&arena, job->id), cell_of(&arena, stored_due),
                      cell_of(&arena, job->next_due), cell_of(&arena, job->schedule.starts_at)),
                  err);

    arena_free(&arena);
    return ok;
}

bool home_remove_job(struct home *home, const struct job *job, struct lade_error *err)
{
    static const char *const steps[] = {
        "DELETE FROM streaming_jobs WHERE job IN (SELECT id FROM jobs WHERE script = ?1)",
        "DELETE FROM tasks WHERE script = ?1",
        "DELETE FROM scripts WHERE id = ?1",
        "DELETE FROM jobs WHERE script = ?1",
    };
    struct arena arena = { 0 };
    struct tasks open = { 0 };
    bool ok = state_begin(home, err) &&
              followers_set_parents(home, job->id, &(struct names){ 0 }, err) &&
              queue_list(home, &(struct task_search){ .job = job->id, .is_open = true }, &arena,
                         &open, err);

    for (size_t i = 0; ok && i < open.count; i++)
        ok = queue_cancel(home, open.items[i].id, err);
    for (size_t i = 0; ok && i < COUNT(steps); i++)
        ok = state_run(home, SQL(steps[i], cell_of(&arena, job->script)), err);
    /* Another may have waited for a task of this one. */
    ok = ok && parent_runs_queue_ready(home, err);
    arena_free(&arena);
    return state_end(home, ok, err);
}

#include "home/jobs.h"

#include "base/memory.h"
#include "home/state.h"

#define IS_BUSY "EXISTS (SELECT 1 FROM tasks WHERE job = jobs.id AND tasks." TASK_IS_OPEN ")"
#define SELECT_JOBS                                                                                \
    "SELECT id, script, name, (SELECT user FROM scripts WHERE id = script), state = "              \
    "'PAUSED', " IS_BUSY                                                                           \
    ", strategy, every, cron, zone, starts_at, ends_at, next_due, properties, shown_sql,"          \
    " comment, created_at, succeeded, failed, cancelled,"                                          \
    " id IN (SELECT job FROM streaming_jobs) FROM jobs "
#define JOB_WIDTH 21

const char *job_status(const struct job *job)
{
    return !job->next_due && !job->is_busy ? "FINISHED" : job->is_paused ? "PAUSED" : "RUNNING";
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
        };
        ok = state_decode(home, cell[13], arena, &job->properties, err);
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

bool home_add_job(struct home *home, const struct job *job, const struct kept_script *script,
                  struct lade_error *err)
{
    static const char add[] =
        "INSERT INTO jobs (name, script, state, strategy, every, cron, zone, starts_at, ends_at,"
        " next_due, properties, shown_sql, comment, created_at) SELECT ?1, ?, 'RUNNING', ?, ?, ?, "
        "?,"
        " ?, ?, ?, ?, ?, ?, ? WHERE ?1 NOT IN (SELECT name FROM jobs)";
    /* A dry run's table numbers no rows by itself. */
    static const char number[] =
        "UPDATE jobs SET id = (SELECT ifnull(max(id), 0) + 1 FROM jobs) WHERE id IS NULL";
    const struct schedule *schedule = &job->schedule;
    struct arena arena = { 0 };
    int64_t id;
    bool ok =
        state_begin(home, err) && script_keep(home, script, &id, err) &&
        state_run(home,
                  SQL(add, job->name, cell_of(&arena, id), job->strategy,
                      cell_of(&arena, schedule->every), schedule->cron, schedule->zone,
                      cell_of(&arena, schedule->starts_at), cell_of(&arena, schedule->ends_at),
                      cell_of(&arena, job->next_due), state_encode(&arena, &job->properties),
                      job->shown_sql, job->comment, cell_of(&arena, job->created_at)),
                  err) &&
        (state_changed(home) ||
         error_set(err, ERROR_EXISTS, "job \"%s\" already exists", job->name)) &&
        (!home_is_dry_run(home) || state_run(home, SQL(number), err));

    arena_free(&arena);
    return state_end(home, ok, err);
}

bool home_update_job(struct home *home, const struct job *job, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = state_run(home,
                        SQL("UPDATE jobs SET state = ?2, next_due = ?3 WHERE name = ?1", job->name,
                            job->is_paused ? "PAUSED" : "RUNNING", cell_of(&arena, job->next_due)),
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
              queue_list(home, &(struct task_search){ .job = job->id, .is_open = true }, &arena,
                         &open, err);

    for (size_t i = 0; ok && i < open.count; i++)
        ok = queue_cancel(home, open.items[i].id, err);
    for (size_t i = 0; ok && i < COUNT(steps); i++)
        ok = state_run(home, SQL(steps[i], cell_of(&arena, job->script)), err);
    arena_free(&arena);
    return state_end(home, ok, err);
}

#include "home/queue.h"

#include "base/clock.h"
#include "base/memory.h"
#include "home/parent_runs.h"
#include "home/state.h"

#define TASK_WIDTH 20
#define TASKS_KEPT "100"

static const char *state_names[] = { "PENDING", "RUNNING",  "SUCCESS",
                                     "FAILED",  "CANCELED", "STREAMING" };

const char *task_state_name(enum task_state state)
{
    return state_names[state];
}

int64_t task_figure(const struct task *task, const char *key)
{
    const char *at = task->statistic ? strstr(task->statistic, key) : NULL;

    return at ? number_in(at + strlen(key) + strlen("\":")) : -1;
}

/* For a statement that returns one number, or none. */
static bool query_number(struct home *home, const char *const *sql, int64_t *out,
                         struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names cells = { 0 };
    bool ok = state_query(home, sql, &arena, &cells, err);

    *out = cells.count ? number_in(cells.items[0]) : 0;
    arena_free(&arena);
    return ok;
}

bool script_keep(struct home *home, const struct kept_script *script, int64_t *id,
                 struct lade_error *err)
{
    /* A dry run's table numbers no rows by itself. */
    static const char add[] = "INSERT INTO scripts VALUES ((SELECT ifnull(max(id), 0) + 1 FROM"
                              " scripts), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id";
    struct arena arena = { 0 };
    bool ok =
        query_number(home,
                     SQL(add, script->sql, script->at.file, arena_digits(&arena, script->at.line),
                         arena_digits(&arena, script->at.column), script->folder, script->database,
                         script->user, script->zone, state_encode(&arena, &script->variables),
                         state_encode(&arena, &script->parameters), script->lane, script->writer,
                         arena_digits(&arena, script->priority)),
                     id, err);

    arena_free(&arena);
    return ok;
}

bool script_find(struct home *home, int64_t id, struct arena *arena, struct kept_script *out,
                 struct lade_error *err)
{
    static const char find[] = "SELECT sql, file, line, column, folder, database, user, zone,"
                               " variables, parameters, lane, writer, priority FROM scripts"
                               " WHERE id = ?1";
    struct names cells = { 0 };

    if (!state_query(home, SQL(find, cell_of(arena, id)), arena, &cells, err))
        return false;
    if (!cells.count)
        return error_set(err, ERROR_CANCELLED, "the job has been dropped");
    const char **cell = cells.items;

    *out = (struct kept_script){
        .sql = cell[0],
        .at = { cell[1], (unsigned)number_in(cell[2]), (unsigned)number_in(cell[3]) },
        .folder = cell[4],
        .database = cell[5],
        .user = cell[6],
        .zone = cell[7],
        .lane = cell[10],
        .writer = cell[11],
        .priority = number_in(cell[12]),
    };
    return state_decode(home, cell[8], arena, &out->variables, err) &&
           state_decode(home, cell[9], arena, &out->parameters, err);
}

bool script_replace(struct home *home, int64_t id, const struct kept_script *script,
                    struct lade_error *err)
{
    static const char update[] =
        "UPDATE scripts SET (sql, file, line, column, folder, database, user, zone, variables,"
        " parameters, lane, writer, priority) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " WHERE id = ?";
    struct arena arena = { 0 };
    bool ok =
        state_run(home,
                  SQL(update, script->sql, script->at.file, arena_digits(&arena, script->at.line),
                      arena_digits(&arena, script->at.column), script->folder, script->database,
                      script->user, script->zone, state_encode(&arena, &script->variables),
                      state_encode(&arena, &script->parameters), script->lane, script->writer,
                      arena_digits(&arena, script->priority), cell_of(&arena, id)),
                  err);

    arena_free(&arena);
    return ok;
}

static struct task task_in(const char **cell)
{
    return (struct task){
        .id = number_in(cell[0]),
        .job = number_in(cell[1]),
        .script = number_in(cell[2]),
        .job_name = cell[3],
        .user = cell[4],
        .label = cell[5],
        .attempt = cell[6],
        .state = (enum task_state)names_find(&(struct names){ state_names, COUNT(state_names) },
                                             cell[7]),
        .is_cancelled = number_in(cell[8]),
        .failures = number_in(cell[9]),
        .due_at = number_in(cell[10]),
        .created_at = number_in(cell[11]),
        .not_before = number_in(cell[12]),
        .started_at = number_in(cell[13]),
        .ended_at = number_in(cell[14]),
        .error = cell[15],
        .statistic = cell[16],
        .position = cell[17],
        .step = number_in(cell[18]),
        .steps = number_in(cell[19]),
    };
}

bool queue_list(struct home *home, const struct task_search *search, struct arena *arena,
                struct tasks *out, struct lade_error *err)
{
    const char *sql = arena_printf(
        arena,
        "SELECT id, job, script, (SELECT name FROM jobs WHERE id = job), (SELECT user FROM scripts"
        " WHERE id = script), label, attempt, state, is_cancelled, failures, due_at, created_at,"
        " not_before, started_at, ended_at, error, statistic, position, step, steps FROM tasks"
        " WHERE %s%s%s%s ORDER BY id",
        search->id ? "id = ?1 AND " : "", search->job ? "job = ?2 AND " : "",
        search->latest ? "id >= ifnull((SELECT id FROM tasks WHERE job = ?2 ORDER BY id DESC"
                         " LIMIT 1 OFFSET ?3 - 1), 0) AND "
                       : "",
        search->is_open ? TASK_IS_OPEN : "TRUE");
    struct names cells = { 0 };

    *out = (struct tasks){ 0 };
    if (!state_query(home,
                     SQL(sql, cell_of(arena, search->id), cell_of(arena, search->job),
                         cell_of(arena, search->latest)),
                     arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += TASK_WIDTH)
        *LIST_PUSH(arena, out) = task_in(cells.items + i);
    return true;
}

bool queue_add(struct home *home, struct task *task, struct lade_error *err)
{
    static const char add[] =
        "INSERT INTO tasks (job, script, label, due_at, created_at,"
        " is_by_hand, state) VALUES (?, ?, ?, ?, ?, ?, 'PENDING') RETURNING id";
    struct arena arena = { 0 };
    bool ok = query_number(home,
                           SQL(add, cell_of(&arena, task->job), cell_of(&arena, task->script),
                               task->label, arena_digits(&arena, task->due_at),
                               cell_of(&arena, clock_now()), cell_of(&arena, task->is_by_hand)),
                           &task->id, err);

    arena_free(&arena);
    return ok;
}

bool queue_submit(struct home *home, const struct kept_script *script, struct history_entry *entry,
                  struct lade_error *err)
{
    struct task task = { .label = entry->label, .due_at = entry->created_at };
    bool ok = state_begin(home, err) && script_keep(home, script, &task.script, err) &&
              queue_add(home, &task, err);

    entry->task = task.id;
    return state_end(home, ok && history_queue(home, entry, err), err);
}

static bool find_next(struct home *home, int64_t most, int64_t *id, struct lade_error *err)
{
    /* A job waits for those that follow it, which may still need what its last run has left. */
    static const char next[] =
        "WITH RECURSIVE " HELD_JOBS ","
        " open AS MATERIALIZED (SELECT tasks.id, job, state, not_before, writer, priority,"
        " row_number() OVER (PARTITION BY lane ORDER BY priority, tasks.id) AS place"
        " FROM tasks JOIN scripts ON scripts.id = script WHERE " TASK_IS_OPEN " AND (state ="
        " 'RUNNING' OR ifnull(job, 0) NOT IN (SELECT id FROM jobs WHERE name IN held))),"
        " running AS MATERIALIZED (SELECT writer, job FROM open WHERE state = 'RUNNING')"
        " SELECT id FROM open WHERE place = 1 AND not_before <= 0 + ?1 AND NOT EXISTS (SELECT 1"
        " FROM running WHERE running.writer = open.writer OR running.job = open.job)"
        " AND (SELECT count(*) FROM running) < 0 + ?2 ORDER BY priority, id LIMIT 1";
    struct arena arena = { 0 };
    bool ok =
        query_number(home, SQL(next, cell_of(&arena, clock_now()), cell_of(&arena, most)), id, err);

    arena_free(&arena);
    return ok;
}

/* Ends the transaction, in which the task was chosen if `ok`. */
static bool start(struct home *home, bool ok, int64_t id, const char *attempt, struct lease **out,
                  struct lade_error *err)
{
    static const char run[] =
        "UPDATE tasks SET state = 'RUNNING', attempt = ?2, started_at = ?3 WHERE id = ?1";
    struct arena arena = { 0 };
    struct lease *lease = NULL;

    ok = ok &&
         (!id ||
          (lease_take(home, attempt, &lease, err) &&
           state_run(home, SQL(run, cell_of(&arena, id), attempt, cell_of(&arena, clock_now())),
                     err)));
    arena_free(&arena);
    if (state_end(home, ok, err)) {
        *out = lease;
        return true;
    }
    lease_release(lease);
    return false;
}

bool queue_claim(struct home *home, int64_t most, const char *attempt, int64_t *id,
                 struct lease **lease, struct lade_error *err)
{
    /* An idle scheduler takes no lock for writing. */
    if (!find_next(home, most, id, err))
        return false;
    if (!*id)
        return true;
    bool ok = state_begin(home, err) && find_next(home, most, id, err);

    return start(home, ok, *id, attempt, lease, err);
}

bool queue_claim_now(struct home *home, struct task *task, struct lease **lease,
                     struct lade_error *err)
{
    const int64_t wanted = task->id;
    struct arena arena = { 0 };
    struct tasks open = { 0 };
    bool ok = state_begin(home, err) &&
              queue_list(home, &(struct task_search){ .job = task->job, .is_open = true }, &arena,
                         &open, err);
    bool is_busy = false;
    int64_t waiting = 0;

    for (const struct task *other = open.items; open.count--; other++) {
        is_busy |= other->state == TASK_RUNNING && lease_is_held(home, other->attempt, NULL);
        if (other->state == TASK_PENDING &&
            (wanted ? other->id == wanted : other->due_at == task->due_at))
            waiting = other->id;
    }
    arena_free(&arena);
    task->id = is_busy ? 0 : waiting;
    if (ok && !is_busy && !waiting && !wanted)
        ok = parent_runs_note_run(home, task, err) && queue_add(home, task, err);
    return start(home, ok, task->id, task->attempt, lease, err);
}

bool queue_begin_step(struct home *home, const struct task *task, struct lade_error *err)
{
    static const char begin[] = "UPDATE tasks SET (label, step, steps, failures) = (?2, ?3, ?4, ?5)"
                                " WHERE attempt = ?1 AND " TASK_IS_OPEN;
    struct arena arena = { 0 };
    const bool ok =
        state_run(home,
                  SQL(begin, task->attempt, task->label, cell_of(&arena, task->step),
                      cell_of(&arena, task->steps), arena_digits(&arena, task->failures)),
                  err);

    arena_free(&arena);
    return ok;
}

bool queue_end_wait(struct home *home, const struct task *task, struct lade_error *err)
{
    return state_run(
        home,
        SQL("UPDATE tasks SET not_before = 0 WHERE attempt = ?1 AND " TASK_IS_OPEN, task->attempt),
        err);
}

static const char count_task[] =
    "UPDATE jobs SET succeeded = succeeded + (?2 = 'SUCCESS'), failed = failed + (?2 = 'FAILED'),"
    " cancelled = cancelled + (?2 = 'CANCELED'), succeeded_at = iif(?2 = 'SUCCESS',"
    " (SELECT ended_at FROM tasks WHERE id = ?1), succeeded_at)"
    " WHERE id = (SELECT job FROM tasks WHERE id = ?1)";

/* Each takes the task's id and state, the time, and the type and text of its error. */
static const char *const closing_steps[] = {
    "DELETE FROM loads WHERE task = ?1 AND state = 'PENDING' AND ?2 = 'SUCCESS'",
    /* A run may fail where no load can say so: between two, or with its process. */
    "INSERT INTO loads (task, database, label, user, kind, statement, terms, zone, state,"
    " created_at, started_at, job, step) SELECT tasks.id, ifnull(scripts.database, ''), label, "
    "user, 'JOB',"
    " shown_sql, '', jobs.zone, 'PENDING', tasks.created_at, started_at, name, step"
    " FROM tasks JOIN jobs ON"
    " jobs.id = job JOIN scripts ON scripts.id = jobs.script WHERE tasks.id = ?1 AND ?2 = 'FAILED'"
    " AND label IS NOT NULL AND NOT EXISTS (SELECT 1 FROM loads WHERE task = ?1"
    " AND label = tasks.label AND state != 'FINISHED')",
    "UPDATE loads SET state = 'CANCELLED', ended_at = ?3, error_type = ?4, error = ?5"
    " WHERE task = ?1 AND state = 'PENDING'",
    "UPDATE tasks SET state = ?2, ended_at = ?3, error = ?5, statistic = (SELECT json_object("
    "'LoadedRows', ifnull(sum(iif(state = 'FINISHED', loaded, 0)), 0), 'FilteredRows',"
    " ifnull(sum(filtered), 0), 'FileNumber', ifnull(sum(files), 0), 'LoadBytes',"
    " ifnull(sum(bytes), 0)) FROM loads WHERE task = ?1) WHERE id = ?1",
    count_task,
    "DELETE FROM tasks WHERE id IN (SELECT id FROM tasks WHERE job = (SELECT job FROM tasks WHERE"
    " id = ?1) AND NOT " TASK_IS_OPEN " ORDER BY id = ?1 DESC, id DESC LIMIT -1 OFFSET " TASKS_KEPT
    ")",
    /* A submitted statement may hold secrets. */
    "DELETE FROM scripts WHERE id = (SELECT script FROM tasks WHERE id = ?1 AND job IS NULL)",
    "DELETE FROM tasks WHERE id = ?1 AND job IS NULL",
};

static bool close_task(struct home *home, const struct task *task, const char *error_type,
                       struct arena *arena, struct lade_error *err)
{
    for (size_t i = 0; i < COUNT(closing_steps); i++)
        if (!state_run(home,
                       SQL(closing_steps[i], cell_of(arena, task->id), state_names[task->state],
                           cell_of(arena, clock_now()), error_type, task->error),
                       err))
            return false;
    return parent_runs_note_end(home, task->id, err);
}

static bool close_cancelled(struct home *home, int64_t id, struct arena *arena,
                            struct lade_error *err)
{
    struct task task = { id, .state = TASK_CANCELED, .error = "it was cancelled" };

    return close_task(home, &task, "USER_CANCEL", arena, err);
}

bool queue_end(struct home *home, const struct task *task, const char *error_type,
               bool *was_running, struct lade_error *err)
{
    static const char stop[] =
        "UPDATE tasks SET state = 'PENDING', failures = ?3, not_before = ?4, error = ?5"
        " WHERE id = ?1 AND attempt = ?2 AND state = 'RUNNING' RETURNING is_cancelled";
    struct arena arena = { 0 };
    int64_t is_cancelled = false;
    bool ok = state_begin(home, err) &&
              query_number(home,
                           SQL(stop, cell_of(&arena, task->id), task->attempt,
                               arena_digits(&arena, task->failures),
                               arena_digits(&arena, task->not_before), task->error),
                           &is_cancelled, err);

    *was_running = ok && state_changed(home);
    if (*was_running && task->state != TASK_PENDING)
        ok = close_task(home, task, error_type, &arena, err);
    else if (*was_running && is_cancelled)
        ok = close_cancelled(home, task->id, &arena, err);
    arena_free(&arena);
    ok = state_end(home, ok, err);
    if (ok)
        lease_remove(home, task->attempt);
    return ok;
}

bool queue_cancel(struct home *home, int64_t id, struct lade_error *err)
{
    static const char mark[] =
        "UPDATE tasks SET is_cancelled = TRUE WHERE id = ?1 AND " TASK_IS_OPEN
        " RETURNING iif(state = 'RUNNING', attempt, NULL)";
    struct arena arena = { 0 };
    struct names attempt = { 0 };

    if (home_is_dry_run(home))
        return true;
    bool ok = state_begin(home, err) &&
              state_query(home, SQL(mark, cell_of(&arena, id)), &arena, &attempt, err);

    if (ok && attempt.count)
        ok = attempt.items[0] ? lease_cancel(home, attempt.items[0], err)
                              : close_cancelled(home, id, &arena, err);
    arena_free(&arena);
    return state_end(home, ok, err);
}

bool queue_begin_streaming(struct home *home, const struct task *task, struct lade_error *err)
{
    static const char add[] =
        "INSERT INTO tasks (job, script, attempt, state, due_at, created_at, started_at)"
        " VALUES (?1, ?2, ?3, 'STREAMING', ?4, ?4, ?4)";
    static const char prune[] = "DELETE FROM tasks WHERE id IN (SELECT id FROM tasks WHERE job = ?1"
                                " ORDER BY id DESC LIMIT -1 OFFSET " TASKS_KEPT ")";
    struct arena arena = { 0 };
    const char *job = cell_of(&arena, task->job);
    bool ok = state_begin(home, err) &&
              state_run(home,
                        SQL(add, job, cell_of(&arena, task->script), task->attempt,
                            cell_of(&arena, clock_now())),
                        err) &&
              state_run(home, SQL(prune, job), err);

    arena_free(&arena);
    return state_end(home, ok, err);
}

bool queue_end_streaming(struct home *home, const struct task *task, struct lade_error *err)
{
    static const char end[] =
        "UPDATE tasks SET (state, ended_at, label, error, statistic, position) = (?, ?, ?, ?, ?, ?)"
        " WHERE job = ? AND state = 'STREAMING' RETURNING id";
    struct arena arena = { 0 };
    int64_t id = 0;
    bool ok =
        state_begin(home, err) &&
        query_number(home,
                     SQL(end, state_names[task->state], cell_of(&arena, clock_now()), task->label,
                         task->error, task->statistic, task->position, cell_of(&arena, task->job)),
                     &id, err) &&
        (!id ||
         state_run(home, SQL(count_task, cell_of(&arena, id), state_names[task->state]), err));

    arena_free(&arena);
    return state_end(home, ok, err);
}

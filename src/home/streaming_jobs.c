#include "home/streaming_jobs.h"

#include <inttypes.h>
#include <stddef.h>

#include "base/clock.h"
#include "base/memory.h"
#include "home/state.h"

/* With as many Routine Loads, they leave a scheduler some workers for its tasks. */
#define MOST_LIVE 100
#define STREAMING_WIDTH 17

static const char *kind_names[] = { "mirror", "changes", "files" };
static const char *state_names[] = { "PENDING", "RUNNING",   "PAUSED",
                                     "STOPPED", "CANCELLED", "FINISHED" };

#define MEMBER(name) #name, offsetof(struct streaming_progress, name)

/* Progress is stored as JSON, with these names as its keys. */
static const struct member {
    const char *key;
    size_t offset;
    bool is_number;
} members[] = {
    { MEMBER(position), false },    { MEMBER(end), false },           { MEMBER(activity), false },
    { MEMBER(source_time), true },  { MEMBER(committed_at), true },   { MEMBER(rows), true },
    { MEMBER(bytes), true },        { MEMBER(files), true },          { MEMBER(lag.bytes), true },
    { MEMBER(lag.seconds), true },  { MEMBER(lag.kept_bytes), true }, { MEMBER(measured_at), true },
    { MEMBER(fresh_micros), true },
};

const char *streaming_state_name(enum runner_state state)
{
    return state_names[state];
}

struct streaming_lag streaming_job_lag(const struct home *home, const struct streaming_job *job)
{
    const struct streaming_progress *progress = &job->progress;
    int64_t measured_at = progress->measured_at;
    struct activity runner;

    if (!measured_at || (job->status.state != RUNNER_RUNNING && job->status.state != RUNNER_PAUSED))
        return UNKNOWN_LAG;
    /* A runner stores only what has changed, and shows in its lease when it last looked. */
    if (job->status.state == RUNNER_RUNNING) {
        if (!lease_is_held(home, job->status.attempt, &runner))
            return UNKNOWN_LAG;
        measured_at = runner.progressed_at;
    }
    return llabs(clock_now() - measured_at) <= progress->fresh_micros ? progress->lag : UNKNOWN_LAG;
}

const char *streaming_job_activity(const struct home *home, const struct streaming_job *job,
                                   const struct zone *zone, struct arena *arena)
{
    switch (runner_state_now(home, &job->status)) {
    case RUNNER_PENDING:
        return "it waits for lade serve";
    case RUNNER_RUNNING:
        return job->progress.activity;
    default:
        if (!job->status.resumes_at)
            return NULL;
        return arena_printf(arena, "it resumes by itself at %s",
                            zone_print(zone, job->status.resumes_at, arena));
    }
}

const char *streaming_statistic(int64_t rows, int64_t bytes, int64_t files, struct arena *arena)
{
    return arena_printf(arena,
                        "{\"scannedRows\":%" PRId64 ",\"loadBytes\":%" PRId64
                        ",\"fileNumber\":%" PRId64 ",\"fileSize\":%" PRId64 "}",
                        rows, bytes, files, files ? bytes : 0);
}

static bool decode_progress(struct home *home, const char *json, struct arena *arena,
                            struct streaming_progress *out, struct lade_error *err)
{
    struct properties stored = { 0 };

    if (!state_decode(home, json, arena, &stored, err))
        return false;
    for (const struct member *member = members; member < members + COUNT(members); member++) {
        const char *value = property_string(&stored, member->key);
        void *place = (char *)out + member->offset;

        if (member->is_number)
            *(int64_t *)place = number_in(value);
        else
            *(const char **)place = value;
    }
    return true;
}

static const char *encode_progress(const struct streaming_progress *progress, struct arena *arena)
{
    struct properties stored = { 0 };

    for (const struct member *member = members; member < members + COUNT(members); member++) {
        const void *place = (const char *)progress + member->offset;
        const char *value = member->is_number ? arena_digits(arena, *(const int64_t *)place)
                                              : *(const char *const *)place;

        properties_set(&stored, (struct property){ member->key, .value = value }, arena);
    }
    return state_encode(arena, &stored);
}

static bool read_job(struct home *home, const char **cell, struct arena *arena,
                     struct streaming_job *out, struct lade_error *err)
{
    const struct names kinds = { kind_names, COUNT(kind_names) };
    const struct names states = { state_names, COUNT(state_names) };

    *out = (struct streaming_job){
        .kind = (enum streaming_kind)names_find(&kinds, cell[1]),
        .database = cell[2],
        .source_name = cell[3],
        .source_type = cell[4],
        .start_after = cell[7],
        .is_created = number_in(cell[8]),
        .status = { .state = (enum runner_state)names_find(&states, cell[9]),
                    .reason = cell[10],
                    .changed_at = number_in(cell[11]),
                    .resumes_at = number_in(cell[12]),
                    .faults = number_in(cell[13]),
                    .attempt = cell[14] },
        .measures_at = number_in(cell[15]),
    };
    return home_find_job(home, cell[0], arena, &out->job, err) &&
           state_decode(home, cell[5], arena, &out->source, err) &&
           state_decode(home, cell[6], arena, &out->target, err) &&
           decode_progress(home, cell[16], arena, &out->progress, err);
}

bool home_list_streaming_jobs(struct home *home, int64_t id, struct arena *arena,
                              struct streaming_jobs *out, struct lade_error *err)
{
    static const char list[] =
        "SELECT name, kind, database, source_name, source_type, source, target, start_after,"
        " is_created, streaming_jobs.state, reason, changed_at, resumes_at, faults, attempt,"
        " measures_at, progress FROM streaming_jobs JOIN jobs ON id = job"
        " WHERE job = ifnull(?1, job) ORDER BY name";
    struct names cells = { 0 };

    *out = (struct streaming_jobs){ 0 };
    if (!state_query(home, SQL(list, cell_of(arena, id)), arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += STREAMING_WIDTH) {
        struct streaming_job job;

        if (read_job(home, cells.items + i, arena, &job, err))
            *LIST_PUSH(arena, out) = job;
        else if (err->code != ERROR_NOT_FOUND) /* or else it has been dropped meanwhile */
            return false;
    }
    return true;
}

bool home_find_streaming_job(struct home *home, int64_t id, struct arena *arena,
                             struct streaming_job *out, struct lade_error *err)
{
    struct streaming_jobs found;

    if (!home_list_streaming_jobs(home, id, arena, &found, err))
        return false;
    if (!id || !found.count)
        return error_set(err, ERROR_NOT_FOUND, "the job has been dropped");
    *out = found.items[0];
    return true;
}

static bool store_status(struct home *home, const struct streaming_job *job, struct arena *arena,
                         struct lade_error *err)
{
    static const char update[] =
        "UPDATE streaming_jobs SET (is_created, state, reason, changed_at, resumes_at, faults,"
        " attempt, measures_at, progress) = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE job = ?";
    const struct runner_status *status = &job->status;

    return state_run(home,
                     SQL(update, cell_of(arena, job->is_created), state_names[status->state],
                         status->reason, cell_of(arena, status->changed_at),
                         cell_of(arena, status->resumes_at), cell_of(arena, status->faults),
                         status->attempt, cell_of(arena, job->measures_at),
                         encode_progress(&job->progress, arena), cell_of(arena, job->job.id)),
                     err);
}

static bool check_room(struct home *home, struct arena *arena, struct lade_error *err)
{
    struct names count = { 0 };

    if (!state_query(home, SQL("SELECT count(*) FROM streaming_jobs WHERE state != 'FINISHED'"),
                     arena, &count, err))
        return false;
    if (number_in(count.items[0]) < MOST_LIVE)
        return true;
    error_set(err, ERROR_LIMIT, "at most %d streaming jobs may be live", MOST_LIVE);
    return error_hint(err, "One job can mirror all the tables of a database.");
}

static bool add_job(struct home *home, struct streaming_job *job, const struct kept_script *script,
                    struct arena *arena, struct lade_error *err)
{
    static const char add[] =
        "INSERT INTO streaming_jobs (job, kind, database, source_name, source_type, source, target,"
        " start_after, state, progress) VALUES (?, ?, ?, ?, ?, ?, ?, ?, '', '')";
    struct job added;

    if (!home_add_job(home, &job->job, script, err))
        return false;
    if (!check_room(home, arena, err))
        return false;
    if (!home_find_job(home, job->job.name, arena, &added, err))
        return false;
    job->job.id = added.id;
    job->job.script = added.script;
    if (!state_run(home,
                   SQL(add, cell_of(arena, added.id), kind_names[job->kind], job->database,
                       job->source_name, job->source_type, state_encode(arena, &job->source),
                       state_encode(arena, &job->target), job->start_after),
                   err))
        return false;
    return store_status(home, job, arena, err);
}

bool home_add_streaming_job(struct home *home, struct streaming_job *job,
                            const struct kept_script *script, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = state_begin(home, err) && add_job(home, job, script, &arena, err);

    arena_free(&arena);
    return state_end(home, ok, err);
}

bool home_redefine_streaming_job(struct home *home, const struct streaming_job *job,
                                 const struct kept_script *script, struct lade_error *err)
{
    static const char of_job[] =
        "UPDATE jobs SET (properties, shown_sql, comment) = (?2, ?3, ?4) WHERE id = ?1";
    static const char of_source[] =
        "UPDATE streaming_jobs SET (source, target, start_after) = (?2, ?3, ?4) WHERE job = ?1";
    struct arena arena = { 0 };
    const char *id = cell_of(&arena, job->job.id);
    bool ok = state_begin(home, err) && script_replace(home, job->job.script, script, err) &&
              state_run(home,
                        SQL(of_job, id, state_encode(&arena, &job->job.properties),
                            job->job.shown_sql, job->job.comment),
                        err) &&
              state_run(home,
                        SQL(of_source, id, state_encode(&arena, &job->source),
                            state_encode(&arena, &job->target), job->start_after),
                        err);

    arena_free(&arena);
    return state_end(home, ok, err);
}

bool home_change_streaming_job(struct home *home, int64_t id, streaming_change *change,
                               void *context, struct arena *arena, struct streaming_job *out,
                               struct lade_error *err)
{
    struct streaming_job job;
    bool ok = state_begin(home, err) && home_find_streaming_job(home, id, arena, &job, err) &&
              change(&job, context, err) && store_status(home, &job, arena, err);

    ok = state_end(home, ok, err);
    if (ok && out)
        *out = job;
    return ok;
}

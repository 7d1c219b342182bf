/* The jobs that run until they are stopped: streaming jobs and Routine Loads. */
#include "inputs/kafka/status.h"
#include "session/console/view.h"
#include "types/calendar.h"

static const char *word_of(const struct runner_status *status)
{
    switch (status->state) {
    case RUNNER_PENDING:
        return "starting";
    case RUNNER_RUNNING:
        return "running";
    case RUNNER_PAUSED:
        return status->resumes_at ? "retrying" : "paused";
    case RUNNER_FINISHED:
        return "finished";
    case RUNNER_CANCELLED:
        return "failed";
    default:
        return "stopped";
    }
}

static void add_stream(const struct view *view, struct seen_stream stream, struct seen_streams *out)
{
    stream.status.state = runner_state_now(view->home, &stream.status);
    if (stream.streaming && stream.status.reason && !rights_own(view->rights, stream.owner) &&
        !rights_cover_load(view->rights, stream.streaming->job.shown_sql, stream.database,
                           view->arena))
        stream.status.reason = "the reason is hidden, as it may quote data that you may not read";
    stream.word = word_of(&stream.status);
    *LIST_PUSH(view->arena, out) = stream;
}

static bool list_streaming_jobs(const struct view *view, struct seen_streams *out,
                                struct lade_error *err)
{
    struct streaming_jobs all;

    if (!home_list_streaming_jobs(view->home, 0, view->arena, &all, err))
        return false;
    for (const struct streaming_job *job = all.items; all.count--; job++)
        if (rights_own(view->rights, job->job.user) ||
            rights_hold(view->rights, PRIVILEGE_SELECT, job->database, NULL))
            add_stream(view,
                       (struct seen_stream){ .streaming = job,
                                             .kind = "streaming",
                                             .database = job->database,
                                             .name = job->job.name,
                                             .owner = job->job.user,
                                             .status = job->status,
                                             .succeeded_at = job->progress.committed_at,
                                             .loaded = job->progress.rows,
                                             .filtered = job->job.filtered,
                                             .lag_messages = -1 },
                       out);
    return true;
}

static bool may_steer(const struct view *view, const struct routine *routine)
{
    return rights_hold(view->rights, PRIVILEGE_LOAD, routine->database, routine->table);
}

static bool list_routines(const struct view *view, const struct routine_search *search,
                          struct seen_streams *out, struct lade_error *err)
{
    struct routines all;

    if (!home_list_routines(view->home, search, view->arena, &all, err))
        return false;
    for (const struct routine *routine = all.items; all.count--; routine++) {
        const bool is_running = runner_state_now(view->home, &routine->status) == RUNNER_RUNNING;

        if (rights_own(view->rights, routine->user) || may_steer(view, routine) ||
            rights_hold(view->rights, PRIVILEGE_SELECT, routine->database, NULL))
            add_stream(
                view,
                (struct seen_stream){ .routine = routine,
                                      .kind = "kafka",
                                      .database = routine->database,
                                      .name = routine->name,
                                      .owner = routine->user,
                                      .status = routine->status,
                                      .succeeded_at = routine->succeeded_at,
                                      .loaded = routine->figures[FIGURE_LOADED],
                                      .filtered = routine->figures[FIGURE_FILTERED],
                                      .lag_messages = routine_total_lag(routine, is_running) },
                out);
    }
    return true;
}

bool view_list_streams(const struct view *view, struct seen_streams *out, struct lade_error *err)
{
    const struct routine_search search = { .cancelled_after = view->now - MICROS_PER_DAY };

    *out = (struct seen_streams){ 0 };
    return list_streaming_jobs(view, out, err) && list_routines(view, &search, out, err);
}

bool view_list_stream_tables(const struct view *view, const struct seen_stream *stream,
                             struct table_names *out, struct lade_error *err)
{
    struct names copied = { 0 };
    struct job_body body;

    *out = (struct table_names){ 0 };
    if (stream->routine) {
        table_names_add(out, stream->database, stream->routine->table, view->arena);
        return true;
    }
    if (stream->streaming->kind != STREAMING_MIRROR) {
        if (!view_read_body(view, &stream->streaming->job, &body, err))
            return false;
        *out = body.tables;
        return true;
    }
    /* Only its source knows the tables of a mirror, but each has been copied by a load. */
    if (!history_list_job_tables(view->home, stream->name, stream->database, view->arena, &copied,
                                 err))
        return false;
    for (size_t i = 0; i < copied.count; i++)
        *LIST_PUSH(view->arena, out) =
            (struct ast_name){ stream->database, .name = copied.items[i] };
    return true;
}

void emit_stream_name(struct view *view, const struct seen_stream *stream)
{
    emit_string(view, "kind", stream->kind);
    emit_string(view, "database", stream->database);
    emit_string(view, "name", stream->name);
}

static const char *describe_source(const struct streaming_job *job, struct arena *arena)
{
    const char *database = property_string(&job->source, "source");

    if (job->kind == STREAMING_FILES)
        return "new files";
    if (job->kind == STREAMING_CHANGES)
        return "the changes of a table";
    database = database ? database : property_string(&job->source, "database");
    return database ? arena_printf(arena, "%s database \"%s\"", job->source_type, database)
                    : arena_printf(arena, "a %s database", job->source_type);
}

static void emit_streaming_job(struct view *view, const struct seen_stream *stream)
{
    const struct streaming_job *job = stream->streaming;
    const struct streaming_lag lag = streaming_job_lag(view->home, job);

    emit_string(view, "source", describe_source(job, view->arena));
    emit_string(view, "state", streaming_state_name(stream->status.state));
    emit_string(view, "activity",
                streaming_job_activity(view->home, job, zone_local(), view->arena));
    emit_string(view, "position", job->progress.position);
    emit_string(view, "end_position", job->progress.end);
    emit_number(view, "lag_seconds", lag.seconds);
    emit_number(view, "lag_bytes", lag.bytes);
    emit_number(view, "retained_log_bytes", lag.kept_bytes);
    emit_names(view, "partitions", &(struct names){ 0 });
}

static void emit_routine(struct view *view, const struct seen_stream *stream)
{
    static const char *const unknown[] = { "position", "end_position", "lag_seconds", "lag_bytes",
                                           "retained_log_bytes" };
    const struct routine *routine = stream->routine;
    const enum runner_state state = stream->status.state;

    emit_string(view, "source",
                arena_printf(view->arena, "Kafka topic \"%s\"",
                             property_string(&routine->source, "kafka_topic")));
    emit_string(view, "state", routine_state_name(state));
    emit_string(view, "activity", state == RUNNER_PENDING ? "it waits for lade serve" : NULL);
    for (size_t i = 0; i < COUNT(unknown); i++)
        emit_null(view, unknown[i]);
    emit_open(view, "partitions", '[');
    for (size_t i = 0; i < routine->offsets.count; i++) {
        const struct property *next = &routine->offsets.items[i];
        const char *end = property_string(&routine->ends, next->key);

        emit_open(view, NULL, '{');
        emit_number(view, "partition", strtoll(next->key, NULL, 10));
        emit_number(view, "offset", strtoll(next->value, NULL, 10));
        emit_number(view, "end", end ? strtoll(end, NULL, 10) : -1);
        emit_number(view, "lag", routine_lag(routine, state == RUNNER_RUNNING, i));
        emit_close(view, '}');
    }
    emit_close(view, ']');
}

bool emit_stream_members(struct view *view, const struct seen_stream *stream,
                         struct lade_error *err)
{
    const struct runner_status *status = &stream->status;
    const bool steers = stream->routine ? may_steer(view, stream->routine)
                                        : rights_own(view->rights, stream->owner);
    const bool is_paused = status->state == RUNNER_PAUSED;
    struct table_names tables;

    if (!view_list_stream_tables(view, stream, &tables, err))
        return false;
    emit_stream_name(view, stream);
    emit_string(view, "owner", identity_name(stream->owner, view->arena));
    emit_table_names(view, &tables);
    emit_string(view, "word", stream->word);
    emit_string(view, "reason", status->reason);
    emit_instant(view, "resumes_at", is_paused ? status->resumes_at : 0);
    (stream->routine ? emit_routine : emit_streaming_job)(view, stream);
    emit_number(view, "lag_messages", stream->lag_messages);
    emit_number(view, "loaded_rows", stream->loaded);
    emit_number(view, "filtered_rows", stream->filtered);
    emit_instant(view, "last_success_at", stream->succeeded_at);
    emit_open(view, "can", '{');
    emit_bool(view, "pause",
              steers && (status->state < RUNNER_PAUSED || (is_paused && status->resumes_at)));
    emit_bool(view, "resume", steers && is_paused);
    emit_close(view, '}');
    return true;
}

/* Of the Routine Loads that have had a name, the latest is meant. */
static bool find_stream(const struct view *view, const struct seen_stream **out,
                        struct lade_error *err)
{
    struct routine_search search = { view_parameter(view, "database"), .with_ended = true };
    struct seen_streams all = { 0 };
    const char *kind;
    bool ok;

    if (!view_require(view, "kind", &kind, err) || !view_require(view, "name", &search.name, err))
        return false;
    if (strcmp(kind, "streaming") == 0)
        ok = list_streaming_jobs(view, &all, err);
    else if (strcmp(kind, "kafka") == 0)
        ok = view_require(view, "database", &search.database, err) &&
             list_routines(view, &search, &all, err);
    else
        ok = error_set(err, ERROR_REFUSED, "the \"kind\" of a stream is streaming or kafka");
    if (!ok)
        return false;
    *out = NULL;
    for (const struct seen_stream *stream = all.items; all.count--; stream++)
        if (strcmp(stream->name, search.name) == 0 &&
            (!search.database || strcmp(stream->database, search.database) == 0))
            *out = stream;
    return *out || refuse_unseen("stream", search.name, err);
}

static bool emit_definition(struct view *view, const struct seen_stream *stream,
                            struct lade_error *err)
{
    const char *sql;

    if (stream->streaming)
        return emit_job_definition(view, stream->streaming->job, err);
    if (!routine_print_create(stream->routine, view->arena, &sql, err))
        return false;
    emit_string(view, "definition", sql);
    return true;
}

bool view_stream(struct view *view, struct lade_error *err)
{
    const struct seen_stream *stream = NULL;
    struct history_entries loads;

    if (!find_stream(view, &stream, err))
        return false;
    const struct load_filter filter = { .database = stream->database,
                                        .job = stream->name,
                                        .limit = LATEST_LOADS_SHOWN };

    if (!view_browse(view, filter, &loads, err))
        return false;
    emit_loads(view, "loads", &loads);
    return emit_stream_members(view, stream, err) && emit_definition(view, stream, err);
}

#include "home/status_tables.h"

#include <inttypes.h>

#include "base/clock.h"
#include "home/state.h"
#include "home/streaming_jobs.h"

#define LOADS_IN_A_BATCH 1000

struct status_source {
    struct source base;
    struct arena arena;
    const struct status_request *request;
    const struct status_table *table;
    struct home *home;
    int64_t last_id;
    bool is_done;
};

/* The cells of some rows, as text. */
struct page {
    const struct status_source *source;
    struct arena *arena;
    struct names cells;
};

struct status_table {
    const char *name;
    const char *const *columns; /* a "#" marks a number; it ends with NULL */
    bool (*fill)(struct status_source *source, struct page *page, struct lade_error *err);
};

#define ADD_ROW(page, ...) add_row(page, (const char *[]){ __VA_ARGS__ })

static void add_row(struct page *page, const char *const *cells)
{
    for (size_t i = 0; i < page->source->base.columns.count; i++)
        *LIST_PUSH(page->arena, &page->cells) = cells[i];
}

static const char *time_cell(const struct page *page, int64_t instant)
{
    return zone_print(page->source->request->zone, instant, page->arena);
}

static const char *describe_progress(const struct history_entry *load,
                                     const struct activity *activity, struct arena *arena)
{
    bool is_finished = load->state == LOAD_FINISHED;
    double share =
        activity->total_bytes ? (double)activity->bytes / (double)activity->total_bytes : 0;

    return arena_printf(arena, "%.2f%% (%" PRIu64 "/%" PRIu64 ")",
                        is_finished ? 100 : MIN(100 * share, 99), is_finished ? load->files : 0,
                        load->files);
}

static void add_load(struct page *page, const struct history_entry *load)
{
    const struct row_counts *counts = &load->counts;
    struct activity activity = { .rows = counts->loaded + counts->filtered + counts->unselected,
                                 .bytes = load->bytes };
    struct arena *arena = page->arena;
    const char *started = time_cell(page, load->started_at), *id = arena_digits(arena, load->id);

    if (load->state == LOAD_LOADING)
        lease_is_held(page->source->home, load->attempt, &activity);
    ADD_ROW(page, id, load->label, load_state_name(load->state),
            describe_progress(load, &activity, arena), load->kind,
            load->started_at && load->ended_at
                ? arena_printf(arena,
                               "unselected.rows=%" PRIu64 "; dpp.abnorm.ALL=%" PRIu64
                               "; dpp.norm.ALL=%" PRIu64,
                               counts->unselected, counts->filtered, counts->loaded)
                : NULL,
            load->terms,
            load->error ? arena_printf(arena, "type:%s; msg:%s", load->error_type, load->error)
                        : NULL,
            time_cell(page, load->created_at), started, started, started,
            time_cell(page, load->ended_at),
            counts->filtered ? history_file(page->source->home, load, REPORT_SUFFIX, arena) : NULL,
            arena_printf(arena,
                         "{\"Unfinished backends\":{},\"ScannedRows\":%" PRIu64 ",\"TaskNumber\":1,"
                         "\"LoadBytes\":%" PRIu64 ",\"All backends\":{},\"FileNumber\":%" PRIu64
                         ",\"FileSize\":%" PRIu64 "}",
                         activity.rows, activity.bytes, load->files,
                         MAX(activity.total_bytes, activity.bytes)),
            load->client && load->attempt ? load->attempt : id, "{}",
            identity_name(load->user, arena), load->comment ? load->comment : "");
}

const char *error_log_path(const struct history_entry *load, struct arena *arena)
{
    return arena_printf(arena, "/api/_load_error_log?file=%" PRId64 "_%s", load->id,
                        load->error_key);
}

static void add_stream_load(struct page *page, const struct history_entry *load)
{
    const struct row_counts *counts = &load->counts;
    struct arena *arena = page->arena;

    if (!load->client || load->state < LOAD_PREPARED)
        return;
    ADD_ROW(page, load->label, load->database, load->table, load->client,
            load->error ? "Fail" : "Success", load->error ? load->error : "OK",
            counts->filtered ? error_log_path(load, arena) : "N/A",
            arena_digits(arena, (int64_t)(counts->loaded + counts->filtered + counts->unselected)),
            arena_digits(arena, load->error ? 0 : (int64_t)counts->loaded),
            arena_digits(arena, (int64_t)counts->filtered),
            arena_digits(arena, (int64_t)counts->unselected),
            arena_digits(arena, (int64_t)load->bytes), time_cell(page, load->started_at),
            time_cell(page, load->ended_at), identity_name(load->user, arena),
            load->comment ? load->comment : "");
}

static bool fill_loads(struct status_source *self, struct page *page, struct lade_error *err)
{
    struct history_search search = { self->request->database, self->request->label,
                                     .after_id = self->last_id, .limit = LOADS_IN_A_BATCH,
                                     .rights = self->request->rights };
    struct history_entries loads;

    if (!history_list(self->home, &search, page->arena, &loads, err))
        return false;
    for (size_t i = 0; i < loads.count; i++) {
        (strcmp(self->table->name, "loads") == 0 ? add_load : add_stream_load)(page,
                                                                               &loads.items[i]);
        self->last_id = loads.items[i].id;
    }
    self->is_done = loads.count < LOADS_IN_A_BATCH;
    return true;
}

static const char *properties_cell(const struct page *page, const struct properties *properties)
{
    struct properties shown = { 0 };

    for (size_t i = 0; i < properties->count; i++) {
        const struct property *property = &properties->items[i];

        *LIST_PUSH(page->arena, &shown) =
            (struct property){ property->key, .value = property_shown(property) };
    }
    return state_encode(page->arena, &shown);
}

/* The cells from Id to Properties. */
#define JOB_CELLS(page, job, type, strategy, status)                                               \
    arena_digits((page)->arena, (job)->id), (job)->name, (job)->user, type, strategy, status,      \
        (job)->shown_sql, time_cell(page, (job)->created_at),                                      \
        arena_digits((page)->arena, (job)->succeeded), arena_digits((page)->arena, (job)->failed), \
        arena_digits((page)->arena, (job)->cancelled), (job)->comment ? (job)->comment : "",       \
        time_cell(page, (job)->is_paused ? 0 : (job)->next_due),                                   \
        properties_cell(page, &(job)->properties)

static void add_scheduled_job(struct page *page, const struct job *job)
{
    const char *type =
        job->schedule.every || job->schedule.cron || job->parents.count ? "RECURRING" : "ONE_TIME";

    ADD_ROW(page, JOB_CELLS(page, job, type, job->strategy, job_status(job)), NULL, NULL, NULL,
            NULL, NULL, NULL, NULL, NULL, NULL, NULL);
}

static void add_streaming_job(struct page *page, const struct streaming_job *job)
{
    const struct home *home = page->source->home;
    const struct streaming_progress *progress = &job->progress;
    const struct streaming_lag lag = streaming_job_lag(home, job);
    const char *state = streaming_state_name(runner_state_now(home, &job->status));
    struct arena *arena = page->arena;

    ADD_ROW(
        page, JOB_CELLS(page, &job->job, "STREAMING", NULL, state), progress->position,
        progress->end, streaming_statistic(progress->rows, progress->bytes, progress->files, arena),
        job->status.reason, streaming_job_activity(home, job, page->source->request->zone, arena),
        arena_digits(arena, lag.bytes), cell_of(arena, progress->source_time / MICROS_PER_SECOND),
        time_cell(page, progress->committed_at),
        lag.seconds < 0 ? NULL : arena_digits(arena, lag.seconds),
        lag.kept_bytes < 0 ? NULL : arena_digits(arena, lag.kept_bytes));
}

static bool fill_jobs(struct status_source *self, struct page *page, struct lade_error *err)
{
    struct streaming_job streaming;
    struct jobs jobs;

    if (!home_list_jobs(self->home, 0, page->arena, &jobs, err))
        return false;
    for (const struct job *job = jobs.items; jobs.count--; job++) {
        if (!rights_own(self->request->rights, job->user))
            continue;
        if (!job->is_streaming)
            add_scheduled_job(page, job);
        else if (home_find_streaming_job(self->home, job->id, page->arena, &streaming, err))
            add_streaming_job(page, &streaming);
        else if (err->code != ERROR_NOT_FOUND)
            return false;
    }
    return self->is_done = true;
}

/* One whose process has died waits for a scheduler, which decides what becomes of it. */
static enum task_state present_state(const struct home *home, const struct task *task)
{
    if (task->state != TASK_RUNNING && task->state != TASK_STREAMING)
        return task->state;
    return lease_is_held(home, task->attempt, NULL) ? TASK_RUNNING : TASK_PENDING;
}

static bool fill_tasks(struct status_source *self, struct page *page, struct lade_error *err)
{
    struct arena *arena = page->arena;
    struct tasks tasks;

    if (!queue_list(self->home, &(struct task_search){ 0 }, arena, &tasks, err))
        return false;
    for (const struct task *task = tasks.items; tasks.count--; task++)
        if (task->job && rights_own(self->request->rights, task->user))
            ADD_ROW(page, arena_digits(arena, task->id), arena_digits(arena, task->job),
                    task->job_name, task->label, task_state_name(present_state(self->home, task)),
                    task->error, time_cell(page, task->created_at),
                    time_cell(page, task->started_at), time_cell(page, task->ended_at), NULL,
                    task->statistic, task->user, time_cell(page, task->due_at), task->position,
                    cell_of(arena, task->step), cell_of(arena, task->steps));
    return self->is_done = true;
}

static const struct status_table tables[] = {
    { "loads",
      (const char *const[]){ "#JobId",         "Label",        "State",         "Progress",
                             "Type",           "EtlInfo",      "TaskInfo",      "ErrorMsg",
                             "CreateTime",     "EtlStartTime", "EtlFinishTime", "LoadStartTime",
                             "LoadFinishTime", "URL",          "JobDetails",    "#TransactionId",
                             "ErrorTablets",   "User",         "Comment",       NULL },
      fill_loads },
    { "stream_loads",
      (const char *const[]){ "Label", "Db", "Table", "ClientIp", "Status", "Message", "Url",
                             "#TotalRows", "#LoadedRows", "#FilteredRows", "#UnselectedRows",
                             "#LoadBytes", "StartTime", "FinishTime", "User", "Comment", NULL },
      fill_loads },
    { "jobs",
      (const char *const[]){ "#Id",
                             "Name",
                             "Definer",
                             "ExecuteType",
                             "RecurringStrategy",
                             "Status",
                             "ExecuteSql",
                             "CreateTime",
                             "#SucceedTaskCount",
                             "#FailedTaskCount",
                             "#CanceledTaskCount",
                             "Comment",
                             "NextRunTime",
                             "Properties",
                             "CurrentOffset",
                             "EndOffset",
                             "LoadStatistic",
                             "ErrorMsg",
                             "JobRuntimeMsg",
                             "#LagBytes",
                             "#LastSourceEventTimestamp",
                             "LastTaskSuccessTime",
                             "#LagSeconds",
                             "#RetainedLogBytes",
                             NULL },
      fill_jobs },
    { "tasks",
      (const char *const[]){ "#TaskId", "#JobId", "JobName", "Label", "Status", "ErrorMsg",
                             "CreateTime", "StartTime", "FinishTime", "TrackingUrl",
                             "LoadStatistic", "User", "DueTime", "RunningOffset", "#Step", "#Steps",
                             NULL },
      fill_tasks },
};

static const struct status_table *find_table(const char *name)
{
    const struct status_table *table = tables;

    while (strcmp(table->name, name) != 0)
        table++;
    return table;
}

struct fields status_table_columns(const char *table, struct arena *arena)
{
    struct fields columns = { 0 };

    for (const char *const *name = find_table(table)->columns; *name; name++)
        *LIST_PUSH(arena, &columns) = **name == '#'
                                          ? (struct field){ *name + 1, type_of(TYPE_BIGINT) }
                                          : (struct field){ *name, type_of(TYPE_STRING) };
    return columns;
}

static bool next_page(struct source *source, struct batch **out, struct lade_error *err)
{
    struct status_source *self = (struct status_source *)source;
    struct arena arena = { 0 };
    struct page page = { self, .arena = &arena };
    bool was_done = self->is_done, ok = was_done || self->table->fill(self, &page, err);

    *out = ok && !was_done ? batch_of_strings(&source->columns, &page.cells) : NULL;
    arena_free(&arena);
    return ok;
}

static void close_source(struct source *source)
{
    struct status_source *self = (struct status_source *)source;

    home_close(self->home);
    arena_free(&self->arena);
    free(self);
}

bool status_table_open(const struct status_request *request, struct source **out,
                       struct lade_error *err)
{
    static const struct source_methods methods = { .next = next_page, .close = close_source };
    struct status_source *self = memory_new(sizeof *self);

    self->base = (struct source){ &methods, status_table_columns(request->table, &self->arena) };
    self->request = request;
    self->table = find_table(request->table);
    if (!home_open(request->home, request->is_dry_run ? HOME_DRY_RUN : HOME_EXISTING, &self->home,
                   err)) {
        close_source(&self->base);
        return false;
    }
    *out = &self->base;
    return true;
}

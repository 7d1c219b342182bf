/* What needs attention, what is under way, and what has just ended. */
#include <inttypes.h>

#include "session/console/view.h"
#include "types/calendar.h"

#define MOST_PROBLEMS_SHOWN 50
#define MOST_FAILURES_COUNTED 1000
#define MOST_OPEN_SHOWN 100
#define RECENT_SHOWN 10

/* The worst first. */
enum problem_kind {
    FAILED_JOB,
    FAILED_LOAD,
    FAILED_STREAM,
    BLOCKED_JOB,
    GAP,
    PAUSED_STREAM,
    SILENT_FEED,
    LATE_JOB,
    PAUSED_JOB,
    REJECTS,
    PROBLEM_KINDS
};

static const char *const kind_names[] = { "failed_job",  "failed_load", "failed_stream",
                                          "blocked_job", "gap",         "paused_stream",
                                          "silent_feed", "late_job",    "paused_job",
                                          "rejects" };

struct problem {
    enum problem_kind kind;
    const char *title, *cause, *hint, *job;
    int64_t at, count;
    const struct history_entry *load;
    const struct seen_stream *stream;
};

struct survey {
    struct view *view;
    struct seen_jobs jobs;
    struct seen_streams streams;
    struct {
        struct problem *items;
        size_t count;
    } problems;
    size_t unlisted; /* failed loads that are only counted */
    bool is_count_exact;
};

static void add(struct survey *survey, struct problem problem)
{
    *LIST_PUSH(survey->view->arena, &survey->problems) = problem;
}

static bool is_silence(const char *cause)
{
    return cause && text_starts_with(text_of(cause), TEXT(SILENT_FEED_CAUSE));
}

static bool add_failed_job(struct survey *survey, const struct seen_job *seen,
                           struct lade_error *err)
{
    const struct view *view = survey->view;
    const struct task *run = seen->failure;
    const struct history_search search = { .task = run->id,
                                           .among = NEWEST_LOADS,
                                           .limit = 1,
                                           .state = "CANCELLED",
                                           .rights = view->rights };
    const char *name = seen->job.name;
    struct problem problem = { FAILED_JOB, .cause = run->error, .job = name, .at = run->ended_at,
                               .count = seen->failures_in_a_row };
    struct history_entries loads;

    if (!history_list(view->home, &search, view->arena, &loads, err))
        return false;
    problem.load = loads.count ? loads.items : NULL;
    if (is_silence(run->error)) {
        problem.kind = SILENT_FEED;
        problem.title = arena_printf(view->arena, "No new files have come for job %s", name);
    } else if (run->steps > 1) {
        problem.title = arena_printf(view->arena, "Job %s failed at step %" PRId64 " of %" PRId64,
                                     name, run->step, run->steps);
    } else {
        problem.title = arena_printf(view->arena, "Job %s failed", name);
    }
    add(survey, problem);
    return true;
}

static void add_gap(struct survey *survey, const struct seen_job *seen)
{
    struct arena *arena = survey->view->arena;
    struct buffer due = { 0 };

    instant_print(&due, seen->gap->due_at);
    const char *title = arena_printf(
        arena, "Job %s has a gap: its run for %s%s failed", seen->job.name,
        buffer_finish(&due, arena).bytes,
        seen->gaps > 1 ? arena_printf(arena, " and %" PRId64 " more", seen->gaps - 1) : "");

    add(survey, (struct problem){ GAP, title, seen->gap->error,
                                  "Later runs load other dates. Try each failed run again.",
                                  seen->job.name, seen->gap->ended_at, .count = seen->gaps });
}

static bool add_job(struct survey *survey, const struct seen_job *seen, struct lade_error *err)
{
    struct arena *arena = survey->view->arena;
    const struct job *job = &seen->job;

    if (job_is_late(seen))
        add(survey,
            (struct problem){
                LATE_JOB, arena_printf(arena, "Job %s is late", job->name),
                strcmp(seen->word, "running") == 0 ? "an earlier run is still under way"
                : job->is_busy                     ? "its run waits in the queue"
                                                   : "its run is due, and nothing has started it",
                job->is_busy ? "See what is running, and whether it still makes progress."
                             : "Check that \"lade serve\" or \"lade tick\" runs for this home.",
                job->name, survey->view->now - seen->late_seconds * MICROS_PER_SECOND,
                .count = 1 });
    if (strcmp(job_status(job), "PAUSED") == 0)
        add(survey,
            (struct problem){ PAUSED_JOB, arena_printf(arena, "Job %s is paused", job->name),
                              .hint = "It does not run until it is resumed.", .job = job->name,
                              .count = 1 });
    if (seen->lost_parent)
        add(survey,
            (struct problem){ BLOCKED_JOB, arena_printf(arena, "Job %s cannot start", job->name),
                              arena_printf(arena, "it runs after job %s, which does not exist",
                                           seen->lost_parent),
                              "Create that job again, or give this one another schedule.",
                              job->name, .count = 1 });
    if (seen->gap)
        add_gap(survey, seen);
    return !seen->failure || add_failed_job(survey, seen, err);
}

static void add_stream(struct survey *survey, const struct seen_stream *stream)
{
    const struct runner_status *status = &stream->status;
    const char *title = arena_printf(
        survey->view->arena, "%s %s %s", stream->routine ? "Routine Load" : "Streaming job",
        stream->name, status->resumes_at ? "has failed, and will try again" : "is paused");

    add(survey, (struct problem){
                    PAUSED_STREAM, title, status->reason,
                    status->resumes_at ? "It goes on by itself once the cause has passed."
                                       : "It loads nothing until it is resumed.",
                    .at = status->changed_at, .count = MAX(status->faults, 1), .stream = stream });
}

static void add_failed_stream(struct survey *survey, const struct seen_stream *stream)
{
    const char *title =
        arena_printf(survey->view->arena, "Routine Load %s was cancelled", stream->name);

    add(survey, (struct problem){ FAILED_STREAM, title, stream->status.reason,
                                  "It cannot be resumed. Create it again.",
                                  .at = stream->status.changed_at, .count = 1, .stream = stream });
}

/* Such a job tells by itself whether it is still in trouble. */
static bool has_seen_job(const struct survey *survey, const struct history_entry *load)
{
    for (size_t i = 0; load->job && i < survey->jobs.count; i++)
        if (load->task && strcmp(survey->jobs.items[i].job.name, load->job) == 0)
            return true;
    for (size_t i = 0; load->job && i < survey->streams.count; i++)
        if (!load->task && strcmp(survey->streams.items[i].name, load->job) == 0 &&
            strcmp(survey->streams.items[i].database, load->database) == 0)
            return true;
    return false;
}

static void add_failed_load(struct survey *survey, const struct history_entry *load, int64_t count)
{
    const bool is_silent = is_silence(load->error);
    const char *title = arena_printf(
        survey->view->arena, is_silent ? "No new files have come for load %s" : "Load %s failed",
        load->label);

    add(survey, (struct problem){ is_silent ? SILENT_FEED : FAILED_LOAD, title, load->error,
                                  .at = load->ended_at, .count = count, .load = load });
}

static bool add_failed_loads(struct survey *survey, struct lade_error *err)
{
    const struct view *view = survey->view;
    struct standing_failures failures;
    struct history_entries loads = { 0 };
    struct buffer ids = { 0 };

    if (!history_list_failures(view->home, view->rights, view->now - MICROS_PER_DAY,
                               MOST_FAILURES_COUNTED, view->arena, &failures, err))
        return false;
    /* Each job may account for one of them. */
    const size_t listed =
        MIN(failures.count, MOST_PROBLEMS_SHOWN + survey->jobs.count + survey->streams.count);

    survey->unlisted = failures.count - listed;
    survey->is_count_exact = failures.count < MOST_FAILURES_COUNTED;
    for (size_t i = 0; i < listed; i++)
        buffer_printf(&ids, "%s%" PRId64, i ? "," : "", failures.items[i].id);
    const struct history_search search = { .ids = buffer_finish(&ids, view->arena).bytes,
                                           .rights = view->rights };

    if (listed && !history_list(view->home, &search, view->arena, &loads, err))
        return false;
    for (size_t i = 0; i < listed; i++)
        for (size_t l = 0; l < loads.count; l++)
            if (loads.items[l].id == failures.items[i].id && !has_seen_job(survey, &loads.items[l]))
                add_failed_load(survey, &loads.items[l], failures.items[i].count);
    return true;
}

static bool add_rejects(struct survey *survey, struct lade_error *err)
{
    const struct view *view = survey->view;
    const struct history_entry *load;
    struct loaded_tables all;

    if (!home_list_loaded_tables(view->home, NULL, NULL, view->arena, &all, err))
        return false;
    for (const struct loaded_table *table = all.items; all.count--; table++) {
        int64_t rows = table->recent_rejects, replayed;

        if (!*table->name || rows <= 0 || survey->problems.count >= MOST_PROBLEMS_SHOWN ||
            !rights_hold(view->rights, PRIVILEGE_SELECT | PRIVILEGE_LOAD, table->database,
                         table->name))
            continue;
        if (!home_count_replayed(view->home, table, view->arena, &replayed, err))
            return false;
        rows -= replayed;
        if (rows <= 0)
            continue;
        if (!view_find_load(view, table->last_with_rejects, &load, err))
            return false;
        if (load)
            add(survey,
                (struct problem){
                    REJECTS,
                    arena_printf(view->arena,
                                 "Table %s.%s had %" PRId64 " rejected row%s in the last 24 hours",
                                 table->database, table->name, rows, rows == 1 ? "" : "s"),
                    .hint = "The other rows were loaded. Correct the rejects of a load, and replay "
                            "them.",
                    .at = load->ended_at, .count = rows, .load = load });
    }
    return true;
}

static void emit_problem(struct view *view, const struct problem *problem)
{
    const struct load_failure failure = problem->load && !problem->hint
                                            ? view_read_failure(view, problem->load)
                                            : (struct load_failure){ .hint = problem->hint };

    emit_open(view, NULL, '{');
    emit_string(view, "kind", kind_names[problem->kind]);
    emit_string(view, "title", problem->title);
    emit_string(view, "cause", problem->cause);
    emit_string(view, "place", failure.place);
    emit_string(view, "hint", failure.hint);
    emit_instant(view, "at", problem->at);
    emit_number(view, "count", problem->count);
    emit_id(view, "load_id", problem->load ? problem->load->id : 0);
    emit_string(view, "job", problem->job);
    if (problem->stream) {
        emit_open(view, "stream", '{');
        emit_stream_name(view, problem->stream);
        emit_close(view, '}');
    } else {
        emit_null(view, "stream");
    }
    emit_close(view, '}');
}

/* A flood of failed loads leaves room for the jobs and streams that come after them. */
static void emit_problems(const struct survey *survey)
{
    size_t room = MOST_PROBLEMS_SHOWN, others = 0;

    for (size_t i = 0; i < survey->problems.count; i++)
        others += survey->problems.items[i].kind > FAILED_LOAD;
    emit_open(survey->view, "problems", '[');
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++) {
        const size_t kept_free = kind == FAILED_LOAD ? MIN(others, MOST_PROBLEMS_SHOWN / 2) : 0;

        for (size_t i = 0; room > kept_free && i < survey->problems.count; i++) {
            if (survey->problems.items[i].kind != kind)
                continue;
            emit_problem(survey->view, &survey->problems.items[i]);
            room--;
        }
    }
    emit_close(survey->view, ']');
}

static bool survey_problems(struct view *view, struct lade_error *err)
{
    struct survey survey = { .view = view };

    if (!view_list_jobs(view, &survey.jobs, err) || !view_list_streams(view, &survey.streams, err))
        return false;
    for (size_t i = 0; i < survey.jobs.count; i++)
        if (!add_job(&survey, &survey.jobs.items[i], err))
            return false;
    for (size_t i = 0; i < survey.streams.count; i++)
        if (survey.streams.items[i].status.state == RUNNER_PAUSED)
            add_stream(&survey, &survey.streams.items[i]);
        else if (survey.streams.items[i].status.state == RUNNER_CANCELLED)
            add_failed_stream(&survey, &survey.streams.items[i]);
    if (!add_failed_loads(&survey, err))
        return false;
    emit_number(view, "problem_count", (int64_t)(survey.problems.count + survey.unlisted));
    emit_bool(view, "problem_count_is_exact", survey.is_count_exact);
    if (!add_rejects(&survey, err))
        return false;
    emit_problems(&survey);
    return true;
}

static bool emit_open_loads(struct view *view, const char *key, const char *const *states,
                            struct lade_error *err)
{
    struct history_search search = { .among = OPEN_LOADS,
                                     .limit = MOST_OPEN_SHOWN,
                                     .rights = view->rights };
    struct history_entries loads;

    emit_open(view, key, '[');
    for (; *states; states++) {
        search.state = *states;
        if (!history_list(view->home, &search, view->arena, &loads, err))
            return false;
        for (size_t i = 0; i < loads.count; i++)
            emit_load(view, NULL, &loads.items[i]);
    }
    emit_close(view, ']');
    return true;
}

bool view_overview(struct view *view, struct lade_error *err)
{
    struct history_entries recent;

    if (!survey_problems(view, err))
        return false;
    if (!emit_open_loads(view, "running", (const char *[]){ "LOADING", "PREPARED", NULL }, err))
        return false;
    if (!emit_open_loads(view, "queued", (const char *[]){ "PENDING", NULL }, err))
        return false;
    if (!view_browse(view, (struct load_filter){ .word = ANY_ENDED, .limit = RECENT_SHOWN },
                     &recent, err))
        return false;
    emit_loads(view, "recent", &recent);
    emit_bool(view, "is_limited", !rights_hold(view->rights, PRIVILEGE_SELECT, NULL, NULL));
    return true;
}

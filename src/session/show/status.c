/* What runs, what waits, and how things went. Its cost does not grow with the history. */
#include <inttypes.h>
#include <unistd.h>

#include "home/jobs.h"
#include "home/parent_runs.h"
#include "load/recovery.h"
#include "session/show/listing.h"
#include "types/calendar.h"

#define MOST_LISTED 20
#define RECENT_LISTED 10
#define OVERDUE_MICROS (JOB_OVERDUE_SECONDS * MICROS_PER_SECOND)

static const char *time_cell(const struct command *command, int64_t instant)
{
    return zone_print(command->planner->environment.zone, instant, command->planner->arena);
}

static const char *count_cell(const struct command *command, uint64_t count)
{
    return arena_digits(command->planner->arena, (int64_t)count);
}

static const char *or_blank(const char *string)
{
    return string ? string : "";
}

static struct listing section(const struct command *command, const char *title,
                              const char *const *headings)
{
    struct listing listing = listing_start(command, headings);

    listing.title = title;
    return listing;
}

static bool show_unless_empty(const struct listing *listing, struct lade_error *err)
{
    return !listing->cells.count || listing_show(listing, err);
}

#define ACTIVITY_HEADINGS                                                                          \
    "#process", "phase", "file", "#read_rows", "progress", "#idle_seconds", "waits_for"

static void add_activity(struct listing *listing, const struct history_entry *load)
{
    const struct command *command = listing->command;
    struct arena *arena = command->planner->arena;
    struct activity *now = ARENA_NEW(arena, struct activity);
    bool is_alive = lease_is_held(command->session->home, load->attempt, now);
    const char *cells[] = {
        is_alive ? arena_digits(arena, now->process) : NULL,
        is_alive ? now->phase : "its process is gone",
        now->file,
        count_cell(command, now->rows),
        now->total_bytes ? arena_printf(arena, "%" PRIu64 "%%", now->bytes * 100 / now->total_bytes)
                         : "",
        is_alive ? arena_digits(arena, MAX(clock_now() - now->progressed_at, 0) / MICROS_PER_SECOND)
                 : NULL,
        is_alive ? now->waits_for : "the target to tell whether it committed",
    };

    for (size_t i = 0; i < COUNT(cells); i++)
        *LIST_PUSH(arena, &listing->cells) = cells[i];
}

static bool show_running(const struct command *command, struct lade_error *err)
{
    struct listing listing =
        section(command, "running", CELLS("label", "database", ACTIVITY_HEADINGS, NULL));
    struct arena *arena = command->planner->arena;
    struct history_entries open;

    if (!history_list(command->session->home,
                      &(struct history_search){ command->planner->database, .among = OPEN_LOADS,
                                                .rights = command->planner->rights },
                      arena, &open, err))
        return false;
    for (const struct history_entry *load = open.items; open.count--; load++) {
        if (load->state == LOAD_PREPARED) {
            listing_add_row(&listing, CELLS(load->label, load->database, NULL, "prepared", "",
                                            count_cell(command, load->counts.loaded), "", NULL,
                                            "its commit"));
        } else if (load->state == LOAD_LOADING) {
            *LIST_PUSH(arena, &listing.cells) = load->label;
            *LIST_PUSH(arena, &listing.cells) = load->database;
            add_activity(&listing, load);
        }
    }
    return show_unless_empty(&listing, err);
}

static bool show_queue(const struct command *command, struct lade_error *err)
{
    struct listing listing = section(
        command, "queued", CELLS("#task", "job", "label", "since", "next_try", "last_error", NULL));
    struct home *home = command->session->home;
    struct tasks open;
    size_t count = 0;

    if (!queue_list(home, &(struct task_search){ .is_open = true }, command->planner->arena, &open,
                    err))
        return false;
    /* A task whose process died waits too, for a scheduler to see that. */
    for (const struct task *task = open.items; open.count--; task++)
        if ((task->state == TASK_PENDING || !lease_is_held(home, task->attempt, NULL)) &&
            rights_own(command->planner->rights, task->user) && count++ < MOST_LISTED)
            listing_add_row(&listing,
                            CELLS(count_cell(command, (uint64_t)task->id), or_blank(task->job_name),
                                  or_blank(task->label), time_cell(command, task->created_at),
                                  or_blank(time_cell(command, task->not_before)),
                                  or_blank(task->error)));
    if (count > MOST_LISTED)
        listing_add_row(&listing, CELLS(NULL, "",
                                        arena_printf(command->planner->arena, "and %zu more",
                                                     count - MOST_LISTED),
                                        "", "", ""));
    return show_unless_empty(&listing, err);
}

static bool describe_wait(const struct command *command, const struct job *job, const char **out,
                          struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct names awaited = { 0 };
    struct buffer words = { 0 };

    if (!parent_runs_list_awaited(command->session->home, job->id, arena, &awaited, err))
        return false;
    for (size_t i = 0; i < awaited.count; i++) {
        struct lade_error trouble;
        struct job parent;
        const bool is_gone =
            !home_find_job(command->session->home, awaited.items[i], arena, &parent, &trouble) &&
            trouble.code == ERROR_NOT_FOUND;

        buffer_printf(&words, "%s%s%s", i ? ", " : "after ", awaited.items[i],
                      is_gone ? " (which does not exist)" : "");
    }
    *out = buffer_finish(&words, arena).bytes;
    return true;
}

static bool add_job(struct listing *listing, const struct job *job, struct lade_error *err)
{
    const struct command *command = listing->command;
    const char *next = time_cell(command, job->is_paused ? 0 : job->next_due);
    struct task last = { 0 };
    struct tasks tasks;

    if (!queue_list(command->session->home, &(struct task_search){ .job = job->id },
                    command->planner->arena, &tasks, err))
        return false;
    for (size_t i = 0; i < tasks.count; i++)
        if (tasks.items[i].ended_at > last.ended_at)
            last = tasks.items[i];
    if (job->parents.count && !job->is_paused && !job->is_busy &&
        !describe_wait(command, job, &next, err))
        return false;
    if (job->next_due && next && !job->is_busy && clock_now() - job->next_due > OVERDUE_MICROS)
        next = arena_printf(command->planner->arena,
                            "%s (overdue: nothing runs lade serve or tick)", next);
    listing_add_row(listing,
                    CELLS(job->name, job->strategy, job_status(job), or_blank(next),
                          or_blank(time_cell(command, last.ended_at)),
                          last.id ? task_state_name(last.state) : "", or_blank(last.error)));
    return true;
}

static bool show_jobs(const struct command *command, struct lade_error *err)
{
    struct listing listing = section(
        command, "jobs",
        CELLS("job", "schedule", "status", "next_run", "last_run", "result", "error", NULL));
    struct jobs jobs;
    bool ok = home_list_jobs(command->session->home, 0, command->planner->arena, &jobs, err);

    for (size_t i = 0; ok && i < jobs.count; i++)
        ok = jobs.items[i].is_streaming ||
             !rights_own(command->planner->rights, jobs.items[i].user) ||
             add_job(&listing, &jobs.items[i], err);
    return ok && show_unless_empty(&listing, err);
}

static const char *figure_cell(const struct command *command, int64_t figure)
{
    return figure < 0 ? NULL : arena_digits(command->planner->arena, figure);
}

static void add_streaming_job(struct listing *listing, const struct streaming_job *job)
{
    const struct command *command = listing->command;
    const struct home *home = command->session->home;
    const struct streaming_lag lag = streaming_job_lag(home, job);
    const char *activity = streaming_job_activity(home, job, command->planner->environment.zone,
                                                  command->planner->arena);

    listing_add_row(
        listing, CELLS(job->job.name, job->database,
                       streaming_state_name(runner_state_now(home, &job->status)),
                       figure_cell(command, job->progress.rows), figure_cell(command, lag.seconds),
                       figure_cell(command, lag.bytes), figure_cell(command, lag.kept_bytes),
                       or_blank(activity), or_blank(job->status.reason)));
}

static bool show_streaming_jobs(const struct command *command, struct lade_error *err)
{
    struct listing listing =
        section(command, "streaming jobs",
                CELLS("job", "database", "state", "#rows", "#lag_seconds", "#lag_bytes",
                      "#retained_log_bytes", "activity", "reason", NULL));
    struct streaming_jobs jobs;

    if (!home_list_streaming_jobs(command->session->home, 0, command->planner->arena, &jobs, err))
        return false;
    for (size_t i = 0; i < jobs.count; i++)
        if (rights_own(command->planner->rights, jobs.items[i].job.user))
            add_streaming_job(&listing, &jobs.items[i]);
    return show_unless_empty(&listing, err);
}

static bool show_routines(const struct command *command, struct lade_error *err)
{
    struct listing listing = section(command, "routine loads",
                                     CELLS("job", "database", "topic", "state", "#loaded_rows",
                                           "#filtered_rows", "#lag", "reason", NULL));
    struct arena *arena = command->planner->arena;
    struct routines live;

    if (!command_find_routines(command, false, &live, err))
        return false;
    for (const struct routine *routine = live.items; live.count--; routine++) {
        enum runner_state state = runner_state_now(command->session->home, &routine->status);
        const int64_t lag = routine_total_lag(routine, state == RUNNER_RUNNING);

        listing_add_row(
            &listing,
            CELLS(routine->name, routine->database,
                  property_string(&routine->source, "kafka_topic"), routine_state_name(state),
                  arena_digits(arena, routine->figures[FIGURE_LOADED]),
                  arena_digits(arena, routine->figures[FIGURE_FILTERED]), figure_cell(command, lag),
                  state == RUNNER_PENDING ? "it waits for lade serve"
                                          : or_blank(routine->status.reason)));
    }
    return show_unless_empty(&listing, err);
}

static const char *loaded_cell(const struct command *command, const struct history_entry *load)
{
    return count_cell(command, load->state == LOAD_FINISHED ? load->counts.loaded : 0);
}

static bool show_ended(const struct command *command, const char *title,
                       struct history_search search, struct lade_error *err)
{
    struct listing listing = section(command, title,
                                     CELLS("ended", "label", "database", "state", "#loaded_rows",
                                           "#filtered_rows", "error", NULL));
    struct history_entries loads;

    search.database = command->planner->database;
    search.rights = command->planner->rights;
    if (!history_list(command->session->home, &search, command->planner->arena, &loads, err))
        return false;
    for (const struct history_entry *load = loads.items; loads.count--; load++)
        listing_add_row(&listing,
                        CELLS(time_cell(command, load->ended_at), load->label, load->database,
                              load_state_name(load->state), loaded_cell(command, load),
                              count_cell(command, load->counts.filtered), or_blank(load->error)));
    return show_unless_empty(&listing, err);
}

static bool show_overview(const struct command *command, struct lade_error *err)
{
    struct home *home = command->session->home;
    struct listing listing =
        listing_start(command, CELLS("home", home_exists(home) ? NULL : "note", NULL));
    struct history_search recent = { .among = ENDED_LOADS, .limit = RECENT_LISTED };
    struct history_search troubled = { .among = TROUBLED_LOADS,
                                       .ended_after = clock_now() - MICROS_PER_DAY,
                                       .limit = MOST_LISTED };

    listing.is_record = true;
    listing_add_row(&listing,
                    CELLS(home_folder(home), "it does not exist, so nothing has run there"));
    recover_orphans_briefly(command->planner->catalog, NULL, command->planner->cancel);
    return listing_show(&listing, err) && show_running(command, err) && show_queue(command, err) &&
           show_jobs(command, err) && show_streaming_jobs(command, err) &&
           show_routines(command, err) && show_ended(command, "latest loads", recent, err) &&
           show_ended(command, "failures and rejects of the last 24 hours", troubled, err);
}

static void add_fact(struct listing *listing, const char *heading, const char *value)
{
    struct arena *arena = listing->command->planner->arena;
    struct field column = listing_start(listing->command, CELLS(heading, NULL)).columns.items[0];

    if (value) {
        *LIST_PUSH(arena, &listing->columns) = column;
        *LIST_PUSH(arena, &listing->cells) = value;
    }
}

static void add_outcome(struct listing *listing, const struct history_entry *load)
{
    const struct command *command = listing->command;
    const char *report =
        history_file(command->session->home, load, REPORT_SUFFIX, command->planner->arena);

    add_fact(listing, "ended", time_cell(command, load->ended_at));
    add_fact(listing, "#loaded_rows", loaded_cell(command, load));
    add_fact(listing, "#filtered_rows", count_cell(command, load->counts.filtered));
    add_fact(listing, "#unselected_rows", count_cell(command, load->counts.unselected));
    add_fact(listing, "#altered_values", count_cell(command, load->counts.altered));
    add_fact(listing, "#files", count_cell(command, load->files));
    add_fact(listing, "report", access(report, F_OK) == 0 ? report : NULL);
    if (load->counts.filtered)
        add_fact(listing, "rejects",
                 arena_printf(command->planner->arena, "lade rejects %s.%s", load->database,
                              load->label));
}

static bool show_status(const struct command *command, const struct history_entry *load,
                        struct lade_error *err)
{
    struct listing listing = { command, .is_record = true };

    add_fact(&listing, "home", home_folder(command->session->home));
    add_fact(&listing, "label", load->label);
    add_fact(&listing, "database", load->database);
    add_fact(&listing, "state", load_state_name(load->state));
    add_fact(&listing, "error", load->error);
    add_fact(&listing, "created", time_cell(command, load->created_at));
    add_fact(&listing, "started", time_cell(command, load->started_at));
    if (load->state == LOAD_LOADING) {
        const char **headings = CELLS(ACTIVITY_HEADINGS, NULL);
        struct listing activity = listing_start(command, headings);

        add_activity(&activity, load);
        for (size_t i = 0; headings[i]; i++)
            add_fact(&listing, headings[i], activity.cells.items[i]);
    } else if (load->state == LOAD_PREPARED) {
        add_fact(&listing, "#transaction", load->attempt);
        add_fact(&listing, "expires", time_cell(command, load->expires_at));
    } else if (load->state != LOAD_PENDING) {
        add_outcome(&listing, load);
    }
    return listing_show(&listing, err);
}

static bool show_load(const struct command *command, const char *label, bool *is_open,
                      struct lade_error *err)
{
    struct history_entry load;

    if (!command_find_load(command, label, &load, err))
        return false;
    *is_open = load.state <= LOAD_PREPARED;
    return show_status(command, &load, err);
}

bool session_show_status(struct session *session, const char *label, bool *is_open,
                         struct lade_error *err)
{
    struct call call;

    *is_open = true;
    return call_end(&call, call_start(&call, session, NULL, "/", err) &&
                               (label ? show_load(&call.command, label, is_open, err)
                                      : show_overview(&call.command, err)));
}

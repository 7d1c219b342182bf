#include "jobs/schedule.h"

#include <inttypes.h>
#include <strings.h>

#include "base/limits.h"
#include "home/settings.h"
#include "jobs/cron.h"
#include "types/calendar.h"
#include "types/cast.h"

/* A run that starts later than this was missed. It leaves room for a tick in every minute. */
#define GRACE_MICROS (90 * MICROS_PER_SECOND)

enum missed_runs { MISSED_SKIP, MISSED_LATEST, MISSED_ALL };

static bool read_missed_runs(const struct properties *properties, int *out, struct lade_error *err)
{
    static const char *const names[] = { "skip", "latest", "all", NULL };

    *out = MISSED_LATEST;
    return property_choice(properties, "missed_runs", names, out, err);
}

static enum missed_runs missed_runs_of(const struct job *job)
{
    struct lade_error checked_at_creation;
    int choice;

    read_missed_runs(&job->properties, &choice, &checked_at_creation);
    return (enum missed_runs)choice;
}

static const struct zone *zone_of(const struct schedule *schedule)
{
    const struct zone *zone = zone_find(text_of(schedule->zone));

    return zone ? zone : zone_local();
}

/* Whatever its start and end. */
static int64_t next_beat(const struct schedule *schedule, int64_t after)
{
    int64_t period = schedule->every * MICROS_PER_SECOND;
    struct lade_error checked_at_creation;
    struct cron cron;

    if (schedule->cron)
        return cron_parse(schedule->cron, &cron, &checked_at_creation)
                   ? cron_next(&cron, zone_of(schedule), after)
                   : 0;
    if (!period)
        return after < schedule->starts_at ? schedule->starts_at : 0;
    return after + period - ((after - schedule->starts_at) % period + period) % period;
}

int64_t schedule_next(const struct schedule *schedule, int64_t after)
{
    int64_t next = next_beat(schedule, MAX(after, schedule->starts_at - 1));

    return schedule->ends_at && next > schedule->ends_at ? 0 : next;
}

static bool read_time(const char *written, int64_t now, const struct zone *zone, int64_t *out,
                      struct lade_error *err)
{
    struct arena arena = { 0 };
    struct value text = { .text = text_of(written), .valid = true }, wall;

    value_cast(&(struct cast_context){ &arena, zone }, type_of(TYPE_STRING), &text,
               type_datetime(0), &wall);
    arena_free(&arena);
    *out = wall.valid ? zone_to_instant(zone, wall.integer) : now - now % MICROS_PER_SECOND;
    if (!*written || (wall.valid && *out > 0))
        return true;
    error_set(err, ERROR_REFUSED, "\"%s\" is not a time", text_preview(text.text).string);
    return error_hint(err, "Write it like '2030-01-31 02:00:00'.");
}

static bool read_future_time(const char *written, int64_t now, const struct zone *zone,
                             int64_t *out, struct lade_error *err)
{
    if (!written)
        return true;
    if (!read_time(written, now, zone, out, err))
        return false;
    if (!*written || *out > now)
        return true;
    error_set(err, ERROR_REFUSED, "the time \"%s\" has passed, in the zone %s", written,
              zone_name(zone));
    return error_hint(err,
                      "Name a later one. RUN JOB ... FROM ... TO ... makes up runs of the past.");
}

static bool read_interval(const struct ast_job *written, struct job *job, struct arena *arena,
                          struct lade_error *err)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {
        { "SECOND", 1 }, { "MINUTE", 60 }, { "HOUR", 3600 }, { "DAY", 86400 }, { "WEEK", 604800 }
    };

    for (size_t i = 0; i < COUNT(units); i++) {
        if (strcasecmp(written->unit, units[i].name) == 0) {
            job->schedule.every = written->every * units[i].seconds;
            job->strategy =
                arena_printf(arena, "EVERY %" PRId64 " %s", written->every, units[i].name);
            return job->schedule.every <= INT32_MAX ||
                   error_set(err, ERROR_LIMIT, "the interval is longer than 68 years");
        }
    }
    error_set(err, ERROR_REFUSED, "\"%s\" is not a unit of EVERY", written->unit);
    return error_hint(err,
                      "Use SECOND, MINUTE, HOUR, DAY or WEEK; for months, use CRON '0 0 1 * *'.");
}

static bool read_schedule(const struct ast_job *written, int64_t now, const struct zone *zone,
                          struct arena *arena, struct job *job, struct lade_error *err)
{
    struct schedule *schedule = &job->schedule;
    struct cron cron;

    *schedule = (struct schedule){ .cron = written->cron, .zone = zone_name(zone) };
    if ((written->unit && !read_interval(written, job, arena, err)) ||
        (written->cron && !cron_parse(written->cron, &cron, err)))
        return false;
    schedule->starts_at = now - now % MICROS_PER_SECOND + schedule->every * MICROS_PER_SECOND;
    if (!read_future_time(written->starts, now, zone, &schedule->starts_at, err) ||
        !read_future_time(written->ends, now, zone, &schedule->ends_at, err))
        return false;
    if (written->cron)
        job->strategy =
            arena_printf(arena, "CRON '%s' TIME ZONE '%s'", written->cron, schedule->zone);
    if (!written->cron || written->starts)
        job->strategy = arena_printf(arena, "%s%s %s", job->strategy ? job->strategy : "",
                                     job->strategy ? " STARTS" : "AT",
                                     zone_print(zone, schedule->starts_at, arena));
    if (written->ends)
        job->strategy = arena_printf(arena, "%s ENDS %s", job->strategy,
                                     zone_print(zone, schedule->ends_at, arena));
    job->next_due = schedule_next(schedule, 0);
    return job->next_due || error_set(err, ERROR_REFUSED, "the job would never be due");
}

bool job_check_name(const struct ast_name *name, struct lade_error *err)
{
    if (*name->name && strncasecmp(name->name, "inner_", strlen("inner_")) != 0)
        return true;
    return error_at(err, name->at, "a job's name cannot be empty, or start with \"inner_\"");
}

bool job_define(const struct statement *statement, int64_t now, const struct zone *zone,
                struct arena *arena, struct job *out, struct lade_error *err)
{
    static const char *const own[] = { "missed_runs", "timezone", NULL };
    const struct properties *properties = &statement->properties;
    const struct ast_job *written = &statement->job;
    const char *named = written->zone ? written->zone : property_string(properties, "timezone");
    int missed_runs;

    *out = (struct job){ .name = statement->name.name,
                         .properties = *properties,
                         .shown_sql = arena_text(arena, written->shown).bytes,
                         .comment = written->comment,
                         .created_at = now };
    if (!job_check_name(&statement->name, err))
        return false;
    if (named && !(zone = zone_find(text_of(named))))
        return error_at(err, written->schedule_at, "\"%s\" is not a time zone", named);
    return properties_check_known(properties,
                                  (const char *const *[]){ own, job_setting_names, NULL }, err) &&
           settings_apply(&(struct home_settings){ 0 }, properties, err) &&
           read_missed_runs(properties, &missed_runs, err) &&
           (read_schedule(written, now, zone, arena, out, err) ||
            error_locate(err, written->schedule_at));
}

bool job_list_past_runs(const struct job *job, const struct ast_job *range, int64_t now,
                        struct arena *arena, struct instants *out, struct lade_error *err)
{
    const struct zone *zone = zone_of(&job->schedule);
    bool is_whole_day = *range->ends && strlen(range->ends) <= strlen("YYYY-MM-DD");
    int64_t from, to;

    if (!read_time(range->starts, now, zone, &from, err) ||
        !read_time(range->ends, now, zone, &to, err))
        return false;
    if (is_whole_day)
        to = zone_to_instant(zone, zone_to_wall(zone, to) + MICROS_PER_DAY) - 1;
    for (int64_t due = from - 1; (due = next_beat(&job->schedule, due)) && due <= MIN(to, now);) {
        if (out->count == MAX_BACKFILL_RUNS) {
            error_set(err, ERROR_LIMIT, "the range holds more than the limit of %d runs",
                      MAX_BACKFILL_RUNS);
            return error_hint(err, "Run it in shorter ranges.");
        }
        *LIST_PUSH(arena, out) = due;
    }
    return out->count ||
           error_set(err, ERROR_REFUSED, "job \"%s\" was never due in that range", job->name);
}

/* The last time from `due` up to now. If `due` is still to come, it is that. */
static int64_t latest_due(const struct schedule *schedule, int64_t due, int64_t now)
{
    int64_t period = schedule->every * MICROS_PER_SECOND;

    if (schedule->ends_at)
        now = MIN(now, schedule->ends_at);
    if (due > now)
        return due;
    if (period)
        return due + (now - due) / period * period;
    /* Years may have passed, so the search starts as late as it can. */
    for (int64_t span = 60 * MICROS_PER_SECOND; now - span > due; span *= 2) {
        int64_t recent = schedule_next(schedule, now - span);

        if (recent && recent <= now)
            due = recent;
    }
    for (int64_t next; (next = schedule_next(schedule, due)) && next <= now;)
        due = next;
    return due;
}

static bool recurs(const struct schedule *schedule)
{
    return schedule->every || schedule->cron;
}

/* Without STARTS, a job starts one interval after its creation. */
static bool starts_by_wrong_clock(const struct job *job, int64_t now)
{
    int64_t created = job->created_at - job->created_at % MICROS_PER_SECOND;

    return created > now + GRACE_MICROS &&
           job->schedule.starts_at == created + job->schedule.every * MICROS_PER_SECOND;
}

/* Returns whether the job has passed over times that are yet to come, and if so sets it back. */
static bool rewind_job(struct job *job, int64_t now)
{
    struct schedule *schedule = &job->schedule;

    if (!recurs(schedule))
        return false;
    if (starts_by_wrong_clock(job, now))
        schedule->starts_at = next_beat(schedule, now);

    int64_t coming = schedule_next(schedule, now + GRACE_MICROS);

    if (!coming || (job->next_due && job->next_due <= coming))
        return false;
    /* The latest run may have been lost in the jump. If it was not, its label stops a repeat. */
    job->next_due = latest_due(schedule, schedule_next(schedule, 0), now);
    return true;
}

bool jobs_rewind(struct home *home, struct arena *arena, struct names *rewound,
                 struct lade_error *err)
{
    struct jobs jobs;

    if (!home_list_jobs(home, 0, arena, &jobs, err))
        return false;
    /* Read after the jobs, which another scheduler may have moved on a moment ago. */
    int64_t now = clock_now();

    for (struct job *job = jobs.items; jobs.count--; job++) {
        int64_t stored_due = job->next_due;

        if (!rewind_job(job, now))
            continue;
        if (!home_reschedule_job(home, job, stored_due, err))
            return false;
        *LIST_PUSH(arena, rewound) = job->name;
    }
    return true;
}

bool jobs_queue_due(struct home *home, int64_t now, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct jobs jobs;
    bool ok = home_list_jobs(home, now, &arena, &jobs, err);

    for (const struct job *job = jobs.items; ok && jobs.count--; job++) {
        enum missed_runs policy = missed_runs_of(job);
        int64_t due =
            policy == MISSED_ALL ? job->next_due : latest_due(&job->schedule, job->next_due, now);
        bool skips = policy == MISSED_SKIP && now - due > GRACE_MICROS;

        ok = home_advance_job(home, job, skips ? 0 : due, schedule_next(&job->schedule, due), err);
    }
    arena_free(&arena);
    return ok;
}

void job_resume(struct job *job, int64_t now)
{
    if (job->is_paused && recurs(&job->schedule) && job->next_due && job->next_due <= now &&
        missed_runs_of(job) != MISSED_ALL)
        job->next_due = schedule_next(&job->schedule, now);
    job->is_paused = false;
}

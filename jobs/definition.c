#include "jobs/definition.h"

#include <inttypes.h>
#include <strings.h>

#include "grammar/print.h"
#include "home/settings.h"
#include "jobs/cron.h"
#include "types/calendar.h"
#include "types/cast.h"

#define ANY_TIME INT64_C(-1)
#define BEATS_MEASURED 8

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

/* `known` is a time that may have passed, since the job has it already; or ANY_TIME. */
static bool read_future_time(const char *written, int64_t now, int64_t known,
                             const struct zone *zone, int64_t *out, struct lade_error *err)
{
    if (!written)
        return true;
    if (!read_time(written, now, zone, out, err))
        return false;
    if (!*written || *out > now || *out == known || known == ANY_TIME)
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

static bool read_parents(const struct ast_job *written, struct arena *arena, struct job *job,
                         struct lade_error *err)
{
    struct buffer strategy = { 0 };

    for (size_t i = 0; i < written->parents.count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(written->parents.items[earlier], written->parents.items[i]) == 0)
                return error_set(err, ERROR_REFUSED, "job \"%s\" is named twice after AFTER JOB",
                                 written->parents.items[i]);
    for (size_t i = 0; i < written->parents.count; i++) {
        buffer_add_string(&strategy, i ? ", " : "AFTER JOB ");
        print_word(&strategy, written->parents.items[i]);
    }
    job->strategy = buffer_finish(&strategy, arena).bytes;
    job->parents = written->parents;
    return true;
}

/* Where the statement leaves the start to the present, a job that has begun keeps its own. */
static bool keeps_times(const struct ast_job *written, int64_t now, const struct job *old,
                        const struct schedule *new)
{
    const struct schedule *was = &old->schedule;

    if (old->parents.count || was->every != new->every || was->ends_at != new->ends_at)
        return false;
    if (strcmp(was->cron ? was->cron : "", new->cron ? new->cron : "") != 0)
        return false;
    if (strcmp(was->zone, new->zone) != 0)
        return false;
    if (written->starts && *written->starts)
        return was->starts_at == new->starts_at;
    return was->starts_at <= now + was->every * MICROS_PER_SECOND;
}

static const char *describe_times(const struct ast_job *written, const struct job *job,
                                  const struct zone *zone, struct arena *arena)
{
    const struct schedule *schedule = &job->schedule;
    struct buffer words = { 0 };

    if (written->cron)
        buffer_printf(&words, "CRON '%s' TIME ZONE '%s'", written->cron, schedule->zone);
    else if (schedule->every)
        buffer_add_string(&words, job->strategy);
    if (!written->cron || written->starts)
        buffer_printf(&words, "%s %s", words.length ? " STARTS" : "AT",
                      zone_print(zone, schedule->starts_at, arena));
    if (written->ends)
        buffer_printf(&words, " ENDS %s", zone_print(zone, schedule->ends_at, arena));
    return buffer_finish(&words, arena).bytes;
}

/* A file that is kept in git outlives its STARTS, which then only sets the beat. */
static bool read_times(const struct job_request *request, const struct zone *zone, struct job *job,
                       bool *is_kept, struct lade_error *err)
{
    const struct statement *statement = request->statement;
    const struct ast_job *written = &statement->job;
    const struct job *old = request->old;
    const struct schedule was = old ? old->schedule : (struct schedule){ 0 };
    const int64_t now = request->now;
    struct schedule *schedule = &job->schedule;
    struct cron cron;

    if (written->unit && !read_interval(written, job, request->arena, err))
        return false;
    if (written->cron && !cron_parse(written->cron, &cron, err))
        return false;
    const bool may_have_begun = schedule_recurs(schedule) && (old || statement->replaces);

    schedule->starts_at += schedule->every * MICROS_PER_SECOND;
    if (!read_future_time(written->starts, now, may_have_begun ? ANY_TIME : was.starts_at, zone,
                          &schedule->starts_at, err))
        return false;
    if (!read_future_time(written->ends, now, was.ends_at, zone, &schedule->ends_at, err))
        return false;
    *is_kept = old && keeps_times(written, now, old, schedule);
    if (*is_kept)
        return true;
    job->strategy = describe_times(written, job, zone, request->arena);
    job->next_due = schedule_next(schedule, now - now % MICROS_PER_SECOND - 1);
    return job->next_due || error_set(err, ERROR_REFUSED, "the job would never be due");
}

static bool read_schedule(const struct job_request *request, const struct zone *zone,
                          struct job *job, bool *is_kept, struct lade_error *err)
{
    const struct ast_job *written = &request->statement->job;

    job->strategy = NULL;
    job->parents = (struct names){ 0 };
    job->next_due = 0;
    job->schedule =
        (struct schedule){ .cron = written->cron,
                           .zone = zone_name(zone),
                           .starts_at = request->now - request->now % MICROS_PER_SECOND };
    if (written->parents.count)
        return read_parents(written, request->arena, job, err);
    if (!read_times(request, zone, job, is_kept, err))
        return false;
    if (*is_kept) {
        job->schedule = request->old->schedule;
        job->strategy = request->old->strategy;
        job->next_due = request->old->next_due;
    }
    return true;
}

bool job_check_name(const struct ast_name *name, struct lade_error *err)
{
    if (*name->name && strncasecmp(name->name, "inner_", strlen("inner_")) != 0)
        return true;
    return error_at(err, name->at, "a job's name cannot be empty, or start with \"inner_\"");
}

static bool check_properties(const struct job *job, struct lade_error *err)
{
    static const char *const own[] = { "missed_runs", "timezone", NULL };
    const char *const *known[] = { own, job_setting_names, NULL };
    int missed_runs;

    if (!properties_check_known(&job->properties, known, err))
        return false;
    if (!settings_apply(&(struct home_settings){ 0 }, &job->properties, err))
        return false;
    if (!job_read_missed_runs(&job->properties, &missed_runs, err))
        return false;
    if (job->parents.count && missed_runs == MISSED_SKIP)
        return property_refuse(property_find(&job->properties, "missed_runs"),
                               "all or latest, for a job that runs AFTER JOB", err);
    return true;
}

/* What ALTER JOB does not name stays as it is. */
static struct job start_from(const struct job_request *request)
{
    const struct job *old = request->old;
    struct job job = { .name = request->statement->name.name, .created_at = request->now };

    if (old && request->statement->kind == STATEMENT_ALTER_JOB) {
        job = *old;
        job.properties = (struct properties){ 0 };
        properties_append(&job.properties, &old->properties, request->arena);
    }
    job.id = old ? old->id : 0;
    return job;
}

static int64_t find_period(const struct schedule *schedule, int64_t now)
{
    int64_t shortest = 0, due = schedule->cron ? schedule_next_beat(schedule, now) : 0;

    for (int i = 0; due && i < BEATS_MEASURED; i++) {
        const int64_t next = schedule_next_beat(schedule, due);

        if (next && (!shortest || next - due < shortest))
            shortest = next - due;
        due = next;
    }
    return schedule->cron ? shortest / MICROS_PER_SECOND : schedule->every;
}

bool job_define(const struct job_request *request, struct job *out, bool *keeps_schedule,
                struct lade_error *err)
{
    const struct statement *statement = request->statement;
    const struct ast_job *written = &statement->job;
    const struct zone *zone = request->zone;

    *out = start_from(request);
    *keeps_schedule = !written->has_schedule;
    for (size_t i = 0; i < statement->properties.count; i++)
        properties_set(&out->properties, statement->properties.items[i], request->arena);
    if (written->comment)
        out->comment = written->comment;
    if (written->body) {
        out->shown_sql = arena_text(request->arena, written->shown).bytes;
        out->fewest_steps = out->most_steps = (int64_t)written->steps.count;
    }
    if (!job_check_name(&statement->name, err))
        return false;
    const struct property *timezone = property_find(&statement->properties, "timezone");
    const char *named = written->zone ? written->zone
                        : timezone    ? timezone->value
                                      : out->schedule.zone;

    if (timezone && !written->has_schedule)
        return error_at(err, timezone->at,
                        "\"timezone\" can change only together with ON SCHEDULE");
    if (named && !(zone = zone_find(text_of(named))))
        return error_at(err, written->schedule_at, "\"%s\" is not a time zone", named);
    if (written->has_schedule && !read_schedule(request, zone, out, keeps_schedule, err))
        return error_locate(err, written->schedule_at);
    if (request->old)
        out->rescheduled_at = *keeps_schedule ? request->old->rescheduled_at : request->now;
    out->period = find_period(&out->schedule, request->now);
    return check_properties(out, err);
}

static void print_time(struct buffer *out, const char *word, const struct job *job, int64_t instant,
                       struct arena *arena)
{
    buffer_printf(out, "%s '%s'", word, zone_print(schedule_zone(&job->schedule), instant, arena));
}

bool job_names_start(const struct job *job)
{
    const int64_t created = job->created_at - job->created_at % MICROS_PER_SECOND;
    const struct schedule *schedule = &job->schedule;

    if (job->parents.count)
        return false;
    if (schedule->cron)
        return strstr(job->strategy, " STARTS ");
    return !schedule->every || schedule->starts_at != created + schedule->every * MICROS_PER_SECOND;
}

void job_print_schedule(struct buffer *out, const struct job *job, struct arena *arena)
{
    const struct schedule *schedule = &job->schedule;

    if (job->parents.count)
        buffer_add_string(out, job->strategy);
    else if (schedule->cron)
        buffer_printf(out, "CRON '%s' TIME ZONE '%s'", schedule->cron, schedule->zone);
    else if (schedule->every)
        buffer_printf(out, "%.*s", (int)(strstr(job->strategy, " STARTS ") - job->strategy),
                      job->strategy);
    if (job_names_start(job))
        print_time(out, schedule_recurs(schedule) ? " STARTS" : "AT", job, schedule->starts_at,
                   arena);
    if (schedule->ends_at)
        print_time(out, " ENDS", job, schedule->ends_at, arena);
}

bool job_read_range(const struct job *job, const struct ast_job *range, int64_t now, int64_t *from,
                    int64_t *to, struct lade_error *err)
{
    const struct zone *zone = schedule_zone(&job->schedule);
    const bool is_whole_day = *range->ends && strlen(range->ends) <= strlen("YYYY-MM-DD");

    if (!read_time(range->starts, now, zone, from, err))
        return false;
    if (!read_time(range->ends, now, zone, to, err))
        return false;
    if (is_whole_day)
        *to = zone_to_instant(zone, zone_to_wall(zone, *to) + MICROS_PER_DAY) - 1;
    *to = MIN(*to, now);
    return true;
}

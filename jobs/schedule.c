#include "jobs/schedule.h"

#include "jobs/cron.h"
#include "types/calendar.h"

/* A run that starts later than this was missed. It leaves room for a tick in every minute. */
#define GRACE_MICROS (90 * MICROS_PER_SECOND)

bool job_read_missed_runs(const struct properties *properties, int *out, struct lade_error *err)
{
    static const char *const names[] = { "skip", "latest", "all", NULL };

    *out = MISSED_LATEST;
    return property_choice(properties, "missed_runs", names, out, err);
}

static enum missed_runs missed_runs_of(const struct job *job)
{
    struct lade_error checked_at_creation;
    int choice;

    job_read_missed_runs(&job->properties, &choice, &checked_at_creation);
    return (enum missed_runs)choice;
}

const struct zone *schedule_zone(const struct schedule *schedule)
{
    const struct zone *zone = zone_find(text_of(schedule->zone));

    return zone ? zone : zone_local();
}

int64_t schedule_next_beat(const struct schedule *schedule, int64_t after)
{
    int64_t period = schedule->every * MICROS_PER_SECOND;
    struct lade_error checked_at_creation;
    struct cron cron;

    if (schedule->cron)
        return cron_parse(schedule->cron, &cron, &checked_at_creation)
                   ? cron_next(&cron, schedule_zone(schedule), after)
                   : 0;
    if (!period)
        return after < schedule->starts_at ? schedule->starts_at : 0;
    return after + period - ((after - schedule->starts_at) % period + period) % period;
}

int64_t schedule_next(const struct schedule *schedule, int64_t after)
{
    int64_t next = schedule_next_beat(schedule, MAX(after, schedule->starts_at - 1));

    return schedule->ends_at && next > schedule->ends_at ? 0 : next;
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

    if (!schedule_recurs(schedule))
        return false;
    if (starts_by_wrong_clock(job, now))
        schedule->starts_at = schedule_next_beat(schedule, now);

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
    if (job->is_paused && schedule_recurs(&job->schedule) && job->next_due &&
        job->next_due <= now && missed_runs_of(job) != MISSED_ALL)
        job->next_due = schedule_next(&job->schedule, now);
    job->is_paused = false;
}
